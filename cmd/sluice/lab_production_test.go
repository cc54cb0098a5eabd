package main

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/lab/report"
)

// watchedQueue returns the URL of a queue that has had failures, behind an endpoint that
// refuses one action, and a function that lists the actions that were called.
func watchedQueue(t *testing.T, refused string) (url string, called func() []string) {
	server := poisonedServer(t)
	var mu sync.Mutex
	actions := map[string]bool{}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		action := r.Header.Get("X-Amz-Target")
		if action == "" {
			action = r.Method + " " + path.Base(r.URL.Path)
		}
		mu.Lock()
		actions[action] = true
		mu.Unlock()
		if action == refused {
			w.Header().Set("Smithy-Protocol", r.Header.Get("Smithy-Protocol"))
			w.WriteHeader(http.StatusForbidden)
			return
		}
		server.Handler().ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return front.URL + "/" + sluice.DefaultAccount + "/orders", func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Sorted(maps.Keys(actions))
	}
}

const readMetrics = "POST GetMetricStatistics"

var readSettings = []string{"AmazonSQS.GetQueueAttributes", "GET concurrency", "GET configuration", "GET event-source-mappings"}

func TestLabOnlyReadsProduction(t *testing.T) {
	url, called := watchedQueue(t, "")
	var result struct {
		Source report.Source
		Today  struct{ Harmed int }
	}
	if err := json.Unmarshal([]byte(runLab(t, "--queue-url", url, "--messages=20", "--json")), &result); err != nil {
		t.Fatal(err)
	}
	said := strings.Join(slices.Concat(result.Source.Measured, result.Source.Caveats), " ")
	for _, want := range []string{"got 2 messages in 7 days", "4 of 4 invocations failed", "held up to 2 messages"} {
		if !strings.Contains(said, want) {
			t.Errorf("no %q in %q", want, said)
		}
	}
	if result.Today.Harmed != 20 {
		t.Errorf("every invocation fails, yet %d of 20 messages are harmed", result.Today.Harmed)
	}
	if want := append(slices.Clone(readSettings), readMetrics); !slices.Equal(called(), want) {
		t.Errorf("it called %q, want %q", called(), want)
	}
}

func TestRunOnlyReadsTheSettingsOfProduction(t *testing.T) {
	url, called := watchedQueue(t, "")
	handler, err := exec.LookPath("handler")
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "sluice", "run", handler, "--send=-", "--settings-from", url)
	cmd.Stdin, cmd.Dir, cmd.Env = strings.NewReader("error"), t.TempDir(), append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), "handler-dlq after 2 receives") || !slices.Equal(called(), readSettings) {
		t.Errorf("it called %q, want %q, and printed:\n%s", called(), readSettings, out)
	}
}

func TestLabDoesNotGuessWhatItMayNotRead(t *testing.T) {
	url, _ := watchedQueue(t, readMetrics)
	args := []string{"--queue-url", url, "--messages=20"}
	wantOutput(t, labCommand(), args, "error: ", "cloudwatch:GetMetricStatistics failed", "give --rate", "give --duration")
	wantOutput(t, labCommand(), append(args, "--rate=1", "--duration=1s"),
		"harm none of 20 simulated messages, subject to the caveats", "Failures were not measured")

	url, _ = watchedQueue(t, "GET concurrency")
	wantOutput(t, labCommand(), []string{"--queue-url", url}, "error: read the function")
}
