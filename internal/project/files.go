package project

import (
	"cmp"
	"errors"
	"slices"

	"github.com/sluice/sluice/internal/base/outfile"
)

type filesError struct {
	error
	files []string
}

func (e filesError) Unwrap() error { return e.error }

// WithFiles returns a load's error together with the files that the load read or looked
// for. The fix may be saved in one that the running project does not have. A nil error stays nil.
func WithFiles(err error, files []string) error {
	if err == nil {
		return nil
	}
	return filesError{err, files}
}

// FilesOf returns the files that [WithFiles] added to an error.
func FilesOf(err error) []string {
	e, _ := errors.AsType[filesError](err)
	return e.files
}

// StartOutputs empties a command's output files, unless the projects were read from one of
// them. It returns loadErr, which is the error of loading the projects, if it has none of its own.
func StartOutputs(projects []*Project, loadErr error, outputs ...*outfile.File) error {
	inputs := slices.Clone(FilesOf(loadErr))
	for _, p := range projects {
		inputs = append(inputs, p.Files...)
	}
	var refused error
	for _, f := range outputs {
		refused = cmp.Or(refused, f.Start(inputs...)) // each must be asked, or Finish would write to it
	}
	if refused != nil {
		return UsageError{refused}
	}
	return loadErr
}
