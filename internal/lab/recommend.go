package lab

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/sluice/sluice/internal/base/prose"
)

// Recommendation is the cell to choose, and how far to trust it.
type Recommendation struct {
	// Cell indexes the result's cells.
	Cell     int      `json:"cell"`
	Settings Settings `json:"settings"`
	// Harmless is false if every cell that could be recommended does harm. Then
	// this is the one that does least.
	Harmless bool `json:"harmless"`
	// Messages is how many messages the recommendation is based on.
	Messages int      `json:"messages"`
	Notes    []string `json:"notes"`
}

// recommend chooses the cell that retries soonest without harm.
func (r *Result) recommend(longest time.Duration) Recommendation {
	best := -1
	for i := range r.Cells {
		if r.Cells[i].Refused == "" && (best < 0 || compare(&r.Cells[i], &r.Cells[best], longest) < 0) {
			best = i
		}
	}
	// If no cell reduces today's harm, recommend no change, even if another retries sooner.
	if t := r.Today; t != nil && t.Index >= 0 && t.Harmed > 0 && t.isAsSafeAs(&r.Cells[best], longest) {
		best = t.Index
	}
	c := &r.Cells[best]
	return Recommendation{best, c.Settings, c.Harmed == 0, c.Sent, r.notes(c, longest)}
}

// compare puts the better cell first. Every count of harm comes before any
// preference, and every measure has a place, so a cell never wins over one that
// is as good in all ways and better in one.
func compare(a, b *Cell, longest time.Duration) int {
	orNever := func(wait *float64) float64 { return *cmp.Or(wait, new(math.Inf(1))) }
	return cmp.Or(
		compareHarm(a, b),
		cmp.Compare(a.risk(longest), b.risk(longest)),
		// A failed message is retried one visibility timeout after its receive.
		cmp.Compare(a.Settings[Visibility], b.Settings[Visibility]),
		cmp.Compare(a.Repeats, b.Repeats),
		cmp.Compare(orNever(a.P99), orNever(b.P99)),
		cmp.Compare(a.Wasted, b.Wasted),
		cmp.Compare(a.Throttles, b.Throttles),
		cmp.Compare(orNever(a.P50), orNever(b.P50)),
		cmp.Compare(a.Settings[Timeout], b.Settings[Timeout]),
	)
}

func compareHarm(a, b *Cell) int {
	return cmp.Or(
		cmp.Compare(a.HealthyDeadLettered+a.HealthyUnfinished, b.HealthyDeadLettered+b.HealthyUnfinished),
		cmp.Compare(a.Harmed, b.Harmed),
		// Harmed counts a message once, however many duplicates and timeouts it had.
		cmp.Compare(a.Duplicates, b.Duplicates),
		cmp.Compare(a.Timeouts, b.Timeouts),
	)
}

// isAsSafeAs reports whether changing to other would reduce no harm, risk or repeats.
func (c *Cell) isAsSafeAs(other *Cell, longest time.Duration) bool {
	return compareHarm(c, other) <= 0 && c.risk(longest) <= other.risk(longest) && c.Repeats <= other.Repeats
}

// risk counts the ways in which only luck keeps a cell from harm: its handler may outlast
// its visibility timeout and has no heartbeat, or its timeout is not above the longest real invocation.
func (c *Cell) risk(longest time.Duration) (ways int) {
	if c.Settings.Misaligned() && c.Settings[Heartbeat] == 0 {
		ways++
	}
	if c.Settings.Time(Timeout) <= longest {
		ways++
	}
	return ways
}

func (r *Result) notes(c *Cell, longest time.Duration) (notes []string) {
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	s, messages := c.Settings, prose.Count(c.Sent, "message")
	switch {
	case c.Harmed > 0:
		note("These settings harmed %s of %s.", prose.Number(c.Harmed), messages)
	case c.Sent < 30:
		note("That rests on only %s, too few to show a rare harm.", messages)
	default: // the rule of three, which gives 95% confidence
		note("That rests on %s, none of them harmed. A harm rarer than about 1 in %s could have gone unseen.",
			messages, prose.Number(c.Sent/3))
	}
	if s.Time(Timeout) <= longest {
		note("A real invocation has taken %s, which this timeout would not allow.", prose.Duration(longest))
	}
	if t := r.Today; t != nil && compareHarm(&t.Cell, c) < 0 {
		note("Today's settings do less harm than any cell that was tried.")
	} else if t != nil && t.Harmed > 0 && t.Settings == s && len(r.Cells) > 1 {
		note("These are today's settings. No change that was tried does less harm.")
	} else if t != nil && t.Harmed == 0 && t.Repeats <= c.Repeats && t.risk(longest) == 0 && t.Settings != s {
		note("Today's settings did no harm either, so this workload gives no need to change them.")
	}
	switch advised := s.advisedVisibility(); {
	case s.Misaligned():
		note("AWS refuses to create or update a mapping while the visibility timeout is below the function's: " +
			"it can only be lowered afterwards.")
	case s[Visibility] < advised:
		note("AWS advises a visibility timeout of %s, six times the function's plus the window, to leave room for throttling.",
			Visibility.Format(advised))
	}
	return notes
}
