// Package verdict follows the messages of a run, and decides whether it has passed.
package verdict

import (
	"errors"
	"fmt"
	"iter"
	"sync"

	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/launch"
	"github.com/sluice/sluice/journal"
)

// Totals are what became of a run's messages and asynchronous invocations.
type Totals struct {
	journal.Totals
	// Undelivered counts what a topic, a rule or a bucket could not pass on to a queue.
	Undelivered int `json:"undelivered"`
	// AsyncFailed counts asynchronous invocations that were given up.
	AsyncFailed int `json:"async_failed"`
}

// Verdict follows a run, and decides whether it has passed.
type Verdict struct {
	tally  journal.Tally
	ledger *ledger // nil unless each message is followed
	// unread names a destination of the user's from which no function gets anything.
	unread string
	// routed names a bus or a bucket that the user sends to.
	routed   string
	noInputs bool

	mu                       sync.Mutex // guards the fields below
	undelivered, asyncFailed int
	handlerRan, initFailed   bool
}

// Follow starts counting what happens on a launch. Call it before [launch.Launch.Send].
//
// A message counts if its queue has a mapping, if it was stored before the run and
// has moved in it, or if the user sent it where no mapping could get it. What a
// handler leaves in an unread queue is a result, and so is a topic's copy for a
// queue that is read elsewhere.
func (v *Verdict) Follow(l *launch.Launch) {
	sender, start := l.Sender(), l.Clock().Now()
	mapped, deadEnds := sender.Mapped(), map[string]bool{}
	v.noInputs = len(l.Inputs) == 0
	for _, in := range l.Inputs {
		to, err := sender.Find(in.To)
		if err != nil {
			continue // sending reports the error
		}
		if to.Routes() {
			v.routed = to.Name
		}
		reach := sender.Reach(to)
		if reach.HasHandler(mapped) {
			continue
		}
		v.unread = to.Name
		if v.ledger != nil {
			v.ledger.unread[to.ARN] = true
		}
		for _, queue := range reach.Queues {
			deadEnds[queue] = true
		}
		if len(reach.Queues) == 0 { // an upload has no messages, and stays in its bucket
			v.undelivered += in.Count()
		}
	}
	v.tally.Counts = func(first journal.Event) bool {
		if first.Kind != journal.Sent {
			return !first.Time.Before(start)
		}
		return mapped(first.Queue) || deadEnds[first.Queue] && first.Function == ""
	}
	l.Journal().Subscribe(v.observe)
}

// FollowEach is [Verdict.Follow] for a run that has expectations, or that needs the
// result of each message. Give onSent to [launch.Launch.StartSending].
func (v *Verdict) FollowEach(l *launch.Launch, expectations []Expectation) (onSent func(launch.SentMessage), _ error) {
	sender := l.Sender()
	v.ledger = &ledger{
		expectations: expectations, queues: make([]string, len(expectations)), unread: map[string]bool{}, otherIDs: map[int]string{},
	}
	for i, e := range expectations {
		if e.Queue == "" {
			continue
		}
		to, err := sender.Find(e.Queue)
		if err == nil {
			_, err = l.Queues().Find(to.ARN)
		}
		if err != nil {
			return nil, project.Usagef("--expect %v: there is no queue %q; sluice check lists them", e, e.Queue)
		}
		v.ledger.queues[i] = to.ARN
	}
	v.Follow(l)
	mapped := sender.Mapped()
	for _, q := range l.Queues().All() {
		if !mapped(q.ARN()) {
			continue
		}
		if err := v.ledger.addStored(q); err != nil {
			return nil, fmt.Errorf("read the messages that are waiting in %s: %w", q.Name(), err)
		}
	}
	return v.ledger.claim, nil
}

func (v *Verdict) observe(e journal.Event) {
	v.tally.Observe(e)
	if v.ledger != nil {
		v.ledger.observe(e, v.tally.Counts)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	switch e.Kind {
	case journal.DeliveryDenied:
		v.undelivered += len(e.Messages)
	case journal.AsyncDropped:
		v.asyncFailed++
	case journal.InvocationEnded:
		if e.Invocation.Outcome == journal.InitFailed {
			v.initFailed = true
		} else {
			v.handlerRan = true
		}
	}
}

// Totals returns the counts so far.
func (v *Verdict) Totals() Totals {
	v.mu.Lock()
	defer v.mu.Unlock()
	return Totals{v.tally.Totals(), v.undelivered, v.asyncFailed}
}

// Results yields what became of each message, in the order of their sending. It needs
// [Verdict.FollowEach].
func (v *Verdict) Results() iter.Seq[Result] {
	return func(yield func(Result) bool) {
		for r := range v.ledger.results(&v.tally) {
			if !yield(r) {
				return
			}
		}
	}
}

// CheckHandlerRan returns an error if the messages needed a handler and none ran.
func (v *Verdict) CheckHandlerRan() error {
	t := v.Totals()
	v.mu.Lock()
	defer v.mu.Unlock()
	const nothing = "no handler ran, so nothing was tested"
	switch {
	case v.handlerRan:
		return nil
	case v.unread != "":
		return fmt.Errorf("%s: no mapping reads %s; choose another queue with --send QUEUE=FILE", nothing, v.unread)
	case v.initFailed:
		return errors.New(nothing + ": the function failed each time that it started")
	case t.Sent > t.Filtered:
		return errors.New(nothing + ": the mapping is disabled, or its function has no code or no concurrency")
	case v.routed != "" && t.Sent == 0 && t.Undelivered+t.AsyncFailed == 0:
		return fmt.Errorf("%s: no rule or notification of %s matched what was sent; sluice check shows them", nothing, v.routed)
	case v.routed != "" && t.Sent == 0:
		return fmt.Errorf("%s: what %s passed on did not reach a function", nothing, v.routed)
	case v.noInputs && t.Filtered == 0:
		return errors.New(nothing + ": no stored message was waiting; give --send FILE")
	}
	return nil
}
