package main

import (
	"fmt"
	"io"
	"math"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/httpapi/web"
	"github.com/sluice/sluice/queue"
)

func peekCommand() *cobra.Command {
	var f clientFlags
	var state, contains string
	limit := count(100, 1, math.MaxInt32)
	cmd := &cobra.Command{
		Use:   "peek QUEUE|TABLE|BUCKET[/PREFIX]",
		Short: "List a queue's messages, a table's items or a bucket's objects",
		Long:  "Peek lists visible, in-flight and delayed messages, oldest first. It changes no count,\ntimer or order. It also lists a table's items, or a bucket's objects.",
		Example: "  sluice peek orders-dlq\n  sluice peek orders --state in-flight --contains order-7 --json\n" +
			"  sluice peek orders-dlq --limit 1000000 --json > dead.json   # to send again later",
		Args: arguments(1, 1, "the name of a queue, a table or a bucket"),
		RunE: func(cmd *cobra.Command, args []string) error {
			query := url.Values{"state": {state}, "contains": {contains}}
			kinds, err := f.client().Kinds(cmd.Context(), args[0])
			if err == nil && !kinds.Queue && state == "" && (kinds.Table || kinds.Bucket) {
				contents, err := f.client().Contents(cmd.Context(), args[0], kinds, query, limit.Value)
				if err != nil {
					return err
				}
				return f.report(cmd, contents, func(w io.Writer) { printContents(w, contents) })
			}
			all, err := f.client().Messages(cmd.Context(), args[0], query, limit.Value)
			if err != nil {
				return err
			}
			return f.report(cmd, all, func(w io.Writer) { printMessages(w, all) })
		},
	}
	cmd.Flags().StringVar(&state, "state", "", "only those that are visible, in-flight or delayed")
	cmd.Flags().StringVar(&contains, "contains", "", "only those with this `text` in their body, id, group, item or key")
	cmd.Flags().Var(&limit, "limit", "most messages, items or objects to list")
	f.register(cmd)
	return cmd
}

func printMessages(w io.Writer, page web.Messages) {
	t := prose.Table{Heading: "MESSAGE\tSTATE\tRECEIVES\tAGE\tBODY"}
	for _, m := range page.Messages {
		state, body := string(m.State), plain.Line(m.Body, 72)
		if m.State != queue.Visible {
			state += " for " + prose.Duration(m.VisibleAt.Sub(page.Now).Round(time.Second))
		}
		if m.Group != "" {
			body = "[" + m.Group + "] " + body
		}
		t.Add(prose.ShortID(m.ID), state, m.ReceiveCount, prose.Duration(max(0, page.Now.Sub(m.SentAt)).Round(time.Second)), body)
	}
	painterFor(w).PrintTables(w, t)
	if len(page.Messages) == 0 {
		fmt.Fprintln(w, "No messages.")
	} else if page.Next != 0 {
		fmt.Fprintln(w, "There may be more; raise --limit to see them.")
	}
}

func printContents(w io.Writer, page web.Contents) {
	for _, item := range page.Items {
		fmt.Fprintln(w, plain.Line(string(item), 400))
	}
	t := prose.Table{Heading: "KEY\tBYTES\tMODIFIED"}
	for _, o := range page.Objects {
		t.Add(plain.Line(o.Key, 200), o.Size, o.Modified.UTC().Format(time.RFC3339))
	}
	painterFor(w).PrintTables(w, t)
	if len(page.Items)+len(page.Objects) == 0 {
		fmt.Fprintln(w, "Nothing to list.")
	} else if page.Next != "" {
		fmt.Fprintln(w, "There may be more; raise --limit to see them.")
	}
}
