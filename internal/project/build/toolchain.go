package build

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed overlay/go.sh
var goShim string

// toolchain is a way to run the go command.
type toolchain struct {
	scratch string // a folder for its files
	flags   string // the user's GOFLAGS
	overlay string // the file for -overlay, if there is one
	root    string // a link to use as GOROOT, if the real one cannot be overlaid
	race    bool
}

func (t toolchain) program() string {
	if t.root == "" {
		return "go"
	}
	return filepath.Join(t.root, "bin", "go")
}

// goRun returns a go run command with the given arguments.
func (t toolchain) goRun(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := command(ctx, dir, t.program(), "run")
	if t.overlay != "" {
		cmd.Args = append(cmd.Args, "-overlay="+t.overlay)
	}
	if t.root != "" {
		cmd.Env = append(cmd.Env, "GOROOT="+t.root)
	}
	if t.race { // The detector needs cgo, which is often turned off to build for AWS.
		cmd.Args, cmd.Env = append(cmd.Args, "-race"), append(cmd.Env, "CGO_ENABLED=1")
	}
	cmd.Args = append(cmd.Args, args...)
	return cmd
}

// putOnPath makes the toolchain the go that cmd and its children find.
func (t toolchain) putOnPath(cmd *exec.Cmd) error {
	program, err := exec.LookPath(t.program())
	if err != nil {
		return nil // the Makefile may have no need of Go
	}
	var overlay, race string
	if t.overlay != "" {
		overlay = "'-overlay=" + t.overlay + "'"
	}
	if t.race {
		race = "-race"
	}
	cmd.Env = append(cmd.Env, "PATH="+t.scratch+string(filepath.ListSeparator)+os.Getenv("PATH"),
		"SLUICE_GO="+program, "SLUICE_GOROOT="+t.root, "SLUICE_GOFLAGS="+t.flags, "SLUICE_OVERLAY="+overlay, "SLUICE_RACE="+race,
		"SLUICE_LIST_FLAGS="+strings.Join(listFlags, " "))
	shim := filepath.Join(t.scratch, "go")
	return cmp.Or(os.RemoveAll(shim), writeFile(shim, strings.NewReader(goShim), 0o700))
}

// linkRoot returns another name for a downloaded toolchain, since the go command
// refuses to overlay a path in the module cache. The name is the same each time,
// because it is part of the key under which Go caches a linked program.
func linkRoot(root string) (string, error) {
	dir, err := userCache("toolchains")
	if err != nil {
		return "", err
	}
	link := filepath.Join(dir, fmt.Sprintf("%.8x", sha256.Sum256([]byte(root))))
	if err := os.Symlink(root, link); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return link, nil
}
