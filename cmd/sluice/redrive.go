package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/httpapi/web"
)

func redriveCommand() *cobra.Command {
	var f clientFlags
	var to string
	var cancel bool
	rate := count(0, 1, 500)
	cmd := &cobra.Command{
		Use:   "redrive QUEUE",
		Short: "Move a dead-letter queue's messages back to where they came from",
		Long: "Redrive starts a message move task and waits for it. The task belongs to the server:\n" +
			"it carries on if you stop waiting, and after a restart.",
		Example: "  sluice redrive orders-dlq\n  sluice redrive orders-dlq --to quarantine --rate 10",
		Args:    arguments(1, 1, "the name of a dead-letter queue"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cancel && (to != "" || rate.Value != 0) {
				return usagef("--cancel goes with neither --to nor --rate")
			}
			var task web.RedriveTask
			var err error
			if cancel {
				task, err = f.client().CancelRedrive(cmd.Context(), args[0])
			} else {
				task, err = f.client().Redrive(cmd.Context(), args[0], web.Redrive{To: to, PerSecond: rate.Value})
			}
			if err != nil {
				return err
			}
			if task.Problem != "" {
				return fmt.Errorf("%s; move the rest to a queue that you choose, with --to QUEUE", task.Problem)
			}
			return f.report(cmd, task, func(w io.Writer) {
				fmt.Fprintf(w, "Moved %s of %s.\n", prose.Number(task.Moved), prose.Count(task.ToMove, "message"))
			})
		},
	}
	cmd.Flags().StringVar(&to, "to", "", "move them to this `queue` instead")
	cmd.Flags().Var(&rate, "rate", "most messages a second")
	cmd.Flags().BoolVar(&cancel, "cancel", false, "cancel the task that is running")
	f.register(cmd)
	return cmd
}
