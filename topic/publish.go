package topic

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/queue"
)

// MaxMessageSize is the largest message, and the largest batch, in bytes, unless
// a topic has the attribute MaximumMessageSize.
const MaxMessageSize = 256 << 10

// Message is what a publisher gives to a topic.
type Message struct {
	Body    string
	Subject string
	// Structure is "json" if Body is an object with a text for each protocol.
	Structure string
	// Attributes may also have the type String.Array, whose value is a JSON list.
	Attributes queue.Attributes
	// GroupID is required on a FIFO topic. On a standard one it names a tenant.
	GroupID string
	// DeduplicationID is required on a FIFO topic, unless that deduplicates by content.
	DeduplicationID string
	// TraceHeader reaches the queues as AWSTraceHeader.
	TraceHeader string
}

// Published is a topic's answer to a message. For a FIFO duplicate it is the
// answer that the original got.
type Published struct {
	ID             string `json:"id"`
	SequenceNumber string `json:"sequence_number"` // FIFO only
	// Duplicate says that the topic dropped the message as a repeat.
	Duplicate bool `json:"-"`
	// Unmatched says that no subscription wanted the message, so no queue got it.
	Unmatched bool `json:"-"`
}

// notification is an accepted message on its way to the queues.
type notification struct {
	Message
	*Published
	at time.Time
}

// Publish sends a message to each subscribed queue whose filter policy it
// matches. As on AWS, it succeeds even if a queue refuses the message.
func (t *Topic) Publish(ctx context.Context, m Message) (Published, error) {
	if err := t.accept(&m); err != nil {
		return Published{}, err
	}
	published, err := t.publish(ctx, []*Message{&m})
	return published[0], err
}

// PublishAll publishes any number of messages. If one is refused, none is
// published, and the error is a [*queue.MessageError].
func (t *Topic) PublishAll(ctx context.Context, messages []Message) ([]Published, error) {
	accepted := make([]*Message, len(messages))
	for i, m := range messages {
		if err := t.accept(&m); err != nil {
			return nil, &queue.MessageError{Index: i, Err: err}
		}
		accepted[i] = &m
	}
	return t.publish(ctx, accepted)
}

// Check returns the error that Publish would refuse m with, and publishes nothing.
func (t *Topic) Check(m Message) error { return t.accept(&m) }

// PublishBatch publishes up to ten messages. Entry i was published if failed[i]
// is nil. As on AWS, one entry's bad attribute, structure or id fails them all.
func (t *Topic) PublishBatch(ctx context.Context, entries []queue.Entry[Message]) (published []Published, failed []error, err error) {
	switch {
	case len(entries) == 0:
		return nil, nil, awserr.New(queue.EmptyBatchRequest, "The batch request doesn't contain any entries.")
	case len(entries) > queue.MaxBatch:
		return nil, nil, awserr.New(TooManyEntriesInBatchRequest, "The batch request contains more entries than permissible.")
	}
	seen, total := map[string]bool{}, 0
	accepted, failed := make([]*Message, len(entries)), make([]error, len(entries))
	for i, entry := range entries {
		m := entry.Input
		total += m.size()
		switch {
		case len(entry.ID) > 80:
			return nil, nil, awserr.New(queue.InvalidBatchEntryID, "The Id of a batch entry in the batch request is too long: %.1000s", entry.ID)
		case !arn.ValidName(entry.ID):
			return nil, nil, awserr.New(queue.InvalidBatchEntryID,
				"The Id of a batch entry in the batch request contains an impermissible character: %s", entry.ID)
		case seen[entry.ID]:
			return nil, nil, awserr.New(queue.BatchEntryIDsNotDistinct, "Two or more batch entries in the request have the same Id.")
		case total > t.settings.Load().maxMessageSize():
			return nil, nil, awserr.New(BatchRequestTooLong, "The length of all the messages put together is more than the limit.")
		}
		seen[entry.ID], failed[i] = true, t.checkEntry(&m)
		if err := t.prepare(&m); err != nil {
			return nil, nil, err
		}
		if failed[i] == nil {
			accepted[i] = &m
		}
	}
	published, err = t.publish(ctx, accepted)
	return published, failed, err
}

