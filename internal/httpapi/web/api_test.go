package web_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/explain/trace"
	"github.com/sluice/sluice/internal/httpapi/web"
	"github.com/sluice/sluice/internal/httpapi/web/webtest"
	"github.com/sluice/sluice/internal/project/feed"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// still returns options under which time passes only when it is skipped.
func still() sluice.Options {
	return sluice.Options{Clock: clock.NewManual(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))}
}

func receive(s webtest.Server, name string) queue.Delivery {
	s.TB.Helper()
	q, err := s.Queues().Find(name)
	must(s.TB, err)
	received, err := q.Receive(context.Background(), queue.ReceiveOptions{Max: 1})
	must(s.TB, err)
	return received[0]
}

func TestStatusDescribesTheStackWithoutItsEnvironment(t *testing.T) {
	stack := webtest.Orders(webtest.RefusePoison)
	stack.Functions[0].Environment = map[string]string{"TOKEN": "hunter2"}
	stack.Mappings[0].Disabled = true
	s := webtest.Start(t, still(), stack)
	s.Send("orders", "a", "b")
	receive(s, "orders")

	status := webtest.Get[web.Status](s, "status")
	equal(t, "queue", status.Queues[0], web.Queue{
		Name: "orders", ARN: "arn:aws:sqs:us-east-1:123456789012:orders", Visibility: 120, Retention: 345600,
		DLQ: "orders-dlq", MaxReceive: 5, Counts: queue.Counts{Visible: 1, InFlight: 1},
	})
	equal(t, "functions", status.Functions, []web.Function{{Name: "orders", ARN: "arn:aws:lambda:us-east-1:123456789012:function:orders", Runtime: "provided.al2023", Timeout: 20, HasCode: true}})
	if m := status.Mappings[0]; m.Queue != "orders" || m.Function != "orders" || m.Enabled || m.BatchSize != 1 {
		t.Errorf("mapping = %+v", m)
	}
	if text := webtest.Get[json.RawMessage](s, "status"); strings.Contains(string(text), "hunter2") {
		t.Errorf("the status shows the environment: %s", text)
	}
}

func TestPeekFiltersAndPagesWithoutReceiving(t *testing.T) {
	s := webtest.Start(t, still(), webtest.Queues("jobs"))
	s.Send("jobs", "red apple", "green apple", "red pepper")
	receive(s, "jobs")

	equal(t, "in flight", s.Bodies("queues/jobs/messages?state=in-flight"), []string{"red apple"})
	equal(t, "search", s.Bodies("queues/jobs/messages?contains=red"), []string{"red apple", "red pepper"})
	first := webtest.Get[web.Messages](s, "queues/jobs/messages?limit=2")
	equal(t, "countdown", first.Messages[0].VisibleAt.Sub(first.Now), 30*time.Second)
	equal(t, "second page", s.Bodies(fmt.Sprint("queues/jobs/messages?after=", first.Next)), []string{"red pepper"})
	equal(t, "counts", webtest.Get[web.Status](s, "status").Queues[0].Counts, queue.Counts{Visible: 2, InFlight: 1})
}

func TestDeletingAMessageNeedsNoHandleAndIsNotASuccess(t *testing.T) {
	s := webtest.Start(t, still(), webtest.Queues("jobs.fifo"))
	ids := s.Send("jobs.fifo", "first", "second", "third")
	receive(s, "jobs.fifo")

	webtest.Call[web.Queue](s, http.MethodDelete, "queues/jobs.fifo/messages/"+ids[1], nil)
	equal(t, "left", s.Bodies("queues/jobs.fifo/messages"), []string{"first", "third"})
	webtest.Call[web.Queue](s, http.MethodDelete, "queues/jobs.fifo/messages/"+ids[0], nil)
	equal(t, "next of the group", receive(s, "jobs.fifo").Body, "third")
	story := webtest.Get[trace.Result](s, "trace?message="+ids[1]).Matches[0]
	equal(t, "fate", story.Fate, journal.FateLost)
	equal(t, "receives", len(story.Receives), 0)
	equal(t, "last step", story.Steps[len(story.Steps)-1].Kind, journal.Discarded)
}

func TestPurgeEmptiesOnlyItsQueue(t *testing.T) {
	s := webtest.Start(t, still(), webtest.Queues("a", "b"))
	s.Send("a", "one", "two")
	s.Send("b", "three")
	equal(t, "left in a", webtest.Call[web.Queue](s, http.MethodDelete, "queues/a/messages", nil).Total(), 0)
	equal(t, "left in b", s.Bodies("queues/b/messages"), []string{"three"})
}

