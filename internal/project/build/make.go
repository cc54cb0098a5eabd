package build

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sluice/sluice/runtime"
)

// Make builds a function as SAM's BuildMethod: makefile does, by running the
// target build-LOGICALID in dir. The code is what that puts in $ARTIFACTS_DIR.
// Makefile is empty if that file is in dir.
func (in Instruments) Make(ctx context.Context, dir, makefile, logicalID, outDir string) (runtime.Code, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return runtime.Code{}, err
	}
	args := []string{"build-" + logicalID}
	if makefile != "" {
		makefile, err := filepath.Abs(makefile)
		if err != nil {
			return runtime.Code{}, err
		}
		args = append([]string{"-f", makefile}, args...)
	}
	// Recipes often share a file called bootstrap, so only one runs in a folder at a time.
	unlock, err := lockFolder(ctx, dir)
	if err != nil {
		return runtime.Code{}, err
	}
	defer unlock()
	return inNewFolder(outDir, func(folder string) (runtime.Code, error) {
		artifacts := filepath.Join(folder, "code")
		err := in.withToolchain(ctx, readGoEnv(ctx, dir), target{dir: abs}, folder, func(t toolchain) error {
			cmd := command(ctx, dir, "make", args...)
			cmd.Env = append(cmd.Env, "ARTIFACTS_DIR="+artifacts)
			if err := cmp.Or(os.RemoveAll(artifacts), os.Mkdir(artifacts, 0o700), t.putOnPath(cmd)); err != nil {
				return err
			}
			return run(ctx, dir, cmd)
		})
		if made, _ := os.ReadDir(artifacts); err == nil && len(made) == 0 {
			err = fmt.Errorf("make build-%s in %s put nothing in $ARTIFACTS_DIR", logicalID, dir)
		}
		return runtime.Code{Dir: artifacts, FollowsClock: followsClock(artifacts)}, err
	})
}
