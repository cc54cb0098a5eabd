package sluicetest

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// bubble is the state that a test inside a synctest bubble shares with its watchdog
// outside. It holds only atomics, because a channel or a timer works only on the
// side that made it.
type bubble struct {
	id          atomic.Pointer[string] // the bubble's number in stack traces
	failure     atomic.Pointer[string] // why the watchdog must end the test
	returned    atomic.Bool            // the test function has returned
	handlerHung atomic.Bool            // a handler never returned after its invocation ended
}

// bubbleResult is how synctest.Test ended.
type bubbleResult struct {
	passed, skipped bool
	panic           any
}

// inBubble runs session under synctest, and fails the test with a reason where
// synctest would hang or panic.
func (s *Server) inBubble(t *testing.T, session func(*testing.T)) {
	t.Helper()
	prepareResolver()
	ended := make(chan bubbleResult, 1)
	go func() {
		var e bubbleResult
		defer func() {
			e.panic = recover()
			ended <- e
		}()
		synctest.Test(t, func(t *testing.T) {
			t.Helper()
			defer func() {
				if s.bubble.abandoned() {
					_ = recover() // the methods of t panic once its test is over
					s.bubble.haltIfAbandoned()
				}
				e.skipped = t.Skipped()
				s.bubble.returned.Store(true)
			}()
			s.bubble.id.Store(new(currentGoroutine().bubble))
			session(t)
		})
		e.passed = true
	}()

	e := s.watch(ended)
	switch failure := s.bubble.failure.Load(); {
	case failure != nil:
		s.abort(t, *failure)
	case e.panic == nil && !e.passed:
		t.FailNow()
	case e.panic == nil:
		if e.skipped { // synctest does not pass a skip on to t
			t.SkipNow()
		}
	case !strings.HasPrefix(fmt.Sprint(e.panic), "deadlock:"):
		t.Fatalf("sluicetest: %v", e.panic)
	case !s.bubble.returned.Load():
		s.abort(t, "deadlock: every goroutine waits for another, and no timer is set.\n"+
			"Messages are delivered only once Drain or Advance has been called.")
	case s.bubble.handlerHung.Load(): // AWS would have killed it, so it is no leak
		t.Logf("sluicetest: a handler never returned after its invocation ended.\n\n%s", s.bubble.stacks())
	default:
		s.bubble.reportLeak(t)
	}
}

// reportLeak fails a test that has left goroutines in its bubble.
func (b *bubble) reportLeak(t *testing.T) {
	t.Helper()
	opensSQL := func(g goroutine) bool { return g.calls("database/sql.(*DB).connectionOpener") }
	if !slices.ContainsFunc(b.goroutines(), opensSQL) {
		t.Fatalf("sluicetest: the test left goroutines behind; stop them before it returns.\n"+
			"If a handler started them, it must wait for them, because AWS freezes a function that has answered.\n"+
			"If they belong to a client that the handler creates on first use, create it before Run, or use Options.RealTime.\n\n%s", b.stacks())
	}
	const advice = "a sql.DB was opened inside Run and is still open. Open it before Run, close it before Run returns, or use Options.RealTime.\n" +
		`Closing it later crashes the test binary with "close of synctest channel from outside bubble".`
	fmt.Fprintf(os.Stderr, "sluicetest: %s: %s\n", t.Name(), advice) // that crash would discard the test's log
	t.Fatalf("sluicetest: %s\n\n%s", advice, b.stacks())
}

// watch is the watchdog. It waits for the bubble to end or to fail, and fails it if no
// event is recorded for Options.Patience. It counts ticks instead of reading the clock,
// so that a pause in a debugger does not use up that time.
func (s *Server) watch(ended <-chan bubbleResult) bubbleResult {
	patience := cmp.Or(s.options.Patience, defaultPatience)
	interval := max(min(patience/10, 100*time.Millisecond), time.Millisecond)
	ticks := time.NewTicker(interval)
	defer ticks.Stop()
	handlers := stopwatch{callers: &s.callers, bubble: &s.bubble}
	var seen uint64
	var quiet time.Duration
	for last := time.Now(); s.bubble.failure.Load() == nil; {
		select {
		case e := <-ended:
			return e
		case <-ticks.C:
		}
		now := time.Now()
		handlers.tick(min(now.Sub(last), 5*interval))
		last = now
		quiet += interval
		if events := s.record.events.Load(); events != seen {
			seen, quiet = events, 0
		}
		if quiet >= patience {
			s.bubble.fail(fmt.Sprintf("stuck: nothing has happened to any message for %v of real time.\n"+
				"Virtual time stands still while a goroutine runs, or waits on a socket, a mutex or a channel made outside Run.\n"+
				"For sockets, use Options.RealTime. If the test is only slow, raise Options.Patience.", patience))
		}
	}
	return bubbleResult{}
}

// fail tells the watchdog to end the test. Only the first reason is reported.
func (b *bubble) fail(reason string) { b.failure.CompareAndSwap(nil, &reason) }

// abandoned reports whether the watchdog has ended the test, or is about to.
func (b *bubble) abandoned() bool { return b.failure.Load() != nil }

// abort fails the test from outside its bubble, with the stacks and timelines that show why.
func (s *Server) abort(t *testing.T, reason string) {
	t.Helper()
	t.Fatalf("sluicetest: %s\n\n%s%s%s", reason, s.bubble.stacks(), s.timelines(), s.replayHint())
}

// haltIfAbandoned blocks forever if the watchdog has ended the test. Otherwise a stuck
// goroutine that wakes later would run the rest of a test that is over.
func (b *bubble) haltIfAbandoned() {
	if b.abandoned() {
		select {}
	}
}

func (b *bubble) goroutines() []goroutine {
	id := b.id.Load()
	if id == nil {
		return nil
	}
	return goroutinesIn(*id)
}

// stacks returns the stacks of the goroutines that keep virtual time from moving.
// If there are none, it returns those that wait in the test's own code.
func (b *bubble) stacks() string {
	const shown = 5
	var blockingTime, waiting []string
	for _, g := range b.goroutines() {
		switch _, frames, _ := strings.Cut(g.stack, "\n"); {
		case !g.durable():
			blockingTime = append(blockingTime, g.stack)
		case !frameworkStack.MatchString(frames):
			waiting = append(waiting, g.stack)
		}
	}
	if len(blockingTime) > 0 {
		waiting = blockingTime
	}
	text := strings.Join(waiting[:min(len(waiting), shown)], "\n\n") + "\n"
	if len(waiting) > shown {
		text += fmt.Sprintf("\n(and %d more)\n", len(waiting)-shown)
	}
	return text
}

// frameworkStack matches a goroutine of synctest or sluice that only waits for the test's code.
var frameworkStack = regexp.MustCompile(`^(internal/synctest\.|testing/synctest\.|\S+/sluice/runtime/internal/sandbox\.)|WaitAbandoned`)
