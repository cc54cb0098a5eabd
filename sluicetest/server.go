package sluicetest

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/internal/explore"
)

// Server is one test's SQS, SNS and Lambda, with the other services that handlers call.
// Its methods fail the test instead of returning errors.
//
// Mappings start to poll at a Drain or an Advance, and stop at the end of a Drain.
// So messages that are sent beforehand always form the same batches.
type Server struct {
	// Sluice is the server underneath, for anything that this package does not offer.
	Sluice *sluice.Server

	t            *testing.T // passed to the test function
	outer        *testing.T // passed to Run; a test may report its failures here too
	failedBefore bool       // outer had already failed before Run

	options   Options
	faults    fault.Plan
	trial     *explore.Trial // delivers the messages in CheckIdempotent; otherwise nil
	bubble    bubble
	record    record
	callers   callers
	processes processes
	started   atomic.Bool // Drain or Advance has been called
	stopped   atomic.Bool

	mu           sync.Mutex              // guards the fields below
	declarations map[string]*declaration // by the function's name
	explained    map[string]bool
}

// URL returns the endpoint of AWS's APIs. Only with [Options.RealTime] does
// anything listen there; [Server.AWSConfig] works either way.
func (s *Server) URL() string { return s.Sluice.URL() }

// Drain runs until nothing is left to wait for: every retry has been made and
// every handler has returned or timed out. A message with no dead-letter queue to
// go to is left [Unfinished] once it has been received 10 times.
//
// It returns how much time that took on the server's clock.
func (s *Server) Drain() time.Duration {
	s.t.Helper()
	start := s.Sluice.Clock().Now()
	s.letTimePass(func(ctx context.Context) error {
		if s.trial != nil {
			return s.trial.Drain(ctx)
		}
		_, err := s.Sluice.Drain(ctx, sluice.SkipOptions{Force: true, ThenPause: true})
		return err
	})
	return s.Sluice.Clock().Now().Sub(start)
}

// Advance runs for d, up to and including what is due at its end. On virtual time
// it may return in the middle of an invocation. On real time it waits for invocations to end.
func (s *Server) Advance(d time.Duration) {
	s.t.Helper()
	s.letTimePass(func(ctx context.Context) error {
		if s.trial != nil {
			end, err := s.Sluice.Clock().Ahead(d)
			if err != nil {
				return err
			}
			return s.trial.RunUntil(ctx, end)
		}
		s.Sluice.Resume()
		if s.options.RealTime {
			_, err := s.Sluice.Advance(ctx, d, sluice.SkipOptions{Force: true})
			return err
		}
		end, err := s.Sluice.Clock().Ahead(d)
		if err != nil {
			return err
		}
		over, cancel := context.WithDeadline(ctx, end)
		defer cancel()
		<-over.Done()
		return nil
	})
}

// letTimePass calls wait, and fails the test if the supervisor interrupts it.
func (s *Server) letTimePass(wait func(context.Context) error) {
	s.t.Helper()
	if s.stopped.Load() {
		s.outer.Helper()
		s.outer.Fatal("sluicetest: the server has stopped; call Drain and Advance inside the function that Run is given")
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	watch := supervisor{server: s, stop: cancel, streaks: map[queuedMessage]streak{}}
	defer s.Sluice.Journal().Subscribe(watch.observe)()
	s.started.Store(true)
	s.check(s.processes.start(ctx, s.Sluice.Functions()))
	err := wait(ctx)
	if ctx.Err() == nil && !s.options.RealTime {
		synctest.Wait()
	}
	s.bubble.haltIfAbandoned()
	s.check(cmp.Or(context.Cause(ctx), err))
}

func (s *Server) failed() bool { return s.t.Failed() || s.outer.Failed() && !s.failedBefore }

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("sluicetest: %v", err)
	}
}

func (s *Server) start(t *testing.T) {
	t.Helper()
	s.t = t
	options := sluice.Options{
		Region: s.options.Region, Paused: true, Faults: s.faults, Stubs: s.options.Stubs, Forward: s.options.Forward,
		Logger: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	if s.options.RealTime {
		options.FunctionLog = s.processes.observe
	} else {
		options.Offline, options.Clock = true, clock.NewVirtual()
	}
	if s.trial != nil {
		options.Intercept, s.trial.Halt = s.trial.Intercept, s.halt
		if !s.options.RealTime {
			time.Sleep(s.trial.Shift)
		}
	}
	var err error
	s.Sluice, err = sluice.New(options)
	s.check(err)
	if s.trial != nil {
		s.trial.Attach(s.Sluice)
	}
	s.record.follow(s.Sluice.Journal())
	servers.running.Store(s, nil)
}

// stop explains a failure, and then interrupts whatever still runs.
func (s *Server) stop() {
	s.t.Helper()
	defer servers.running.Delete(s)
	if s.bubble.abandoned() {
		return
	}
	if s.failed() {
		s.explain()
	}
	s.stopped.Store(true)
	now, cancel := context.WithCancel(context.Background())
	cancel()
	if err := s.Sluice.Shutdown(now); !errors.Is(err, context.Canceled) {
		s.check(err)
	}

	grace := limits.FunctionTimeout.Max
	if s.options.RealTime {
		grace = time.Second
	}
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	if err := s.Sluice.Functions().WaitAbandoned(ctx); err != nil {
		s.bubble.handlerHung.Store(true)
		if s.options.RealTime {
			s.t.Logf("sluicetest: %v", err)
		}
	}
}
