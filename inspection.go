package sluice

import (
	"context"
	"errors"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/httpapi/web"
	"github.com/sluice/sluice/internal/services"
)

// inspection is the server as package web sees it.
func (s *Server) inspection() web.Server {
	return web.Server{
		Clock: s.clock, Journal: s.journal, Queues: s.queues, Topics: s.topics, Functions: s.functions, Mappings: s.mappings,
		Region: s.options.Region, Account: s.options.Account, Resolve: s.Resolve, ShortNames: s.shortNames, Doctor: s.doctor, Settings: s.settings,
		Services: services.Of(s),
		Advance: func(ctx context.Context, d time.Duration, force bool) (time.Duration, error) {
			return withCode(s.Advance(ctx, d, SkipOptions{Force: force}))
		},
		Drain: func(ctx context.Context, maxDeliveries int, force bool) (time.Duration, error) {
			return withCode(s.Drain(ctx, SkipOptions{Force: force, MaxDeliveries: maxDeliveries}))
		},
	}
}

// withCode gives an ErrRetention the code by which package web knows it.
func withCode(skipped time.Duration, err error) (time.Duration, error) {
	if errors.Is(err, ErrRetention) {
		err = awserr.New(web.RetentionEnds, "%v", err)
	}
	return skipped, err
}
