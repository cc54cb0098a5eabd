package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/explain/trace"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/launch"
	"github.com/sluice/sluice/internal/project/verdict"
)

// WriteChecks writes a line for each expectation and each failed check, and the traces
// of the messages that failed.
func WriteChecks(w io.Writer, p prose.Painter, l *launch.Launch, checks []verdict.Check) {
	gap := "\n"
	for _, c := range checks {
		if c.Detail == "" {
			continue
		}
		label := p.Paint(prose.Green, "ok  ")
		if !c.Passed {
			label = p.Paint(prose.Red, "FAIL")
		}
		fmt.Fprintf(w, "%s%s  %s: %s\n", gap, label, plain.Line(c.Name, 200), c.Detail)
		gap = ""
		for _, r := range c.Messages {
			fmt.Fprintln(w)
			writeMessage(w, p, l, r)
			gap = "\n"
		}
	}
}

// writeMessage says where a message came from and how it ended, and gives its trace.
func writeMessage(w io.Writer, p prose.Painter, l *launch.Launch, r verdict.Result) {
	var place []string
	if r.File != "" {
		place = append(place, r.File)
	}
	if r.Line > 0 {
		place = append(place, fmt.Sprint("line ", r.Line))
	}
	if r.Record > 0 {
		place = append(place, fmt.Sprint("record ", r.Record))
	}
	name := plain.Text(strings.Join(append(place, "message "+r.ID), ", "))
	switch {
	case r.Fate == "":
		fmt.Fprintf(w, "%s: it has no fate, since it reached no queue that a function reads.\n", name)
		return
	case r.Queue == "":
		fmt.Fprintf(w, "%s: filtered before any queue, by a filter policy, the rules of a bus or deduplication.\n", name)
		return
	}
	found := Trace(l, r.ID)
	fmt.Fprintf(w, "%s: %s after %s from %s.\n", name, verdict.FateName(r.Fate), prose.Count(r.Deliveries, "delivery"), found.ShortNames.Of(r.Queue))
	if found.Err() == nil {
		_ = found.WriteText(w, bool(p)) // like other output, a failed write is ignored
	} else {
		fmt.Fprintln(w, "The journal is full, and has dropped its trace. To see that, run the message in a smaller file.")
	}
}

// Trace finds a run's messages, for text that calls resources by their logical ids.
func Trace(l *launch.Launch, query string) *trace.Result {
	found := trace.Find(l.Journal(), query)
	found.ShortNames = project.ShortNames(l.Projects...)
	return &found
}
