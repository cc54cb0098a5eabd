package build

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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

// overlay is the files that a build sees in place of the real ones.
type overlay struct {
	dir     string            // where the go command runs
	scratch string            // where the replacements of the standard library's files are kept
	library string            // $GOROOT/src, as the go command names it
	users   map[string]string // the overlay that GOFLAGS names, since the go command takes only one
	ours    map[string]string
}

// overlayFile is the format of go build's -overlay.
type overlayFile struct{ Replace map[string]string }

// goFlag matches one flag of GOFLAGS, which may be in quotes.
var goFlag = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)

// parseFlags returns the values in GOFLAGS by name. A flag with no value has "".
func parseFlags(flags string) map[string]string {
	values := map[string]string{}
	for _, flag := range goFlag.FindAllString(flags, -1) {
		name, value, _ := strings.Cut(strings.TrimLeft(strings.Trim(flag, `'"`), "-"), "=")
		values[name] = value
	}
	return values
}

// readUsers reads the overlay that GOFLAGS names, if any.
func (o *overlay) readUsers(flags string) error {
	o.users, o.ours = map[string]string{}, map[string]string{}
	path := parseFlags(flags)["overlay"]
	if path == "" {
		return nil
	}
	var file overlayFile
	content, err := os.ReadFile(relativeTo(o.dir, path))
	if err = cmp.Or(err, json.Unmarshal(content, &file)); err != nil {
		return err
	}
	for original, replacement := range file.Replace {
		o.users[relativeTo(o.dir, original)] = replacement
	}
	return nil
}

// resolve returns where a file's content is, given the user's overlay.
func (o *overlay) resolve(path string) string { return relativeTo(o.dir, cmp.Or(o.users[path], path)) }

func (o *overlay) replace(path, replacement string) { o.ours[path] = replacement }

// addToLibrary gives the standard library a file. Go's build cache is keyed by
// the file's content, and not by where that is kept.
func (o *overlay) addToLibrary(file, source string) error {
	path := filepath.Join(o.scratch, filepath.Base(file))
	o.replace(filepath.Join(o.library, file), path)
	return os.WriteFile(path, []byte(source), 0o600)
}

// write returns the path of a file for -overlay.
func (o *overlay) write() (string, error) {
	file, path := overlayFile{maps.Clone(o.users)}, filepath.Join(o.scratch, "overlay.json")
	maps.Copy(file.Replace, o.ours)
	encoded, err := json.Marshal(file)
	return path, cmp.Or(err, os.WriteFile(path, encoded, 0o600))
}

// userCache returns a folder in the user's cache, which it makes.
func userCache(name string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "sluice", name)
	return dir, os.MkdirAll(dir, 0o700)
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
