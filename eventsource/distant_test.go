package eventsource_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/queue"
)

const roundTrip = 20 * time.Millisecond

// distant is a queue that is a round trip away. It counts the receives that are under
// way, and the messages that have been received and not deleted.
type distant struct {
	remote
	w                        *world
	receives, held, mostHeld int
}

func (d *distant) Receive(ctx context.Context, limit int, wait time.Duration) ([]queue.Delivery, error) {
	d.w.locked(func() { d.receives++ })
	deliveries, err := d.remote.Receive(ctx, limit, wait)
	d.w.locked(func() {
		d.held += len(deliveries)
		d.mostHeld = max(d.mostHeld, d.held)
	})
	time.Sleep(roundTrip)
	d.w.locked(func() { d.receives-- })
	return deliveries, err
}

func (d *distant) Delete(ctx context.Context, handles []string) error {
	time.Sleep(roundTrip)
	d.w.locked(func() { d.held -= len(handles) })
	return d.remote.Delete(ctx, handles)
}

func (w *world) attachDistant(c config, backlog int) *distant {
	d := &distant{remote: remote{w.queue("q"), func() bool { return false }}, w: w}
	if backlog > 0 {
		w.send(d.Queue, "", strings.Repeat("a", backlog))
	}
	c.Function = "f"
	must(w.Attach(c, d))
	return d
}

func TestReceivesFromADistantQueueOverlapWhileItHasABacklog(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		d := w.attachDistant(config{}, 2000)
		// One receive at a time would take four seconds.
		equal(t, "batches", len(w.after(1500*time.Millisecond)), 200)
		w.after(time.Minute)
		w.locked(func() { equal(t, "receives once it is idle", d.receives, 1) })
	})
}

func TestOverlappingReceivesHoldNoMoreThanMayRun(t *testing.T) {
	for name, c := range map[string]config{
		"batches of 10": {BatchSize: 10, MaximumConcurrency: 3},
		"batches of 25": {BatchSize: 25, MaximumConcurrency: 3, BatchWindow: time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.handle(100*time.Millisecond, success)
				d := w.attachDistant(c, 1000)
				w.after(time.Minute)
				w.locked(func() { equal(t, "most held", d.mostHeld, 3*c.BatchSize) })
				equal(t, "deleted", len(w.after(0)), 1000/c.BatchSize)
			})
		})
	}
}

func TestATrickleDoesNotRaiseTheReceives(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		d := w.attachDistant(config{BatchSize: 1}, 0)
		for range 100 {
			w.after(time.Second)
			w.locked(func() { equal(t, "receives", d.receives, 1) })
			w.send(d.Queue, "", "a")
		}
	})
}
