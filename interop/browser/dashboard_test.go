//go:build browser

package browser_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-lambda-go/events"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/internal/httpapi/web"
	"github.com/sluice/sluice/internal/httpapi/web/webtest"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
)

func (b *browser) send(body string) {
	b.t.Helper()
	b.press("button", "Send a message")
	b.fill("body", body)
	b.press("dialog button", "Send")
	b.see("body:not(:has(dialog))", "")
}

func TestAMessageSentFromThePageIsSeenToSucceed(t *testing.T) {
	release := make(chan struct{})
	s := start(t, webtest.Orders(func(ctx context.Context) {
		select {
		case <-release:
		case <-ctx.Done():
		}
	}))
	b := launch(t)
	b.open(s.URL())
	b.see("main", "The doctor finds nothing wrong")
	b.send("order-1")
	b.see(".node .figure", "1 in flight")
	b.press("a.node", "visibility")
	b.see(".countdown", "s left")
	b.press("#nav a", "Timeline")
	b.see(".row:has(.run.running)", "order-1")

	close(release)
	b.see(".row:has(.mark.deleted)", "succeeded")
	b.press(".row", "order-1")
	b.see(".steps", "deleted by the mapping")
	b.press(".steps a", "See the invocation")
	b.see(".detail pre", `"body": "order-1"`)
	eval[bool](b, "history.back(), true")
	b.see("h1", "Message")
}

func TestADuplicateShowsAsAnOverlapAndAFinding(t *testing.T) {
	// The first run lasts until the second has begun.
	var runs atomic.Int32
	second := make(chan struct{})
	begun := sync.OnceFunc(func() { close(second) })
	s := start(t, webtest.Orders(func(ctx context.Context) {
		if runs.Add(1) > 1 {
			begun()
		}
		select {
		case <-second:
		case <-ctx.Done():
		}
	}))
	b := launch(t)
	b.open(s.URL() + "/ui/experiment")
	b.fill("visibility", "1\n")
	b.see(".finding", "visibility-below-timeout")
	b.send("slow order")
	b.see(".row:has(.mark.deleted):not(:has(.running))", "duplicate")

	if !eval[bool](b, `{
		const [band, overrun, duplicate] = [".band", ".overrun", ".run.duplicate"]
			.map((shape) => document.querySelector(".row " + shape).getBoundingClientRect());
		Math.abs(overrun.left - band.right) < 2 && duplicate.top > overrun.bottom && duplicate.left < overrun.right + 1
	}`) {
		t.Error("the duplicate is not drawn below the part of the first run that outlived its band")
	}
	b.press("#nav a", "Overview")
	b.see("h1", "Overview")
	b.press(".finding summary", "duplicate-by-visibility")
	b.see(".finding details[open]", "--visibility")
	b.press(".finding:has([open]) > a", "See the messages")
	b.see(".steps", "while #1 still runs")
}

func TestADeadLetterIsRedrivenFromThePage(t *testing.T) {
	var mended atomic.Bool
	s := start(t, webtest.Orders(func(event events.SQSEvent) (string, error) {
		if mended.Load() {
			return "done", nil
		}
		return webtest.RefusePoison(event)
	}))
	b := launch(t)
	b.open(s.URL() + "/ui/experiment")
	b.send("poison")
	b.press("button", "Skip every wait")
	b.see(".row:has(.mark.dead-lettered)", "dead-lettered")
	equal(t, "folded waits", eval[int](b, `document.querySelectorAll(".backdrop .fold").length`), 5)

	mended.Store(true)
	b.press("#nav a", "orders-dlq")
	b.see(".messages", "5 receives")
	b.press("button", "Redrive")
	b.press("dialog button", "Redrive")
	b.see(".empty", "The queue is empty")
	b.see(".note", "1 of 1 moved")
	b.press("#nav a", "Timeline")
	b.see(".row:has(.mark.redriven)", "succeeded")
}

func TestAQueueIsSearchedAndEmptiedOnlyAfterAsking(t *testing.T) {
	s := start(t, webtest.Queues("jobs"))
	s.Send("jobs", `{"id":12345678901234567890,"tags":[],"note":"a, \"b\": {c}"}`, "pear", "plum")
	b := launch(t)
	b.open(s.URL() + "/ui/queues/jobs")
	b.fill("contains", "tags\n")
	b.press(".messages li:only-child a", "tags")
	b.see(".detail pre", "{\n  \"id\": 12345678901234567890,\n  \"tags\": [],\n  \"note\": \"a, \\\"b\\\": {c}\"\n}")
	b.press(".detail button", "Delete")
	b.press("dialog button", "Delete")
	b.see(".empty", "No message matches")

	b.press("button", "Purge")
	b.press("dialog button", "Cancel")
	b.see("body:not(:has(dialog))", "")
	equal(t, "left after cancelling", s.Bodies("queues/jobs/messages"), []string{"pear", "plum"})
	b.press("button", "Purge")
	b.press("dialog button", "Purge")
	b.see(".empty", "The queue is empty")
}

