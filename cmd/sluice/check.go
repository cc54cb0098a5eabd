package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/report"
)

type checkFlags struct {
	accountFlags
	targets targetFlags
	json    bool
}

func checkCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check [TARGET...]",
		Short: "Show what would be created, and what is wrong with it; run nothing",
		Long: `Check reads targets as sluice run does, but builds and runs nothing. It exits with 1 if
a finding is more than advice, and with 2 if AWS would refuse the settings. With no
TARGET it reads the repository's one project, or lists the candidates.`,
		Example: `  sluice check
  sluice check template.yaml --parameter Env=dev
  sluice check cdk.out --json
  sluice check ./functions/orders --timeout 20s`,
		RunE: f.run,
	}
	f.targets.register(cmd.Flags())
	f.register(cmd.Flags())
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON")
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command, paths []string) error {
	if err := f.check(); err != nil {
		return err
	}
	paths, err := orDiscovered(paths, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	projects, _, err := f.targets.load(paths, &f.accountFlags, "http://"+defaultAddr)
	if err != nil {
		return err
	}
	p, err := project.NewPlan(f.region, f.account, projects...)
	if err == nil && f.json {
		err = printJSON(cmd.OutOrStdout(), p)
	} else if err == nil {
		err = report.WritePlan(cmd.OutOrStdout(), painterFor(cmd.OutOrStdout()), p, projects)
	}
	if err == nil && slices.ContainsFunc(p.Findings, func(f sluice.Finding) bool { return f.Severity != finding.Advice }) {
		return errReported
	}
	return err
}
