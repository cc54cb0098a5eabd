package queue_test

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var ctx = context.Background()

type attributes = map[string]string

// tester is what testing.TB and rapid.T have in common.
type tester interface {
	Helper()
	Cleanup(func())
	Fatalf(format string, args ...any)
}

// world is a service on a manual clock.
type world struct {
	*queue.Service
	t       tester
	clock   *clock.Clock
	options queue.Options
	dir     string
	db      *store.DB
}

// newWorld keeps its queues in SQLite under dir, or in memory if that is "".
func newWorld(t tester, dir string, options queue.Options) *world {
	options.Clock = cmp.Or(options.Clock, clock.NewManual(time.Unix(1_800_000_000, 0)))
	options.Region, options.Account = "us-east-1", "123456789012"
	w := &world{t: t, clock: options.Clock, options: options, dir: dir}
	w.open()
	t.Cleanup(w.close)
	return w
}

func (w *world) open() {
	if w.dir != "" {
		w.db = must(store.Open(w.dir, store.Options{}))
		w.options.Store = w.db
	}
	w.Service = must(queue.New(w.options))
}

func (w *world) close() {
	if w.Close(); w.db != nil {
		w.ok(w.db.Close())
	}
}

func (w *world) restart() {
	w.close()
	w.open()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *world) ok(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

func (w *world) wantError(err error, code awserr.Code, text string) {
	w.t.Helper()
	if awserr.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
		w.t.Fatalf("got %v, want %s with %q", err, code, text)
	}
}

// named is a queue that is looked up for each call, and so lasts across a restart.
type named struct {
	*world
	name string
}

// create makes a FIFO queue if the name says so.
func (w *world) create(name string, settings attributes) named {
	q := named{w, name}
	var kind attributes
	if strings.HasSuffix(name, ".fifo") {
		kind = attributes{"FifoQueue": "true", "ContentBasedDeduplication": "true"}
	}
	w.ok(must(w.Create(queue.ID{Name: name}, kind, nil)).SetAttributes(ctx, settings))
	return q
}

func newQueue(t tester, name string, settings attributes) named {
	return newWorld(t, "", queue.Options{}).create(name, settings)
}

func (q named) queue() *queue.Queue { return must(q.Find(q.name)) }

func (q named) redrive(maxReceiveCount int) attributes {
	policy := queue.RedrivePolicy{DeadLetterTargetARN: q.queue().ARN(), MaxReceiveCount: maxReceiveCount}
	return attributes{"RedrivePolicy": policy.String()}
}

// send sends bodies. One such as g:a is in the group g.
func (q named) send(bodies ...string) {
	messages := make([]queue.Message, len(bodies))
	for i, body := range bodies {
		messages[i].Body = body
		if group, _, grouped := strings.Cut(body, ":"); grouped {
			messages[i].GroupID = group
		}
	}
	must(q.queue().SendAll(ctx, messages))
}

func (q named) receive(n int) []queue.Delivery {
	return must(q.queue().Receive(ctx, queue.ReceiveOptions{Max: n}))
}

func bodies(deliveries []queue.Delivery) (all []string) {
	for _, d := range deliveries {
		all = append(all, d.Body)
	}
	return all
}

func (q named) wantReceive(want ...string) []queue.Delivery {
	q.t.Helper()
	deliveries := q.receive(queue.MaxBatch)
	if got := bodies(deliveries); !slices.Equal(got, want) {
		q.t.Fatalf("received %q from %s, want %q", got, q.name, want)
	}
	return deliveries
}

func (q named) delete(d queue.Delivery) error { return q.queue().Delete(ctx, d.ReceiptHandle) }

func (q named) hide(d queue.Delivery, timeout time.Duration) error {
	return q.queue().ChangeVisibility(ctx, queue.VisibilityChange{ReceiptHandle: d.ReceiptHandle, Timeout: timeout})
}

func (q named) wantCounts(want queue.Counts) {
	q.t.Helper()
	if got := q.queue().Stats().Counts; got != want {
		q.t.Fatalf("%s has %+v, want %+v", q.name, got, want)
	}
}

func newJournal() *journal.Journal { return must(journal.New(nil, journal.DefaultLimit)) }
