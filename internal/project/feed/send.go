package feed

import (
	"context"
	"fmt"
	"maps"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/queue"
)

// Count returns how many messages the input has.
func (in *Input) Count() int { return in.messages.count }

// Parts returns how many requests it takes to send the input, which is at least one.
func (in *Input) Parts() int { return in.messages.len() }

// HasDeduplicationID reports whether any of its messages has one.
func (in *Input) HasDeduplicationID() bool { return in.messages.hasDedupID }

// Part returns one of those requests. It is safe for concurrent use.
func (in *Input) Part(i int) (intake.Request, error) {
	messages, err := in.messages.get(i)
	if err != nil {
		return intake.Request{}, fmt.Errorf("read its temporary copy: %w", err)
	}
	for i := range messages {
		m := &messages[i]
		if in.DelaySeconds != nil {
			m.DelaySeconds = in.DelaySeconds
		}
		if len(in.Attributes) > 0 {
			attributes := queue.Attributes{}
			maps.Copy(attributes, m.Attributes)
			maps.Copy(attributes, in.Attributes)
			m.Attributes = attributes
		}
	}
	return intake.Request{To: in.To, Messages: messages, Upload: in.upload, Group: in.Group, GroupBy: in.GroupBy}, nil
}

// SendFunc gives a request to a server, in this process or another.
type SendFunc func(context.Context, intake.Request) (intake.Sent, error)

// Check returns the error that any of the input's messages would be refused with, and
// sends none. It fixes the destination, so that all the parts go to the same one.
func (in *Input) Check(ctx context.Context, send SendFunc) error {
	for i := range in.Parts() {
		r, err := in.Part(i)
		if err != nil {
			return in.Blame(err)
		}
		r.Check = true
		answer, err := send(ctx, r)
		if err != nil {
			return in.Blame(err)
		}
		if in.To == "" {
			in.To = answer.To
		}
	}
	return nil
}

// Send sends all of the input's messages or, if one is refused, none.
func (in *Input) Send(ctx context.Context, send SendFunc) (all intake.Sent, err error) {
	if in.Parts() > 1 {
		if err := in.Check(ctx, send); err != nil {
			return all, err
		}
	}
	for i := range in.Parts() {
		var sent intake.Sent
		r, err := in.Part(i)
		if err == nil {
			sent, err = send(ctx, r)
		}
		switch {
		case err == nil:
			all.Append(sent)
		case i == 0:
			return all, in.Blame(err)
		default:
			return all, in.Blame(fmt.Errorf("stopped after %s of %s: %w", prose.Number(len(all.IDs)), prose.Count(in.Count(), "message"), err))
		}
	}
	return all, nil
}

// Blame puts the input's file before an error.
func (in *Input) Blame(err error) error {
	if in.Source == "" {
		return err
	}
	return fmt.Errorf("%s: %w", in.Source, err)
}
