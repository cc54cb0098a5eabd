package web

import (
	"sync"

	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/journal"
)

// recent keeps what the journal cannot give later: payloads, and the last minutes
// in wall time. It has no goroutine or timer, and holds nothing until something
// happens.
type recent struct {
	clock *clock.Clock

	mu      sync.Mutex // guards the fields below
	history history
	depths  table[depth] // by queue ARN
	work    table[work]  // by function name
}

// observe runs inside each operation of a queue, so it must stay cheap.
func (r *recent) observe(e journal.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e.Kind {
	case journal.Sent:
		r.addDepth(e.Queue, len(e.Messages))
	case journal.Deleted, journal.Discarded, journal.Redriven, journal.RetentionExpired, journal.Damaged:
		r.addDepth(e.Queue, -len(e.Messages))
	case journal.DeadLettered:
		r.addDepth(e.Queue, -len(e.Messages))
		r.addDepth(e.Target, len(e.Messages))
	case journal.Purged:
		if e.Reason == journal.QueueDeleted {
			delete(r.depths.rings, e.Queue)
		} else {
			r.addDepth(e.Queue, -e.Count)
		}
	case journal.Throttled:
		r.work.at(e.Function, r.step()).throttles++
	case journal.InvocationEnded:
		r.work.at(e.Function, r.step()).add(e.Invocation)
		r.history.add(&e)
	case journal.BatchAnswered:
		if e.Reason != journal.BatchSucceeded {
			r.work.at(e.Function, r.step()).addAnswer(&e)
			r.history.answer(&e)
		}
	}
}

func (r *recent) addDepth(queueARN string, by int) { r.depths.at(queueARN, r.step()).add(by) }

func (r *recent) step() int64 { return r.clock.Wall().UnixNano() / int64(chartStep) }
