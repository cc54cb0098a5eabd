package queue_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
)

// What AWS is recorded to do on the wire is tested there, in package sqsapi.

func TestALateDeleteWorksOnAStandardQueueOnly(t *testing.T) {
	standard := newQueue(t, "q", attributes{"VisibilityTimeout": "2"})
	fifo := standard.create("q.fifo", attributes{"VisibilityTimeout": "2"})
	standard.send("a")
	fifo.send("g:a")
	a, b := standard.wantReceive("a")[0], fifo.wantReceive("g:a")[0]
	standard.clock.Advance(3 * time.Second)

	standard.ok(standard.delete(a))
	standard.wantReceive()
	fifo.wantError(fifo.delete(b), awserr.InvalidParameterValue, "has expired")
	fifo.wantReceive("g:a")
}

func TestTheJournalTellsWhatASupersededHandleDid(t *testing.T) {
	events := newJournal()
	q := newWorld(t, "", queue.Options{Journal: events}).create("q", nil)
	start := q.clock.Now()
	q.send("a")
	first := q.wantReceive("a")[0]
	q.clock.Advance(time.Minute)
	second := q.wantReceive("a")[0]
	q.ok(q.delete(first))
	q.ok(q.delete(second))
	q.wantCounts(queue.Counts{})

	var got []string
	for e := range events.Events(0) {
		got = append(got, fmt.Sprintf("%v %s #%d %s", e.Time.Sub(start), e.Kind, e.Messages[0].ReceiveCount, e.Reason))
	}
	want := []string{
		"0s sent #0 ", "0s received #1 ", "30s visibility-expired #1 ", "1m0s received #2 ",
		"1m0s deleted #1 handle-superseded", "1m0s delete-missed #2 message-gone",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestACallerThatHasGoneChangesNothing(t *testing.T) {
	q := newQueue(t, "q", nil)
	q.send("a")
	gone, cancel := context.WithCancel(ctx)
	cancel()
	_, sendErr := q.queue().Send(gone, queue.Message{Body: "b"})
	_, receiveErr := q.queue().Receive(gone, queue.ReceiveOptions{Max: 1})
	if !errors.Is(sendErr, context.Canceled) || !errors.Is(receiveErr, context.Canceled) {
		t.Errorf("got %v and %v", sendErr, receiveErr)
	}
	q.wantReceive("a")
}

func TestSendAllSendsNothingIfOneMessageIsRefused(t *testing.T) {
	q := newQueue(t, "q", nil)
	_, err := q.queue().SendAll(ctx, []queue.Message{{Body: "a"}, {Body: strings.Repeat("x", queue.MaxMessageSize+1)}})
	if e, ok := errors.AsType[*queue.MessageError](err); !ok || e.Index != 1 {
		t.Errorf("got %v", err)
	}
	q.wantCounts(queue.Counts{})
}

func TestPutResetsSettingsAndKeepsMessages(t *testing.T) {
	q := newQueue(t, "q", attributes{"VisibilityTimeout": "5"})
	q.send("a")
	settings := must(q.Put(queue.ID{Name: "q"}, attributes{"DelaySeconds": "7"}, nil)).Settings()
	if settings.VisibilityTimeout != 30*time.Second || settings.Delay != 7*time.Second {
		t.Errorf("got %+v", settings)
	}
	q.wantReceive("a")
}

func TestPeekListsEveryPhaseAndTouchesNothing(t *testing.T) {
	q := newQueue(t, "q", nil)
	q.send("taken", "waiting")
	q.receive(1)
	must(q.queue().Send(ctx, queue.Message{Body: "later", Delay: new(10 * time.Second)}))

	peek := func(options queue.PeekOptions) (listed []string) {
		for options.Max = 2; ; {
			found, next, err := q.queue().Peek(options)
			q.ok(err)
			for _, m := range found {
				listed = append(listed, fmt.Sprint(m.Body, " ", m.Phase, " ", m.ReceiveCount, m.ReceiptHandle))
			}
			if options.After = next; next == 0 {
				return listed
			}
		}
	}
	q.clock.Advance(10*time.Second - 1)
	got := slices.Concat(peek(queue.PeekOptions{}), peek(queue.PeekOptions{Phase: queue.Delayed}), peek(queue.PeekOptions{Contains: "wait"}))
	want := []string{"taken in-flight 1", "waiting visible 0", "later delayed 0", "later delayed 0", "waiting visible 0"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	q.clock.Advance(20*time.Second + 1)
	if d := q.wantReceive("taken", "waiting", "later"); d[0].ReceiveCount != 2 || d[1].ReceiveCount != 1 {
		t.Errorf("got %+v", d)
	}
}

func TestEachLongPollIsWokenForAMessageOfItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, received := newQueue(t, "q", attributes{"ReceiveMessageWaitTimeSeconds": "20"}), make(chan []string, 4)
		for range 4 {
			go func() { received <- bodies(q.receive(1)) }()
		}
		synctest.Wait()
		q.send("a", "b", "c")
		got := slices.Concat(<-received, <-received, <-received)
		if slices.Sort(got); !slices.Equal(got, []string{"a", "b", "c"}) {
			t.Errorf("got %q", got)
		}

		q.clock.Advance(20*time.Second - 1)
		if synctest.Wait(); len(received) > 0 {
			t.Fatal("the last poll ended early")
		}
		q.clock.Advance(1)
		if last := <-received; last != nil {
			t.Errorf("the last poll got %q", last)
		}
	})
}

