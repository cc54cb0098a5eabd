package report

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"io"
	"slices"
	"strconv"

	"github.com/sluice/sluice/internal/lab"
)

// MarshalJSON writes the report for programs.
func (r Report) MarshalJSON() ([]byte, error) {
	varied := []string{}
	for _, s := range r.Sweep.Varied() {
		varied = append(varied, s.Key())
	}
	return json.Marshal(struct {
		Title          string             `json:"title,omitempty"`
		Source         *Source            `json:"source,omitempty"`
		Workload       string             `json:"workload"`
		Assumptions    []string           `json:"assumptions"`
		Seed           uint64             `json:"seed"`
		Varied         []string           `json:"varied"`
		Today          *lab.Today         `json:"today,omitempty"`
		Recommendation lab.Recommendation `json:"recommendation"`
		Cells          []lab.Cell         `json:"cells"`
	}{r.Title, r.Source, r.workload(), r.assumptions(), r.Workload.Seed, varied, r.Today, r.Recommendation, r.Cells})
}

var outcomeColumns = []string{
	"sent", "succeeded", "dead_lettered", "lost", "unfinished", "deliveries", "duplicates",
	"harmed", "healthy_dead_lettered", "healthy_unfinished", "invocations", "timeouts", "throttles",
	"success_p50", "success_p99", "compute", "wasted_compute",
}

// CSV writes a row for each cell, with the names that JSON has. A spreadsheet
// can take none of it for a formula: it holds numbers that are not negative, and
// AWS's refusals, but none of a user's text.
func (r Report) CSV(w io.Writer) error {
	var settings []string
	for s := range lab.NumSettings {
		settings = append(settings, s.Key())
	}
	rows := [][]string{slices.Concat(settings, outcomeColumns, []string{"recommended", "refused", "repeats", "today"})}
	bit := map[bool]string{false: "0", true: "1"}
	cells, today := r.cellsWithToday()
	for i, c := range cells {
		var row []string
		for _, value := range c.Settings {
			row = append(row, strconv.Itoa(value))
		}
		var outcome map[string]json.Number
		text, err := json.Marshal(c.Outcome)
		if err := cmp.Or(err, json.Unmarshal(text, &outcome)); err != nil {
			return err
		}
		for _, name := range outcomeColumns {
			row = append(row, outcome[name].String())
		}
		rows = append(rows, append(row, bit[i == r.Recommendation.Cell], c.Refused, outcome["repeats"].String(), bit[i == today]))
	}
	return csv.NewWriter(w).WriteAll(rows)
}
