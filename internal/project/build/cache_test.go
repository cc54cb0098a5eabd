//go:build unix

package build_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/project/build"
)

// workspace has a program that prints a word from each kind of input.
func workspace(t *testing.T) string {
	return files{
		"go.work":    "go 1.22\n\nuse app\n",
		"app/go.mod": "module example.com/app\n\ngo 1.22\n\nrequire example.com/lib v0.0.0\n\nreplace example.com/lib => ../lib\n",
		"app/cmd/main.go": `package main

import (
	_ "embed"

	word "example.com/lib"
)

//go:embed text/*.md
var text string

var extra string

func main() { println(word.Word, text, extra) }
`,
		"app/cmd/text/README.md": "text1",
		"app/cmd/tagged.go":      "//go:build tagged\n\npackage main\n\nfunc init() { extra += \"tagged\" }\n",
		"lib/go.mod":             "module example.com/lib\n\ngo 1.22\n",
		"lib/word.go":            word("lib1"),
		"fork/go.mod":            "module example.com/lib\n\ngo 1.22\n",
		"fork/word.go":           word("fork1"),
	}.writeTo(t, t.TempDir())
}

// isCached reports whether a build came from the cache, in which case no overlay was written beside it.
func (o outcome) isCached() bool {
	entries, _ := os.ReadDir(filepath.Dir(o.code.Executable))
	return len(entries) == 1 && o.code.FollowsClock
}

func TestTheCacheServesUntilAnInputChanges(t *testing.T) {
	root := workspace(t)
	resolve := func() outcome { return of(build.Resolve(t.Context(), filepath.Join(root, "app/cmd"), t.TempDir())) }
	save := func(name, content string) func() { return func() { files{name: content}.writeTo(t, root) } }
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, step := range []struct {
		change string
		do     func()
		want   string
	}{
		{"nothing", func() {}, "lib1 text1"},
		{"a replaced module, with its size and time kept", func() {
			path := filepath.Join(root, "lib/word.go")
			info, err := os.Stat(path)
			check(err)
			check(errors.Join(os.WriteFile(path, []byte(word("lib2")), 0o600), os.Chtimes(path, info.ModTime(), info.ModTime())))
		}, "lib2 text1"},
		{"an embedded file", save("app/cmd/text/README.md", "text2"), "lib2 text2"},
		{"go.work", save("go.work", "go 1.22\n\nuse app\n\nreplace example.com/lib => ./fork\n"), "fork1 text2"},
		{"a package that has just come in", save("fork/word.go", word("fork2")), "fork2 text2"},
		{"a new file", save("app/cmd/new.go", "package main\n\nfunc init() { extra += \"new\" }\n"), "fork2 text2 new"},
		{"a removed file", func() { check(os.Remove(filepath.Join(root, "app/cmd/new.go"))) }, "fork2 text2"},
		{"GOFLAGS", func() { t.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -tags=tagged") }, "fork2 text2 tagged"},
	} {
		step.do()
		if first := resolve(); first.says() != step.want || first.isCached() {
			t.Fatalf("after a change of %s, it says %q, want %q; cached is %v", step.change, first.says(), step.want, first.isCached())
		}
		files{"app/README.md": step.change, "app/cmd/main_test.go": "package main // " + step.change, "app/other.go": step.change}.writeTo(t, root)
		if second := resolve(); second.says() != step.want || !second.isCached() {
			t.Fatalf("again after %s, it says %q, want %q; cached is %v", step.change, second.says(), step.want, second.isCached())
		}
	}
}

func TestBuildsAtOnceEachGetTheWholeProgram(t *testing.T) {
	t.Parallel()
	app := filepath.Join(module(t), "cmd")
	var building sync.WaitGroup
	for range 3 {
		building.Go(func() {
			for range 2 {
				if got := of(build.Resolve(t.Context(), app, t.TempDir())).says(); got != "one" {
					t.Errorf("it says %q", got)
				}
			}
		})
	}
	building.Wait()
}

func TestTrimKeepsWhatWasUsedLastAndFits(t *testing.T) {
	now := time.Now()
	for maxSize, want := range map[int64][]string{19: {"a"}, 20: {"a", "b"}, 100: {"a", "b", "c"}} {
		dir := t.TempDir()
		for age, name := range []string{"a", "b", "c", "d"} {
			used := now.Add(-time.Duration(age) * time.Hour)
			if err := os.Chtimes(filepath.Join(files{name: strings.Repeat("x", 10)}.writeTo(t, dir), name), used, used); err != nil {
				t.Fatal(err)
			}
		}
		build.Trim(dir, maxSize, now.Add(-150*time.Minute))
		var kept []string
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			kept = append(kept, entry.Name())
		}
		if !slices.Equal(kept, want) {
			t.Errorf("%d bytes keep %v, want %v", maxSize, kept, want)
		}
	}
}
