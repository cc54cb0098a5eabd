package lab

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/base/limits"
)

// Today is the outcome of the settings that are in use.
type Today struct {
	// Index is that of the same settings among the result's cells, or -1.
	Index int `json:"cell"`
	Cell
}

// aroundToday fills in the settings that a sweep leaves out, other than the timeouts.
// Each keeps today's value. ReportFailures and MaxConcurrency also get a second value
// where that is the usual fix for failed batches or for throttles.
func (e *Experiment) aroundToday(sweep Sweep) Sweep {
	today := *e.Today
	if len(sweep[ReportFailures]) == 0 && today[ReportFailures] == 0 && today[BatchSize] > 1 && e.FailureRate+e.PoisonRate > 0 {
		sweep[ReportFailures] = []int{0, 1}
	}
	reserved, most := today[ReservedConcurrency], today[MaxConcurrency]
	canThrottle := limits.MaximumConcurrency.Has(reserved) && (most == 0 || most > reserved)
	if len(sweep[MaxConcurrency]) == 0 && len(sweep[ReservedConcurrency]) == 0 && canThrottle {
		sweep[MaxConcurrency] = including([]int{most}, reserved)
	}
	for setting := Timeout + 1; setting < NumSettings; setting++ {
		if len(sweep[setting]) == 0 {
			sweep[setting] = []int{today[setting]}
		}
	}
	return sweep
}

// including returns sorted values with one more.
func including(values []int, value int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(values, []int{value}))))
}

// tryToday finds today's settings among the cells, or else simulates them.
func (e *Experiment) tryToday(ctx context.Context, jobs []job, cells []Cell) (_ *Today, err error) {
	t := &Today{Index: slices.IndexFunc(cells, func(c Cell) bool { return c.Settings == *e.Today })}
	if t.Index >= 0 {
		t.Cell = cells[t.Index]
	} else if t.Cell, err = e.try(ctx, jobs, *e.Today); err != nil {
		return nil, err
	}
	if t.Refused != "" {
		return nil, fmt.Errorf("AWS would refuse today's settings for this workload: %s", t.Refused)
	}
	return t, nil
}
