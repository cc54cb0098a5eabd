package build

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// go build -cover keeps its counters in memory until the program exits, which a Lambda
// process never does. So Coverage has Go's cover tool mark the blocks of each file, and
// overlays the result with its counters moved to a mapped file. The code that maps
// the file is added to the standard library, where any module can import it.
//
//go:embed overlay/coverage.go.txt
var countersSource string

// Coverage counts how often each block of the handlers' own modules runs, in all their processes.
type Coverage struct {
	dir string // holds each file's counters, under their name

	mu    sync.Mutex              // guards the fields below
	tool  map[string]string       // the cover tool, by GOROOT
	files map[string]*coveredFile // by the name of their counters
}

// NewCoverage returns a Coverage that keeps its files in dir, which it makes.
func NewCoverage(dir string) (*Coverage, error) {
	return &Coverage{dir: dir, tool: map[string]string{}, files: map[string]*coveredFile{}}, os.MkdirAll(dir, 0o700)
}

// coveredFile is one version of a source file.
type coveredFile struct {
	path       string
	importPath string // followed by the file's name; empty outside a package
	workspace  string // the go.work or go.mod under which importPath leads to it
	source     string // the file that is compiled in its place
	blocks     []block
	linked     bool // a function's executable has it
}

// block is a run of statements.
type block struct{ startLine, startColumn, endLine, endColumn, statements int }

const countersPrefix = "_sluiceCounters"

var countersName = regexp.MustCompile(countersPrefix + `[0-9a-f]{16}`)

// addTo overlays each file of the main modules that the target may be built from.
func (c *Coverage) addTo(ctx context.Context, o *overlay, env goEnv, t target) error {
	if err := o.addToLibrary("runtime/coverage/sluice.go", countersSource); err != nil {
		return err
	}
	targets := []target{t}
	if t.pattern == "" { // only the Makefile knows what it builds
		targets = modulesAround(t.dir, env)
	}
	for _, t := range targets {
		for _, p := range listPackages(ctx, t) {
			if !p.isOwn() {
				continue
			}
			// A file that the listing ignores may be built all the same, with a Makefile's tags or -race.
			for _, name := range slices.Concat(p.GoFiles, p.CgoFiles, p.IgnoredGoFiles) {
				if !IsGoSource(name) {
					continue
				}
				file := coveredFile{path: filepath.Join(p.Dir, name)}
				if p.Module != nil && p.ImportPath != namedByFiles {
					file.importPath, file.workspace = path.Join(p.ImportPath, name), cmp.Or(env.workFile(), p.Module.GoMod)
				}
				source, err := c.instrument(ctx, env, t.dir, file, o.resolve(file.path))
				if err != nil {
					return fmt.Errorf("add coverage to %s: %w", file.path, err)
				}
				if source != "" {
					o.replace(file.path, source)
				}
			}
		}
	}
	return nil
}

// modulesAround returns all the packages of the module that dir is in, and of those under it.
func modulesAround(dir string, env goEnv) (targets []target) {
	if file := env.modFile(); file != "" && filepath.Dir(file) != dir {
		targets = append(targets, target{filepath.Dir(file), "./..."})
	}
	scope := ScopeOf(dir, "")
	_ = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // what cannot be read cannot be built
		case entry.IsDir() && filepath.Clean(path) != dir && scope.Ignores(path):
			return filepath.SkipDir
		case entry.Name() == "go.mod":
			targets = append(targets, target{filepath.Dir(path), "./..."})
		}
		return nil
	})
	return targets
}

// instrument returns the file to compile in place of a source file, whose content is at
// contentPath. It returns "" if the file has no statements, or is for the compiler to refuse.
func (c *Coverage) instrument(ctx context.Context, env goEnv, dir string, file coveredFile, contentPath string) (string, error) {
	content, err := os.ReadFile(contentPath)
	if err != nil {
		return "", err
	}
	// The name is the same in each run, so that Go's build cache still serves.
	name := fmt.Sprintf("%s%.8x", countersPrefix, sha256.Sum256(append([]byte(file.path), content...)))
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.files[name]; known != nil {
		return known.source, nil
	}
	if _, err := parser.ParseFile(token.NewFileSet(), "", content, parser.SkipObjectResolution); err != nil {
		return "", nil
	}
	root := env["GOROOT"]
	if c.tool[root] == "" {
		tool, err := output(command(ctx, dir, "go", "tool", "-n", "cover"))
		if err != nil {
			return "", err
		}
		c.tool[root] = strings.TrimSpace(string(tool))
	}
	marked, err := output(command(ctx, dir, c.tool[root], "-mode=set", "-var="+name, contentPath))
	if err != nil {
		return "", err
	}
	source, blocks, err := useMappedCounters(string(marked), name)
	if err != nil {
		return "", err
	}
	file.blocks = blocks
	if len(blocks) > 0 {
		counters := filepath.Join(c.dir, name)
		file.source = counters + ".go"
		if err := cmp.Or(os.WriteFile(counters, make([]byte, 8*len(blocks)), 0o600), os.WriteFile(file.source, []byte(source), 0o600)); err != nil {
			return "", err
		}
	}
	c.files[name] = &file
	return file.source, nil
}