func TestCopiesWaitBehindAPausedMappingAndArePaged(t *testing.T) {
	s := start(t, webtest.Orders(webtest.RefusePoison))
	b := launch(t)
	b.open(s.URL() + "/ui/experiment")
	b.press("button", "Pause the mapping")
	b.see("h2 .badge", "paused")
	b.press("button", "Send a message")
	b.fill("attributes", "tenant")
	b.fill("copies", "26\n")
	b.see("dialog .refusal", "write NAME=VALUE")
	b.fill("attributes", "tenant = a=b\n\n")
	b.press("dialog button", "Send")
	b.see("body:not(:has(dialog)) #toast", "Sent 26 messages")

	b.open(s.URL() + "/ui/queues/orders")
	b.press("a", "Next page")
	b.press(".messages li:only-child a", "visible")
	b.see(".detail .chip", "tenant a=b")
	b.press("#nav a", "Experiment")
	b.press("button", "Resume the mapping")
	b.see(".row", "succeeded")
}

func TestAnUpdateKeepsWhatIsBeingTyped(t *testing.T) {
	s := start(t, webtest.Queues("jobs"))
	b := launch(t)
	b.open(s.URL() + "/ui/queues/jobs")
	b.fill("contains", "half")
	s.Send("jobs", "pushed")
	b.see(".messages", "pushed")
	equal(t, "focused text", eval[string](b, "document.activeElement.value"), "half")
}

func TestAFrozenViewStandsStillUntilItIsToldToFollow(t *testing.T) {
	s := start(t, webtest.Queues("jobs"))
	b := launch(t)
	b.open(s.URL() + "/ui/queues/jobs")
	b.see(".empty", "The queue is empty")
	b.press("button", "Freeze")
	s.Send("jobs", "pushed")
	s.Advance(60)
	b.see("#connection", "60s ahead") // so the push has come
	equal(t, "rows", eval[int](b, `document.querySelectorAll(".messages li").length`), 0)
	b.press("button", "Follow")
	b.see(".messages", "pushed")
}

func TestAFunctionIsInvokedReplayedAndItsEventSaved(t *testing.T) {
	s := start(t, webtest.Orders(func(n int) (int, error) { return 2 * n, nil }))
	b := launch(t, "status of 400")
	b.open(s.URL() + "/ui/functions/orders")
	b.press(".empty button", "Invoke")
	b.fill("payload", "{broken")
	b.press("dialog button", "Invoke")
	b.see("dialog .refusal", "not JSON")
	b.fill("payload", "21")
	b.press("dialog button", "Invoke")
	b.see(".detail pre", "42")
	b.press("button", "Replay")
	b.see(".invocations li:first-child:nth-last-child(2) .detail", "42")

	eval[bool](b, `URL.createObjectURL = (blob) => (window.saved = blob, "#"); HTMLAnchorElement.prototype.click = () => {}; true`)
	b.press("button", "Save the event")
	equal(t, "saved", eval[string](b, "saved.text()"), "21")
}

func TestAnEmptyOrStoppedServerSaysWhatToDo(t *testing.T) {
	s := start(t, sluice.Stack{})
	b := launch(t, "net::ERR_")
	for path, says := range map[string]string{
		"": "sluice serve", "timeline": "No messages yet", "experiment": "sluice serve", "trace?message=x": "No message matches",
		"queues/gone": `no queue "gone"`, "functions/gone": `no function "gone"`, "timeline?queue=gone": `no queue "gone"`, "constructor": "no page",
	} {
		b.open(s.URL() + "/ui/" + path)
		b.see(".empty", says)
	}
	must(t, s.Close())
	b.see("#connection", "Disconnected")
}

