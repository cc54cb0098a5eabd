package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/explain/live"
	"github.com/sluice/sluice/internal/project"
)

// WritePlan writes what the projects would create, their notes and the findings.
func WritePlan(w io.Writer, colours prose.Painter, p *project.Plan, projects []*project.Project) error {
	short := project.ShortNames(projects...)
	queues := prose.Table{Heading: "QUEUE\tLOGICAL ID\tVISIBILITY\tRETENTION\tDEAD-LETTER QUEUE"}
	for _, q := range p.Queues {
		redrive := "-"
		if q.DLQ != "" {
			redrive = short.Of(q.DLQ) + " after " + prose.Count(q.MaxReceive, "receive")
		}
		queues.Add(q.Name, cmp.Or(q.LogicalID, "-"), Seconds(q.Visibility), Seconds(q.Retention), redrive)
	}
	topics := prose.Table{Heading: "TOPIC\tLOGICAL ID\tTO"}
	for _, t := range p.Topics {
		var to []string
		for _, sub := range t.Subscriptions {
			to = append(to, short.Of(sub.Queue)+inBrackets(map[string]bool{"raw": sub.Raw, "filtered": sub.FilterPolicy != ""}))
		}
		topics.Add(t.Name, cmp.Or(t.LogicalID, "-"), cmp.Or(strings.Join(to, ", "), "-"))
	}
	functions := prose.Table{Heading: "FUNCTION\tLOGICAL ID\tRUNTIME\tTIMEOUT\tCODE"}
	for _, f := range p.Functions {
		functions.Add(f.Name, cmp.Or(f.LogicalID, "-"), plain.Line(f.Runtime, 40), Seconds(f.Timeout),
			plain.Line(f.CodeText, 200))
	}
	mappings := prose.Table{Heading: "MAPPING\tBATCH\tWINDOW"}
	for _, m := range p.Mappings {
		mappings.Add(short.Of(m.Queue)+" → "+short.Of(m.Function), m.BatchSize, Seconds(m.BatchWindow)+inBrackets(map[string]bool{
			"disabled": !m.Enabled, "reports failures": m.ReportFailures, prose.Count(len(m.Filters), "filter"): len(m.Filters) > 0,
			fmt.Sprint("at most ", m.MaxConcurrency, " at once"): m.MaxConcurrency > 0, "provisioned": m.Pollers != nil,
		}))
	}
	resources := prose.Table{Heading: "RESOURCE\tNAME\tLOGICAL ID\tDETAILS"}
	for _, row := range p.ResourceRows() {
		resources.Add(row[0], row[1], row[2], plain.Line(row[3], 200))
	}
	colours.PrintTables(w, topics, queues, functions, mappings, resources)

	gap := "\n"
	for _, loaded := range projects {
		for _, note := range append(loaded.AllNotes(), loaded.DeployerNotes()...) {
			fmt.Fprintln(w, gap+live.AsNote(colours, short.In(note)))
			gap = ""
		}
	}
	fmt.Fprintln(w)
	if len(p.Findings) == 0 {
		fmt.Fprintln(w, "No findings.")
	}
	return diagnose.WriteText(w, p.Findings, bool(colours))
}

// inBrackets returns the facts that hold, in brackets, or "" if none does.
func inBrackets(facts map[string]bool) string {
	maps.DeleteFunc(facts, func(_ string, holds bool) bool { return !holds })
	if len(facts) == 0 {
		return ""
	}
	return " (" + strings.Join(slices.Sorted(maps.Keys(facts)), ", ") + ")"
}
