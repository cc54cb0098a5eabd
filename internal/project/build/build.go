// Package build turns what a user points at into code that the runtime can run.
package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	gobuild "go/build"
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

// failure is a build that failed.
type failure struct {
	path   string
	output string // as the compiler, or make, wrote it
}

func (e *failure) Error() string { return e.path + " does not build:\n" + e.output }

// Check refuses what [Instruments.Resolve] would, as far as that is known without building.
func Check(path string) error {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist; name a Go main package, an executable or a template", path)
	case err != nil:
		return err
	case IsGo(path):
		if p, err := gobuild.ImportDir(path, 0); err == nil && !p.IsCommand() { // an error is for the compiler to explain
			return notMain(path)
		}
		return nil
	case IsExecutable(path) || IsExecutable(filepath.Join(path, "bootstrap")):
		return nil
	case info.IsDir():
		return fmt.Errorf("%s holds no Go files and no executable bootstrap; name the folder of a main package", path)
	}
	return fmt.Errorf("%s is not Go source and is not executable; run chmod +x on a built handler, "+
		"or name Python, Node.js or a zip in a template", path)
}

func notMain(path string) error {
	return fmt.Errorf("%s is not a main package; name the one whose main calls lambda.Start", path)
}

// Resolve returns the code of a Go main package, a .go file, an executable, or a
// folder that holds a bootstrap. It is built or copied into outDir.
func (in Instruments) Resolve(ctx context.Context, path, outDir string) (runtime.Code, error) {
	abs, err := filepath.Abs(path)
	switch err = cmp.Or(err, Check(path)); {
	case err != nil:
		return runtime.Code{}, err
	case IsGo(path):
		return in.buildGo(ctx, path, outDir)
	case !IsExecutable(path):
		return Snapshot(path, outDir)
	case isScript(path): // it may find its files by a path from its own
		return runtime.Code{Executable: abs}, nil
	}
	return snapshotExecutable(abs, outDir)
}

func isScript(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 2)
	_, _ = file.Read(start) // a shorter file is no script
	return string(start) == "#!"
}

// IsExecutable reports whether path is a file that can be run.
func IsExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// IsGo reports whether path is a .go file, or a folder that holds one.
func IsGo(path string) bool {
	entries, err := os.ReadDir(path)
	if err != nil {
		return IsGoSource(path)
	}
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return IsGoSource(e.Name()) })
}

// IsGoSource reports whether name is that of a Go file, and not of a test.
func IsGoSource(name string) bool {
	return strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go")
}

// GoTarget returns where to run the go command, and what to name to it. Running
// it beside the source makes it use the source's own module.
func GoTarget(path string) (dir, pattern string) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return filepath.Dir(path), "./" + filepath.Base(path)
	}
	return path, "."
}

// buildGo builds a main package or a .go file, of any module, to start in its own folder.
func (in Instruments) buildGo(ctx context.Context, path, outDir string) (runtime.Code, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return runtime.Code{}, err
	}
	dir, pattern := GoTarget(abs)
	env := readGoEnv(ctx, dir)
	var cached *cache
	if in == (Instruments{}) {
		cached = openCache(target{dir, pattern}, env)
	}
	return inNewFolder(outDir, func(folder string) (runtime.Code, error) {
		executable := filepath.Join(folder, "bootstrap")
		onClock, err := cached.provide(ctx, executable, func() (bool, error) {
			// go build links anew for each output folder, which is most of a warm build.
			// go run keeps what it links in Go's cache, so have it "run" cp on the result.
			err := in.withToolchain(ctx, env, target{dir, pattern}, folder, func(t toolchain) error {
				return run(ctx, path, t.goRun(ctx, dir, "-exec", "cp", pattern, executable))
			})
			return followsClock(folder), err
		})
		if failed, ok := errors.AsType[*failure](err); ok && strings.HasSuffix(failed.output, "is not a main package") {
			err = notMain(path)
		}
		return runtime.Code{Executable: executable, Dir: dir, FollowsClock: onClock}, err
	})
}

// command returns a command that builds for this machine, even in a shell that is set up to build for AWS.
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
		return &failure{path: path, output: strings.TrimSpace(string(output))}
	}
	return err
}
