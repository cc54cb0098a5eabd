package report

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/base/junit"
	"github.com/sluice/sluice/internal/base/outfile"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/project/launch"
	"github.com/sluice/sluice/internal/project/verdict"
)

// Files are where a command leaves its results for a CI server. Either may be nil.
type Files struct{ Results, JUnit *outfile.File }

// Run is a run that has ended.
type Run struct {
	Targets []string
	Launch  *launch.Launch
	// Verdict and Checks are nil if it ended before its messages were sent.
	Verdict *verdict.Verdict
	Checks  []verdict.Check
	Took    time.Duration
	// Err says why it stopped early or tested nothing.
	Err error
}

// FinishRun writes the files of a run.
func (f Files) FinishRun(r Run) error {
	r.Err = cmp.Or(f.Results.Finish(r.writeResults), r.Err)
	return cmp.Or(f.JUnit.Finish(r.writeJUnit), r.Err)
}

func (r Run) writeResults(w io.Writer) error {
	if r.Verdict == nil {
		return nil
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for result := range r.Verdict.Results() {
		if err := encoder.Encode(result); err != nil {
			return err
		}
	}
	return nil
}

func (r Run) writeJUnit(w io.Writer) error {
	suite := junit.Suite{Name: suiteName("run", r.Targets), Time: r.Took, Cases: []junit.Case{errorCase("the run finishes", r.Err)}}
	for _, check := range r.Checks {
		c := junit.Case{Name: check.Name}
		if !check.Passed {
			var text strings.Builder
			for _, m := range check.Messages {
				writeMessage(&text, false, r.Launch, m)
				text.WriteString("\n")
			}
			c.Failure = &junit.Detail{Message: check.Detail, Text: text.String()}
		}
		suite.Cases = append(suite.Cases, c)
	}
	for _, race := range r.Launch.Measured.Races {
		suite.Cases = append(suite.Cases, race.Case())
	}
	return junit.Write(w, suite)
}

// FinishCheck writes the report of sluice check: a case for the targets, which has
// planErr, and one for each finding. Advice passes.
func (f Files) FinishCheck(targets []string, findings []finding.Finding, planErr error) error {
	suite := junit.Suite{Name: suiteName("check", targets), Cases: []junit.Case{errorCase("the targets load, and AWS would accept them", planErr)}}
	at := inRepository(positionOf(planErr))
	suite.Cases[0].File, suite.Cases[0].Line = at.File, at.Line
	for _, found := range findings {
		var text strings.Builder
		_ = diagnose.WriteText(&text, []finding.Finding{found}, false) // a Builder takes every write
		at := inRepository(found.Position)
		c := junit.Case{Name: titleOf(found), File: at.File, Line: at.Line}
		if Fails(found) {
			c.Failure = &junit.Detail{Message: found.Summary, Text: text.String()}
		} else {
			c.Output = text.String()
		}
		suite.Cases = append(suite.Cases, c)
	}
	return f.JUnit.Finish(func(w io.Writer) error { return junit.Write(w, suite) })
}

// Fails reports whether a finding fails sluice check.
func Fails(f finding.Finding) bool { return f.Severity != finding.Advice }

func suiteName(command string, targets []string) string {
	return strings.Join(append([]string{"sluice", command}, targets...), " ")
}

func errorCase(name string, err error) junit.Case {
	if err == nil {
		return junit.Case{Name: name}
	}
	firstLine, _, _ := strings.Cut(err.Error(), "\n")
	return junit.Case{Name: name, Error: &junit.Detail{Message: firstLine, Text: err.Error()}}
}
