package queue_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/queue"
)

// faulty returns a queue on which a fault strikes whenever it can.
func faulty(t *testing.T, kind fault.Kind) named {
	plan := fault.Plan{Seed: 1, Rates: map[fault.Kind]float64{kind: 1}}
	return newWorld(t, "", queue.Options{Faults: plan}).create("q", nil)
}

func TestTheDuplicateFaultLeavesACopyThatADeleteMisses(t *testing.T) {
	q := faulty(t, fault.Duplicate)
	q.send("a")
	q.ok(q.delete(q.wantReceive("a")[0]))
	q.ok(q.delete(q.wantReceive("a")[0]))
	q.wantCounts(queue.Counts{})
}

func TestTheLostDeleteFaultBringsAMessageBackAfterItsTimeout(t *testing.T) {
	q := faulty(t, fault.LostDelete)
	q.send("a")
	q.ok(q.delete(q.wantReceive("a")[0]))
	q.wantReceive()
	q.clock.Advance(30 * time.Second)
	q.ok(q.delete(q.wantReceive("a")[0]))
	q.wantCounts(queue.Counts{})
}

func TestTheStaleHandleFaultSparesAMessageThatWasReceivedAgain(t *testing.T) {
	q := faulty(t, fault.StaleHandle)
	q.send("a")
	stale := q.wantReceive("a")[0]
	q.clock.Advance(30 * time.Second)
	current := q.wantReceive("a")[0]
	q.ok(q.delete(stale))
	q.wantCounts(queue.Counts{InFlight: 1})
	q.ok(q.delete(current))
	q.wantCounts(queue.Counts{})
}

func TestTheReorderFaultShufflesTheSameWayForASeed(t *testing.T) {
	sent := []string{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}
	first, second := faulty(t, fault.Reorder), faulty(t, fault.Reorder)
	first.send(sent...)
	second.send(sent...)
	got := bodies(second.wantReceive(bodies(first.receive(10))...))
	if slices.IsSorted(got) || !slices.Equal(slices.Sorted(slices.Values(got)), sent) {
		t.Errorf("got %q", got)
	}
}

func TestTheEmptyPollFaultStrikesShortPollsOnce(t *testing.T) {
	q := faulty(t, fault.EmptyPoll)
	q.send("a")
	q.wantReceive()
	q.wantReceive("a")

	q.send("b")
	if got := must(q.queue().Receive(ctx, queue.ReceiveOptions{Max: 1, Wait: new(time.Second)})); len(got) != 1 {
		t.Errorf("a long poll got %v", got)
	}
}

func TestTheAbandonedPollFaultSpendsAReceiveAndATimeout(t *testing.T) {
	q := faulty(t, fault.AbandonedPoll)
	q.send("a")
	q.wantReceive()
	q.clock.Advance(30*time.Second - 1)
	q.wantReceive()
	q.clock.Advance(1)
	if d := q.wantReceive("a")[0]; d.ReceiveCount != 2 {
		t.Errorf("got %+v", d)
	}
}

// drain deletes all that it receives until the queue is empty, and returns the
// bodies by group.
func (q named) drain() map[string][]string {
	q.t.Helper()
	received := map[string][]string{}
	for round := 0; q.queue().Stats().Total() > 0; round++ {
		if round == 10_000 {
			q.t.Fatalf("the queue does not drain")
		}
		for _, d := range q.receive(1 + round%10) {
			received[d.GroupID] = append(received[d.GroupID], d.Body)
			q.ok(q.delete(d))
		}
		q.clock.Advance(10 * time.Second)
	}
	return received
}

func TestUnderEveryFaultNothingIsLostAndFIFOIsExactlyOnceInOrder(t *testing.T) {
	for seed, rate := range []string{"0.1", "0.5", "1"} {
		w := newWorld(t, "", queue.Options{Faults: fault.Plan{Seed: uint64(seed + 1), Rates: must(fault.ParseRates("all=" + rate))}})
		standard, fifo, sent := w.create("q", nil), w.create("q.fifo", nil), map[string][]string{}
		for i := range 100 {
			group := fmt.Sprint(i % 3)
			body := fmt.Sprintf("%s:%03d", group, i)
			sent[group] = append(sent[group], body)
			standard.send(body)
			fifo.send(body)
		}
		atLeastOnce, exactlyOnce := standard.drain(), fifo.drain()
		for group, want := range sent {
			slices.Sort(atLeastOnce[group])
			if got := slices.Compact(atLeastOnce[group]); !slices.Equal(got, want) {
				t.Errorf("at rate %s the standard queue gave %q", rate, got)
			}
			if got := exactlyOnce[group]; !slices.Equal(got, want) {
				t.Errorf("at rate %s the FIFO queue gave %q", rate, got)
			}
		}
	}
}