func TestAWatcherThatCancelsPassesItsTurnOn(t *testing.T) {
	q, woken := newQueue(t, "q", nil), ""
	cancel := q.queue().Watch(func() { woken += "first" })
	q.queue().Watch(func() { woken += " second" })
	q.send("a")
	if woken != "first" {
		t.Fatalf("a send woke %q", woken)
	}
	if cancel(); woken != "first second" {
		t.Errorf("woke %q", woken)
	}
}

func TestAtMost120000MessagesAreInFlight(t *testing.T) {
	t.Parallel()
	q := newQueue(t, "q", nil)
	q.send(slices.Repeat([]string{"a"}, 120_002)...)
	first := q.receive(1)[0]
	for range 12_000 {
		q.receive(10)
	}
	q.wantCounts(queue.Counts{Visible: 2, InFlight: 120_000})
	_, err := q.queue().Receive(ctx, queue.ReceiveOptions{Max: 1})
	q.wantError(err, queue.OverLimit, "in flight")

	woken := false
	q.queue().Watch(func() { woken = true })
	if woken {
		t.Fatal("a long poll was woken at the limit")
	}
	if q.ok(q.delete(first)); !woken {
		t.Error("a long poll was not woken once there was room")
	}
	q.wantReceive("a")
}

func TestANoisyTenantDoesNotHoldUpTheQuietOnes(t *testing.T) {
	q := newQueue(t, "q", nil)
	q.send(slices.Repeat([]string{"noisy:a"}, 100)...)
	q.send("quiet:b", "c")
	for range 29 {
		q.receive(1)
	}
	if got := bodies(q.receive(4)); !slices.Equal(got, []string{"noisy:a", "quiet:b", "c", "noisy:a"}) {
		t.Errorf("from its 30th message in flight, got %q", got)
	}
	if stats := q.queue().Stats(); stats.NoisyGroups != 1 || stats.Quiet != (queue.Counts{InFlight: 2}) {
		t.Errorf("got %+v", stats)
	}

	for _, step := range []struct {
		wait  time.Duration
		noisy int
	}{{30 * time.Second, 1}, {5*time.Minute - 1, 1}, {1, 0}} {
		if q.clock.Advance(step.wait); q.queue().Stats().NoisyGroups != step.noisy {
			t.Errorf("after %v more, want %d noisy groups", step.wait, step.noisy)
		}
	}
}

func TestASlowTenantIsNoisyWithFewMessagesInFlight(t *testing.T) {
	q := newQueue(t, "q", nil)
	q.send(slices.Repeat([]string{"slow:a"}, 31)...)
	q.send("quiet:b")
	for range 30 {
		d := q.receive(1)[0]
		q.clock.Advance(time.Second)
		q.ok(q.delete(d))
	}
	q.wantReceive("quiet:b", "slow:a")
}