// The cover tool starts each block with an assignment, and ends the file with a variable
// that has a row for each block's position, and then one for its number of statements.
var (
	blockMark     = regexp.MustCompile(`(` + countersName.String() + `)\.Count\[(\d+)\] = 1`)
	positionRow   = regexp.MustCompile(`\d+, \d+, (?:0x[0-9a-f]+|0), // \[`)
	statementsRow = regexp.MustCompile(`\t\d+, // \d`)
)

// useMappedCounters rewrites what the cover tool made of a file. No line moves.
func useMappedCounters(marked, name string) (source string, _ []block, _ error) {
	code, table, found := strings.Cut(marked, "\nvar "+name+" = struct {")
	positions, statements := positionRow.FindAllString(table, -1), statementsRow.FindAllString(table, -1)
	file, err := parser.ParseFile(token.NewFileSet(), "", code, parser.PackageClauseOnly)
	if !found || err != nil || len(positions) != len(statements) || len(positions) != len(blockMark.FindAllStringIndex(code, -1)) {
		return "", nil, errors.New("sluice does not understand the output of this version of go tool cover; use an earlier Go, or a later sluice")
	}
	blocks := make([]block, len(positions))
	for i := range blocks {
		b, columns := &blocks[i], 0
		_, _ = fmt.Sscanf(positions[i]+"\n", "%d, %d, %v,", &b.startLine, &b.endLine, &columns) // the rows have matched
		_, _ = fmt.Sscanf(statements[i], "\t%d,", &b.statements)
		b.startColumn, b.endColumn = columns&0xffff, columns>>16
	}
	clause := file.Name.End() - file.FileStart
	return code[:clause] + `; import _sluiceCoverage "runtime/coverage"` + blockMark.ReplaceAllString(code[clause:], "$1.Add($2)") +
		fmt.Sprintf("\nvar %s = _sluiceCoverage.SluiceCounters{Name: %[1]q, Blocks: %d}\n\nfunc init() { %[1]s.Map() }\n", name, len(blocks)), blocks, nil
}

// include puts the files that the programs were built from in the profile, and reports whether there are any.
func (c *Coverage) include(programs []goProgram) (found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range programs {
		content, _ := os.ReadFile(p.path) // it has just been read for its build information
		for _, name := range countersName.FindAll(content, -1) {
			if file := c.files[string(name)]; file != nil {
				file.linked, found = true, true
			}
		}
	}
	return found
}

// WriteProfile writes the counts in the format of go test -coverprofile, and returns the percentage
// of statements that have run. Files are named by import path. If they are from unrelated
// modules they are named by their paths, since go tool cover could not find them all.
func (c *Coverage) WriteProfile(w io.Writer) (percent float64, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	names := slices.DeleteFunc(slices.Collect(maps.Keys(c.files)), func(name string) bool { return !c.files[name].linked })
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(c.files[a].path, c.files[b].path) })
	unrelated := slices.ContainsFunc(names, func(name string) bool {
		return c.files[name].workspace == "" || c.files[name].workspace != c.files[names[0]].workspace
	})
	profile := bytes.NewBufferString("mode: atomic\n")
	var covered, total int
	for _, name := range names {
		file := c.files[name]
		counters, err := os.ReadFile(filepath.Join(c.dir, name))
		if err != nil {
			return 0, err
		}
		label := file.importPath
		if unrelated {
			label = file.path
		}
		for i, b := range file.blocks {
			count := binary.NativeEndian.Uint64(counters[8*i:])
			fmt.Fprintf(profile, "%s:%d.%d,%d.%d %d %d\n", label, b.startLine, b.startColumn, b.endLine, b.endColumn, b.statements, count)
			total += b.statements
			if count > 0 {
				covered += b.statements
			}
		}
	}
	_, err := profile.WriteTo(w)
	return 100 * float64(covered) / float64(max(total, 1)), err
}