func TestRedriveReturnsDeadLettersAndReportsItsProgress(t *testing.T) {
	s := webtest.Start(t, sluice.Options{}, webtest.Orders(webtest.RefusePoison))
	s.Send("orders", "poison")
	s.Drain()
	equal(t, "source", webtest.Get[web.Messages](s, "queues/orders-dlq/messages").Messages[0].DeadLetterSource, "orders")

	mapping := "mappings/" + webtest.Get[web.Status](s, "status").Mappings[0].UUID
	webtest.Call[web.Mapping](s, http.MethodPatch, mapping, web.MappingChange{Enabled: new(false)})
	webtest.Call[queue.MoveTask](s, http.MethodPost, "queues/orders-dlq/redrive", nil)
	s.Drain()
	equal(t, "returned", s.Bodies("queues/orders/messages"), []string{"poison"})
	task := webtest.Get[queue.MoveTask](s, "queues/orders-dlq/redrive")
	equal(t, "task", fmt.Sprint(task.Status, " ", task.Moved), "COMPLETED 1")
	equal(t, "task in the status", webtest.Get[web.Status](s, "status").Queues[1].Redrive, task)
}

func TestCancellingARedriveLeavesTheRest(t *testing.T) {
	stack := webtest.Orders(webtest.RefusePoison)
	stack.Mappings = nil
	s := webtest.Start(t, still(), stack)
	s.Send("orders-dlq", "a", "b", "c", "d", "e")
	webtest.Call[queue.MoveTask](s, http.MethodPost, "queues/orders-dlq/redrive", web.Redrive{To: "orders", PerSecond: 1})
	s.Advance(1)
	task := webtest.Call[queue.MoveTask](s, http.MethodDelete, "queues/orders-dlq/redrive", nil)
	s.Advance(10)
	if left := len(s.Bodies("queues/orders-dlq/messages")); task.Status != queue.MoveCancelled || left == 0 || left != 5-task.Moved {
		t.Errorf("%d are left after %+v", left, task)
	}
}

func TestSettingsCanBeMadeUnsoundAndTheDoctorSaysSo(t *testing.T) {
	s := webtest.Start(t, still(), webtest.Orders(webtest.RefusePoison))
	equal(t, "findings before", webtest.Get[web.Findings](s, "findings").Findings, []diagnose.Finding{})

	equal(t, "visibility", webtest.Call[web.Queue](s, http.MethodPatch, "queues/orders", web.QueueChange{Visibility: new(0)}).Visibility, 0)
	equal(t, "timeout", webtest.Call[web.Function](s, http.MethodPatch, "functions/orders", web.FunctionChange{Timeout: new(7)}).Timeout, 7)
	m := webtest.Call[web.Mapping](s, http.MethodPatch, "mappings/"+webtest.Get[web.Status](s, "status").Mappings[0].UUID,
		web.MappingChange{BatchSize: new(50), BatchWindow: new(2)})
	if m.BatchSize != 50 || m.BatchWindow != 2 || !m.Enabled {
		t.Errorf("mapping = %+v", m)
	}
	equal(t, "finding after", webtest.Get[web.Findings](s, "findings").Findings[0].Code, finding.VisibilityBelowTimeout)
}

func TestPolicyHasWhatAMappingNeeds(t *testing.T) {
	roles := webtest.Get[web.Policy](webtest.Start(t, still(), webtest.Orders(webtest.RefusePoison)), "policy").Roles
	if len(roles) != 1 || !slices.Contains(roles[0].Policy.Statement[0].Action, "sqs:ReceiveMessage") {
		t.Errorf("roles = %+v", roles)
	}
}

func TestTraceHasAnExpiryThatNobodyHasNoticed(t *testing.T) {
	options := still()
	s := webtest.Start(t, options, webtest.Queues("jobs"))
	s.Send("jobs", "forgotten")
	receive(s, "jobs")
	options.Clock.Advance(time.Minute)
	equal(t, "expired", webtest.Get[trace.Result](s, "trace?message=forgot").Matches[0].Receives[0].Expired, true)
}

func TestEventsArePagedAndFiltered(t *testing.T) {
	s := webtest.Start(t, still(), webtest.Queues("jobs"))
	s.Send("jobs", "a")
	receive(s, "jobs")
	s.Send("jobs", "b")
	first := webtest.Get[web.Events](s, "events?kind=sent&limit=1")
	second := webtest.Get[web.Events](s, fmt.Sprint("events?kind=sent&limit=1&after=", first.Next))
	equal(t, "bodies", first.Events[0].Messages[0].Body+second.Events[0].Messages[0].Body, "ab")
	equal(t, "next after the last", second.Next, 0)
}

