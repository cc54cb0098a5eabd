package eventsource

import (
	"context"
	"sync"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/journal"
)

// After a receive fails, the next waits this long, doubling up to the limit.
const firstReceiveRetry, longestReceiveRetry = 50 * time.Millisecond, 5 * time.Second

// A receive that comes back full within this time has found a backlog. A slower one
// may have waited for its messages.
const promptReceive = 500 * time.Millisecond

// driver performs one Machine's actions. It has no goroutine of its own: each
// event is handled by the goroutine that learns of it, and only an action that
// blocks is given one.
type driver struct {
	service *Service
	source  Source
	alarm   *clock.Timer

	mu      sync.Mutex // guards the fields below
	machine *Machine
	target  *target
	watch   *watch // nil unless the machine wants messages
	// reservation keeps a process. It is set by an event, and passes to the receive that
	// the event starts. Otherwise it ends once the event's batches have taken their processes.
	reservation *watch
	wakeAt      time.Time
	failures    int // receives that have failed in a row
}

// target is the queue and function that actions use. An update replaces it.
type target struct {
	Config
	actor journal.Actor
}

// task is an action that blocks. It may return the next task for its goroutine, so
// that a batch is received, invoked and deleted on one stack.
type task func() task

// step gives the machine an event, and does what it then asks for.
func (d *driver) step(event func(m *Machine, now time.Time)) { d.handle(event, d.spawn) }

// lastStep is step at the end of a task. It returns the last of the resulting tasks,
// for the same goroutine to run.
func (d *driver) lastStep(event func(m *Machine, now time.Time)) (next task) {
	d.handle(event, func(t task) {
		if next != nil {
			d.spawn(next)
		}
		next = t
	})
	return next
}

func (d *driver) handle(event func(m *Machine, now time.Time), start func(task)) {
	s := d.service
	s.options.Clock.Hold() // Otherwise the clock would look idle between stopping the alarm and acting.
	defer s.options.Clock.Release()
	d.mu.Lock()
	event(d.machine, s.options.Clock.Now())
	actions, target := d.machine.Actions(), d.target
	if at := d.machine.WakeAt(); !at.Equal(d.wakeAt) {
		d.wakeAt = at
		d.alarm.Set(at)
	}
	var newWatch, ended *watch
	reservation := d.reservation
	d.reservation = nil
	if wants := d.machine.Wants(); wants && d.watch == nil {
		d.watch = new(watch)
		newWatch = d.watch
	} else if !wants {
		ended, d.watch = d.watch, nil
	}
	if len(actions) > 0 {
		s.work.Add(1) // under the lock, so that Shutdown cannot miss it
		defer s.work.Done()
	}
	d.mu.Unlock()

	ended.end()
	for _, action := range actions {
		if a, ok := action.(Receive); ok {
			kept := reservation
			reservation = nil
			start(func() task { return d.receive(a, target, kept) })
		} else if work := d.perform(action, target); work != nil {
			start(work)
		}
	}
	reservation.end()
	if newWatch != nil { // last, so that it sees the processes that the actions took
		d.await(newWatch, target)
	}
}

func (d *driver) onAlarm() {
	d.step(func(m *Machine, now time.Time) {
		d.wakeAt = time.Time{}
		m.Tick(now)
	})
}

// await tells the machine when there are both messages and a process to give
// them to, so that a backlog waits in its queue.
func (d *driver) await(w *watch, t *target) {
	ready := func() {
		d.step(func(m *Machine, now time.Time) {
			if d.watch == w {
				d.watch, d.reservation = nil, w
				m.Ready(now)
			}
		})
	}
	forMessages := new(watch)
	w.onEnd(forMessages.end)
	forMessages.onEnd(d.source.Watch(func() {
		w.onEnd(d.service.options.Invoker.WhenFree(t.Function, ready))
		forMessages.end() // This wakes the queue's next watcher.
	}))
}

