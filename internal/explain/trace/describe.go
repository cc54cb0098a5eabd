package trace

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/journal"
)

func newStep(tone Tone, format string, args ...any) Step {
	return Step{Tone: tone, Text: fmt.Sprintf(format, args...)}
}

// describe turns a mention into a step, given the receive that it belongs to. A step with no
// text is left out.
func describe(m mention, r *Receive) Step {
	queue, target := arn.Name(m.Queue), arn.Name(m.Target)
	switch m.Kind {
	case journal.Sent:
		return describeSend(m)
	case journal.Deduplicated:
		return newStep("", "sent again with the same deduplication id; %s dropped the copy", queue)
	case journal.Received:
		return describeReceive(m)
	case journal.VisibilityChanged:
		return describeHeartbeat(m)
	case journal.VisibilityExpired:
		return describeExpiry(r)
	case journal.Deleted:
		return describeDelete(m)
	case journal.DeleteMissed:
		return describeMissedDelete(m)
	case journal.DeadLettered:
		return newStep(Bad, "moved to %s after %s", target, prose.Count(m.message.ReceiveCount, "receive"))
	case journal.Redriven:
		return newStep("", "redriven from %s to %s, as %s", queue, target, m.message.NewID)
	case journal.RetentionExpired:
		return newStep(Bad, "dropped by %s at the end of its retention period", queue)
	case journal.Discarded:
		return newStep(Warning, "deleted from %s by hand", queue)
	case journal.Purged:
		if m.Reason == journal.QueueDeleted {
			return newStep(Bad, "dropped when %s was deleted", queue)
		}
		return newStep(Bad, "dropped when %s was purged", queue)
	case journal.GivenUp:
		return newStep(Bad, "given up after %s, with no dead-letter queue to go to", prose.Count(m.message.ReceiveCount, "receive"))
	case journal.Damaged:
		return newStep(Bad, "set aside by %s, since its stored body is damaged: %s", queue, m.Detail)
	case journal.DeliveryDenied:
		return describeDenial(m)
	case journal.Filtered:
		return newStep("", "matched none of the mapping's filters")
	case journal.Throttled:
		return describeThrottle(m)
	case journal.BatchAbandoned:
		return newStep(Bad, "abandoned after %s: the receive is used up, and the handler never saw it", prose.Count(m.Count, "throttle"))
	case journal.RecursionStopped:
		return newStep(Bad, "not invoked: Lambda stopped a recursive loop after %s", prose.Count(m.Count, "round"))
	case journal.InvocationStarted:
		return describeStart(m, r.Run)
	case journal.InvocationEnded:
		return describeEnd(m, r.Run)
	case journal.InvocationOverran:
		return newStep(Warning, "the handler returned %s after its timeout; its result was discarded", prose.Elapsed(m.Duration))
	case journal.BatchAnswered:
		return describeVerdict(m)
	}
	return Step{}
}

func (m mention) actor() string {
	switch {
	case m.Mapping != "":
		return "the mapping"
	case m.Function != "":
		return "the handler of " + m.Function
	}
	return "a client"
}

func (m mention) hiddenFor() string { return prose.Elapsed(m.message.VisibleAt.Sub(m.Time)) }

func describeSend(m mention) Step {
	step := newStep("", "sent to %s", arn.Name(m.Queue))
	if m.Function != "" {
		step.Text += " by " + m.Function
	}
	if m.Reason == journal.Replayed {
		step.Text += ", with its saved id"
	}
	if m.message.VisibleAt.After(m.Time) {
		step.Text += ", delayed for " + m.hiddenFor()
	}
	return step
}

func describeDenial(m mention) Step {
	source, _ := arn.Parse(m.Target)
	origin, owner := "published to", "subscription"
	if source.Service != "sns" {
		origin, owner = "sent by", "target"
	}
	step := newStep(Bad, "%s %s, and refused by %s: %s", origin, arn.Short(m.Target), arn.Short(m.Queue), m.Detail)
	if m.message.NewID != "" {
		step.Text += "; the " + owner + "'s dead-letter queue has it as " + m.message.NewID
	}
	return step
}

// DescribeSkew says how skipped time may have caused a failure, and how to find out.
func DescribeSkew(skew journal.Skew, offset time.Duration) string {
	cause := "the handler's own clock does not show the %s that sluice has skipped"
	if skew == journal.SkewRejected {
		cause = "sluice's clock is %s ahead, and other hosts go by the real time"
	}
	return fmt.Sprintf("it may have failed because "+cause+"; sluice run --real-time skips nothing", prose.Elapsed(offset))
}

func describeReceive(m mention) Step {
	switch fault.Kind(m.Detail) {
	case fault.AbandonedPoll:
		return newStep(Warning, "taken by a poll that nobody waited for, and hidden for %s (fault %s)", m.hiddenFor(), m.Detail)
	case fault.Duplicate:
		return newStep(Warning, "received by %s, and a copy stayed visible (fault %s)", m.actor(), m.Detail)
	}
	return newStep("", "received from %s by %s, hidden for %s", arn.Name(m.Queue), m.actor(), m.hiddenFor())
}

