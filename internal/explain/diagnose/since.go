package diagnose

import (
	"time"

	"github.com/sluice/sluice/journal"
)

// Period is the part of a server's history that was examined.
type Period struct {
	Start time.Time `json:"start"` // on the server's clock
	// Receives counts each time that a message was received. With none, only the settings were examined.
	Receives int `json:"receives"`
}

// ExamineSince is [Examine] for what has happened from a time on. A message that was
// still in its queue at that time is judged on its earlier failures too. Without them,
// a poison message would look like a healthy one that was dead-lettered.
func ExamineSince(s Settings, j *journal.Journal, start time.Time) ([]Finding, Period) {
	x, period, begun := new(Examiner), Period{Start: start}, false
	for e := range j.Events(0) {
		if !begun && !e.Time.Before(start) {
			x.forgetIncidents()
			begun = true
		}
		if oldestKept := x.sources == nil; oldestKept && begun && e.Seq > 1 {
			x.miss(int(e.Seq-1), e.Time)
		}
		if begun && e.Kind == journal.Received {
			period.Receives += len(e.Messages)
		}
		x.Observe(e)
	}
	if !begun {
		x.forgetIncidents()
	}
	return x.Findings(s), period
}

// forgetIncidents keeps only what is needed to make sense of later events.
func (x *Examiner) forgetIncidents() {
	clear(x.calls)
	clear(x.refused)
	clear(x.late)
	for _, c := range x.consumers {
		c.incidents = incidents{}
		clear(c.returned)
	}
	for _, s := range x.sources {
		s.sourceIncidents = sourceIncidents{denials: map[string]*denial{}}
		for _, m := range s.messages {
			m.duplicates, m.extraReceives, m.localCause = 0, 0, noLocalCause
		}
	}
}
