package main

import (
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/sluice/sluice/sluicetest"
)

func TestMain(m *testing.M) { sluicetest.Guard(); m.Run() }

func newQueue(s *sluicetest.Server, timeout time.Duration) *sluicetest.Queue {
	h := handler{sqs: sqs.NewFromConfig(s.AWSConfig()), finished: func(events.SQSMessage) {}}
	return s.NewQueue("heartbeat", h.handle, sluicetest.Config{VisibilityTimeout: time.Second, Timeout: timeout, MaxReceiveCount: 3})
}

func TestBeatsKeepAWholeBatchHidden(t *testing.T) {
	sluicetest.Run(t, func(_ *testing.T, s *sluicetest.Server) {
		q := newQueue(s, 10*time.Second)
		ids := []string{q.Send("a"), q.Send("b")}
		s.Drain()
		for _, id := range ids {
			s.WantFate(id, sluicetest.Succeeded)
			s.WantDeliveries(id, 1)
		}
	})
}

func TestAMessageReturnsOnceTheBeatsStop(t *testing.T) {
	sluicetest.Run(t, func(_ *testing.T, s *sluicetest.Server) {
		id := newQueue(s, beat).Send("a") // so it times out after its first beat
		s.Advance(lease - time.Nanosecond)
		s.WantDeliveries(id, 1)
		s.Advance(beat + time.Nanosecond) // in case the second beat tied with the timeout
		s.WantDeliveries(id, 2)
	})
}
