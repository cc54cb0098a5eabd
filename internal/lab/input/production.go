package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/flagvalue"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/lab"
	"github.com/sluice/sluice/internal/lab/traffic"
)

// fewInvocations is how many it takes for ten of them to be above the p99.
const fewInvocations = 1000

// Queue is a queue that runs elsewhere, and is only read.
type Queue interface {
	ReadSettings(ctx context.Context) (diagnose.Settings, error)
	Traffic(ctx context.Context, function string) traffic.Traffic
}

// UseQueue takes today's settings from a mapping of a queue, and the workload from its
// metrics. Name chooses the mapping if there are several. What the user gave is kept,
// and it is an error if the rate or the durations are neither given nor measured.
func (r *Request) UseQueue(ctx context.Context, q Queue, name string) error {
	settings, err := q.ReadSettings(ctx)
	if err != nil {
		return err
	}
	mappings, err := settings.InspectedMappings()
	if err != nil {
		return err
	}
	var candidates []candidate
	for _, m := range mappings {
		_, function, _ := strings.Cut(m.Function, ":function:") // with any alias
		candidates = append(candidates, candidate{MappingSettings: m, names: []string{arn.Name(m.Queue), function, m.FunctionName, m.UUID}})
	}
	url := settings.Queues[0].URL
	c, err := choose(candidates, name, url)
	if err != nil {
		return err
	}
	if err := r.use(c, url); err != nil {
		return err
	}
	if slices.ContainsFunc(mappings, func(m diagnose.MappingSettings) bool { return m.UUID != c.UUID && !m.Disabled }) {
		r.caveat("The queue has other mappings. Its metrics count their messages too, and the simulation gives all of them to this one.")
	}
	m := measurement{r, c.MappingSettings, q.Traffic(ctx, c.FunctionName)}
	if err := errors.Join(m.takeRate(), m.takeDurations()); err != nil {
		return err
	}
	m.takeFailures()
	m.noteHarm()
	r.realBatch, _ = m.meanBatch() // 0 if it is not known
	r.finishSource()
	return nil
}

// measurement fills in a request from a mapping's metrics.
type measurement struct {
	*Request
	mapping diagnose.MappingSettings
	traffic traffic.Traffic
}

// takeRate uses the busiest minute, since settings have to hold at the peak.
func (m measurement) takeRate() error {
	if !m.needsRate() {
		return nil
	}
	sent, err := m.traffic.Sent.Value, m.traffic.Sent.Err
	if err != nil {
		return fmt.Errorf("the rate is not known, since NumberOfMessagesSent of %s cannot be used: %w; give --rate", arn.Name(m.mapping.Queue), err)
	}
	m.Rate = Rate(sent.BusiestMinute / 60)
	m.measured("The queue got %s in 7 days, and %s in its busiest minute (%s).",
		prose.Count(int(sent.Total), "message"), prose.Number(int(sent.BusiestMinute)), sent.BusiestAt.UTC().Format("2006-01-02 15:04 UTC"))
	m.assumed("Messages keep arriving at that minute's rate (--rate).")
	return nil
}

// meanBatch returns the mean number of messages in an invocation.
func (m measurement) meanBatch() (float64, error) {
	t := m.traffic
	switch {
	case m.mapping.BatchSize == 1:
		return 1, nil
	case t.Received.Err != nil:
		return 0, fmt.Errorf("NumberOfMessagesReceived cannot be used: %w", t.Received.Err)
	case t.Durations.Err != nil:
		return 0, fmt.Errorf("the metric Duration cannot be used: %w", t.Durations.Err)
	}
	// A receive that was filtered or throttled counts too, and so does an invocation by another source.
	return min(max(t.Received.Value/t.Durations.Value.Invocations, 1), float64(m.mapping.BatchSize)), nil
}

// keepsBatching reports whether every cell gathers its batches as today's does.
func (m measurement) keepsBatching() bool {
	return !slices.ContainsFunc([]lab.Setting{lab.BatchSize, lab.BatchWindow}, func(s lab.Setting) bool {
		return m.has(s.String()) && !slices.Equal(m.Sweep[s].Values, []int{m.today[s]})
	})
}

