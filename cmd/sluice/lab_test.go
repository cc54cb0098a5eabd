package main

import (
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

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

func TestSettingTakesListsAndRanges(t *testing.T) {
	for _, c := range []struct {
		setting lab.Setting
		text    string
		want    []int
	}{
		{lab.Visibility, "1m, 30,30s", []int{30, 60}},
		{lab.Visibility, "0..3", []int{0, 1, 2, 3}},
		{lab.Visibility, "8..100", []int{8, 10, 15, 20, 30, 45, 60, 90, 100}},
		{lab.Timeout, "10s..1m:20s,5", []int{5, 10, 30, 50}},
		{lab.BatchSize, "1..100", []int{1, 2, 3, 5, 10, 20, 50, 100}},
		{lab.MaxReceive, "0,1..9:4", []int{0, 1, 5, 9}},
		{lab.MaxConcurrency, "none,2..3", []int{0, 2, 3}},
		{lab.ReportFailures, "on,off", []int{0, 1}},
		{lab.Visibility, "none", nil},
		{lab.Visibility, "1.5", nil},
		{lab.Visibility, "10,", nil},
		{lab.Visibility, "60..10", nil},
		{lab.Visibility, "1..9:0", nil},
		{lab.Visibility, "0..12h:1", nil},
		{lab.Timeout, "0", nil},
		{lab.MaxConcurrency, "1", nil},
		{lab.MaxConcurrency, "none..5", nil},
		{lab.ReservedConcurrency, "0", nil},
	} {
		f := sweepFlags()[c.setting]
		if err := f.Set(c.text); (err != nil) != (c.want == nil) || err == nil && !slices.Equal(f.values, c.want) {
			t.Errorf("--%v %s gives %v and the error %v, want %v", c.setting, c.text, f.values, err, c.want)
		}
	}
}

func TestMeasuredTimesAreReadAsPeopleHaveThem(t *testing.T) {
	const report = "2027-01-02T10:00:00 REPORT RequestId: 1f\tDuration: 102.25 ms\tBilled Duration: 103 ms\tInit Duration: 9 ms"
	got, err := parseMeasured("# seconds\n\n 1.5 \n250ms\n\"2 s\"\n1m\n" + report)
	want := lab.Measured([]time.Duration{1500 * time.Millisecond, 250 * time.Millisecond, 2 * time.Second, time.Minute, 102250 * time.Microsecond})
	if err != nil || !cmp.Equal(got, want) {
		t.Errorf("got %v and the error %v, want %v", got, err, want)
	}
	for _, line := range []string{"duration_ms", "1,5", "1 2", "-1", "NaN"} {
		if _, err := parseMeasured("1\n" + line); err == nil || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("%q gives the error %v, want one that names its line", line, err)
		}
	}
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
	f.Add("REPORT RequestId: 1 Duration: 2 ms\n1.5\n")
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := parseMeasured(text); err == nil && d.Quantile(0.001) < 0 {
			t.Fatalf("the times are %v", d)
		}
		var flags labFlags
		if flags.define(); flags.apply(text) != nil || flags.duration.known == nil {
			return
		}
		e, err := flags.experiment(t.Context(), io.Discard)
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
