package main

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/sluice/sluice/sluicetest"
)

func newQueue(t *testing.T, s *sluicetest.Server, c sluicetest.Config) (_ *sluicetest.Queue, charges *atomic.Int32) {
	charges = new(atomic.Int32)
	h := handler{claims: fileStore{t.TempDir()}, charge: func(events.SQSMessage) { charges.Add(1) }}
	return s.NewQueue("payments", h.handle, c), charges
}

func TestNoRedeliveryChargesAgain(t *testing.T) {
	sluicetest.CheckIdempotent(t, func(t *testing.T, s *sluicetest.Server) func() any {
		payments, charges := newQueue(t, s, sluicetest.Config{Timeout: 10 * time.Second, VisibilityTimeout: time.Minute})
		payments.Send("first")
		payments.Send("second")
		return func() any { return charges.Load() }
	})
}

func TestOverlappingDeliveriesChargeOnce(t *testing.T) {
	sluicetest.Run(t, func(t *testing.T, s *sluicetest.Server) {
		payments, charges := newQueue(t, s, sluicetest.Config{Timeout: 10 * time.Second, VisibilityTimeout: 2 * time.Second})
		id := payments.Send("payment")
		s.Drain()

		s.WantFate(id, sluicetest.Succeeded)
		s.WantDeliveries(id, 3)
		if n := charges.Load(); n != 1 {
			t.Errorf("charged %d times", n)
		}
	})
}

func TestATimedOutClaimDoesNotPassForDone(t *testing.T) {
	sluicetest.Run(t, func(t *testing.T, s *sluicetest.Server) {
		payments, charges := newQueue(t, s, sluicetest.Config{Timeout: workTime - time.Second, MaxReceiveCount: 2})
		id := payments.Send("payment")
		s.Drain()

		s.WantFate(id, sluicetest.DeadLettered)
		if second := s.Invocations()[1]; second.Outcome != sluicetest.TimedOut || charges.Load() != 0 {
			t.Errorf("after %d charges the retry ended as %s: %s", charges.Load(), second.Outcome, second.Error)
		}
	})
}
