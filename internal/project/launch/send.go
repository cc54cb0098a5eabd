package launch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/feed"
	"github.com/sluice/sluice/internal/services"
)

func senderOf(server *sluice.Server) intake.Sender {
	return intake.Sender{
		Queues: server.Queues(), Topics: server.Topics(), Mappings: server.Mappings().List(),
		Services: services.Of(server), Resolve: server.Resolve,
	}
}

// checkInputs refuses a file that has no messages, before anything is built, unless
// there may be a bucket to upload it to.
func (l *Launch) checkInputs() error {
	hasBuckets := l.SeedFile != "" || slices.ContainsFunc(l.Projects, func(p *project.Project) bool { return len(p.Buckets) > 0 })
	for _, in := range l.Inputs {
		if in.Err != nil && (in.Path == "" || !hasBuckets) {
			return in.Err
		}
	}
	return nil
}

// address gives each input its destination, and the form that this takes.
func address(server *sluice.Server, inputs []feed.Input) error {
	sender := senderOf(server)
	for i := range inputs {
		in := &inputs[i]
		to, err := sender.Choose(in.Request, in.Path != "")
		switch {
		case awserr.CodeOf(err) == awserr.MissingParameter:
			return project.Usagef("--send %s: %w, as in --send QUEUE=%[1]s", in.Source, err)
		case err != nil:
			return project.Usagef("--send %s: %w", in.Source, err)
		case in.To == "":
			in.To = to.ARN
		}
		if err := in.Prepare(to.IsBucket()); err != nil {
			return err
		}
	}
	return nil
}

// SentMessage is a message of the user's that has been sent.
type SentMessage struct {
	Source string // the file, or "standard input"
	// Line is where the message, or the list that holds it, starts. Record is its
	// place in that list from 1, or 0 if it is alone.
	Line, Record int
	// To is the ARN of a queue, a topic or a bus, and ID is the id that it has there.
	To, ID string
	// Duplicate says that FIFO dropped it for its deduplication id. ID is then the original's.
	Duplicate bool
	Body      string
}

// Send sends the inputs, and then drops them to free their memory.
func (l *Launch) Send(ctx context.Context) error {
	_, err := l.StartSending(ctx, nil)
	return err
}

// Sending is a run whose inputs have been accepted.
type Sending struct{ server *sluice.Server }

// StartSending is Send for a caller that goes on to call [Sending.Drain]. OnSent, which may
// be nil, gets each message in order, one at a time, until Drain returns. By then a handler
// may have finished with the message.
func (l *Launch) StartSending(ctx context.Context, onSent func(SentMessage)) (*Sending, error) {
	defer func() { l.Inputs = nil }()
	return &Sending{l.Server}, sendEach(ctx, l.Server, l.Inputs, onSent)
}

// Drain is [sluice.Server.Drain].
func (s *Sending) Drain(ctx context.Context, options sluice.SkipOptions) (skipped time.Duration, err error) {
	return s.server.Drain(ctx, options)
}

func send(ctx context.Context, server *sluice.Server, inputs []feed.Input) error {
	return sendEach(ctx, server, inputs, nil)
}

func sendEach(ctx context.Context, server *sluice.Server, inputs []feed.Input, onSent func(SentMessage)) error {
	sender := senderOf(server)
	for _, in := range inputs {
		sent, err := sender.Send(ctx, in.Request)
		if err != nil {
			return fmt.Errorf("%s: %w", in.Source, err)
		}
		for i := 0; onSent != nil && i < len(sent.IDs); i++ {
			m := in.Messages[i]
			onSent(SentMessage{in.Source, m.Line, m.Record, sent.To, sent.IDs[i], sent.IsDuplicate(i), m.Body})
		}
	}
	return nil
}