func TestARestartKeepsSettingsDeadlinesHandlesAndDeduplicationIDs(t *testing.T) {
	q := newWorld(t, t.TempDir(), queue.Options{}).create("q.fifo", attributes{"KmsMasterKeyId": "k", "VisibilityTimeout": "60"})
	q.ok(q.queue().Tag(ctx, attributes{"team": "orders"}))
	q.ok(q.queue().AddPermission(ctx, "theirs", []string{"111111111111"}, []string{"SendMessage"}))
	sent := queue.Message{
		Body: "a", GroupID: "g", DeduplicationID: "d", TraceHeader: "Root=1", SenderID: "me",
		Attributes: queue.Attributes{"k": {DataType: "Binary", BinaryValue: []byte{0, 255}}},
	}
	must(q.queue().Send(ctx, sent))
	q.send("h:b")
	taken, before := q.wantReceive("a", "h:b"), must(q.queue().Attributes("All"))

	q.restart()
	if diff := cmp.Diff(before, must(q.queue().Attributes("All"))); diff != "" || q.queue().Tags()["team"] != "orders" {
		t.Error(diff, q.queue().Tags())
	}
	q.ok(q.queue().Admit(queue.Caller{Account: "111111111111"}, "SendMessage"))
	q.ok(q.delete(taken[1]))
	q.send("h:b")
	q.clock.Advance(time.Minute - 1)
	q.wantReceive()
	q.clock.Advance(1)
	if diff := cmp.Diff(sent, q.wantReceive("a")[0].Message); diff != "" {
		t.Error(diff)
	}
}

func TestTheDeduplicationIDsOfABatchAreStoredUntilTheyExpireOrArePurged(t *testing.T) {
	q := newWorld(t, t.TempDir(), queue.Options{}).create("q.fifo", nil)
	q.send("g:a", "g:a", "g:b", "g:c")
	q.restart()
	q.clock.Advance(5*time.Minute - 1)
	q.send("g:a", "g:b", "g:c", "g:d", "g:e")
	q.wantCounts(queue.Counts{Visible: 5})

	q.clock.Advance(1)
	q.send("g:c", "g:e")
	q.restart()
	q.send("g:b", "g:c", "g:d")
	q.wantCounts(queue.Counts{Visible: 7})

	q.ok(q.queue().Purge(ctx))
	q.restart()
	q.send("g:a", "g:b", "g:c", "g:d", "g:e")
	q.wantCounts(queue.Counts{Visible: 5})
}

func TestAMappingGivesUpOnAMessageWithNowhereToGo(t *testing.T) {
	q := newQueue(t, "q.fifo", attributes{"VisibilityTimeout": "0"})
	q.send("g:poison")
	undo := q.GiveUpAfter(2)
	mapping := journal.WithActor(ctx, journal.Actor{Mapping: "m"})
	for i, want := range []int{1, 1, 0} {
		if got := must(q.queue().Receive(mapping, queue.ReceiveOptions{Max: 1})); len(got) != want {
			t.Fatalf("receive %d got %d messages", i+1, len(got))
		}
	}
	undo()
	q.wantReceive("g:poison")
}

func FuzzReceiptHandle(f *testing.F) {
	start := func(t tester) (q named, issued, elsewhere string) {
		options := queue.Options{}
		options.Faults.Seed = 1 // so that each run issues the same handles
		q = newWorld(t, "", options).create("q", nil)
		other := q.create("other", nil)
		q.send("a")
		other.send("a")
		return q, q.receive(1)[0].ReceiptHandle, other.receive(1)[0].ReceiptHandle
	}
	_, issued, elsewhere := start(f)
	for _, seed := range []string{issued, elsewhere, issued[1:], "B" + issued[1:], issued + "\n", issued[:40], "", "===="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, handle string) {
		q, issued, _ := start(t)
		err := q.queue().Delete(ctx, handle)
		if deleted := q.queue().Stats().Total() == 0; deleted != (handle == issued) || err != nil && awserr.CodeOf(err) == "" {
			t.Errorf("handle %q: deleted is %t, with the error %v", handle, deleted, err)
		}
	})
}
