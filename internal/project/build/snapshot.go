package build

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sluice/sluice/runtime"
)

// maxCopied is the size in bytes above which a snapshot links to a file.
const maxCopied = 64 << 20

// Snapshot returns code that runs from a copy of a folder, made in outDir. A bad save
// then cannot reach a function that is serving, and what a handler writes beside
// its code is not taken for an edit. Installed packages and whatever else is not
// the user's code are linked, so the cost does not grow with them.
func Snapshot(dir, outDir string) (runtime.Code, error) {
	dir, err := RealPath(dir)
	if err != nil {
		return runtime.Code{}, err
	}
	return inNewFolder(outDir, func(folder string) (runtime.Code, error) {
		root, err := linkParentModules(dir, filepath.Join(folder, "code"))
		if err != nil {
			return runtime.Code{}, err
		}
		s := snapshot{root: dir, Scope: ScopeOf(dir, outDir)}
		return runtime.Code{Dir: root}, s.copyFolder(dir, root)
	})
}

// snapshotExecutable is Snapshot for a built program. Its neighbours are linked, in
// case it looks for them, and it is started in the folder of the original.
func snapshotExecutable(path, outDir string) (runtime.Code, error) {
	dir := filepath.Dir(path)
	return inNewFolder(outDir, func(folder string) (runtime.Code, error) {
		neighbours, _ := os.ReadDir(dir) // a folder may be closed to listing
		for _, entry := range neighbours {
			if name := entry.Name(); name != filepath.Base(path) {
				if err := os.Symlink(filepath.Join(dir, name), filepath.Join(folder, name)); err != nil {
					return runtime.Code{}, err
				}
			}
		}
		code := runtime.Code{Executable: filepath.Join(folder, filepath.Base(path)), Dir: dir}
		return code, copyFile(path, code.Executable)
	})
}

// linkParentModules repeats under base the node_modules folders above dir, in which
// Node.js finds a workspace's packages. It returns the place for dir among them.
func linkParentModules(dir, base string) (string, error) {
	parent := filepath.Dir(dir)
	if parent == dir {
		return base, nil
	}
	place, err := linkParentModules(parent, base)
	if err != nil {
		return "", err
	}
	modules := filepath.Join(parent, "node_modules")
	if _, err := os.Stat(modules); err != nil || modules == dir {
		if place == base {
			return base, nil
		}
		return filepath.Join(place, filepath.Base(dir)), nil
	}
	return filepath.Join(place, filepath.Base(dir)), cmp.Or(os.MkdirAll(place, 0o700), os.Symlink(modules, filepath.Join(place, "node_modules")))
}

type snapshot struct {
	root string // the folder that is copied
	Scope
}

func (s snapshot) copyFolder(from, to string) error {
	entries, err := os.ReadDir(from)
	if err = cmp.Or(err, os.MkdirAll(to, 0o700)); err != nil {
		return err
	}
	for _, entry := range entries {
		from, to := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		switch {
		case entry.Name() == "__pycache__": // it is valid only for the originals' modification times
		case entry.Type() == fs.ModeSymlink:
			err = s.copyLink(from, to)
		case s.Ignores(from) || IsAboutProject(from) || !entry.IsDir() && !entry.Type().IsRegular():
			err = os.Symlink(from, to)
		case entry.IsDir():
			err = s.copyFolder(from, to)
		default:
			err = copyFile(from, to)
		}
		// A file may be removed while it is copied, and one that sluice cannot read is no use to a handler.
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

// copyLink keeps a link within the folder pointing at the copy, and any other at its target.
func (s snapshot) copyLink(from, to string) error {
	target, err := filepath.EvalSymlinks(from)
	if err != nil {
		return nil // the link is broken
	}
	if isWithin(target, s.root) {
		target, err = filepath.Rel(filepath.Dir(from), target)
	}
	return cmp.Or(err, os.Symlink(target, to))
}

func copyFile(from, to string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() > maxCopied {
		return os.Symlink(from, to)
	}
	return writeFile(to, file, info.Mode().Perm())
}

// RealPath returns an absolute path with no symbolic links.
func RealPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