func TestAQueueThatABusierOneHasPushedOffTheTimelineIsNotCalledUnused(t *testing.T) {
	s := start(t, webtest.Queues("early", "late"))
	s.Send("early", "long ago")
	s.Send("late", slices.Repeat([]string{strings.Repeat("x", journal.MaxBody)}, 3000)...)
	b := launch(t)
	for _, path := range []string{"timeline?queue=early", "timeline?troubled=true", "experiment?on=early"} {
		b.open(s.URL() + "/ui/" + path)
		b.see(".empty", "reads back only to")
	}
	s.Send("early", "just now")
	b.see(".timeline + .note", "reads back only to")
}

func TestMarkupInAMessageStaysText(t *testing.T) {
	const markup = `</pre><img id=planted src=x onerror="document.title='ran'"><script>document.title='ran'</script>`
	self, err := os.Executable()
	must(t, err)
	stack := webtest.Orders(nil)
	stack.Functions[0].Code = sluice.Code{Executable: self}
	s := start(t, stack)
	id := webtest.Call[intake.Sent](s, http.MethodPost, "send", intake.Request{To: "orders", Messages: []intake.Message{
		{Body: markup, Attributes: queue.Attributes{"note": {DataType: "String", StringValue: markup}}},
	}}).IDs[0]
	s.Drain()
	request := webtest.Get[web.Invocations](s, "functions/orders/invocations").Invocations[0].RequestID

	b := launch(t, "TrustedHTML", "TrustedScript", "Content Security Policy")
	for path, places := range map[string][]string{
		"":                                 {".finding dd"},
		"timeline":                         {".row .body", ".row title"},
		"trace?message=" + id:              {".steps pre", ".steps div", ".columns section pre"},
		"queues/orders-dlq?open=" + id:     {".cells .body", ".detail pre", ".detail .chip"},
		"functions/orders?open=" + request: {".cells .error", ".detail pre"},
	} {
		b.open(s.URL() + "/ui/" + path)
		for _, place := range places {
			b.see(place, markup)
		}
		if eval[bool](b, `document.title === "ran" || document.querySelector("main #planted, main script") !== null`) {
			t.Errorf("the markup came alive in /ui/%s", path)
		}
	}
	if got := eval[string](b, `try { document.body.innerHTML = "<b>"; "allowed" } catch (e) { e.name }`); got != "TypeError" {
		t.Errorf("turning a string into markup is %s", got)
	}
}

func TestAPageOfAnotherOriginCanNeitherReadNorChange(t *testing.T) {
	s := start(t, webtest.Queues("jobs"))
	s.Send("jobs", "private")
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<!doctype html><title>other</title><body>")
	}))
	defer other.Close()

	b := launch(t, "") // every attempt is reported there
	b.open(other.URL)
	outcomes := eval[[]string](b, `{
		const base = %q, message = JSON.stringify({to: "jobs", messages: [{body: "planted"}]});
		const fetched = (path, options) => fetch(base + path, options).then((r) => r.text(), () => "");
		Promise.all([
			fetched("/api/queues/jobs/messages"),
			fetched("/api/queues/jobs/messages", {method: "DELETE"}),
			fetched("/api/send", {method: "POST", mode: "no-cors", body: message}),
			fetched("/api/advance", {method: "POST", mode: "no-cors", body: '{"seconds": 60}'}),
			new Promise((done) => Object.assign(new Image(), {src: base + "/123456789012/jobs?Action=PurgeQueue", onerror: () => done("")})),
			new Promise((done) => Object.assign(new EventSource(base + "/api/stream"), {
				onmessage: (e) => done(e.data), onerror: () => done(""),
			})),
		])
	}`, s.URL())
	equal(t, "what it read", strings.Join(outcomes, ""), "")
	equal(t, "the queue", s.Bodies("queues/jobs/messages"), []string{"private"})
	equal(t, "time skipped", webtest.Get[web.Status](s, "status").Skipped, 0)

	// A person may still follow a link to the dashboard.
	b.follow(s.URL() + "/ui/queues/jobs")
	b.see(".messages", "private")
}

func TestQueuesOfOneNameAreShownWithTheirRegions(t *testing.T) {
	s := start(t, webtest.Orders(webtest.RefusePoison))
	away, err := s.Queues().Create(queue.ID{Region: "eu-west-1", Name: "orders"}, nil, nil)
	must(t, err)
	s.Send(away.ARN(), "from abroad")
	b := launch(t)
	b.open(s.URL() + "/ui/")
	b.see(".flow", "orders (us-east-1)")
	equal(t, "mappings drawn", eval[int](b, `document.querySelectorAll(".flow .edge.mapping").length`), 1)
	b.press("#nav a", "orders (eu-west-1)")
	b.see(".messages", "from abroad")
}
