// Package intake sends messages that a user typed, or saved in a file, to a queue, a topic
// or a bus, and files to a bucket. It fills in what AWS requires but a user should not
// have to give, such as a FIFO group.
package intake

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/services"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/topic"
)

// Message is one message to send.
type Message struct {
	// ID is the id that a saved message had. A queue keeps it, unless it is taken.
	ID         string           `json:"id,omitempty"`
	Body       string           `json:"body"`
	Attributes queue.Attributes `json:"attributes,omitempty"`
	Group      string           `json:"group,omitempty"`
	// DeduplicationID is for FIFO. Without one, no message is a duplicate.
	DeduplicationID string `json:"deduplication_id,omitempty"`
	DelaySeconds    *int   `json:"delay,omitempty"`
	TraceHeader     string `json:"trace_header,omitempty"`
	// Copied is true of a message that was saved from a queue. That may have been a
	// FIFO queue, so its deduplication id is left out where none is allowed.
	Copied bool `json:"copied,omitempty"`
	// Line is where a file had it, and Record its place in a list there, for errors.
	Line   int `json:"line,omitempty"`
	Record int `json:"record,omitempty"`
}

// Request is messages for one queue, topic or bus, or an upload for a bucket.
type Request struct {
	// To is its name or ARN. It may be empty if there is only one to choose.
	To       string    `json:"to,omitempty"`
	Messages []Message `json:"messages"`
	Upload   *Upload   `json:"upload,omitempty"`
	// Group is the message group of all the messages. GroupBy takes each one's
	// from a field of its JSON body, such as customer.id.
	Group   string `json:"group,omitempty"`
	GroupBy string `json:"group_by,omitempty"`
	// Check sends nothing. It asks only whether the messages would be refused.
	Check bool `json:"check,omitempty"`
}

// Sent is the result of a request.
type Sent struct {
	To  string   `json:"to"` // an ARN
	IDs []string `json:"message_ids"`
	// Duplicates is how many FIFO dropped for their deduplication ids. Each has its original's id.
	Duplicates int `json:"duplicates,omitempty"`
	// Renamed is how many messages came with an id and were given another.
	Renamed int `json:"renamed,omitempty"`
	// Unmatched is how many matched no rule of their bus, or no subscription of their topic.
	Unmatched int `json:"unmatched,omitempty"`
	// Refusals are the targets of a topic, a bus or a bucket that did not take what it passed on.
	Refusals []Refusal `json:"refusals,omitempty"`
	// Key is that of the object that was uploaded.
	Key string `json:"key,omitempty"`

	duplicateAt []int // indexes of IDs, in order
}

// Refusal says how many messages a target refused for one reason.
type Refusal struct {
	By       string `json:"by"` // an ARN
	Messages int    `json:"messages"`
	Reason   string `json:"reason"`
}

// AddRefusals adds refusals, and joins those that have the same target and reason.
func (s *Sent) AddRefusals(refusals ...Refusal) {
	for _, r := range refusals {
		if i := slices.IndexFunc(s.Refusals, func(known Refusal) bool { return known.By == r.By && known.Reason == r.Reason }); i >= 0 {
			s.Refusals[i].Messages += r.Messages
		} else {
			s.Refusals = append(s.Refusals, r)
		}
	}
}

// IsDuplicate reports whether the message at an index is one of the Duplicates. The
// API's answer does not carry that.
func (s Sent) IsDuplicate(index int) bool {
	_, found := slices.BinarySearch(s.duplicateAt, index)
	return found
}

// add notes the answer to the next message of a request.
func (s *Sent) add(r Request, id string, duplicate bool) {
	switch wanted := r.Messages[len(s.IDs)].ID; {
	case duplicate:
		s.Duplicates, s.duplicateAt = s.Duplicates+1, append(s.duplicateAt, len(s.IDs))
	case wanted != "" && wanted != id:
		s.Renamed++
	}
	s.IDs = append(s.IDs, id)
}

// Append adds the result of the next request to the same destination.
func (s *Sent) Append(next Sent) {
	if s.IDs == nil {
		*s = next
		return
	}
	for _, i := range next.duplicateAt {
		s.duplicateAt = append(s.duplicateAt, len(s.IDs)+i)
	}
	s.IDs = append(s.IDs, next.IDs...)
	s.AddRefusals(next.Refusals...)
	s.Duplicates, s.Renamed, s.Unmatched = s.Duplicates+next.Duplicates, s.Renamed+next.Renamed, s.Unmatched+next.Unmatched
}

// defaultGroup is the group of a FIFO message that is given none.
const defaultGroup = "default"

// Sender sends to a server's queues, topics, buses and buckets.
type Sender struct {
	Queues   *queue.Service
	Topics   *topic.Service
	Mappings []eventsource.Mapping
	// Services and Resolve, which turns a logical id into a name, are optional.
	Services services.Set
	Resolve  func(name string) string
}

