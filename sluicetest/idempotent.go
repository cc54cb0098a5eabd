package sluicetest

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/internal/explore"
)

const replayVariable = "SLUICE_REPLAY"

// CheckIdempotent fails the test if a crash, a failed call, a lost reply, a second delivery or an
// overlap changes the outcome of the handlers' work. It prints the steps that show it. This is the
// search of sluice explore.
//
// It calls setup many times, each as [Run] would. Each call makes fresh state, creates the queues
// and sends the messages. The outcome is the server's tables, objects and parameters, what was sent
// onward, and the calls to stubs. For state of its own, setup returns a function that reads it, which
// must give deeply equal results. Otherwise it returns nil.
//
// A handler is disturbed at its calls to the server and to stubs, and at each [Server.Step]. It may
// be held there while another runs, so it must not have a lock that the other needs.
func CheckIdempotent(t *testing.T, setup func(t *testing.T, s *Server) (state func() any)) {
	t.Helper()
	Options{}.CheckIdempotent(t, setup)
}

// CheckIdempotent is [CheckIdempotent] with options, which may not have Faults.
func (o Options) CheckIdempotent(t *testing.T, setup func(t *testing.T, s *Server) (state func() any)) {
	t.Helper()
	if len(o.Faults) > 0 {
		t.Fatalf("sluicetest: CheckIdempotent chooses its own faults; leave out %v", o.Faults)
	}
	if o.Depth < 0 || o.Depth > 2 || o.Budget < 0 {
		t.Fatalf("sluicetest: Depth is %d and Budget is %v; give a Depth of 1 or 2, and a Budget that is not negative", o.Depth, o.Budget)
	}
	seed, hasState := o.plan(t).Seed, false
	report, err := explore.Search(context.Background(), explore.Options{
		Depth: o.Depth, Budget: o.Budget, Ignore: o.Ignore, Replay: os.Getenv(replayVariable), StopAtFirst: true, Describe: describe,
		Run: func(_ context.Context, trial *explore.Trial) error {
			t.Helper()
			hasState = o.runTrial(t, trial, seed, setup)
			return nil
		},
	})
	switch {
	case err != nil:
		t.Fatalf("sluicetest: %v", err)
	case len(report.Violations) > 0:
		t.Error(describeViolation(report.Violations[0]))
	case report.Undecided != "" && !hasState:
		t.Errorf("sluicetest: %s\nSince the setup returned nil, only the server was looked at. For state that it does not hold, return a function that reads it.", report.Undecided)
	case report.Undecided != "":
		t.Errorf("sluicetest: %s", report.Undecided)
	default:
		t.Logf("sluicetest: no violation was found in %d schedules. Not covered: %s.\n%s%s",
			report.Schedules, strings.Join(report.NotCovered, "; "), explore.Numbered(report.Steps), strings.Join(report.Notes, "\n"))
	}
}

// runTrial reports whether the setup has state of its own.
func (o Options) runTrial(t *testing.T, trial *explore.Trial, seed uint64, setup func(*testing.T, *Server) func() any) (hasState bool) {
	t.Helper()
	finished := false
	defer func() {
		t.Helper()
		if !finished && trial.Disturbed() {
			t.Logf("sluicetest: that was in the run where %v", trial)
		}
	}()
	o.run(t, fault.Plan{Seed: seed + trial.Variant}, trial, func(t *testing.T, s *Server) {
		state := setup(t, s)
		s.Drain()
		s.check(trial.Finish(context.Background(), state))
		hasState, trial.Detail = state != nil, s.skipHint()
		if id := trial.Subject(); id != "" && trial.Confirming {
			trial.Detail = "\n" + s.timeline(id) + trial.Detail
		}
	})
	finished = true
	return hasState
}

func describeViolation(v explore.Violation) string {
	text := fmt.Sprintf("the result changes when %s (%s):\n    %s\n\n%s", v.When, v.Kind, strings.Join(v.Messages, "\n    "), v.Text("clean run:", "with that:"))
	if len(v.Counters) > 0 {
		text += fmt.Sprintf("  Only a counter differs. If it counts writes or attempts, set Options.Ignore to %q.\n", v.Counters)
	}
	return fmt.Sprintf("%s  To run only this schedule, run the test with %s=%s\n%s", text, replayVariable, v.ID, v.Detail)
}

// Step marks a point at which [CheckIdempotent] may stop a handler, or let another overtake it.
// Call it in a fake, just before its work and with no lock held:
//
//	func (f *fakeBank) Charge(amount int) { f.server.Step("charge"); f.charged.Add(int64(amount)) }
//
// It must be on the handler's goroutine, or on one that the handler started. To stop the handler,
// it ends that goroutine, as t.FailNow does. Anywhere else, it does nothing.
func (s *Server) Step(name string) {
	if s.trial == nil {
		return
	}
	if owner := s.callers.owner(parseGoroutine(string(debug.Stack()))); owner != nil && !s.trial.Step(owner.requestID, name) {
		runtime.Goexit()
	}
}

// halt ends a handler that has been killed, if this is its own goroutine. On another, the call only
// fails, since the handler may be waiting for its result.
func (s *Server) halt() {
	if _, own := s.callers.running.Load(currentGoroutine().id); own {
		runtime.Goexit()
	}
}
