package queue

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/journal"
)

// RedrivePolicy says where a message goes once it has been received too often.
type RedrivePolicy struct {
	DeadLetterTargetARN string `json:"deadLetterTargetArn"`
	MaxReceiveCount     int    `json:"maxReceiveCount"`
}

// String returns the policy as the attribute RedrivePolicy, or "" for the zero policy.
func (p RedrivePolicy) String() string { return attributeJSON(p, p == RedrivePolicy{}) }

// attributeJSON writes compact JSON with sorted keys. Otherwise Terraform would see a change in every plan.
func attributeJSON(policy any, unset bool) string {
	if unset {
		return ""
	}
	text, _ := json.Marshal(policy) // strings and numbers only
	return string(text)
}

func parseRedrivePolicy(text string) (p RedrivePolicy, err error) {
	if text == "" {
		return p, nil
	}
	refuse := func(format string, args ...any) (RedrivePolicy, error) {
		return RedrivePolicy{}, awserr.InvalidValue("RedrivePolicy", text, fmt.Sprintf(format, args...))
	}
	var fields map[string]json.RawMessage // A struct would accept keys in the wrong case.
	if json.Unmarshal([]byte(text), &fields) != nil {
		return refuse("Redrive policy is not a valid JSON map.")
	}
	for _, key := range []string{"deadLetterTargetArn", "maxReceiveCount"} {
		if fields[key] == nil {
			return refuse("Redrive policy does not contain mandatory attribute: %s.", key)
		}
	}
	if len(fields) > 2 {
		return refuse("Only following attributes are supported: [deadLetterTargetArn, maxReceiveCount].")
	}
	count := strings.Trim(string(fields["maxReceiveCount"]), `"`)
	if p.MaxReceiveCount, err = strconv.Atoi(count); err != nil || !limits.MaxReceiveCount.Has(p.MaxReceiveCount) {
		return refuse("Invalid value for maxReceiveCount: %s, valid values are from 1 to 1000 both inclusive.", count)
	}
	if json.Unmarshal(fields["deadLetterTargetArn"], &p.DeadLetterTargetARN) != nil || p.DeadLetterTargetARN == "" {
		return refuse("Invalid value for deadLetterTargetArn.")
	}
	return p, nil
}

// RedriveAllowPolicy says which queues may name this one as their dead-letter queue.
type RedriveAllowPolicy struct {
	Permission      string   `json:"redrivePermission"` // allowAll, denyAll, byQueue, or "" if unset
	SourceQueueARNs []string `json:"sourceQueueArns,omitempty"`
}

func parseRedriveAllowPolicy(text string) (p RedriveAllowPolicy, err error) {
	if text == "" {
		return p, nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	reason := ""
	switch {
	case !json.Valid([]byte(text)) || decoder.Decode(&p) != nil:
		reason = "Redrive allow policy is not a valid JSON map of redrivePermission and sourceQueueArns."
	case !slices.Contains([]string{"allowAll", "denyAll", "byQueue"}, p.Permission):
		reason = "Invalid value for redrivePermission, valid values are allowAll, denyAll and byQueue."
	case (p.Permission == "byQueue") != (len(p.SourceQueueARNs) > 0) || len(p.SourceQueueARNs) > 10:
		reason = "sourceQueueArns takes 1 to 10 queues, and only when redrivePermission is byQueue."
	default:
		return p, nil
	}
	return p, awserr.InvalidValue("RedriveAllowPolicy", text, reason)
}

func (p RedriveAllowPolicy) allows(sourceARN string) bool {
	return p.Permission != "denyAll" && (p.Permission != "byQueue" || slices.Contains(p.SourceQueueARNs, sourceARN))
}

// checkTarget returns an error unless q may use the policy's dead-letter queue.
func (q *Queue) checkTarget(p RedrivePolicy) error {
	target := q.service.queues[p.DeadLetterTargetARN]
	reason := ""
	switch a, _ := arn.Parse(p.DeadLetterTargetARN); {
	case p == RedrivePolicy{}:
		return nil
	case target == nil:
		reason = "Dead letter target does not exist."
	case a.Region != q.id.Region || a.Account != q.id.Account:
		reason = "Dead-letter target must be in the same region and account as the source."
	case target.fifo != q.fifo:
		reason = "Dead-letter queue must be same type of queue as the source.."
	case !target.Settings().RedriveAllow.allows(q.arn):
		reason = fmt.Sprintf("Queue %s does not allow this queue to use it as a dead-letter queue.", target.arn)
	default:
		return nil
	}
	return awserr.InvalidValue("RedrivePolicy", p, reason)
}

// DeadLetterSources returns the queues whose redrive policy names q, sorted.
func (q *Queue) DeadLetterSources() []*Queue {
	return slices.DeleteFunc(q.service.All(), func(source *Queue) bool {
		return source.Settings().Redrive.DeadLetterTargetARN != q.arn
	})
}

// divertIfExhausted dead-letters a message that has used up its receives, or gives it up
// during a drain. It reports whether it did either.
//
// SQS redrives when a receive finds the count used up, not when the last attempt
// fails, so a queue that nobody polls never feeds its dead-letter queue.
func (q *Queue) divertIfExhausted(m *message) bool {
	// The count survives a move. We choose to have each queue deliver the message
	// at least once. Otherwise two queues that name each other would pass it on for ever.
	if m.ReceivedAt == 0 {
		return false
	}
	s, redrive := q.service, q.Settings().Redrive
	target := s.queues[redrive.DeadLetterTargetARN] // if it has gone, the message stays
	switch {
	case target != nil && target != q:
		if m.ReceiveCount < redrive.MaxReceiveCount {
			return false
		}
		q.deadLetter(m, target)
	case s.maxDeliveries > 0 && m.ReceiveCount >= s.maxDeliveries && (s.op.actor.Mapping != "" || s.awaitingConsumers && s.op.isOutside()):
		m.givenUp, q.givenUp = true, append(q.givenUp, m)
		q.reindex(m)
		q.record(journal.Event{Kind: journal.GivenUp}, m.ref())
	default:
		return false
	}
	return true
}

func (q *Queue) deadLetter(m *message, target *Queue) {
	s := q.service
	q.record(journal.Event{Kind: journal.DeadLettered, Target: target.arn}, m.ref())
	q.unlink(m)
	target.catchUp()
	m.Queue, m.DeadLetterSource = target.key, new(q.arn)
	m.Sequence = s.next()
	m.Order, m.ArrivedAt, m.VisibleAt, m.ReceivedAt = m.Sequence, s.op.now, s.op.now, 0
	target.insert(m)
	target.setPhase(m, visible)
}

// GiveUpAfter stops mappings from receiving a message that has been received n
// times and has no dead-letter queue to go to, until undo is called. The message
// stays in its queue, and holds up its FIFO group. It lets a drain end. During
// [Service.AwaitConsumers] it stops outside consumers too.
func (s *Service) GiveUpAfter(n int) (undo func()) {
	s.apply(func() { s.maxDeliveries = n })
	return func() {
		s.apply(func() {
			s.maxDeliveries = 0
			for _, q := range s.queues {
				q.catchUp()
				for _, m := range q.givenUp {
					if m.givenUp { // unless it has been deleted since
						m.givenUp = false
						q.reindex(m)
					}
				}
				q.givenUp = nil
			}
		})
	}
}
