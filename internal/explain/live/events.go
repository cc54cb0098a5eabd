package live

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/explain/trace"
	"github.com/sluice/sluice/journal"
)

// print writes the lines of one event.
func (p *Printer) print(e *journal.Event) {
	switch e.Kind {
	case journal.Sent:
		p.remember(e.Messages)
		p.line(e.Time, prose.Cyan, "sent", p.name(e.Messages)+" to "+arn.Name(e.Queue))
	case journal.InvocationStarted:
		p.started(e)
	case journal.InvocationEnded:
		p.finished(e)
	case journal.BatchAnswered:
		p.answered(e)
	case journal.Received:
		if e.Reason == journal.Fault {
			p.linePerMessage(e, e.Messages, prose.Yellow, "fault", e.Detail)
		}
	case journal.DeleteMissed:
		if e.Reason != journal.MessageGone {
			p.linePerMessage(e, e.Messages, prose.Yellow, "not deleted", cmp.Or(e.Detail, "its receipt handle has expired"))
		}
	case journal.VisibilityChanged:
		if e.Function != "" {
			p.line(e.Time, prose.Faint, "heartbeat", p.name(e.Messages)+"  hidden for "+prose.Duration(e.Messages[0].VisibleAt.Sub(e.Time))+" more")
		}
	case journal.DeadLettered:
		p.linePerMessage(e, e.Messages, prose.Red, "dead-lettered", fmt.Sprintf("to %s after %s",
			arn.Name(e.Target), prose.Count(e.Messages[0].ReceiveCount, "receive")))
	case journal.GivenUp:
		p.linePerMessage(e, e.Messages, prose.Red, "given up", "after "+prose.Count(e.Messages[0].ReceiveCount, "receive")+", with no dead-letter queue")
	case journal.Filtered:
		p.linePerMessage(e, e.Messages, prose.Faint, "filtered", "matches no filter, so it is deleted")
	case journal.RetentionExpired:
		p.linePerMessage(e, e.Messages, prose.Red, "expired", "older than the retention period of "+arn.Name(e.Queue))
	case journal.Damaged:
		p.linePerMessage(e, e.Messages, prose.Red, "damaged", "set aside from "+arn.Name(e.Queue)+": "+plain.Line(e.Detail, 200))
	case journal.Deduplicated:
		p.linePerMessage(e, e.Messages, prose.Yellow, "deduplicated", "sent again, and "+arn.Name(e.Queue)+" dropped the copy")
	case journal.DeliveryDenied:
		p.remember(e.Messages)
		p.linePerMessage(e, e.Messages, prose.Red, "not delivered", fmt.Sprintf("from %s to %s: %s", arn.Short(e.Target), arn.Short(e.Queue), plain.Line(e.Detail, 300)))
	case journal.CallMade:
		style := prose.Faint
		if e.Call.Late {
			style = prose.Yellow
		}
		p.line(e.Time, style, "called", p.invocation(e)+"  "+plain.Line(trace.DescribeCall(e.Call), 300))
	case journal.CallRefused:
		p.line(e.Time, prose.Yellow, "refused", fmt.Sprintf("%s  called %s, which sluice does not run; see --forward", p.invocation(e), plain.Line(e.Detail, 80)))
	case journal.Throttled:
		p.line(e.Time, prose.Yellow, "throttled", p.invocation(e))
	case journal.BatchAbandoned:
		p.line(e.Time, prose.Yellow, "abandoned", p.name(e.Messages)+"  throttled until visible again")
	case journal.RecursionStopped:
		p.line(e.Time, prose.Red, "loop stopped", fmt.Sprintf("%s  after %d rounds", p.invocation(e), e.Count))
	case journal.AsyncDropped:
		p.line(e.Time, prose.Red, "given up", p.invocation(e)+"  "+e.Detail)
	case journal.AsyncUndelivered:
		p.line(e.Time, prose.Red, "lost", fmt.Sprintf("%s  %s, its %s, is missing or refused it", p.invocation(e), arn.Name(e.Target), e.Detail))
	case journal.Skipped:
		p.line(e.Time, prose.Faint, "skipped", p.Paint(prose.Faint, prose.Duration(e.Duration)+" of waiting"))
	}
}

