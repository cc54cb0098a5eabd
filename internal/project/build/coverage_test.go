//go:build unix

package build_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/project/build"
)

// covered runs programs as sluice does, and gathers their coverage.
type covered struct {
	*testing.T
	build.Instruments
}

func newCovered(t *testing.T) covered {
	coverage, err := build.NewCoverage(filepath.Join(t.TempDir(), "with space"))
	if err != nil {
		t.Fatal(err)
	}
	return covered{t, build.Instruments{Coverage: coverage}}
}

func (c covered) run(o outcome) {
	c.Helper()
	if o.err != nil || !c.Attach("f", &o.code) {
		c.Fatalf("it was not built with coverage: %v", o.err)
	}
	cmd := exec.Command(o.executable())
	for name, value := range o.code.Environment {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		c.Fatalf("%v: %s", err, output)
	}
}

func (c covered) wantProfile(want string) {
	c.Helper()
	var profile strings.Builder
	_, err := c.Coverage.WriteProfile(&profile)
	if err != nil || !slices.Equal(slices.Sorted(strings.Lines(profile.String())), slices.Sorted(strings.Lines(want))) {
		c.Errorf("got %v and:\n%s\nwant:\n%s", err, &profile, want)
	}
}

// The counts are those that go build -cover -covermode=atomic gives for this program.
func TestCoverageCountsAsGoDoes(t *testing.T) {
	t.Parallel()
	app := files{
		"go.mod": "module example.com/app\n\ngo 1.18\n",
		"a.go": `// Package main starts with a comment.
package main // and has one here

var early = interface{ size() int }(list[int]{}).size()

func main() {
	for i := 0; i < 3; i++ {
		switch {
		case i == early:
		case i > 5:
			panic(i)
		}
	}
}
`,
		"b.go":     "package main\n\ntype list[T any] []T\n\nfunc (l list[T]) size() int { return len(l) }\n",
		"empty.go": "package main\n",
		"other.go": "//go:build other\n\npackage main\n\nfunc other() { print() }\n",
	}.writeTo(t, filepath.Join(t.TempDir(), "my app"))
	c := newCovered(t)
	c.run(of(c.Resolve(t.Context(), app, t.TempDir())))
	c.wantProfile(`mode: atomic
example.com/app/a.go:6.13,7.25 1 1
example.com/app/a.go:7.25,8.10 1 3
example.com/app/a.go:9.19,9.19 0 1
example.com/app/a.go:10.14,11.12 1 0
example.com/app/b.go:5.29,5.46 1 1
`)
}

func TestCoverageAddsUpFunctionsAndNamesUnrelatedModulesByPath(t *testing.T) {
	t.Parallel()
	needMake(t)
	const main = "package main\n\nimport \"example.com/app/shared\"\n\nfunc main() { shared.Do() }\n"
	root := files{
		"Makefile":             "build-Two:\n\tcd app && go build -ldflags='-s -w' -o $(ARTIFACTS_DIR)/bootstrap two/main.go\nbuild-Script:\n\tcp Makefile $(ARTIFACTS_DIR)\n",
		"app/go.mod":           "module example.com/app\n\ngo 1.22\n",
		"app/one/main.go":      main,
		"app/two/main.go":      main,
		"app/unbuilt/main.go":  main,
		"app/shared/shared.go": "package shared\n\nfunc Do() { print() }\n",
		"apart/go.mod":         "module example.com/apart\n\ngo 1.22\n",
		"apart/main.go":        "package main\n\nfunc main() { print() }\n",
	}.writeTo(t, t.TempDir())
	c := newCovered(t)
	c.run(of(c.Resolve(t.Context(), filepath.Join(root, "app/one"), t.TempDir())))
	c.run(of(c.Make(t.Context(), root, "", "Two", t.TempDir())))
	const lines = "mode: atomic\nAPP/one/main.go:5.13,5.28 1 1\nAPP/two/main.go:5.13,5.28 1 1\nAPP/shared/shared.go:3.11,3.22 1 2\n"
	c.wantProfile(strings.ReplaceAll(lines, "APP", "example.com/app"))

	c.run(of(c.Resolve(t.Context(), filepath.Join(root, "apart"), t.TempDir())))
	c.wantProfile(strings.ReplaceAll(lines, "APP", root+"/app") + root + "/apart/main.go:3.13,3.24 1 1\n")

	if script := of(c.Make(t.Context(), root, "", "Script", t.TempDir())); script.err != nil || c.Attach("f", &script.code) {
		t.Errorf("a recipe that builds no Go counts as covered, or fails: %v", script.err)
	}
}
