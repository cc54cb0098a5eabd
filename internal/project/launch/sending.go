package launch

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/internal/project/feed"
)

// backlog is how many messages a run lets wait before it holds back the rest of its
// inputs. A message that waits in a queue takes memory, and one in an input does not.
var backlog = 100_000

// SentMessage is a message of the user's that has been sent.
type SentMessage struct {
	Source string // the file, or "standard input"
	// Line is where the message, or the list that holds it, starts. Record is its
	// place in that list from 1, or 0 if it is alone.
	Line, Record int
	// To is the ARN of a queue, a topic, a bus or a bucket, and ID is the id that it has there.
	To, ID string
	// Duplicate says that FIFO dropped it for its deduplication id. ID is then the original's.
	Duplicate bool
	Body      string
}

// Sending is a run whose inputs have been accepted.
type Sending struct {
	server *sluice.Server
	sender intake.Sender
	logger *slog.Logger // may be nil
	onSent func(SentMessage)

	inputs  []feed.Input    // those that are not yet wholly sent
	part    int             // the next of inputs[0]
	renamed int             // messages of inputs[0] that have lost their saved ids
	count   int             // messages sent
	ids     map[string]bool // the saved ids so far, if there are several inputs
}

// Drain is [sluice.Server.Drain]. Meanwhile it sends the rest of the inputs as the
// queues empty, and it skips no time until it has sent the last.
func (s *Sending) Drain(ctx context.Context, options sluice.SkipOptions) (skipped time.Duration, err error) {
	if len(s.inputs) == 0 {
		return s.server.Drain(ctx, options)
	}
	ctx, stop := context.WithCancelCause(ctx)
	done := make(chan struct{})
	s.server.Clock().Hold()
	go func() {
		defer close(done)
		defer s.server.Clock().Release()
		if err := s.sendRest(ctx); err != nil {
			stop(err)
		}
	}()
	skipped, err = s.server.Drain(ctx, options)
	stop(nil)
	<-done
	return skipped, err
}

const (
	backlogCheckInterval = 10 * time.Millisecond
	// If no handler has run for this long, the backlog is waiting for time to be skipped.
	idleTime = 100 * time.Millisecond
)

func (s *Sending) sendRest(ctx context.Context) error {
	busyAt := time.Now()
	for len(s.inputs) > 0 && ctx.Err() == nil {
		if s.anyRunning() {
			busyAt = time.Now()
		}
		// A message that was held back could miss the 5 minutes in which it is a duplicate.
		if s.waiting() >= backlog && time.Since(busyAt) < idleTime && !s.inputs[0].HasDeduplicationID() {
			time.Sleep(backlogCheckInterval)
		} else if err := s.sendPart(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sending) anyRunning() bool {
	for _, f := range s.server.Functions().List() {
		if f.Running > 0 {
			return true
		}
	}
	return false
}

// waiting returns the most visible messages that any mapping has before it.
func (s *Sending) waiting() (most int) {
	for _, m := range s.sender.Mappings {
		if q, err := s.server.Queues().Find(m.Queue); err == nil && !m.Disabled {
			most = max(most, q.Stats().Visible)
		}
	}
	return most
}

func (s *Sending) sendPart(ctx context.Context) error {
	in := &s.inputs[0]
	r, err := in.Part(s.part)
	if err != nil {
		return in.Blame(err)
	}
	to, err := s.sender.Find(r.To)
	if err != nil {
		return in.Blame(err)
	}
	s.dropUsedIDs(r.Messages)
	requests := []intake.Request{r}
	// A topic's or a bus's copies have ids of their own, so only their order ties them to a line.
	if a, _ := arn.Parse(to.ARN); s.onSent != nil && a.Service != "sqs" && r.Upload == nil {
		requests = nil
		for r.Messages = range slices.Chunk(r.Messages, 1) {
			requests = append(requests, r)
		}
	}
	for _, r := range requests {
		sent, err := s.sender.Send(ctx, r)
		if err != nil {
			return in.Blame(err)
		}
		s.count, s.renamed = s.count+len(r.Messages), s.renamed+sent.Renamed
		s.report(in.Source, r, sent)
	}
	if s.part++; s.part == in.Parts() {
		if s.renamed > 0 {
			cmp.Or(s.logger, slog.New(slog.DiscardHandler)).Warn(intake.Sent{To: to.ARN, Renamed: s.renamed}.WhyRenamed(), "file", in.Source)
		}
		s.inputs, s.part, s.renamed = s.inputs[1:], 0, 0
	}
	return nil
}

// dropUsedIDs takes from messages the ids that an earlier input had. A queue would keep such an
// id or not, depending on how soon a handler finished with the first message.
func (s *Sending) dropUsedIDs(messages []intake.Message) {
	for i, m := range messages {
		switch {
		case s.ids == nil || m.ID == "":
		case s.ids[m.ID]:
			messages[i].ID, s.renamed = "", s.renamed+1
		default:
			s.ids[m.ID] = true
		}
	}
}

func (s *Sending) report(source string, r intake.Request, sent intake.Sent) {
	if s.onSent == nil {
		return
	}
	if r.Upload != nil {
		s.onSent(SentMessage{Source: source, To: sent.To})
	}
	for i, m := range r.Messages {
		s.onSent(SentMessage{source, m.Line, m.Record, sent.To, sent.IDs[i], sent.IsDuplicate(i), m.Body})
	}
}