// invocation names a function, with its request id and its messages if it has them.
func (p *Printer) invocation(e *journal.Event) string {
	text := strings.TrimSpace(e.Function + " " + p.Paint(prose.Faint, prose.ShortID(e.RequestID)))
	if len(e.Messages) > 0 {
		text += " with " + p.name(e.Messages)
	}
	return text
}

func (p *Printer) remember(messages []journal.Message) {
	if len(p.bodies) > maxBodies {
		clear(p.bodies)
	}
	for _, m := range messages {
		p.bodies[m.ID] = plain.Line(m.Body, bodyWidth)
	}
}

func (p *Printer) runsOf(e *journal.Event, m *journal.Message) *journal.Runs {
	key := queuedMessage{e.Queue, m.ID}
	if p.runs[key] == nil {
		if len(p.runs) >= maxRuns {
			clear(p.runs)
		}
		p.runs[key] = new(journal.Runs)
	}
	return p.runs[key]
}

func (p *Printer) started(e *journal.Event) {
	p.line(e.Time, prose.Cyan, "invoked", p.invocation(e))
	duplicates := map[journal.Duplicate][]journal.Message{}
	for _, m := range e.Messages {
		kind := p.runsOf(e, &m).Start()
		duplicates[kind] = append(duplicates[kind], m)
	}
	p.linePerMessage(e, duplicates[journal.WhileRunning], prose.Yellow, "duplicate", "an earlier delivery is still running")
	p.linePerMessage(e, duplicates[journal.AfterSuccess], prose.Yellow, "duplicate", "an earlier delivery has succeeded")
}

// warnOfSkew warns, once for each function, that skipped time may have caused a failure.
func (p *Printer) warnOfSkew(e *journal.Event, v *journal.Invocation) {
	if skew := v.Skew(); skew > p.skews[e.Function] {
		p.skews[e.Function] = skew
		p.line(e.Time, prose.Yellow, "clock ahead", p.invocation(&journal.Event{Actor: e.Actor})+"  "+trace.DescribeSkew(skew, v.Offset))
	}
}

func (p *Printer) finished(e *journal.Event) {
	switch v := e.Invocation; {
	case v.Outcome != journal.Returned:
		// AWS starts its own messages with the request id, which the line has already.
		reason := strings.TrimPrefix(v.ErrorMessage, "RequestId: "+e.RequestID+" Error: ")
		p.line(e.Time, prose.Red, "failed", p.invocation(e)+"  "+plain.Line(reason, 200))
		p.warnOfSkew(e, v)
	case e.Mapping == "":
		p.line(e.Time, prose.Green, "succeeded", p.invocation(e)+" in "+prose.Duration(v.Duration))
	default:
		p.ended[e.RequestID] = v
	}
}

func (p *Printer) answered(e *journal.Event) {
	for i := range e.Messages {
		p.runsOf(e, &e.Messages[i]).Answer(e, &e.Messages[i])
	}
	v := p.ended[e.RequestID]
	delete(p.ended, e.RequestID)
	if v == nil {
		return // the invocation failed as a whole, which has been printed
	}
	var succeeded, failed []journal.Message
	for _, m := range e.Messages {
		if m.Failed {
			failed = append(failed, m)
		} else {
			succeeded = append(succeeded, m)
		}
	}
	if len(succeeded) > 0 {
		p.line(e.Time, prose.Green, "succeeded", p.name(succeeded)+" in "+prose.Duration(v.Duration))
	}
	switch e.Reason {
	case journal.BadResponse:
		p.line(e.Time, prose.Red, "failed", p.name(failed)+"  "+plain.Line(e.Detail, 200))
	case journal.FailuresIgnored:
		p.linePerMessage(e, failed, prose.Red, "lost", "listed as failed and deleted anyway: "+plain.Line(e.Detail, 200))
	default:
		p.linePerMessage(e, failed, prose.Yellow, "failed", "listed in batchItemFailures")
	}
	if len(failed) > 0 {
		p.warnOfSkew(e, v)
	}
}
