package main

import (
	"context"
	"errors"
	"net/http"

	"github.com/spf13/pflag"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/explain/live"
	"github.com/sluice/sluice/internal/project/launch"
	"github.com/sluice/sluice/internal/project/report"
	"github.com/sluice/sluice/internal/remote"
)

// consumer is serve's --consume. Without that flag, its methods do nothing.
type consumer struct {
	url     string
	queue   *remote.Queue
	mapping sluice.Mapping
	// lifetime ends when the user will no longer wait for the queue.
	lifetime context.Context
}

func (c *consumer) register(flags *pflag.FlagSet) {
	flags.StringVar(&c.url, "consume", "", "feed the function from the real or remote SQS queue at this `URL`")
}

// refuseConsume tells someone who tries --consume on another command where it belongs.
func refuseConsume(flags *pflag.FlagSet) {
	flags.Func("consume", "", func(string) error {
		return errors.New("a remote queue's waits cannot be skipped; use sluice serve TARGET --consume URL")
	})
	flags.Lookup("consume").Hidden = true
}

const (
	notOurQueue = "the queue's settings are its own; change them where it lives"
	notOurSend  = "send to the queue where it lives"
	noFilters   = "a filter would delete real messages unseen"
)

var refusedWithConsume = []struct{ flag, reason string }{
	{"filter", noFilters},
	{"fault", "a fault would repeat or dead-letter real messages"},
	{"visibility", notOurQueue}, {"max-receive", notOurQueue}, {"fifo", notOurQueue},
	{"retention", notOurQueue}, {"delay", notOurQueue}, {"max-message-size", notOurQueue},
	{"send", notOurSend}, {"group", notOurSend}, {"group-by", notOurSend},
}

// check refuses what does not go with real messages.
func (c *consumer) check(server *serverFlags) error {
	given := server.given
	if !given("consume") {
		return nil
	}
	for _, refused := range refusedWithConsume {
		if given(refused.flag) {
			return usagef("--%s does not go with --consume: %s", refused.flag, refused.reason)
		}
	}
	// A worker has no messages to keep, and several may start in one folder.
	server.memory = server.memory || !given("data") && !given("key-file")
	if err := remote.CheckURL(c.url); err != nil {
		return usagef("--consume: %w", err)
	}
	return nil
}

// connect finds the queue. It comes before the targets are read, because the
// function belongs in the queue's region and account unless flags say otherwise.
func (c *consumer) connect(ctx, lifetime context.Context, server *serverFlags) error {
	if c.url == "" {
		return nil
	}
	options, err := server.options()
	if err != nil {
		return err
	}
	if c.queue, err = remote.Open(ctx, c.url, remote.Options{Region: options.Region, Log: options.Logger}); err != nil {
		return err
	}
	c.lifetime = lifetime
	home, _ := arn.Parse(c.queue.ARN())
	if !server.given("region") && arn.ValidRegion(home.Region) {
		server.region = home.Region
	}
	if !server.given("account") && arn.ValidAccount(home.Account) {
		server.account = home.Account
	}
	return nil
}

// replaceQueues makes a launch that has not started use the remote queue in place of its own.
func (c *consumer) replaceQueues(l *launch.Launch) (err error) {
	if c.url == "" {
		return nil
	}
	if c.mapping, err = l.DetachMapping(arn.Name(c.queue.ARN())); err != nil {
		return err
	}
	if len(c.mapping.Filters) > 0 {
		return usagef("the FilterCriteria of %s do not go with --consume: %s", c.mapping.Function, noFilters)
	}
	l.Options.Services, l.Options.NoSkipping = map[string]http.Handler{"sqs": c.queue.Handler()}, true
	return nil
}

// attach maps the queue to the function of a launch that has started.
func (c *consumer) attach(l *launch.Launch, out *live.Console) error {
	if c.url == "" {
		return nil
	}
	m, err := l.Mappings().Attach(c.mapping, c.queue.Source(c.lifetime, l.Clock(), l.Journal()))
	if awserr.CodeOf(err) != "" {
		return usagef("mapping of %s to %s: %w", c.url, c.mapping.Function, err)
	} else if err != nil {
		return err
	}
	report.DescribeMapping(l, out, m, c.queue.Settings())
	out.Note("these are the messages of " + c.url + ". Each success deletes one, and each failure spends a receive.")
	return nil
}
