package sluice_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
	"go.uber.org/goleak"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/store"
)

// Given a GATE, the test binary is a handler process.
func TestMain(m *testing.M) {
	if gate := os.Getenv("GATE"); gate != "" {
		lambda.Start(func() error {
			response, err := http.Get(gate)
			if err != nil {
				return err
			}
			return response.Body.Close()
		})
	}
	goleak.VerifyTestMain(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a server whose function "f" is fed by the queue "q".
type rig struct {
	*sluice.Server
	t *testing.T
}

func stackOf(q sluice.Queue, handler any) sluice.Stack {
	q.Name = "q"
	return sluice.Stack{
		Name:      "stack",
		Queues:    []sluice.Queue{q, {Name: "dlq"}},
		Functions: []sluice.Function{{Name: "f", Timeout: 10 * time.Second, Code: sluice.Code{Func: handler}}},
		Mappings:  []sluice.Mapping{{Queue: "q", Function: "f"}},
	}
}

func start(t *testing.T, options sluice.Options, stack sluice.Stack) rig {
	t.Helper()
	server, err := sluice.New(options)
	must(t, err)
	t.Cleanup(func() { _ = server.Close() })
	must(t, server.Apply(stack))
	return rig{server, t}
}

var offline = sluice.Options{Offline: true}

func (r rig) queue(name string) *queue.Queue {
	r.t.Helper()
	q, err := r.Queues().Find(name)
	must(r.t, err)
	return q
}

func (r rig) send(name, body string) {
	r.t.Helper()
	_, err := r.queue(name).Send(r.t.Context(), sluice.Message{Body: body})
	must(r.t, err)
}

// invocations returns when each began, counted from the first.
func (r rig) invocations() (since []time.Duration) {
	var first time.Time
	for e := range r.Journal().Events(0) {
		if e.Kind == journal.InvocationStarted {
			first = cmp.Or(first, e.Time)
			since = append(since, e.Time.Sub(first))
		}
	}
	return since
}

func failAfter(d time.Duration) func() error {
	return func() error {
		time.Sleep(d)
		return errors.New("no")
	}
}

func TestAdvanceRunsWhatComesDueAtItsOwnTimeAndNeverSkipsAHandler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, offline, stackOf(sluice.Queue{VisibilityTimeout: 30 * time.Second}, failAfter(5*time.Second)))
		r.send("q", "poison")
		wall := time.Now()
		skipped, err := r.Advance(t.Context(), 80*time.Second, sluice.SkipOptions{})
		must(t, err)
		if got, want := r.invocations(), []time.Duration{0, 30 * time.Second, time.Minute}; !slices.Equal(got, want) {
			t.Errorf("invoked at %v, want %v", got, want)
		}
		if time.Since(wall) != 15*time.Second || skipped != 65*time.Second {
			t.Errorf("waited %v and skipped %v, want 15s and 65s", time.Since(wall), skipped)
		}
	})
}

func TestDrainGivesUpWithoutADeadLetterQueueAndTheMessageStays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, offline, stackOf(sluice.Queue{}, failAfter(0)))
		r.send("q", "poison")
		_, err := r.Drain(t.Context(), sluice.SkipOptions{MaxDeliveries: 4, ThenPause: true})
		must(t, err)
		if synctest.Wait(); len(r.invocations()) != 4 || r.queue("q").Stats().Visible != 1 {
			t.Fatalf("invoked at %v, leaving %+v", r.invocations(), r.queue("q").Stats())
		}
		r.Resume()
		if synctest.Wait(); len(r.invocations()) != 5 {
			t.Errorf("once resumed, invoked at %v", r.invocations())
		}
	})
}

func TestSkippingDropsNoMessageForItsAgeUnlessForced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, offline, stackOf(sluice.Queue{}, failAfter(0)))
		r.send("dlq", "waiting")
		const retention = 4 * 24 * time.Hour
		_, err := r.Advance(t.Context(), retention-time.Second, sluice.SkipOptions{})
		must(t, err)
		if _, err := r.Advance(t.Context(), time.Second, sluice.SkipOptions{}); !errors.Is(err, sluice.ErrRetention) {
			t.Fatalf("got %v, want ErrRetention", err)
		}
		if r.queue("dlq").Stats().Visible != 1 {
			t.Fatal("the refusal lost the message")
		}
		_, err = r.Advance(t.Context(), time.Second, sluice.SkipOptions{Force: true})
		if must(t, err); r.queue("dlq").Stats().Visible != 0 {
			t.Error("the message outlived its retention period")
		}
	})
}

