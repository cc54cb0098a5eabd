package queue

import (
	"context"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/journal"
)

// Discard removes a message by its id, whatever its phase. SQS has no such
// call: it is for a person who has peeked, and so has no receipt handle. It
// looks from the oldest message on.
func (q *Queue) Discard(ctx context.Context, id string) error {
	return q.do(ctx, func() error {
		for m := q.all.oldest; m != nil; m = m.links[inQueue].newer {
			if m.ID == id {
				q.record(journal.Event{Kind: journal.Discarded}, m.ref())
				q.drop(m)
				return nil
			}
		}
		return awserr.New(awserr.ResourceNotFound, "%s has no message %q; it may have been deleted or moved", q.id.Name, id)
	})
}
