package queue

import (
	"context"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/arn"
)

// Saved is a message that was copied out of a queue.
type Saved struct {
	Message
	// ID is the id that it had there, or is empty for a message that needs a new one.
	ID string
}

// Replay is [Queue.SendAll] for messages that keep their ids. SQS has no such call: it
// is for a person who reproduces a failure. No two messages in a Service have one id,
// so a message whose id is taken gets a new one. An id is free once its message has gone.
func (q *Queue) Replay(ctx context.Context, saved []Saved) (_ []Sent, err error) {
	accepted := make([]*content, len(saved))
	for i, m := range saved {
		if accepted[i], err = q.accept(m.Message); err == nil && m.ID != "" {
			err = CheckMessageID(m.ID)
		}
		if err != nil {
			return nil, &MessageError{Index: i, Err: err}
		}
	}
	sent := make([]Sent, len(saved))
	return sent, q.do(ctx, func() error {
		for i, m := range saved {
			if m.ID != "" && q.service.hasMessage(m.ID) {
				m.ID = ""
			}
			sent[i] = q.send(accepted[i], m.ID)
		}
		return nil
	})
}

// maxIDLength is SQS's limit. The ids that it gives are UUIDs.
const maxIDLength = 100

// CheckMessageID refuses an id that could not be put in a URL or a command as it is.
func CheckMessageID(id string) error {
	if len(id) > maxIDLength || !arn.ValidName(id) || id[0] == '-' {
		return awserr.Invalid("its id is %.120q; give up to %d letters, digits, underscores and hyphens, and start with no hyphen", id, maxIDLength)
	}
	return nil
}

// hasMessage reports whether any queue has a message with an id. It builds the set
// of ids if there is none, so that only a replay pays for one. The caller holds s.mu.
func (s *Service) hasMessage(id string) bool {
	if s.ids == nil {
		ids := map[string]bool{}
		for _, q := range s.queues {
			q.catchUp()
			for m := q.all.oldest; m != nil; m = m.links[inQueue].newer {
				ids[m.ID] = true
			}
		}
		s.ids = ids
	}
	return s.ids[id]
}

// releaseID is called when a message is gone. The set of ids goes with the last message.
func (s *Service) releaseID(id string) {
	delete(s.ids, id)
	if len(s.ids) == 0 {
		s.ids = nil
	}
}
