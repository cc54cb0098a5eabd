//go:build interop

package interop_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"
)

func TestTheGuideWorksAsWritten(t *testing.T) {
	t.Parallel()
	newReader(t, "interop/testdata/guide").follow("docs/guide.md")
}

func TestTheIncidentIsFixedAsWrittenAndItsJobKeepsItFixed(t *testing.T) {
	t.Parallel()
	r := newReader(t, "samples/incident")
	startProduction(r)
	patches := r.follow("docs/incident.md")

	const workflow = ".github/workflows/sluice.yml"
	r.want(0, "actionlint "+workflow)
	steps := stepsOf(t, filepath.Join(r.dir, workflow))
	// sluice is installed over the build that TestMain made, which saves linking it again.
	r.env = append(r.env, "GOBIN="+filepath.Dir(must(exec.LookPath("sluice"))))
	for _, s := range steps {
		r.want(0, s.Run)
	}
	r.want(0, "test -s check.xml && test -s run.xml && test -s explore.xml && test -s cover.out")

	// Undo the page's three fixes, from the last to the first.
	for i, want := range []struct{ step, output string }{
		{"Crash the handler at each call", "An effect is repeated"},
		{"Check the settings", "::error file=template.yaml,line="},
		{"Replay the dead letters", "FAIL  every other message succeeds"},
	} {
		r.apply(patches[len(patches)-1-i], "--reverse")
		at := slices.IndexFunc(steps, func(s step) bool { return s.Name == want.step })
		if at < 0 {
			t.Fatalf("the workflow has no step %q", want.step)
		}
		if output := r.want(1, steps[at].Run); !strings.Contains(output, want.output) {
			t.Errorf("the step %q failed without %q:\n%s", want.step, want.output, output)
		}
	}
}

// startProduction lets the incident happen on a server, as the page's last section does.
func startProduction(r *reader) {
	// The server has a copy of the project, so that it does not reload the reader's fixes.
	dir := r.t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(r.dir)); err != nil {
		r.t.Fatal(err)
	}
	args := strings.Fields("serve template.yaml --memory --stub payments.example --send orders.jsonl --addr 127.0.0.1:0")
	cmd := exec.CommandContext(r.t.Context(), "sluice", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, r.env, r.t.Output()
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 10*time.Second
	url := start(r.t, cmd, must(cmd.StdoutPipe()), ready)
	queue := url + "/123456789012/orders"
	r.env = append(r.env, "AWS_ENDPOINT_URL="+url, "QUEUE_URL="+queue, "DLQ_URL="+queue+"-dlq")
	r.want(0, "sluice drain --endpoint "+url)
}

type step struct{ Name, Run string }

// stepsOf returns the steps of a GitHub Actions workflow that run commands.
func stepsOf(t *testing.T, path string) (steps []step) {
	var workflow struct {
		Jobs map[string]struct{ Steps []step }
	}
	if err := yaml.Unmarshal(must(os.ReadFile(path)), &workflow); err != nil {
		t.Fatal(err)
	}
	for _, job := range workflow.Jobs {
		steps = append(steps, job.Steps...)
	}
	return slices.DeleteFunc(steps, func(s step) bool { return s.Run == "" })
}
