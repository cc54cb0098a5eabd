package runner

import (
	"errors"

	"github.com/sluice/sluice/internal/base/outfile"
	"github.com/sluice/sluice/internal/explore"
)

// Files are where a report is written. Either may be nil.
type Files struct{ HTML, JUnit *outfile.File }

// Finish writes a report. If the search ended without one, the files say that the
// handlers could not be judged, and why.
func (f Files) Finish(report *explore.Report, why error) error {
	if report == nil {
		report = &explore.Report{Undecided: why.Error()}
	}
	return errors.Join(f.HTML.Finish(report.WriteHTML), f.JUnit.Finish(report.WriteJUnit))
}
