package main

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/sluicetest"
)

func TestAFailureHoldsBackItsOwnAccountAndKeepsItsOrder(t *testing.T) {
	sluicetest.Run(t, func(t *testing.T, s *sluicetest.Server) {
		var mu sync.Mutex
		var posted []string
		record := func(ctx context.Context, e entry, first bool) error {
			err := post(ctx, e, first)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				posted = append(posted, fmt.Sprint(e.Account, e.Number))
			}
			return err
		}
		entries := s.NewQueue("entries.fifo", handler{post: record}.handle, sluicetest.Config{ReportBatchItemFailures: true})
		for _, m := range []sluice.Message{
			{GroupID: "savings", Body: `{"account":"savings","number":1}`},
			{GroupID: "savings", Body: `{"account":"savings","number":2,"ledger":"flaky"}`},
			{GroupID: "savings", Body: `{"account":"savings","number":3}`},
			{GroupID: "travel", Body: `{"account":"travel","number":1}`},
		} {
			entries.Send(m)
		}
		s.Drain()

		if want := []string{"savings1", "travel1", "savings2", "savings3"}; !slices.Equal(posted, want) {
			t.Errorf("posted %v, want %v", posted, want)
		}
	})
}

func TestAnAccountGoesOnOnceItsBadEntryIsDeadLettered(t *testing.T) {
	sluicetest.Run(t, func(_ *testing.T, s *sluicetest.Server) {
		entries := s.NewQueue("entries.fifo", handler{post: post}.handle,
			sluicetest.Config{BatchSize: 1, MaxReceiveCount: 3, ReportBatchItemFailures: true})
		bad, behind := entries.Send("not JSON"), entries.Send(entry{Account: "savings", Number: 2})
		s.Drain()

		s.WantFate(bad, sluicetest.DeadLettered)
		s.WantFate(behind, sluicetest.Succeeded)
	})
}