// Send sends all of a request's messages or, if one is refused, none.
func (s Sender) Send(ctx context.Context, r Request) (sent Sent, err error) {
	to, err := s.Choose(r, r.Upload != nil)
	switch {
	case err != nil:
		return sent, err
	case to.bucket != nil:
		return s.upload(ctx, to, r)
	case r.Upload != nil:
		return sent, awserr.Invalid("%s is not a bucket, so it takes messages and no upload", to.Name)
	case to.bus != nil:
		return s.emit(ctx, to, r)
	}
	q, t := to.queue, to.topic
	messages, err := r.complete(q != nil && q.Settings().FIFO || t != nil && t.FIFO())
	if err != nil {
		return sent, err
	}
	if q != nil {
		sent, err = r.send(ctx, q, messages)
	} else {
		sent, err = r.publish(ctx, t, messages)
	}
	if refused, ok := errors.AsType[*queue.MessageError](err); ok {
		err = r.errorAt(refused.Index, refused.Err)
	}
	return sent, err
}

func (r Request) send(ctx context.Context, q *queue.Queue, messages []queue.Saved) (Sent, error) {
	sent := Sent{To: q.ARN(), IDs: make([]string, 0, len(messages))}
	if r.Check {
		return sent, checkEach(messages, func(m queue.Saved) error { return q.Check(m.Message) })
	}
	answers, err := q.Replay(ctx, messages)
	for _, answer := range answers {
		sent.add(r, answer.ID, answer.Duplicate)
	}
	return sent, err
}

func (r Request) publish(ctx context.Context, t *topic.Topic, messages []queue.Saved) (Sent, error) {
	notifications := make([]topic.Message, len(messages))
	for i, m := range messages {
		if m.Delay != nil && *m.Delay != 0 {
			return Sent{}, awserr.Invalid("%s is a topic, and only a queue takes a delay", t.ID().Name)
		}
		notifications[i] = topic.Message{
			Body: m.Body, Attributes: m.Attributes, GroupID: m.GroupID, DeduplicationID: m.DeduplicationID, TraceHeader: m.TraceHeader,
		}
	}
	sent := Sent{To: t.ARN(), IDs: make([]string, 0, len(messages))}
	if r.Check {
		return sent, checkEach(notifications, t.Check)
	}
	answers, err := t.PublishAll(ctx, notifications)
	for _, answer := range answers {
		sent.add(r, answer.ID, answer.Duplicate)
		if answer.Unmatched {
			sent.Unmatched++
		}
	}
	return sent, err
}

func checkEach[M any](messages []M, check func(M) error) error {
	for i, m := range messages {
		if err := check(m); err != nil {
			return &queue.MessageError{Index: i, Err: err}
		}
	}
	return nil
}

// complete returns the messages with their groups and deduplication ids.
func (r Request) complete(fifo bool) ([]queue.Saved, error) {
	if r.Group != "" && r.GroupBy != "" {
		return nil, awserr.Invalid("give a group or a field to group by, not both")
	}
	messages := make([]queue.Saved, len(r.Messages))
	for i, given := range r.Messages {
		if given.Body == "" { // SQS's MissingParameter would be mistaken for a missing destination
			return nil, r.errorAt(i, awserr.Invalid("it has no body"))
		}
		if given.ID != "" {
			if err := queue.CheckMessageID(given.ID); err != nil {
				return nil, r.errorAt(i, err)
			}
		}
		m := queue.Message{
			Body: given.Body, Attributes: given.Attributes, GroupID: cmp.Or(r.Group, given.Group),
			DeduplicationID: given.DeduplicationID, TraceHeader: given.TraceHeader,
		}
		if given.DelaySeconds != nil {
			m.Delay = new(time.Duration(*given.DelaySeconds) * time.Second)
			if *m.Delay/time.Second != time.Duration(*given.DelaySeconds) { // it overflowed, perhaps into SQS's range
				return nil, r.errorAt(i, awserr.Invalid("its delay is %d seconds; give from 0 to 900", *given.DelaySeconds))
			}
		}
		if r.GroupBy != "" {
			var found bool
			if m.GroupID, found = field(m.Body, r.GroupBy); !found {
				return nil, r.errorAt(i, awserr.Invalid(
					"it has no string or number in the JSON field %q to group by", r.GroupBy))
			}
		}
		if fifo {
			m.GroupID, m.DeduplicationID = cmp.Or(m.GroupID, defaultGroup), cmp.Or(m.DeduplicationID, uuid.NewString())
		} else if given.Copied {
			m.DeduplicationID = ""
		}
		messages[i] = queue.Saved{Message: m, ID: given.ID}
	}
	return messages, nil
}

func (r Request) errorAt(index int, err error) error {
	m := r.Messages[index]
	where := fmt.Sprint("message ", index+1)
	if m.Record > 0 {
		where = fmt.Sprintf("message %d of the JSON at line %d", m.Record, m.Line)
	} else if m.Line > 0 {
		where = fmt.Sprint("line ", m.Line)
	}
	return fmt.Errorf("%s (%d bytes) is refused, so nothing was sent: %w", where, len(m.Body), err)
}

// field returns the string or number at a dotted path in a JSON body.
func field(body, path string) (value string, found bool) {
	raw := json.RawMessage(body)
	for key := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		if json.Unmarshal(raw, &object) != nil {
			return "", false
		}
		raw = object[key]
	}
	var number json.Number
	if json.Unmarshal(raw, &value) != nil && json.Unmarshal(raw, &number) == nil {
		value = number.String()
	}
	return value, value != ""
}
