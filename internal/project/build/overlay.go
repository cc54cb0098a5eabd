package build

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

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
