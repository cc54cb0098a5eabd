//go:build browser

package browser_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/httpapi/web"
	"github.com/sluice/sluice/internal/httpapi/web/webtest"
)

func invocationsOfOrders(s webtest.Server) []web.Invocation {
	return webtest.Get[web.Invocations](s, "functions/orders/invocations").Invocations
}

func TestAnInvocationThatFailsItsMessagesIsNotGreen(t *testing.T) {
	stack := webtest.Orders(func(event events.SQSEvent) (events.SQSEventResponse, error) {
		return events.SQSEventResponse{BatchItemFailures: []events.SQSBatchItemFailure{{ItemIdentifier: event.Records[0].MessageId}}}, nil
	})
	stack.Queues[0].MaxReceiveCount, stack.Mappings[0].ReportFailures = 1, eventsource.ReportOn
	s := start(t, stack)
	id := s.Send("orders", "poison")[0]
	s.Drain()
	b := launch(t)
	b.open(s.URL())
	b.press("a.node:has(.figure.bad)", "1 failed items")
	b.see(".summary .figure", "1 failed items")
	b.press(".cells:has(.badge.bad)", "1 of 1 failed")
	b.see(".detail .chip", id[:8]+" failed")

	b.doubleClick("button", "Replay", func() {})
	b.see("#toast .warning", "1 of 1 failed")
	b.see(".invocations li:has(.detail)", "invoked directly")
	equal(t, "results", b.texts(".cells .badge"), []string{"1 of 1 failed", "1 of 1 failed"})
	equal(t, "invocations", len(invocationsOfOrders(s)), 2)
}

func TestAnOpenInvocationStaysInPlaceAndAReplayComesOnScreen(t *testing.T) {
	s := start(t, webtest.Orders(webtest.RefusePoison))
	send := func(n int) {
		s.Send("orders", slices.Repeat([]string{"order"}, n)...)
		s.Drain()
	}
	send(60)
	old := invocationsOfOrders(s)[55].RequestID
	b := launch(t)
	top := func() float64 {
		return eval[float64](b, `document.querySelector(".invocations li:has(.detail)").getBoundingClientRect().top`)
	}
	isOnScreen := func() bool { return top() >= 0 && top() < eval[float64](b, "innerHeight - 100") }
	b.open(s.URL() + "/ui/functions/orders?open=" + old)
	b.see(".invocations li:has(.detail)", old[:8])
	equal(t, "a linked row is on the screen", isOnScreen(), true)

	before := top()
	send(110)
	b.see(".figure", "170 invoked")
	b.see(".note", "The list waits")
	equal(t, "the row's place", top(), before)
	b.press("button", "Replay")
	b.see(".invocations li:has(.detail)", "invoked directly")
	equal(t, "the replay is on the screen", isOnScreen(), true)

	// The function's last 100 no longer have it, but the journal does.
	b.open(s.URL() + "/ui/functions/orders?open=" + old)
	b.see(".invocations li:has(.detail .chip)", "no longer kept")
}

func TestEachAttemptOfAnAsynchronousInvocationOpens(t *testing.T) {
	var attempts atomic.Int32
	s := start(t, webtest.Orders(func() error { return fmt.Errorf("failure %d", attempts.Add(1)) }))
	id := webtest.Call[web.Invoked](s, http.MethodPost, "functions/orders/invoke", web.Invoke{Payload: "{}", Async: true}).RequestID
	s.Drain()
	b := launch(t)
	b.open(s.URL() + "/ui/functions/orders")
	b.press(".cells", "failure 1")
	b.see(".detail pre", "failure 1")
	b.press(".detail .tabs a", "Attempt 3")
	b.see(".detail pre", "failure 3")
	b.open(s.URL() + "/ui/functions/orders?open=" + id + "&at=" + url.QueryEscape(invocationsOfOrders(s)[1].Start.Format(time.RFC3339Nano)))
	b.see(".detail pre", "failure 2")
}

func TestInvokeStartsFromAnSQSEventAndAThrottleNamesTheLimit(t *testing.T) {
	stack := webtest.Orders(webtest.RefusePoison)
	stack.Functions[0].ReservedConcurrency = new(0)
	b := launch(t, "status of 429")
	b.open(start(t, stack).URL() + "/ui/functions/orders")
	b.press("button", "Invoke")
	b.see("dialog textarea", "aws:sqs")
	b.press("dialog button", "Invoke")
	b.see("dialog .refusal", "no reserved concurrency left")
}
