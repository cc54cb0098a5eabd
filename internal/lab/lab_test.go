package lab_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/internal/lab"
	"github.com/sluice/sluice/journal"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t rapid.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

// backlog is so many messages at once, which each take so many seconds. Calls take no time.
func backlog(messages int, seconds float64) lab.Workload {
	return lab.Workload{Messages: messages, Burst: messages, Duration: lab.Fixed(seconds * float64(time.Second)), MaxDeliveries: 10}
}

func run(w lab.Workload, sweep lab.Sweep) *lab.Result {
	return must(lab.Run(context.Background(), lab.Experiment{Workload: w, Sweep: sweep}))
}

// try runs one cell. Its batches have one message, unless the settings say otherwise.
func try(w lab.Workload, settings lab.Settings) *lab.Outcome {
	var sweep lab.Sweep
	settings[lab.BatchSize] = max(1, settings[lab.BatchSize])
	for s, value := range settings {
		sweep[s] = []int{value}
	}
	return run(w, sweep).Cells[0].Outcome
}

func TestSevenSecondHandlerUnderATwoSecondVisibilityIsDeliveredFourTimes(t *testing.T) {
	equal(t, "outcome", *try(backlog(1, 7), lab.Settings{lab.Visibility: 2, lab.Timeout: 10}), lab.Outcome{
		Totals: journal.Totals{Sent: 1, Succeeded: 1, Deliveries: 4, Duplicates: 3},
		Harmed: 1, Invocations: 4, P50: new(7.0), P99: new(7.0), Compute: 28, Wasted: 21,
	})
}

func TestDeliveriesAreTheDurationOverTheVisibilityRoundedUp(t *testing.T) {
	for _, cell := range run(backlog(1, 9.5), lab.Sweep{lab.Visibility: {1, 2, 3, 4, 5, 9, 10}, lab.Timeout: {10}}).Cells {
		equal(t, "deliveries", cell.Deliveries, int(math.Ceil(9.5/float64(cell.Settings[lab.Visibility]))))
	}
}

func TestCallsAndColdStartsUseUpVisibility(t *testing.T) {
	w := backlog(1, 1)
	w.Latency = 100 * time.Millisecond
	for coldStart, duplicates := range map[time.Duration]int{799 * time.Millisecond: 0, 801 * time.Millisecond: 1} {
		w.ColdStart = coldStart
		equal(t, "duplicates", try(w, lab.Settings{lab.Visibility: 2, lab.Timeout: 2}).Duplicates, duplicates)
	}
}

func TestOnlyANewEnvironmentStartsCold(t *testing.T) {
	w := backlog(4, 1)
	w.ColdStart = 10 * time.Second
	equal(t, "p99", *try(w, lab.Settings{lab.Visibility: 60, lab.Timeout: 2, lab.MaxConcurrency: 2}).P99, 12)
}

func TestHandlerThatNeedsItsWholeTimeoutIsStopped(t *testing.T) {
	equal(t, "outcome", *try(backlog(1, 3), lab.Settings{lab.Visibility: 30, lab.Timeout: 3, lab.MaxReceive: 2}), lab.Outcome{
		Totals: journal.Totals{Sent: 1, DeadLettered: 1, Deliveries: 2},
		Harmed: 1, HealthyDeadLettered: 1, Invocations: 2, Timeouts: 2, Compute: 6, Wasted: 6,
	})
}

func TestBatchTakesTheSumOfItsMessagesOrWithPerBatchOneDuration(t *testing.T) {
	w, settings := backlog(4, 2), lab.Settings{lab.Visibility: 30, lab.Timeout: 30, lab.BatchSize: 10, lab.BatchWindow: 5}
	equal(t, "p50", *try(w, settings).P50, 5+4*2)
	w.PerBatch = true
	equal(t, "p50 per batch", *try(w, settings).P50, 5+2)
}

func TestHeartbeatKeepsABatchHiddenIfItComesInTime(t *testing.T) {
	for heartbeat, duplicated := range map[int]bool{0: true, 2: false, 4: true} {
		o := try(backlog(1, 7), lab.Settings{lab.Visibility: 3, lab.Timeout: 10, lab.Heartbeat: heartbeat})
		equal(t, "duplicated", o.Duplicates > 0, duplicated)
	}
}

