//go:build unix

package build_test

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/build"
	"github.com/sluice/sluice/internal/project/watch"
	"github.com/sluice/sluice/runtime"
)

// The tests have a user's cache of their own, and share Go's.
func TestMain(m *testing.M) {
	_ = os.Unsetenv("GOWORK") // The tests have workspaces of their own, whichever one runs them.
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	dir, errDir := os.MkdirTemp("", "cache")
	if err := errors.Join(err, errDir, os.Setenv("GOCACHE", strings.TrimSpace(string(goCache))), os.Setenv("XDG_CACHE_HOME", dir)); err != nil {
		log.Fatal(err)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(status int) {
		_ = os.RemoveAll(dir)
		os.Exit(status)
	}))
}

type files map[string]string

// writeTo saves files as editors do, by renaming. One that starts with #! is executable.
func (f files) writeTo(t *testing.T, dir string) string {
	t.Helper()
	for name, content := range f {
		path, mode := filepath.Join(dir, name), os.FileMode(0o600)
		if strings.HasPrefix(content, "#!") {
			mode = 0o700
		}
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path+"~", []byte(content), mode), os.Rename(path+"~", path))
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func word(text string) string { return fmt.Sprintf("package word\n\nconst Word = %q\n", text) }

// module is a program in a module of its own, which prints a word from another package.
func module(t *testing.T) string {
	return files{
		"go.mod":       "module example.com/app\n\ngo 1.22\n",
		"cmd/main.go":  "package main\n\nimport \"example.com/app/word\"\n\nfunc main() { print(word.Word) }\n",
		"word/word.go": word("one"),
	}.writeTo(t, filepath.Join(t.TempDir(), "my app"))
}

type outcome struct {
	code runtime.Code
	err  error
}

func of(code runtime.Code, err error) outcome { return outcome{code, err} }

func (o outcome) executable() string {
	return cmp.Or(o.code.Executable, filepath.Join(o.code.Dir, "bootstrap"))
}

// says returns what the code prints, or the error.
func (o outcome) says() string {
	if o.err != nil {
		return o.err.Error()
	}
	output, err := exec.Command(o.executable()).CombinedOutput()
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(string(output))
}

func TestResolveTakesEachKindOfTarget(t *testing.T) {
	t.Setenv("GOOS", "plan9") // as in a shell that is set up to build for another system
	app := files{"built/bootstrap": "#!/bin/sh\necho built"}.writeTo(t, module(t))
	t.Chdir(app)
	for path, want := range map[string]string{"cmd": "one", "cmd/main.go": "one", "built": "built", "built/bootstrap": "built"} {
		if got := of(build.Resolve(t.Context(), path, "out")).says(); got != want {
			t.Errorf("%s says %q, want %q", path, got, want)
		}
	}
}

func TestResolveSaysWhatIsWrongWithATarget(t *testing.T) {
	t.Chdir(files{"docs/notes.txt": "", "bad/main.go": "package main\n\nfunc main() { missing() }\n"}.writeTo(t, module(t)))
	for path, want := range map[string]string{
		"nowhere":        "nowhere does not exist; name a Go main package",
		"docs":           "docs holds no Go files and no executable bootstrap",
		"docs/notes.txt": "docs/notes.txt is not Go source and is not executable",
		"word":           "word is not a main package",
		"word/word.go":   "word/word.go is not a main package",
		"bad":            "bad does not build:\n# example.com/app/bad\n./main.go:3:15: undefined: missing",
	} {
		if got := of(build.Resolve(t.Context(), path, t.TempDir())).says(); !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %q, want %q", path, got, want)
		}
	}
	t.Setenv("PATH", "")
	if got := of(build.Resolve(t.Context(), "cmd", t.TempDir())).says(); !strings.Contains(got, "needs go, which is not on PATH") {
		t.Errorf("without Go: %s", got)
	}
}

func needMake(t *testing.T) {
	if _, err := exec.LookPath("make"); err != nil {
		t.Skip("make is not installed")
	}
}

const makefile = "build-Worker:\n\tcp handler $(ARTIFACTS_DIR)/bootstrap\n\techo $$$$ >stamp\nbuild-Idle:\n\t@true\nbuild-Broken:\n\t@echo no luck; false\n"

func TestMakeRunsTheFunctionsTarget(t *testing.T) {
	needMake(t)
	dir := files{"Makefile": makefile, "handler": "#!/bin/sh\necho made"}.writeTo(t, t.TempDir())
	for id, want := range map[string]string{"Worker": "made", "Idle": "put nothing in $ARTIFACTS_DIR", "Broken": "no luck"} {
		if got := of(build.Make(t.Context(), dir, "", id, t.TempDir())).says(); !strings.Contains(got, want) {
			t.Errorf("%s gives %q, want %q", id, got, want)
		}
	}
}

func TestRecipesThatShareAFileTakeTurns(t *testing.T) {
	t.Parallel()
	needMake(t)
	dir := files{"Makefile": "build-%:\n\tprintf '#!/bin/sh\\necho $*' >bootstrap\n\tsleep 0.1\n\tinstall bootstrap $(ARTIFACTS_DIR)\n"}.writeTo(t, t.TempDir())
	var building sync.WaitGroup
	for _, id := range []string{"One", "Two"} {
		building.Go(func() {
			if got := of(build.Make(t.Context(), dir, "", id, t.TempDir())).says(); got != id {
				t.Errorf("%s says %q", id, got)
			}
		})
	}
	building.Wait()
}

