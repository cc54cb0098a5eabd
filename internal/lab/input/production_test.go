package input_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/httpapi/web"
	"github.com/sluice/sluice/internal/lab"
	"github.com/sluice/sluice/internal/lab/input"
	"github.com/sluice/sluice/internal/lab/traffic"
	"github.com/sluice/sluice/queue"
)

// production has had 1,000 invocations of 4 messages each, and no failure.
type production struct {
	diagnose.Settings
	metrics traffic.Traffic
}

func newProduction() *production {
	const arn = "arn:aws:sqs:us-east-1:123456789012:orders"
	p := &production{Settings: diagnose.Settings{
		Queues:    []diagnose.Queue{{ARN: arn, URL: "URL", Settings: queue.Settings{VisibilityTimeout: time.Minute}}},
		Functions: []diagnose.Function{{Name: "charge", Timeout: 20 * time.Second}},
		Mappings:  []eventsource.Mapping{{FunctionName: "charge", Config: eventsource.Config{Queue: arn, Function: "arn:function:charge", BatchSize: 10}}},
	}}
	p.metrics.Sent.Value = traffic.Arrivals{Total: 4000, BusiestMinute: 120}
	p.metrics.Received.Value, p.metrics.Deleted.Value = 4000, 4000
	p.metrics.Durations.Value = traffic.Durations{
		Invocations: 1000, Max: 12 * time.Second,
		Percentiles: []traffic.Percentile{{Percent: 50, Duration: 2 * time.Second}, {Percent: 99, Duration: 8 * time.Second}},
	}
	return p
}

func (p *production) ReadSettings(context.Context) (diagnose.Settings, error) { return p.Settings, nil }
func (p *production) Traffic(context.Context, string) traffic.Traffic         { return p.metrics }

