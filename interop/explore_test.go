//go:build interop

package interop_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// wantVerdict explores, and checks the exit status and that the kind is the first to be reported.
// To see that a verdict repeats, run these tests with -count 10.
func wantVerdict(t *testing.T, kind string, args ...string) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "sluice", append([]string{"explore", "--json", "--budget=5m"}, args...)...)
	cmd.Dir, cmd.Stderr, cmd.Env = repository, &stderr, append(os.Environ(), "NODE_PATH="+filepath.Join(tools, "js/node_modules"))
	output, _ := cmd.Output() // the status is checked below
	var report struct {
		Schedules  int
		Complete   bool
		Violations []struct{ Kind string }
	}
	if err := json.Unmarshal(output, &report); err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	found, status := "none", 0
	if len(report.Violations) > 0 {
		found, status = report.Violations[0].Kind, 1
	}
	if found != kind || cmd.ProcessState.ExitCode() != status || !report.Complete {
		t.Errorf("want %s from a complete search; it ended with %v\n%s%s", kind, cmd.ProcessState, output, &stderr)
	}
	if bytes.Contains(output, []byte("several disturbances")) && bytes.Contains(output, []byte("two disturbances in one run")) {
		t.Errorf("pairs are said to be both covered and not:\n%s", output)
	}
	t.Logf("%d schedules, %d violations", report.Schedules, len(report.Violations))
}

func TestExploreJudgesEachHandler(t *testing.T) {
	const dir = "interop/testdata/explore/"
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Join(repository, dir, "verdicts.txt"))))) {
		row := strings.Fields(line)
		if len(row) == 0 || row[0] == "#" {
			continue
		}
		t.Run(row[0]+"/"+row[1], func(t *testing.T) {
			wantVerdict(t, row[2], append(row[3:], dir+"template.yaml", "--send", row[0]+"="+dir+"payments.jsonl",
				"--stub", "bank.example", "--env", "HANDLER="+row[1])...)
		})
	}
}

func TestExploreJudgesTheSamples(t *testing.T) {
	for handler, kind := range map[string]string{
		"check-then-write": "effect-repeated", "claim": "effect-lost", "publish-if-new": "effect-lost",
		"idempotency-key": "none", "lease": "none", "publish-each-time": "none",
	} {
		t.Run(handler, func(t *testing.T) {
			wantVerdict(t, kind, "functions/payments", "--send", "functions/payments/orders.jsonl", "--stub", "payments.example", "--env", "HANDLER="+handler)
		})
	}
}
