package eventsource_test

import (
	"testing"
	"time"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/journal"
)

func TestConcurrencyRampsWhileMessagesRemain(t *testing.T) {
	for _, c := range []struct {
		name                         string
		config                       eventsource.Config
		start, afterAMinute, ceiling int
	}{
		{"by default", eventsource.Config{}, 5, 305, 1250},
		{"up to MaximumConcurrency", eventsource.Config{MaximumConcurrency: 400}, 5, 305, 400},
		{"never above a MaximumConcurrency of 2", eventsource.Config{MaximumConcurrency: 2}, 2, 2, 2},
		{"in provisioned mode", eventsource.Config{Pollers: &eventsource.Pollers{}}, 20, 1020, 2000},
		{"between given pollers", eventsource.Config{Pollers: &eventsource.Pollers{Minimum: 3, Maximum: 4}}, 30, 40, 40},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, c.config)
			r.flood()
			equal(t, "at the start", len(r.running), c.start)
			r.advance(time.Minute)
			equal(t, "after a minute", len(r.running), c.afterAMinute)
			r.advance(time.Hour)
			equal(t, "after an hour", len(r.running), c.ceiling)
			equal(t, "next wake", r.WakeAt(), time.Time{})
		})
	}
}

func TestConcurrencyDoesNotRampWithoutMessages(t *testing.T) {
	r := newRig(t, eventsource.Config{BatchSize: 1})
	r.send("a", "b", "c")
	r.advance(time.Minute)
	r.flood()
	equal(t, "running", len(r.running), 5)
}

// atConcurrency20 returns a mapping that has ramped up to 20 and emptied its queue.
func atConcurrency20(t *testing.T, reporting eventsource.Reporting) *rig {
	r := newRig(t, eventsource.Config{MaximumConcurrency: 20, ReportFailures: reporting})
	r.flood()
	r.advance(time.Minute)
	r.endless = false
	return r
}

func TestConcurrencyFallsBackAfterTenIdleSeconds(t *testing.T) {
	for idle, want := range map[time.Duration]int{10*time.Second - 1: 20, 10 * time.Second: 5} {
		r := atConcurrency20(t, eventsource.ReportOff)
		for range 20 {
			r.answer(success)
		}
		r.advance(idle)
		r.flood()
		equal(t, "running", len(r.running), want)
	}
}

func TestErrorsHalveConcurrencyOnceASecondDownToOne(t *testing.T) {
	r := atConcurrency20(t, eventsource.ReportOff)
	for _, want := range []int{10, 5, 2, 1, 1} {
		r.answer(failure)
		r.answer(failure)
		r.wantLimit(want)
		r.now = r.now.Add(time.Second) // with no tick, so that it does not recover meanwhile
	}
}

func TestConcurrencyRecoversAfterAnError(t *testing.T) {
	r := atConcurrency20(t, eventsource.ReportOff)
	r.answer(failure)
	r.advance(time.Second)
	r.wantLimit(15)
}

func TestErrorsDoNotLowerConcurrencyWhenFailuresAreReported(t *testing.T) {
	r := atConcurrency20(t, eventsource.ReportOn)
	r.answer(failure)
	r.answer(listing("m"))
	r.wantLimit(20)
}

func TestReportIfPresentStopsBackingOffOnceTheFunctionHasReported(t *testing.T) {
	r := atConcurrency20(t, eventsource.ReportIfPresent)
	r.answer(failure)
	r.wantLimit(10)

	r = atConcurrency20(t, eventsource.ReportIfPresent)
	r.answer(listing())
	r.answer(failure)
	r.wantLimit(20)
}

func TestThrottlesLowerConcurrencyEvenWhenFailuresAreReported(t *testing.T) {
	r := atConcurrency20(t, eventsource.ReportOn)
	r.Throttled(r.now, r.running[0])
	r.wantLimit(10)
}

func TestThrottledBatchIsRetriedUntilItsVisibilityRunsOut(t *testing.T) {
	r := newRig(t, eventsource.Config{})
	r.throttle = true
	start := r.now
	r.send("a")
	r.advance(visibility - time.Nanosecond)
	equal(t, "notes", r.notes, nil)
	r.advance(time.Hour)

	var attempts []float64
	for _, at := range r.attempts {
		attempts = append(attempts, at.Sub(start).Seconds())
	}
	equal(t, "attempts", attempts, []float64{0, 1, 3, 7, 15})
	equal(t, "notes", r.notes, []journal.Event{{
		Kind: journal.BatchAbandoned, Time: start.Add(visibility), Count: 5, Messages: []journal.Message{{ID: "a", ReceiveCount: 1}},
	}})
	equal(t, "receives", len(r.receives), 1)
	equal(t, "deleted", r.deleted, nil)
}

func TestThrottledBatchRunsOnceThereIsRoom(t *testing.T) {
	r := newRig(t, eventsource.Config{})
	r.throttle = true
	r.send("a")
	r.throttle = false
	r.advance(time.Second)
	r.wantRunning("a")
}

func TestDisablingLetsGoOfThrottledBatches(t *testing.T) {
	r := newRig(t, eventsource.Config{})
	r.throttle = true
	r.send("a")
	r.configure(eventsource.Config{Disabled: true})
	equal(t, "note", r.notes[0].Kind, journal.BatchAbandoned)
	equal(t, "next wake", r.WakeAt(), time.Time{})
}

func TestChangedMaximumConcurrencyHoldsAtOnce(t *testing.T) {
	r := newRig(t, eventsource.Config{})
	r.flood()
	r.configure(eventsource.Config{MaximumConcurrency: 2})
	for range 10 {
		r.answer(success)
	}
	equal(t, "running under the maximum", len(r.running), 2)
	r.configure(eventsource.Config{})
	equal(t, "running once it is cleared", len(r.running), 5)
}
