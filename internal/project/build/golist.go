package build

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
)

// target names the code that one build compiles.
type target struct {
	dir     string // where the go command runs; absolute
	pattern string // what is named to it; empty for a Makefile
}

// goEnv is what go env says in a folder.
type goEnv map[string]string

// readGoEnv returns nil if the go command fails, which a build then reports.
func readGoEnv(ctx context.Context, dir string) (env goEnv) {
	text, err := command(ctx, dir, "go", "env", "-json").Output()
	if cmp.Or(err, json.Unmarshal(text, &env)) != nil {
		return nil
	}
	delete(env, "GOGCCFLAGS") // it follows from the others, and names a new temporary folder each time
	return env
}

// modFile returns the path of go.mod, or "" outside a module.
func (e goEnv) modFile() string {
	if e["GOMOD"] == os.DevNull {
		return ""
	}
	return e["GOMOD"]
}

// workFile returns the path of go.work, or "" outside a workspace.
func (e goEnv) workFile() string {
	if e["GOWORK"] == "off" {
		return ""
	}
	return e["GOWORK"]
}

// goPackage is what go list says of a package.
type goPackage struct {
	ImportPath, Dir                   string
	Standard, Incomplete              bool
	GoFiles, CgoFiles, IgnoredGoFiles []string
	EmbedPatterns                     []string
	Module                            *struct {
		Dir, GoMod string
		Main       bool
		Replace    *struct{ Version string }
	}
}

// namedByFiles is the import path of a package that is given as a list of files.
const namedByFiles = "command-line-arguments"

// listFlags make go list give a target's packages and all that they import. It lists
// what it can, and leaves the rest for a build to report.
var listFlags = []string{"-e", "-deps", "-json=ImportPath,Dir,Standard,Incomplete,GoFiles,CgoFiles,IgnoredGoFiles,EmbedPatterns,Module"}

func listPackages(ctx context.Context, t target) []goPackage {
	listing, _ := command(ctx, t.dir, "go", slices.Concat([]string{"list"}, listFlags, []string{t.pattern})...).Output()
	return decodePackages(bytes.NewReader(listing))
}

func decodePackages(listing io.Reader) (packages []goPackage) {
	for decoder := json.NewDecoder(listing); ; {
		var p goPackage
		if decoder.Decode(&p) != nil {
			return packages
		}
		packages = append(packages, p)
	}
}

// isOwn reports whether the package is in a main module, or in no module.
func (p goPackage) isOwn() bool {
	return p.Dir != "" && !p.Standard && (p.Module == nil || p.Module.Main)
}

// output is cmd.Output with the command's standard error added to its error.
func output(cmd *exec.Cmd) ([]byte, error) {
	text, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(exit.Stderr))
	}
	return text, err
}
