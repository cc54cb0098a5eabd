//go:build browser

package browser_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/httpapi/web/webtest"
	"github.com/sluice/sluice/internal/services"
	"github.com/sluice/sluice/topic"
)

// startLoop runs shop → in → first → mid → second, under generated names. The second
// function sends to the first one's queue once, which makes a cycle.
func startLoop(t *testing.T) (s webtest.Server) {
	t.Helper()
	sendTo := func(queue string) any {
		return func(ctx context.Context, event events.SQSEvent) error {
			if event.Records[0].Body == "in" {
				return nil
			}
			return s.CallAWS(ctx, "sqs", "SendMessage", fmt.Sprintf(`{"QueueUrl":"%s/123456789012/app-%s-1A2B","MessageBody":%[2]q}`, s.URL(), queue))
		}
	}
	stack := webtest.Queues("app-in-1A2B", "app-mid-1A2B", "app-dead-1A2B")
	stack.Queues[0].DeadLetterQueue, stack.Queues[0].MaxReceiveCount = "app-dead-1A2B", 5
	stack.Topics = []sluice.Topic{{Name: "app-shop-1A2B", Subscriptions: []topic.Subscription{{Queue: "app-in-1A2B"}}}}
	stack.Functions = []sluice.Function{
		{Name: "app-first-1A2B", Code: sluice.Code{Func: sendTo("mid")}}, {Name: "app-second-1A2B", Code: sluice.Code{Func: sendTo("in")}},
	}
	stack.Mappings = []sluice.Mapping{{Queue: "app-in-1A2B", Function: "app-first-1A2B"}, {Queue: "app-mid-1A2B", Function: "app-second-1A2B"}}
	s = start(t, stack)
	names := prose.ShortNames{}
	for _, id := range []string{"shop", "in", "first", "mid", "second", "dead"} {
		names["app-"+id+"-1A2B"] = id
	}
	services.Of(s.Server).SetOrigin("", diagnose.Declared{ShortNames: names})
	return s
}

// startCrowd runs 40 queues and functions. A topic feeds ten, and some share a dead-letter queue.
func startCrowd(t *testing.T) webtest.Server {
	t.Helper()
	stack := webtest.Queues("dead-letters")
	stack.Topics = []sluice.Topic{{Name: "shop"}}
	for i := range 40 {
		q := sluice.Queue{Name: fmt.Sprint(strings.Repeat("reconciliation-", i%3), "queue-", i)}
		if i < 10 {
			stack.Topics[0].Subscriptions = append(stack.Topics[0].Subscriptions, topic.Subscription{Queue: q.Name})
		}
		if i%4 == 0 {
			q.DeadLetterQueue, q.MaxReceiveCount = "dead-letters", 5
		}
		f := sluice.Function{Name: fmt.Sprint("worker-", i), Code: sluice.Code{Func: webtest.RefusePoison}}
		stack.Queues, stack.Functions = append(stack.Queues, q), append(stack.Functions, f)
		stack.Mappings = append(stack.Mappings, sluice.Mapping{Queue: q.Name, Function: f.Name})
	}
	return start(t, stack)
}

// wantLegible fails the test if a node overlaps another, or cuts off its name.
func (b *browser) wantLegible(nodes int) {
	b.t.Helper()
	equal(b.t, "nodes", eval[int](b, `document.querySelectorAll(".node").length`), nodes)
	equal(b.t, "illegible nodes", eval[string](b, `{
		const nodes = [...document.querySelectorAll(".node")];
		const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
		nodes.filter((n) => n.scrollWidth > n.clientWidth || n.scrollHeight > n.clientHeight ||
			nodes.some((other) => other !== n && overlap(n.getBoundingClientRect(), other.getBoundingClientRect()))).map((n) => n.title).join()
	}`), "")
}

func TestTheOverviewFollowsTheFlowUnderLogicalIDs(t *testing.T) {
	s := startLoop(t)
	b := launch(t)
	order := func(axis string) string {
		return eval[string](b, `{
			const names = [...document.querySelectorAll(".node > b")].filter((name) => name.textContent !== "dead");
			const ranks = Map.groupBy(names, (name) => name.getBoundingClientRect()[%q]);
			[...ranks].sort(([a], [b]) => a - b).map(([, level]) => level.map((name) => name.textContent).join("+")).join(" ")
		}`, axis)
	}
	b.resize(1440)
	b.open(s.URL())
	b.see(".flow:not(:has(.seen))", "batch 10")
	s.Send("app-in-1A2B", "start")
	b.see(".edge.seen", "second → in: sends")
	b.see(".edge.seen", "first → mid: sends")
	equal(t, "from the left", order("x"), "shop in first mid second")
	b.see(".node .figure", "2 invoked")
	b.wantLegible(6)
	if text := eval[string](b, "document.body.innerText"); strings.Contains(text, "1A2B") {
		t.Errorf("the page has a generated name:\n%s", text)
	}

	b.resize(390)
	b.open(s.URL())
	b.see(".edge.seen", "")
	equal(t, "from the top", order("y"), "shop in first mid second")
	b.wantLegible(6)

	b.open(startCrowd(t).URL())
	b.see(".node", "worker-39")
	b.wantLegible(82)
	equal(t, "the page scrolls sideways", eval[bool](b, "document.documentElement.scrollWidth > innerWidth"), false)
}

func TestAnExperimentStartsWhereThePipelineDoes(t *testing.T) {
	stack := webtest.Orders(webtest.RefusePoison)
	stack.Queues = append(stack.Queues, sluice.Queue{Name: "web", VisibilityTimeout: stack.Queues[0].VisibilityTimeout})
	stack.Mappings = append(stack.Mappings, sluice.Mapping{Queue: "web", Function: "orders"})
	stack.Topics = []sluice.Topic{{Name: "shop", Subscriptions: []topic.Subscription{{Queue: "web"}}}}
	b := launch(t)
	b.open(start(t, stack).URL() + "/ui/experiment")
	b.see(".controls h2", "web → orders")
}

func TestACrowdOfQueuesCanBeChosenFromOnAPhone(t *testing.T) {
	s := startCrowd(t)
	s.Send("queue-39", "last")
	s.Send("queue-0", "first")
	b := launch(t)
	b.resize(390)
	b.open(s.URL() + "/ui/timeline")
	b.choose("queue", "queue-39")
	b.see(".backdrop + .story:last-child", "last")

	b.open(s.URL() + "/ui/functions/worker-39")
	b.see("h1", "worker-39")
	middle := eval[float64](b, `(({x, width}) => x + width / 2)(document.querySelector("#nav [aria-current]").getBoundingClientRect())`)
	if middle < 0 || middle > 390 {
		t.Errorf("the navigation has the current view at x = %v, off the screen", middle)
	}
}
