//go:build unix

package build_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/project/build"
	"github.com/sluice/sluice/internal/project/watch"
	"github.com/sluice/sluice/runtime"
)

func read(path ...string) string {
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		return "missing"
	}
	return string(content)
}

func TestASnapshotCopiesCodeAndLinksTheRest(t *testing.T) {
	want := map[string]string{
		"app.py": "old", "lib/util.py": "old", "data/config.json": "old",
		".env": "new", "node_modules/pkg/index.js": "new", "venv/pyvenv.cfg": "new", "requests/api.py": "new",
		"../../node_modules/hoisted.js": "new", "../outside.py": "missing", "__pycache__/app.pyc": "missing",
	}
	dir := filepath.Join(t.TempDir(), "functions", "worker")
	saveAll := func(content string) {
		for name := range want {
			files{name: content}.writeTo(t, dir)
		}
	}
	saveAll("old")
	files{"requests-2.32.dist-info/RECORD": "requests/api.py,,\n../../bin/tool,,\n"}.writeTo(t, dir)
	link := func(target, name string) error { return os.Symlink(target, filepath.Join(dir, name)) }
	err := errors.Join(link("lib/util.py", "inner.py"), link("../outside.py", "outer.py"), link("loop", "loop"))
	code, failed := build.Snapshot(dir, filepath.Join(dir, "out"))
	if err != nil || failed != nil {
		t.Fatal(err, failed)
	}
	saveAll("new")
	want["inner.py"], want["outer.py"] = "old", "new"
	for name, content := range want {
		if got := read(code.Dir, name); got != content {
			t.Errorf("%s is %s, want %s", name, got, content)
		}
	}
}

func TestALaterBuildLeavesEarlierCodeAlone(t *testing.T) {
	t.Parallel()
	app, out := module(t), t.TempDir()
	first := of(build.Resolve(t.Context(), filepath.Join(app, "cmd"), out))
	files{"word/word.go": word("two")}.writeTo(t, app)
	second := of(build.Resolve(t.Context(), filepath.Join(app, "cmd"), out))
	if first.says() != "one" || second.says() != "two" {
		t.Fatalf("the builds say %q and %q", first.says(), second.says())
	}

	prebuilt := of(build.Resolve(t.Context(), second.code.Executable, out))
	if err := os.Rename(first.code.Executable, second.code.Executable); err != nil {
		t.Fatal(err)
	}
	if got := prebuilt.says(); got != "two" {
		t.Errorf("after its executable was replaced, the code says %q", got)
	}
}

func TestPruneKeepsWhatAnInvocationMayBeRunning(t *testing.T) {
	dir, out := files{"bootstrap": "#!/bin/sh\necho here"}.writeTo(t, t.TempDir()), t.TempDir()
	old, serving, refused := of(build.Snapshot(dir, out)), of(build.Snapshot(dir, out)), of(build.Snapshot(dir, out))
	wantKept := func(want ...bool) {
		t.Helper()
		for i, o := range []outcome{old, serving, refused} {
			if kept := o.says() == "here"; kept != want[i] {
				t.Errorf("build %d: kept is %v", i, kept)
			}
		}
	}
	swapped := time.Now().Add(time.Hour).Truncate(time.Second)
	build.Prune(out, []runtime.Code{old.code, serving.code}, swapped)
	wantKept(true, true, false)
	build.Prune(out, []runtime.Code{serving.code}, swapped.Add(runtime.MaxTimeout))
	wantKept(true, true, false)
	build.Prune(out, []runtime.Code{serving.code}, swapped.Add(runtime.MaxTimeout+time.Second))
	wantKept(false, true, false)
}

func TestWhatAScriptWritesBesideItselfIsNoEdit(t *testing.T) {
	t.Parallel()
	const script = "#!/bin/sh\ncd \"${0%/*}\" && mkdir -p cache && echo x | tee seen.json cache/made.py >>data.txt && echo "
	dir, c := files{"bootstrap": script + "one", "data.txt": ""}.writeTo(t, t.TempDir()), make(changes, 100)
	out := t.TempDir()
	first := of(build.Resolve(t.Context(), dir, out))
	stop, err := new(watch.Watcher).Source(t.Context(), sourceAt(dir), out, watch.Built{Began: time.Now()}, c.report)
	c.until(t, stop, err)
	if got := first.says(); got != "one" {
		t.Fatal(got)
	}
	c.wantNone(t)
	files{"bootstrap": script + "two"}.writeTo(t, dir)
	c.await(t, "two")
	c.wantNone(t)
	if got := first.says(); got != "one" {
		t.Errorf("after a save the old code says %q", got)
	}
}

func TestWhatGoWritesBesideAnEmbeddedFileIsNoEdit(t *testing.T) {
	t.Parallel()
	app, c := files{
		"go.mod":   "module example.com/app\n\ngo 1.22\n",
		"main.go":  "package main\n\nimport _ \"embed\"\n\n//go:embed *.sql\nvar query string\n\nfunc main() { print(query) }\n",
		"word.sql": "one",
	}.writeTo(t, filepath.Join(t.TempDir(), "app [1]")), make(changes, 100)
	stop, err := new(watch.Watcher).Source(t.Context(), sourceAt(app), t.TempDir(), watch.Built{Began: time.Now()}, c.report)
	c.until(t, stop, err)
	files{"seen.json": "{}", "cache/data": ""}.writeTo(t, app)
	c.wantNone(t)
	files{"word.sql": "two"}.writeTo(t, app)
	c.await(t, "two")
}
