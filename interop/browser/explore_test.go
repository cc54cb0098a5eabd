//go:build browser

package browser_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambdacontext"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/explore"
)

// exploreRace explores a handler that reads a total and writes it back, with some text in each
// of the places where a user's text can be. It returns the page's address.
func exploreRace(t *testing.T, text string) string {
	report, err := explore.Search(t.Context(), explore.Options{
		Describe: func(state any) string { return state.(string) },
		Run: func(ctx context.Context, trial *explore.Trial) error {
			s, err := sluice.New(sluice.Options{Paused: true})
			if err != nil {
				return err
			}
			defer s.Close()
			var seen atomic.Value
			seen.Store("")
			handler := func(ctx context.Context, event events.SQSEvent) {
				invocation, _ := lambdacontext.FromContext(ctx)
				before, body := seen.Load().(string), event.Records[0].Body
				if trial.Step(invocation.AwsRequestID, "save "+text) && !strings.Contains(before, body) {
					seen.Store(before + body)
				}
			}
			if err := s.Apply(sluice.Stack{
				Queues:    []sluice.Queue{{Name: "orders"}},
				Functions: []sluice.Function{{Name: "orders", Timeout: patience, Code: sluice.Code{Func: handler}}},
				Mappings:  []sluice.Mapping{{Queue: "orders", Function: "orders", BatchSize: 1}},
			}); err != nil {
				return err
			}
			trial.Attach(s)
			q, err := s.Queues().Find("orders")
			if err != nil {
				return err
			}
			for _, name := range []string{"a", "b"} {
				if _, err := q.Send(ctx, sluice.Message{Body: text + name + strings.Repeat("x", 60)}); err != nil {
					return err
				}
			}
			if err := trial.Drain(ctx); err != nil {
				return err
			}
			return trial.Finish(ctx, seen.Load)
		},
	})
	must(t, err)
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if err := report.WriteHTML(w); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(page.Close)
	return page.URL
}

func TestExplorePageDrawsDeliveriesSideBySide(t *testing.T) {
	const markup = `</style><img src=x onerror=alert(1)>`
	b := launch(t)
	b.open(exploreRace(t, markup))
	b.see("h2", "An update is overwritten when two messages are handled at once")
	b.see(".diagram .start", markup)
	b.see(".diagram .write", "save "+markup)
	b.see(".change .good dd", markup)
	b.see(".change mark", "x")
	if n := eval[int](b, `document.querySelectorAll("img, script, link").length + performance.getEntriesByType("resource").length`); n > 0 {
		t.Errorf("the page has %d images, scripts or other files", n)
	}

	const boxes = `[...document.querySelectorAll(%q)].map((e) => e.getBoundingClientRect())`
	if !eval[bool](b, `(([a, b]) => a.right <= b.left && a.top < b.top && b.bottom < a.bottom)(`+boxes+`)`, ".lane") {
		t.Error("the second delivery is not drawn beside the middle of the first")
	}
	for _, width := range []int64{1280, 360} {
		b.resize(width)
		if !eval[bool](b, boxes+`.every((step, i, all) => i == 0 || step.top >= all[i-1].bottom)`, ".diagram li") {
			t.Errorf("at a width of %d, the steps are not in order from top to bottom", width)
		}
		if got := eval[int64](b, `document.documentElement.scrollWidth`); got > width {
			t.Errorf("at a width of %d, the page is %d wide", width, got)
		}
	}
}
