package topic

import (
	"context"

	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/journal"
)

// A DeliveryError says why a queue does not take a topic's messages. Its Reason is
// [journal.NoPolicy] or [journal.ManagedKey], or is empty if its Err is SQS's own
// refusal, as of a missing queue or a message that is too large.
type DeliveryError = delivery.Error

func (t *Topic) source() delivery.Source { return delivery.Source{ARN: t.arn, Account: t.id.Account} }

// deliver gives each subscription the notifications that it wants, and marks
// those that none wants. It fails only if the store does.
func (t *Topic) deliver(ctx context.Context, settings *settings, notifications []notification) error {
	for i := range notifications {
		notifications[i].Unmatched = true
	}
	for _, sub := range t.subscribers() {
		var items []*delivery.Item
		for i := range notifications {
			if n := &notifications[i]; sub.matchesFilter(&n.Message) {
				n.Unmatched = false
				items = append(items, &delivery.Item{Message: t.render(n, sub, settings), Original: n.original()})
			}
		}
		route := delivery.Route{From: t.source(), To: sub.Queue, DeadLetter: sub.deadLetter}
		if err := t.service.sender.Send(ctx, route, items...); err != nil {
			return err
		}
	}
	var unmatched []journal.Message
	for i := range notifications {
		if n := &notifications[i]; n.Unmatched {
			unmatched = append(unmatched, n.original())
		}
	}
	t.service.sender.RecordUnmatched(ctx, t.source(), unmatched)
	return nil
}

// original returns the message as the journal names it.
func (n *notification) original() journal.Message {
	return journal.Message{ID: n.ID, Group: n.GroupID, Body: n.Body, Size: n.size()}
}

// CheckDelivery returns a [*DeliveryError] if the topic cannot send to a queue.
func (t *Topic) CheckDelivery(queueARN string) error {
	if _, refusal := t.service.sender.Reach(t.source(), queueARN); refusal != nil {
		return refusal
	}
	return nil
}
