package input

import (
	"context"
	"io"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/internal/base/flagvalue"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/internal/httpapi/web"
	"github.com/sluice/sluice/internal/lab"
	"github.com/sluice/sluice/internal/lab/report"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/target"
)

// Request is the values of the flags that describe an experiment.
type Request struct {
	File
	Sweep [lab.NumSettings]Sweep

	Messages, Burst, Groups, MaxDeliveries flagvalue.Count
	Rate                                   Rate
	Duration                               Durations
	PerBatch                               flagvalue.Switch
	FailureRate, PoisonRate                Share
	Latency, ColdStart                     Duration
	Faults                                 []string
	Seed                                   uint64

	// These are set once the request has taken a mapping's settings.
	Source    *report.Source
	today     *lab.Settings
	longest   time.Duration
	realBatch float64 // the mean size of production's batches, or 0
}

// NewRequest returns a request with the defaults.
func NewRequest() *Request {
	count := func(initial, least, most int) flagvalue.Count {
		return flagvalue.Count{Value: initial, Range: limits.Range[int]{Min: least, Max: most, Default: initial}}
	}
	r := &Request{
		Messages: count(10_000, 1, lab.MaxMessages), Burst: count(1, 1, lab.MaxMessages), Groups: count(0, 0, lab.MaxMessages),
		MaxDeliveries: count(sluice.DefaultMaxDeliveries, 1, limits.MaxReceiveCount.Max),
		Rate:          5, Latency: Duration(20 * time.Millisecond), ColdStart: Duration(300 * time.Millisecond), Seed: 1,
	}
	_ = r.Duration.Set("p50=2s,p99=15s")
	defaults := lab.Settings{lab.BatchSize: limits.BatchSize.Default, lab.MaxReceive: target.DefaultMaxReceiveCount}
	for s := range lab.NumSettings {
		r.Sweep[s].Setting = s
		if s > lab.Timeout { // the lab chooses the two timeouts
			r.Sweep[s].Values = []int{defaults[s]}
		}
	}
	return r
}

// Experiment returns what was asked for. It reads any durations that are in a file, or on a server.
func (r *Request) Experiment(ctx context.Context, server web.Client, warnings io.Writer) (e lab.Experiment, err error) {
	e.Today, e.Longest = r.today, r.longest
	e.Workload = lab.Workload{
		Messages: r.Messages.Value, Rate: float64(r.Rate), Burst: r.Burst.Value, Groups: r.Groups.Value,
		PerBatch: bool(r.PerBatch), FailureRate: float64(r.FailureRate), PoisonRate: float64(r.PoisonRate),
		Latency: time.Duration(r.Latency), ColdStart: time.Duration(r.ColdStart), MaxDeliveries: r.MaxDeliveries.Value, Seed: r.Seed,
	}
	for s := range lab.NumSettings {
		if r.today == nil || r.has(s.String()) {
			e.Sweep[s] = r.Sweep[s].Values
		}
	}
	if e.Faults, err = fault.ParseRates(r.Faults...); err != nil {
		return e, project.Usagef("%w", err)
	}
	switch d := r.Duration; {
	case d.Function != "":
		e.Duration, err = FromJournal(ctx, server, d.Function, e.PerBatch, warnings)
	case d.Path != "":
		if e.Duration, err = ReadMeasured(d.Path); err != nil {
			return e, project.Usagef("%s: %w", d.Path, err)
		}
	default:
		e.Duration = d.Known
	}
	return e, err
}

// Report returns the report on the experiment's result. It adds a caveat if today's simulated
// batches are far smaller than the real ones, since a metric shows no burst within a minute.
func (r *Request) Report(result *lab.Result) report.Report {
	if t := result.Today; t != nil && t.Invocations > 0 {
		if simulated := float64(t.Deliveries) / float64(t.Invocations); 2*simulated < r.realBatch {
			r.caveat("A real batch has %.3g messages on average, and a simulated one %.3g, so the simulation understates bursts. Try --burst.",
				r.realBatch, simulated)
		}
	}
	return report.Report{Title: r.Title, About: r.About, Source: r.Source, Result: result}
}
