package diagnose

import (
	"cmp"
	"slices"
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

	repeated repeatedWrites

	outcomes outcomes // of the messages that have left the queue
}

// failureHint returns the best hint of why messages fail.
func (c *consumer) failureHint() string {
	log := strings.TrimSpace(c.failedLog)
	return cmp.Or(quoted("Last error", c.lastError), quoted("Last logged", log[strings.LastIndexByte(log, '\n')+1:]))
}

// outcomes groups messages by what went wrong for them. Copying them is safe.
type outcomes struct {
	byVisibility, atLeastOnce sample     // times counts duplicates
	quickest                  redelivery // the earliest redelivery in byVisibility
	shortened                 int        // how many of byVisibility a consumer made visible early

	receivedAgain sample // by a plain consumer; times counts the extra receives

	poison, suspects sample // times counts failures
	undeleted        sample // times counts receives

	// These reached the dead-letter queue.
	dead             [neverStarted + 1]sample // by failureRole; times counts failures
	deadByLocalCause [timeRejected + 1]int    // these are not in dead
	succeeded        sample
	throttled        sample // times counts the receives spent on throttling
}

// A message that is still in its queue is called poison at this many failures.
const poisonFailures = 3

func (v *outcomes) classify(m *message) {
	unexplained := min(m.duplicates, m.unexplained)
	v.atLeastOnce.add(m.id, unexplained)
	v.receivedAgain.add(m.id, m.extraReceives)
	if m.duplicates > unexplained {
		v.byVisibility.add(m.id, m.duplicates-unexplained)
		if m.redelivery.shortened {
			v.shortened++
		}
		if d := m.redelivery.interval; d > 0 && (v.quickest.interval == 0 || d < v.quickest.interval) {
			v.quickest = m.redelivery
		}
	}
	switch {
	case m.succeeded && m.deadLettered && m.unexplained == 0 && !m.strayCopy:
		v.succeeded.add(m.id, 1)
	case m.succeeded && m.deadLettered:
		v.dead[neverFailed].add(m.id, 1)
	case m.succeeded || m.filtered:
	case m.consumer.mapping == "":
		v.classifyPlain(m)
	case m.deadLettered && m.abandoned > 0 && m.abandoned >= m.failures:
		v.throttled.add(m.id, m.abandoned)
	case m.deadLettered && m.failures == 0 && m.runs.Running > 0: // it is still running, so the outcome is unknown
	default:
		v.classifyFailures(m)
	}
}

func (v *outcomes) classifyPlain(m *message) {
	if m.receives-m.unexplained > 1 || m.deadLettered {
		v.undeleted.add(m.id, m.receives)
	}
	if m.receives > poisonFailures || m.deadLettered {
		v.poison.add(m.id, m.receives)
	}
	if m.deadLettered {
		v.dead[failedItself].add(m.id, m.receives)
	}
}

func (v *outcomes) classifyFailures(m *message) {
	if m.localCause != noLocalCause && m.role != failedForAnother {
		if m.deadLettered {
			v.deadByLocalCause[m.localCause]++
		}
		return
	}
	if m.deadLettered {
		v.dead[m.role].add(m.id, max(1, m.failures))
	}
	if !m.deadLettered && !m.givenUp && m.failures < poisonFailures {
		return
	}
	switch m.role {
	case failedItself:
		v.poison.add(m.id, m.failures)
	case failedInBatch:
		v.suspects.add(m.id, m.failures)
	}
}

// sample counts messages and how often something happened to them, and names the first few.
type sample struct {
	messages, times int
	ids             [5]string
}

func (s *sample) add(id string, times int) {
	if times > 0 {
		if s.messages < len(s.ids) {
			s.ids[s.messages] = id
		}
		s.messages, s.times = s.messages+1, s.times+times
	}
}

// addOnce avoids repeating an example. The sample's counts are not exact afterwards.
func (s *sample) addOnce(id string) {
	if !slices.Contains(s.ids[:], id) {
		s.add(id, 1)
	}
}

func (s *sample) examples() []string { return slices.Clone(s.ids[:min(s.messages, len(s.ids))]) }

func merge(samples ...sample) (all sample) {
	for _, s := range samples {
		copy(all.ids[min(all.messages, len(all.ids)):], s.examples())
		all.messages, all.times = all.messages+s.messages, all.times+s.times
	}
	return all
}

// recent keeps the durations of the latest invocations.
type recent struct {
	count  int
	latest []time.Duration
}

const recentKept = 1000

func (r *recent) add(d time.Duration) {
	if len(r.latest) < recentKept {
		r.latest = append(r.latest, d)
	} else {
		r.latest[r.count%recentKept] = d
	}
	r.count++
}

func (r *recent) summary() Durations {
	if r.count == 0 {
		return Durations{}
	}
	sorted := slices.Sorted(slices.Values(r.latest))
	percentile := func(p int) time.Duration { return sorted[(len(sorted)*p+99)/100-1] }
	return Durations{Count: r.count, P50: percentile(50), P99: percentile(99), Max: percentile(100)}
}
