// Package report presents a plan or a run: as text for a terminal, and in the formats
// that CI servers read.
package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/explain/trace"
	"github.com/sluice/sluice/internal/project/build"
	"github.com/sluice/sluice/internal/project/verdict"
)

// Summary is the result of a run. Its times are in seconds.
type Summary struct {
	verdict.Totals
	Findings []sluice.Finding `json:"findings"`
	Trace    *trace.Result    `json:"trace,omitempty"`
	// Checks are given only if the run has expectations.
	Checks  []verdict.Check `json:"checks,omitempty"`
	Races   []build.Race    `json:"races,omitempty"`
	Took    float64         `json:"took"`
	Skipped float64         `json:"skipped"`
	Seed    uint64          `json:"seed,omitempty"`
}

// WriteText writes the summary for a terminal.
func (s Summary) WriteText(w io.Writer, p prose.Painter) {
	if s.Trace != nil && s.Trace.Err() == nil {
		fmt.Fprintln(w)
		_ = s.Trace.WriteText(w, bool(p))
	}
	if len(s.Findings) > 0 {
		fmt.Fprintln(w)
		_ = diagnose.WriteText(w, s.Findings, bool(p)) // like other output, a failed write is ignored
	}
	fates := []string{p.Paint(prose.Green, prose.Number(s.Succeeded)+" succeeded")}
	for _, fate := range []struct {
		count  int
		name   string
		colour prose.Style
	}{
		{s.DeadLettered, "dead-lettered", prose.Red}, {s.Filtered, "filtered", prose.Faint}, {s.Lost, "lost", prose.Red}, {s.Unfinished, "unfinished", prose.Yellow},
	} {
		if fate.count > 0 {
			fates = append(fates, p.Paint(fate.colour, prose.Number(fate.count)+" "+fate.name))
		}
	}
	fmt.Fprintf(w, "\n%s: %s\n", p.Paint(prose.Bold, prose.Number(s.Sent)+" sent"), strings.Join(fates, ", "))
	if s.Undelivered > 0 {
		fmt.Fprintln(w, p.Paint(prose.Red, prose.Count(s.Undelivered, "message")+" not delivered by a topic"))
	}
	if s.AsyncFailed > 0 {
		fmt.Fprintln(w, p.Paint(prose.Red, prose.Count(s.AsyncFailed, "asynchronous invocation")+" failed for good"))
	}
	fmt.Fprintf(w, "%s, %s, ", prose.Count(s.Deliveries, "delivery"), prose.Count(s.Duplicates, "duplicate"))
	if s.Repeats > 0 {
		fmt.Fprintf(w, "%s after a whole batch failed, ", prose.Count(s.Repeats, "repeat"))
	}
	fmt.Fprintf(w, "in %s", Seconds(s.Took))
	if s.Skipped > 0 {
		fmt.Fprintf(w, " (%s of waiting skipped)", Seconds(s.Skipped))
	}
	fmt.Fprintln(w)
}
