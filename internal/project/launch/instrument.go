package launch

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/outfile"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/build"
)

// Instruments say what to measure in the Go handlers.
type Instruments struct {
	CoverProfile string // the file to write coverage to, if any
	Race         bool
}

// Measured is what the instruments found.
type Measured struct {
	Races []build.Race

	profile string // the file that was written, if any
	percent float64
}

// Print writes the coverage and the report of each race.
func (m Measured) Print(w io.Writer) {
	if m.profile != "" {
		fmt.Fprintf(w, "coverage: %.1f%% of statements, in %s\n", m.percent, m.profile)
	}
	for _, race := range m.Races {
		fmt.Fprintf(w, "\n%s has a data race:\n%s\n", race.Function, race.Report)
	}
}

// flag names the instruments as the user asked for them.
func (in Instruments) flag() string {
	if in.CoverProfile != "" {
		return "--coverprofile"
	}
	return "--race"
}

func isBuilt(f *project.Function) bool {
	return f.Source.Kind == project.GoPackage || f.Source.Kind == project.Makefile
}

// prepareInstruments has the functions built with the instruments, which keep their files in dir.
func (l *Launch) prepareInstruments(dir string) (instruments build.Instruments, err error) {
	in, projects := l.Instruments, l.Projects
	if in == (Instruments{}) {
		return instruments, nil
	}
	for _, p := range projects {
		if !slices.ContainsFunc(p.Functions, isBuilt) && len(p.Functions) > 0 {
			return instruments, in.refuse(p.Functions)
		}
	}
	if in.CoverProfile != "" {
		if l.profile, err = outfile.Open("--coverprofile", in.CoverProfile, l.Arguments...); err != nil {
			return instruments, project.Usagef("%w", err)
		}
		if err := project.StartOutputs(projects, nil, l.profile); err != nil {
			return instruments, err
		}
		if instruments.Coverage, err = build.NewCoverage(filepath.Join(dir, "coverage")); err != nil {
			return instruments, err
		}
	}
	if in.Race {
		if instruments.Races, err = build.NewRaceLog(filepath.Join(dir, "races")); err != nil {
			return instruments, err
		}
	}
	for _, p := range projects {
		for _, f := range p.Functions {
			f.Source.Instruments = instruments
		}
	}
	return instruments, nil
}

// attach connects a built project's functions to the instruments. It notes those that
// cannot be measured, and refuses a project in which none can.
func (in Instruments) attach(instruments build.Instruments, p *project.Project, note func(...string)) error {
	if in == (Instruments{}) || len(p.Functions) == 0 {
		return nil
	}
	var unmeasured []*project.Function
	for _, f := range p.Functions {
		if !isBuilt(f) || !instruments.Attach(f.Name, &f.Code) {
			unmeasured = append(unmeasured, f)
		}
	}
	if len(unmeasured) == len(p.Functions) {
		return in.refuse(unmeasured)
	}
	if unmeasured = slices.DeleteFunc(unmeasured, func(f *project.Function) bool { return f.Code.IsZero() }); len(unmeasured) > 0 {
		note(fmt.Sprintf("%s leaves out %s, which sluice did not build from Go source", in.flag(), functionNames(unmeasured)))
	}
	return nil
}

func (in Instruments) refuse(functions []*project.Function) error {
	way := "name a Go main package, or give one with --code FUNCTION=PATH"
	if slices.ContainsFunc(functions, func(f *project.Function) bool { return f.Source.Kind == project.Makefile }) {
		way = "have the Makefile run the go on its PATH each time, or give the package with --code FUNCTION=PATH"
	}
	return project.Usagef("%s needs a function that sluice builds from Go source, and it did not build %s that way; %s",
		in.flag(), functionNames(functions), way)
}

func functionNames(functions []*project.Function) string {
	var names []string
	for _, f := range functions {
		names = append(names, f.Name)
	}
	return strings.Join(names, ", ")
}

// readInstruments sets Measured and writes the coverage profile, once the processes have ended.
func (l *Launch) readInstruments() (err error) {
	instruments := l.attached
	l.attached = build.Instruments{}
	if instruments.Races != nil {
		if l.Measured.Races, err = instruments.Races.Read(); err != nil {
			return fmt.Errorf("read the race detector's reports: %w", err)
		}
	}
	if instruments.Coverage == nil {
		return nil
	}
	err = l.profile.Finish(func(w io.Writer) (err error) {
		l.Measured.percent, err = instruments.Coverage.WriteProfile(w)
		return err
	})
	if err == nil {
		l.Measured.profile = l.Instruments.CoverProfile
	}
	return err
}
