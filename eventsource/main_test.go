package eventsource_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/goleak"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/journal"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// listing is the reply of a function that reports ids as failed.
func listing(ids ...string) eventsource.Result {
	entries := make([]string, len(ids))
	for i, id := range ids {
		entries[i] = fmt.Sprintf(`{"itemIdentifier":%q}`, id)
	}
	return eventsource.Result{Payload: []byte(`{"batchItemFailures":[` + strings.Join(entries, ",") + `]}`)}
}

var success, failure = eventsource.Result{Payload: []byte("null")}, eventsource.Result{Failed: true}

const visibility = 30 * time.Second

// rig drives a Machine by hand. A message's id is its receipt handle too.
type rig struct {
	*eventsource.Machine
	t   testing.TB
	now time.Time

	backlog  []eventsource.Record
	endless  bool // the backlog never runs out
	throttle bool // every invocation is refused

	receives []eventsource.Receive
	running  []*eventsource.Batch
	attempts []time.Time
	deleted  []string
	notes    []journal.Event
}

func newRig(t testing.TB, config eventsource.Config) *rig {
	return &rig{Machine: must(eventsource.NewMachine(config)), t: t, now: time.Unix(1_700_000_000, 0)}
}

func record(id string) eventsource.Record {
	return eventsource.Record{Message: journal.Message{ID: id, ReceiveCount: 1}, ReceiptHandle: id}
}

func (r *rig) send(ids ...string) {
	for _, id := range ids {
		r.backlog = append(r.backlog, record(id))
	}
	r.settle()
}

// flood gives the queue more messages than the mapping can ever take.
func (r *rig) flood() {
	r.endless = true
	r.settle()
}

// settle does what the machine asks, until it asks for nothing.
func (r *rig) settle() {
	for {
		if r.Wants() && (r.endless || len(r.backlog) > 0) {
			r.Ready(r.now)
		}
		actions := r.Actions()
		if len(actions) == 0 {
			return
		}
		for _, action := range actions {
			r.perform(action)
		}
	}
}

func (r *rig) perform(action eventsource.Action) {
	switch a := action.(type) {
	case eventsource.Receive:
		r.receives = append(r.receives, a)
		if r.endless {
			r.backlog = append(r.backlog, record("m"))
		}
		n := min(a.Max, len(r.backlog))
		taken := r.backlog[:n]
		for i := range taken {
			taken[i].VisibleAt = r.now.Add(visibility)
		}
		r.backlog = r.backlog[n:]
		r.Received(r.now, taken)
	case eventsource.Invoke:
		if r.attempts = append(r.attempts, r.now); r.throttle {
			r.Throttled(r.now, a.Batch)
		} else {
			r.running = append(r.running, a.Batch)
		}
	case eventsource.Delete:
		r.deleted = append(r.deleted, a.ReceiptHandles...)
		r.Deleted(r.now, a)
	case eventsource.Note:
		r.notes = append(r.notes, a.Event)
	}
}

func (r *rig) advance(d time.Duration) {
	end := r.now.Add(d)
	for at := r.WakeAt(); !at.IsZero() && !at.After(end); at = r.WakeAt() {
		r.now = at
		r.Tick(at)
		r.settle()
	}
	r.now = end
}

// answer ends the oldest invocation.
func (r *rig) answer(result eventsource.Result) {
	b := r.running[0]
	r.running = slices.Delete(r.running, 0, 1)
	r.Invoked(r.now, b, result)
	r.settle()
}

func (r *rig) configure(config eventsource.Config) {
	r.t.Helper()
	equal(r.t, "error", r.Configure(r.now, config), nil)
	r.settle()
}

// wantRunning checks the running batches, each written as its ids in a row.
func (r *rig) wantRunning(batches ...string) {
	r.t.Helper()
	var got []string
	for _, b := range r.running {
		ids := ""
		for _, m := range b.Messages() {
			ids += m.ID
		}
		got = append(got, ids)
	}
	equal(r.t, "running batches", got, batches)
}

func (r *rig) wantLimit(want int) {
	r.t.Helper()
	_, limit := r.Concurrency()
	equal(r.t, "concurrency limit", limit, want)
}

func letters(text string) []string { return strings.Split(text, "") }
