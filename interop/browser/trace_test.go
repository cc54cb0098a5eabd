//go:build browser

package browser_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/httpapi/web/webtest"
	"github.com/sluice/sluice/topic"
)

// texts returns the text of each element that matches a selector.
func (b *browser) texts(selector string) []string {
	b.t.Helper()
	return eval[[]string](b, `[...document.querySelectorAll(%q)].map((e) => e.textContent)`, selector)
}

func TestTheCallsThatASecondRunRepeatsStandOut(t *testing.T) {
	const markup = "<img id=planted src=x>"
	var s webtest.Server
	var runs atomic.Int32
	callTable := func(ctx context.Context, action, body string) {
		_ = s.CallAWS(ctx, "dynamodb", action, body) // the page shows how each ended
	}
	s = start(t, webtest.Orders(func(ctx context.Context) error {
		n := runs.Add(1)
		callTable(ctx, "GetItem", `{"TableName":"ledger","Key":{"id":{"S":"total"}}}`)
		callTable(ctx, "PutItem", `{"TableName":"ledger","Item":{"id":{"S":"lock"}},"ConditionExpression":"attribute_not_exists(id)"}`)
		callTable(ctx, "PutItem", `{"TableName":"ledger","Item":{"id":{"S":"`+markup+`"}}}`)
		callTable(ctx, "PutItem", fmt.Sprintf(`{"TableName":"ledger","Item":{"id":{"S":"run-%d"}}}`, n))
		if n == 1 {
			return errors.New("not yet")
		}
		return nil
	}))
	callTable(t.Context(), "CreateTable", `{"TableName":"ledger","BillingMode":"PAY_PER_REQUEST",
		"AttributeDefinitions":[{"AttributeName":"id","AttributeType":"S"}],"KeySchema":[{"AttributeName":"id","KeyType":"HASH"}]}`)
	s.Send("orders", "order-1")
	s.Drain()

	b := launch(t)
	b.open(s.URL() + "/ui/timeline")
	b.see(".row .call.repeated-write", "repeats the write of #1")
	b.press(".toggle", "8 calls, 3 repeated")
	b.see(".story .calls .repeated", markup)
	b.press(".row", "order-1")
	b.see(".steps .duplicate", "REPEATS the write of #1")
	equal(t, "repeats", b.texts(".calls .badge"), []string{"as in #1", "as in #1", "repeats the write of #1"})
	equal(t, "elements made of a key", len(b.texts("#planted")), 0)
	b.press(".runs section:last-child p a", "")
	b.press(".detail .calls a", "run-2")
	b.see("h1", "ledger")
}

func TestAMessageThatNoSubscriptionMatchesHasATrace(t *testing.T) {
	stack := webtest.Queues("orders")
	stack.Topics = []sluice.Topic{{Name: "shop", Subscriptions: []topic.Subscription{
		{Queue: "orders", Attributes: map[string]string{"FilterPolicy": `{"kind":["order"]}`}},
	}}}
	s := start(t, stack)
	s.Send("shop", "a visit")
	b := launch(t)
	b.open(s.URL() + "/ui/timeline")
	b.see(".row .verdict", "filtered")
	b.press(".row", "a visit")
	b.see(".steps", "matched no subscription of shop")
}

func TestATraceReachesEveryMatchHoweverItIsTyped(t *testing.T) {
	s := start(t, webtest.Queues("jobs"))
	var bodies []string
	for n := range 45 {
		bodies = append(bodies, fmt.Sprintf(`{"item":"Kettle","n":%d}`, n))
	}
	s.Send("jobs", bodies...)
	b := launch(t)
	b.open(s.URL() + "/ui/timeline")
	b.fill("message", `"ITEM": "kettle", `+"\n")
	for _, about := range []string{"The latest 20 matches", "The latest 40 matches"} {
		b.see(".heading", about)
		b.press("a", "Show older matches")
	}
	b.see(".heading", "45 messages")
	rows := b.texts(".row .body")
	equal(t, "first and last", []string{rows[0], rows[44]}, []string{bodies[44], bodies[0]})

	b.press(".row", `"n":0}`)
	b.see("h1", "Message")
	equal(t, "the heading is on the screen", eval[bool](b, `document.querySelector("h1").getBoundingClientRect().top >= 0`), true)
}

