//go:build unix

package build_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/watch"
)

// watchBuilt builds a source, and then watches it.
func watchBuilt(t *testing.T, source project.Source) changes {
	t.Helper()
	out, c, began := t.TempDir(), make(changes, 100), time.Now()
	code, err := source.Build(t.Context(), out)
	if err != nil {
		t.Fatal(err)
	}
	stop, err := new(watch.Watcher).Source(t.Context(), source, out, watch.Built{Began: began, Code: code}, c.report)
	c.until(t, stop, err)
	return c
}

func TestWatchFollowsEachKindOfGoInputAndNoOtherFile(t *testing.T) {
	t.Parallel()
	root := workspace(t)
	c := watchBuilt(t, sourceAt(filepath.Join(root, "app/cmd")))
	files{"README.md": "", "app/other.go": "", "app/cmd/data.json": "", "app/cmd/text/notes.txt": "", "fork/word.go": word("fork2")}.writeTo(t, root)
	c.wantNone(t)
	files{"app/cmd/text/README.md": "text2"}.writeTo(t, root)
	c.await(t, "lib1 text2")
	files{"lib/word.go": word("lib2")}.writeTo(t, root)
	c.await(t, "lib2 text2")
	files{"go.work": "go 1.22\n\nuse app\n\nreplace example.com/lib => ./fork\n"}.writeTo(t, root)
	c.await(t, "fork2 text2")
	files{"fork/word.go": word("fork3")}.writeTo(t, root) // perhaps before its folder is watched
	c.await(t, "fork3 text2")
}

func TestWatchRunsMakeOnlyForFilesThatItMayRead(t *testing.T) {
	t.Parallel()
	needMake(t)
	log := filepath.Join(t.TempDir(), "log")
	app := files{
		"Makefile": "build-Worker:\n\techo >>" + log + "\n\tgo build -o $(ARTIFACTS_DIR)/bootstrap -tags lambda.norpc cmd/main.go\n" +
			"\tcp prompt.md $(ARTIFACTS_DIR)\n",
		"prompt.md": "one",
	}.writeTo(t, module(t))
	c := watchBuilt(t, project.Source{Kind: project.Makefile, Path: app, Text: "Worker"})
	files{"README.md": "", "design.md": "", "cmd/main_test.go": "", "other.go": ""}.writeTo(t, app)
	c.wantNone(t)
	if runs := len(read(log)); runs != 1 {
		t.Errorf("make has run %d times, want 1", runs)
	}
	files{"word/word.go": word("two")}.writeTo(t, app)
	c.await(t, "two")
	files{"prompt.md": "two"}.writeTo(t, app)
	c.await(t, "two")

	// make may read this one, but puts out the same again.
	files{"settings.mk": ""}.writeTo(t, app)
	for deadline := time.Now().Add(time.Minute); len(read(log)) < 4; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("make did not run for a file that it may read")
		}
	}
	files{"word/word.go": word("three")}.writeTo(t, app)
	if got := (<-c).says(); got != "three" {
		t.Errorf("the next change says %q", got)
	}
}

func TestAFoldersReadmeReloadsNothingAndIsNeverStale(t *testing.T) {
	t.Parallel()
	dir := files{"bootstrap": "#!/bin/sh\ncat \"${0%/*}/README.md\"", "README.md": "one"}.writeTo(t, t.TempDir())
	first := of(sourceAt(dir).Build(t.Context(), t.TempDir()))
	c := watchBuilt(t, sourceAt(dir))
	files{"README.md": "two"}.writeTo(t, dir)
	c.wantNone(t)
	if got := first.says(); got != "two" {
		t.Errorf("it says %q", got)
	}
}
