package web

import (
	"maps"
	"net/http"
	"time"

	"github.com/sluice/sluice/journal"
)

// A chart covers three minutes of wall time, so that a skip does not wipe it.
const (
	chartStep   = 3 * time.Second
	chartPoints = 60
)

// Charts are the last minutes, oldest point first.
type Charts struct {
	Step   float64 `json:"step"` // the seconds that a point covers
	Points int     `json:"points"`
	// Depths has, by ARN, the most messages that a queue held in each step.
	Depths    map[string][]int        `json:"depths"`
	Functions map[string]FunctionWork `json:"functions"`
}

// FunctionWork counts each invocation in the step in which it ended.
type FunctionWork struct {
	Invocations []int     `json:"invocations"`
	Errors      []int     `json:"errors"`
	Throttles   []int     `json:"throttles"`
	Longest     []float64 `json:"longest"` // in seconds
	// FailedMessages are those that failed in invocations that returned, which are not Errors.
	FailedMessages []int `json:"failed_messages"`
}

// depth is how a queue's depth moved in one step, from where the step began.
type depth struct{ change, peak int }

func (d *depth) add(messages int) {
	d.change += messages
	d.peak = max(d.peak, d.change)
}

// work is what a function did in one step.
type work struct {
	invocations, errors, throttles, failedMessages int
	longest                                        time.Duration
}

func (w *work) add(run *journal.Invocation) {
	w.invocations++
	w.longest = max(w.longest, run.Duration)
	if run.Outcome != journal.Returned {
		w.errors++
	}
}

func (w *work) addAnswer(e *journal.Event) {
	if e.Reason != journal.FunctionFailed {
		w.failedMessages += answeredBatch(e).FailedMessages
	}
}

// table has a ring of points for each name that has been busy lately.
type table[P any] struct {
	rings   map[string]*ring[P]
	sweepAt int // the size at which to drop the rings that have gone quiet
}

type ring[P any] struct {
	newest int64 // a step; the points cover the chartPoints up to it
	points [chartPoints]P
}

// at returns a name's point for the current step.
func (t *table[P]) at(name string, step int64) *P {
	r := t.rings[name]
	if r == nil {
		r = t.add(name, step)
	}
	for r.newest = max(r.newest, step-chartPoints); r.newest < step; {
		r.newest++
		r.points[r.newest%chartPoints] = *new(P)
	}
	return &r.points[r.newest%chartPoints]
}

func (t *table[P]) add(name string, step int64) *ring[P] {
	if t.rings == nil {
		t.rings = map[string]*ring[P]{}
	}
	if len(t.rings) >= t.sweepAt {
		maps.DeleteFunc(t.rings, func(_ string, r *ring[P]) bool { return r.newest <= step-chartPoints })
		t.sweepAt = 2*len(t.rings) + 16
	}
	t.rings[name] = &ring[P]{newest: step}
	return t.rings[name]
}

// read returns a name's points up to the current step, oldest first.
func (t *table[P]) read(name string, step int64) []P {
	points := make([]P, chartPoints)
	if r := t.rings[name]; r != nil {
		for i := range points {
			if at := step - chartPoints + 1 + int64(i); at <= r.newest {
				points[i] = r.points[at%chartPoints]
			}
		}
	}
	return points
}

func (s Server) charts(*http.Request, none) (Charts, error) {
	charts := Charts{Step: chartStep.Seconds(), Points: chartPoints, Depths: map[string][]int{}, Functions: map[string]FunctionWork{}}
	for _, q := range s.Queues.All() {
		charts.Depths[q.ARN()] = s.recent.depthsOf(q.ARN(), q.Stats().Total())
	}
	for _, f := range s.Functions.List() {
		charts.Functions[f.Name] = s.recent.workOf(f.Name)
	}
	return charts, nil
}

// depthsOf works back from the depth that a queue has now.
func (r *recent) depthsOf(queueARN string, now int) []int {
	r.mu.Lock()
	points := r.depths.read(queueARN, r.step())
	r.mu.Unlock()
	peaks := make([]int, len(points))
	for i := len(points) - 1; i >= 0; i-- {
		now -= points[i].change
		peaks[i] = max(0, now+points[i].peak) // a busy queue may have changed since its depth was read
	}
	return peaks
}

func (r *recent) workOf(function string) FunctionWork {
	r.mu.Lock()
	points := r.work.read(function, r.step())
	r.mu.Unlock()
	return FunctionWork{
		Invocations: convertAll(points, func(w work) int { return w.invocations }),
		Errors:      convertAll(points, func(w work) int { return w.errors }),
		Throttles:   convertAll(points, func(w work) int { return w.throttles }),
		Longest:     convertAll(points, func(w work) float64 { return w.longest.Seconds() }),

		FailedMessages: convertAll(points, func(w work) int { return w.failedMessages }),
	}
}
