package watch_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/project/watch"
)

func TestFileIsStillWatchedAfterItsFolderIsMadeAgain(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "build")
	file := filepath.Join(dir, "template.yaml")
	create := func() error { return errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(file, nil, 0o600)) }
	files := new(watch.Watcher).Files()
	defer files.Close()
	if err := errors.Join(create(), files.Set([]string{file}, time.Now().Add(time.Hour))); err != nil {
		t.Fatal(err)
	}
	for i, change := range []func() error{
		func() error { return os.RemoveAll(dir) },
		create,
		func() error { return os.WriteFile(file, []byte("edited"), 0o600) },
	} {
		if err := change(); err != nil {
			t.Fatal(err)
		}
		select {
		case <-files.Changed:
		case <-time.After(10 * time.Second):
			t.Fatalf("change %d was not noticed", i)
		}
	}
}
