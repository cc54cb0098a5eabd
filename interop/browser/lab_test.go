//go:build browser

package browser_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/lab"
	"github.com/sluice/sluice/internal/lab/report"
)

// labReport serves the report on a mapping whose poison takes whole batches to the dead-letter queue.
func labReport(t *testing.T) (url string) {
	result, err := lab.Run(t.Context(), lab.Experiment{
		Workload: lab.Workload{
			Messages: 200, Rate: 20, Burst: 1, Duration: lab.Fixed(300 * time.Millisecond), PoisonRate: 0.02,
			Latency: 20 * time.Millisecond, ColdStart: 300 * time.Millisecond, MaxDeliveries: 10, Seed: 1,
		},
		Sweep: lab.Sweep{lab.Visibility: {2, 5, 10, 20, 30, 60}, lab.Timeout: {2, 10}}, Timelines: true,
		Today: &lab.Settings{lab.Visibility: 30, lab.Timeout: 10, lab.BatchSize: 10, lab.BatchWindow: 1, lab.MaxReceive: 3},
	})
	must(t, err)
	r := report.Report{Result: result, Source: &report.Source{
		Name:     "<b>orders</b> → charge in https://sqs.eu-west-1.amazonaws.com/123456789012/orders",
		Measured: []string{"The queue got 812,400 messages in 7 days, and 1,200 in its busiest minute."},
		Caveats:  []string{"The dead-letter queue held up to 41 messages in those 7 days."},
	}}
	return serveReport(t, r)
}

func serveReport(t *testing.T, r report.Report) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if err := r.HTML(w); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestLabReportLeadsWithHarmAndSaysWhyACellFails(t *testing.T) {
	b, url := launch(t), labReport(t)
	b.open(url)
	const chosen = "aside section:not([hidden])"
	b.see(".map:first-of-type h2, .comparison + .map h2", "Messages harmed")
	b.see("header dd", "<b>orders</b>")
	b.see(".verdict", "subject to the caveats")
	b.see(chosen, "No message was harmed.")

	// A cell is found by its name, and chosen with the keyboard.
	b.press(`.map button[aria-label^="visibility 30s, timeout 10s, report-failures off: Messages harmed"][aria-label$="today's settings"]`, "")
	b.see(chosen+" .reasons", "healthy messages were dead-lettered: each shared a batch with a poison message")
	b.see(`.comparison button[aria-pressed="true"]`, "Today")
	b.press(`.map button[aria-label^="visibility 2s, timeout 10s, report-failures on: Messages harmed"]`, "")
	b.see(chosen+" .reasons", "the visibility timeout of 2s is too short")
	b.press(".comparison button", "Recommended")
	b.see(chosen, "No message was harmed.")

	seen := map[string]bool{}
	for _, name := range eval[[]string](b, `[...document.querySelectorAll(".map button")].map((e) => e.ariaLabel)`) {
		if seen[name] || !strings.Contains(name, "visibility") {
			t.Errorf("the name %q does not tell its cell from the others", name)
		}
		seen[name] = true
	}

	b.resize(390)
	if width := eval[int](b, "document.documentElement.scrollWidth"); width > 390 {
		t.Errorf("the page is %d pixels wide on a phone", width)
	}
	if *gallery == "" {
		return
	}
	for _, width := range []int64{1280, 390} {
		for _, scheme := range []string{"light", "dark"} {
			b.photograph(url, filepath.Join(*gallery, fmt.Sprintf("lab-%d-%s.png", width, scheme)), width, 1, scheme)
		}
	}
}

func TestLabReportSaysThatAGroupWaitsBehindPoison(t *testing.T) {
	result, err := lab.Run(t.Context(), lab.Experiment{
		Workload: lab.Workload{Messages: 200, Rate: 20, Burst: 1, Groups: 4, Duration: lab.Fixed(50 * time.Millisecond), PoisonRate: 0.02, MaxDeliveries: 10, Seed: 1},
		Sweep:    lab.Sweep{lab.Visibility: {30}, lab.Timeout: {5}, lab.BatchSize: {1}, lab.MaxReceive: {0, 2}}, Timelines: true,
	})
	must(t, err)
	b := launch(t)
	b.open(serveReport(t, report.Report{Result: result}))
	b.press(`.map button[aria-label*="max-receive none"]`, "")
	b.see("aside section:not([hidden]) .reasons", "never finished: each waited behind a poison message in its FIFO group")
}
