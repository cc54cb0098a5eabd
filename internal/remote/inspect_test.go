package remote

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/lab/traffic"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
)

// newAccount returns a server with a mapped queue, and that queue's URL at an
// endpoint which fails the test on any call that could change something.
func newAccount(t *testing.T) (server *sluice.Server, queueURL string) {
	server = must(sluice.New(sluice.Options{Offline: true}))
	t.Cleanup(func() { _ = server.Close() })
	err := server.Apply(sluice.Stack{
		Queues: []sluice.Queue{{Name: "orders", VisibilityTimeout: time.Minute, DeadLetterQueue: "dlq", MaxReceiveCount: 2}, {Name: "dlq"}},
		Functions: []sluice.Function{{
			Name: "orders", Timeout: 20 * time.Second, ReservedConcurrency: new(3), Aliases: []string{"live"},
			Code: sluice.Code{Func: func(context.Context) error { return nil }},
		}},
		Mappings: []sluice.Mapping{{
			Queue: "orders", Function: "orders:live", BatchSize: 50, BatchWindow: 2 * time.Second, MaximumConcurrency: 4,
			ReportFailures: eventsource.ReportOn, Filters: []string{`{"body":["tea"]}`},
		}},
	})
	if err != nil {
		t.Fatal(err)
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		action := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS.") + path.Base(r.URL.Path)
		if r.Method != http.MethodGet && !strings.HasPrefix(action, "Get") {
			t.Errorf("%s %s is not a read", r.Method, action)
		}
		server.Handler().ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return server, front.URL + "/123456789012/orders"
}

func TestInspectSeesFromOutsideWhatTheServerKnows(t *testing.T) {
	server, queueURL := newAccount(t)
	for i := range 100 {
		server.Journal().Record(journal.Event{
			Kind: journal.InvocationEnded, Actor: journal.Actor{Function: "orders"},
			Invocation: &journal.Invocation{Duration: time.Duration(i+1) * time.Millisecond},
		})
	}
	want := diagnose.Snapshot(diagnose.Services{
		Region: sluice.DefaultRegion, Queues: server.Queues(), Topics: server.Topics(), Functions: server.Functions(), Mappings: server.Mappings(),
	})
	want.Queues[0].URL, want.Queues[1].URL = strings.Replace(queueURL, "orders", "dlq", 1), queueURL
	want.Queues[1].Inspected = true
	want.Functions[0].Durations = &diagnose.Durations{Count: 100, P50: 50 * time.Millisecond, P99: 99 * time.Millisecond, Max: 100 * time.Millisecond}

	diff := cmp.Diff(want, must(Inspect(t.Context(), queueURL, Options{})),
		cmpopts.SortSlices(func(a, b diagnose.Queue) bool { return a.ARN < b.ARN }),
		cmpopts.IgnoreFields(diagnose.Queue{}, "Empty"),
		cmpopts.IgnoreUnexported(queue.Settings{}),
		cmpopts.IgnoreFields(queue.Settings{}, "ManagedSSE", "KMSReuse"),
		cmpopts.IgnoreFields(eventsource.Mapping{}, "LastModified", "Limit"))
	if diff != "" {
		t.Error(diff)
	}
}

func TestTrafficHasEachMetricOrSaysThatItIsMissing(t *testing.T) {
	server, queueURL := newAccount(t)
	q := must(Open(t.Context(), queueURL, Options{}))
	if idle := q.Traffic(t.Context(), "orders"); !errors.Is(idle.Sent.Err, traffic.ErrNoData) || !errors.Is(idle.Durations.Err, traffic.ErrNoData) {
		t.Errorf("with no traffic: %+v", idle)
	}
	record := server.Journal().Record
	record(journal.Event{Kind: journal.Sent, Queue: q.ARN(), Messages: make([]journal.Message, 30)})
	record(journal.Event{Kind: journal.Deleted, Queue: q.ARN(), Messages: make([]journal.Message, 20)})
	for _, outcome := range []journal.Outcome{journal.Returned, journal.Returned, journal.Errored} {
		record(journal.Event{
			Kind: journal.InvocationEnded, Actor: journal.Actor{Function: "orders"},
			Invocation: &journal.Invocation{Duration: 1500 * time.Millisecond, Outcome: outcome},
		})
	}
	got := q.Traffic(t.Context(), "orders")
	sent, durations := got.Sent.Value, got.Durations.Value
	numbers := []float64{sent.Total, sent.BusiestMinute, got.Deleted.Value, got.Errors.Value, durations.Invocations, durations.Max.Seconds()}
	if diff := cmp.Diff([]float64{30, 30, 20, 1, 3, 1.5}, numbers); diff != "" {
		t.Errorf("%s\nin %+v", diff, got)
	}
}

func TestInspectReportsWhatIsMissing(t *testing.T) {
	server, queueURL := newAccount(t)
	if err := must(server.Queues().Find("dlq")).Destroy(t.Context()); err != nil {
		t.Fatal(err)
	}
	got := must(Inspect(t.Context(), queueURL, Options{}))
	if len(got.Queues) != 1 || !got.Queues[0].DeadLetterQueueMissing || got.Functions[0].Durations != nil {
		t.Errorf("with no dead-letter queue and no invocations: %+v", got)
	}
	if _, err := Inspect(t.Context(), queueURL+"-typo", Options{}); err == nil || !strings.Contains(err.Error(), "orders-typo in us-east-1") {
		t.Errorf("a queue that does not exist: %v", err)
	}
}
