// Package report shows the result of an experiment: as text, JSON, CSV or a page.
package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/lab"
)

// Report is a result, with its experiment's title and description.
type Report struct {
	// Title and About may be empty, and are a user's text.
	Title, About string
	// Source is nil unless the result has today's settings.
	Source *Source
	*lab.Result
}

func (r Report) recommended() *lab.Cell { return &r.Cells[r.Recommendation.Cell] }

// workload says in a few sentences what was simulated.
func (r Report) workload() string {
	w := r.Workload
	text := prose.Count(w.Messages, "message")
	if w.Groups > 0 {
		text += " in " + prose.Count(w.Groups, "FIFO group")
	}
	text += prose.Agree(w.Messages, " arrives", " arrive")
	switch {
	case w.Burst >= w.Messages:
		text += " at once"
	case w.Burst > 1:
		text += fmt.Sprintf(" %s at a time, at an average %s a second", prose.Number(w.Burst), number(w.Rate))
	default:
		text += fmt.Sprintf(" at random, %s a second", number(w.Rate))
	}
	unit := "message"
	if w.PerBatch {
		unit = "batch"
	}
	text += fmt.Sprintf(". Each %s takes %v.", unit, w.Duration)
	if w.FailureRate > 0 {
		text += fmt.Sprintf(" %s%% of attempts fail.", number(100*w.FailureRate))
	}
	if w.PoisonRate > 0 {
		text += fmt.Sprintf(" %s%% of messages are poison.", number(100*w.PoisonRate))
	}
	var faults []string
	for _, kind := range slices.Sorted(maps.Keys(w.Faults)) {
		faults = append(faults, fmt.Sprintf("%s %s%%", kind, number(100*w.Faults[kind])))
	}
	if faults != nil {
		text += " Faults: " + strings.Join(faults, ", ") + "."
	}
	return text
}

// assumptions lists what the simulation assumes.
func (r Report) assumptions() []string {
	w := r.Workload
	all := []string{
		fmt.Sprintf("Calls take %s and a cold start %s.", prose.Duration(w.Latency), prose.Duration(w.ColdStart)),
		"The handler takes a batch's messages in turn, and a slow one is slow every time.",
	}
	if w.PerBatch {
		all[1] = "A batch takes the time drawn for its first message, whatever its size."
	}
	if slices.Max(r.Sweep[lab.Heartbeat]) > 0 {
		all = append(all, "A heartbeat hides its batch for another visibility timeout.")
	}
	if slices.ContainsFunc(r.Cells, r.backedOff) {
		all = append(all, "Errors and throttles slow the mapping at sluice's rates, since AWS publishes none.")
	}
	if slices.Contains(r.Sweep[lab.MaxReceive], 0) {
		all = append(all, fmt.Sprintf("With no dead-letter queue, a message is given up after %s.", prose.Count(w.MaxDeliveries, "receive")))
	}
	return all
}

func (r Report) backedOff(c lab.Cell) bool {
	return c.Outcome != nil && (c.Throttles > 0 ||
		c.Settings[lab.ReportFailures] == 0 && (c.Timeouts > 0 || r.Workload.FailureRate+r.Workload.PoisonRate > 0))
}

// fixed returns the settings that have one value, except those that are turned off.
func (r Report) fixed() (fixed []lab.Setting) {
	for s := range lab.NumSettings {
		if values := r.Sweep[s]; len(values) == 1 && (values[0] != 0 || s == lab.Visibility || s == lab.MaxReceive || s == lab.ReportFailures) {
			fixed = append(fixed, s)
		}
	}
	return fixed
}

// verdict introduces the recommended settings.
func (r Report) verdict() string {
	switch one := len(r.Cells) == 1; {
	case one && r.Recommendation.Harmless:
		return "No harm" + r.qualifications(r.recommended().Outcome)
	case one:
		return "Harmful"
	case r.Recommendation.Harmless:
		return "Retries soonest without harm" + r.qualifications(r.recommended().Outcome)
	}
	return "Every cell does harm; the least"
}

// qualifications returns the words that qualify a claim of no harm, such as ", apart from 3 repeats".
func (r Report) qualifications(o *lab.Outcome) (text string) {
	if o.Repeats > 0 {
		text += ", apart from " + prose.Count(o.Repeats, "repeat")
	}
	if len(r.caveats()) > 0 {
		text += ", subject to the caveats"
	}
	return text
}

// name says what sets a cell apart from the others.
func (r Report) name(c *lab.Cell) string {
	return cmp.Or(c.Settings.Describe(r.Sweep.Varied()), c.Settings.Describe([]lab.Setting{lab.Visibility, lab.Timeout}))
}

// number writes a few digits, with no exponent.
func number(n float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', 4, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
