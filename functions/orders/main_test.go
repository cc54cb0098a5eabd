package main

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/sluicetest"
)

var production = sluicetest.Config{MaxReceiveCount: 3, ReportBatchItemFailures: true}

func TestOnlyTheOrdersThatFailAreRetried(t *testing.T) {
	sluicetest.Run(t, func(t *testing.T, s *sluicetest.Server) {
		orders := s.NewQueue("orders", handler{charge: charge}.handle, production)
		good := orders.Send(order{ID: "1", Cents: 3499})
		flaky := orders.Send(order{ID: "2", Cents: 4900, Gateway: "flaky"})
		s.Drain()

		s.WantFate(good, sluicetest.Succeeded)
		s.WantDeliveries(good, 1)
		s.WantFate(flaky, sluicetest.Succeeded)
		s.WantDeliveries(flaky, 2)
		if n := len(s.Invocations()[0].Records); n != 2 {
			t.Errorf("the first batch had %d orders, want both", n)
		}
	})
}

func TestWhatCannotBeChargedIsDeadLetteredUncharged(t *testing.T) {
	sluicetest.Run(t, func(t *testing.T, s *sluicetest.Server) {
		var charges atomic.Int32
		orders := s.NewQueue("orders", handler{charge: func(context.Context, order, bool) error {
			charges.Add(1)
			return nil
		}}.handle, production)
		bad := []string{`{"id":"1","cents":0}`, "not JSON"}
		for _, body := range bad {
			orders.Send(body)
		}
		s.Drain()

		if got := orders.DLQ().Bodies(); !slices.Equal(got, bad) || charges.Load() != 0 {
			t.Errorf("after %d charges the dead letters are %q", charges.Load(), got)
		}
	})
}

func TestAFailedOrderIsLostUnlessTheMappingReadsTheList(t *testing.T) {
	sluicetest.Run(t, func(_ *testing.T, s *sluicetest.Server) {
		decline := func(context.Context, order, bool) error { return errors.New("declined") }
		id := s.NewQueue("orders", handler{charge: decline}.handle, sluicetest.Config{MaxReceiveCount: 3}).Send(order{ID: "1", Cents: 1})
		s.Drain()
		s.WantFate(id, sluicetest.Lost)
	})
}
