package diagnose

import (
	"cmp"
	"time"

	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/journal"
)

// message is what has happened to one message in one queue. Times are Unix nanoseconds.
type message struct {
	id       string
	consumer *consumer

	receives              int // how many the examiner has seen
	receiveCount          int // ApproximateReceiveCount at the latest receive
	receivedAt, visibleAt int64
	redelivery            redelivery    // the latest redelivery after a timeout
	visibility            time.Duration // the timeout that the latest receive asked for
	openReceives          int           // receives that a mapping has not finished with
	abandoned             int           // receives that were spent on throttling

	runs      journal.Runs
	requestID string // of the latest run
	startedAt int64

	duplicates  int
	unexplained int // redeliveries that no visibility timeout explains
	// extraReceives are the unexplained redeliveries that went to a consumer with no
	// mapping. They are not counted as duplicates, since sluice cannot see what it did with them.
	extraReceives int

	failures   int
	role       failureRole // its role in the latest failure
	localCause localCause  // the local cause of that failure

	failedWrites *batchWrites // those of the latest batch in which it failed, if that made any

	ahead       *message // the one before it in its FIFO group, if they were received together
	overtakenBy string

	strayCopy    bool // it is in the queue though it should have left or be hidden
	shortened    bool // a consumer has brought the end of this receive's visibility forward
	deletedEarly bool // someone other than its mapping deleted it while it ran
	succeeded    bool
	filtered     bool
	givenUp      bool
	deadLettered bool
	gone         bool
}

// redelivery describes a receive that followed the end of a visibility timeout.
type redelivery struct {
	visibility time.Duration
	interval   time.Duration // between the two receives
	shortened  bool          // a consumer shortened the timeout
}

// failureRole is a message's part in a failure.
type failureRole uint8

const (
	neverFailed         failureRole = iota
	failedItself                    // it ran alone, or was listed or named
	failedInBatch                   // its whole batch failed, and the error names no message
	failedForAnother                // its whole batch failed because of another message
	failedBehindAnother             // it was listed after an earlier one of its FIFO group
	timedOut                        // its invocation timed out
	malformed                       // the response to its batch was malformed
	neverStarted                    // the function did not run
)

func since(then int64, e *journal.Event) time.Duration {
	return time.Duration(e.Time.UnixNano() - then)
}

func (m *message) fail(role failureRole) {
	m.failures, m.localCause = m.failures+1, noLocalCause
	if m.role != failedItself || role != failedInBatch {
		m.role = role
	}
}

func (m *message) succeed(receiveCount int, e *journal.Event) {
	m.succeeded = true
	// The mapping will delete it before its timeout ends, so if it comes back, that delete was lost.
	m.strayCopy = m.strayCopy || receiveCount == m.receiveCount && e.Time.UnixNano() < m.visibleAt
}

func (m *message) deleted(e *journal.Event, ref *journal.Message) {
	m.gone = true
	m.consumer.deletes++
	if e.Reason != "" {
		m.noteStale(e, ref)
	}
	switch {
	case e.Mapping != "":
	case m.runs.Running > 0:
		m.deletedEarly = true
	default: // a plain consumer says that it has succeeded by deleting
		m.succeeded = true
	}
	if m.filtered {
		return
	}
	ahead := m.ahead
	for ahead != nil && ahead.gone {
		ahead = ahead.ahead
	}
	if ahead != nil && ahead.overtakenBy == "" {
		ahead.overtakenBy = m.id
	}
}

func (m *message) deleteMissed(e *journal.Event, ref *journal.Message) {
	m.consumer.deletes++
	m.succeeded = m.succeeded || m.consumer.mapping == ""
	switch {
	case e.Detail == string(fault.LostDelete):
		m.strayCopy = true
	case e.Detail == string(fault.Duplicate), e.Reason == journal.MessageGone && !m.movedOnFrom(ref):
	default:
		m.strayCopy = false
		m.noteStale(e, ref)
	}
}

// movedOnFrom reports whether the message was received again, or dead-lettered, after the receive in ref.
func (m *message) movedOnFrom(ref *journal.Message) bool {
	return ref.ReceiveCount < m.receiveCount || m.deadLettered
}

func (m *message) noteStale(e *journal.Event, ref *journal.Message) {
	if m.unexplained > 0 {
		return
	}
	c, late := m.consumer, since(m.receivedAt, e)
	c.stale.addOnce(m.id)
	c.staleCalls++
	c.staleAfter = m.visibility
	if ref.ReceiveCount < m.receiveCount {
		late += m.redelivery.interval * time.Duration(m.receiveCount-ref.ReceiveCount)
	}
	if m.movedOnFrom(ref) || e.Kind == journal.DeleteMissed {
		c.staleTooLate++
	}
	c.longestHold = max(c.longestHold, late)
}

// noteOvertaking is called when a message turns out not to have been deleted.
func (m *message) noteOvertaking() {
	if c := m.consumer; m.overtakenBy != "" && !m.succeeded {
		c.overtaken.add(m.id, 1)
		c.overtaker = cmp.Or(c.overtaker, m.overtakenBy)
	}
	m.overtakenBy = ""
}
