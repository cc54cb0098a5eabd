package lab

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/sluice/sluice/journal"
)

// Cause is why a receive of a message did not end in its delete, or why the
// message was never received.
type Cause uint8

// The causes up to Fault can make a duplicate: the message came back although
// nothing had failed.
const (
	ShortVisibility Cause = iota // the invocation outlasted the visibility timeout
	Throttling                   // its batch was throttled
	BatchWait                    // it waited for its batch to start
	Fault                        // an injected fault lost the receive or the delete, or left a copy
	FunctionTimeout
	OwnFailure
	PoisonInBatch  // a poison message failed the whole batch
	FailureInBatch // another healthy message failed the whole batch
	BehindPoison   // it was behind a poison message in its FIFO group
	BehindFailure  // it was behind a healthy message that failed in its FIFO group
	Retention

	numCauses
)

var causeNames = [numCauses]string{
	"short-visibility", "throttling", "batch-wait", "fault", "function-timeout", "own-failure",
	"poison-in-batch", "failure-in-batch", "behind-poison", "behind-failure", "retention",
}

func (c Cause) String() string { return causeNames[c] }

// MarshalText writes the cause's name.
func (c Cause) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// Explanation counts the messages of a cell that had one harm, mostly for one cause.
type Explanation struct {
	Harm     Harm  `json:"harm"`
	Cause    Cause `json:"cause"`
	Messages int   `json:"messages"`
}

// receives follows what used up each receive of a message.
type receives struct {
	latest  int   // the receive count
	pending Cause // what is to blame if the latest receive is not the last
	spent   [numCauses]uint16
	// deadLetteredAt is the time since the start, or 0.
	deadLetteredAt time.Duration
}

// observeReceives updates the receives of the messages in a journal event.
func (s *simulation) observeReceives(e journal.Event) {
	if e.Kind != journal.Received && e.Kind != journal.Throttled && e.Kind != journal.DeleteMissed && e.Kind != journal.DeadLettered {
		return
	}
	for _, m := range e.Messages {
		r := &s.stats[s.indexes[m.ID]].receives
		switch e.Kind {
		case journal.Received:
			if r.latest > 0 {
				r.spent[r.pending]++
			}
			r.latest, r.pending = m.ReceiveCount, BatchWait
		case journal.Throttled:
			r.blame(m, Throttling)
		case journal.DeadLettered:
			r.deadLetteredAt = e.Time.Sub(Epoch)
		}
		if e.Reason == journal.Fault {
			r.blame(m, Fault)
		}
	}
}

// blame sets the cause of a receive, unless a later one has replaced it or a fault has struck it.
func (r *receives) blame(m journal.Message, cause Cause) {
	if m.ReceiveCount == r.latest && r.pending != Fault {
		r.pending = cause
	}
}

// blameStart blames the visibility timeout for an invocation that will outlast it. If the
// invocation is shorter, the timeout can run out only because its messages have already waited.
func (s *simulation) blameStart(in *invocation) {
	if s.Latency+in.InitDuration+in.Duration+s.Latency < s.settings.Time(Visibility) {
		return
	}
	for i, p := range in.parts {
		s.stats[p.index].blame(in.messages[i], ShortVisibility)
	}
}

// blameEnd sets the cause for each message that a finished invocation has failed.
func (s *simulation) blameEnd(in *invocation) {
	for i, p := range in.parts {
		switch a := &s.stats[p.index]; {
		case in.Outcome == journal.TimedOut:
			a.blame(in.messages[i], FunctionTimeout)
		case p.failed && p.culprit == p.index:
			a.blame(in.messages[i], OwnFailure)
		case in.Outcome == journal.Errored:
			a.blame(in.messages[i], s.ifPoison(in.culprit, PoisonInBatch, FailureInBatch))
		case p.failed:
			a.blame(in.messages[i], s.ifPoison(p.culprit, BehindPoison, BehindFailure))
		}
	}
}

func (s *simulation) ifPoison(index int, poison, healthy Cause) Cause {
	if s.jobs[index].poison {
		return poison
	}
	return healthy
}

// commonest returns the cause, up to last, that used up the most receives.
func (r receives) commonest(last Cause) Cause {
	spent := r.spent[:last+1]
	return Cause(slices.Index(spent, slices.Max(spent)))
}

// explain gives each harmed message of a finished simulation one cause, and
// returns the counts with the worst harm first.
func (s *simulation) explain() []Explanation {
	counts := map[Explanation]int{}
	stuck := map[string]int{}                  // the job that each FIFO group has stopped at
	blockedUntil := map[string]time.Duration{} // when each FIFO group's latest poison left it
	for i := range s.stats {
		j, r := &s.jobs[i], s.stats[i].receives
		life, _ := s.tally.Life(s.stats[i].id)
		head, isStuck := stuck[j.GroupID]
		e := Explanation{Harm: s.harmOf(i)}
		switch {
		case e.Harm == unharmed && !j.poison && j.arrives < blockedUntil[j.GroupID]:
			e.Harm, e.Cause = Delayed, BehindPoison
		case e.Harm == TimedOut:
			e.Cause = FunctionTimeout
		case e.Harm == Duplicated:
			e.Cause = r.commonest(Fault)
		case life.Fate() == journal.FateLost:
			e.Cause = Retention
		case isStuck && e.Harm == Unfinished && r.latest == 0:
			e.Cause = s.ifPoison(head, BehindPoison, BehindFailure)
		default:
			r.spent[r.pending]++
			e.Cause = r.commonest(numCauses - 1)
		}
		if e.Harm != unharmed {
			counts[e]++
		}
		if s.Groups > 0 && !isStuck && life.Fate() == journal.FateUnfinished {
			stuck[j.GroupID] = i
		}
		if s.Groups > 0 && j.poison {
			blockedUntil[j.GroupID] = r.deadLetteredAt
		}
	}
	all := slices.Collect(maps.Keys(counts))
	for i := range all {
		all[i].Messages = counts[all[i]]
	}
	slices.SortFunc(all, func(a, b Explanation) int {
		return cmp.Or(cmp.Compare(b.Harm, a.Harm), cmp.Compare(b.Messages, a.Messages), cmp.Compare(a.Cause, b.Cause))
	})
	return all
}
