package diagnose

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/prose"
)

func (check *consumerCheck) throttledToDLQ() {
	v := check.throttled
	if v.messages == 0 {
		return
	}
	f := Finding{
		Code: finding.ThrottledToDLQ, Messages: v.examples(), Fix: check.report.matchConcurrency(check.subject),
		Summary: sentence("%s dead-lettered for receives that were spent on throttling, when the handler never saw %s.",
			messagesWere(v.messages), prose.Agree(v.messages, "it", "them")),
		Evidence: []Number{
			count("messages", v.messages), count("receives_throttled", v.times), count("throttles", check.seen.throttles),
			count("max_receive", check.q.Redrive.MaxReceiveCount),
		},
	}
	if reserved := check.f.ReservedConcurrency; reserved != nil {
		f.Evidence = append(f.Evidence, count("reserved_concurrency", *reserved))
	}
	check.harm(f)
}

// failsOnEverything reports whether the function is more likely at fault than its
// messages: nothing has succeeded, and more has failed than two bad messages would explain.
func (check *consumerCheck) failsOnEverything() bool {
	return check.seen.successes == 0 && check.suspects.messages > 2*check.seen.largestBatch
}

func (check *consumerCheck) healthyDeadLettered() {
	suspects := check.dead[failedInBatch]
	if suspects.messages < 2 || check.failsOnEverything() {
		suspects = sample{}
	}
	raiseMaxReceive := check.q.allowMoreReceives("Allow more receives, since a receive can be used up without a failure.")
	if check.mapping != "" && check.m.BatchWindow >= check.seen.visibility {
		raiseMaxReceive = check.followVisibilityAdvice()
	}
	// The summary and the fix come from the cause that affected the most messages.
	f, most := Finding{Code: finding.HealthyDeadLettered}, 0
	var all sample
	for _, cause := range []struct {
		sample
		name, why string
		fix       Fix
	}{
		{check.succeeded, "succeeded", "though the handler succeeded: the visibility timeout ran out first, and used up the receives", check.raiseVisibility()},
		{check.dead[failedForAnother], "shared_a_batch", "only for sharing a batch with one that failed", check.reportFailures()},
		{suspects, "failed_as_a_batch", "together, and none had failed on its own: an error fails the whole batch, so one bad message is enough", check.reportFailures()},
		{check.dead[failedBehindAnother], "behind_in_group", "only for coming after a failed message of the same FIFO group, in the same batch", check.receiveOneByOne()},
		{check.dead[neverFailed], "never_failed", "without having failed: the receives were used up by deliveries that were lost or repeated", raiseMaxReceive},
	} {
		if cause.messages == 0 {
			continue
		}
		all = merge(all, cause.sample)
		f.Evidence = append(f.Evidence, count(cause.name, cause.messages))
		if cause.messages > most {
			most, f.Fix = cause.messages, cause.fix
			f.Summary = fmt.Sprintf("%s dead-lettered %s.", messagesWere(cause.messages), cause.why)
		}
	}
	if all.messages > 0 {
		f.Messages = all.examples()
		f.Evidence = append(f.Evidence, count("max_receive", check.q.Redrive.MaxReceiveCount))
		check.harm(f)
	}
}

func (check *consumerCheck) poisonMessage() {
	known, all := check.poison, merge(check.poison, check.suspects)
	if all.messages == 0 || check.mapping == "" && check.seen.deletes == 0 {
		return
	}
	dead := check.dead[failedItself].messages + check.dead[failedInBatch].messages
	f := Finding{
		Code: finding.PoisonMessage, Messages: all.examples(), Detail: check.seen.failureHint(), Fix: check.removePoison(dead),
		Evidence: []Number{count("messages", all.messages), count("failures", all.times), count("dead_lettered", dead)},
	}
	switch {
	case check.failsOnEverything():
		f.Summary = sentence("%s failed every time, and none has succeeded: suspect the handler or what it calls.", messages(all.messages))
	case known.messages == 0 && all.messages > 1:
		f.Summary = sentence("At least one of %s fails every time; they ran in shared batches, and the error does not say which.", messages(all.messages))
		f.Fix = check.isolatePoison(f.Fix)
	default:
		if known.messages > 0 {
			all = known
		}
		f.Summary = sentence("%s failed every time, in %s.", messages(all.messages), prose.Count(all.times, "delivery"))
	}
	addSkewWarning(&f, check.seen.unseenOffset)
	check.harm(f)
}

// isolatePoison puts a way to tell which message is poison before the fix for it.
func (check *consumerCheck) isolatePoison(then Fix) Fix {
	alone := check.receiveOneByOne()
	then.Text = "To learn which it is, deliver them again in batches of one: only the poison will fail. " +
		"An error that names the message's id would tell too. " + then.Text
	then.Flag, then.Command = strings.TrimSpace(alone.Flag+" "+then.Flag), strings.TrimSpace(alone.Command+"\n"+then.Command)
	return then
}

func (check *consumerCheck) removePoison(deadLettered int) Fix {
	const fix = "Fix the handler or the sender"
	switch dlq := check.report.queues[check.q.Redrive.DeadLetterTargetARN]; {
	case check.report.queues[check.queue] == nil, // its redrive policy is not known
		check.q.hasDLQ() && deadLettered == 0:
		return Fix{Text: fix + "."}
	case !check.q.hasDLQ():
		return check.q.setRedrive(advisedMaxReceive, "Give the queue a dead-letter queue, or such a message is retried until its retention period ends.")
	case dlq == nil || dlq.Empty:
		return Fix{Text: fix + ". The dead letters have left the dead-letter queue by now."}
	default:
		return Fix{
			Text:    fix + ", then redrive the dead-letter queue.",
			Command: dlq.aws("start-message-move-task", "--source-arn", dlq.ARN),
		}
	}
}

func quoted(label, text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return label + ": " + plain.Line(text, 3*prose.Width)
}
