package main

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/report"
)

type checkFlags struct {
	accountFlags
	targets      targetFlags
	json, github bool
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
	cmd.Flags().BoolVar(&f.github, "github", false, "also print findings and errors as GitHub Actions annotations")
	cmd.Flags().String("junit", "", "write the findings to this `file`, as JUnit XML")
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command, paths []string) (err error) {
	var files report.Files
	if files.JUnit, err = openOutput(cmd, "junit", paths); err != nil {
		return err
	}
	findings, err := f.printPlan(cmd, paths, files)
	if f.github && f.json {
		report.WriteAnnotations(cmd.ErrOrStderr(), findings, err) // GitHub reads both streams
	} else if f.github {
		report.WriteAnnotations(cmd.OutOrStdout(), findings, err)
	}
	if err = cmp.Or(err, files.FinishCheck(paths, findings, err)); err == nil && slices.ContainsFunc(findings, report.Fails) {
		return errReported
	}
	return err
}

func (f *checkFlags) printPlan(cmd *cobra.Command, paths []string, files report.Files) ([]finding.Finding, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	paths, err := orDiscovered(paths, cmd.ErrOrStderr())
	if err != nil {
		return nil, err
	}
	projects, _, err := f.targets.load(paths, &f.accountFlags, "http://"+defaultAddr)
	if err := project.StartOutputs(projects, err, files.JUnit); err != nil {
		return nil, err
	}
	p, err := project.NewPlan(f.region, f.account, projects...)
	if err != nil {
		return nil, err
	}
	if f.json {
		return p.Findings, printJSON(cmd.OutOrStdout(), p)
	}
	return p.Findings, report.WritePlan(cmd.OutOrStdout(), painterFor(cmd.OutOrStdout()), p, projects)
}
