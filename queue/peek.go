package queue

import (
	"context"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/search"
	"github.com/sluice/sluice/journal"
)

// Phase is where a message stands in its queue.
type Phase string

// The phases of a message.
const (
	Visible  Phase = "visible"
	InFlight Phase = "in-flight"
	Delayed  Phase = "delayed"
)

var phaseNames = [phases]Phase{visible: Visible, inFlight: InFlight, delayed: Delayed}

// PeekOptions choose the messages to look at.
type PeekOptions struct {
	After    uint64 // the cursor that the last call returned
	Max      int
	Phase    Phase  // "" for any
	Contains string // text in the body, the id or the group, whatever its case and white space
}

// Peeked is a message that was looked at. It has no receipt handle.
type Peeked struct {
	Delivery
	Phase Phase
	// Behind is how many messages of its FIFO group wait behind it, if it is the first.
	Behind int
}

// One call's work is bounded, so that a search never holds up the queues for more than
// a few milliseconds. The unit is the cost of skipping a message that is in memory.
const (
	peekBudget    = 100_000
	storeReadCost = 200
	bytesPerUnit  = 32
)

// Peek lists messages in the order of their arrival. It changes nothing, except that
// it sets aside a message whose stored body is damaged. Call it again with next as
// After until next is 0; a call may find none before then.
func (q *Queue) Peek(options PeekOptions) (found []Peeked, next uint64, err error) {
	text := search.New(options.Contains)
	q.view(func() {
		following, cost := q.after(options.After), 0
		for following != nil && len(found) < options.Max && cost < peekBudget {
			m := following
			following, next, cost = m.links[inQueue].newer, m.Sequence, cost+1
			if options.Phase != "" && options.Phase != phaseNames[m.Phase] {
				continue
			}
			cost += int(m.Size) / bytesPerUnit
			if m.content == nil {
				cost += storeReadCost
			}
			var c *content
			if c, err = q.read(m); err != nil {
				return
			}
			if c != nil && (text.In(c.Body) || text.In(m.ID) || text.In(m.Group)) {
				found = append(found, peeked(m, q.delivery(m, c)))
			}
		}
		if following == nil {
			next = 0
		}
	})
	return found, next, err
}

func peeked(m *message, d Delivery) Peeked {
	p := Peeked{Delivery: d, Phase: phaseNames[m.Phase]}
	if m.group.all.oldest == m {
		p.Behind = countsOf(m.group.counts).Total() - 1
	}
	return p
}

// after returns the first message that arrived after the one with a sequence.
func (q *Queue) after(sequence uint64) *message {
	if m := q.message(sequence); m != nil {
		return m.links[inQueue].newer
	}
	m := q.all.oldest // That message is gone, and most likely so are the older ones.
	for m != nil && m.Sequence < sequence {
		m = m.links[inQueue].newer
	}
	return m
}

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
