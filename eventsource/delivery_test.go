package eventsource_test

import (
	"testing"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
)

func TestOneMessageWaitsOutTheWindowAndAFullBatchDoesNot(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		q := w.queue("q")
		w.connect(q, eventsource.Config{BatchSize: 2, BatchWindow: 5 * time.Second})
		w.send(q, "", "a")
		w.wantCalls(time.Minute, "a@5s")
		w.send(q, "", "bc")
		w.wantCalls(0, "a@5s", "bc@1m0s")
	})
}

func TestRetryComesOneVisibilityTimeoutAfterTheReceive(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		q := w.queue("q", "VisibilityTimeout", "8")
		w.handle(time.Second, failure)
		w.connect(q, eventsource.Config{BatchWindow: 2 * time.Second})
		w.send(q, "", "a")
		w.wantCalls(11*time.Second, "a@2s", "a@10s") // received at 0 s and at 8 s

		first, second := w.calls[0].Records[0], w.calls[1].Records[0]
		equal(t, "id", second.MessageId, first.MessageId)
		equal(t, "count", second.Attributes["ApproximateReceiveCount"], "2")
		equal(t, "same handle", second.ReceiptHandle == first.ReceiptHandle, false)
	})
}

func TestBatchMatesOfAPoisonMessageReachTheDLQWithIt(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		dlq := w.queue("dlq")
		q := w.queue("q", "RedrivePolicy", redriveTo(dlq, 2))
		w.handle(0, failure)
		w.send(q, "", "abc")
		w.connect(q, eventsource.Config{})
		w.wantCalls(time.Minute, "abc@0s", "abc@30s")

		w.handle(0, success)
		w.connect(dlq, eventsource.Config{})
		moved := w.after(0)[2]
		equal(t, "dead letters", moved.bodies(), "abc")
		equal(t, "id", moved.Records[0].MessageId, w.calls[0].Records[0].MessageId)
		equal(t, "source", moved.Records[0].Attributes["DeadLetterQueueSourceArn"], q.ARN())
	})
}

func TestFilteredMessageNeverReachesTheFunctionOrTheDLQ(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		dlq := w.queue("dlq")
		q := w.queue("q", "RedrivePolicy", redriveTo(dlq, 1))
		m := w.connect(q, eventsource.Config{Filters: []string{`{"body":{"kind":["order"]}}`}})
		must(q.SendAll(t.Context(), []queue.Message{{Body: `{"kind":"order"}`}, {Body: `{"kind":"refund"}`}, {Body: "order"}}))
		w.wantCalls(time.Hour, `{"kind":"order"}@0s`)
		equal(t, "left", q.Stats().Total()+dlq.Stats().Total(), 0)

		e := w.events(journal.Filtered)[0]
		equal(t, "filtered", len(e.Messages), 2)
		equal(t, "by", []string{e.Queue, e.Function, e.Mapping}, []string{q.ARN(), "f", m.UUID})
	})
}

func TestCallsOverlapUpToMaximumConcurrency(t *testing.T) {
	for maximum, want := range map[int]int{0: 5, 2: 2} {
		inWorld(t, func(t *testing.T, w *world) {
			q := w.queue("q")
			w.handle(time.Second, success)
			w.connect(q, eventsource.Config{BatchSize: 1, MaximumConcurrency: maximum})
			w.send(q, "", "abcdefghij")
			equal(t, "calls at once", len(w.after(0)), want)
			equal(t, "unreceived", q.Stats().Visible, 10-want)
			equal(t, "calls in all", len(w.after(time.Minute)), 10)
			equal(t, "held to the maximum", w.peak == want, maximum != 0)
		})
	}
}

func TestThrottledMessagesReachTheDLQWithoutRunning(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		dlq := w.queue("dlq")
		q := w.queue("q", "RedrivePolicy", redriveTo(dlq, 2))
		w.refusal = awserr.New(awserr.TooManyRequests, "Rate Exceeded.")
		w.connect(q, eventsource.Config{})
		w.send(q, "", "a")
		w.wantCalls(time.Minute)
		equal(t, "dead letters", dlq.Stats().Total(), 1)
		equal(t, "receives", len(w.events(journal.Received)), 2)
	})
}

