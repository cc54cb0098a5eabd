//go:build browser

package browser_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/httpapi/web"
	"github.com/sluice/sluice/internal/httpapi/web/webtest"
	"github.com/sluice/sluice/queue"
)

// settingsOf returns the visibility timeout, the function timeout and the batch size of [webtest.Orders].
func settingsOf(s webtest.Server) [3]float64 {
	status := webtest.Get[web.Status](s, "status")
	return [3]float64{status.Queues[0].Visibility, status.Functions[0].Timeout, float64(status.Mappings[0].BatchSize)}
}

func TestApplyChangesEverySettingOrNone(t *testing.T) {
	s := start(t, webtest.Orders(webtest.RefusePoison))
	b := launch(t, "status of 400")
	b.open(s.URL() + "/ui/experiment")
	b.fill("visibility", "5")
	b.fill("timeout", "4")
	b.fill("batch_size", "11\n")
	b.see("body:not(:has([aria-busy])) #toast", "Nothing was changed: Maximum batch window")
	b.fill("batch_size", "99999999999\n")
	b.see("body:not(:has([aria-busy])) #toast", "give from 1 to 10000")
	equal(t, "after the refusals", settingsOf(s), [3]float64{120, 20, 1})

	b.fill("batch_size", "2\n")
	b.see("body:not(:has([aria-busy])) #toast", "Applied")
	equal(t, "after the change", settingsOf(s), [3]float64{5, 4, 2})
	equal(t, "the field with the focus", eval[string](b, "document.activeElement.name"), "batch_size")

	// A frozen view applies what it shows, whatever has happened since.
	b.press("button", "Freeze")
	webtest.Call[web.Queue](s, http.MethodPatch, "queues/orders", web.QueueChange{Visibility: new(77)})
	b.with("button", "Apply", "e.click()")
	b.see(".controls:not(:has([aria-busy]))", "")
	equal(t, "after applying a frozen view", settingsOf(s), [3]float64{5, 4, 2})
}

func TestAnExperimentActsOnTheQueueOfItsOwnRegion(t *testing.T) {
	s := start(t, webtest.Orders(webtest.RefusePoison))
	away, err := s.Queues().Create(queue.ID{Region: "eu-west-1", Name: "orders"}, nil, nil)
	must(t, err)
	b := launch(t)
	b.open(s.URL() + "/ui/experiment?on=orders")
	b.see(".controls h2", "orders (us-east-1) → orders")
	b.press(".tabs a", "orders (eu-west-1)")
	b.see(".controls h2", "orders (eu-west-1)")
	b.fill("visibility", "9\n")
	b.see("#toast", "Applied to orders (eu-west-1)")
	b.send("abroad")
	equal(t, "visibility and messages", [2]int{int(away.Settings().VisibilityTimeout.Seconds()), away.Stats().Visible}, [2]int{9, 1})
	b.open(s.URL() + "/ui/experiment?on=gone")
	b.see(".empty", `no queue or mapping "gone"`)
}

func TestAnActionRunsOnceForADoubleClickOrASecondEnter(t *testing.T) {
	started, release := make(chan struct{}), make(chan struct{})
	s := start(t, webtest.Orders(func(ctx context.Context) {
		close(started)
		select {
		case <-release:
		case <-ctx.Done():
		}
	}))
	b := launch(t)
	b.open(s.URL() + "/ui/experiment")
	eval[bool](b, `{
		const real = fetch;
		window.actions = [];
		window.fetch = (path, options) => (options.method === "GET" || actions.push(path.split("/")[2]), real(path, options));
		true
	}`)
	s.Send("orders", "holds the clock")
	<-started
	b.press("button", "Advance")
	b.press("button", "Advance")
	close(release)
	b.see("body:not(:has([aria-busy])) #connection", "ahead")
	b.doubleClick("button", "Advance", func() { b.see("body:not(:has([aria-busy]))", "") })
	b.doubleClick("button", "Pause the mapping", func() { b.see("button:not([aria-busy])", "Resume the mapping") })
	equal(t, "actions", eval[[]string](b, "actions"), []string{"advance", "advance", "mappings"})
}

func TestASkipSaysWhatItLeftBehind(t *testing.T) {
	stack := webtest.Orders(webtest.RefusePoison)
	stack.Queues = []sluice.Queue{{Name: "orders", VisibilityTimeout: 30 * time.Second, Attributes: map[string]string{"MessageRetentionPeriod": "3600"}}}
	s := start(t, stack)
	b := launch(t, "status of 409")
	b.open(s.URL() + "/ui/experiment")
	b.press("button", "Pause the mapping")
	b.see("button:not([aria-busy])", "Resume the mapping")
	s.Send("orders", "poison")
	b.press("button", "Skip every wait")
	b.see("body:not(:has([aria-busy])) #toast .warning", "orders still has 1 message, since its mapping is paused")

	b.press("button", "Resume the mapping")
	b.see("button", "Pause the mapping")
	b.press("button", "Skip every wait")
	b.see("#toast .warning", "Gave up retrying 1 message in orders")

	b.fill("seconds", "7200\n")
	b.see("dialog", "A message in orders would outlive")
	b.press("dialog button", "Skip anyway")
	b.see("body:not(:has(dialog)) #toast", "Skipped")
	equal(t, "messages", s.Bodies("queues/orders/messages"), nil)
}

func TestAnErrorSaysWhatToDoAndTheFocusStaysInThePage(t *testing.T) {
	stack := webtest.Orders(webtest.RefusePoison)
	stack.Functions[0].ReservedConcurrency, stack.Mappings = new(0), nil
	s := start(t, stack)
	s.Send("orders", "first", "second")
	b := launch(t, "status of 429", "net::ERR_")
	b.open(s.URL() + "/ui/functions/orders")
	b.press("button", "Invoke")
	b.press("dialog button", "Invoke")
	b.see("dialog .refusal", "no reserved concurrency left")

	b.open(s.URL() + "/ui/queues/orders")
	b.press(".messages a", "first")
	b.press(".detail button", "Delete")
	b.press("dialog button", "Delete")
	b.see(".messages li:only-child a:focus", "second")

	must(t, s.Close())
	b.press("button", "Send a message")
	b.press("dialog button", "Send")
	b.see("dialog form:not([aria-busy]) .refusal", "Start sluice serve again")
	b.see(".messages", "second")
}