func TestAPausedSearchKeepsItsMatchesAndGoesOn(t *testing.T) {
	s := start(t, webtest.Queues("jobs"))
	for n := range 25 {
		s.Send("jobs", fmt.Sprint("kettle-", n))
	}
	b := launch(t)
	b.open(s.URL() + "/ui/timeline")
	// A search that has run out of time answers with next, and without more.
	eval[bool](b, `{
		const real = fetch;
		window.fetch = async (...request) => Response.json({...await (await real(...request)).json(), more: undefined});
		true
	}`)
	b.fill("message", "kettle\n")
	b.see(".note", "The search has paused")
	found := b.texts(".row .body")
	b.press("a", "Continue the search")
	b.see(".heading", "25 messages")
	equal(t, "matches", b.texts(".row .body"), append(found, "kettle-4", "kettle-3", "kettle-2", "kettle-1", "kettle-0"))
}

func TestACallHasOneTimeInATraceAndInItsInvocation(t *testing.T) {
	b := launch(t)
	b.open(start(t, sluice.Stack{}).URL() + "/ui/")
	// A story's run includes the 100 ms in which its process was launched, and an invocation does not.
	for _, run := range []string{`start: at(0), end: at(500)`, `start: at(100)`} {
		equal(t, run, eval[string](b, `import("/ui/assets/js/calls.js").then(({callList}) => {
			const at = (ms) => new Date(ms).toISOString();
			return callList({%s, init_duration: 0.1, duration: 0.3, calls: [{at: at(250), used: ""}]}, []).querySelector("time").textContent;
		})`, run), "0.050s")
	}
}

func TestTheAxisAccountsForEveryFold(t *testing.T) {
	stack := webtest.Orders(webtest.RefusePoison)
	stack.Queues[0].VisibilityTimeout, stack.Queues[0].MaxReceiveCount = 50*time.Second, 9
	s := start(t, stack)
	s.Send("orders", "poison")
	s.Drain()
	b := launch(t)
	for _, width := range []int64{1280, 390} {
		b.resize(width)
		b.open(s.URL() + "/ui/timeline?queue=orders-dlq")
		b.see(".row", "dead-lettered")
		b.see(".axis .times text:last-child", "7m 3")
		folds := 0
		for _, label := range b.texts(".axis .folds text") {
			n := 1
			if _, several, ok := strings.Cut(label, " in "); ok {
				_, err := fmt.Sscanf(several, "%d waits", &n)
				must(t, err)
			}
			folds += n
		}
		equal(t, "folds that have a label", folds, 9)
		equal(t, "labels that overlap", eval[int](b, `[...document.querySelectorAll(".axis text + text, .axis line + text")].filter((e) => {
			const before = e.previousElementSibling.matches("text") ? e.previousElementSibling : e.previousElementSibling.previousElementSibling;
			return before.getBoundingClientRect().right > e.getBoundingClientRect().left;
		}).length`), 0)
	}
}

func TestThePageAndTheServerWriteADurationAlike(t *testing.T) {
	b := launch(t)
	b.open(start(t, sluice.Stack{}).URL() + "/ui/")
	for _, seconds := range []float64{0, 0.0004, 0.0015, 0.2504, 0.9996, 1.005, 5.014, 9.996, 12.35, 150, 299.97, 449.4, 3599.7, 7265, 86_399.7, 352_840} {
		got := eval[string](b, `import("/ui/assets/js/format.js").then((m) => m.duration(%v))`, seconds)
		equal(t, fmt.Sprint(seconds, " seconds"), got, prose.Elapsed(time.Duration(seconds*1e6+0.5)*time.Microsecond))
	}
}

func TestARunHasOneDurationAndALongLogSaysThatItIsCut(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	stack := webtest.Orders(nil)
	stack.Functions[0].Code, stack.Queues[0].MaxReceiveCount = sluice.Code{Executable: self}, 1
	s := start(t, stack)
	const line = "one whole line of the log"
	id := s.Send("orders", strings.Repeat(line+"\n", 500))[0]
	s.Drain()
	b := launch(t)
	b.open(s.URL() + "/ui/trace?message=" + id)
	b.see(".steps", "and a cold start of")
	_, step, _ := strings.Cut(b.texts(".steps")[0], "failed after ")
	took, _, _ := strings.Cut(step, ":")
	b.see(".run title", "failed, "+took+".")
	b.see(".steps pre", "of this log are left out")
}

func TestAnOldMessagesTimeHasItsDate(t *testing.T) {
	s := start(t, webtest.Queues("jobs"))
	id := s.Send("jobs", "old")[0]
	day := fmt.Sprint(time.Now().Day(), " ", time.Now().Month().String()[:3])
	s.Advance(2*24*3600 + 449)
	b := launch(t)
	for path, place := range map[string]string{"queues/jobs?open=" + id: ".detail dd", "trace?message=" + id: ".columns dd", "timeline": ".axis"} {
		b.open(s.URL() + "/ui/" + path)
		b.see(place, day)
	}
}