// perform does as much of an action as does not block, and returns the rest, if any.
func (d *driver) perform(action Action, t *target) task {
	switch a := action.(type) {
	case Invoke:
		return d.invoke(a.Batch, t)
	case Delete:
		return func() task { return d.delete(a, t) }
	case Note:
		a.Event.Queue, a.Event.Function, a.Event.Mapping = t.Queue, t.actor.Function, t.actor.Mapping
		d.service.options.Journal.Record(a.Event)
	}
	return nil
}

func (d *driver) spawn(work task) {
	s := d.service
	s.options.Clock.Hold()
	s.work.Go(func() {
		defer s.options.Clock.Release()
		for work != nil {
			work = work()
		}
	})
}

func (d *driver) receive(a Receive, t *target, reservation *watch) task {
	_, local := d.source.(localSource)
	began := d.service.options.Clock.Wall()
	deliveries, err := d.source.Receive(journal.WithActor(d.service.polling, t.actor), a.Max, a.Wait)
	if err == nil || d.service.polling.Err() != nil {
		received := Records(deliveries, &t.Config)
		return d.lastStep(func(m *Machine, now time.Time) {
			d.failures, d.reservation = 0, reservation
			m.pace(!local && len(received) == a.Max && d.service.options.Clock.Wall().Sub(began) < promptReceive)
			m.Received(now, received)
		})
	}
	d.mu.Lock()
	wait := min(firstReceiveRetry<<min(d.failures, 10), longestReceiveRetry)
	d.failures++
	d.machine.pace(false)
	d.mu.Unlock()
	reservation.end()
	// The wait is in wall time, since skipping time does not fix a network or a missing queue.
	d.service.options.Clock.AfterWall(wait, func() {
		d.step(func(m *Machine, now time.Time) { m.Received(now, nil) })
	})
	return nil
}

func (d *driver) invoke(b *Batch, t *target) task {
	request := Request{Request: b.Request(t.Function, t.Queue, t.actor.Mapping)}
	if local, ok := d.source.(localSource); ok { // A remote queue runs on AWS's time, so it is not extended.
		request.Delayed = func(delay time.Duration) { local.extend(b, delay) }
	}
	var uncommitted bool
	request.Canceled = func() bool { return uncommitted }
	switch wait, err := d.service.options.Invoker.Start(request); {
	case err == nil:
		return func() task {
			// The receive is committed before the handler runs. Waiting here, and not
			// in the receive, lets the batches that are under way share a commit.
			uncommitted = d.service.documents.Sync() != nil
			if uncommitted {
				d.service.Pause() // The store reports its own failure.
			}
			result := wait()
			return d.lastStep(func(m *Machine, now time.Time) { m.Invoked(now, b, result) })
		}
	case awserr.CodeOf(err) == awserr.TooManyRequests:
		d.step(func(m *Machine, now time.Time) { m.Throttled(now, b) })
	default: // the function has gone, or a loop has been stopped
		d.step(func(m *Machine, now time.Time) { m.Invoked(now, b, Result{Failed: true}) })
	}
	return nil
}

func (d *driver) delete(a Delete, t *target) task {
	actor := t.actor
	actor.RequestID = a.RequestID
	// A delete that fails is not tried again: as on AWS, its messages come back.
	_ = d.source.Delete(journal.WithActor(context.Background(), actor), a.ReceiptHandles)
	return d.lastStep(func(m *Machine, now time.Time) { m.Deleted(now, a) })
}

// watch gathers the cancel functions of a wait, which may end before they are known.
type watch struct {
	mu      sync.Mutex
	ended   bool
	cancels []func()
}

func (w *watch) onEnd(cancel func()) {
	w.mu.Lock()
	ended := w.ended
	if !ended {
		w.cancels = append(w.cancels, cancel)
	}
	w.mu.Unlock()
	if ended {
		cancel()
	}
}

// end may be called twice, and on nil.
func (w *watch) end() {
	if w == nil {
		return
	}
	w.mu.Lock()
	cancels := w.cancels
	w.ended, w.cancels = true, nil
	w.mu.Unlock()
	for _, cancel := range cancels {
		cancel()
	}
}
