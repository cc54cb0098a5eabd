// Package input parses what a user gives the lab: the values of its flags,
// experiment files, measured durations, and the mapping to take settings from.
package input

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/base/flagvalue"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/lab"
)

// Sweep is the values to try for one setting. It implements pflag.Value, as do
// the package's other types.
type Sweep struct {
	Setting lab.Setting
	Values  []int
}

// These are the values that each setting accepts.
var (
	times = map[lab.Setting]limits.Range[time.Duration]{
		lab.Visibility: limits.VisibilityTimeout, lab.Timeout: limits.FunctionTimeout,
		lab.BatchWindow: limits.BatchWindow, lab.Heartbeat: {Max: time.Hour},
	}
	counts = map[lab.Setting]limits.Range[int]{
		lab.BatchSize: limits.BatchSize, lab.MaxReceive: {Max: limits.MaxReceiveCount.Max},
		lab.MaxConcurrency: limits.MaximumConcurrency, lab.ReservedConcurrency: limits.ReservedConcurrency,
	}
)

// Type names the value in help text.
func (f *Sweep) Type() string { return "values" }

func (f *Sweep) String() string {
	texts := make([]string, len(f.Values))
	for i, value := range f.Values {
		texts[i] = f.Setting.Format(value)
	}
	return strings.Join(texts, ",")
}

// Set reads a list of values and ranges.
func (f *Sweep) Set(text string) error {
	var all []int
	for item := range strings.SplitSeq(text, ",") {
		values, err := f.item(item)
		if err != nil {
			return err
		}
		all = append(all, values...)
		if len(all) > lab.MaxCells {
			return fmt.Errorf("give at most %d values", lab.MaxCells)
		}
	}
	slices.Sort(all)
	f.Values = slices.Compact(all)
	return nil
}

// item reads VALUE, LOW..HIGH or LOW..HIGH:STEP.
func (f *Sweep) item(text string) ([]int, error) {
	from, rest, isRange := strings.Cut(text, "..")
	low, err := f.value(from)
	if err != nil || !isRange {
		return []int{low}, err
	}
	to, stepText, hasStep := strings.Cut(rest, ":")
	high, err := f.value(to)
	switch {
	case err != nil:
		return nil, err
	case low == 0 && f.Setting.IsOptional() || high < low:
		return nil, errors.New("give a range from a lower value to a higher one; none goes beside it, as in none,2..10")
	case !hasStep:
		return f.Setting.Between(low, high), nil
	}
	step, err := f.number(stepText, limits.Range[time.Duration]{Min: time.Second, Max: limits.VisibilityTimeout.Max}, limits.BatchSize)
	if err != nil {
		return nil, fmt.Errorf("for the step, %w", err)
	}
	var values []int
	for value := low; value <= high; value += step {
		values = append(values, value)
	}
	return values, nil
}

func (f *Sweep) value(text string) (int, error) {
	switch text = strings.TrimSpace(text); {
	case text == "none" && f.Setting.IsOptional():
		return 0, nil
	case f.Setting == lab.ReportFailures:
		var on flagvalue.Switch
		if err := on.Set(text); !on {
			return 0, err
		}
		return 1, nil
	}
	value, err := f.number(text, times[f.Setting], counts[f.Setting])
	if err == nil && value == 0 && f.Setting == lab.ReservedConcurrency {
		err = errors.New("with 0 nothing would ever run; give 1 or more, or none")
	}
	return value, err
}

// number reads whole seconds if the setting is a time, and a count if it is not.
func (f *Sweep) number(text string, times limits.Range[time.Duration], counts limits.Range[int]) (int, error) {
	if f.Setting.IsTime() {
		seconds := flagvalue.Seconds{Range: times}
		err := seconds.Set(strings.TrimSpace(text))
		return int(seconds.Value / time.Second), err
	}
	count := flagvalue.Count{Range: counts}
	err := count.Set(strings.TrimSpace(text))
	return count.Value, err
}

// Rate is a number of messages a second.
type Rate float64

// Type names the value in help text.
func (f *Rate) Type() string   { return "rate" }
func (f *Rate) String() string { return fmt.Sprint(float64(*f), "/s") }

// Set parses text.
func (f *Rate) Set(text string) error {
	count, unit, _ := strings.Cut(text, "/")
	n, err := strconv.ParseFloat(count, 64)
	rate := n / map[string]float64{"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}[unit]
	*f = Rate(rate)
	if err != nil || !(rate > 0) || math.IsInf(rate, 0) {
		return errors.New("give a rate above 0, such as 20 (a second), 600/m or 100/h")
	}
	return nil
}

// Share is a fraction from 0 to 1.
type Share float64

// Type names the value in help text.
func (f *Share) Type() string   { return "share" }
func (f *Share) String() string { return fmt.Sprint(float64(*f)) }

// Set parses text.
func (f *Share) Set(text string) error {
	number, isPercent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if isPercent {
		share /= 100
	}
	*f = Share(share)
	if err != nil || !(share >= 0 && share <= 1) {
		return errors.New("give a share from 0% to 100%, or from 0 to 1")
	}
	return nil
}

// Duration is a duration with no limits.
type Duration time.Duration

// Type names the value in help text.
func (f *Duration) Type() string   { return "duration" }
func (f *Duration) String() string { return prose.Duration(time.Duration(*f)) }

// Set parses text.
func (f *Duration) Set(text string) error {
	d, err := flagvalue.ParseDuration(text)
	*f = Duration(d)
	return err
}
