package journal

// Duplicate says whether a delivery repeats another's work, and how.
type Duplicate uint8

// A delivery that follows only failed ones is a retry, not a duplicate.
const (
	NotDuplicate Duplicate = iota
	WhileRunning           // an earlier delivery was still running
	AfterSuccess           // an earlier delivery had succeeded
)

// Runs follows the deliveries of one message from one queue to handlers. It holds
// the rules for a duplicate and for a repeat, which everything that reports one shares.
//
// A message that moves to a dead-letter queue gets new Runs there, since that
// queue's handler does not repeat the first one's work.
type Runs struct {
	Running   int  // deliveries that have started and have no answer yet
	Succeeded bool // at least one delivery has succeeded

	failedWithOthers bool  // the last answer failed a batch of several as a whole
	failedAlone      bool  // an answer has failed this message in particular
	repeats          int32 // deliveries that followed failedWithOthers
}

// Start takes an [InvocationStarted] event of the message.
func (r *Runs) Start() Duplicate {
	r.Running++
	switch {
	case r.Running > 1:
		return WhileRunning
	case r.Succeeded:
		return AfterSuccess
	case r.failedWithOthers:
		r.repeats++
	}
	return NotDuplicate
}

// Answer takes a [BatchAnswered] event, and the message's part in it.
func (r *Runs) Answer(e *Event, m *Message) {
	if e.RequestID != "" { // otherwise the invocation was refused, and never started
		r.Running = max(0, r.Running-1)
		r.failedWithOthers = m.Failed && e.Reason != PartialFailure && len(e.Messages) > 1
		r.failedAlone = r.failedAlone || m.Failed && !r.failedWithOthers
	}
	r.Succeeded = r.Succeeded || !m.Failed
}

// Repeats counts the deliveries that were made because a batch of several messages
// had failed as a whole. A duplicate is not also a repeat.
//
// Such a failure does not say which message caused it, so each is taken to be healthy.
// One that fails in a batch of its own, or is listed in batchItemFailures, is not
// healthy, and has no repeats from then on.
func (r *Runs) Repeats() int {
	if r.failedAlone {
		return 0
	}
	return int(r.repeats)
}

// Restart takes a [Restarted] event, which ends every running delivery.
func (r *Runs) Restart() { r.Running = 0 }
