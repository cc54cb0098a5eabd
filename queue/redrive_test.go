package queue_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice/sluice/queue"
)

func TestAMessageIsDeliveredMaxReceiveCountTimesAndThenMoved(t *testing.T) {
	dlq := newQueue(t, "dlq", nil)
	q := dlq.create("q", dlq.redrive(3))
	q.send("a")
	var last queue.Delivery
	for range 3 {
		last = q.wantReceive("a")[0]
		q.clock.Advance(time.Hour)
	}
	dlq.wantCounts(queue.Counts{})

	q.wantReceive()
	if d := dlq.wantReceive("a")[0]; d.ID != last.ID || d.ReceiveCount != 4 || d.DeadLetterSource != q.queue().ARN() {
		t.Errorf("got %+v", d)
	}
}

func TestAMissingDeadLetterQueueCostsNoMessage(t *testing.T) {
	dlq := newWorld(t, t.TempDir(), queue.Options{}).create("dlq", nil)
	q := dlq.create("q", dlq.redrive(1))
	q.send("a")
	q.ok(dlq.queue().Destroy(ctx))
	q.restart()
	for range 3 {
		q.wantReceive("a")
		q.clock.Advance(time.Minute)
	}

	q.create("dlq", nil)
	q.wantReceive()
	dlq.wantReceive("a")
}

func TestQueuesThatNameEachOtherEachDeliverTheMessage(t *testing.T) {
	a := newQueue(t, "a", nil)
	b := a.create("b", a.redrive(1))
	a.ok(a.queue().SetAttributes(ctx, b.redrive(1)))
	a.send("m")
	for _, q := range []named{a, b, a} {
		q.wantReceive("m")
		q.clock.Advance(time.Minute)
		q.wantReceive()
	}
}

func TestAMoveTaskCarriesOnAfterARestart(t *testing.T) {
	dlq := newWorld(t, t.TempDir(), queue.Options{}).create("dlq", nil)
	q := dlq.create("q", dlq.redrive(1))
	q.send("a", "b", "c", "d")
	q.receive(4)
	q.clock.Advance(time.Minute)
	q.wantReceive()
	handle := must(dlq.queue().StartMove(ctx, "", 1))
	q.clock.Advance(time.Second)

	q.close()
	q.clock.Advance(time.Hour)
	q.open()
	q.wantCounts(queue.Counts{Visible: 2})
	q.clock.Advance(time.Second)
	q.wantReceive("a", "b", "c", "d")
	if task := must(dlq.queue().MoveTasks(1))[0]; task.Handle != handle || task.Status != queue.MoveCompleted || task.Moved != 4 {
		t.Errorf("got %+v", task)
	}
}

func TestAMoveTaskKeepsTheOrderOfFIFOGroups(t *testing.T) {
	dlq := newQueue(t, "dlq.fifo", nil)
	q := dlq.create("q.fifo", dlq.redrive(1))
	const n = 2500 // more than one step of the task
	for i := range n {
		dlq.send(fmt.Sprint(i%2, ":", i))
	}
	must(dlq.queue().StartMove(ctx, q.queue().ARN(), 0))
	q.clock.Advance(time.Second)
	moved, _, err := q.queue().Peek(queue.PeekOptions{Max: n})
	if err != nil || len(moved) != n {
		t.Fatalf("moved %d: %v", len(moved), err)
	}
	for i, m := range moved {
		if m.Body != fmt.Sprint(i%2, ":", i) || m.GroupID != fmt.Sprint(i%2) {
			t.Fatalf("message %d is %+v", i, m)
		}
	}
}

func TestAMoveTaskLeavesAMessageThatHasNoSource(t *testing.T) {
	dlq := newQueue(t, "dlq", nil)
	dlq.create("q", dlq.redrive(1))
	dlq.send("direct")
	must(dlq.queue().StartMove(ctx, "", 0))
	dlq.clock.Advance(time.Second)
	if task := must(dlq.queue().MoveTasks(1))[0]; task.Status != queue.MoveFailed || task.FailureReason != "CouldNotDetermineMessageSource" {
		t.Errorf("got %+v", task)
	}
	dlq.wantReceive("direct")
}
