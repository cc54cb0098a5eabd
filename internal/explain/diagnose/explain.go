package diagnose

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/base/prose"
)

// consumerCheck checks one consumer. It has the consumer's settings, what it did, and the
// outcomes of all its messages, including those that are still in the queue.
type consumerCheck struct {
	subject
	report *report
	seen   *consumer
	outcomes
}

// explain adds the findings that are based on events. The caller holds x.mu.
func (r *report) explain(x *Examiner) {
	r.refused = x.refused
	checks := map[*consumer]*consumerCheck{}
	for _, c := range x.consumers {
		checks[c] = &consumerCheck{r.subject(c), r, c, c.outcomes}
	}
	for _, queueARN := range slices.Sorted(maps.Keys(x.sources)) {
		s := x.sources[queueARN]
		stalled := r.explainStall(queueARN, s)
		for _, m := range s.troubled() {
			// A stall explains the failures of its head, and of the batches that it was in.
			if explained := stalled[m.id] || len(stalled) > 0 && m.role == failedInBatch; !explained || m.duplicates > 0 {
				checks[m.consumer].classify(m)
			}
		}
		r.explainExpiry(queueARN, s)
		r.explainDamage(queueARN, s)
		r.explainDenials(queueARN, s)
		r.explainDeduplication(queueARN, s)
	}
	for _, check := range slices.SortedFunc(maps.Values(checks), func(a, b *consumerCheck) int {
		return cmp.Or(cmp.Compare(a.queue, b.queue), cmp.Compare(a.function, b.function), cmp.Compare(a.mapping, b.mapping))
	}) {
		// Losses come first. A later check stays silent if an earlier one has reported the same cause.
		for _, run := range []func(){
			check.failuresIgnored, check.deletedBeforeDone, check.duplicateByVisibility, check.duplicateAtLeastOnce,
			check.serviceRefused, check.clockAhead, check.throttledToDLQ, check.healthyDeadLettered, check.neverDeleted, check.poisonMessage, check.badBatchResponse,
			check.functionTimeout, check.neverStarted, check.fifoOrderBroken, check.recursiveLoop, check.staleHandle,
			check.callsRepeated, check.reportFailuresNeeded,
		} {
			run()
		}
		r.throttles[check.function] += check.seen.throttles
		r.heartbeats[check.subjectID] = check.seen.heartbeats
		r.filtered[check.subjectID] = check.seen.filtered
	}
	r.explainToleratedRefusals()
}

// troubled returns the messages that may lead to a finding, in a fixed order.
func (s *source) troubled() (found []*message) {
	for _, m := range s.messages {
		if m.receives > 1 || m.failures > 0 || m.duplicates > 0 || m.gone {
			found = append(found, m)
		}
	}
	slices.SortFunc(found, func(a, b *message) int { return cmp.Compare(a.id, b.id) })
	return found
}

func (check *consumerCheck) harm(f Finding) {
	f.Severity = finding.Harm
	check.report.add(check.subjectID, f)
}

// messagesWere returns "1 message was" or "2 messages were".
func messagesWere(n int) string { return messages(n) + prose.Agree(n, " was", " were") }

func messages(n int) string { return prose.Count(n, "message") }