func TestShutdownLetsARunningBatchFinishAndStartsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, offline, stackOf(sluice.Queue{}, func() { time.Sleep(5 * time.Second) }))
		r.send("q", "first")
		synctest.Wait()
		var closing sync.WaitGroup
		closing.Go(func() { _ = r.Close() })
		synctest.Wait()
		r.send("q", "second")
		closing.Wait()
		if counts := r.queue("q").Stats().Counts; len(r.invocations()) != 1 || counts != (queue.Counts{Visible: 1}) {
			t.Errorf("invoked at %v, leaving %+v", r.invocations(), counts)
		}
	})
}

func TestAStackReplacesItsNamesakeButKeepsMessages(t *testing.T) {
	r := start(t, offline, stackOf(sluice.Queue{}, func() {}))
	r.send("dlq", "kept")
	must(t, r.Apply(sluice.Stack{Name: "stack", Queues: []sluice.Queue{{Name: "new"}}}))
	r.wantParts("dlq", "new")
}

// wantParts checks the server's queues, functions and mappings, in that order.
func (r rig) wantParts(want ...string) {
	r.t.Helper()
	var got []string
	for _, q := range r.Queues().All() {
		got = append(got, q.Name())
	}
	for _, f := range r.Functions().List() {
		got = append(got, f.Name)
	}
	for _, m := range r.Mappings().List() {
		got = append(got, "to "+m.FunctionName)
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("the server has %q, want %q", got, want)
	}
}

func TestWhatAFailedStackLeftGoesWithTheNext(t *testing.T) {
	good, bad := stackOf(sluice.Queue{}, func() {}), stackOf(sluice.Queue{}, func() {})
	bad.Queues[1].Name, bad.Functions[0].Name = "extra", "g"
	bad.Mappings = []sluice.Mapping{{Queue: "q", Function: "g"}, {Queue: "missing", Function: "g"}}
	r := start(t, offline, good)
	if r.Apply(bad) == nil {
		t.Fatal("a mapping of a missing queue was accepted")
	}
	r.wantParts("dlq", "extra", "q", "f", "g", "to f", "to g")
	must(t, r.Apply(good))
	r.wantParts("dlq", "q", "f", "to f")
}

func TestAPartStaysForAsLongAsAnyStackHasIt(t *testing.T) {
	other := stackOf(sluice.Queue{}, func() {})
	other.Name, other.Queues = "other", other.Queues[:1]
	r := start(t, offline, stackOf(sluice.Queue{}, func() {}))
	must(t, errors.Join(r.Apply(other), r.Apply(sluice.Stack{Name: "stack"})))
	r.wantParts("q", "f", "to f")
	must(t, r.Apply(sluice.Stack{Name: "other"}))
	r.wantParts()
}

func TestWhatCannotBeHonouredIsRefused(t *testing.T) {
	r := start(t, offline, sluice.Stack{})
	_, both := sluice.New(sluice.Options{Offline: true, Listener: newPipes()})
	_, backward := r.Advance(t.Context(), -1, sluice.SkipOptions{})
	_, forever := r.Advance(t.Context(), math.MaxInt64, sluice.SkipOptions{})
	_, negative := r.Drain(t.Context(), sluice.SkipOptions{MaxDeliveries: -1})
	for want, err := range map[string]error{
		"Offline and a Listener": both, "only moves forward": backward, "the year 2200": forever, "MaxDeliveries is -1": negative,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestAMappingWhoseVisibilityIsBelowTheTimeoutIsRefused(t *testing.T) {
	stack := stackOf(sluice.Queue{VisibilityTimeout: 2 * time.Second}, func() {})
	const want = "mapping of q to f: Queue visibility timeout: 2 seconds is less than Function timeout: 10 seconds"
	if err := start(t, offline, sluice.Stack{}).Apply(stack); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestSkippedTimeAndTheJournalSurviveARestart(t *testing.T) {
	dir := t.TempDir()
	for life := range 2 {
		db, err := store.Open(dir, store.Options{})
		must(t, err)
		r := start(t, sluice.Options{Offline: true, Store: db}, stackOf(sluice.Queue{}, func() {}))
		if ahead := r.Clock().Offset().Round(time.Hour); ahead != time.Duration(life)*time.Hour || len(r.invocations()) != life {
			t.Errorf("life %d began %v ahead, with %d invocations", life, ahead, len(r.invocations()))
		}
		r.send("q", "order")
		_, err = r.Advance(t.Context(), time.Hour, sluice.SkipOptions{})
		must(t, errors.Join(err, r.Close(), db.Close()))
	}
}

func TestAReceiveIsCommittedBeforeTheHandlerSeesIt(t *testing.T) {
	dir, crashed := t.TempDir(), t.TempDir()
	open := func(dir string) sluice.Options {
		db, err := store.Open(dir, store.Options{})
		must(t, err)
		t.Cleanup(func() { _ = db.Close() })
		return sluice.Options{Offline: true, Paused: true, Store: db}
	}
	// The copy is what kill -9 would leave at that moment.
	r := start(t, open(dir), stackOf(sluice.Queue{}, func() error { return os.CopyFS(crashed, os.DirFS(dir)) }))
	r.send("q", "order")
	_, err := r.Drain(t.Context(), sluice.SkipOptions{})
	must(t, err)
	if counts := start(t, open(crashed), sluice.Stack{}).queue("q").Stats().Counts; counts != (queue.Counts{InFlight: 1}) {
		t.Errorf("the crash left %+v", counts)
	}
}

func TestAFailedAsynchronousInvocationReachesItsDeadLetterQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stack := stackOf(sluice.Queue{}, failAfter(0))
		stack.Functions[0].DeadLetterTarget = "arn:aws:sqs:us-east-1:123456789012:dlq"
		r := start(t, offline, stack)
		_, err := r.Functions().InvokeAsync(t.Context(), runtime.Request{Function: "f", Payload: []byte(`{"id":1}`)})
		must(t, err)
		_, err = r.Drain(t.Context(), sluice.SkipOptions{})
		must(t, err)
		found, _, err := r.queue("dlq").Peek(queue.PeekOptions{Max: 10})
		if err != nil || len(found) != 1 || found[0].Body != `{"id":1}` || found[0].Attributes["ErrorMessage"].StringValue != "no" {
			t.Errorf("got %+v, %v", found, err)
		}
	})
}

