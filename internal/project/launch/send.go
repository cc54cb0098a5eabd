package launch

import (
	"cmp"
	"context"
	"math"
	"slices"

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
	for i := range l.Inputs {
		in := &l.Inputs[i]
		if in.Unread() {
			forBucket := l.declaresBucket(in.To)
			if in.Err = in.Prepare(forBucket); forBucket {
				return in.Err
			}
		}
		if in.Err != nil && (in.Path == "" || !hasBuckets) {
			return in.Err
		}
	}
	return nil
}

// declaresBucket reports whether a name or a logical id is that of a project's bucket,
// and not also of a queue, a topic or a bus.
func (l *Launch) declaresBucket(name string) (found bool) {
	for _, p := range l.Projects {
		name := cmp.Or(p.Stack().LogicalIDs[name], name)
		if slices.ContainsFunc(p.Queues, func(q *project.Queue) bool { return q.Name == name }) ||
			slices.ContainsFunc(p.Topics, func(t *project.Topic) bool { return t.Name == name }) ||
			slices.ContainsFunc(p.Buses, func(b *project.Bus) bool { return b.Name == name }) {
			return false
		}
		found = found || slices.ContainsFunc(p.Buckets, func(b *project.Bucket) bool { return b.Name == name })
	}
	return found
}

// address gives each input its destination, and the form that this takes.
func address(server *sluice.Server, inputs []feed.Input) error {
	sender := senderOf(server)
	for i := range inputs {
		in := &inputs[i]
		first, err := in.Part(0)
		if err != nil {
			return in.Blame(err)
		}
		to, err := sender.Choose(first, in.Path != "")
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

// checkMessages asks whether a server would refuse any message of the inputs, and sends none.
func checkMessages(ctx context.Context, server *sluice.Server, inputs []feed.Input) error {
	for _, in := range inputs {
		if err := in.Check(ctx, senderOf(server).Send); err != nil {
			return err
		}
	}
	return nil
}

// Send sends all of the inputs or, if a message is refused, none. It drops them to free their memory.
func (l *Launch) Send(ctx context.Context) error {
	_, err := l.startSending(ctx, nil, math.MaxInt)
	return err
}

// StartSending is Send for a caller that goes on to call [Sending.Drain], which sends
// what is past the first 100,000 messages.
//
// OnSent, which may be nil, gets each message in order, one at a time, until Drain returns. By
// then a handler may have finished with the message. For a topic or a bus it is called before
// the next message is sent. For an upload it is called once, with no Line, ID or Body.
func (l *Launch) StartSending(ctx context.Context, onSent func(SentMessage)) (*Sending, error) {
	return l.startSending(ctx, onSent, backlog)
}

func (l *Launch) startSending(ctx context.Context, onSent func(SentMessage), most int) (*Sending, error) {
	s := &Sending{server: l.Server, sender: senderOf(l.Server), logger: l.Options.Logger, inputs: l.Inputs, onSent: onSent}
	l.Inputs = nil
	if err := checkMessages(ctx, l.Server, s.inputs); err != nil {
		return nil, err
	}
	if len(s.inputs) > 1 {
		s.ids = map[string]bool{}
	}
	for len(s.inputs) > 0 && s.count < most {
		if err := s.sendPart(ctx); err != nil {
			return nil, err
		}
	}
	return s, nil
}
