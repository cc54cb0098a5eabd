package sluice

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/base/catalog"
	"github.com/sluice/sluice/journal"
)

// DefaultMaxDeliveries is the default of [SkipOptions.MaxDeliveries].
const DefaultMaxDeliveries = 10

// ErrRetention is in the chain of the error of an Advance or a Drain that
// stopped short, because going on would have dropped a message for its age.
var ErrRetention = errors.New("a message would outlive its retention period")

// SkipOptions govern Advance and Drain.
type SkipOptions struct {
	// Force skips even past the end of a message's retention period, and keeps
	// Drain from waiting for outside consumers.
	Force bool
	// MaxDeliveries is how often Drain lets a message be received that has no
	// dead-letter queue to go to. Then the message stays in its queue, with those
	// behind it in its FIFO group, and the drain goes on without them.
	MaxDeliveries int
	// ThenPause leaves the server paused after Drain, so that what it gave up is
	// not delivered again until Resume.
	ThenPause bool
	// RealTime makes Drain skip nothing, so every wait takes its real time. The
	// drain still ends when nothing is left to wait for.
	RealTime bool
}

// Advance moves the server's time on by d, and returns how much of that it
// skipped. What comes due on the way happens at its own time, and no time is
// skipped while a handler runs.
func (s *Server) Advance(ctx context.Context, d time.Duration, options SkipOptions) (time.Duration, error) {
	return s.exclusively(ctx, func() (time.Duration, error) {
		end, err := s.clock.Ahead(d)
		if err != nil {
			return 0, err
		}
		return s.skip(ctx, options.Force, func(next time.Time) time.Time {
			switch {
			case !next.IsZero() && !next.After(end):
				return next
			case s.clock.Now().Before(end):
				return end
			}
			return time.Time{}
		})
	})
}

// Drain resumes the server and runs it until nothing is left to wait for, skipping
// visibility timeouts, delays, batching windows and back-offs. It returns how much
// it skipped.
//
// It skips nothing while a consumer outside the server has a message, since that
// consumer works in real time. [queue.Service.Awaited] lists such messages.
func (s *Server) Drain(ctx context.Context, options SkipOptions) (time.Duration, error) {
	if options.MaxDeliveries < 0 {
		return 0, fmt.Errorf("MaxDeliveries is %d; give 1 or more", options.MaxDeliveries)
	}
	return s.exclusively(ctx, func() (time.Duration, error) {
		defer s.queues.GiveUpAfter(cmp.Or(options.MaxDeliveries, DefaultMaxDeliveries))()
		if !options.Force {
			defer s.queues.AwaitConsumers()()
		}
		if options.ThenPause {
			defer s.mappings.Pause()
		}
		s.Resume()
		if options.RealTime {
			return 0, s.waitForTimers(ctx)
		}
		return s.skip(ctx, options.Force, func(next time.Time) time.Time { return next })
	})
}

// exclusively runs one Advance or Drain at a time, and then stores the clock's offset.
func (s *Server) exclusively(ctx context.Context, skip func() (time.Duration, error)) (time.Duration, error) {
	if s.options.NoSkipping {
		return 0, errors.New("this server consumes a remote queue, whose time cannot be skipped; wait instead")
	}
	select {
	case s.skipping <- struct{}{}:
		defer func() { <-s.skipping }()
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
	skipped, err := skip()
	return skipped, cmp.Or(err, s.offsets().Sync())
}

// skip jumps from one idle moment to the next. destination is given the time of the
// earliest timer, if any. It returns where to jump, or the zero time to stop.
func (s *Server) skip(ctx context.Context, force bool, destination func(next time.Time) time.Time) (skipped time.Duration, _ error) {
	for {
		next, err := s.clock.Idle(ctx)
		to := destination(next)
		if err != nil || to.IsZero() {
			return skipped, err
		}
		if !force {
			if q := s.queues.Expiring(to); q != nil {
				return skipped, fmt.Errorf("stopped after skipping %v: %w in the queue %s; use --force to let it expire",
					skipped.Round(time.Second), ErrRetention, q.Name())
			}
		}
		s.clock.Skip(to, func(distance time.Duration) {
			skipped += distance
			s.offsets().Put(offsetKey, s.clock.Offset())
			s.journal.Record(journal.Event{Kind: journal.Skipped, Time: s.clock.Now(), Duration: distance})
		})
	}
}

// A call from outside can set or stop a timer at any moment, so a drain in real
// time looks at them again this often.
const timerCheckInterval = 100 * time.Millisecond

// waitForTimers returns once the server is idle and has no timer left.
func (s *Server) waitForTimers(ctx context.Context) error {
	for {
		next, err := s.clock.Idle(ctx)
		if err != nil || next.IsZero() {
			return err
		}
		due := make(chan struct{})
		wait := max(time.Millisecond, min(next.Sub(s.clock.Now()), timerCheckInterval))
		stop := s.clock.AfterWall(wait, func() { close(due) })
		select {
		case <-due:
		case <-ctx.Done():
			stop()
		}
	}
}

const offsetKey = "offset"

func (s *Server) offsets() catalog.Table[time.Duration] {
	return catalog.Table[time.Duration]{Store: s.options.Store, Kind: "clock"}
}

func (s *Server) restoreClock() (*clock.Clock, error) {
	if s.options.Clock != nil {
		return s.options.Clock, nil
	}
	stored, err := s.offsets().Load()
	return clock.New(stored[offsetKey]), err
}
