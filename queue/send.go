package queue

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"math/rand/v2"
	"strings"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/internal/base/uuid4"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/store/storage"
)

// MaxMessageSize is the largest message, and the largest batch, in bytes.
const MaxMessageSize = 1 << 20

// Sent is a queue's answer to a message. For a FIFO duplicate it has the ID
// and the SequenceNumber that the original got.
type Sent struct {
	ID             string
	MD5OfBody      string
	SequenceNumber string // FIFO only
	Duplicate      bool   // a FIFO queue had seen the deduplication id, and dropped the message
}

// Send is SendMessage.
func (q *Queue) Send(ctx context.Context, m Message) (sent Sent, err error) {
	accepted, err := q.accept(m)
	if err != nil {
		return sent, err
	}
	err = q.do(ctx, func() error {
		sent = q.send(accepted, "")
		return nil
	})
	return sent, err
}

// SendAll sends any number of messages in one transaction. If one is refused,
// none is sent, and the error is a [*MessageError].
func (q *Queue) SendAll(ctx context.Context, messages []Message) (_ []Sent, err error) {
	accepted := make([]*content, len(messages))
	for i, m := range messages {
		if accepted[i], err = q.accept(m); err != nil {
			return nil, &MessageError{Index: i, Err: err}
		}
	}
	return q.sendEach(ctx, accepted)
}

// Check returns the error that Send would refuse m with, and sends nothing.
func (q *Queue) Check(m Message) error { return q.check(&m) }

// SendBatch is SendMessageBatch. Entry i was sent if failed[i] is nil.
func (q *Queue) SendBatch(ctx context.Context, entries []Entry[Message]) (sent []Sent, failed []error, err error) {
	if err := checkBatch("SendMessageBatch", entries); err != nil {
		return nil, nil, err
	}
	settings, total := q.Settings(), 0
	for _, entry := range entries {
		total += entry.Input.size()
		if err := settings.checkRequiredIDs(&entry.Input, awserr.InvalidParameterValue); err != nil {
			return nil, nil, err
		}
	}
	if total > MaxMessageSize {
		return nil, nil, awserr.New(BatchRequestTooLong,
			"Batch requests cannot be longer than %d bytes. You have sent %d bytes.", MaxMessageSize, total)
	}
	accepted, failed := make([]*content, len(entries)), make([]error, len(entries))
	for i, entry := range entries {
		switch m := entry.Input; {
		case m.Body == "":
			failed[i] = awserr.New(emptyValue, "No Value Found for SendMessageBatchRequestEntry.%d.MessageBody.", i+1)
		case m.size() > settings.MaximumMessageSize:
			failed[i] = settings.tooLarge("cannot be validated")
		default:
			accepted[i], failed[i] = q.accept(m)
		}
	}
	sent, err = q.sendEach(ctx, accepted)
	return sent, failed, err
}

func (q *Queue) sendEach(ctx context.Context, accepted []*content) ([]Sent, error) {
	sent := make([]Sent, len(accepted))
	err := q.do(ctx, func() error {
		for i, m := range accepted {
			if m != nil {
				sent[i] = q.send(m, "")
			}
		}
		return nil
	})
	return sent, err
}

// check finds what is wrong with a message, and gives it the attributes that a
// receiver will see.
func (q *Queue) check(m *Message) (err error) {
	settings := q.Settings()
	if m.Body == "" {
		return awserr.Missing("MessageBody")
	}
	if m.size() > settings.MaximumMessageSize {
		return settings.tooLarge("are invalid")
	}
	if err := cmp.Or(checkBody(m.Body), settings.checkRequiredIDs(m, awserr.MissingParameter), q.checkDelayAndIDs(m)); err != nil {
		return err
	}
	m.Attributes, err = m.Attributes.accepted()
	return err
}

// accept checks a message, and returns it in the form in which it is kept.
func (q *Queue) accept(m Message) (*content, error) {
	if err := q.check(&m); err != nil {
		return nil, err
	}
	if q.fifo && m.DeduplicationID == "" {
		sum := sha256.Sum256([]byte(m.Body))
		m.DeduplicationID = hex.EncodeToString(sum[:])
	}
	return &content{m, md5Of(m.Body)}, nil
}

func (s *Settings) tooLarge(phrase string) error {
	return awserr.Invalid("One or more parameters %s. Reason: Message must be shorter than %d bytes.", phrase, s.MaximumMessageSize)
}