func TestPoisonTakesItsBatchAlongUnlessFailuresAreReported(t *testing.T) {
	w := backlog(10, 0.1)
	w.PoisonRate = 0.1
	cells := run(w, lab.Sweep{lab.Visibility: {30}, lab.Timeout: {3}, lab.MaxReceive: {3}, lab.ReportFailures: {0, 1}}).Cells
	equal(t, "off", cells[0].Totals, journal.Totals{Sent: 10, DeadLettered: 10, Deliveries: 30, Repeats: 20})
	equal(t, "on", cells[1].Totals, journal.Totals{Sent: 10, Succeeded: 9, DeadLettered: 1, Deliveries: 12})
	equal(t, "harmed", []int{cells[0].HealthyDeadLettered, cells[1].Harmed}, []int{9, 0})
	equal(t, "wasted", cells[1].Wasted, 0.3)
}

func TestFailuresAreIndependent(t *testing.T) {
	w := backlog(10_000, 0.01)
	w.FailureRate = 0.3
	o := try(w, lab.Settings{lab.Visibility: 30, lab.Timeout: 3, lab.MaxReceive: 3, lab.ReportFailures: 1, lab.BatchSize: 10})
	near(t, "deliveries", float64(o.Deliveries), 10_000*(1+0.3+0.3*0.3), 250)
	near(t, "dead letters", float64(o.HealthyDeadLettered), 10_000*0.3*0.3*0.3, 60)
}

func TestBacklogDrainsAtTheRateThatConcurrencyAllows(t *testing.T) {
	o := try(backlog(100, 2), lab.Settings{lab.Visibility: 30, lab.Timeout: 3, lab.MaxConcurrency: 4})
	equal(t, "p50 and p99", []float64{*o.P50, *o.P99}, []float64{26, 50})
}

func TestMessagesArriveAtTheirRate(t *testing.T) {
	for _, burst := range []int{1, 5} {
		w := lab.Workload{Messages: 5000, Rate: 20, Burst: burst, Duration: lab.Fixed(0)}
		o := try(w, lab.Settings{lab.Visibility: 30, lab.Timeout: 3, lab.BatchSize: 1000, lab.BatchWindow: 10})
		near(t, "windows of 10 s", float64(o.Invocations), 25, 3)
	}
}

func TestThrottlingDeadLettersMessagesThatNeverRan(t *testing.T) {
	w, settings := backlog(20, 2), lab.Settings{lab.Visibility: 3, lab.Timeout: 3, lab.MaxReceive: 1, lab.ReservedConcurrency: 1}
	o := try(w, settings)
	equal(t, "some were dead-lettered", o.HealthyDeadLettered > 0, true)
	equal(t, "deliveries", o.Deliveries, 20-o.HealthyDeadLettered)

	settings[lab.ReservedConcurrency], settings[lab.MaxConcurrency] = 2, 2
	o = try(w, settings)
	equal(t, "harmed and throttles", []int{o.Harmed, o.Throttles}, []int{0, 0})
}

func TestAccountLimitThrottlesAMappingThatRampsPastIt(t *testing.T) {
	equal(t, "throttled", try(backlog(1100, 600), lab.Settings{lab.Visibility: 900, lab.Timeout: 900}).Throttles > 0, true)
}

func TestPoisonStallsItsFIFOGroup(t *testing.T) {
	w := backlog(10, 1)
	w.Groups, w.PoisonRate, w.Seed = 1, 0.1, 1
	sweep := lab.Sweep{lab.Visibility: {60}, lab.Timeout: {30}, lab.BatchSize: {1, 10}, lab.MaxReceive: {0, 3}, lab.ReportFailures: {1}}
	cells := must(lab.Run(t.Context(), lab.Experiment{Workload: w, Sweep: sweep, Timelines: true})).Cells
	behind := 0
	for _, e := range cells[0].Timeline {
		if e.Poison {
			behind = 10 - e.Number
		}
	}
	if behind == 0 {
		t.Fatal("the seed should put the poison ahead of another message")
	}
	equal(t, "unfinished with no DLQ", cells[0].HealthyUnfinished, behind)
	equal(t, "p99 with no DLQ", cells[0].P99, nil)
	equal(t, "p99 with one", *cells[2].P99, 3*60+9)
	equal(t, "dead-lettered for being behind it in its batch", cells[3].HealthyDeadLettered, behind)
}