func TestTimelineHasTheLatestMessagesThatMatch(t *testing.T) {
	stack := webtest.Orders(webtest.RefusePoison)
	stack.Queues = append(stack.Queues, sluice.Queue{Name: "other"})
	s := webtest.Start(t, sluice.Options{}, stack)
	for _, m := range [][2]string{{"orders", "poison"}, {"orders", "good"}, {"other", "unread"}} {
		s.Send(m[0], m[1])
		s.Drain()
	}
	for query, want := range map[string]string{
		"":              "poison dead_lettered, good succeeded, unread unfinished, false",
		"limit=2":       "good succeeded, unread unfinished, true",
		"queue=other":   "unread unfinished, false",
		"troubled=true": "poison dead_lettered, false",
	} {
		timeline := webtest.Get[web.Timeline](s, "timeline?"+query)
		var got strings.Builder
		for _, story := range timeline.Stories {
			fmt.Fprintf(&got, "%s %s, ", story.Body, story.Fate)
		}
		equal(t, query, fmt.Sprint(got.String(), timeline.More), want)
	}
}

func TestTimelineReadsOnlyTheEndOfALongJournal(t *testing.T) {
	s := webtest.Start(t, still(), webtest.Queues("early", "late"))
	s.Send("early", "long ago")
	equal(t, "since, with all of it read", webtest.Get[web.Timeline](s, "timeline").Since, time.Time{})
	s.Advance(60)
	s.Send("late", slices.Repeat([]string{strings.Repeat("x", journal.MaxBody)}, 3000)...)
	early := webtest.Get[web.Timeline](s, "timeline?queue=early")
	equal(t, "early rows", len(early.Stories), 0)
	equal(t, "since", early.Since, early.Now)
	equal(t, "late rows", len(webtest.Get[web.Timeline](s, "timeline?limit=9999").Stories), 500)
	equal(t, "traces", len(webtest.Get[trace.Result](s, "trace?message=long+ago").Matches), 1)
}

func TestInvocationsKeepTheirEventsWhichCanBeSentAgain(t *testing.T) {
	s := webtest.Start(t, sluice.Options{}, webtest.Orders(webtest.RefusePoison))
	for _, body := range []string{"first", "second"} {
		s.Send("orders", body)
		s.Drain()
	}
	invoked := webtest.Call[web.Invoked](s, http.MethodPost, "functions/orders/invoke", web.Invoke{Payload: `{"Records":[{"body":"poison"}]}`})

	runs := webtest.Get[web.Invocations](s, "functions/orders/invocations").Invocations
	if len(runs) != 3 || runs[0].RequestID != invoked.RequestID || runs[0].Error != "cannot digest poison" || !invoked.Failed {
		t.Fatalf("invocations = %+v after %+v", runs, invoked)
	}
	oldest := webtest.Get[web.InvocationDetail](s, "functions/orders/invocations/"+runs[2].RequestID)
	equal(t, "run", fmt.Sprintln(oldest.Outcome, oldest.Queue, oldest.Messages, oldest.Response), "returned orders 1 \"done\"\n")
	var in feed.Input
	if err := in.Open("-", strings.NewReader(oldest.Event), false); err != nil || in.Err != nil {
		t.Fatal(err, in.Err)
	}
	saved, err := in.Part(0)
	must(t, err)
	equal(t, "saved body", saved.Messages[0].Body, "first")
}

func TestChartsFollowDepthAndErrorsAsTimePasses(t *testing.T) {
	stack := webtest.Orders(webtest.RefusePoison)
	stack.Mappings = nil
	s := webtest.Start(t, still(), stack)
	depths := func() []int {
		return webtest.Get[web.Charts](s, "charts").Depths["arn:aws:sqs:us-east-1:123456789012:orders"]
	}
	ids := s.Send("orders", "a", "b", "c")
	s.Advance(6)
	webtest.Call[web.Queue](s, http.MethodDelete, "queues/orders/messages/"+ids[0], nil)
	s.Advance(3)
	for _, payload := range []string{`{}`, `{"Records":[{"body":"poison"}]}`} {
		webtest.Call[web.Invoked](s, http.MethodPost, "functions/orders/invoke", web.Invoke{Payload: payload})
	}
	equal(t, "depths", depths()[55:], []int{0, 3, 3, 3, 2})
	work := webtest.Get[web.Charts](s, "charts").Functions["orders"]
	equal(t, "invocations and errors", [][]int{work.Invocations[58:], work.Errors[58:]}, [][]int{{0, 2}, {0, 1}})

	s.Advance(177) // the ring comes round to the points above
	s.Send("orders", "d")
	equal(t, "depths later", depths(), append(slices.Repeat([]int{2}, 59), 3))
}

