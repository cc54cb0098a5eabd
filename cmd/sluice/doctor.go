package main

import (
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/base/flagvalue"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/httpapi/web"
	"github.com/sluice/sluice/internal/remote"
)

type doctorFlags struct {
	clientFlags
	policy           bool
	since            flagvalue.Seconds
	queueURL, region string
}

func doctorCommand() *cobra.Command {
	f := doctorFlags{since: secondsIn(limits.Range[time.Duration]{Min: time.Second, Max: 365 * 24 * time.Hour})}
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say why messages ran twice, were lost or were dead-lettered, and what to change",
		Long: `Doctor examines a server's settings and all that has happened on it. Each finding
has a stable code, its evidence and its fix. HARM has happened, RISK is a setting
that will do harm, and ADVICE is one that leaves little margin.

With --queue-url it examines the settings of a queue on AWS instead, with those of
its mappings and functions and a week of their durations. It only reads.`,
		Example: `  sluice doctor
  sluice doctor --since 10m
  sluice doctor --json | jq -r '.findings[].code'
  sluice doctor --policy > policy.json
  sluice doctor --queue-url https://sqs.us-east-1.amazonaws.com/123456789012/orders`,
		Args: arguments(0, 0, ""),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.Var(&f.since, "since", "examine only what happened in this much time, on the server's clock")
	flags.BoolVar(&f.policy, "policy", false, "print the least-privilege IAM policy for what each function and its mappings did")
	flags.StringVar(&f.queueURL, "queue-url", "", "examine the queue at this `URL`, on AWS or another endpoint")
	flags.StringVar(&f.region, "region", "", "the `region` of a --queue-url whose host is not AWS's (default us-east-1)")
	f.register(cmd)
	return cmd
}

func (f *doctorFlags) run(cmd *cobra.Command, _ []string) error {
	var findings web.Findings
	var policy web.Policy
	var err error
	switch elsewhere := cmd.Flags().Changed("queue-url"); {
	case elsewhere && cmd.Flags().Changed("endpoint"):
		return usagef("give --queue-url or --endpoint, not both")
	case !elsewhere && f.region != "":
		return usagef("--region goes with --queue-url; a server has its own")
	case f.since.Value > 0 && (elsewhere || f.policy):
		return usagef("--since is for a server's findings; leave it out with --queue-url or --policy")
	case f.since.Value > 0:
		err = f.client().Get(cmd.Context(), "findings?since="+f.since.Value.String(), &findings)
	case elsewhere:
		var s diagnose.Settings
		log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
		s, err = remote.Inspect(cmd.Context(), f.queueURL, remote.Options{Region: f.region, Log: log})
		findings.Findings, policy.Roles = diagnose.Examine(s, nil), diagnose.Policy(s, nil)
	case f.policy:
		err = f.client().Get(cmd.Context(), "policy", &policy)
	default:
		err = f.client().Get(cmd.Context(), "findings", &findings)
	}
	switch {
	case err != nil:
		return err
	case f.policy:
		return f.report(cmd, policy, func(w io.Writer) { printPolicies(w, cmd.ErrOrStderr(), policy.Roles) })
	}
	return f.report(cmd, findings, func(w io.Writer) { f.printFindings(w, findings) })
}

// printPolicies writes only the documents to w, so that it can be redirected to a file.
func printPolicies(w, notes io.Writer, roles []diagnose.Role) {
	if len(roles) == 0 {
		fmt.Fprintln(notes, "No function has a mapping or has made a call, so none needs a policy.")
	}
	for _, role := range roles {
		fmt.Fprintf(notes, "For the role of %s, beside AWSLambdaBasicExecutionRole:\n", plain.Text(role.Function))
		_ = printJSON(w, role.Policy) // like other output, a failed write is ignored
	}
}

func (f *doctorFlags) printFindings(w io.Writer, found web.Findings) {
	examined, server := "the settings or in what has happened", f.client().Endpoint
	switch {
	case f.queueURL != "":
		examined, server = "the settings", ""
	case found.Period != nil && found.Period.Receives == 0:
		examined = "the settings. No message was received in the last " + f.since.String() + ", so no handler was tested"
	case found.Period != nil:
		examined = fmt.Sprintf("the settings or in the %s of the last %s", prose.Count(found.Period.Receives, "receive"), &f.since)
	}
	diagnose.WriteReport(w, found.Findings, painterFor(w), examined, server)
}