// takeDurations uses Lambda's Duration, which is of whole batches. That needs no conversion
// while batches stay as they are. To try others, it is divided by the mean batch size.
func (m measurement) takeDurations() error {
	if m.has("duration") {
		return nil
	}
	d, err := m.traffic.Durations.Value, m.traffic.Durations.Err
	if err != nil {
		return fmt.Errorf("the durations are not known, since Duration of %s cannot be used: %w; give --duration", m.mapping.FunctionName, err)
	}
	points, cutOff := m.percentiles(d)
	asMeasured, err := lab.Percentiles(points)
	if err != nil {
		return fmt.Errorf("half or more of the invocations of %s reached its timeout of %s, so how long they need is not known; give --duration",
			m.mapping.FunctionName, prose.Duration(m.mapping.Timeout))
	}
	m.measured("%s took %v, each for a whole batch.", prose.Count(int(d.Invocations), "invocation"), asMeasured)
	m.Duration, m.longest = Durations{Known: asMeasured}, d.Max
	if d.Invocations < fewInvocations {
		m.caveat("The durations rest on only %s, too few to show the slow ones.", prose.Count(int(d.Invocations), "invocation"))
	}
	if cutOff {
		m.caveat("Some invocations reached the timeout of %s, so how long they need is not known. The simulated times only extend "+
			"the trend of the others, and may understate the timeouts.", prose.Duration(m.mapping.Timeout))
	}
	if received := m.traffic.Received; received.Err == nil && received.Value < 0.9*d.Invocations {
		m.caveat("The function had %s for %s from this queue, so its metrics include other work.",
			prose.Count(int(d.Invocations), "invocation"), prose.Count(int(received.Value), "receive"))
	}
	if !m.has("per-batch") {
		m.PerBatch = flagvalue.Switch(m.keepsBatching())
	}
	if m.PerBatch {
		return nil
	}
	size, err := m.meanBatch()
	if err != nil {
		return fmt.Errorf("other batch settings need the time for one message, and the mean batch size is not known, since %w; give --duration, or --per-batch", err)
	}
	for i := range points {
		points[i].Duration = max(time.Duration(float64(points[i].Duration)/size), 1)
	}
	if size > 1 {
		m.measured("A batch had %.3g messages on average.", size)
		m.caveat("A message's time is taken as a batch's divided by %.3g. That understates a slow message and any fixed cost of a batch. "+
			"For times of single messages, give --duration.", size)
	}
	m.Duration.Known, err = lab.Percentiles(points)
	return err
}

// percentiles returns the points of a distribution. A time that reached the function's
// timeout was cut off there, so it is left out, and then the distribution has no maximum.
func (m measurement) percentiles(d traffic.Durations) (points []lab.Percentile, cutOff bool) {
	// CloudWatch's percentiles are approximate, so one that is near the timeout counts as having reached it.
	reached := m.mapping.Timeout * 98 / 100
	last := time.Microsecond
	for _, p := range append(slices.Clone(d.Percentiles), traffic.Percentile{Percent: 100, Duration: d.Max}) {
		if p.Duration >= reached {
			return points, true
		}
		last = max(last, min(p.Duration, d.Max))
		points = append(points, lab.Percentile{Percent: p.Percent, Duration: last})
	}
	return points, false
}

func (m measurement) takeFailures() {
	if m.has("failure-rate") {
		return
	}
	rate, err := m.failureRate()
	if err != nil {
		m.assumed("No attempt fails (--failure-rate).")
		m.caveat("Failures were not measured, since %v. Give --failure-rate.", err)
		return
	}
	m.FailureRate = Share(rate)
	if rate > 0 && !m.has("poison-rate") {
		m.caveat("The metrics do not show whether the same messages fail each time. The failures are simulated as random, " +
			"and poison does more harm. If there is any, give --poison-rate.")
	}
}

// failureRate returns the share of attempts at a message that fail.
func (m measurement) failureRate() (float64, error) {
	t := m.traffic
	if m.today[lab.ReportFailures] == 1 { // a failure that is listed in a reply is not among Lambda's Errors
		if err := cmp.Or(t.Received.Err, t.Deleted.Err); err != nil || t.Received.Value == 0 {
			return 0, fmt.Errorf("NumberOfMessagesReceived or NumberOfMessagesDeleted cannot be used: %w", cmp.Or(err, traffic.ErrNoData))
		}
		kept := max(0, t.Received.Value-t.Deleted.Value)
		m.measured("%s of %s did not end in a delete.", prose.Number(int(kept)), prose.Count(int(t.Received.Value), "receive"))
		if kept > 0 {
			m.assumed("Each of those was a failure that the handler listed (--failure-rate).")
		}
		return kept / t.Received.Value, nil
	}
	if err := cmp.Or(t.Errors.Err, t.Durations.Err); err != nil {
		return 0, fmt.Errorf("the function's Errors cannot be used: %w", err)
	}
	failed := min(t.Errors.Value/t.Durations.Value.Invocations, 1)
	m.measured("%s of %s failed.", prose.Number(int(t.Errors.Value)), prose.Count(int(t.Durations.Value.Invocations), "invocation"))
	if failed == 0 {
		return 0, nil
	}
	size, err := m.meanBatch()
	if err != nil {
		return 0, err
	}
	m.assumed("An invocation fails when one of its messages does, and it has %.3g on average (--failure-rate).", size)
	return 1 - math.Pow(1-failed, 1/size), nil
}

// noteHarm says what has gone wrong in production, which a simulation may not reproduce.
func (m measurement) noteHarm() {
	t := m.traffic
	if t.Throttles.Value > 0 {
		m.caveat("The function was throttled %s in 7 days. The simulation has no other load on it or on the account, and may show fewer.",
			prose.Count(int(t.Throttles.Value), "time"))
	}
	if t.DeadLetters.Value > 0 {
		m.caveat("The dead-letter queue held up to %s in those 7 days.", prose.Count(int(t.DeadLetters.Value), "message"))
	}
	if t.Errors.Value > 0 && m.today[lab.ReportFailures] == 1 {
		m.caveat("%s failed as a whole, which the simulated handler never does once it lists its failures.",
			prose.Count(int(t.Errors.Value), "invocation"))
	}
	// An idle function or queue publishes nothing, so only another error leaves a doubt.
	for _, err := range []error{t.Throttles.Err, t.DeadLetters.Err} {
		if err != nil && !errors.Is(err, traffic.ErrNoData) {
			m.caveat("Whether there have been throttles or dead letters is not known, since %v.", err)
			break
		}
	}
}
