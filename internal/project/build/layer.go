package build

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/sluice/sluice/runtime"
)

// MergeLayers returns a new folder in outDir that stands for /opt. Build makes each layer's
// content in scratch, and adds it with the folder that it goes in. As on AWS, a later
// layer's file replaces an earlier one's.
func MergeLayers(outDir string, build func(scratch string, add func(content, folder string)) error) (string, error) {
	code, err := inNewFolder(outDir, func(scratch string) (runtime.Code, error) {
		opt := filepath.Join(scratch, "opt")
		failed := os.Mkdir(opt, 0o700)
		err := build(scratch, func(content, folder string) {
			failed = cmp.Or(failed, merge(content, filepath.Join(opt, folder)))
		})
		return runtime.Code{Opt: opt}, cmp.Or(err, failed)
	})
	return code.Opt, err
}

// merge links from at to. If both are folders, it merges them, and changes neither original.
func merge(from, to string) error {
	entries, errFrom := os.ReadDir(from)
	if info, err := os.Stat(to); errFrom != nil || err != nil || !info.IsDir() {
		return cmp.Or(os.RemoveAll(to), os.Symlink(from, to))
	}
	if earlier, err := os.Readlink(to); err == nil {
		if err := cmp.Or(os.Remove(to), os.Mkdir(to, 0o700)); err != nil {
			return err
		}
		if err := merge(earlier, to); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		if err := merge(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// Unzip unpacks a zip into a new folder in outDir, and returns that.
func Unzip(path, outDir string) (string, error) {
	archive, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	code, err := inNewFolder(outDir, func(folder string) (runtime.Code, error) {
		return runtime.Code{Dir: folder}, runtime.Unzip(archive, folder)
	})
	return code.Dir, err
}
