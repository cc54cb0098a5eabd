package web

import (
	"strconv"
	"testing"

	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/journal"
)

func ended(function, mapping string, payload []byte) journal.Event {
	return journal.Event{
		Kind: journal.InvocationEnded, Actor: journal.Actor{Function: function, Mapping: mapping},
		Invocation: &journal.Invocation{Outcome: journal.Returned, Payload: payload},
	}
}

func TestABusyFunctionDoesNotPushOutAQuietOne(t *testing.T) {
	r := recent{clock: clock.New(0)}
	r.observe(ended("quiet", "m", []byte("{}")))
	huge := make([]byte, 6<<20)
	for range 3 * historyLength {
		r.observe(ended("busy", "m", nil))
		r.observe(ended("heavy", "m", huge))
	}
	for function, want := range map[string]int{"quiet": 1, "busy": historyLength, "heavy": historyBytes / len(huge)} {
		if got := len(r.invocationsOf(function)); got != want {
			t.Errorf("%s has %d invocations, want %d", function, got, want)
		}
	}
}

func TestACallerMayReuseItsPayload(t *testing.T) {
	r, payload := recent{clock: clock.New(0)}, []byte("first")
	r.observe(ended("f", "", payload))
	copy(payload, "later")
	if got := string(r.invocationsOf("f")[0].Payload); got != "first" {
		t.Errorf("the event is now %q", got)
	}
}

func TestChartsForgetNamesThatHaveGoneQuiet(t *testing.T) {
	var depths table[depth]
	for step := range int64(10_000) {
		depths.at(strconv.Itoa(int(step)), chartPoints+step).add(1)
	}
	if n := len(depths.rings); n < chartPoints || n > 3*chartPoints {
		t.Errorf("%d rings are kept, of which %d are live", n, chartPoints)
	}
}

func TestChartsForgetADeletedQueueAtOnce(t *testing.T) {
	r := recent{clock: clock.New(0)}
	r.observe(journal.Event{Kind: journal.Sent, Queue: "jobs", Messages: make([]journal.Message, 1)})
	r.observe(journal.Event{Kind: journal.Purged, Queue: "jobs", Reason: journal.QueueDeleted, Count: 1})
	if n := len(r.depths.rings); n != 0 {
		t.Errorf("%d rings are kept", n)
	}
}

// BenchmarkObserve is what the dashboard adds to the life of a batch of ten messages.
func BenchmarkObserve(b *testing.B) {
	const queue = "arn:aws:sqs:us-east-1:123456789012:orders"
	r, life := recent{clock: clock.New(0)}, []journal.Event{ended("orders", "m", make([]byte, 7000))}
	for _, kind := range []journal.Kind{journal.Sent, journal.Received, journal.InvocationStarted, journal.BatchAnswered, journal.Deleted} {
		life = append(life, journal.Event{Kind: kind, Queue: queue, Messages: make([]journal.Message, 10)})
	}
	b.ReportAllocs()
	for b.Loop() {
		for _, e := range life {
			r.observe(e)
		}
	}
}
