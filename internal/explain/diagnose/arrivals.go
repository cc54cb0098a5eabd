package diagnose

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/journal"
)

// denial is what has been seen of the deliveries from one topic, bucket or rule that one
// destination refused.
type denial struct {
	refused      sample
	deadLettered int // how many went to the dead-letter queue of the subscription or target
	reason       journal.Reason
	detail       string // the latest refusal's message
}

func (s *source) deny(e *journal.Event) {
	d := cmp.Or(s.denials[e.Target], new(denial))
	s.denials[e.Target] = d
	d.reason, d.detail = e.Reason, e.Detail
	for _, m := range e.Messages {
		d.refused.add(m.ID, 1)
		if m.NewID != "" {
			d.deadLettered++
		}
	}
}

// explainDenials reports the deliveries that a queue, a topic or a function has refused.
func (r *report) explainDenials(destinationARN string, s *source) {
	for _, sourceARN := range slices.Sorted(maps.Keys(s.denials)) {
		d := s.denials[sourceARN]
		origin := "sent by the " + kindOf(sourceARN)
		if kindOf(sourceARN) == "topic" {
			origin = "published to"
		}
		r.add(subjectID{queue: destinationARN}, Finding{
			Code: finding.DeliveryDenied, Severity: finding.Harm, Messages: d.refused.examples(), Detail: quoted("Last cause", d.detail),
			Summary: sentence("%s %s %s and never reached this %s, though the caller saw no error.",
				messagesWere(d.refused.messages), origin, arn.Short(sourceARN), kindOf(destinationARN)),
			Evidence: []Number{count("lost", d.refused.messages-d.deadLettered), count("dead_lettered", d.deadLettered)},
			Fix:      r.acceptanceFix(destinationARN, Refusal{sourceARN, d.reason}),
		})
	}
}

// checkRefusals reports the sources that a queue would refuse, if it has refused none yet.
func (r *report) checkRefusals(q *Queue) {
	if r.has(q.ARN, finding.DeliveryDenied) {
		return
	}
	for _, refusal := range q.Refusals {
		principal := arn.Principal(refusal.Source)
		cause := "the queue's policy does not allow sqs:SendMessage to " + principal
		if refusal.Reason == journal.ManagedKey {
			cause = principal + " cannot use the queue's KMS key, alias/aws/sqs"
		}
		severity := finding.Risk
		if refusal.Reason == journal.NoPolicy && kindOf(refusal.Source) == "topic" {
			severity = finding.Advice // sluice check promises a warning for this, and not a failure
		}
		r.add(subjectID{queue: q.ARN}, Finding{
			Code: finding.DeliveryDenied, Severity: severity, Evidence: []Number{count("sources", len(q.Refusals))}, Fix: r.acceptanceFix(q.ARN, refusal),
			Summary: sentence("The %s %s cannot deliver to this queue, here or on AWS: %s.", kindOf(refusal.Source), arn.Short(refusal.Source), cause),
		})
	}
}

// acceptanceFix says how to make a destination accept what it refuses.
func (r *report) acceptanceFix(destinationARN string, refusal Refusal) Fix {
	kind, principal := kindOf(destinationARN), arn.Principal(refusal.Source)
	switch refusal.Reason {
	case journal.NoPolicy:
		action := map[string]string{"queue": "sqs:SendMessage", "topic": "sns:Publish", "function": "lambda:InvokeFunction"}[kind]
		return Fix{Setting: "Policy", Text: sentence(
			"Add a statement to the %s's policy that allows %s to %s where aws:SourceArn is %s.", kind, action, principal, refusal.Source)}
	case journal.ManagedKey:
		return Fix{
			Text:    "Encrypt the queue with SQS's own encryption, or with a customer managed key that allows " + principal + ".",
			Setting: "SqsManagedSseEnabled", Value: "true", Command: r.queueOrEmpty(destinationARN).setAttributes("SqsManagedSseEnabled=true"),
		}
	}
	fix := Fix{Text: sentence("Make sure that the %s exists and accepts such a message.", kind)}
	switch kindOf(refusal.Source) {
	case "topic":
		fix.Text += " A RedrivePolicy on the subscription keeps what the queue refuses."
	case "rule":
		fix.Text += " A DeadLetterConfig on the rule's target keeps what is refused."
	}
	return fix
}

var kinds = map[string]string{"sqs": "queue", "sns": "topic", "s3": "bucket", "events": "rule", "lambda": "function"}

// kindOf says what the source or the destination of a delivery is.
func kindOf(resourceARN string) string {
	a, _ := arn.Parse(resourceARN)
	return cmp.Or(kinds[a.Service], "queue")
}

func (r *report) explainDeduplication(queueARN string, s *source) {
	n := s.deduplicatedSends
	if n == 0 {
		return
	}
	f := Finding{
		Code: finding.SendDeduplicated, Severity: finding.Advice, Messages: s.deduplicated.examples(), Evidence: []Number{count("dropped", n)},
		Summary: sentence("%s succeeded and added no message, because the queue had seen the same deduplication id in the last five minutes.", prose.Count(n, "send")),
		Fix:     Fix{Text: "That is correct if the send was a retry. Give each message that must be processed a MessageDeduplicationId of its own."},
	}
	if r.queueOrEmpty(queueARN).ContentBasedDeduplication {
		f.Fix.Text += " Without one, this queue uses a hash of the body, so equal bodies count as one message."
	}
	r.add(subjectID{queue: queueARN}, f)
}
