package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/lab"
)

// Source says where today's settings and the workload came from. Its fields may hold a user's text.
type Source struct {
	// Name names the mapping, and its project or its queue's URL.
	Name string `json:"name"`
	// Measured and Assumed are sentences about the workload.
	Measured []string `json:"measured"`
	Assumed  []string `json:"assumed"`
	// Given are the names of the flags that the user set.
	Given []string `json:"given"`
	// Caveats are sentences on why the result may not hold for the real system.
	Caveats []string `json:"caveats"`
}

// fact is a labelled paragraph at the top of a report.
type fact struct{ Label, Text string }

func (r Report) facts() []fact {
	s := *cmp.Or(r.Source, new(Source))
	return slices.DeleteFunc([]fact{
		{"Source", s.Name},
		{"Measured", strings.Join(s.Measured, " ")},
		{"Given", strings.Join(s.Given, ", ")},
		{"Workload", r.workload()},
		{"Settings", r.Cells[0].Settings.Describe(r.fixed())},
		{"Assumes", strings.Join(slices.Concat(s.Assumed, r.assumptions()), " ")},
	}, func(f fact) bool { return f.Text == "" })
}

func (r Report) caveats() []string { return cmp.Or(r.Source, new(Source)).Caveats }

// comparison is one setting or measure, today and as recommended.
type comparison struct {
	Name, Today, Recommended string
	TodayBad, RecommendedBad bool
}

// comparisons has the timeouts and each other setting that would change, and then
// the measures, except for the counts that are 0 on both sides.
func (r Report) comparisons() (rows []comparison) {
	today, best := &r.Today.Cell, r.recommended()
	for s := range lab.NumSettings {
		if s <= lab.Timeout || today.Settings[s] != best.Settings[s] {
			rows = append(rows, comparison{Name: s.String(), Today: s.Format(today.Settings[s]), Recommended: s.Format(best.Settings[s])})
		}
	}
	for _, m := range measures {
		if a, b := m.of(today.Outcome), m.of(best.Outcome); m.Name == harmed || m.kind > count || a+b > 0 {
			rows = append(rows, comparison{m.Title, m.format(a), m.format(b), m.kind == harm && a > 0, m.kind == harm && b > 0})
		}
	}
	return rows
}

// todayVerdict says in a sentence how today's settings fare.
func (r Report) todayVerdict() string {
	t := r.Today
	messages := prose.Count(t.Sent, "simulated message")
	if t.Harmed > 0 {
		return "Today's settings harm " + prose.Number(t.Harmed) + " of " + messages + "."
	}
	return "Today's settings harm none of " + messages + r.qualifications(t.Outcome) + "."
}

// cellsWithToday returns the cells, followed by today's if it is not among them, and the index of today's or -1.
func (r Report) cellsWithToday() ([]lab.Cell, int) {
	switch {
	case r.Today == nil:
		return r.Cells, -1
	case r.Today.Index < 0:
		return slices.Concat(r.Cells, []lab.Cell{r.Today.Cell}), len(r.Cells)
	}
	return r.Cells, r.Today.Index
}

// distinguishing returns the two timeouts, and each setting in which some cell differs from settings.
func (r Report) distinguishing(settings lab.Settings) (which []lab.Setting) {
	for s := range lab.NumSettings {
		if s <= lab.Timeout || !slices.Equal(r.Sweep[s], []int{settings[s]}) {
			which = append(which, s)
		}
	}
	return which
}
