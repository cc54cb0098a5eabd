package trace

import (
	"time"

	"github.com/sluice/sluice/journal"
)

// Attempt is one run of a request. Only an asynchronous invocation has more than one.
type Attempt struct {
	Start time.Time
	// Ended is its InvocationEnded, and is nil while it runs. Answered is a mapping's BatchAnswered.
	Ended, Answered *journal.Event
	Queue           string // an ARN, if a mapping invoked it
	Messages        []journal.Message
	Calls           []Call
}

// Attempts returns what the journal has of the runs of a request, oldest first.
func Attempts(j *journal.Journal, function, requestID string) (attempts []Attempt) {
	var last *Attempt
	var lastSeq uint64
	for e := range j.Matching(0, journal.WithText(requestID)) {
		if e.RequestID != requestID || e.Function != function {
			continue
		}
		// The journal may have dropped the start of the first.
		if e.Kind == journal.InvocationStarted || last == nil && (e.Call != nil || e.Kind == journal.InvocationEnded) {
			attempts = append(attempts, Attempt{Start: e.Time})
			last, lastSeq = &attempts[len(attempts)-1], e.Seq
		}
		switch {
		case last == nil:
		case e.Call != nil:
			last.Calls = append(last.Calls, Call{At: e.Time, Call: *e.Call})
		case e.Kind == journal.InvocationStarted:
			last.Queue, last.Messages = e.Queue, e.Messages
		case e.Kind == journal.InvocationEnded:
			last.Ended, last.Queue, last.Messages = &e, e.Queue, e.Messages
		case e.Kind == journal.BatchAnswered:
			last.Answered, last.Messages = &e, e.Messages
		}
	}
	for i := range attempts {
		a := &attempts[i]
		if a.Ended == nil && (a != last || restartedAfter(j, lastSeq)) { // sluice was killed during it
			a.Ended = &journal.Event{Time: a.Start, Invocation: &journal.Invocation{Outcome: journal.Interrupted}}
		}
		describeCalls(a.Calls)
	}
	return attempts
}

func restartedAfter(j *journal.Journal, seq uint64) bool {
	for e := range j.Matching(seq, journal.WithText(string(journal.Restarted))) {
		if e.Kind == journal.Restarted {
			return true
		}
	}
	return false
}