func TestAHandlerThatFeedsItsOwnQueueIsStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r rig
		r = start(t, offline, stackOf(sluice.Queue{DeadLetterQueue: "dlq", MaxReceiveCount: 1}, func(ctx context.Context, _ events.SQSEvent) error {
			_, err := r.queue("q").Send(ctx, sluice.Message{Body: "again"})
			return err
		}))
		r.send("q", "first")
		_, err := r.Drain(t.Context(), sluice.SkipOptions{})
		if must(t, err); len(r.invocations()) != 16 || r.queue("dlq").Stats().Visible != 1 {
			t.Errorf("%d invocations, leaving %+v", len(r.invocations()), r.queue("dlq").Stats())
		}
	})
}

// everywhere is a loopback listener that claims not to be.
type everywhere struct{ net.Listener }

func (l everywhere) Addr() net.Addr {
	return &net.TCPAddr{IP: net.IPv4zero, Port: l.Listener.Addr().(*net.TCPAddr).Port}
}

func TestAListenerOfAnUnknownKindIsTakenForRemote(t *testing.T) {
	port := newPipes()
	start(t, sluice.Options{Listener: port}, stackOf(sluice.Queue{}, func() {}))
	if got := port.call("PUT", "/2015-03-31/functions/f/configuration", `{"Handler":"other"}`); !strings.HasPrefix(got, "403") {
		t.Errorf("a change of handler got %s", got)
	}
}

func TestAServerIsNotHealthyUntilItIsResumed(t *testing.T) {
	port := newPipes()
	r := start(t, sluice.Options{Listener: port, Paused: true}, sluice.Stack{})
	before := port.call("GET", "/healthz", "")
	r.Resume()
	if after := port.call("GET", "/healthz", ""); !strings.HasPrefix(before, "503") || !strings.HasPrefix(after, "200") {
		t.Errorf("got %s and then %s", before, after)
	}
}

func TestThePortIsSafeByDefault(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	stack := stackOf(sluice.Queue{}, func() (string, error) { return "hello", nil })
	local, remote := start(t, sluice.Options{}, stack), start(t, sluice.Options{Listener: everywhere{listener}}, stack)
	const invoke, configure = "POST /2015-03-31/functions/f/invocations", "PUT /2015-03-31/functions/f/configuration"
	for _, test := range []struct {
		server       rig
		call, header string
		want         string
	}{
		{local, "GET /healthz", "", "200 OK ok"},
		{local, invoke, "", `200 OK "hello"`},
		{local, "POST /2015-03-31/functions/function/invocations", "", `200 OK "hello"`},
		{local, invoke, "Origin: https://example.com", "403"},
		{local, "GET /api/status", "Host: rebound.example.com", "403"},
		{local, "GET /?Action=ListQueues", "Sec-Fetch-Site: cross-site", "403"},
		{local, configure, "", "200"},
		{remote, invoke, "", "200"},
		{remote, configure, "", "403"},
	} {
		method, path, _ := strings.Cut(test.call, " ")
		request, _ := http.NewRequest(method, test.server.URL()+path, strings.NewReader(`{"Environment":{"Variables":{"A":"b"}}}`))
		if name, value, ok := strings.Cut(test.header, ": "); name == "Host" {
			request.Host = value
		} else if ok {
			request.Header.Set(name, value)
		}
		request.Close = true
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		body, _ := io.ReadAll(response.Body)
		if response.Body.Close(); !strings.HasPrefix(response.Status+" "+string(body), test.want) {
			t.Errorf("%s with %q: got %s %s, want %s", test.call, test.header, response.Status, body, test.want)
		}
	}
}
