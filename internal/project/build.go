package project

import (
	"cmp"
	"context"
	"fmt"
	"os"
	goruntime "runtime"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/project/build"
)

// SourceKind is the form that a function's code has.
type SourceKind string

// The kinds of Source, and what Path is for each.
const (
	NoSource   SourceKind = "none"
	GoPackage  SourceKind = "go"         // a main package's folder, or its one file
	Makefile   SourceKind = "makefile"   // the folder in which to run make build-<logical id>
	Executable SourceKind = "executable" // the file
	Folder     SourceKind = "folder"     // a task root: Python, Node.js, or a built bootstrap
	Zip        SourceKind = "zip"        // the deployment package
	Inline     SourceKind = "inline"
)

// Source is where a function's code is.
type Source struct {
	Kind   SourceKind
	Path   string
	Text   string // Inline code, or the logical id that a Makefile builds
	Reason string // why there is NoSource
	// Makefile is the path of the Makefile, if it is not in Path.
	Makefile string
	Layers   Layers
	// Instruments are built into the handler, if it is Go.
	Instruments build.Instruments
}

// Build returns the source's code, which it builds or copies into outDir if need be.
func (s Source) Build(ctx context.Context, outDir string) (sluice.Code, error) {
	code, err := s.buildHandler(ctx, outDir)
	if err == nil && !code.IsZero() {
		code.Opt, err = s.Layers.build(ctx, outDir)
	}
	return code, err
}

func (s Source) buildHandler(ctx context.Context, outDir string) (code sluice.Code, err error) {
	switch s.Kind {
	case GoPackage, Executable:
		return s.Instruments.Resolve(ctx, s.Path, outDir)
	case Makefile:
		return s.Instruments.Make(ctx, s.Path, s.Makefile, s.Text, outDir)
	case Folder:
		return build.Snapshot(s.Path, outDir)
	case Zip:
		code.Zip, err = os.ReadFile(s.Path)
	case Inline:
		code.Inline = s.Text
	}
	return code, err
}

// code returns the kind of a function's source, followed by the package if that was found
// by a search. Scripts compare the kinds, so a source that the project names has only its kind.
func (f *Function) code() string {
	if f.Source.Kind == GoPackage && f.Package != "" {
		return f.codeText()
	}
	return string(f.Source.Kind)
}

func (f *Function) codeText() string {
	text := strings.TrimSuffix(string(f.Source.Kind)+": "+f.Source.Path+f.Source.Reason, ": ")
	if f.Source.Kind == Makefile && f.Package != "" {
		text += " (builds " + f.Package + ")"
	}
	return text
}

// Built is the result of building a source.
type Built struct {
	Code sluice.Code
	Err  error
}

// Builds are results by source, so that a source that functions share is built once.
type Builds map[Source]*Built

// Add builds those of a project's sources that b does not have yet, in parallel.
func (b Builds) Add(ctx context.Context, p *Project) {
	var building sync.WaitGroup
	// Makefile targets are built one at a time, since they often share a file called bootstrap.
	makeSlots, otherSlots := make(chan struct{}, 1), make(chan struct{}, goruntime.NumCPU())
	for _, f := range p.Functions {
		if b[f.Source] != nil {
			continue
		}
		built, slots := new(Built), otherSlots
		if f.Source.Kind == Makefile || f.Source.Layers.useMake() {
			slots = makeSlots
		}
		b[f.Source] = built
		building.Go(func() {
			slots <- struct{}{}
			built.Code, built.Err = f.Source.Build(ctx, p.BuildDir)
			<-slots
		})
	}
	building.Wait()
}

// Build gives the functions their code, built into dir. A failed build is an error
// if a mapping would run that code, and otherwise only a note.
func (p *Project) Build(ctx context.Context, dir string, note func(...string)) error {
	p.BuildDir = dir
	builds, enabled := Builds{}, p.EnabledMappings()
	note(p.codeNotes()...)
	deployer := p.findDeployer()
	builds.Add(ctx, p)
	note(deployer()...)
	for _, f := range p.Functions {
		needed := len(enabled[f.Name]) > 0 && f.Code.Debug == ""
		if err := builds[f.Source].Err; err != nil && (needed || ctx.Err() != nil) {
			return err
		}
	}
	p.Install(builds, note)
	return nil
}

// findDeployer starts to look for the project that deploys a bare package. The function that
// it returns gives the answer as a note, but does not hold up a start for long.
func (p *Project) findDeployer() func() []string {
	const patience = 200 * time.Millisecond
	found := make(chan []string, 1)
	go func() { found <- p.DeployerNotes() }()
	return func() []string {
		select {
		case notes := <-found:
			return notes
		case <-time.After(patience):
			return nil
		}
	}
}

// DeployerNotes returns a note that names the project which deploys a bare package, or none.
func (p *Project) DeployerNotes() []string {
	if p.Deployer != nil {
		if line := p.Deployer(); line != "" {
			return []string{line}
		}
	}
	return nil
}

// Install gives each function what was built for it. A function whose build failed
// keeps the code that it has, and one with no code has its mappings disabled.
func (p *Project) Install(builds Builds, note func(...string)) {
	var unused []string
	enabled := p.EnabledMappings()
	for _, f := range p.Functions {
		if built := builds[f.Source]; built.Err != nil {
			note(fmt.Sprintf("%s: %v", f.Name, built.Err))
		} else if f.Code.Debug == "" {
			f.Code = built.Code
		}
		if !f.Code.IsZero() {
			continue
		}
		if len(enabled[f.Name]) == 0 {
			unused = append(unused, f.LogicalID)
			continue
		}
		note(fmt.Sprintf("%s has no code here (%s), so its mapping stays disabled; give it some with --code %[1]s=PATH",
			f.LogicalID, cmp.Or(f.Source.Reason, "it does not build")))
		for _, m := range enabled[f.Name] {
			m.Disabled, m.AwaitsCode = true, true
		}
	}
	if len(unused) > 0 {
		note("no code here, and no mapping, for " + strings.Join(unused, ", "))
	}
}
