// Package build turns what a user points at into code that the runtime can run,
// and does so again when it changes.
package build

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/runtime"
)

// Error is a build that failed.
type Error struct {
	Path   string
	Output string // as the compiler, or make, wrote it
}

func (e *Error) Error() string { return e.Path + " does not build:\n" + e.Output }

// Resolve returns the code of a Go main package, a .go file, an executable, or a
// folder that holds a bootstrap. What has to be built goes into outDir.
func Resolve(ctx context.Context, path, outDir string) (runtime.Code, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return runtime.Code{}, err
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return runtime.Code{}, fmt.Errorf("%s does not exist; name a Go main package, an executable or a template", path)
	case err != nil:
		return runtime.Code{}, err
	case IsGo(path):
		executable, err := Go(ctx, path, outDir)
		if err != nil {
			return runtime.Code{}, err
		}
		dir, _ := goTarget(abs)
		return runtime.Code{Executable: executable, Dir: dir}, nil
	case isExecutable(path):
		return runtime.Code{Executable: abs}, nil
	case !info.IsDir():
		return runtime.Code{}, fmt.Errorf("%s is not Go source and is not executable; if it is a handler, run chmod +x on it", path)
	case isExecutable(filepath.Join(path, "bootstrap")):
		return runtime.Code{Dir: abs}, nil
	}
	return runtime.Code{}, fmt.Errorf("%s holds no Go files and no executable bootstrap; name the folder of a main package", path)
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// IsGo reports whether path is a .go file, or a folder that holds one.
func IsGo(path string) bool {
	entries, err := os.ReadDir(path)
	if err != nil {
		return isGoSource(path)
	}
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return isGoSource(e.Name()) })
}

func isGoSource(name string) bool {
	return strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go")
}

// goTarget returns where to run the go command, and what to name to it. Running
// it beside the source makes it use the source's own module.
func goTarget(path string) (dir, pattern string) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return filepath.Dir(path), "./" + filepath.Base(path)
	}
	return path, "."
}

// Go builds a main package or a .go file, of any module, and returns the path of
// the executable. Building it again replaces that file in one step.
func Go(ctx context.Context, path, outDir string) (executable string, err error) {
	home, err := homeOf(path, outDir)
	if err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(home, "partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	executable, partial := filepath.Join(home, "bootstrap"), filepath.Join(scratch, "bootstrap")

	// go build links anew for each output folder, which is most of a warm build.
	// go run keeps what it links in Go's cache, so have it "run" cp on the result.
	dir, pattern := goTarget(path)
	err = run(ctx, path, command(ctx, dir, "go", "run", "-exec", "cp", pattern, partial))
	if failure, ok := errors.AsType[*Error](err); ok && strings.HasSuffix(failure.Output, "is not a main package") {
		return "", fmt.Errorf("%s is not a main package; name the one whose main calls lambda.Start", path)
	} else if err != nil {
		return "", err
	}
	return executable, os.Rename(partial, executable)
}

// Make builds a function as SAM's BuildMethod: makefile does, by running the
// target build-LOGICALID in dir. The code is what that puts in $ARTIFACTS_DIR.
func Make(ctx context.Context, dir, logicalID, outDir string) (runtime.Code, error) {
	home, err := homeOf(filepath.Join(dir, logicalID), outDir)
	if err != nil {
		return runtime.Code{}, err
	}
	// Each build has a folder of its own, since invocations may still be using the last.
	artifacts, err := os.MkdirTemp(home, "artifacts-")
	if err != nil {
		return runtime.Code{}, err
	}
	cmd := command(ctx, dir, "make", "build-"+logicalID)
	cmd.Env = append(cmd.Env, "ARTIFACTS_DIR="+artifacts)
	if err := run(ctx, dir, cmd); err != nil {
		return runtime.Code{}, errors.Join(err, os.RemoveAll(artifacts))
	}
	if made, _ := os.ReadDir(artifacts); len(made) == 0 {
		return runtime.Code{}, errors.Join(fmt.Errorf("make build-%s in %s put nothing in $ARTIFACTS_DIR", logicalID, dir), os.Remove(artifacts))
	}
	keepNewest(home, 3)
	return runtime.Code{Dir: artifacts}, nil
}

// keepNewest removes all but n of a folder's entries, as far as it can.
func keepNewest(dir string, n int) {
	entries, _ := os.ReadDir(dir)
	modified := func(e fs.DirEntry) (t time.Time) {
		if info, err := e.Info(); err == nil {
			t = info.ModTime()
		}
		return t
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return modified(b).Compare(modified(a)) })
	for _, e := range entries[min(n, len(entries)):] {
		_ = os.RemoveAll(filepath.Join(dir, e.Name()))
	}
}

// homeOf makes the folder in outDir that is for the builds of one source.
func homeOf(source, outDir string) (string, error) {
	source, err := filepath.Abs(source)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(source))
	home, err := filepath.Abs(filepath.Join(outDir, fmt.Sprintf("%s-%x", filepath.Base(source), sum[:4])))
	if err != nil {
		return "", err
	}
	return home, os.MkdirAll(home, 0o700)
}

// command builds for this machine, even in a shell that is set up to build for AWS.
func command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = append(cmd.Environ(), "GOOS="+goruntime.GOOS, "GOARCH="+goruntime.GOARCH)
	return cmd
}

func run(ctx context.Context, path string, cmd *exec.Cmd) error {
	output, err := cmd.CombinedOutput()
	_, failed := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("building %s needs %s, which is not on PATH; install it, or name a built executable", path, cmd.Args[0])
	case failed:
		return &Error{Path: path, Output: strings.TrimSpace(string(output))}
	}
	return err
}
