// Package delivery sends to a queue on behalf of a topic, a bucket or a rule.
//
// Those services do not tell their caller when a destination refuses a message.
// The message goes to a dead-letter queue, if there is one, and the journal
// records [journal.DeliveryDenied].
package delivery

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
)

// managedKey is the KMS key that AWS manages for SQS. Its key policy cannot be
// changed, and does not let other services use it.
const managedKey = "alias/aws/sqs"

// Source is the topic, bucket or rule that a message comes from.
type Source struct {
	ARN, Account string
	// HasRole says that the source sends as a role, and not as its service. A role
	// needs nothing of a destination's policy or key, and its own policy is not checked.
	HasRole bool
}

// Caller returns the source as a destination's policy sees it.
func (s Source) Caller() queue.Caller {
	return queue.Caller{Service: arn.Principal(s.ARN), Context: map[string]string{
		"aws:SourceArn": s.ARN, "aws:SourceAccount": s.Account, "aws:SecureTransport": "true",
	}}
}

// Route says where messages come from and where they go.
type Route struct {
	From       Source
	To         string // an ARN
	DeadLetter string // a queue's ARN, or empty
}

// An Error says why a destination does not take a message.
type Error struct {
	// Reason is [journal.NoPolicy] or [journal.ManagedKey]. It is empty if Err is
	// the destination's own refusal, as of a missing queue or a message that is too large.
	Reason journal.Reason
	Err    error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Item is one message on its way to one destination.
type Item struct {
	Message queue.Message
	// Original is the message as its source knows it, for the journal.
	Original journal.Message
	// DeadLetter, if not nil, returns what a dead-letter queue gets in place of Message.
	DeadLetter func(cause *Error) queue.Message

	queuedAs string // its id in the queue that took it
	refusal  *Error // from the last queue that was tried
}

// Sender delivers to queues. Only Journal may be nil.
type Sender struct {
	Clock   *clock.Clock
	Queues  *queue.Service
	Journal *journal.Journal
	Logger  *slog.Logger
}

// Reach returns a queue if the source may send to it. AWS requires the queue's
// policy to allow that even within one account.
func (s *Sender) Reach(from Source, queueARN string) (*queue.Queue, *Error) {
	q, err := s.Queues.Find(queueARN)
	if err != nil {
		return nil, &Error{Err: err}
	}
	if from.HasRole {
		return q, nil
	}
	caller := from.Caller()
	// The other error of Admit is a throttle, which AWS retries until it is through.
	if awserr.CodeOf(q.Admit(caller, "SendMessage")) == awserr.AccessDenied {
		return nil, &Error{journal.NoPolicy,
			fmt.Errorf("the queue's policy must allow sqs:SendMessage to %s for %s", caller.Service, from.ARN)}
	}
	if key := q.Settings().KMSKeyID; key == managedKey || strings.HasSuffix(key, ":"+managedKey) {
		return nil, &Error{journal.ManagedKey,
			fmt.Errorf("the queue is encrypted with the KMS key %s, which other services cannot use; "+
				"use SqsManagedSseEnabled, or a customer managed key that allows %s", managedKey, caller.Service)}
	}
	return q, nil
}

// Send gives items to the route's queue, and gives up on those that it refuses,
// since AWS does not retry a refusal. It fails only if the store does.
func (s *Sender) Send(ctx context.Context, route Route, items ...*Item) error {
	refused, err := s.offer(ctx, route.From, route.To, items)
	for err == nil && len(refused) > 0 {
		n := 1 // neighbours with one cause share an event
		for n < len(refused) && refused[n].refusal.Error() == refused[0].refusal.Error() {
			n++
		}
		err = s.GiveUp(ctx, route, refused[0].refusal, refused[:n]...)
		refused = refused[n:]
	}
	return err
}

// offer sends items to a queue, and returns those that it refused.
func (s *Sender) offer(ctx context.Context, from Source, queueARN string, items []*Item) (refused []*Item, err error) {
	if len(items) == 0 {
		return nil, nil
	}
	refuseAll := func(refusal *Error) ([]*Item, error) {
		for _, item := range items {
			item.refusal = refusal
		}
		return items, nil
	}
	q, refusal := s.Reach(from, queueARN)
	if refusal != nil {
		return refuseAll(refusal)
	}
	var accepted []*Item
	var messages []queue.Message
	for _, item := range items {
		if err := q.Check(item.Message); err != nil {
			item.refusal, refused = &Error{Err: err}, append(refused, item)
		} else {
			accepted, messages = append(accepted, item), append(messages, item.Message)
		}
	}
	sent, err := q.SendAll(ctx, messages)
	if awserr.CodeOf(err) != "" { // the queue was changed or deleted meanwhile
		return refuseAll(&Error{Err: err})
	}
	if err != nil {
		return nil, err
	}
	for i, item := range accepted {
		item.queuedAs = sent[i].ID
	}
	return refused, nil
}

// GiveUp passes items that were refused for one cause to the route's dead-letter
// queue, if it has one, and records what became of them.
func (s *Sender) GiveUp(ctx context.Context, route Route, cause *Error, items ...*Item) error {
	e := journal.Event{
		Kind: journal.DeliveryDenied, Time: s.Clock.Now(), Actor: journal.ActorOf(ctx),
		Queue: route.To, Target: route.From.ARN, Reason: cause.Reason, Detail: cause.Error(),
	}
	if route.DeadLetter != "" {
		for _, item := range items {
			if item.DeadLetter != nil {
				item.Message = item.DeadLetter(cause)
			}
		}
		route.From.HasRole = false // a role does not cover the dead-letter queue
		lost, err := s.offer(ctx, route.From, route.DeadLetter, items)
		if err != nil {
			return err
		}
		if len(lost) > 0 {
			e.Detail += fmt.Sprintf("; the dead-letter queue %s refused too: %v", arn.Name(route.DeadLetter), lost[0].refusal)
		}
	}
	for _, item := range items {
		m := withShortBody(item.Original)
		m.NewID = item.queuedAs
		e.Messages = append(e.Messages, m)
	}
	s.Journal.Record(e)
	s.Logger.Warn("a message could not be delivered",
		"from", arn.Name(route.From.ARN), "to", arn.Name(route.To), "messages", len(items), "reason", e.Detail)
	return nil
}

// RecordUnmatched records messages that a source had no destination for.
func (s *Sender) RecordUnmatched(ctx context.Context, from Source, messages []journal.Message) {
	if len(messages) == 0 {
		return
	}
	e := journal.Event{Kind: journal.Unmatched, Time: s.Clock.Now(), Actor: journal.ActorOf(ctx), Target: from.ARN}
	for _, m := range messages {
		e.Messages = append(e.Messages, withShortBody(m))
	}
	s.Journal.Record(e)
}

// withShortBody cuts a message's body to what the journal keeps. The body is cloned,
// or a subscriber that keeps its start would keep all of it.
func withShortBody(m journal.Message) journal.Message {
	m.Body = strings.Clone(strings.ToValidUTF8(m.Body[:min(len(m.Body), journal.MaxBody)], ""))
	return m
}