func TestARefusalSaysWhatIsWrong(t *testing.T) {
	s := webtest.Start(t, still(), webtest.Orders(webtest.RefusePoison))
	mapping := "mappings/" + webtest.Get[web.Status](s, "status").Mappings[0].UUID
	for _, c := range []struct {
		request, body string
		status        int
		says          string
	}{
		{"GET nowhere", "", 404, "no GET /api/nowhere"},
		{"PUT status", `{"a":1}`, 404, "no PUT /api/status"},
		{"GET queues/missing/messages", "", 404, `no queue "missing"`},
		{"GET queues/orders/messages?state=lost", "", 400, "choose visible, in-flight or delayed"},
		{"GET queues/orders/messages?limit=-1", "", 400, "whole number"},
		{"DELETE queues/orders/messages/nothing", "", 404, `no message "nothing"`},
		{"DELETE queues/orders/messages/", "", 404, "no DELETE"},
		{"POST queues/orders/redrive", "", 400, "redrive orders-dlq"},
		{"GET queues/orders-dlq/redrive", "", 404, "never been redriven"},
		{"PATCH queues/orders", `{"visibility":43201}`, 400, "is 43201 seconds; give from 0 to 43200"},
		{"PATCH queues/orders", `{"visibility":1.5}`, 400, "visibility"},
		{"PATCH queues/orders", `{"visibilty":1}`, 400, `unknown field "visibilty"`},
		{"PATCH functions/orders", `{"timeout":0}`, 400, "from 1 to 1800"},
		{"PATCH functions/orders", `{"timeout":-1}`, 400, "timeout"},
		{"PATCH functions/orders", `{"timeout":99999999999}`, 400, "from 1 to 1800"},
		{"PATCH " + mapping, `{"batch_window":301}`, 400, "from 0 to 300"},
		{"GET writes", "", 400, "give a resource"},
		{"PATCH functions/missing", `{"timeout":1}`, 404, "missing"},
		{"PATCH " + mapping, `{"batch_size":0}`, 400, "from 1 to 10000"},
		{"PATCH " + mapping, `{"batch_size":11}`, 400, "batch window"},
		{"GET functions/missing/invocations", "", 404, "missing"},
		{"GET functions/orders/invocations/old", "", 404, "not kept"},
		{"POST functions/orders/invoke", `{"payload":"{broken"}`, 400, "not JSON"},
		{"GET events?kind=receive", "", 400, "give one of [sent deduplicated received "},
		{"GET events?limit=0", "", 400, "1 or more"},
		{"GET queues/a%25zz/messages", "", 404, `no queue "a%zz"`},
		{"GET queues/a%2Fb/messages", "", 404, `no queue "a/b"`},
		{"POST send", `{"messages":[{"body":{"id":1}}]}`, 400, "messages.body needs a string, but has a JSON object"},
		{"POST send", `[{"body":"a"}]`, 400, "it needs an object, but has a JSON array"},
		{"POST send", `{"messages":[{"body":"a","delay":18446744074}]}`, 400, "from 0 to 900"},
		{"GET trace", "", 400, "give a message"},
		{"GET timeline?troubled=maybe", "", 400, "true or false"},
		{"POST advance", `{"seconds":-1}`, 400, "from 0 up to a year"},
		{"POST drain", `{"max_deliveries":-1}`, 400, "1 or more"},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		var body any
		if c.body != "" {
			body = json.RawMessage(c.body)
		}
		err := web.Client{Endpoint: s.URL()}.Call(t.Context(), method, path, body, new(any))
		if refusal, ok := errors.AsType[*web.Error](err); !ok || refusal.Status != c.status || !strings.Contains(refusal.Message, c.says) {
			t.Errorf("%s %s: got %#v, want %d and %q", c.request, c.body, err, c.status, c.says)
		}
	}
}

func TestABodyOfSeveralValuesIsRefusedWhole(t *testing.T) {
	s := webtest.Start(t, still(), webtest.Queues("jobs"))
	const one = `{"messages":[{"body":"a"}]}` + "\n"
	for body, want := range map[string]int{one: 200, one + one: 400, one + "}": 400} {
		response, err := http.Post(s.URL()+"/api/send", "", strings.NewReader(body))
		must(t, err)
		must(t, response.Body.Close())
		equal(t, body, response.StatusCode, want)
	}
	equal(t, "queued", s.Bodies("queues/jobs/messages"), []string{"a"})
}

func TestClientPassesOnWhyItsHostIsRefused(t *testing.T) {
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "start sluice with --allow-host", http.StatusForbidden)
	}))
	defer refusing.Close()
	if err := (web.Client{Endpoint: refusing.URL}).Get(t.Context(), "status", new(web.Status)); !strings.Contains(fmt.Sprint(err), "--allow-host") {
		t.Errorf("got %v", err)
	}
}

func TestClientTellsAStrangerAndSilenceFromSluice(t *testing.T) {
	stranger := httptest.NewServer(http.NotFoundHandler())
	client := web.Client{Endpoint: stranger.URL}
	for _, says := range []string{"not as sluice does", "start one with sluice serve"} {
		if err := client.Get(t.Context(), "status", new(web.Status)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
		stranger.Close()
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
