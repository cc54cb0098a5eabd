package queue

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/journal"
)

const maxInFlight = 120_000

// ReceiveOptions are the parameters of ReceiveMessage.
type ReceiveOptions struct {
	Max               int            // 1 to MaxBatch
	VisibilityTimeout *time.Duration // nil for the queue's
	Wait              *time.Duration // nil for the queue's; 0 is a short poll
	AttemptID         string         // ReceiveRequestAttemptId, for FIFO
	// Uncommitted returns before the receive is committed, so that several in a row
	// can share a commit. The caller must sync the store before it acts on them.
	Uncommitted bool
}

func (o *ReceiveOptions) check() error {
	switch {
	case o.Max < 1 || o.Max > MaxBatch:
		return awserr.InvalidValue("MaxNumberOfMessages", o.Max, "Must be between 1 and 10, if provided.")
	case !limits.ReceiveWait.Has(*o.Wait):
		return awserr.InvalidValue("WaitTimeSeconds", seconds(*o.Wait), "Must be >= 0 and <= 20, if provided.")
	case !limits.VisibilityTimeout.Has(*o.VisibilityTimeout):
		return awserr.InvalidValue("VisibilityTimeout", seconds(*o.VisibilityTimeout), "Must be >= 0 and <= 43200, if provided.")
	case o.AttemptID != "":
		return CheckToken("ReceiveRequestAttemptId", o.AttemptID)
	}
	return nil
}

// Receive is ReceiveMessage. A long poll returns as soon as it has one message.
// If ctx ends first, it takes none.
func (q *Queue) Receive(ctx context.Context, options ReceiveOptions) ([]Delivery, error) {
	settings := q.Settings()
	options.Wait = cmp.Or(options.Wait, &settings.ReceiveWait)
	options.VisibilityTimeout = cmp.Or(options.VisibilityTimeout, &settings.VisibilityTimeout)
	if err := options.check(); err != nil {
		return nil, err
	}
	deliveries, err := q.poll(ctx, &options, *options.Wait == 0)
	if len(deliveries) > 0 || err != nil || *options.Wait == 0 {
		return deliveries, err
	}
	return q.longPoll(ctx, &options)
}

func (q *Queue) longPoll(ctx context.Context, options *ReceiveOptions) (deliveries []Delivery, err error) {
	timedOut, woken := make(chan struct{}), make(chan struct{}, 1)
	defer q.service.clock.AfterWall(*options.Wait, func() { close(timedOut) })()
	cancel := func() {}
	defer func() { cancel() }()
	for last := false; !last && len(deliveries) == 0 && err == nil; {
		// The watches overlap, so that a drain never finds the poll gone.
		cancelPrevious := cancel
		cancel = q.watch(&watcher{ready: func() { woken <- struct{}{} }, longPoll: true})
		cancelPrevious()
		select {
		case <-woken:
		case <-timedOut:
			last = true
		case <-ctx.Done():
		}
		deliveries, err = q.poll(ctx, options, last)
	}
	if awserr.CodeOf(err) == QueueDoesNotExist {
		return nil, nil // the queue was there when the poll began
	}
	return deliveries, err
}

// poll receives without waiting. Only the last poll of a call records that it found
// nothing.
func (q *Queue) poll(ctx context.Context, options *ReceiveOptions, last bool) (deliveries []Delivery, err error) {
	change := func() (err error) {
		short := *options.Wait == 0
		switch {
		case q.canRepeat(options.AttemptID):
			deliveries, err = q.repeat(options)
		case short && !q.fifo && q.counts[inFlight] >= maxInFlight:
			return awserr.New(OverLimit, "The maximum number of in flight messages is reached.")
		case !short || !q.emptyPollStrikes():
			deliveries, err = q.receive(options)
		}
		if last && len(deliveries) == 0 {
			q.record(journal.Event{Kind: journal.ReceivedNothing})
		}
		return err
	}
	if options.Uncommitted {
		q.service.apply(func() { err = q.call(ctx, change) })
	} else {
		err = q.do(ctx, change)
	}
	return deliveries, err
}

// emptyPollStrikes decides the empty-poll fault, which strikes a receive at most once.
func (q *Queue) emptyPollStrikes() bool {
	m := q.next()
	if m == nil || m.missedByPoll {
		return false
	}
	m.missedByPoll = q.service.options.Faults.Strikes(fault.EmptyPoll, m.ID, m.ReceiveCount+1)
	return m.missedByPoll
}

