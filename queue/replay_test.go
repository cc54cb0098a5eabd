package queue_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/queue"
)

// replay sends a message with each id, and returns the ids that they got.
func (q named) replay(ids ...string) (got []string) {
	var saved []queue.Saved
	for _, id := range ids {
		saved = append(saved, queue.Saved{Message: queue.Message{Body: "a"}, ID: id})
	}
	for _, sent := range must(q.queue().Replay(ctx, saved)) {
		got = append(got, sent.ID)
	}
	return got
}

func TestASavedIDIsKeptUnlessAMessageInAnyQueueHasIt(t *testing.T) {
	w := newWorld(t, t.TempDir(), queue.Options{})
	dlq := w.create("dlq", nil)
	q := w.create("orders", dlq.redrive(1))
	if got := q.replay("m1", "m1", ""); got[0] != "m1" || len(got[1]) != 36 || len(got[2]) != 36 {
		t.Fatalf("got the ids %q", got)
	}
	q.receive(10)
	w.clock.Advance(time.Minute)
	q.receive(10) // which dead-letters them

	w.restart()
	if got := q.replay("m1", "m2"); got[0] == "m1" || got[1] != "m2" {
		t.Errorf("while the dead-letter queue has m1, got the ids %q", got)
	}
	dead := dlq.receive(1)[0]
	if dead.ID != "m1" {
		t.Fatalf("after a restart, the first dead letter has the id %q", dead.ID)
	}
	w.ok(dlq.queue().Delete(ctx, dead.ReceiptHandle))
	if got := q.replay("m1"); got[0] != "m1" {
		t.Errorf("once m1 has gone, got the id %q", got[0])
	}
}

func TestASeedNeverGivesANewMessageAReplayedID(t *testing.T) {
	seeded := func() named {
		return newWorld(t, "", queue.Options{Faults: fault.Plan{Seed: 1}}).create("orders", nil)
	}
	second := seeded().replay("", "")[1]
	if got := seeded().replay(second, "", ""); got[0] != second || slices.Contains(got[1:], second) {
		t.Errorf("got the ids %q", got)
	}
}

func TestAnIDThatIsUnsafeInAURLOrACommandIsRefused(t *testing.T) {
	q := newQueue(t, "orders", nil)
	for _, id := range []string{"a/b", "a b", "-a", strings.Repeat("a", 101)} {
		_, err := q.queue().Replay(ctx, []queue.Saved{{Message: queue.Message{Body: "a"}}, {Message: queue.Message{Body: "b"}, ID: id}})
		q.wantError(err, awserr.InvalidParameterValue, "its id is")
	}
	if n := q.queue().Stats().Total(); n > 0 {
		t.Errorf("%d messages were sent", n)
	}
}
