package diagnose

import (
	"cmp"
	"time"

	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/base/prose"
)

// Durations vary widely if the 99th percentile is this many times the median.
const wideSpread = 4

func (check *consumerCheck) duplicateByVisibility() {
	v := check.byVisibility
	if v.messages == 0 {
		return
	}
	took, visibility := check.seen.durations.summary(), cmp.Or(check.quickest.visibility, check.q.VisibilityTimeout)
	f := Finding{
		Code: finding.DuplicateByVisibility, Messages: v.examples(), Detail: check.seen.overlap, Fix: check.followVisibilityAdvice(),
		Evidence: []Number{
			count("messages", v.messages), count("duplicates", v.times), span("visibility", visibility),
			span("redelivered_after", check.quickest.interval), span("p50_duration", took.P50), span("p99_duration", took.P99),
		},
	}
	cause := "the %v visibility timeout ran out"
	switch {
	case check.shortened == v.messages:
		cause = "ChangeMessageVisibility cut the %v visibility timeout short"
		f.Fix = Fix{Text: "ChangeMessageVisibility replaces the time that is left. Ask for more than the rest of the batch takes, " +
			"and release a message only as the handler returns."}
	case took.P99 >= wideSpread*took.P50 && took.P99 >= visibility && check.seen.heartbeats == 0:
		f.Fix.Text += sentence(" Durations vary widely (p50 %v, p99 %v), so a heartbeat would retry failures sooner: "+
			"keep the timeout short, and call ChangeMessageVisibility while the handler works.", took.P50, took.P99)
	}
	f.Summary = sentence("%s delivered again because "+cause+" before %s finished, which made %s.",
		messagesWere(v.messages), visibility, prose.Agree(v.messages, "its run", "their runs"), prose.Count(v.times, "duplicate"))
	check.harm(f)
}

func (check *consumerCheck) duplicateAtLeastOnce() {
	v, evidence := check.atLeastOnce, "duplicates"
	if v.messages == 0 {
		v, evidence = check.receivedAgain, "extra_receives"
	}
	if v.messages > 0 {
		check.harm(Finding{
			Code: finding.DuplicateAtLeastOnce, Messages: v.examples(),
			Summary: sentence("%s delivered again though no visibility timeout had cut %s short: SQS delivers at least once.",
				messagesWere(v.messages), prose.Agree(v.messages, "its run", "their runs")),
			Evidence: []Number{count("messages", v.messages), count(evidence, v.times)},
			Fix: Fix{Text: "Make the handler idempotent: record a key for each message in the same transaction as its effect, " +
				"and skip a key that is there. A longer visibility timeout will not help."},
		})
	}
}

func (check *consumerCheck) staleHandle() {
	c := check.seen
	if c.staleCalls == 0 || c.mapping != "" && check.byVisibility.messages+check.succeeded.messages > 0 {
		return
	}
	f := Finding{
		Code: finding.StaleHandle, Severity: finding.Risk, Messages: c.stale.examples(),
		Summary: sentence("A receipt handle was used after its %v visibility timeout had run out, in %s; ", c.staleAfter, prose.Count(c.staleCalls, "call")),
		Evidence: []Number{
			count("late_calls", c.staleCalls), count("too_late", c.staleTooLate),
			span("visibility", c.staleAfter), span("longest_hold", c.longestHold),
		},
		Fix: check.raiseVisibility(),
	}
	if c.staleTooLate == 0 {
		f.Summary += "only luck kept another consumer from taking the message."
	} else {
		f.Severity = finding.Harm
		f.Summary += sentence("%d came too late to stop the message being delivered again or dead-lettered.", c.staleTooLate)
	}
	check.report.add(check.subjectID, f)
}

// raiseVisibility raises the visibility timeout. A plain consumer has no function timeout to go by.
func (check *consumerCheck) raiseVisibility() Fix {
	if check.mapping != "" {
		return check.followVisibilityAdvice()
	}
	fix := check.q.setVisibility(max(2*check.seen.longestHold, time.Second), "twice the longest time that a message was held")
	fix.Text += " Or call ChangeMessageVisibility before it runs out."
	return fix
}

func (check *consumerCheck) neverDeleted() {
	// People read a dead-letter queue and leave its messages there on purpose.
	if v := check.undeleted; v.messages > 0 && check.seen.deletes == 0 && !check.report.deadLetters[check.queue] {
		check.harm(Finding{
			Code: finding.NeverDeleted, Messages: v.examples(),
			Summary: sentence("A consumer receives and never deletes: %s received %s in all, and each receive only hides a message for %v.",
				messagesWere(v.messages), prose.Count(v.times, "time"), check.seen.visibility),
			Evidence: []Number{
				count("messages", v.messages), count("receives", v.times), count("deletes", 0), count("dead_lettered", check.dead[failedItself].messages),
			},
			Fix: Fix{
				Text:    "Call DeleteMessage with the receipt handle once a message has been processed.",
				Command: check.q.aws("delete-message", "--queue-url", check.q.url()) + ` --receipt-handle "$HANDLE"`,
			},
		})
	}
}
