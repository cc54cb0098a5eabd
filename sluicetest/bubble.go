package sluicetest

import (
	"cmp"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/sluice/sluice/clock"
)

// bubble is what a test shares with its watchdog. Only atomics and mutexes can
// cross that border: a channel or a timer belongs to the side that made it.
type bubble struct {
	label     atomic.Pointer[string] // as stack traces give it
	returned  atomic.Bool            // the test function has
	abandoned atomic.Bool            // the watchdog has ended the test
	overrun   atomic.Bool            // a handler never returned after its invocation ended
}

// ending is how synctest.Test ended.
type ending struct {
	passed, skipped bool
	panic           any
}

// inBubble runs session under synctest, and fails the test with a reason where
// synctest would hang or panic.
func (s *Server) inBubble(t *testing.T, session func(*testing.T)) {
	t.Helper()
	ended := make(chan ending, 1)
	go func() {
		var e ending
		defer func() {
			e.panic = recover()
			ended <- e
		}()
		synctest.Test(t, func(t *testing.T) {
			t.Helper()
			defer func() {
				if s.bubble.abandoned.Load() {
					_ = recover() // t's methods panic once its test is over
					s.bubble.haltIfAbandoned()
				}
				e.skipped = t.Skipped()
				s.bubble.returned.Store(true)
			}()
			s.bubble.label.Store(new(bubbleLabel.FindString(ownHeader())))
			session(t)
		})
		e.passed = true
	}()

	switch e, stuck := s.watch(ended); {
	case stuck:
		s.bubble.abandoned.Store(true)
		s.abort(t, fmt.Sprintf("stuck: nothing has happened to any message for %v of real time.\n"+
			"Virtual time stands still while a goroutine runs, or waits on a socket, a mutex or a channel made outside Run.\n"+
			"For sockets, use Options.RealTime. If the test is only slow, raise Options.Patience.", cmp.Or(s.options.Patience, defaultPatience)))
	case e.panic == nil && !e.passed:
		t.FailNow()
	case e.panic == nil:
		if e.skipped { // which synctest does not pass on
			t.SkipNow()
		}
	case !strings.HasPrefix(fmt.Sprint(e.panic), "deadlock:"):
		t.Fatalf("sluicetest: %v", e.panic)
	case !s.bubble.returned.Load():
		s.abort(t, "deadlock: every goroutine waits for another, and no timer is set.\n"+
			"Messages are delivered only once Drain or Advance has been called.")
	case s.bubble.overrun.Load(): // AWS would have killed it, so it is no leak
		t.Logf("sluicetest: a handler never returned after its invocation ended.\n\n%s", s.bubble.stacks())
	default:
		t.Fatalf("sluicetest: the test left goroutines behind; stop them before it returns.\n\n%s", s.bubble.stacks())
	}
}

// watch waits for the bubble to end, or for its journal to stand still. It counts
// short waits, so that a pause in a debugger costs only one of them.
func (s *Server) watch(ended <-chan ending) (_ ending, stuck bool) {
	const waits = 10
	wall, patience := clock.New(0), cmp.Or(s.options.Patience, defaultPatience)
	var seen uint64
	for quiet := 0; quiet < waits; quiet++ {
		elapsed := make(chan struct{})
		stop := wall.AfterWall(patience/waits, func() { close(elapsed) })
		select {
		case e := <-ended:
			stop()
			return e, false
		case <-elapsed:
		}
		if events := s.record.events.Load(); events != seen {
			seen, quiet = events, -1
		}
	}
	return ending{}, true
}

// abort fails a test whose bubble cannot say why.
func (s *Server) abort(t *testing.T, reason string) {
	t.Helper()
	t.Fatalf("sluicetest: %s\n\n%s%s%s", reason, s.bubble.stacks(), s.timelines(), s.replayHint())
}

// haltIfAbandoned keeps a bubble that has come unstuck from running the rest of
// a test that is over.
func (b *bubble) haltIfAbandoned() {
	if b.abandoned.Load() {
		select {}
	}
}

var bubbleLabel = regexp.MustCompile(`synctest bubble \d+`)

// ownHeader returns the start of this goroutine's stack trace.
func ownHeader() string {
	var header [128]byte
	return string(header[:runtime.Stack(header[:], false)])
}

// stacks returns the stacks of the bubble's goroutines that keep time from moving
// or, if there are none, of those that wait in the test's own code.
func (b *bubble) stacks() string {
	const shown = 5
	label := b.label.Load()
	if label == nil {
		return ""
	}
	dump := make([]byte, 8<<20)
	var restless, waiting []string
	for stack := range strings.SplitSeq(string(dump[:runtime.Stack(dump, true)]), "\n\n") {
		header, frames, _ := strings.Cut(stack, "\n")
		switch {
		case bubbleLabel.FindString(header) != *label:
		case !strings.Contains(header, "(durable)"):
			restless = append(restless, stack)
		case !plumbing.MatchString(frames):
			waiting = append(waiting, stack)
		}
	}
	if len(restless) > 0 {
		waiting = restless
	}
	text := strings.Join(waiting[:min(len(waiting), shown)], "\n\n") + "\n"
	if len(waiting) > shown {
		text += fmt.Sprintf("\n(and %d more)\n", len(waiting)-shown)
	}
	return text
}

// plumbing matches the stack of a goroutine that only waits for one of the test's.
var plumbing = regexp.MustCompile(`^(internal/synctest\.|testing/synctest\.|\S+/sluice/internal/sandbox\.)|WaitAbandoned`)
