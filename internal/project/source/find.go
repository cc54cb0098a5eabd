package source

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sluice/sluice/internal/project"
)

// Find gives a loaded project's functions their sources. Code has the paths that the user
// gave, by function. For any other function whose artifact is not built, or is a Go
// executable, Find looks for the main package in the repository.
func Find(p *project.Project, code map[string]string) error {
	layers := map[*project.Function]project.Layers{} // kept here, since replacing a source drops them
	for _, f := range p.Functions {
		layers[f] = f.Source.Layers
	}
	given, err := give(p, code)
	if err != nil {
		return err
	}
	s := search{project: p, repository: sync.OnceValue(func() *repository { return readRepository(p) })}
	var unnamed []*project.Function
	for _, f := range p.Functions {
		if !given[f] && !s.find(f) {
			unnamed = append(unnamed, f)
		}
	}
	s.giveOnlyHandler(unnamed)
	for _, f := range p.Functions {
		f.Source.Layers, f.ListsFailures = layers[f], FailureFinder(f)
	}
	return nil
}

// search finds the packages of one project. It walks the repository once, and only if need be.
type search struct {
	project    *project.Project
	repository func() *repository
}

// find looks for a function's source. It reports false if the function may be in Go, and
// no package has a name that fits it.
func (s search) find(f *project.Function) (done bool) {
	if f.Source.Kind == "" {
		if f.Source = declared(f); f.Source.Kind == project.GoPackage {
			f.Package = f.Source.Path
		}
	}
	if !IsNative(f.Runtime) {
		return true
	}
	switch f.Source.Kind {
	case project.Makefile: // make still builds it, since a recipe may do more than compile
		f.Package = recipePackage(cmp.Or(f.Artifact.Makefile, filepath.Join(f.Source.Path, "Makefile")), f.Source.Text)
	case project.Folder, project.Zip, project.Executable:
		s.replaceBuilt(f)
	case project.NoSource:
		if !mayBeGo(f) {
			return true
		}
		dirs := s.candidates(f)
		s.choose(f, dirs)
		return len(dirs) > 0 || s.repository().hasOtherLanguage(f)
	}
	return true
}

// declared returns what is at the path of a function's artifact.
func declared(f *project.Function) project.Source {
	switch a := f.Artifact; {
	case !IsNative(f.Runtime) && !IsScript(f.Runtime), a.Path != "":
		return At(a.Path, f.Runtime, f.Handler)
	case a.S3Key != "":
		return none("its code is in S3")
	case a.Image != "":
		return none("it is a container image")
	}
	return none("the path of its code is not known")
}

// candidates returns the packages that f may be built from. It tries the most certain rule
// first, and stops at the first rule that finds any.
func (s search) candidates(f *project.Function) []string {
	a := f.Artifact
	if dir := recipePackage(a.Makefile, lastLabel(f.LogicalID)); dir != "" {
		return []string{dir}
	}
	if a.Path != "" && IsMainPackage(a.Path) {
		return []string{a.Path}
	}
	if dir := filepath.Dir(a.Path); a.Path != "" && (isFile(a.Path) || !exists(a.Path)) && IsHandler(dir) {
		return []string{dir}
	}
	r := s.repository()
	for _, names := range clues(f) {
		if dirs := r.named(f, names); len(dirs) > 0 {
			return dirs
		}
		if r.namesOtherLanguage(names) {
			break
		}
	}
	return nil
}

// replaceBuilt gives a function the package that its Go executable was built from.
func (s search) replaceBuilt(f *project.Function) {
	importPath, ok := builtFrom(f)
	if !ok {
		return
	}
	var dirs []string
	if importPath == "command-line-arguments" { // go build main.go records no package
		dirs = s.candidates(f)
	} else {
		dirs = slices.DeleteFunc(slices.Clone(s.repository().mains), func(dir string) bool { return moduleOf(dir).importPath(dir) != importPath })
	}
	if len(dirs) == 1 {
		s.choose(f, dirs)
	}
}

