// Package clock is sluice's only source of time.
//
// A Clock tells two times. [Clock.Now] is the time that queues and mappings
// live in, which can be skipped forward or paused. [Clock.Wall] is the time
// that processes and HTTP clients live in, which cannot.
//
// Skipping is safe because of holds. Whoever has work under way holds the
// clock, and takes the next hold before letting go of the last. Whoever waits
// sets a [Timer]. So when nothing holds the clock, nothing can happen before
// its earliest timer, and [Clock.Skip] may go straight there.
package clock

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/heap"
)

type mode int

const (
	shifted mode = iota
	virtual
	manual
)

// Clock tells the time and runs timers. It is safe for concurrent use.
type Clock struct {
	mode   mode
	offset atomic.Int64 // Now minus Wall, while running
	frozen atomic.Int64 // Now in Unix nanoseconds while paused or manual, else 0

	mu      sync.Mutex // guards the fields below, and writes to those above
	timers  heap.Heap[*Timer]
	serial  uint64      // orders timers that are due at the same instant
	alarm   *time.Timer // wakes the clock to fire its timers
	alarmAt int64       // when alarm is due, or 0
	pauses  int
	holds   int
	idle    chan struct{} // closed when the last hold ends; nil if nobody waits
}

// New returns a clock that runs offset ahead of the wall.
func New(offset time.Duration) *Clock {
	c := &Clock{}
	c.offset.Store(int64(offset))
	return c
}

// NewVirtual returns a clock for a testing/synctest bubble. It skips by
// sleeping, so it stays in step with the time package.
func NewVirtual() *Clock { return &Clock{mode: virtual} }

// NewManual returns a clock that stands at start and moves only when told to.
// Its wall time moves with it, and its timers fire on the goroutine that moves
// it, in the order in which they were set if they are due together.
func NewManual(start time.Time) *Clock {
	c := &Clock{mode: manual}
	c.frozen.Store(start.UnixNano())
	return c
}

// Now returns sluice's time.
func (c *Clock) Now() time.Time { return time.Unix(0, c.now()) }

func (c *Clock) now() int64 {
	if frozen := c.frozen.Load(); frozen != 0 {
		return frozen
	}
	return time.Now().UnixNano() + c.offset.Load()
}

// Wall returns the time that the rest of the machine sees.
func (c *Clock) Wall() time.Time {
	if c.mode == manual {
		return c.Now()
	}
	return time.Now()
}

// Offset returns how far the clock has been moved from the wall.
func (c *Clock) Offset() time.Duration { return time.Duration(c.offset.Load()) }

// Pause stops Now, and so every Timer, until resume is called. Pauses nest.
func (c *Clock) Pause() (resume func()) {
	if c.mode == manual {
		return func() {}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauses++
	c.frozen.Store(c.now())
	return sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.pauses--; c.pauses == 0 {
			c.offset.Store(c.frozen.Load() - time.Now().UnixNano())
			c.frozen.Store(0)
			c.resetAlarm()
		}
	})
}

// jump moves Now forward to t. The caller holds c.mu.
func (c *Clock) jump(t int64) {
	switch ahead := t - c.now(); {
	case ahead <= 0:
	case c.frozen.Load() != 0:
		c.frozen.Store(t)
	default:
		c.offset.Add(ahead)
	}
}
