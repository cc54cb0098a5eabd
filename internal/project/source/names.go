package source

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/project"
)

// repository is what the search knows of the repository around a project.
type repository struct {
	Tree
	// mains are the folders of main packages, and others those of code in another
	// language. Both leave out what belongs to another project.
	mains   []string
	others  []Folder
	root    string
	imports importGraph

	mainsByName map[string][]int // indexes into mains
	otherNames  map[string]bool
	holdsMain   map[string]bool // the mains, and the folders above them
}

func readRepository(p *project.Project) *repository {
	r := &repository{root: Root(filepath.Dir(p.Files[0])), imports: importGraph{}}
	r.mainsByName, r.otherNames, r.holdsMain = map[string][]int{}, map[string]bool{}, map[string]bool{}
	r.Tree = Walk(r.root)
	ours := map[string]bool{} // the folders that hold the project's files, at any depth
	for _, file := range p.Files {
		addWithParents(ours, filepath.Dir(absolute(file)))
	}
	foreign := map[string]bool{}
	for _, folder := range r.Folders {
		isProject := folder.Has("template.yaml", "template.yml", "cdk.json", "serverless.yml", "*.tf")
		foreign[folder.Path] = !ours[folder.Path] && (isProject || foreign[filepath.Dir(folder.Path)])
		switch {
		case foreign[folder.Path]:
		case folder.isMain():
			name := r.nameOf(folder.Path)
			r.mainsByName[name] = append(r.mainsByName[name], len(r.mains))
			r.mains = append(r.mains, folder.Path)
			addWithParents(r.holdsMain, folder.Path)
		case folder.isOtherLanguage():
			r.others = append(r.others, folder)
			r.otherNames[r.nameOf(folder.Path)] = true
		}
	}
	return r
}

func addWithParents(folders map[string]bool, dir string) {
	for ; !folders[dir]; dir = filepath.Dir(dir) {
		folders[dir] = true
	}
}

// otherImage matches a Dockerfile's line that starts from another language's image.
var otherImage = regexp.MustCompile(`(?im)^FROM\s.*(python|node|rust|java|jdk|dotnet|ruby)`)

// isOtherLanguage reports whether the folder holds code that is not Go, and no Go.
func (f Folder) isOtherLanguage() bool {
	if f.Has("*.go", "go.mod", "cdk.json") {
		return false
	}
	return f.Has("Cargo.toml", "requirements.txt", "pyproject.toml", "*.py", "package.json", "pom.xml", "*.csproj", "Package.swift") || f.hasOtherImage()
}

func (f Folder) hasOtherImage() bool {
	if !f.Has("Dockerfile") {
		return false
	}
	text := Read(filepath.Join(f.Path, "Dockerfile"))
	return otherImage.MatchString(text) && !strings.Contains(text, "golang")
}

// hasOtherLanguage reports whether the repository has other code that f may be built from.
func (r *repository) hasOtherLanguage(f *project.Function) bool {
	if f.Runtime == "go1.x" {
		return false
	}
	return slices.ContainsFunc(clues(f), r.namesOtherLanguage) || slices.ContainsFunc(r.others, func(folder Folder) bool {
		return folder.Has("Cargo.toml", "Package.swift") || f.Runtime == "" && folder.hasOtherImage()
	})
}

func (r *repository) namesOtherLanguage(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return r.otherNames[name] })
}

// near returns the main packages in the folder of f's artifact, or else all of them.
func (r *repository) near(f *project.Function) []string { return r.keepNear(f, slices.Clone(r.mains)) }

// keepNear removes from some main packages those that are not near f.
func (r *repository) keepNear(f *project.Function, mains []string) []string {
	dir := absolute(f.Artifact.Path)
	if f.Artifact.Path == "" || !r.holdsMain[dir] {
		return mains
	}
	return slices.DeleteFunc(mains, func(main string) bool { return !within(main, dir) })
}

// named returns the main packages that have one of names. A package that is known to be
// a handler rules out those that are not, such as a command of the same name.
func (r *repository) named(f *project.Function, names []string) []string {
	var indexes []int
	for _, name := range names {
		indexes = append(indexes, r.mainsByName[name]...)
	}
	slices.Sort(indexes)
	var dirs []string
	for _, i := range slices.Compact(indexes) {
		dirs = append(dirs, r.mains[i])
	}
	dirs = r.keepNear(f, dirs)
	if slices.ContainsFunc(r.mains, r.imports.usesLambda) {
		return slices.DeleteFunc(dirs, func(dir string) bool { return !r.imports.usesLambda(dir) && !startsThroughLibrary(dir) })
	}
	return dirs
}

// startsThroughLibrary reports whether a package may start its handler through another
// module: it names Lambda's events, or a library for Lambda.
func startsThroughLibrary(dir string) bool {
	return slices.ContainsFunc(importsOf(dir), func(importPath string) bool {
		return strings.Contains(importPath, "lambda") && !strings.Contains(importPath, "aws-sdk-go")
	})
}

// nameOf returns a folder's name, or "" if it has none. One such as orders/app has the name orders.
func (r *repository) nameOf(dir string) string {
	for ; dir != r.root && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if name := normalize(filepath.Base(dir)); name != "" {
			return name
		}
	}
	return ""
}

// clues returns the names that a function's package may have, the more certain first.
func clues(f *project.Function) [][]string {
	a := f.Artifact
	image, _, _ := strings.Cut(path.Base(a.Image), "@")
	image, _, _ = strings.Cut(image, ":")
	return [][]string{
		normalized(stem(a.Path), stem(a.S3Key), stem(f.Handler), image),
		normalized(filepath.Base(filepath.Dir(a.Path)), path.Base(path.Dir(a.S3Key))),
		normalized(lastLabel(f.LogicalID), strings.TrimSuffix(lastLabel(f.LogicalID), "Function"), f.Name),
		normalized(a.Names...),
	}
}

func stem(file string) string {
	return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
}

func lastLabel(logicalID string) string {
	parts := append([]string{""}, labels(logicalID)...)
	return parts[len(parts)-1]
}

func normalized(names ...string) (all []string) {
	for _, name := range names {
		if name = normalize(name); name != "" {
			all = append(all, name)
		}
	}
	return all
}

var (
	punctuation = regexp.MustCompile(`[^a-z0-9]+`)
	roleSuffix  = regexp.MustCompile(`(lambda|handler)+$`)
	// generic names say nothing of which function is meant.
	generic = strings.Fields("app bin bootstrap build cmd code dist function functions go handlers lambdas main out resource src this")
)

// normalize drops case, punctuation and a trailing "lambda" or "handler". It returns ""
// for a generic name.
func normalize(name string) string {
	name = roleSuffix.ReplaceAllString(punctuation.ReplaceAllString(strings.ToLower(name), ""), "")
	if slices.Contains(generic, name) {
		return ""
	}
	return name
}
