// Package tempdir makes temporary directories that do not outlive sluice, even
// if it is killed.
package tempdir

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/sluice/sluice/internal/base/reaper"
)

// New makes a private directory whose name starts with prefix, and returns its
// absolute path. The directory is deleted when remove is called or this process ends.
func New(prefix string) (dir string, remove func() error, _ error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", nil, err
	}
	if dir, err = os.MkdirTemp(parent, prefix); err != nil {
		return "", nil, err
	}
	forget, err := reaper.Folder(dir)
	if err != nil {
		return "", nil, errors.Join(err, os.Remove(dir))
	}
	return dir, func() error {
		defer forget()
		return os.RemoveAll(dir)
	}, nil
}
