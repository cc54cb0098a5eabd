package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/build"
)

// target is something to run, built and with the flags applied.
type target struct {
	path  string
	stack sluice.Stack
	// warm are the functions that must prove to be Lambda handlers before any
	// message is sent.
	warm []string
}

// targetFlags turn TARGET arguments into stacks.
type targetFlags struct {
	settingFlags
}

func (f *targetFlags) register(flags *pflag.FlagSet) {
	f.settingFlags.register(flags)
}

// place is where targets are to run.
type place struct {
	region, account, endpoint string
	notes                     *console // for what the user should know of a target
}

func (f *targetFlags) load(ctx context.Context, paths []string, _ place) ([]target, error) {
	var targets []target
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			if slices.Contains([]string{"on", "off", "true", "false"}, path) {
				return nil, usagef("there is no target %q; to set a switch, write it as in --report-failures=%[1]s", path)
			}
			return nil, usagef("target %s: %w; give a Go main package, an executable or a template", path, withoutPath(err))
		}
		t, err := f.loadCode(ctx, path)
		if err != nil {
			return nil, err
		}
		if err := f.override(&t.stack); err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(targets, func(other target) bool { return other.stack.Name == t.stack.Name }); i >= 0 {
			return nil, usagef("the targets %s and %s are both named %s; rename one", targets[i].path, path, t.stack.Name)
		}
		targets = append(targets, t)
	}
	return targets, nil
}

func (f *targetFlags) loadCode(ctx context.Context, path string) (target, error) {
	outDir, err := buildDir(path)
	if err != nil {
		return target{}, err
	}
	code, err := build.Resolve(ctx, path, outDir)
	name := targetName(path)
	return target{path: path, stack: f.stackFor(name, code), warm: []string{name}}, err
}

var notInNames = regexp.MustCompile(`[^\w-]+`)

// targetName names a function after its package or its executable.
func targetName(path string) string {
	path, _ = filepath.Abs(path) // it has just been found
	name := filepath.Base(path)
	if name == "main.go" {
		name = filepath.Base(filepath.Dir(path))
	}
	name = notInNames.ReplaceAllString(strings.TrimSuffix(strings.TrimSuffix(name, ".go"), ".exe"), "-")
	return name[:min(len(name), 64)]
}

// buildDir returns the folder for what is built from path. It is the same each
// time, so that Go can skip linking what has not changed.
func buildDir(path string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return os.MkdirTemp("", "sluice-build-")
	}
	path, _ = filepath.Abs(path)
	dir := filepath.Join(cache, "sluice", fmt.Sprintf("%.8x", sha256.Sum256([]byte(path))))
	return dir, nil
}
