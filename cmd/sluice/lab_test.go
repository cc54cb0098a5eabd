package main

import (
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/lab"
	"github.com/sluice/sluice/internal/lab/report"
)

func runLab(t testing.TB, args ...string) string {
	t.Helper()
	var out strings.Builder
	cmd := labCommand()
	cmd.SetArgs(args)
	cmd.SetOut(&out)
	cmd.SetErr(io.Discard)
	if err := cmd.ExecuteContext(t.Context()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEachSampleShowsHarmAndAWayOut(t *testing.T) {
	paths, _ := filepath.Glob("../../samples/lab/*.yaml")
	if len(paths) == 0 {
		t.Fatal("there are no samples")
	}
	for _, path := range paths {
		var result struct {
			Cells          []struct{ Harmed int }
			Recommendation struct{ Harmless bool }
		}
		if err := json.Unmarshal([]byte(runLab(t, path, "--messages=400", "--json")), &result); err != nil {
			t.Fatal(err)
		}
		harmful := slices.ContainsFunc(result.Cells, func(c struct{ Harmed int }) bool { return c.Harmed > 0 })
		if !harmful || !result.Recommendation.Harmless {
			t.Errorf("%s: some cell does harm: %v; the recommended one does none: %v", path, harmful, result.Recommendation.Harmless)
		}
	}
}

// Whatever a file says, it is refused or gives an experiment that can be run and shown.
func FuzzExperiment(f *testing.F) {
	f.Add("visibility: [1, 5..9:2]\nduration: {p50: 2s, p99: 9s, max: 1m}\nrate: 9/m\nfailure_rate: 5%")
	f.Add("timeout: &t 5\nvisibility: *t\ngroups: 2\nfault: all\nreport-failures: off..on\nheartbeat: none")
	f.Fuzz(func(t *testing.T, text string) {
		var flags labFlags
		if flags.define(); flags.Parse(text) != nil || flags.Duration.Known == nil {
			return
		}
		e, err := flags.Experiment(t.Context(), flags.server.client(), io.Discard)
		if err != nil {
			return
		}
		e.Messages, e.Timelines = min(e.Messages, 3), true
		for i, values := range e.Sweep {
			e.Sweep[i] = values[max(0, len(values)-1):]
		}
		result, err := lab.Run(t.Context(), e)
		if err != nil {
			return
		}
		r := report.Report{Result: result}
		if shown := r.Text(nil, false); strings.Contains(shown, "NaN") || strings.Contains(shown, "Inf") || r.HTML(io.Discard) != nil {
			t.Fatalf("the report is broken:\n%s", shown)
		}
	})
}

// BenchmarkLab is a sweep of 100 cells with 10,000 messages each.
func BenchmarkLab(b *testing.B) {
	for _, c := range []struct{ name, flags string }{
		{"steady", ""}, // most batches have one message
		{"failing", "--rate=10 --failure-rate=1% --duration=p50=2s,p99=20s"},
		{"backlog", "--burst=10000"},
		{"fifo", "--groups=100"},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				runLab(b, strings.Fields("--visibility=10..300 --timeout=10..300 --messages=10000 "+c.flags)...)
			}
		})
	}
}
