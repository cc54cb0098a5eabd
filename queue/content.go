package queue

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/internal/codec"
)

// describe returns messages as a receiver would see them, but for their receipt
// handles. Content that is not in memory is read from the store, all at once.
func (q *Queue) describe(messages ...*message) (described []Delivery, err error) {
	var keys []uint64
	for _, m := range messages {
		if m.content == nil {
			keys = append(keys, m.Key)
		}
	}
	var stored [][]byte
	if len(keys) > 0 {
		if stored, err = q.service.options.Store.Values(catalog.Contents, keys); err != nil {
			return nil, fmt.Errorf("read messages of queue %s: %w", q.id.Name, err)
		}
	}
	described = slices.Grow(described, len(messages))[:len(messages)]
	for i, m := range messages {
		d := &described[i]
		*d = Delivery{
			ID: m.ID, SequenceNumber: q.sequenceNumber(m.Sequence),
			DeadLetterSource: m.DeadLetterSource, ReceiveCount: m.ReceiveCount,
			SentAt: toTime(m.SentAt), FirstReceivedAt: toTime(m.FirstReceivedAt), VisibleAt: toTime(m.VisibleAt),
		}
		if m.content != nil {
			d.Message = *m.content
		} else if err, stored = codec.Decode(stored[0], &d.Message), stored[1:]; err != nil {
			return nil, fmt.Errorf("read message %s of queue %s: %w", m.ID, q.id.Name, err)
		}
		d.GroupID, d.SenderID = m.Group, cmp.Or(d.SenderID, q.id.Account)
		if q.fifo && m.DeadLetterSource != "" {
			d.DeduplicationID = m.ID
		}
	}
	return described, nil
}