var staleHandles = map[journal.Reason]string{
	journal.HandleExpired:    "the visibility timeout had run out",
	journal.HandleSuperseded: "it had been received again",
	journal.MessageGone:      "it had already left the queue",
}

func describeHeartbeat(m mention) Step {
	step := newStep("", "heartbeat from %s: hidden for %s from now", m.actor(), m.hiddenFor())
	if !m.message.VisibleAt.After(m.Time) {
		step = newStep("", "released by %s", m.actor())
	}
	if late := staleHandles[m.Reason]; late != "" {
		return newStep(Warning, "%s, though %s", step.Text, late)
	}
	return step
}

func describeExpiry(r *Receive) Step {
	if r.Run != nil && (r.Run.End.IsZero() || r.Run.End.After(r.VisibleAt)) {
		return newStep(Warning, "visible again while its run is still in progress")
	}
	return newStep("", "visible again")
}

func describeDelete(m mention) Step {
	if late := staleHandles[m.Reason]; late != "" {
		return newStep(Warning, "deleted by %s, though %s", m.actor(), late)
	}
	return newStep(Good, "deleted by %s", m.actor())
}

func describeMissedDelete(m mention) Step {
	switch m.Reason {
	case journal.Fault:
		return newStep(Warning, "the delete succeeded, but the message stayed (fault %s)", m.Detail)
	case journal.MessageGone:
		return newStep("", "nothing to delete: %s", staleHandles[m.Reason])
	}
	return newStep(Bad, "the delete was refused: %s", staleHandles[m.Reason])
}

func describeThrottle(m mention) Step {
	if m.Reason == journal.Fault {
		return newStep(Warning, "throttled (fault %s)", fault.Throttle)
	}
	return newStep(Warning, "throttled: %s", m.Detail)
}

func describeStart(m mention, run *Run) Step {
	step := newStep("", "%s started (request %s)", run.Function, prose.ShortID(run.RequestID))
	if others := run.BatchSize - 1; others > 0 {
		const shown = 4
		var mates []string
		for _, id := range run.Mates[:min(others, shown)] {
			mates = append(mates, prose.ShortID(id))
		}
		step.Text += " with " + strings.Join(mates, " ")
		if others > shown {
			step.Text += fmt.Sprintf(" and %d more", others-shown)
		}
	}
	if m.Reason == journal.Fault {
		step.Text += " (fault " + m.Detail + ")"
	}
	var running []string
	for _, count := range run.Overlaps {
		running = append(running, "#"+strconv.Itoa(count))
	}
	switch {
	case len(running) > 0:
		return newStep(Bad, "DUPLICATE: %s while %s still %s", step.Text, strings.Join(running, ", "), prose.Agree(len(running), "runs", "run"))
	case run.Duplicate:
		return newStep(Bad, "DUPLICATE: %s though it had already succeeded", step.Text)
	}
	return step
}

func describeEnd(m mention, run *Run) (step Step) {
	took := prose.Elapsed(m.Invocation.Duration)
	if init := m.Invocation.InitDuration; init > 0 {
		took += " and a cold start of " + prose.Elapsed(init)
	}
	switch run.Outcome {
	case journal.Returned:
		step = newStep("", "returned after %s", took)
	case journal.TimedOut:
		step = newStep(Bad, "timed out at %s", prose.Elapsed(m.Invocation.Timeout))
	case journal.InitFailed:
		step = newStep(Bad, "failed to start: %s", run.Error)
	case journal.Interrupted:
		step = newStep(Warning, "interrupted after %s, when sluice stopped", took)
	case journal.Crashed:
		step = newStep(Bad, "crashed after %s: %s", took, run.Error)
	default:
		step = newStep(Bad, "failed after %s: %s", took, cmp.Or(run.Error, "no reason given"))
	}
	// A runtime ends the log of a failure with the error, which the step's text already has.
	step.Log = run.Log
	last := strings.LastIndexByte(strings.TrimSuffix(run.Log, "\n"), '\n') + 1
	if line := run.Log[last:]; strings.Contains(line, `{"errorMessage":`) && !strings.Contains(line, `"stackTrace":`) {
		step.Log = run.Log[:last]
	}
	return step
}

func describeVerdict(m mention) Step {
	switch failed := m.message.Failed; {
	case m.RequestID == "":
		return newStep(Bad, "kept: Lambda refused the invocation")
	case m.Reason == journal.FunctionFailed && len(m.Messages) > 1:
		return newStep(Warning, "kept: the whole batch of %d fails together", len(m.Messages))
	case m.Reason == journal.BadResponse:
		return newStep(Bad, "kept with the whole batch, for a malformed response: %s", m.Detail)
	case m.Reason == journal.PartialFailure && failed:
		return newStep(Bad, "kept: listed in batchItemFailures")
	case m.Reason == journal.FailuresIgnored && failed:
		return newStep(Bad, "LOST: listed as failed, but %s", m.Detail)
	}
	return Step{}
}
