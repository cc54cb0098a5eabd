package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/cfn"
	"github.com/sluice/sluice/internal/project/source"
	"github.com/sluice/sluice/internal/project/terraform/eval"
)

// GitHub's workflow commands escape these characters.
var (
	messageEscaper  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	propertyEscaper = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// WriteAnnotations writes findings, and the error of a plan that could not be made, as
// the commands that make GitHub Actions show them beside the lines at fault.
func WriteAnnotations(w io.Writer, findings []finding.Finding, planErr error) {
	if planErr != nil {
		annotate(w, "error", positionOf(planErr), "sluice check", planErr.Error())
	}
	for _, f := range findings {
		level, short := "warning", prose.ShortNames(f.LogicalIDs)
		if Fails(f) {
			level = "error"
		}
		text := short.In(f.Summary) + "\n" + short.In(f.Fix.Text) + "\n" + cmp.Or(f.Fix.Edit, f.Fix.Flag)
		annotate(w, level, f.Position, titleOf(f), strings.TrimSpace(text))
	}
}

func annotate(w io.Writer, level string, at finding.Position, title, text string) {
	var place string
	if at = inRepository(at); at.File != "" {
		place = "file=" + propertyEscaper.Replace(plain.Text(at.File)) + ","
	}
	if at.Line > 0 {
		place += fmt.Sprintf("line=%d,", at.Line)
	}
	fmt.Fprintf(w, "::%s %stitle=%s::%s\n", level, place, propertyEscaper.Replace(plain.Text(title)), messageEscaper.Replace(plain.Text(text)))
}

// titleOf names a finding by its code and the resources that it is about.
func titleOf(f finding.Finding) string {
	return strings.TrimSuffix(string(f.Code)+": "+diagnose.Place(f), ": ")
}

// inRepository makes a position relative to the top of its repository, as CI servers need it.
func inRepository(at finding.Position) finding.Position {
	if at.File == "" {
		return at
	}
	if path, err := filepath.Abs(at.File); err == nil {
		if relative, err := filepath.Rel(source.Root(filepath.Dir(path)), path); err == nil {
			at.File = filepath.ToSlash(relative)
		}
	}
	return at
}

// positionOf returns the line that an error of a loader is about, or the zero Position.
func positionOf(err error) finding.Position {
	if e, ok := errors.AsType[*project.PositionError](err); ok {
		return e.At
	}
	if e, ok := errors.AsType[*cfn.Error](err); ok {
		return finding.Position(e.Position)
	}
	if e, ok := errors.AsType[*eval.Error](err); ok {
		return finding.Position(e.Position)
	}
	return finding.Position{}
}
