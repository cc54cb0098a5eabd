package lab

import (
	"math"
	"slices"
	"time"

	"github.com/sluice/sluice/journal"
)

// Cell is one combination of settings, and its outcome.
type Cell struct {
	Settings Settings `json:"settings"`
	// Refused is AWS's reason why no mapping can have the settings. Then there is no Outcome.
	Refused string `json:"refused,omitempty"`
	*Outcome
	// Causes account for each harmed message once.
	Causes   []Explanation `json:"causes,omitempty"`
	Timeline []Example     `json:"-"`
}

// Outcome is a cell in numbers. Times are in seconds.
type Outcome struct {
	journal.Totals
	// Harmed messages were delivered as a duplicate, were in an invocation that timed
	// out, or are healthy and did not succeed. A message is healthy unless it is poison.
	Harmed              int `json:"harmed"`
	HealthyDeadLettered int `json:"healthy_dead_lettered"`
	// HealthyUnfinished were given up, or stuck behind one that was, or outlived the queue's retention.
	HealthyUnfinished int `json:"healthy_unfinished"`

	Invocations int `json:"invocations"`
	Timeouts    int `json:"timeouts"`
	Throttles   int `json:"throttles"`

	// P50 and P99 are of the time from a send to the end of its first successful
	// run, over the healthy messages. One is nil if too few had such a run.
	P50 *float64 `json:"success_p50"`
	P99 *float64 `json:"success_p99"`
	// Compute is the time that handlers ran. Wasted is that time minus the work on
	// each message in its first successful run.
	Compute float64 `json:"compute"`
	Wasted  float64 `json:"wasted_compute"`
}

// counters is what a simulation counts.
type counters struct {
	tally   journal.Tally
	stats   []messageStats // of the jobs that have been sent
	indexes map[string]int // of jobs, by message id
	counts  Outcome

	compute, wasted float64
	longest         time.Duration // the longest invocation
}

// messageStats is what the lab tracks for a message, beyond what a Tally does.
type messageStats struct {
	id                  string
	attempts            int // how often the handler has tried it
	succeeded, timedOut bool
	wait                time.Duration // from its send until it succeeded
	receives
}

// track starts tracking the next job.
func (c *counters) track(messageID string) {
	c.indexes[messageID] = len(c.stats)
	c.stats = append(c.stats, messageStats{id: messageID})
}

// countInvocation counts an invocation that has just ended.
func (s *simulation) countInvocation(in *invocation) {
	if in.Outcome == journal.TimedOut {
		s.counts.Timeouts++
	}
	var useful time.Duration
	for _, p := range in.parts {
		a := &s.stats[p.index]
		a.timedOut = a.timedOut || in.Outcome == journal.TimedOut
		if in.Outcome == journal.Returned && !p.failed && !a.succeeded {
			a.succeeded, useful = true, useful+p.took
			a.wait = s.now.Sub(Epoch) - s.jobs[p.index].arrives
		}
	}
	s.compute += in.Duration.Seconds()
	s.wasted += (in.Duration - useful).Seconds()
	s.longest = max(s.longest, in.Duration)
}

// Harm is the worst thing that happened to a message.
type Harm int

// The harms are in rising order. Delayed is only explained, and does not count as harmed.
const (
	unharmed Harm = iota
	Delayed
	TimedOut
	Duplicated
	Unfinished
	DeadLettered
)

func (h Harm) String() string {
	return [...]string{"unharmed", "delayed", "timed_out", "duplicated", "unfinished", "dead_lettered"}[h]
}

// MarshalText writes the harm's name.
func (h Harm) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

func (s *simulation) harmOf(index int) Harm {
	life, _ := s.tally.Life(s.stats[index].id)
	switch fate, healthy := life.Fate(), !s.jobs[index].poison; {
	case healthy && fate == journal.FateDeadLettered:
		return DeadLettered
	case healthy && fate != journal.FateSucceeded:
		return Unfinished
	case life.Duplicates > 0:
		return Duplicated
	case s.stats[index].timedOut:
		return TimedOut
	}
	return unharmed
}

func (s *simulation) outcome() *Outcome {
	var harms [DeadLettered + 1]int
	waits := make([]time.Duration, 0, len(s.stats))
	for i, a := range s.stats {
		harms[s.harmOf(i)]++
		if a.succeeded {
			waits = append(waits, a.wait)
		} else if !s.jobs[i].poison { // counted, or a stalled queue would look fast
			waits = append(waits, never)
		}
	}
	o := s.counts
	o.Totals = s.tally.Totals()
	o.Harmed, o.HealthyDeadLettered, o.HealthyUnfinished = o.Sent-harms[unharmed], harms[DeadLettered], harms[Unfinished]
	o.Compute, o.Wasted = toMillisecond(s.compute), toMillisecond(s.wasted)
	slices.Sort(waits)
	o.P50, o.P99 = waitAt(0.5, waits), waitAt(0.99, waits)
	return &o
}

const never = time.Duration(math.MaxInt64)

func waitAt(p float64, sorted []time.Duration) *float64 {
	if i := rank(p, len(sorted)); i < len(sorted) && sorted[i] != never {
		return new(toMillisecond(sorted[i].Seconds()))
	}
	return nil
}

func toMillisecond(seconds float64) float64 { return math.Round(seconds*1000) / 1000 }
