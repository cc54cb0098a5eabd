package diagnose

import (
	"cmp"
	"strings"
	"time"

	"github.com/sluice/sluice/journal"
)

// source is what has been seen of one queue.
type source struct {
	fifo          bool
	local         bool                // a send to it has been seen, so its other events will be too
	deletion      int                 // the examiner's count of deletions when it was deleted, or 0
	afterEviction int                 // how many messages the last eviction left
	messages      map[string]*message // messages that have been received and are still in the queue
	departed      map[string]*message // messages that have left, which a late delete may still name

	sourceIncidents
}

// sourceIncidents are what has gone wrong on a queue, whoever consumes it.
type sourceIncidents struct {
	expired           sample
	expiredUnreceived int

	damaged sample
	damage  string // what was wrong with the latest

	deduplicated      sample // the messages that were sent again
	deduplicatedSends int

	denials map[string]*denial // by the topic's ARN
}

// consumer is what has been seen of a mapping, of a function's direct invocations,
// or of a queue's plain consumers: the clients that call ReceiveMessage themselves.
type consumer struct {
	subjectID
	source *source

	visibility, timeout time.Duration // the latest
	largestBatch        int
	successes, deletes  int
	heartbeats          int
	lastError           string
	log, logOf          string // the log and id of the latest request that returned
	failedLog           string // the log of the latest run whose last message failed

	// returned has the runs that await the mapping's answer, by request id. It has
	// only those whose failure could have a local cause.
	returned map[string]endedRun

	incidents
}

// incidents are what has gone wrong for a consumer, with the evidence.
type incidents struct {
	durations                 recent
	throttles, refusedBatches int
	overlap                   string // describes the first pair of runs that overlapped

	timeouts            int
	timedOut            sample
	timedOutAt, overrun time.Duration
	timeoutsAfterSkip   int // timeouts after a skip that the handler could not see

	localFailures  [timeRejected + 1]localFailures
	rejectedOffset time.Duration // the clock's offset at the latest timeRejected failure
	unseenOffset   time.Duration // the greatest offset that a failing handler could not see

	partialFailures int
	listed          sample // listed in batchItemFailures, and so not deleted
	filtered        sample

	initFailures int
	initError    string

	badResponses int
	badResponse  string // what was wrong with the latest
	malformed    sample

	ignored      sample
	whyIgnored   string
	ignoredCause journal.Cause

	stale                    sample
	staleCalls, staleTooLate int
	staleAfter, longestHold  time.Duration

	loops, loopDepth int
	looped           sample

	overtaken sample
	overtaker string // the message that overtook the first of them

	deletedEarly sample

	repeatedWrites repeatedWrites

	outcomes outcomes // of the messages that have left the queue
}

// failureHint returns the best hint of why messages fail.
func (c *consumer) failureHint() string {
	log := strings.TrimSpace(c.failedLog)
	return cmp.Or(quoted("Last error", c.lastError), quoted("Last logged", log[strings.LastIndexByte(log, '\n')+1:]))
}
