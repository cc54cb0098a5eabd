package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/journal"
)

func (c *consumer) started(e *journal.Event) {
	c.timeout, c.largestBatch = e.Invocation.Timeout, max(c.largestBatch, len(e.Messages))
	for i := range e.Messages {
		m := c.message(e.Messages[i].ID)
		duplicate := m.runs.Start()
		if duplicate != journal.NotDuplicate {
			m.duplicates++
		}
		if duplicate == journal.WhileRunning && c.overlap == "" && m.unexplained == 0 && m.requestID != e.RequestID {
			c.overlap = sentence("Request %s began on message %s while request %s was %v into it.",
				prose.ShortID(e.RequestID), prose.ShortID(m.id), prose.ShortID(m.requestID), since(m.startedAt, e))
		}
		m.requestID, m.startedAt = e.RequestID, e.Time.UnixNano()
	}
}

func (c *consumer) ended(e *journal.Event, calls *refusedCalls) {
	run := endedRun{e.Invocation, calls, calls.take(e.RequestID)}
	c.durations.add(run.Duration + run.InitDuration)
	if run.Outcome != journal.Returned {
		c.failed(e, run)
		return
	}
	c.log, c.logOf = run.Log, e.RequestID
	if c.mapping == "" {
		calls.succeeded(run.services)
	} else if calls != nil || run.Offset != 0 {
		c.returned[e.RequestID] = run
	}
}

func (c *consumer) failed(e *journal.Event, run endedRun) {
	shared, why := failedInBatch, noLocalCause
	switch run.Outcome {
	case journal.TimedOut:
		c.timeouts, c.timedOutAt, shared = c.timeouts+1, run.Timeout, timedOut
		if run.Skew() != journal.NoSkew {
			c.timeoutsAfterSkip, c.unseenOffset = c.timeoutsAfterSkip+1, max(c.unseenOffset, run.Offset)
		}
	case journal.InitFailed:
		shared, why = neverStarted, c.countFailure(run)
		if why == noLocalCause {
			c.initFailures, c.initError = c.initFailures+1, run.ErrorMessage
		} else {
			c.lastError = run.ErrorMessage
		}
	case journal.Interrupted:
		return
	default:
		c.lastError, why = cmp.Or(run.ErrorMessage, run.ErrorType), c.countFailure(run)
		// If the error names some messages of the batch, the others are not at fault.
		for i := range e.Messages {
			if namesMessage(run.ErrorMessage, e.Messages[i].ID) {
				shared = failedForAnother
			}
		}
	}
	for i := range e.Messages {
		m := c.message(e.Messages[i].ID)
		switch {
		case shared == failedInBatch && len(e.Messages) == 1, shared == failedForAnother && namesMessage(run.ErrorMessage, m.id):
			m.fail(failedItself)
		case shared == timedOut:
			c.timedOut.addOnce(m.id)
			fallthrough
		default:
			m.fail(shared)
		}
		c.setLocalCause(m, why)
	}
}

// namesMessage reports whether an error holds a message's id. A replayed message
// may have an id as short as "1", which any error could hold by chance.
func namesMessage(errorMessage, id string) bool {
	const distinctive = 8
	return len(id) >= distinctive && strings.Contains(errorMessage, id)
}

// localCauseOfListed returns the local cause, if any, of the failures that a response lists.
func (c *consumer) localCauseOfListed(e *journal.Event) localCause {
	run, ok := c.returned[e.RequestID]
	if !ok {
		return noLocalCause
	}
	delete(c.returned, e.RequestID)
	switch e.Reason {
	case journal.BatchSucceeded:
		run.calls.succeeded(run.services)
	case journal.PartialFailure:
		why := c.countFailure(run)
		if slices.ContainsFunc(e.Messages, func(m journal.Message) bool { return !m.Failed }) {
			run.calls.succeeded(nil)
		}
		return why
	}
	return noLocalCause
}

func (c *consumer) answered(e *journal.Event) {
	refused, why := e.RequestID == "", c.localCauseOfListed(e)
	switch {
	case refused:
		c.refusedBatches++
	case e.Reason == journal.BadResponse:
		c.badResponses, c.badResponse = c.badResponses+1, e.Detail
	case e.Reason == journal.FailuresIgnored:
		c.whyIgnored, c.ignoredCause = e.Detail, e.Cause
	case e.Reason == journal.PartialFailure:
		c.partialFailures++
		if e.RequestID == c.logOf && e.Messages[len(e.Messages)-1].Failed {
			c.failedLog = c.log
		}
	}
	stopped := map[string]bool{} // the FIFO groups in which a message has failed
	for i := range e.Messages {
		ref := &e.Messages[i]
		m := c.message(ref.ID)
		m.runs.Answer(e, ref)
		switch {
		case !ref.Failed:
			c.successes++
			m.succeed(ref.ReceiveCount, e)
		case refused:
			m.fail(neverStarted)
		case e.Reason == journal.BadResponse:
			c.malformed.addOnce(m.id)
			m.fail(malformed)
		case e.Reason == journal.FailuresIgnored:
			c.ignored.add(m.id, 1)
		case e.Reason == journal.PartialFailure && stopped[ref.Group]:
			m.fail(failedBehindAnother)
		case e.Reason == journal.PartialFailure:
			m.fail(failedItself)
			c.setLocalCause(m, why)
			c.listed.addOnce(m.id)
			stopped[ref.Group] = c.source.fifo
		}
		if ref.Failed && m.deletedEarly && !m.succeeded {
			m.deletedEarly = false
			c.deletedEarly.add(m.id, 1)
		}
		m.openReceives--
		c.source.retire(m)
	}
}
