package main

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/sluice/sluice/sluicetest"
)

func TestTheTimeoutsDecideHowOftenTheWorkIsDone(t *testing.T) {
	for name, c := range map[string]struct {
		visibility, timeout time.Duration
		finished            int32
		fate                sluicetest.Fate
	}{
		"both long":        {time.Minute, 10 * time.Second, 1, sluicetest.Succeeded},
		"short visibility": {time.Second, 10 * time.Second, 3, sluicetest.DeadLettered},
		"short timeout":    {time.Minute, 3 * time.Second, 0, sluicetest.DeadLettered},
	} {
		t.Run(name, func(t *testing.T) {
			sluicetest.Run(t, func(t *testing.T, s *sluicetest.Server) {
				var finished atomic.Int32
				h := handler{finished: func(events.SQSMessage) { finished.Add(1) }}
				id := s.NewQueue("slow", h.handle, sluicetest.Config{VisibilityTimeout: c.visibility, Timeout: c.timeout, MaxReceiveCount: 3}).Send("report")
				s.Drain()

				s.WantFate(id, c.fate)
				if got := finished.Load(); got != c.finished {
					t.Errorf("the work was done %d times, want %d", got, c.finished)
				}
			})
		})
	}
}
