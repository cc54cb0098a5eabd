package sluicetest_test

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"maps"
	"math"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/sluicetest"
)

// failure is a test that must fail, and what its output must and must not have.
type failure struct {
	test      func(*testing.T)
	has, lack []string
}

func with(options sluicetest.Options, test func(*testing.T, *sluicetest.Server), has ...string) failure {
	return failure{test: func(t *testing.T) { options.Run(t, test) }, has: has}
}

func failing(test func(*testing.T, *sluicetest.Server), has ...string) failure {
	return with(sluicetest.Options{}, test, has...)
}

func misuse(test func(*sluicetest.Server), has ...string) failure {
	return failing(func(_ *testing.T, s *sluicetest.Server) { test(s) }, append(has, "failure_test.go")...)
}

func checking(setup func(*testing.T, *sluicetest.Server) func() any, has ...string) failure {
	return failure{test: func(t *testing.T) { sluicetest.CheckIdempotent(t, setup) }, has: has}
}

func (f failure) without(lack ...string) failure {
	f.lack = lack
	return f
}

var (
	defaults  sluicetest.Config
	oneSecond = sluicetest.Config{Timeout: time.Second}
	impatient = sluicetest.Options{Patience: 200 * time.Millisecond}
	nothing   = func(*testing.T, *sluicetest.Server) {}
	// afterwards is done once the failures have ended, to wake the ones that were stuck.
	afterwards sync.WaitGroup
)

// spin retries at once, by releasing each message that it fails.
func spin(t *testing.T, s *sluicetest.Server) {
	s.NewQueue("orders", func(ctx context.Context, event events.SQSEvent) error {
		q, err := s.Sluice.Queues().Find("orders")
		must(t, err)
		return errors.Join(fail(), q.ChangeVisibility(ctx, queue.VisibilityChange{ReceiptHandle: event.Records[0].ReceiptHandle}))
	}, defaults).Send("a")
	s.Advance(time.Minute)
}

