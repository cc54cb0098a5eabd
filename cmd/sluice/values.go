package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// parseDuration reads 90s, 1h30m or 4d. A bare number is seconds.
func parseDuration(text string) (time.Duration, error) {
	number, unit := text, time.Second
	if days, ok := strings.CutSuffix(text, "d"); ok {
		number, unit = days, 24*time.Hour
	}
	d, err := time.ParseDuration(text)
	if n, notNumber := strconv.ParseFloat(number, 64); notNumber == nil && math.Abs(n) < float64(math.MaxInt64/unit) {
		d, err = time.Duration(n*float64(unit)), nil
	}
	if err != nil || d < 0 {
		return 0, errors.New("give a span of time such as 30, 30s, 5m or 2h")
	}
	return d, nil
}

// secondsFlag is a whole number of seconds, as AWS takes them, within limits.
type secondsFlag struct {
	value     time.Duration
	low, high time.Duration
}

func (f *secondsFlag) Type() string   { return "duration" }
func (f *secondsFlag) String() string { return span(f.value) }

func (f *secondsFlag) Set(text string) (err error) {
	if f.value, err = parseDuration(text); err == nil && (f.value%time.Second != 0 || f.value < f.low || f.value > f.high) {
		err = fmt.Errorf("give whole seconds from %s to %s", span(f.low), span(f.high))
	}
	return err
}

// countFlag is a whole number within limits.
type countFlag struct{ value, low, high int }

func (f *countFlag) Type() string   { return "int" }
func (f *countFlag) String() string { return strconv.Itoa(f.value) }

func (f *countFlag) Set(text string) (err error) {
	if f.value, err = strconv.Atoi(text); err != nil || f.value < f.low || f.value > f.high {
		return fmt.Errorf("give a whole number from %d to %d", f.low, f.high)
	}
	return nil
}

// switchFlag is a boolean that also takes on and off.
type switchFlag bool

func (f *switchFlag) Type() string     { return "bool" }
func (f *switchFlag) String() string   { return strconv.FormatBool(bool(*f)) }
func (f *switchFlag) IsBoolFlag() bool { return true }

func (f *switchFlag) Set(text string) error {
	on, err := strconv.ParseBool(strings.NewReplacer("on", "true", "off", "false").Replace(text))
	if *f = switchFlag(on); err != nil {
		return errors.New("give on or off")
	}
	return nil
}

// span writes a duration as people say it: 2ms, 1.5s, 1m30s, 12h.
func span(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		d = d.Round(10 * time.Microsecond)
	case d < time.Second:
		d = d.Round(time.Millisecond)
	case d < 10*time.Second:
		d = d.Round(100 * time.Millisecond)
	default:
		d = d.Round(time.Second)
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// spanOf is span for the seconds that the inspection API speaks in.
func spanOf(seconds float64) string { return span(time.Duration(seconds * float64(time.Second))) }
