package explore

import (
	"io"
	"strings"

	"github.com/sluice/sluice/internal/base/junit"
	"github.com/sluice/sluice/internal/base/prose"
)

// WriteJUnit writes the report for a CI server. Each violation is a case that has failed. With none,
// there is one case: it has an error if the handlers could not be judged, and otherwise has passed.
// Each data race is one more failure.
func (r *Report) WriteJUnit(w io.Writer) error {
	var plainText prose.Painter
	var output strings.Builder
	for _, note := range r.Notes {
		output.WriteString("note: " + note + "\n")
	}
	output.WriteString(r.coverageText() + r.verdict(plainText) + "\n")

	suite := junit.Suite{Name: "sluice explore", Time: r.took}
	for _, v := range r.Violations {
		name := v.Title() + " (" + v.Differences[0].Where + ")"
		failure := &junit.Detail{Message: v.Title(), Text: v.commandText()}
		suite.Cases = append(suite.Cases, junit.Case{Name: name, Class: v.Function, Failure: failure, Output: output.String()})
	}
	if len(r.Violations) == 0 {
		only := junit.Case{Name: "Each schedule leaves the state of a clean run", Output: output.String()}
		if r.Undecided != "" {
			firstLine, _, _ := strings.Cut(r.Undecided, "\n")
			only.Error = &junit.Detail{Message: "could not judge: " + firstLine, Text: r.Undecided}
		}
		suite.Cases = append(suite.Cases, only)
	}
	for _, race := range r.Races {
		suite.Cases = append(suite.Cases, race.Case())
	}
	return junit.Write(w, suite)
}