// changes gathers what a watch reports.
type changes chan outcome

func (c changes) report(code runtime.Code, err error) { c <- outcome{code, err} }

func (c changes) until(t *testing.T, stop func(), err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
}

func (c changes) await(t *testing.T, want string) {
	t.Helper()
	for last := ""; !strings.Contains(last, want); {
		select {
		case o := <-c:
			last = o.says()
		case <-time.After(time.Minute):
			t.Fatalf("no change said %q; the last said %q", want, last)
		}
	}
}

func (c changes) wantNone(t *testing.T) {
	t.Helper()
	select {
	case o := <-c:
		t.Errorf("a change that says %q", o.says())
	case <-time.After(300 * time.Millisecond):
	}
}

// wantEnd allows a few more changes, and then wants none.
func (c changes) wantEnd(t *testing.T) {
	t.Helper()
	for range 20 {
		select {
		case <-c:
		case <-time.After(400 * time.Millisecond):
			return
		}
	}
	t.Error("it is still building")
}

func TestWatchFollowsImportsThroughACompileError(t *testing.T) {
	t.Parallel()
	app, c := module(t), make(changes, 100)
	stop, err := new(watch.Watcher).Source(t.Context(), sourceAt(filepath.Join(app, "cmd")), t.TempDir(), watch.Built{Began: time.Now()}, c.report)
	c.until(t, stop, err)

	files{"cmd/main_test.go": "package main", "word/README.md": "", "word/.word.go.swp": "", "other/other.go": ""}.writeTo(t, app)
	c.wantNone(t)
	files{"word/word.go": word("two")}.writeTo(t, app)
	c.await(t, "two")
	files{"word/word.go": "package word\n\nimport word \"example.com/app/deep/new\"\n\nconst Word = word.Word\n"}.writeTo(t, app)
	c.await(t, "example.com/app/deep/new")
	files{"deep/new/word.go": word("three")}.writeTo(t, app)
	c.await(t, "three")
}

func TestWatchCatchesUpWithAnEditDuringTheFirstBuild(t *testing.T) {
	t.Parallel()
	app, c, built := module(t), make(changes, 100), time.Now()
	files{"word/word.go": word("two")}.writeTo(t, app)
	if err := os.Chtimes(filepath.Join(app, "word/word.go"), built, built.Add(time.Microsecond)); err != nil { // a file's clock is coarse
		t.Fatal(err)
	}
	stop, err := new(watch.Watcher).Source(t.Context(), sourceAt(filepath.Join(app, "cmd")), t.TempDir(), watch.Built{Began: built}, c.report)
	c.until(t, stop, err)
	c.await(t, "two")
}

func TestWatchNoticesAnExecutableAndAFolder(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"bootstrap", "."} {
		dir, c := files{"bootstrap": "#!/bin/sh\n. \"${0%/*}/lib/word\"", "lib/word": "echo one"}.writeTo(t, t.TempDir()), make(changes, 100)
		stop, err := new(watch.Watcher).Source(t.Context(), sourceAt(filepath.Join(dir, path)), t.TempDir(), watch.Built{Began: time.Now()}, c.report)
		c.until(t, stop, err)
		if path == "." {
			files{"lib/word": "echo two"}.writeTo(t, dir)
			c.await(t, "two")
		}
		files{"bootstrap": "#!/bin/sh\necho three"}.writeTo(t, dir)
		c.await(t, "three")
	}
}

func TestWatchMakeIsNotKeptBusyByItsOwnOutput(t *testing.T) {
	t.Parallel()
	needMake(t)
	dir, c := files{"Makefile": makefile}.writeTo(t, t.TempDir()), make(changes, 100)
	stop, err := new(watch.Watcher).Source(t.Context(), project.Source{Kind: project.Makefile, Path: dir, Text: "Worker"}, t.TempDir(), watch.Built{Began: time.Now()}, c.report)
	c.until(t, stop, err)
	files{"handler": "#!/bin/sh\necho edited"}.writeTo(t, dir)
	c.await(t, "edited")
	c.wantEnd(t)
}

func TestWatchOfAFolderIsNotKeptBusyBySluicesOwnFiles(t *testing.T) {
	t.Parallel()
	dir, c := files{"bootstrap": "#!/bin/sh\necho one", "data/lock": ""}.writeTo(t, t.TempDir()), make(changes, 1000)
	stop, err := new(watch.Watcher).Source(t.Context(), sourceAt(dir), t.TempDir(), watch.Built{Began: time.Now()}, func(code runtime.Code, err error) {
		c.report(code, cmp.Or(err, os.WriteFile(filepath.Join(dir, "output.txt"), []byte("Reloaded"), 0o600)))
	})
	c.until(t, stop, err)
	files{"serve.log": "ready", "nohup.out": "ready", "data/sluice.db-wal": "commit"}.writeTo(t, dir)
	c.wantNone(t)
	files{"bootstrap": "#!/bin/sh\necho two"}.writeTo(t, dir)
	c.await(t, "two")
	c.wantEnd(t)
}

func sourceAt(path string) project.Source {
	kind := project.Executable
	if build.IsGo(path) {
		kind = project.GoPackage
	} else if info, err := os.Stat(path); err == nil && info.IsDir() {
		kind = project.Folder
	}
	return project.Source{Kind: kind, Path: path}
}
