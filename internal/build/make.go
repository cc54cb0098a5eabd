package build

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/sluice/sluice/runtime"
)

// keptBuilds is how many builds of a Makefile's target stay on disk, since
// invocations may still be using an earlier one.
const keptBuilds = 3

// Make builds a function as SAM's BuildMethod: makefile does, by running the
// target build-LOGICALID in dir. The code is what that puts in $ARTIFACTS_DIR.
// Its path is a link to the latest build, so it stays good whoever builds next.
func Make(ctx context.Context, dir, logicalID, outDir string) (runtime.Code, error) {
	home, err := homeOf(filepath.Join(dir, logicalID), outDir)
	if err != nil {
		return runtime.Code{}, err
	}
	artifacts, err := os.MkdirTemp(home, "partial-")
	if err != nil {
		return runtime.Code{}, err
	}
	defer os.RemoveAll(artifacts)
	cmd := command(ctx, dir, "make", "build-"+logicalID)
	cmd.Env = append(cmd.Env, "ARTIFACTS_DIR="+artifacts)
	if err := run(ctx, dir, cmd); err != nil {
		return runtime.Code{}, err
	}
	if made, _ := os.ReadDir(artifacts); len(made) == 0 {
		return runtime.Code{}, fmt.Errorf("make build-%s in %s put nothing in $ARTIFACTS_DIR", logicalID, dir)
	}
	latest := filepath.Join(home, "latest")
	if err := publish(artifacts, filepath.Join(home, "builds"), latest); err != nil {
		return runtime.Code{}, err
	}
	return runtime.Code{Dir: latest}, nil
}

// publish moves artifacts to a new folder in builds, and points link at them in one step.
func publish(artifacts, builds, link string) error {
	if err := os.MkdirAll(builds, 0o700); err != nil {
		return err
	}
	folder, err := os.MkdirTemp(builds, "")
	if err != nil {
		return err
	}
	code, newLink := filepath.Join(folder, "code"), filepath.Join(folder, "link")
	if err := cmp.Or(os.Rename(artifacts, code), os.Symlink(code, newLink)); err != nil {
		return err
	}
	defer keepNewest(builds, keptBuilds, filepath.Base(folder))
	return os.Rename(newLink, link)
}

// keepNewest removes all but n of a folder's entries, as far as it can. Newest is
// named, since a file's clock is too coarse to tell.
func keepNewest(dir string, n int, newest string) {
	entries, _ := os.ReadDir(dir)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == newest })
	modified := func(e fs.DirEntry) (t time.Time) {
		if info, err := e.Info(); err == nil {
			t = info.ModTime()
		}
		return t
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return modified(b).Compare(modified(a)) })
	for _, e := range entries[min(n-1, len(entries)):] {
		_ = os.RemoveAll(filepath.Join(dir, e.Name()))
	}
}
