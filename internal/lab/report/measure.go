package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/lab"
)

// Measure is one number of each cell, of which less is better.
type Measure struct {
	Name, Title string
	kind        kind
	of          func(*lab.Outcome) float64 // NaN if there is none
}

type kind int

const (
	harm  kind = iota // a count that should be 0
	count             // one that need not be
	wait              // in seconds
	share             // from 0 to 1
)

func orNaN(seconds *float64) float64 {
	if seconds == nil {
		return math.NaN()
	}
	return *seconds
}

// harmed names the measure that counts every kind of harm.
const harmed = "harmed"

var measures = []Measure{
	{harmed, "Messages harmed", harm, func(o *lab.Outcome) float64 { return float64(o.Harmed) }},
	{"duplicates", "Duplicate deliveries", harm, func(o *lab.Outcome) float64 { return float64(o.Duplicates) }},
	{"healthy-dlq", "Healthy messages dead-lettered", harm, func(o *lab.Outcome) float64 { return float64(o.HealthyDeadLettered) }},
	{"unfinished", "Healthy messages unfinished", harm, func(o *lab.Outcome) float64 { return float64(o.HealthyUnfinished) }},
	{"timeouts", "Function timeouts", harm, func(o *lab.Outcome) float64 { return float64(o.Timeouts) }},
	{"repeats", "Repeats after a failed batch", count, func(o *lab.Outcome) float64 { return float64(o.Repeats) }},
	{"throttles", "Throttles", count, func(o *lab.Outcome) float64 { return float64(o.Throttles) }},
	{"p50", "Time to success, p50", wait, func(o *lab.Outcome) float64 { return orNaN(o.P50) }},
	{"p99", "Time to success, p99", wait, func(o *lab.Outcome) float64 { return orNaN(o.P99) }},
	{"wasted", "Compute wasted", share, func(o *lab.Outcome) float64 { return o.Wasted / max(o.Compute, 0.001) }},
}

// Measures returns the measures with some names, where "all" is every one.
func Measures(names ...string) (chosen []Measure, err error) {
	for _, name := range names {
		if name == "all" {
			return measures, nil
		}
		i := slices.IndexFunc(measures, func(m Measure) bool { return m.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no measure %q; choose from %s", name, MeasureNames())
		}
		chosen = append(chosen, measures[i])
	}
	return chosen, nil
}

// MeasureNames lists the names that Measures takes.
func MeasureNames() string {
	names := []string{"all"}
	for _, m := range measures {
		names = append(names, m.Name)
	}
	return strings.Join(names, ", ")
}

// nonZeroMeasures leaves out the counts that are 0 in every cell, other than that of all harm.
func (r Report) nonZeroMeasures() []Measure {
	return slices.DeleteFunc(slices.Clone(measures), func(m Measure) bool {
		return m.Name != harmed && m.kind <= count && r.scaleOf(m).high == 0
	})
}

// format writes a value in six characters at most.
func (m Measure) format(value float64) string {
	switch {
	case math.IsNaN(value):
		return "never"
	case m.kind == wait:
		return shortDuration(value)
	case m.kind == share && value > 0 && value < 0.005:
		return "<1%"
	case m.kind == share:
		return fmt.Sprintf("%.0f%%", 100*value)
	case value >= 999_500:
		return fmt.Sprintf("%.1fM", value/1e6)
	case value >= 100_000:
		return fmt.Sprintf("%.0fk", value/1e3)
	}
	return prose.Number(int(value))
}

// shortDuration writes seconds with two or three digits.
func shortDuration(seconds float64) string {
	const minute, hour, day = 60, 60 * 60, 24 * 60 * 60
	switch {
	case seconds == 0:
		return "0s"
	case seconds < 0.9995:
		return fmt.Sprintf("%.0fms", seconds*1000)
	case seconds < 9.95:
		return fmt.Sprintf("%.1fs", seconds)
	case seconds < 10*minute:
		return fmt.Sprintf("%.0fs", seconds)
	case seconds < 2*hour:
		return fmt.Sprintf("%.0fm", seconds/minute)
	case seconds < 2*day:
		return fmt.Sprintf("%.1fh", seconds/hour)
	}
	return fmt.Sprintf("%.1fd", seconds/day)
}

// hottest is the heat of the worst cells. The best have 0.
const hottest = 4

// scale is the range of a measure over all cells.
type scale struct {
	Measure
	low, high float64
}

func (r Report) scaleOf(m Measure) scale {
	s := scale{m, math.Inf(1), 0}
	for _, c := range r.Cells {
		if c.Outcome != nil && !math.IsNaN(m.of(c.Outcome)) {
			s.low, s.high = min(s.low, m.of(c.Outcome)), max(s.high, m.of(c.Outcome))
		}
	}
	return s
}

// heat grades a value. Counts and waits span orders of magnitude, so they are
// graded by ratio; any count above 0 shows, and a wait needs to double to be hottest.
func (s scale) heat(value float64) int {
	const tick = 0.001 // keeps a ratio of waits finite
	switch {
	case math.IsNaN(value):
		return hottest
	case s.kind == wait:
		ratio := func(v float64) float64 { return math.Log2((v + tick) / (s.low + tick)) }
		return int(math.Round(hottest * ratio(value) / max(1, ratio(s.high))))
	case s.kind == share:
		return int(math.Ceil(hottest * max(0, value-0.005)))
	}
	return int(math.Ceil(hottest * math.Log1p(value) / max(1e-9, math.Log1p(s.high))))
}
