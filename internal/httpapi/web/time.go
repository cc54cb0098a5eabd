package web

import (
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
)

// Advance asks for the clock to be moved on.
type Advance struct {
	Seconds float64 `json:"seconds"`
	Force   bool    `json:"force,omitempty"`
}

// Drain asks for every wait to be skipped.
type Drain struct {
	MaxDeliveries int  `json:"max_deliveries,omitempty"`
	Force         bool `json:"force,omitempty"`
}

// Moved is the response to an [Advance] or a [Drain].
type Moved struct {
	Skipped float64   `json:"skipped"` // by this call, in seconds
	Now     time.Time `json:"now"`
	Queues  []Queue   `json:"queues"`
	// GivenUp counts, by queue ARN, the messages that a drain stopped retrying.
	GivenUp map[string]int `json:"given_up,omitempty"`
	// Paused counts, by queue ARN, the messages that wait because each mapping of their queue is disabled.
	Paused map[string]int `json:"paused,omitempty"`
}

// Waiting is what a running drain waits for and may not skip.
type Waiting struct {
	Now    time.Time `json:"now"`
	Queues []Awaited `json:"waiting_for"`
}

// Awaited is the messages of one queue that outside consumers have.
type Awaited struct {
	Queue    string    `json:"queue"`
	ARN      string    `json:"arn"`
	Messages int       `json:"messages"`
	Until    time.Time `json:"until"` // when the last of their visibility timeouts ends
}

// The clock counts nanoseconds in 64 bits, so an advance is limited to keep it far from overflow.
const maxAdvance = 365 * 24 * time.Hour

func (s Server) advance(r *http.Request, request Advance) (Moved, error) {
	if request.Seconds < 0 || request.Seconds > maxAdvance.Seconds() {
		return Moved{}, awserr.Invalid("cannot advance by %v seconds; give from 0 up to a year", request.Seconds)
	}
	return s.moved(s.Advance(r.Context(), time.Duration(request.Seconds*float64(time.Second)), request.Force))
}

func (s Server) drain(r *http.Request, request Drain) (Moved, error) {
	if request.MaxDeliveries < 0 {
		return Moved{}, awserr.Invalid("max_deliveries is %d; give 1 or more", request.MaxDeliveries)
	}
	var mu sync.Mutex // guards givenUp
	givenUp := map[string]int{}
	defer s.Journal.Subscribe(func(e journal.Event) {
		if e.Kind == journal.GivenUp {
			mu.Lock()
			defer mu.Unlock()
			givenUp[e.Queue] += len(e.Messages)
		}
	})()
	moved, err := s.moved(s.Drain(r.Context(), request.MaxDeliveries, request.Force))
	mu.Lock()
	defer mu.Unlock()
	moved.GivenUp = maps.Clone(givenUp)
	return moved, err
}

func (s Server) waiting(*http.Request, none) (Waiting, error) {
	queues := convertAll(s.Queues.Awaited(), func(a queue.Awaited) Awaited {
		return Awaited{a.Queue.Name(), a.Queue.ARN(), a.Messages, a.Until}
	})
	return Waiting{s.Clock.Now(), queues}, nil
}

func (s Server) moved(skipped time.Duration, err error) (Moved, error) {
	if awserr.CodeOf(err) == RetentionEnds {
		refusal := &Error{Message: err.Error(), Code: RetentionEnds, Status: http.StatusConflict}
		if q := s.Queues.Expiring(s.Clock.Now().Add(limits.Retention.Max)); q != nil {
			refusal.ARN = q.ARN()
		}
		return Moved{}, refusal
	}
	queues := s.queues()
	return Moved{Skipped: skipped.Seconds(), Now: s.Clock.Now(), Queues: queues, Paused: s.heldByPauses(queues)}, err
}

func (s Server) heldByPauses(queues []Queue) map[string]int {
	polled := map[string]bool{} // has an entry for each queue that has a mapping
	for _, m := range s.Mappings.List() {
		polled[m.Queue] = polled[m.Queue] || !m.Disabled
	}
	held := map[string]int{}
	for _, q := range queues {
		isPolled, isMapped := polled[q.ARN]
		if depth := q.Visible + q.InFlight + q.Delayed; isMapped && !isPolled && depth > 0 {
			held[q.ARN] = depth
		}
	}
	return held
}