var failures = map[string]failure{
	"an assertion prints the timeline of its message": failing(func(_ *testing.T, s *sluicetest.Server) {
		q := s.NewQueue("orders", fail, sluicetest.Config{MaxReceiveCount: 2})
		id := q.Send("the kettle")
		q.Send("the teapot")
		s.Drain()
		s.WantFate(id, sluicetest.Succeeded)
		s.WantDeliveries(id, 1)
	}, "fate is dead_lettered, want succeeded", "deliveries are 2, want 1", "the kettle", "out of stock", "orders-dlq", "poison-message",
	).without("the teapot", "SLUICE_SEED", "had been skipped"),

	"any failure explains the troubled messages": failing(func(t *testing.T, s *sluicetest.Server) {
		q := s.NewQueue("orders", listPoison, defaults)
		q.Send("the kettle")
		q.Send("poison ivy")
		s.Drain()
		t.Error("the stock is wrong")
	}, "2 sent: 1 succeeded", "poison ivy", "ReportBatchItemFailures").without("the kettle"),

	"a long timeline is cut in the middle": failing(func(t *testing.T, s *sluicetest.Server) {
		poisonForADay(t, s)
		t.Fail()
	}, "sent to orders", "more lines are in Server.Timeline", "#100").without("#50 "),

	"a failure under faults prints the seed": with(sluicetest.Options{Faults: []string{"duplicate=1"}, Seed: 42}, func(_ *testing.T, s *sluicetest.Server) {
		id := s.NewQueue("orders", succeed, defaults).Send("a")
		s.Drain()
		s.WantDeliveries(id, 1)
	}, "SLUICE_SEED=42"),

	"a duration with no unit is named": misuse(func(s *sluicetest.Server) {
		s.NewQueue("orders", succeed, sluicetest.Config{VisibilityTimeout: 30})
	}, "the duration 30ns", "whole seconds"),

	"a state behind pointers is shown by value": checking(func(_ *testing.T, s *sluicetest.Server) func() any {
		type account struct {
			runs int
			self *account
		}
		a := &account{}
		a.self = a
		s.NewQueue("orders", func() { a.runs++ }, defaults).Send("a")
		return func() any { return map[string]*account{"a": a} }
	}, "clean run:  map[a:{runs:1 self:...}]", "with that:  map[a:{runs:2 self:...}]"),

	"a pointer to state that the runs share does not pass": {test: func(t *testing.T) {
		runs := 0
		sluicetest.CheckIdempotent(t, func(_ *testing.T, s *sluicetest.Server) func() any {
			s.NewQueue("orders", func() { runs++ }, defaults).Send("a")
			return func() any { return &runs }
		})
	}, has: []string{"two clean runs have different results"}},

	"a forgotten Drain is named": misuse(func(s *sluicetest.Server) {
		s.WantFate(s.NewQueue("orders", succeed, defaults).Send("a"), sluicetest.Succeeded)
	}, "neither Drain nor Advance"),

	"a forgotten Handle is named": misuse(func(s *sluicetest.Server) {
		s.Load("testdata")
		id := s.Queue("Orders").Send("a")
		s.Drain()
		s.WantFate(id, sluicetest.Succeeded)
	}, "Worker has no handler"),

	"a panic's stack is shown": misuse(func(s *sluicetest.Server) {
		id := s.NewQueue("orders", explode, sluicetest.Config{MaxReceiveCount: 1}).Send("a")
		s.Drain()
		s.WantFate(id, sluicetest.Succeeded)
	}, "panicked: no such shelf", "handler_test.go"),

	"Fatal in a handler ends the test": failing(func(t *testing.T, s *sluicetest.Server) {
		s.NewQueue("orders", func(event events.SQSEvent) {
			t.Fatal("attempt", event.Records[0].Attributes["ApproximateReceiveCount"])
		}, defaults).Send("a")
		s.Drain()
		t.Log("went on")
	}, "attempt 1", "a handler called t.Fatal").without("attempt 2", "went on"),

	"an endless loop ends": with(sluicetest.Options{MaxSends: 50}, func(_ *testing.T, s *sluicetest.Server) {
		s.NewQueue("orders", func() { s.Queue("orders").Send("again") }, defaults).Send("a")
		s.Advance(time.Hour)
	}, "over 50 messages", "the last to orders"),

	"a retry that never waits ends":              failing(spin, "over 1000 times with no wait", "MaxReceiveCount"),
	"a retry that never waits ends on real time": with(realTime, spin, "over 1000 times with no wait"),

	"a failure of the outer t is explained too": {test: func(t *testing.T) {
		sluicetest.Run(t, func(_ *testing.T, s *sluicetest.Server) {
			s.NewQueue("orders", fail, defaults).Send("the kettle")
			s.Drain()
			t.Error("the stock is wrong")
		})
	}, has: []string{"1 unfinished", "the kettle"}},

	"a server is not for after its Run": {test: func(t *testing.T) {
		var kept *sluicetest.Server
		sluicetest.Run(t, func(_ *testing.T, s *sluicetest.Server) { kept = s })
		kept.Drain()
	}, has: []string{"the server has stopped", "failure_test.go"}},

	"a deadlock says who waits": failing(func(_ *testing.T, s *sluicetest.Server) {
		handled := make(chan bool)
		s.NewQueue("orders", func() { close(handled) }, defaults).Send("a")
		<-handled
	}, "deadlock", "Drain or Advance", "chan receive", "failure_test.go"),

	"a leaked goroutine is named": failing(func(*testing.T, *sluicetest.Server) { go sleep(time.Hour)() }, "left goroutines behind", "time.Sleep"),

	"a handler on a socket is stuck": {test: func(t *testing.T) {
		conn := dialSilentServer(t)
		impatient.Run(t, func(t *testing.T, s *sluicetest.Server) {
			s.NewQueue("orders", func() { _, _ = io.ReadAll(conn) }, defaults).Send("the kettle")
			s.Drain()
			t.Error("too late")
		})
	}, has: []string{"stuck", "Options.RealTime", "IO wait", "failure_test.go", "the kettle"}, lack: []string{"too late"}},

	"a wait on a socket counts against the timeout": {test: func(t *testing.T) {
		conn := dialSilentServer(t)
		must(t, conn.SetReadDeadline(time.Now().Add(5*time.Second)))
		sluicetest.Run(t, func(_ *testing.T, s *sluicetest.Server) {
			s.NewQueue("orders", func() { _, _ = io.ReadAll(conn) }, oneSecond).Send("the kettle")
			s.Drain()
		})
	}, has: []string{"orders would have timed out after 1s", "Options.RealTime", "IO wait", "the kettle"}},

	"a wait for an HTTP server adds to a handler's sleep": {test: func(t *testing.T) {
		url := serve(t, 3*time.Second)
		sluicetest.Run(t, func(_ *testing.T, s *sluicetest.Server) {
			s.NewQueue("orders", func(ctx context.Context) error {
				time.Sleep(9 * time.Second)
				return get(ctx, http.DefaultClient, url)
			}, sluicetest.Config{Timeout: 10 * time.Second}).Send("a")
			s.Drain()
		})
	}, has: []string{"orders would have timed out after 10s", "Options.RealTime"}},

	"a connection from outside the bubble is refused": {test: func(t *testing.T) {
		url, client := serve(t, 0), &http.Client{Transport: &http.Transport{}}
		must(t, get(t.Context(), client, url))
		sluicetest.Run(t, func(_ *testing.T, s *sluicetest.Server) {
			s.NewQueue("orders", func(ctx context.Context) error { return get(ctx, client, url) }, defaults).Send("a")
			s.Drain()
		})
	}, has: []string{"opened outside Run", "Options.RealTime", "DisableKeepAlives"}},

	"a database that is opened on first use is named": failing(func(_ *testing.T, s *sluicetest.Server) {
		s.NewQueue("orders", func() { sql.OpenDB(nil) }, defaults).Send("a")
		s.Drain()
	}, "a sql.DB was opened inside Run", "Open it before Run", "Options.RealTime"),

	"skipped time is named on real time": with(realTime, func(_ *testing.T, s *sluicetest.Server) {
		id := s.NewQueue("orders", leaseAndFailOnce(time.Now), sluicetest.Config{MaxReceiveCount: 3}).Send("a")
		s.Drain()
		s.WantFate(id, sluicetest.Succeeded)
	}, "orders ran after", "had been skipped", "s.Sluice.Clock().Now", "leave out RealTime"),

	"skipped time is named in a check": {test: func(t *testing.T) {
		realTime.CheckIdempotent(t, ledgerSetup("q", defaults, (*ledger).countAlways))
	}, has: []string{"the result changes", "had been skipped"}},

	"skipped time is not named if no handler ran after it": with(realTime, func(t *testing.T, s *sluicetest.Server) {
		s.NewQueue("orders", fail, sluicetest.Config{MaxReceiveCount: 1}).Send("a")
		s.Drain()
		t.Fail()
	}, "1 dead-lettered").without("had been skipped"),

	"a mistyped SLUICE_GUARD": {test: func(t *testing.T) {
		t.Setenv("SLUICE_GUARD", "of")
		sluicetest.Run(t, nothing)
	}, has: []string{`SLUICE_GUARD is "of"; give on or off`}},

	"a test that comes unstuck does no harm": with(impatient, func(t *testing.T, _ *sluicetest.Server) {
		afterwards.Wait()
		t.Error("too late")
	}, "stuck", "WaitGroup"),

	"a process needs real time": misuse(func(s *sluicetest.Server) { s.NewQueue("q", worker(nil), defaults) }, "sluicetest.Options{RealTime: true}"),

	"a process that does not build": with(realTime, func(t *testing.T, s *sluicetest.Server) {
		path := writeFile(t, t.TempDir(), "main.go", "package main\n\nfunc main() { start() }\n")
		s.NewQueue("q", sluicetest.Process{Path: path}, defaults)
	}, "failure_test.go", "does not build", "main.go:3:15: undefined: start"),

	"a process with no code": with(realTime, func(_ *testing.T, s *sluicetest.Server) {
		s.Load("testdata")
		s.Handle("Worker", sluicetest.Process{Path: "testdata/idler"})
	}, "failure_test.go", "Worker has no code here (testdata/idler does not exist)", "Process.Path"),

	"a process that cannot start makes no dead letter": with(realTime, func(_ *testing.T, s *sluicetest.Server) {
		id := s.NewQueue("q", worker(nil), sluicetest.Config{MaxReceiveCount: 1}).Send("fatal")
		s.Drain()
		s.WantFate(id, sluicetest.DeadLettered)
	}, "failure_test.go", "q ended (exit status 1) before it asked for an event", "RECEIPTS_URL is not set"),

	"a failure shows what a process printed last": with(realTime, func(t *testing.T, s *sluicetest.Server) {
		receipts := s.NewQueue("receipts", nil, defaults)
		q := s.NewQueue("q.fifo", worker(receipts), defaults)
		q.Send("the kettle")
		for range 40 {
			q.Send("a cup")
		}
		q.Send("the \u009b2J teapot")
		s.Drain()
		t.Fail()
	}, "42 succeeded", "got a cup", "teapot").without("the kettle", "\u009b", "REPORT"),

	"a crash after a failure is not taken for t.Fatal": with(realTime, func(t *testing.T, s *sluicetest.Server) {
		t.Fail()
		s.NewQueue("q", worker(s.NewQueue("receipts", nil, defaults)), sluicetest.Config{MaxReceiveCount: 2}).Send("fatal")
		s.Drain()
	}, "1 dead-lettered", "cannot go on").without("t.Fatal\n", "had been skipped"),

	"a process that charges twice is caught": {test: func(t *testing.T) {
		bank := map[string]http.Handler{"bank.test": http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}
		sluicetest.Options{RealTime: true, Stubs: bank}.CheckIdempotent(t, func(_ *testing.T, s *sluicetest.Server) func() any {
			s.NewQueue("q", worker(s.NewQueue("receipts", nil, defaults)), defaults).Send("charge")
			return nil
		})
	}, has: []string{"the result changes", "bank.test"}},

	"an unknown fault":       with(sluicetest.Options{Faults: []string{"gremlin"}}, nothing, `no fault "gremlin"`),
	"patience on real time":  with(sluicetest.Options{RealTime: true, Patience: time.Second}, nothing, "Patience is for virtual time"),
	"a bad region":           with(sluicetest.Options{Region: "Ireland"}, nothing, `Region is "Ireland"`),
	"a negative limit":       with(sluicetest.Options{MaxSends: -1}, nothing, "MaxSends is -1"),
	"a bad handler":          misuse(func(s *sluicetest.Server) { s.NewQueue("q", func(int, context.Context) {}, defaults) }, "it may take"),
	"a bad setting":          misuse(func(s *sluicetest.Server) { s.NewQueue("q", succeed, sluicetest.Config{BatchSize: 11}) }, "batch window"),
	"settings of no handler": misuse(func(s *sluicetest.Server) { s.NewQueue("q", nil, sluicetest.Config{BatchSize: 1}) }, "handler is nil"),
	"a queue made twice":     misuse(func(s *sluicetest.Server) { s.NewQueue("q", nil, defaults); s.NewQueue("q", nil, defaults) }, "already a queue q"),
	"an unknown queue":       misuse(func(s *sluicetest.Server) { s.NewQueue("q", nil, defaults); s.Queue("r") }, "no queue r; the queues are [q]"),
	"an unknown function":    misuse(func(s *sluicetest.Server) { s.Load("testdata"); s.Handle("Idler", succeed) }, "Idler; the functions are [Worker]"),
	"an unknown message":     misuse(func(s *sluicetest.Server) { s.Message("kettle") }, `no message has the id "kettle"`),
	"an unknown topic":       misuse(func(s *sluicetest.Server) { s.Publish("News", "a") }, "no topic News; the topics are []"),
	"a missing DLQ":          misuse(func(s *sluicetest.Server) { s.NewQueue("q", nil, defaults).DLQ() }, "MaxReceiveCount"),
	"an empty body":          misuse(func(s *sluicetest.Server) { s.NewQueue("q", nil, defaults).Send("") }, "MessageBody"),
	"a body that is no JSON": misuse(func(s *sluicetest.Server) { s.NewQueue("q", nil, defaults).Send(succeed) }, "send a func() as JSON"),
	"a bare parameter":       misuse(func(s *sluicetest.Server) { s.Load("testdata", "Attempts") }, "KEY=VALUE"),
	"a bad filter":           misuse(func(s *sluicetest.Server) { s.NewQueue("q", succeed, sluicetest.Config{Filters: []string{"{"}}) }, "pattern is not JSON"),
	"the end of time":        misuse(func(s *sluicetest.Server) { s.Advance(math.MaxInt64) }, "up to the year"),
	"going back in time":     misuse(func(s *sluicetest.Server) { s.Advance(-time.Second) }, "only moves forward"),

	"counting twice is caught": checking(ledgerSetup("q", defaults, (*ledger).countAlways),
		"this message is delivered again after it has succeeded", "q  one", "clean run:  [5 ]", "with that:  [6 ]", "sent to q"),
	"counting twice is caught on FIFO": checking(ledgerSetup("q.fifo", sluicetest.Config{BatchSize: 1}, (*ledger).countAlways),
		"dies after its work on this message", "with that:  [6 ]"),
	"checking before acting is caught": checking(ledgerSetup("q", defaults, (*ledger).checkThenCount), "this message is delivered twice at once"),
	"a stale overwrite is caught":      checking(ledgerSetup("q", defaults, (*ledger).overwrite), "[0 five]", "[0 one]"),
	"a schedule is shrunk":             checking(ledgerSetup("q", defaults, (*ledger).forgiveOne), "each of these 2 messages"),
	"a check with no room to redeliver": checking(ledgerSetup("q", sluicetest.Config{MaxReceiveCount: 1}, (*ledger).countAlways),
		"nothing was checked"),
	"a check with no state": checking(func(*testing.T, *sluicetest.Server) func() any { return nil }, "the setup returned nil"),
	"a check with no success": checking(func(_ *testing.T, s *sluicetest.Server) func() any {
		s.NewQueue("q", fail, defaults).Send("a")
		return func() any { return 0 }
	}, "no message succeeded"),
	"a check with shared state": {test: func(t *testing.T) {
		counts := map[string]int{}
		sluicetest.CheckIdempotent(t, func(_ *testing.T, s *sluicetest.Server) func() any {
			s.NewQueue("q", func() { counts["a"]++ }, defaults).Send("a")
			return func() any { return counts }
		})
	}, has: []string{"two clean runs have different results"}},
	"a failure within a check names its schedule": checking(func(t *testing.T, s *sluicetest.Server) func() any {
		id := s.NewQueue("q", succeed, defaults).Send("a")
		return func() any { s.WantDeliveries(id, 1); return t.Name() }
	}, "that was in the run where this message is delivered again"),
}