// receive reads each message before it counts a receive, so that damage to one
// costs no other a delivery.
func (q *Queue) receive(options *ReceiveOptions) ([]Delivery, error) {
	taken := make([]readMessage, 0, MaxBatch)
	for m := q.next(); m != nil && len(taken) < options.Max && q.counts[inFlight] < maxInFlight; {
		// A FIFO receive takes all that it can from one group before the next.
		nextInGroup := m.links[inGroup].newer
		switch c, err := q.readInOrder(m); {
		case err != nil:
			return nil, err
		case c == nil: // It was damaged, and has been set aside.
		case !q.divertIfExhausted(m) && q.markReceived(m, *options.VisibilityTimeout):
			taken = append(taken, readMessage{m, c})
		default:
			nextInGroup = nil
		}
		if m = nextInGroup; !m.deliverable() {
			m = q.next()
		}
	}
	q.noteAttempt(options.AttemptID, taken)
	return q.deliver(taken), nil
}

// readMessage is a message with its content, which may not be in the cache.
type readMessage struct {
	message *message
	content *content
}

// markReceived counts a receive and hides the message. It reports false if a fault
// gave the message to a poll that nobody waits for.
func (q *Queue) markReceived(m *message, timeout time.Duration) bool {
	now, faults := q.service.op.now, q.service.options.Faults
	m.ReceiveCount++
	m.ReceivedAt, m.FirstReceivedAt, m.missedByPoll = now, cmp.Or(m.FirstReceivedAt, now), false

	event := journal.Event{Kind: journal.Received}
	abandoned := faults.Strikes(fault.AbandonedPoll, m.ID, m.ReceiveCount)
	if abandoned {
		event.Reason, event.Detail = journal.Fault, string(fault.AbandonedPoll)
	} else if q.duplicateStrikes(m.ID, m.ReceiveCount) {
		event.Reason, event.Detail, timeout = journal.Fault, string(fault.Duplicate), 0
	}
	m.receivedOutside = !abandoned && q.service.op.isOutside()
	q.hide(m, now+int64(timeout))
	q.record(event, m.refWithDeadline())
	return !abandoned
}

// duplicateStrikes decides the duplicate fault: this receive leaves a copy behind,
// which is visible at once and which its handle does not delete.
func (q *Queue) duplicateStrikes(messageID string, receiveCount int) bool {
	return !q.fifo && q.service.options.Faults.Strikes(fault.Duplicate, messageID, receiveCount)
}

// deliver describes messages that are in flight, with their receipt handles.
func (q *Queue) deliver(taken []readMessage) []Delivery {
	if len(taken) == 0 {
		return nil
	}
	deliveries := make([]Delivery, len(taken))
	for i, t := range taken {
		m := t.message
		deliveries[i] = q.delivery(m, t.content)
		deliveries[i].ReceiptHandle = q.encodeReceipt(receipt{m.ID, m.Sequence, m.ReceiveCount})
	}
	return deliveries
}

// delivery returns a message as a receiver would see it, without a receipt handle.
func (q *Queue) delivery(m *message, c *content) Delivery {
	d := Delivery{
		Message: c.Message, MD5OfBody: c.Digest, ID: m.ID, SequenceNumber: q.sequenceNumber(m.Sequence),
		DeadLetterSource: m.deadLetterSource(), ReceiveCount: m.ReceiveCount,
		SentAt: toTime(m.SentAt), FirstReceivedAt: toTime(m.FirstReceivedAt), VisibleAt: toTime(m.VisibleAt),
	}
	d.GroupID, d.SenderID = m.Group, cmp.Or(d.SenderID, q.id.Account)
	if q.fifo && m.DeadLetterSource != nil {
		d.DeduplicationID = m.ID
	}
	return d
}

// attempted is a message as a receive attempt left it.
type attempted struct {
	*message
	order uint64
}

func (q *Queue) noteAttempt(id string, taken []readMessage) {
	if !q.fifo || id == "" || len(taken) == 0 {
		return
	}
	attempt := make([]attempted, len(taken))
	for i, t := range taken {
		attempt[i] = attempted{t.message, t.message.Order}
	}
	q.attempts.Put(id, attempt, q.service.op.now+int64(limits.DeduplicationInterval))
}

// canRepeat reports whether the messages of a receive attempt are all as it left them.
func (q *Queue) canRepeat(id string) bool {
	attempt, _ := q.attempts.Get(id)
	return len(attempt) > 0 && !slices.ContainsFunc(attempt, func(a attempted) bool {
		return q.message(a.Sequence) != a.message || a.Order != a.order
	})
}

// repeat gives an attempt's messages again, with the same handles and a fresh timeout.
func (q *Queue) repeat(options *ReceiveOptions) ([]Delivery, error) {
	var taken []readMessage
	attempt, _ := q.attempts.Get(options.AttemptID)
	for _, a := range attempt {
		c, err := q.readInOrder(a.message)
		if err != nil {
			return nil, err
		}
		if c == nil {
			continue
		}
		q.hide(a.message, q.service.op.now+int64(*options.VisibilityTimeout))
		q.record(journal.Event{Kind: journal.VisibilityChanged}, a.refWithDeadline())
		taken = append(taken, readMessage{a.message, c})
	}
	q.noteAttempt(options.AttemptID, taken)
	return q.deliver(taken), nil
}
