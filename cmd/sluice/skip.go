package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/base/flagvalue"
	"github.com/sluice/sluice/internal/httpapi/web"
	"github.com/sluice/sluice/internal/project/report"
)

// skipFlags control a drain.
type skipFlags struct {
	maxDeliveries flagvalue.Count
	force         bool
}

func (f *skipFlags) register(flags *pflag.FlagSet) {
	f.maxDeliveries = count(sluice.DefaultMaxDeliveries, 1, 1_000_000)
	flags.Var(&f.maxDeliveries, "max-deliveries", "with no dead-letter queue, give a message up after this many")
	flags.BoolVar(&f.force, "force", false, "skip even past a message's retention period, or while an outside consumer has one")
}

func advanceCommand() *cobra.Command {
	var f clientFlags
	var request web.Advance
	cmd := &cobra.Command{
		Use:   "advance DURATION",
		Short: "Move the server's clock on",
		Long: "Advance skips time. What comes due on the way happens at its own time, and no time is\n" +
			"skipped while a handler runs.",
		Example: "  sluice advance 30s\n  sluice advance 4d --force",
		Args:    arguments(1, 1, "a span of time, such as 30s"),
		RunE: func(cmd *cobra.Command, args []string) error {
			d, err := flagvalue.ParseDuration(args[0])
			if err != nil {
				return usagef("cannot advance by %q: %w", args[0], err)
			}
			request.Seconds = d.Seconds()
			var moved web.Moved
			if err := f.client().Post(cmd.Context(), "advance", request, &moved); err != nil {
				return err
			}
			return f.reportMoved(cmd, moved)
		},
	}
	cmd.Flags().BoolVar(&request.Force, "force", false, "skip even past the end of a message's retention period")
	f.register(cmd)
	return cmd
}

func drainCommand() *cobra.Command {
	var f clientFlags
	var skip skipFlags
	cmd := &cobra.Command{
		Use:   "drain",
		Short: "Skip every wait, until each message has reached its end",
		Long: "Drain skips visibility timeouts, delays, batching windows and back-offs until nothing is\n" +
			"left to wait for. No time is skipped while a handler runs, or while a consumer outside\n" +
			"the server has a message.",
		Example: "  sluice send orders --send orders.jsonl && sluice drain",
		Args:    arguments(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			request := web.Drain{MaxDeliveries: skip.maxDeliveries.Value, Force: skip.force}
			var moved web.Moved
			stop := f.client().AnnounceWaits(cmd.Context(), func(line string) { fmt.Fprintln(cmd.ErrOrStderr(), line) })
			err := f.client().Post(cmd.Context(), "drain", request, &moved)
			stop()
			if err != nil {
				return err
			}
			return f.reportMoved(cmd, moved)
		},
	}
	skip.register(cmd.Flags())
	f.register(cmd)
	return cmd
}

func (f *clientFlags) reportMoved(cmd *cobra.Command, moved web.Moved) error {
	return f.report(cmd, moved, func(w io.Writer) {
		fmt.Fprintf(w, "Skipped %s.\n\n", report.Seconds(moved.Skipped))
		painterFor(w).PrintTables(w, queueTable(moved.Queues))
	})
}