// use returns the experiment for an experiment file, and all that is said of it.
func (p *production) use(t *testing.T, file string) (lab.Experiment, string) {
	t.Helper()
	r := input.NewRequest()
	r.Given = func(string) bool { return false }
	r.Flags = []flag.Flag{
		{Name: "rate", Value: &r.Rate}, {Name: "duration", Value: &r.Duration}, {Name: "groups", Value: &r.Groups},
		{Name: "batch-size", Value: &r.Sweep[lab.BatchSize]}, {Name: "reserved-concurrency", Value: &r.Sweep[lab.ReservedConcurrency]},
	}
	if err := r.Parse("title: x\n" + file); err != nil {
		t.Fatal(err)
	}
	if err := r.UseQueue(t.Context(), p, ""); err != nil {
		return lab.Experiment{}, "error: " + err.Error()
	}
	e, err := r.Experiment(t.Context(), web.Client{}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	return e, fmt.Sprintf("measured %q assumed %q caveats %q", r.Source.Measured, r.Source.Assumed, r.Source.Caveats)
}

func TestDurationsOfBatchesAreDividedOnlyToTryOtherBatches(t *testing.T) {
	e, said := newProduction().use(t, "")
	if e.Rate != 2 || !e.PerBatch || e.Duration.String() != "p50 2s, p99 8s, max 12s" || e.Longest != 12*time.Second || !strings.HasSuffix(said, "caveats []") {
		t.Errorf("with today's batches: %+v, %s", e, said)
	}
	e, said = newProduction().use(t, "batch-size: [1, 10]")
	if e.PerBatch || e.Duration.String() != "p50 500ms, p99 2s, max 3s" || !strings.Contains(said, "divided by 4. That understates") {
		t.Errorf("with other batches: %+v, %s", e, said)
	}
}

func TestTimeThatWasCutOffIsNoMaximum(t *testing.T) {
	p := newProduction()
	p.metrics.Durations.Value.Max = 20 * time.Second
	e, said := p.use(t, "")
	if e.Duration.Quantile(1-1e-6) <= 20*time.Second || !strings.Contains(said, "how long they need is not known") {
		t.Errorf("the durations are %v; %s", e.Duration, said)
	}
}

func TestFailureRateIsForOneMessage(t *testing.T) {
	p := newProduction()
	p.metrics.Errors.Value, p.metrics.Deleted.Value = 100, 3800
	if e, _ := p.use(t, ""); math.Abs(math.Pow(1-e.FailureRate, 4)-0.9) > 1e-9 {
		t.Errorf("at a failure rate of %v, a tenth of the batches of 4 would not fail", e.FailureRate)
	}
	p.Mappings[0].ReportFailures = eventsource.ReportOn
	if e, _ := p.use(t, ""); e.FailureRate != 0.05 {
		t.Errorf("with listed failures the rate is %v, want the share of receives with no delete", e.FailureRate)
	}
}

func TestWhatIsNotKnownIsAnErrorOrACaveat(t *testing.T) {
	denied := errors.New("denied")
	for _, c := range []struct {
		change     func(*production)
		file, want string
	}{
		{func(p *production) { p.metrics.Sent.Err = traffic.ErrNoData }, "", "error: the rate is not known"},
		{func(p *production) { p.metrics.Sent.Err = denied }, "rate: 9", "caveats []"},
		{func(p *production) { p.metrics.Durations.Err = denied }, "", "denied; give --duration"},
		{func(p *production) { p.metrics.Durations.Err = denied }, "duration: 1s", "Failures were not measured"},
		{func(p *production) { p.metrics.Received.Err = denied }, "batch-size: 5", "the mean batch size is not known"},
		{func(p *production) { p.metrics.Errors.Err = denied }, "", "Failures were not measured"},
		{func(p *production) { p.metrics.Throttles.Err = denied }, "", "throttles or dead letters is not known"},
		{func(p *production) { p.metrics.Throttles.Value = 7 }, "", "throttled 7 times"},
		{func(p *production) { p.metrics.DeadLetters.Value = 3 }, "", "held up to 3 messages"},
		{func(p *production) { p.metrics.Errors.Value = 1 }, "", "give --poison-rate"},
		{func(p *production) { p.metrics.Durations.Value.Invocations = 999 }, "", "rest on only 999 invocations"},
		{func(p *production) { p.metrics.Received.Value = 10 }, "", "include other work"},
		{func(p *production) { p.Functions[0].Timeout = 2 * time.Second }, "", "reached its timeout of 2s, so how long they need is not known; give --duration"},
		{func(p *production) { p.Functions[0].ReservedConcurrency = new(0) }, "", "error: charge has a reserved concurrency of 0"},
		{func(p *production) { p.Functions[0].ReservedConcurrency = new(0) }, "reserved-concurrency: 5", "nothing runs today"},
		{func(p *production) { p.Queues[0].FIFO = true }, "", "it is a guess. Give --groups"},
		{func(*production) {}, "groups: 3", "error: --groups makes the queue FIFO"},
		{func(p *production) { p.Mappings = slices.Repeat(p.Mappings, 2) }, "", "error: URL has 2 mappings; give --mapping"},
		{func(p *production) { p.Mappings = nil }, "", "error: no mapping of URL"},
	} {
		p := newProduction()
		c.change(p)
		if _, said := p.use(t, c.file); !strings.Contains(said, c.want) {
			t.Errorf("got %s\nwant %s", said, c.want)
		}
	}
}

func TestBatchesThatAreSmallerThanTheRealOnesAreACaveat(t *testing.T) {
	for deliveries, want := range map[int]int{19: 1, 20: 0} { // the real ones have 4 messages
		r := input.NewRequest()
		r.Given = func(string) bool { return false }
		if err := r.UseQueue(t.Context(), newProduction(), ""); err != nil {
			t.Fatal(err)
		}
		today := &lab.Today{Cell: lab.Cell{Outcome: &lab.Outcome{Invocations: 10}}}
		today.Deliveries = deliveries
		if got := r.Report(&lab.Result{Today: today}).Source.Caveats; len(got) != want {
			t.Errorf("with %d deliveries in 10 invocations, the caveats are %q", deliveries, got)
		}
	}
}
