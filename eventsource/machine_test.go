package eventsource_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/journal"
)

func TestWithNoWindowOneReceiveIsOneBatch(t *testing.T) {
	r := newRig(t, eventsource.Config{})
	r.send("a")
	r.send(letters("bcdefghijklm")...)
	r.wantRunning("a", "bcdefghijk", "lm")
	equal(t, "first receive", r.receives[0], eventsource.Receive{Max: 10, Wait: 20 * time.Second})
}

func TestWindowRunsFromTheFirstMessage(t *testing.T) {
	r := newRig(t, eventsource.Config{BatchSize: 3, BatchWindow: 5 * time.Second})
	r.advance(time.Minute)
	r.send("a")
	r.advance(3 * time.Second)
	r.send("b")
	r.advance(2*time.Second - time.Nanosecond)
	r.wantRunning()
	r.advance(time.Nanosecond)
	r.wantRunning("ab")
}

func TestFullBatchDoesNotWaitForItsWindow(t *testing.T) {
	r := newRig(t, eventsource.Config{BatchSize: 2, BatchWindow: 5 * time.Second})
	r.send("a", "b", "c")
	r.wantRunning("ab")
	r.advance(5 * time.Second)
	r.wantRunning("ab", "c")
}

func TestLargeBatchTakesSeveralReceives(t *testing.T) {
	r := newRig(t, eventsource.Config{BatchSize: 23, BatchWindow: 2 * time.Second})
	r.send(letters("abcdefghijklmnopqrstuvw")...)
	r.wantRunning("abcdefghijklmnopqrstuvw")
	equal(t, "receives", r.receives, []eventsource.Receive{
		{Max: 10, Wait: 20 * time.Second}, {Max: 10, Wait: 2 * time.Second}, {Max: 3, Wait: 2 * time.Second},
	})
}

func sized(id string, size int) eventsource.Record {
	r := record(id)
	r.JSON = make([]byte, size)
	return r
}

func TestBatchClosesAtSixMegabytesAndTheRestGoesInTheNext(t *testing.T) {
	const room = 6_291_456 - len(`{"Records":[,]}`)
	for extra, want := range [][]string{{"ab"}, {"a", "b"}} {
		r := newRig(t, eventsource.Config{})
		r.backlog = []eventsource.Record{sized("a", room-100), sized("b", 100+extra)}
		r.settle()
		r.wantRunning(want...)
	}
}

// oversizedFIFO receives more than one event can hold. A message's group is the case of its id.
func oversizedFIFO(t *testing.T, ids string) *rig {
	r := newRig(t, eventsource.Config{ReportFailures: eventsource.ReportOn})
	for _, id := range letters(ids) {
		m := sized(id, 5<<19)
		m.FIFO, m.Group = true, map[bool]string{false: "lower", true: "upper"}[id == strings.ToUpper(id)]
		r.backlog = append(r.backlog, m)
	}
	r.settle()
	return r
}

func TestFIFOOverflowWaitsForTheBatchAheadOfIt(t *testing.T) {
	r := oversizedFIFO(t, "abcde")
	for _, batch := range []string{"ab", "cd", "e"} {
		r.wantRunning(batch)
		r.answer(success)
	}
	equal(t, "deleted", r.deleted, letters("abcde"))
}

func TestFIFOOverflowDoesNotOvertakeAFailureInItsGroup(t *testing.T) {
	for _, result := range []eventsource.Result{failure, listing("b")} {
		r := oversizedFIFO(t, "abcD")
		r.answer(result)
		r.wantRunning("D")
		r.answer(success)
		r.wantRunning()
	}
}

func TestFIFOOverflowIsAbandonedWithItsThrottledBatch(t *testing.T) {
	r := oversizedFIFO(t, "abc")
	r.throttle = true
	r.Throttled(r.now, r.running[0])
	r.advance(visibility)
	equal(t, "abandoned", len(r.notes[0].Messages), 3)
	running, _ := r.Concurrency()
	equal(t, "running", running, 0)
}

