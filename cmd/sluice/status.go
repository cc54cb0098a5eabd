package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/httpapi/web"
	"github.com/sluice/sluice/internal/project/report"
)

func statusCommand() *cobra.Command {
	var f clientFlags
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show queues, functions and mappings, with their numbers",
		Example: "  sluice status\n  sluice status --json | jq '.queues[] | {name, visible}'",
		Args:    arguments(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			var status web.Status
			if err := f.client().Get(cmd.Context(), "status", &status); err != nil {
				return err
			}
			return f.report(cmd, status, func(w io.Writer) { printStatus(w, status) })
		},
	}
	f.register(cmd)
	return cmd
}

func printStatus(w io.Writer, s web.Status) {
	topics := prose.Table{Heading: "TOPIC\tFEEDS"}
	for _, t := range s.Topics {
		var queues []string
		for _, queue := range t.QueueARNs {
			queues = append(queues, s.QueueLabel(queue))
		}
		topics.Add(t.Name, cmp.Or(strings.Join(queues, ", "), "-"))
	}
	functions := prose.Table{Heading: "FUNCTION\tRUNNING\tTIMEOUT\tRESERVED\tRUNTIME"}
	for _, f := range s.Functions {
		reserved := "-"
		if f.ReservedConcurrency != nil {
			reserved = strconv.Itoa(*f.ReservedConcurrency)
		}
		if !f.HasCode {
			f.Runtime += " (no code)"
		}
		functions.Add(f.Name, f.Running, report.Seconds(f.Timeout), reserved, f.Runtime)
	}
	mappings := prose.Table{Heading: "MAPPING\tSTATE\tBATCHES\tBATCH SIZE\tWINDOW"}
	for _, m := range s.Mappings {
		state := "disabled"
		if m.Enabled {
			state = "enabled"
		}
		mappings.Add(s.QueueLabel(m.QueueARN)+" → "+m.Function, state, fmt.Sprintf("%d of %d", m.Running, m.Limit), m.BatchSize, report.Seconds(m.BatchWindow))
	}
	if len(s.Queues)+len(s.Topics)+len(s.Functions) == 0 {
		fmt.Fprintln(w, "The server has no queues or functions. Create them with any AWS client, or give sluice serve a target.")
	}
	tables := []prose.Table{topics, queueTable(s.Queues), functions, mappings}
	for _, t := range tables {
		for i, row := range t.Rows {
			t.Rows[i] = prose.ShortNames(s.LogicalIDs).In(row)
		}
	}
	painterFor(w).PrintTables(w, tables...)
	if s.Skipped >= 1 {
		fmt.Fprintf(w, "\nThe server's clock is %s ahead.\n", report.Seconds(math.Round(s.Skipped)))
	}
}

func queueTable(queues []web.Queue) prose.Table {
	t := prose.Table{Heading: "QUEUE\tVISIBLE\tIN FLIGHT\tDELAYED\tVISIBILITY\tDEAD LETTERS"}
	for _, q := range queues {
		redrive := "-"
		if q.DLQ != "" {
			redrive = fmt.Sprintf("%s after %d", q.DLQ, q.MaxReceive)
		}
		t.Add(cmp.Or(q.Label, q.Name), prose.Number(q.Visible), prose.Number(q.InFlight), prose.Number(q.Delayed), report.Seconds(q.Visibility), redrive)
	}
	return t
}
