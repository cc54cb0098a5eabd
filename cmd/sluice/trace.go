package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/httpapi/web"
)

func traceCommand() *cobra.Command {
	var f clientFlags
	var after string
	cmd := &cobra.Command{
		Use:   "trace MESSAGE",
		Short: "Tell one message's life",
		Long: `Trace tells what happened to a message: each receive, each invocation with its
batch-mates and its log, heartbeats, overlaps, and the move to a dead-letter queue
and back.

MESSAGE is an id, the start of one, or text in the body. Case and white space are
ignored. If several messages match, they are listed, newest first, 20 at a time.`,
		Example: `  sluice trace 1284ba0d
  sluice trace order-17
  sluice trace order-17 --json | jq '.matches[0].receives'`,
		Args: arguments(1, 1, "a message: its id, the start of its id, or text in its body"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if strings.TrimSpace(args[0]) == "" {
				return usagef("the message is empty; give its id, the start of its id, or text in its body")
			}
			found, err := f.client().Trace(cmd.Context(), args[0], after)
			if err != nil {
				return err
			}
			var status web.Status
			_ = f.client().Get(cmd.Context(), "status", &status) // without it, the text has the full names
			found.ShortNames = status.LogicalIDs
			return f.report(cmd, found, func(w io.Writer) { _ = found.WritePage(w, bool(painterFor(w))) })
		},
	}
	cmd.Flags().StringVar(&after, "after", "", "continue a list of matches at this `place`, which its last line gives")
	f.register(cmd)
	return cmd
}