func TestFaultsStrike(t *testing.T) {
	with := func(kind fault.Kind) *lab.Outcome {
		w := backlog(1, 1)
		w.Faults = map[fault.Kind]float64{kind: 1}
		return try(w, lab.Settings{lab.Visibility: 30, lab.Timeout: 3})
	}
	equal(t, "duplicates", with(fault.Duplicate).Duplicates, 1)
	equal(t, "duplicates after a lost delete", with(fault.LostDelete).Duplicates, 1)
	equal(t, "wait after an abandoned poll", *with(fault.AbandonedPoll).P50, 31)
	equal(t, "wait after a throttle", *with(fault.Throttle).P50, 2)
	near(t, "wait after a cold start", *with(fault.ColdStart).P50, 6.5, 4.5)
}

func TestTimelineShowsTheOverlap(t *testing.T) {
	e := lab.Experiment{Workload: backlog(1, 7), Sweep: lab.Sweep{lab.Visibility: {2}, lab.Timeout: {10}}, Timelines: true}
	var runs [][2]float64
	for _, r := range must(lab.Run(t.Context(), e)).Cells[0].Timeline[0].Receives {
		runs = append(runs, [2]float64{r.Run.Start.Sub(lab.Epoch).Seconds(), r.Run.End.Sub(lab.Epoch).Seconds()})
		equal(t, "duplicate", r.Run.Duplicate, r.Count > 1)
	}
	equal(t, "runs", runs, [][2]float64{{0, 7}, {2, 9}, {4, 11}, {6, 13}})
}

func TestAnyExperimentEndsAddsUpAndRepeats(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(values ...int) int { return rapid.SampledFrom(values).Draw(t, "value") }
		e := lab.Experiment{Timelines: true, Workload: lab.Workload{
			Messages: pick(1, 30), Rate: 5, Burst: pick(1, 7, 30), Groups: pick(0, 0, 1, 3), PerBatch: pick(0, 1) == 1,
			Duration:    lab.Measured([]time.Duration{0, time.Second, time.Duration(pick(1, 4)) * time.Second}),
			FailureRate: float64(pick(0, 2, 10)) / 10, PoisonRate: float64(pick(0, 1)) / 10,
			Faults:  must(fault.ParseRates([]string{"all=0", "all", "all=1"}[pick(0, 1, 2)])),
			Latency: time.Duration(pick(0, 20)) * time.Millisecond, MaxDeliveries: 5, Seed: uint64(pick(0, 1, 2)),
		}, Sweep: lab.Sweep{
			{pick(0, 1, 30)}, {pick(1, 5)}, {pick(1, 10)}, {0, pick(1, 5)}, {pick(0, 1, 3)}, {pick(0, 2)}, {pick(0, 1)}, {pick(0, 1)}, {pick(0, 1)},
		}}
		result := must(lab.Run(context.Background(), e))
		for _, c := range result.Cells {
			if c.Refused != "" {
				continue
			}
			equal(t, "fates", c.Succeeded+c.DeadLettered+c.Unfinished, e.Messages)
			equal(t, "unfinished though there is a DLQ", c.Unfinished > 0 && c.Settings[lab.MaxReceive] > 0, false)
			equal(t, "wasted is part of compute", c.Wasted >= 0 && c.Wasted <= c.Compute, true)
			explained := 0
			for _, e := range c.Causes {
				if e.Harm != lab.Delayed {
					explained += e.Messages
				}
			}
			equal(t, "harmed messages that have a cause", explained, c.Harmed)
			for _, example := range c.Timeline {
				equal(t, "an example is told from its send", example.Partial, false)
			}
		}
		equal(t, "again", string(must(json.Marshal(must(lab.Run(context.Background(), e)).Cells))), string(must(json.Marshal(result.Cells))))
	})
}