func (s *Settings) checkRequiredIDs(m *Message, noGroupCode awserr.Code) error {
	switch {
	case s.FIFO && m.GroupID == "":
		return awserr.New(noGroupCode, "%v", awserr.Missing("MessageGroupId"))
	case s.FIFO && m.DeduplicationID == "" && !s.ContentBasedDeduplication:
		return awserr.Invalid("The queue should either have ContentBasedDeduplication enabled " +
			"or MessageDeduplicationId provided explicitly")
	}
	return nil
}

func (q *Queue) checkDelayAndIDs(m *Message) error {
	const wrongType = "The request include parameter that is not valid for this queue type."
	if m.GroupID != "" {
		if err := CheckToken("MessageGroupId", m.GroupID); err != nil {
			return err
		}
	}
	switch {
	case m.Delay != nil && !limits.Delay.Has(*m.Delay):
		return awserr.InvalidValue("DelaySeconds", seconds(*m.Delay), "DelaySeconds must be >= 0 and <= 900.")
	case m.Delay != nil && *m.Delay > 0 && q.fifo:
		return awserr.InvalidValue("DelaySeconds", seconds(*m.Delay), wrongType)
	case m.DeduplicationID == "":
		return nil
	case !q.fifo:
		return awserr.InvalidValue("MessageDeduplicationId", m.DeduplicationID, wrongType)
	}
	return CheckToken("MessageDeduplicationId", m.DeduplicationID)
}

// send queues an accepted message, unless it is a duplicate. If id is empty, it gets a new one.
func (q *Queue) send(c *content, id string) Sent {
	c.TraceHeader = cmp.Or(c.TraceHeader, q.service.op.actor.TraceHeader)
	if !q.fifo {
		return Sent{ID: q.enqueue(c, id).ID, MD5OfBody: c.Digest}
	}
	key := q.deduplicationKey(&c.Message)
	d, duplicate := q.deduplications.Get(key)
	if duplicate {
		q.record(journal.Event{Kind: journal.Deduplicated}, journal.Message{ID: d.MessageID, Group: c.GroupID})
	} else {
		m := q.enqueue(c, id)
		d = &deduplication{Key: m.Key, ID: key.id, Group: key.group, MessageID: m.ID}
		q.remember(d, m.SentAt)
		q.storeDeduplication(d)
	}
	return Sent{ID: d.MessageID, MD5OfBody: c.Digest, SequenceNumber: q.sequenceNumber(d.Key), Duplicate: duplicate}
}

func (q *Queue) enqueue(c *content, id string) *message {
	s, event := q.service, journal.Event{Kind: journal.Sent}
	if id != "" {
		event.Reason = journal.Replayed
		q.sends++ // or the same seed would give its id to the next message
	}
	for id == "" || s.ids[id] {
		id = q.newMessageID()
	}
	if s.ids != nil {
		s.ids[id] = true
	}
	key, now, delay := s.next(), s.op.now, q.Settings().Delay
	if c.Delay != nil && !q.fifo { // on FIFO, even an explicit 0 leaves the queue's delay
		delay = *c.Delay
	}
	c.Delay = nil
	m := &message{state: state{
		Key: key, Queue: q.key, ID: id, Sequence: key, Order: key, Size: int32(c.size()),
		SentAt: now, ArrivedAt: now, VisibleAt: now + int64(delay), Group: c.GroupID,
	}}
	if delay > 0 {
		m.Phase = delayed
	}
	if q.shouldCache(m) {
		s.cache(m, c)
	}
	q.insert(m)
	s.write(storage.Row{Kind: storage.Messages, Key: key, Value: &m.state, New: true})
	s.write(storage.Row{Kind: storage.Contents, Key: key, Value: c, New: true})

	ref := m.refWithDeadline()
	ref.Body, ref.Size = c.Body, int(m.Size)
	if len(ref.Body) > journal.MaxBody {
		// Without the clone, a subscriber that keeps Body would keep the whole body in memory.
		ref.Body, ref.WholeBody = strings.Clone(strings.ToValidUTF8(ref.Body[:journal.MaxBody], "")), c.Body
	}
	q.record(event, ref)
	return m
}

// newMessageID returns a version 4 UUID that depends only on the seed, the
// queue and how many messages it has been sent, so that the same seed gives the same ids.
func (q *Queue) newMessageID() string {
	const spread = 0x9E3779B97F4A7C15 // It is odd, so different numbers give different products.
	s := q.service
	q.sends++
	var random rand.PCG
	random.Seed(s.seed+q.key*spread, (s.epoch+q.sends)*spread)
	return uuid4.From(random.Uint64(), random.Uint64())
}
