package diagnose

import (
	"slices"

	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/queue"
)

// explainStall reports the FIFO groups whose first message keeps failing, and returns the ids of those messages.
func (r *report) explainStall(queueARN string, s *source) map[string]bool {
	q := r.queues[queueARN]
	if q == nil {
		return nil
	}
	// A single retry is not a stall, and a head that is slow rather than failing has its own finding.
	heads := slices.DeleteFunc(slices.Clone(q.Heads), func(h queue.Peeked) bool {
		m := s.messages[h.ID]
		return m == nil || m.succeeded || m.failures < 2 && (m.consumer.mapping != "" || m.receives <= 2)
	})
	if len(heads) == 0 {
		return nil
	}
	slices.SortStableFunc(heads, func(a, b queue.Peeked) int { return b.Behind - a.Behind })
	var stalls sample
	stalled := map[string]bool{}
	for _, h := range heads {
		stalls.add(h.ID, h.Behind)
		stalled[h.ID] = true
	}
	worst := heads[0]
	c := s.messages[worst.ID].consumer
	f := Finding{
		Code: finding.FIFOStall, Severity: finding.Harm, Messages: stalls.examples(), Detail: c.failureHint(),
		Summary: sentence("The group %q is stalled: %s %s behind message %s, which has been received %s without success",
			worst.GroupID, messages(worst.Behind), prose.Agree(worst.Behind, "waits", "wait"), prose.ShortID(worst.ID), prose.Count(worst.ReceiveCount, "time")),
		Evidence: []Number{count("groups", stalls.messages), count("waiting", stalls.times), count("receive_count", worst.ReceiveCount)},
		Fix:      q.setRedrive(advisedMaxReceive, "Give the queue a dead-letter queue, or the group waits until its first message expires."),
	}
	if others := len(heads) - 1; others > 0 {
		f.Summary += sentence("; so %s %s", prose.Agree(others, "is", "are"), prose.Count(others, "other group"))
	}
	f.Summary += "."
	if q.hasDLQ() {
		f.Fix = Fix{Text: sentence("Fix what fails. The group moves on when that message is dead-lettered, after %s of up to %v each.",
			prose.Count(q.Redrive.MaxReceiveCount, "receive"), q.VisibilityTimeout)}
	}
	addSkewWarning(&f, c.unseenOffset)
	r.add(c.subjectID, f)
	return stalled
}

func (check *consumerCheck) fifoOrderBroken() {
	v := check.seen.overtaken
	if v.messages == 0 {
		return
	}
	check.harm(Finding{
		Code: finding.FIFOOrderBroken, Messages: v.examples(), Evidence: []Number{count("overtaken", v.messages)},
		Summary: sentence("%s overtaken after failing: a later one of the same FIFO group was processed and deleted first.", messagesWere(v.messages)),
		Detail:  sentence("Message %s was deleted while %s, sent before it, was kept for a retry.", prose.ShortID(check.seen.overtaker), prose.ShortID(v.ids[0])),
		Fix: Fix{Text: "At the first failure in a group, process no more of that group, and list those messages as failed too. " +
			"Lambda deletes whatever is not listed."},
	})
}