func TestMessageReceivedAgainInAWindowRepeatsInTheBatch(t *testing.T) {
	r := newRig(t, eventsource.Config{BatchWindow: time.Minute})
	r.send("a")
	r.advance(visibility)
	r.send("a")
	r.advance(visibility)
	r.wantRunning("aa")
}

func TestFailedBatchIsNeitherRetriedNorReleased(t *testing.T) {
	r := newRig(t, eventsource.Config{})
	r.send("a")
	r.answer(failure)
	r.advance(time.Hour)
	equal(t, "attempts", len(r.attempts), 1)
	equal(t, "deleted", r.deleted, nil)
}

func withBody(id, body string) eventsource.Record {
	r := record(id)
	r.JSON = []byte(`{"messageId":"` + id + `","body":"` + strings.ReplaceAll(body, `"`, `\"`) + `","eventSource":"aws:sqs"}`)
	return r
}

func TestMessageThatMatchesNoFilterIsDeletedWithoutACall(t *testing.T) {
	const orders = `{"body":{"kind":["order"]}}`
	for _, c := range []struct {
		name               string
		filters            []string
		delivered, dropped string
	}{
		{"a JSON pattern drops other values and plain text", []string{orders}, "o", "rnt"},
		{"filters are ORed", []string{orders, `{"body":{"kind":["refund"]}}`}, "or", "nt"},
		{"keys are ANDed", []string{`{"body":{"kind":["order","refund"]},"messageId":["r"]}`}, "r", "ont"},
		{"exists false wants JSON without the field", []string{`{"body":{"kind":[{"exists":false}]}}`}, "n", "ort"},
		{"a plain pattern drops JSON", []string{`{"body":[{"prefix":""}]}`}, "t", "orn"},
		{"with no body pattern the other fields decide", []string{`{"eventSource":["aws:sqs"]}`}, "ornt", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, eventsource.Config{Filters: c.filters})
			r.backlog = []eventsource.Record{
				withBody("o", `{"kind":"order"}`), withBody("r", `{"kind":"refund"}`), withBody("n", `{}`), withBody("t", "order"),
			}
			r.settle()
			r.wantRunning(c.delivered)
			equal(t, "deleted", r.deleted, letters(c.dropped))
			if c.dropped != "" {
				equal(t, "note", r.notes[0].Kind, journal.Filtered)
				equal(t, "messages noted", len(r.notes[0].Messages), len(c.dropped))
			}
		})
	}
}

func TestFilteredMessagesDoNotCountTowardTheBatchSize(t *testing.T) {
	r := newRig(t, eventsource.Config{BatchSize: 2, BatchWindow: time.Second, Filters: []string{`{"body":["yes"]}`}})
	r.backlog = []eventsource.Record{withBody("a", "yes"), withBody("b", "no"), withBody("c", "no"), withBody("d", "yes")}
	r.settle()
	r.wantRunning("ad")
}

func TestDisablingRunsWhatWasReceivedAndReceivesNoMore(t *testing.T) {
	r := newRig(t, eventsource.Config{BatchWindow: time.Minute})
	r.send("a")
	r.configure(eventsource.Config{BatchWindow: time.Minute, Disabled: true})
	r.send("b")
	r.wantRunning("a")
	r.answer(success)
	equal(t, "deleted", r.deleted, letters("a"))
	equal(t, "receives", len(r.receives), 1)
}

func TestRunningBatchIsJudgedUnderTheSettingsThatItStartedWith(t *testing.T) {
	r := newRig(t, eventsource.Config{ReportFailures: eventsource.ReportOn})
	r.send("a", "b")
	r.configure(eventsource.Config{})
	r.answer(listing("b"))
	equal(t, "deleted", r.deleted, letters("a"))
}

func TestRefusedSettingsChangeNothing(t *testing.T) {
	r := newRig(t, eventsource.Config{BatchSize: 1})
	if r.Configure(r.now, eventsource.Config{BatchSize: 11}) == nil {
		t.Fatal("a size of 11 was accepted with no window")
	}
	r.send("a", "b")
	r.wantRunning("a", "b")
}
