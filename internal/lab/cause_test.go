package lab_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/internal/lab"
)

func TestEachHarmIsPutDownToWhatTheSimulationSaw(t *testing.T) {
	poisoned := func(w *lab.Workload) { w.PoisonRate, w.Seed = 0.1, 1 } // the ninth of ten
	poisonedGroup := func(w *lab.Workload) { poisoned(w); w.Groups = 1 }
	failing := func(w *lab.Workload) { w.FailureRate = 1 }
	for _, c := range []struct {
		name     string
		messages int
		seconds  float64
		change   func(*lab.Workload)
		settings lab.Settings // visibility, timeout, batch size, window and max receive, and then any others
		want     string
	}{
		{"nothing goes wrong", 10, 1, nil, lab.Settings{30, 3, 1}, "[]"},
		{"only poison is dead-lettered", 10, 0.1, poisoned, lab.Settings{30, 3, 10, 0, 3, lab.ReportFailures: 1}, "[]"},
		{"a run outlasts its visibility", 1, 7, nil, lab.Settings{2, 10, 1}, "[{duplicated short-visibility 1}]"},
		{"and uses up the receives", 1, 7, nil, lab.Settings{2, 10, 1, 0, 2}, "[{dead_lettered short-visibility 1}]"},
		{"the window leaves the run too little", 1, 2, nil, lab.Settings{5, 3, 10, 4}, "[{duplicated batch-wait 1}]"},
		{"a run times out", 1, 7, nil, lab.Settings{30, 3, 1, 0, 2}, "[{dead_lettered function-timeout 1}]"},
		{"a batch is throttled", 2, 9, nil, lab.Settings{10, 10, 1, 0, 1, lab.ReservedConcurrency: 1}, "[{dead_lettered throttling 1}]"},
		{"poison fails its batch", 10, 0.1, poisoned, lab.Settings{30, 3, 10, 0, 3}, "[{dead_lettered poison-in-batch 9}]"},
		{"a failure fails its batch", 3, 0.1, failing, lab.Settings{30, 3, 10, 0, 1}, "[{dead_lettered failure-in-batch 2} {dead_lettered own-failure 1}]"},
		{"poison stops its group", 10, 0.1, poisonedGroup, lab.Settings{30, 3, 1}, "[{unfinished behind-poison 1}]"},
		{"poison holds up its group", 10, 0.1, poisonedGroup, lab.Settings{30, 3, 1, 0, 3}, "[{delayed behind-poison 1}]"},
		{
			"poison takes along what is behind it in a batch", 10, 0.1, poisonedGroup,
			lab.Settings{30, 3, 10, 0, 3, lab.ReportFailures: 1}, "[{dead_lettered behind-poison 1}]",
		},
		{
			"a failure stops its group", 3, 0.1, func(w *lab.Workload) { w.FailureRate, w.Groups = 1, 1 },
			lab.Settings{30, 3, 1}, "[{unfinished behind-failure 2} {unfinished own-failure 1}]",
		},
		{
			"a delete is lost", 1, 1, func(w *lab.Workload) { w.Faults = map[fault.Kind]float64{fault.LostDelete: 1} },
			lab.Settings{30, 3, 1}, "[{duplicated fault 1}]",
		},
		{"retries outlast the retention", 1, 1, failing, lab.Settings{12 * 3600, 3, 1}, "[{unfinished retention 1}]"},
	} {
		w := backlog(c.messages, c.seconds)
		if c.change != nil {
			c.change(&w)
		}
		var sweep lab.Sweep
		for s, value := range c.settings {
			sweep[s] = []int{value}
		}
		if got := fmt.Sprint(run(w, sweep).Cells[0].Causes); got != c.want {
			t.Errorf("%s: the causes are %s, want %s", c.name, got, c.want)
		}
	}
}

func TestTodayIsSimulatedWhetherOrNotItIsACell(t *testing.T) {
	e := lab.Experiment{Workload: backlog(1, 7), Today: &lab.Settings{4, 10, 2, 0, 5}}
	around := must(lab.Run(t.Context(), e))
	equal(t, "its cell", around.Cells[around.Today.Index].Settings, *e.Today)
	equal(t, "what was left out", around.Sweep[lab.BatchSize:lab.MaxConcurrency], [][]int{{2}, {0}, {5}})
	equal(t, "duplicates today", around.Today.Duplicates, 1)
	equal(t, "the recommended cell is harmless", around.Recommendation.Harmless, true)

	e.Sweep[lab.Visibility] = []int{30}
	apart := must(lab.Run(t.Context(), e))
	equal(t, "index and duplicates", []int{apart.Today.Index, apart.Today.Duplicates}, []int{-1, 1})
}

func TestUsualCuresAreTriedBesideToday(t *testing.T) {
	w := backlog(20, 0.1)
	w.PoisonRate = 0.1
	r := must(lab.Run(t.Context(), lab.Experiment{Workload: w, Today: &lab.Settings{30, 3, 10, 0, 3, lab.ReservedConcurrency: 2}}))
	equal(t, "tried", [][]int{r.Sweep[lab.ReportFailures], r.Sweep[lab.MaxConcurrency]}, [][]int{{0, 1}, {0, 2}})
	equal(t, "today harms, and the recommended cell does not", r.Today.Harmed > 0 && r.Recommendation.Harmless, true)
}

func TestTodayIsKeptWhenNoChangeReducesItsHarm(t *testing.T) {
	w := backlog(20, 0.1)
	w.FailureRate = 1
	today := lab.Settings{60, 10, 1, 0, 3}
	r := must(lab.Run(t.Context(), lab.Experiment{Workload: w, Today: &today}))
	equal(t, "harmed today", r.Today.Harmed, 20)
	equal(t, "recommended", r.Recommendation.Settings, today)

	today[lab.Visibility] = 5 // below the function's timeout, which is a risk worth removing
	r = must(lab.Run(t.Context(), lab.Experiment{Workload: w, Today: &today}))
	equal(t, "the recommended settings are misaligned", r.Recommendation.Settings.Misaligned(), false)
}

func TestRecommendedTimeoutAllowsTheLongestRealInvocation(t *testing.T) {
	r := must(lab.Run(t.Context(), lab.Experiment{Workload: backlog(1, 1), Longest: 40 * time.Second}))
	equal(t, "timeout", r.Recommendation.Settings[lab.Timeout], 45)
}