const (
	childVariable = "SLUICETEST_FAILURES"
	survived      = "the test binary has survived"
)

// The failures run in a copy of this binary, one after another, so each also
// shows that those before it did not take the binary down.
func TestFailuresSayWhy(t *testing.T) {
	names := slices.Sorted(maps.Keys(failures))
	if os.Getenv(childVariable) != "" {
		afterwards.Add(1)
		for _, name := range names {
			t.Run(name, failures[name].test)
		}
		afterwards.Done()
		t.Run("afterwards", func(t *testing.T) { sluicetest.Run(t, poisonForADay) })
		t.Log(survived)
		return
	}

	t.Parallel()
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childVariable+"=1", "GORACE=atexit_sleep_ms=0")
	raw, _ := child.CombinedOutput() // it is meant to fail
	output := string(raw)
	if !strings.Contains(output, survived) || strings.Contains(output, "\npanic: ") || strings.Contains(output, "DATA RACE") {
		t.Fatalf("the test binary came to harm:\n%s", output)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			_, report, failed := strings.Cut(output, "--- FAIL: "+t.Name()+" ")
			report, _, _ = strings.Cut(report, "--- FAIL: ")
			t.Log(report)
			if !failed {
				t.Fatal("it passed")
			}
			for _, text := range failures[name].has {
				if !strings.Contains(report, text) {
					t.Errorf("the report lacks %q", text)
				}
			}
			for _, text := range failures[name].lack {
				if strings.Contains(report, text) {
					t.Errorf("the report has %q", text)
				}
			}
		})
	}
}
