package sluicetest

import (
	"fmt"
	"runtime"
	"slices"
	"time"
)

// stopwatch measures the real time for which each handler waits for something outside
// its bubble. Virtual time stands still meanwhile, so no timeout would end that wait.
//
// It samples the goroutines' states, and does not count a handler that is working or
// waiting for a core. A loaded machine therefore fails no handler that only computes.
type stopwatch struct {
	callers *callers
	bubble  *bubble
	running []*caller        // at the last sample
	waiting map[*caller]bool // at the last sample
	ticks   int              // since the last sample
	elapsed time.Duration    // since the last sample
}

// goroutinesPerTick keeps sampling to a fixed share of a test's time. A sample dumps the
// stack of every goroutine, so with more of them it is taken less often.
const goroutinesPerTick = 500

// tick notes that real time has passed, and takes a sample if one is due.
func (w *stopwatch) tick(elapsed time.Duration) {
	w.ticks++
	w.elapsed += elapsed
	if w.ticks > runtime.NumGoroutine()/goroutinesPerTick {
		w.sample(w.elapsed)
		w.ticks, w.elapsed = 0, 0
	}
}

// sample adds elapsed to the wait of each handler that was waiting at both this sample and the last.
func (w *stopwatch) sample(elapsed time.Duration) {
	ran, waited := w.running, w.waiting
	w.running, w.waiting = w.callers.all(), nil
	if !slices.ContainsFunc(ran, w.callers.isRunning) {
		return // no handler has run since the last sample, so skip the costly stack dump
	}
	w.waiting = w.findWaiting(w.bubble.goroutines())
	for c := range w.waiting {
		if waited[c] {
			c.waited.Add(int64(elapsed))
			w.bubble.checkTimeout(c, 0)
		}
	}
}

func (w *stopwatch) findWaiting(goroutines []goroutine) map[*caller]bool {
	onSocket := slices.ContainsFunc(goroutines, goroutine.onSocket)
	waiting, notWaiting := map[*caller]bool{}, map[*caller]bool{}
	for _, g := range goroutines {
		switch c := w.callers.owner(g); {
		case c == nil:
		case g.busy(), g.id == c.goroutine && g.calls("time.Sleep("):
			notWaiting[c] = true
		case g.onSocket(), g.onOutsideChannel(), onSocket && g.calls("net/http."):
			waiting[c] = true
		}
	}
	if onSocket && len(waiting) == 0 {
		// A client is reading a socket on its own goroutine, and any handler may be waiting for it.
		for _, c := range w.running {
			waiting[c] = true
		}
	}
	for c := range notWaiting {
		delete(waiting, c)
	}
	return waiting
}

// checkTimeout fails the test if a handler's real wait, added to the virtual time that it
// took, would have made it time out. It ignores a wait of under a second, as noise.
func (b *bubble) checkTimeout(c *caller, virtual time.Duration) {
	waited := time.Duration(c.waited.Load())
	if waited < time.Second || virtual >= c.timeout || waited+virtual < c.timeout {
		return
	}
	b.fail(fmt.Sprintf("the function %s would have timed out after %v: it waited for %v of real time on a socket, "+
		"or on a channel made outside Run.\n"+
		"Virtual time stands still during such a wait. Use Options.RealTime, where it counts.",
		c.function, c.timeout, waited.Round(100*time.Millisecond)))
}