func (t *Topic) publish(ctx context.Context, accepted []*Message) ([]Published, error) {
	s, published := t.service, make([]Published, len(accepted))
	if ctx.Err() != nil {
		return published, context.Cause(ctx)
	}
	ctx = context.WithoutCancel(ctx) // once one queue has a message, all must get it
	s.options.Clock.Hold()
	defer s.options.Clock.Release()
	if t.fifo {
		t.order.Lock()
		defer t.order.Unlock()
	}

	now, settings := s.options.Clock.Now(), t.settings.Load()
	var notifications []notification
	firstSeen := map[string]Published{} // by deduplication key
	for i, m := range accepted {
		if m == nil {
			continue
		}
		published[i].ID = uuid.NewString()
		if t.fifo {
			key := t.deduplicationKey(m, settings)
			original, duplicate := firstSeen[key]
			if !duplicate {
				original, duplicate = s.deduplications.find(key, now)
			}
			if duplicate {
				original.Duplicate = true
				published[i] = original
				continue
			}
			// The clock never goes back, so this rises across restarts too.
			t.sequence = max(t.sequence+1, 10_000_000_000_000_000_000+uint64(now.UnixNano()))
			published[i].SequenceNumber = strconv.FormatUint(t.sequence, 10)
			firstSeen[key] = published[i]
		}
		notifications = append(notifications, notification{*m, &published[i], now})
	}
	if err := t.deliver(ctx, settings, notifications); err != nil {
		return published, err
	}
	// The ids are remembered after delivery, so a crash may repeat a message but loses none.
	return published, s.deduplications.remember(firstSeen, now)
}

func (m *Message) size() int { return len(m.Body) + m.Attributes.Size() }

// accept checks a message, and puts it in the form in which queues get it.
func (t *Topic) accept(m *Message) error { return cmp.Or(t.checkEntry(m), t.prepare(m)) }

// checkEntry makes the checks that fail one entry of a batch, and not the whole batch.
func (t *Topic) checkEntry(m *Message) error {
	switch {
	case m.Body == "":
		return Invalid("Empty message")
	case m.size() > t.settings.Load().maxMessageSize():
		return Invalid("Message too long")
	case !utf8.ValidString(m.Body):
		return Invalid("Message Reason: must be UTF-8")
	case utf8.RuneCountInString(m.Subject) > 100 || strings.ContainsFunc(m.Subject, unicode.IsControl):
		return Invalid("Subject")
	}
	return nil
}

// prepare makes the checks that fail a whole batch, and gives the message its final
// body and deduplication id.
func (t *Topic) prepare(m *Message) error {
	body, err := m.bodyForQueues()
	if err := cmp.Or(err, checkMessageAttributes(m.Attributes), t.checkIDs(m)); err != nil {
		return err
	}
	if t.fifo && m.DeduplicationID == "" {
		m.DeduplicationID = fmt.Sprintf("%x", sha256.Sum256([]byte(m.Body)))
	}
	m.Body = body
	return nil
}

// bodyForQueues returns the body, or the text for SQS if it has one for each protocol.
func (m *Message) bodyForQueues() (string, error) {
	if m.Structure == "" {
		return m.Body, nil
	}
	if m.Structure != "json" {
		return "", Invalid("MessageStructure")
	}
	var texts map[string]any
	if json.Unmarshal([]byte(m.Body), &texts) != nil {
		return "", Invalid("Message Structure - JSON message body failed to parse")
	}
	fallback, ok := texts["default"].(string)
	if !ok {
		return "", Invalid("Message Structure - No default entry in JSON message body")
	}
	if text, ok := texts["sqs"].(string); ok {
		return text, nil
	}
	return fallback, nil
}

func (t *Topic) checkIDs(m *Message) error {
	switch {
	case t.fifo && m.GroupID == "":
		return Invalid("The MessageGroupId parameter is required for FIFO topics")
	case t.fifo && m.DeduplicationID == "" && !isTrue(t.settings.Load().Attributes["ContentBasedDeduplication"]):
		return Invalid("The topic should either have ContentBasedDeduplication enabled or MessageDeduplicationId provided explicitly")
	case !t.fifo && m.DeduplicationID != "":
		return Invalid("MessageDeduplicationId Reason: The request includes MessageDeduplicationId parameter that is not valid for this topic type")
	}
	for _, id := range [][2]string{{"MessageGroupId", m.GroupID}, {"MessageDeduplicationId", m.DeduplicationID}} {
		if id[1] != "" && queue.CheckToken(id[0], id[1]) != nil {
			return Invalid("%s Reason: %[1]s can only include alphanumeric and punctuation characters. 1 to 128 in length.", id[0])
		}
	}
	return nil
}
