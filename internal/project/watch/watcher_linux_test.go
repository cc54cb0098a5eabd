package watch_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/project/watch"
)

func inotifyInstances() (n int) {
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, path := range descriptors {
		if target, _ := os.Readlink(path); target == "anon_inode:inotify" {
			n++
		}
	}
	return n
}

func watchFile(t *testing.T, w *watch.Watcher, path string) *watch.Files {
	t.Helper()
	files := w.Files()
	if err := files.Set([]string{path}, time.Now()); err != nil {
		t.Fatal(err)
	}
	return files
}

func wantNoticed(t *testing.T, files *watch.Files, path string) {
	t.Helper()
	if err := os.WriteFile(path, []byte("edited"), 0o600); err != nil {
		t.Fatal(err)
	}
	select {
	case <-files.Changed:
	case <-time.After(10 * time.Second):
		t.Fatalf("%s was not noticed", path)
	}
}

func TestManyFoldersShareOneInotifyInstance(t *testing.T) {
	w := &watch.Watcher{Warn: func(err error) { t.Error(err) }}
	var all []*watch.Files
	var path string
	for range 200 {
		path = filepath.Join(t.TempDir(), "template.yaml")
		all = append(all, watchFile(t, w, path))
	}
	if n := inotifyInstances(); n != 1 {
		t.Errorf("got %d instances", n)
	}
	wantNoticed(t, all[len(all)-1], path)
	for i, files := range all {
		if len(files.Changed) > 0 {
			t.Errorf("set %d was told of another's file", i)
		}
		files.Close()
	}
	if n := inotifyInstances(); n != 0 {
		t.Errorf("%d instances are left", n)
	}
}

func TestAFolderIsWatchedUnderEachOfItsPathsUntilItsLastUserLeaves(t *testing.T) {
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(dir, link); err != nil {
		t.Fatal(err)
	}
	var w watch.Watcher
	direct, linked := watchFile(t, &w, filepath.Join(dir, "a")), watchFile(t, &w, filepath.Join(link, "b"))
	defer linked.Close()
	wantNoticed(t, direct, filepath.Join(dir, "a"))
	direct.Close()
	wantNoticed(t, linked, filepath.Join(dir, "b"))
}

func TestALimitOnWatchingIsNamedOnce(t *testing.T) {
	var warnings []string
	w := &watch.Watcher{Warn: func(err error) { warnings = append(warnings, err.Error()) }}
	first, second := t.TempDir(), t.TempDir()
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	// A process with no descriptors left gets the same error as a user with no instances left.
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) })
	watchFile(t, w, filepath.Join(first, "a")).Close()
	watchFile(t, w, filepath.Join(second, "b")).Close()
	if len(warnings) != 1 || !strings.Contains(warnings[0], first) || !strings.Contains(warnings[0], "fs.inotify.max_user_instances") {
		t.Errorf("got %q", warnings)
	}
}