// giveOnlyHandler applies the last rule: a repository's one handler is the code of the
// functions that nothing names, unless it is known to be built into another artifact.
func (s search) giveOnlyHandler(functions []*project.Function) {
	taken := map[string][]project.Artifact{}
	for _, f := range s.project.Functions {
		if dir := goPath(f); dir != "" {
			taken[absolute(dir)] = append(taken[absolute(dir)], f.Artifact)
		}
	}
	for _, f := range functions {
		r := s.repository()
		dirs := slices.DeleteFunc(r.near(f), func(dir string) bool { return !r.imports.usesLambda(dir) })
		if len(dirs) == 1 && (r.Partial || len(taken[dirs[0]]) > 0 && !slices.ContainsFunc(taken[dirs[0]], func(a project.Artifact) bool {
			return a.Path == f.Artifact.Path && a.Image == f.Artifact.Image && a.S3Key == f.Artifact.S3Key
		})) {
			continue
		}
		s.choose(f, dirs)
	}
}

// choose gives a function the one package of dirs, or says that there are several.
func (s search) choose(f *project.Function, dirs []string) {
	switch {
	case len(dirs) == 1:
		f.Package = Relative(dirs[0])
		f.Source = project.Source{Kind: project.GoPackage, Path: f.Package}
	case len(dirs) > 1:
		f.Source = none("several Go packages fit: %s", List(dirs, ", "))
		if slices.ContainsFunc(s.project.Mappings, func(m *project.Mapping) bool { return m.FunctionName() == f.Name }) {
			text := fmt.Sprintf("%s; choose one with --code %s=PATH", f.Source.Reason, s.shortestName(f))
			s.project.Notes = append(s.project.Notes, project.Note{At: f.At, Text: text})
		}
	}
}

// shortestName returns a name that --code takes for f and that a shell leaves alone.
func (s search) shortestName(f *project.Function) string {
	for _, name := range []string{lastLabel(f.LogicalID), strings.Join(labels(f.LogicalID), ".")} {
		if functions, _ := named(s.project, name); len(functions) == 1 && functions[0] == f {
			return name
		}
	}
	return f.Name
}

// List joins paths for a message, and counts those that are too many to read.
func List(paths []string, separator string) string {
	const most = 20
	var shown []string
	for _, path := range paths[:min(len(paths), most)] {
		shown = append(shown, Relative(path))
	}
	if len(paths) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(paths)-most))
	}
	return strings.Join(shown, separator)
}

// goPath returns the function's Go package or file, or "" if none is known.
func goPath(f *project.Function) string {
	if f.Source.Kind == project.GoPackage {
		return f.Source.Path
	}
	return f.Package
}

// Deploys reports whether one of a project's functions is built from a Go package or file.
func Deploys(p *project.Project, path string) bool {
	return slices.ContainsFunc(p.Functions, func(f *project.Function) bool {
		return goPath(f) != "" && packageFolder(goPath(f)) == packageFolder(path)
	})
}

func packageFolder(path string) string {
	if isFile(path) {
		path = filepath.Dir(path)
	}
	return absolute(path)
}

var (
	// scriptHandler matches the handler of Python, Node.js, Java or .NET, as an image's command has it.
	scriptHandler = regexp.MustCompile(`^[\w./-]+(\.|::)\w+$`)
	// cargoOutput matches the folders into which Rust is built.
	cargoOutput = regexp.MustCompile(`(^|/)target/(lambda|release|[\w-]+-linux-\w+)(/|$)`)
)

// mayBeGo reports whether a function with no runtime, or a provided one, shows no sign of another language.
func mayBeGo(f *project.Function) bool {
	if f.Artifact.NotGo || f.Runtime == "" && scriptHandler.MatchString(f.Handler) || cargoOutput.MatchString(filepath.ToSlash(f.Artifact.Path)) {
		return false
	}
	if f.Artifact.Path == "" || f.Runtime == "go1.x" {
		return true
	}
	own := walk(absolute(f.Artifact.Path), 1).Folders[0]
	return !own.isOtherLanguage()
}