func TestMappingKeepsReceivingWhenItsFunctionHasGone(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		q := w.queue("q")
		w.refusal = awserr.New(awserr.ResourceNotFound, "Function not found")
		m := w.connect(q, eventsource.Config{})
		w.send(q, "", "a")
		w.wantCalls(time.Minute)
		equal(t, "receives", len(w.events(journal.Received)), 3)
		equal(t, "state", must(w.Get(m.UUID)).State, eventsource.Enabled)
	})
}

func TestFIFOGroupsRunSideBySideAndEachInOrder(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		q := w.queue("q.fifo")
		w.handleWith(func(c call) eventsource.Result {
			time.Sleep(map[string]time.Duration{"g": 2 * time.Second, "h": 3 * time.Second}[c.Messages[0].Group])
			return success
		})
		w.send(q, "g", "abcde")
		w.send(q, "h", "xyz")
		w.connect(q, eventsource.Config{BatchSize: 2})
		w.wantCalls(time.Minute, "ab@0s", "xy@0s", "cd@2s", "z@3s", "e@4s")
	})
}

func TestFIFOBatchMixesGroups(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		q := w.queue("q.fifo")
		w.send(q, "g", "ab")
		w.send(q, "h", "xy")
		w.connect(q, eventsource.Config{})
		w.wantCalls(0, "abxy@0s")
	})
}

func TestProvisionedFIFOBatchHoldsAtMostTenOfAGroup(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		q := w.queue("q.fifo")
		w.send(q, "g", "abcdefghijkl")
		w.send(q, "h", "xy")
		w.connect(q, eventsource.Config{BatchSize: 100, BatchWindow: time.Second, Pollers: &eventsource.Pollers{}})
		w.wantCalls(time.Minute, "abcdefghijxy@1s", "kl@2s")
	})
}

func TestFIFOFailureHoldsUpOnlyItsGroup(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		q := w.queue("q.fifo", "RedrivePolicy", redriveTo(w.queue("dlq.fifo"), 2))
		w.handleWith(func(c call) eventsource.Result { return eventsource.Result{Failed: c.bodies() == "a"} })
		w.send(q, "g", "ab")
		w.connect(q, eventsource.Config{BatchSize: 1})
		w.after(time.Second)
		w.send(q, "h", "x")
		w.wantCalls(time.Hour, "a@0s", "x@1s", "a@30s", "b@1m0s")
	})
}

// As recorded from AWS.
func TestFIFOPartialFailuresComeBackInOrder(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		dlq := w.queue("dlq.fifo")
		q := w.queue("q.fifo", "RedrivePolicy", redriveTo(dlq, 2))
		w.handleWith(func(c call) eventsource.Result {
			if len(c.Messages) == 4 {
				return listing(c.Messages[1].ID, c.Messages[2].ID, c.Messages[3].ID)
			}
			return listing(c.Messages[2].ID)
		})
		w.send(q, "g", "1234")
		w.connect(q, eventsource.Config{ReportFailures: eventsource.ReportOn})
		w.wantCalls(time.Hour, "1234@0s", "234@30s")
		equal(t, "count", w.calls[1].Messages[0].ReceiveCount, 2)
		equal(t, "dead letters", dlq.Stats().Total(), 1)
	})
}

func TestLateDeleteFollowsTheQueuesRules(t *testing.T) {
	for _, c := range []struct {
		name, suffix, group string
		maxReceive          int
		calls               []string
		deadLetters         int
	}{
		{"standard: the first run deletes, and the duplicate runs on", "", "", 5, []string{"a@0s", "a@3s"}, 0},
		{"standard: a message in the DLQ stays there", "", "", 1, []string{"a@0s"}, 1},
		{"FIFO: no run that succeeds can delete", ".fifo", "g", 3, []string{"a@0s", "a@3s", "a@6s"}, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				dlq := w.queue("dlq" + c.suffix)
				q := w.queue("q"+c.suffix, "VisibilityTimeout", "3", "RedrivePolicy", redriveTo(dlq, c.maxReceive))
				w.handle(4*time.Second, success)
				w.connect(q, eventsource.Config{})
				w.send(q, c.group, "a")
				w.wantCalls(time.Hour, c.calls...)
				equal(t, "left and dead-lettered", []int{q.Stats().Total(), dlq.Stats().Total()}, []int{0, c.deadLetters})
			})
		})
	}
}
