package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/journal"
)

const chartWidth, chartRows = 60, 12

// What a column of a receive's row shows.
const (
	hidden    = '░'
	running   = '█'
	exposed   = '▓' // running after the visibility timeout has run out
	throttled = '×'
)

// chart draws a row for each receive on one time axis, to show which runs
// overlap. It draws nothing for a single receive.
func (p *page) chart(s *Story) {
	if len(s.Receives) < 2 {
		return
	}
	receives := s.Receives[:min(len(s.Receives), chartRows)]
	from, to := receives[0].At, s.Steps[len(s.Steps)-1].Time
	if len(receives) < len(s.Receives) {
		to = s.Receives[len(receives)].At
	}
	if !to.After(from) {
		return
	}
	p.WriteString("\n")
	var drawn []rune
	for i := range receives {
		r := &receives[i]
		row := r.row(from, to)
		drawn = append(drawn, row...)
		outcome, style := r.outcome()
		fmt.Fprintf(p, "%12s%s %s  %s\n", "", p.Paint(prose.Bold, fmt.Sprintf("#%-2d", r.Count)), p.Paint(style, string(row)), outcome)
	}
	var legend []string
	for _, key := range []struct {
		mark rune
		text string
	}{{running, "running"}, {exposed, "running, no longer hidden"}, {hidden, "hidden"}, {throttled, "throttled"}} {
		if slices.Contains(drawn, key.mark) {
			legend = append(legend, string(key.mark)+" "+key.text)
		}
	}
	fmt.Fprintf(p, "%*s%s\n", stepMargin, "", p.Paint(prose.Faint, prose.Elapsed(to.Sub(from))+" in all   "+strings.Join(legend, "   ")))
}

func (r *Receive) row(from, to time.Time) []rune {
	row := []rune(strings.Repeat(" ", chartWidth))
	column := func(t time.Time) int {
		return min(max(0, int(float64(t.Sub(from))/float64(to.Sub(from))*chartWidth+0.5)), chartWidth)
	}
	draw := func(mark rune, start, end time.Time) {
		first := min(column(start), chartWidth-1)
		for i := first; i < max(column(end), first+1); i++ {
			row[i] = mark
		}
	}
	draw(hidden, r.At, slices.MinFunc([]time.Time{r.VisibleAt, cmp.Or(r.DeletedAt, to)}, time.Time.Compare))
	for _, at := range r.Throttles {
		draw(throttled, at, at)
	}
	if run := r.Run; run != nil {
		end := cmp.Or(run.End, to)
		draw(running, run.Start, end)
		if r.Expired && end.After(r.VisibleAt) {
			draw(exposed, slices.MaxFunc([]time.Time{run.Start, r.VisibleAt}, time.Time.Compare), end)
		}
	}
	return row
}

func (r *Receive) outcome() (string, prose.Style) {
	switch run := r.Run; {
	case run == nil && len(r.Throttles) > 0:
		return "throttled", prose.Yellow
	case run == nil && !r.DeletedAt.IsZero():
		return "deleted", prose.Green
	case run == nil:
		return "not deleted", prose.Plain
	case run.End.IsZero():
		return "running", prose.Plain
	case run.Outcome == journal.Interrupted:
		return "interrupted", prose.Yellow
	case run.Failed:
		return "failed", prose.Red
	case run.Duplicate:
		return "succeeded, a duplicate", prose.Yellow
	}
	return "succeeded", prose.Green
}
