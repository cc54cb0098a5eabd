package build

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Inputs are the files that Go programs are built from.
type Inputs struct {
	Packages []Package
	// Files choose the packages' versions, as go.mod does. They need not exist.
	Files []string
	// Modules are the folders of the main modules.
	Modules []string
	// Incomplete says that a package is missing or broken, so there may be more.
	Incomplete bool
}

// Package is the files of one Go package.
type Package struct {
	Dir      string
	Only     []string `json:",omitempty"` // its files, if it was named by them and not by its folder
	Embeds   []string `json:",omitempty"` // the patterns of go:embed, as absolute paths
	Editable bool     `json:",omitempty"` // it is the user's, and not Go's or a downloaded module's
	UsesC    bool     `json:",omitempty"` // it may include and link files from anywhere
}

// GoInputs returns the inputs of a main package or a .go file.
func GoInputs(ctx context.Context, path string) Inputs {
	dir, pattern := GoTarget(path)
	return inputsOf(listPackages(ctx, target{dir, pattern}), readGoEnv(ctx, dir))
}

var escapeGlob = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]").Replace

func inputsOf(packages []goPackage, env goEnv) (in Inputs) {
	in.Incomplete = len(packages) == 0
	for _, file := range []string{env.workFile(), env.modFile()} {
		in.addModuleFile(file)
	}
	for _, p := range packages {
		in.Incomplete = in.Incomplete || p.Incomplete
		if p.Dir == "" {
			continue
		}
		m := p.Module
		listed := Package{Dir: p.Dir, UsesC: !p.Standard && len(p.CgoFiles) > 0}
		listed.Editable = p.isOwn() || m != nil && m.Replace != nil && m.Replace.Version == ""
		if p.ImportPath == namedByFiles {
			listed.Only = slices.Concat(p.GoFiles, p.CgoFiles)
		}
		for _, pattern := range p.EmbedPatterns {
			listed.Embeds = append(listed.Embeds, filepath.Join(escapeGlob(p.Dir), strings.TrimPrefix(pattern, "all:")))
		}
		in.Packages = append(in.Packages, listed)
		if !listed.Editable || m == nil || m.Dir == "" {
			continue
		}
		if m.Main && !slices.Contains(in.Modules, m.Dir) {
			in.Modules = append(in.Modules, m.Dir)
			in.addModuleFile(filepath.Join(m.Dir, "go.mod"))
		}
		// A new go.mod on the way up would move the package to another module.
		for dir := p.Dir; isWithin(dir, m.Dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			in.Files = append(in.Files, filepath.Join(dir, "go.mod"))
		}
	}
	slices.Sort(in.Files)
	in.Files = slices.Compact(in.Files)
	return in
}

// moduleWord matches a comment, or a word that may be in quotes, in go.mod or go.work.
var moduleWord = regexp.MustCompile("//.*|\"[^\"]*\"|`[^`]*`|[^\\s()]+")

// addModuleFile adds a go.mod or go.work, its companions, and the go.mod of each folder that it
// uses or puts in place of a module. Those raise versions even if no package of theirs is imported.
func (in *Inputs) addModuleFile(path string) {
	if path == "" || slices.Contains(in.Files, path) {
		return
	}
	dir := filepath.Dir(path)
	in.Files = append(in.Files, path, strings.TrimSuffix(path, ".mod")+".sum", filepath.Join(dir, "vendor", "modules.txt"))
	content, _ := os.ReadFile(path) // the build reports a file that cannot be read
	for _, word := range moduleWord.FindAllString(string(content), -1) {
		if word = strings.Trim(word, "\"`"); strings.HasPrefix(word, "//") {
			continue
		}
		// A path in go.work need not start with a dot.
		file := filepath.Join(relativeTo(dir, word), "go.mod")
		if _, err := os.Stat(file); err == nil {
			in.addModuleFile(file)
		}
	}
}

// otherSources are the extensions of the files that go build reads beside .go files.
var otherSources = strings.Fields(".c .cc .cpp .cxx .h .hh .hpp .hxx .m .f .F .for .f90 .s .S .sx .swig .swigcxx .syso .pgo")

// hasSource reports whether a file of that name in the package's folder may be compiled.
// Build constraints are not applied, since an edit can change them.
func (p Package) hasSource(name string) bool {
	if p.Only != nil && strings.HasSuffix(name, ".go") {
		return slices.Contains(p.Only, name)
	}
	return name[0] != '.' && name[0] != '_' && (IsGoSource(name) || slices.Contains(otherSources, filepath.Ext(name)))
}

// walkEmbedded calls visit for each file and folder that the package's patterns match, or that lies in one.
func (p Package) walkEmbedded(visit func(path string, entry fs.DirEntry)) {
	for _, pattern := range p.Embeds {
		matches, _ := filepath.Glob(pattern) // the compiler reports a bad pattern
		for _, match := range matches {
			_ = filepath.WalkDir(match, func(path string, entry fs.DirEntry, err error) error {
				if err == nil { // the compiler also reports a file that cannot be read
					visit(path, entry)
				}
				return nil
			})
		}
	}
}

// Folders returns where the user can change the inputs. Some may not exist.
func (in Inputs) Folders() (dirs []string) {
	for _, file := range in.Files {
		dirs = append(dirs, filepath.Dir(file))
	}
	for _, p := range in.Packages {
		if !p.Editable {
			continue
		}
		dirs = append(dirs, p.Dir)
		p.walkEmbedded(func(path string, entry fs.DirEntry) {
			dirs = append(dirs, filepath.Dir(path))
			if entry.IsDir() {
				dirs = append(dirs, path)
			}
		})
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// Names reports whether path is a source file or a module file, or is named in full by go:embed.
func (in Inputs) Names(path string) bool {
	dir, name := filepath.Dir(path), filepath.Base(path)
	return slices.Contains(in.Files, path) || slices.ContainsFunc(in.Packages, func(p Package) bool {
		return p.Editable && (p.Dir == path || p.Dir == dir && p.hasSource(name) || slices.Contains(p.Embeds, escapeGlob(path)))
	})
}

// Embeds reports whether a go:embed pattern matches path, or a folder above it.
func (in Inputs) Embeds(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		for _, p := range in.Packages {
			for _, pattern := range p.Embeds {
				if matched, _ := filepath.Match(pattern, path); matched { // the compiler reports a bad pattern
					return true
				}
			}
		}
	}
	return false
}
