package diagnose

import (
	"sync"

	"github.com/sluice/sluice/journal"
)

// Follower keeps an [Examiner] up to date with a journal, so that asking again
// costs little and what the journal drops is not forgotten. It is safe for
// concurrent use.
type Follower struct {
	journal  *journal.Journal
	examiner Examiner

	mu   sync.Mutex // guards seen
	seen uint64     // the Seq of the last event that the examiner took
}

// Follow follows a journal for as long as that lasts. History from before a
// restart is read when it is first asked for, so that it does not delay the start.
func Follow(j *journal.Journal) *Follower {
	f := &Follower{journal: j}
	j.Subscribe(func(e journal.Event) {
		if !f.take(&e, false) && e.Kind == journal.Called {
			f.examiner.Observe(e) // it is recorded only once, and its order does not matter
		}
	})
	return f
}

// Examiner returns the examiner, which has taken every event so far.
func (f *Follower) Examiner() *Examiner {
	// The second pass takes what was recorded during the first, and is short
	// enough that the subscription can usually carry on from it.
	for range 2 {
		_, last := f.journal.Span()
		f.mu.Lock()
		seen := f.seen
		f.mu.Unlock()
		if seen >= last {
			break
		}
		for e := range f.journal.Events(seen) {
			f.take(&e, true)
		}
	}
	return &f.examiner
}

// take gives the examiner an event if it is the next, or any later one if the
// journal has dropped those between.
func (f *Follower) take(e *journal.Event, dropped bool) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case e.Seq == f.seen+1:
	case e.Seq > f.seen && dropped:
		f.examiner.loseTrack()
	default:
		return false
	}
	f.seen = e.Seq
	f.examiner.Observe(*e)
	return true
}

// loseTrack forgets the messages under way, whose next events have been missed.
func (x *Examiner) loseTrack() {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, s := range x.sources {
		clear(s.messages)
	}
}
