//go:build browser

package browser_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/sluice/sluice/internal/httpapi/web"
	"github.com/sluice/sluice/internal/httpapi/web/webtest"
	"github.com/sluice/sluice/queue"
)

func TestAQueuesSearchBoxFollowsTheAddressAndNoPageIsEmpty(t *testing.T) {
	s := start(t, webtest.Queues("jobs"))
	s.Send("jobs", append(slices.Repeat([]string{`{"fruit":"Pear"}`}, 25), "plum")...)
	b := launch(t)
	b.open(s.URL() + "/ui/queues/jobs")
	b.see("a", "Next page")
	box := func() string { return eval[string](b, `document.querySelector("[name=contains]").value`) }

	b.fill("contains", `"fruit": "pear" `+"\n")
	b.see("main:not(:has(.note a)) .messages li:nth-child(25)", "Pear")
	equal(t, "focus after Enter", eval[string](b, "document.activeElement.name"), "contains")
	eval[bool](b, "history.back(), true")
	b.see("a", "Next page")
	equal(t, "after Back", box(), "")

	b.fill("contains", "quince\n")
	b.press(".empty a", "Show all")
	b.see(".messages", "Pear")
	equal(t, "after Show all", box(), "")

	// Text that was typed and never searched for goes too.
	b.press(".tabs a", "Delayed")
	b.see(".empty", "No message matches")
	b.fill("contains", "quince")
	b.press(".empty a", "Show all")
	b.see(".messages", "Pear")
	equal(t, "after Show all, with no search", box(), "")

	b.fill("message", "plum\n")
	b.see("h1", "Message")
	eval[bool](b, "history.back(), true")
	b.see("h1", "jobs")
	equal(t, "the box for a trace, after Back", b.valueOf("message"), "")
}

func TestOpeningARowLeavesAFrozenListAsItWas(t *testing.T) {
	s := start(t, webtest.Queues("jobs"))
	s.Send("jobs", "first")
	b := launch(t)
	b.open(s.URL() + "/ui/queues/jobs")
	b.see(".messages", "first")
	b.press("button", "Freeze")
	s.Send("jobs", "second")
	b.press(".messages a", "first")
	b.see(".detail", "first")
	equal(t, "rows", b.texts(".messages .body"), []string{"first"})

	b.press(".detail button", "Delete")
	b.press("dialog button", "Delete")
	b.see("body:not(:has(dialog)) .messages", "second")
	b.see("main:focus-within", "")
}

func TestARedriveAsksFirstAndNamesTheMessageInItsWay(t *testing.T) {
	s := start(t, webtest.Orders(webtest.RefusePoison))
	stray := s.Send("orders-dlq", "stray")[0]
	s.Send("orders", "poison")
	s.Drain()
	webtest.Call[web.Mapping](s, http.MethodPatch, "mappings/"+webtest.Get[web.Status](s, "status").Mappings[0].UUID, web.MappingChange{Enabled: new(false)})
	b := launch(t)
	b.open(s.URL() + "/ui/queues/orders-dlq?contains=poison")
	b.press("button", "Redrive")
	b.see("dialog", "It has 2 now")
	b.see("dialog", "does not narrow a redrive")
	b.press("dialog button", "Redrive")
	b.see("dialog .refusal", "message "+stray[:8]+" was sent straight to orders-dlq")
	equal(t, "toast", b.texts("#toast"), []string{""})
	b.press("dialog button", "Cancel")
	b.press("body:not(:has(dialog)) .caution a", "See the message")
	b.see(".detail", "stray")

	b.press("button", "Redrive")
	b.with("dialog select", "orders", "e.selectedIndex = 1")
	b.doubleClick("dialog button", "Redrive", func() {})
	b.see("#toast", "Moved 2 of 2 messages")
	equal(t, "moved", s.Bodies("queues/orders/messages"), []string{"stray", "poison"})
	dlq, err := s.Queues().Find("orders-dlq")
	must(t, err)
	tasks, err := dlq.MoveTasks(10)
	must(t, err)
	if len(tasks) != 2 || tasks[0].Status != queue.MoveCompleted {
		t.Errorf("the tasks are %+v, want the one that failed and one more", tasks)
	}
}
