//go:build unix

package build

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// lockFolder waits until no other sluice holds dir, and holds it until unlock is called.
// A folder that cannot be locked, as on some network file systems, is used without.
func lockFolder(ctx context.Context, dir string) (unlock func(), _ error) {
	folder, err := os.Open(dir)
	if err != nil {
		return func() {}, nil
	}
	// A call that blocks could not be interrupted.
	for errors.Is(syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-ctx.Done():
			_ = folder.Close()
			return nil, context.Cause(ctx)
		}
	}
	return func() { _ = folder.Close() }, nil
}
