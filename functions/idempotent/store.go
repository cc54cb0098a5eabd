package main

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// fileStore keeps a file for each id. A claim is a lock on it, which ends with
// its process, so an invocation that times out blocks nobody.
type fileStore struct{ dir string }

func (s fileStore) once(id string, work func() error) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	path := filepath.Join(s.dir, filepath.Base(id))
	claim := flock.New(path + ".claim")
	if claimed, err := claim.TryLock(); err != nil {
		return err
	} else if !claimed {
		return errInProgress
	}
	defer claim.Close()
	if _, err := os.Stat(path + ".done"); err == nil {
		return errDone
	}
	if err := work(); err != nil {
		return err
	}
	return os.WriteFile(path+".done", nil, 0o600)
}
