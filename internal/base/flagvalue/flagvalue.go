// Package flagvalue parses the values that sluice's flags and experiment files
// share. Its types implement pflag.Value, and its errors say what to give instead.
package flagvalue

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/internal/base/prose"
)

// ParseDuration reads 90s, 1h30m or 4d. A bare number is seconds.
func ParseDuration(text string) (time.Duration, error) {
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

// Seconds is a whole number of seconds, as AWS takes them, within limits.
type Seconds struct {
	Value time.Duration
	Range limits.Range[time.Duration]
}

// Type names the value in help text.
func (f *Seconds) Type() string   { return "duration" }
func (f *Seconds) String() string { return prose.Duration(f.Value) }

// Set parses text.
func (f *Seconds) Set(text string) (err error) {
	if f.Value, err = ParseDuration(text); err == nil && (f.Value%time.Second != 0 || !f.Range.Has(f.Value)) {
		err = fmt.Errorf("give whole seconds from %s to %s", prose.Duration(f.Range.Min), prose.Duration(f.Range.Max))
	}
	return err
}

// Count is a whole number within limits.
type Count struct {
	Value int
	Range limits.Range[int]
}

// Type names the value in help text.
func (f *Count) Type() string   { return "int" }
func (f *Count) String() string { return strconv.Itoa(f.Value) }

// Set parses text.
func (f *Count) Set(text string) (err error) {
	if f.Value, err = strconv.Atoi(text); err != nil || !f.Range.Has(f.Value) {
		return fmt.Errorf("give a whole number from %d to %d", f.Range.Min, f.Range.Max)
	}
	return nil
}

// Switch is a boolean that also takes on and off.
type Switch bool

// Type names the value in help text.
func (f *Switch) Type() string   { return "bool" }
func (f *Switch) String() string { return strconv.FormatBool(bool(*f)) }

// IsBoolFlag lets the flag be given with no value.
func (f *Switch) IsBoolFlag() bool { return true }

// Set parses text.
func (f *Switch) Set(text string) error {
	on, err := strconv.ParseBool(strings.NewReplacer("on", "true", "off", "false").Replace(text))
	*f = Switch(on)
	if err != nil {
		return errors.New("give on or off")
	}
	return nil
}