func TestTimeoutsThatAreLeftOutSuitTheWorkload(t *testing.T) {
	for _, c := range []struct {
		name                string
		given               lab.Sweep
		visibility, timeout []int
	}{
		{"both vary", lab.Sweep{}, []int{10, 15, 20, 30, 45, 60, 90, 120, 180, 300}, []int{5, 10, 15, 20, 30, 45}},
		{"a timeout is given", lab.Sweep{lab.Timeout: {5}}, []int{1, 2, 3, 5, 10, 15, 20, 30}, []int{5}},
		{"one other varies", lab.Sweep{lab.BatchSize: {1, 2}}, []int{1, 2, 3, 5, 10, 15, 20, 30, 45, 60}, []int{10}},
		{"two others vary", lab.Sweep{lab.BatchSize: {1, 2}, lab.BatchWindow: {0, 3}}, []int{63}, []int{10}},
	} {
		sweep := run(backlog(10, 4), c.given).Sweep
		equal(t, c.name, sweep[:2], [][]int{c.visibility, c.timeout})
	}
}

func TestRecommendationRetriesSoonestWithoutHarm(t *testing.T) {
	for _, c := range []struct {
		name     string
		sweep    lab.Sweep
		want     string
		harmless bool
		note     string
	}{
		{"the shortest visibility", lab.Sweep{{5, 10, 20}, {5, 10}}, "visibility 10s, timeout 10s", true, "rarer than about 1 in 20"},
		{"not one that only luck keeps safe", lab.Sweep{{10, 20, 30}, {20}}, "visibility 20s, timeout 20s", true, "AWS advises a visibility timeout of 120s"},
		{"unless no other is harmless", lab.Sweep{{5, 10}, {20}}, "visibility 10s, timeout 20s", true, "AWS refuses to create"},
		{"or it has a heartbeat", lab.Sweep{{3, 20}, {20}, lab.Heartbeat: {0, 1}}, "visibility 3s, timeout 20s", true, "AWS refuses to create"},
		{"duplicates before dead letters", lab.Sweep{{2, 5}, {5, 10}, lab.MaxReceive: {2}}, "visibility 5s, timeout 10s", false, "harmed 60 of 60 messages"},
	} {
		c.sweep[lab.BatchSize] = []int{1}
		r := run(lab.Workload{Messages: 60, Rate: 0.01, Duration: lab.Fixed(7 * time.Second), MaxDeliveries: 10}, c.sweep).Recommendation
		equal(t, c.name, r.Settings.Describe([]lab.Setting{lab.Visibility, lab.Timeout}), c.want)
		equal(t, c.name+": harmless", r.Harmless, c.harmless)
		if notes := strings.Join(r.Notes, " "); !strings.Contains(notes, c.note) {
			t.Errorf("%s: the notes are %q, without %q", c.name, notes, c.note)
		}
	}
}

func TestCellsThatAWSWouldRefuseAreMarked(t *testing.T) {
	result := run(backlog(1, 1), lab.Sweep{lab.BatchSize: {20}, lab.BatchWindow: {0, 1}, lab.Visibility: {30}, lab.Timeout: {3}})
	equal(t, "refused", strings.Contains(result.Cells[0].Refused, "batch window"), true)
	equal(t, "recommended", result.Recommendation.Cell, 1)
}

func TestImpossibleExperimentIsRefused(t *testing.T) {
	many := lab.MaxReceive.Between(1, 12)
	for want, e := range map[string]lab.Experiment{
		"more than 2,500 cells":          {Workload: backlog(1, 1), Sweep: lab.Sweep{many, many, lab.MaxReceive: many, lab.Heartbeat: many}},
		"not supported for FIFO queues":  {Workload: lab.Workload{Messages: 1, Burst: 1, Groups: 1, Duration: lab.Fixed(0)}, Sweep: lab.Sweep{lab.BatchWindow: {1}}},
		"would take over ten years":      {Workload: lab.Workload{Messages: 1000, Rate: 1e-9}},
		"give from 1 to 1,000,000":       {},
		"too long for a latency or a co": {Workload: lab.Workload{Messages: 1, Burst: 1, Latency: 2 * time.Hour}},
	} {
		if _, err := lab.Run(t.Context(), e); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestSweepReportsProgressAndStopsWhenAsked(t *testing.T) {
	stopped := errors.New("stopped")
	ctx, stop := context.WithCancelCause(t.Context())
	var done atomic.Int64
	visibility := make([]int, 1000)
	_, err := lab.Run(ctx, lab.Experiment{Workload: backlog(10, 1), Sweep: lab.Sweep{visibility, {3}}, Progress: func(cells int) {
		if done.Add(1) == 3 && cells == 1000 {
			stop(stopped)
		}
	}})
	equal(t, "stopped early", errors.Is(err, stopped) && done.Load() < 1000, true)
}
