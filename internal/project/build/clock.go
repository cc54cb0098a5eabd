package build

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// A Go handler sees the time that sluice skips because it is built with an overlay
// of the standard library. The overlay adds sluice's offset to time.Now, and to the
// runtime's monotonic clock, so that a timer that fell due during a skip fires as
// it does when Lambda thaws a process. Outside sluice the offset is zero.
var (
	//go:embed overlay/runtime.go.txt
	runtimeAddition string
	//go:embed overlay/time.go.txt
	timeAddition string
	//go:embed overlay/time_unix.go.txt
	timeUnixFile string
)

// patches are applied to the toolchain's own source. Each must match exactly once.
var patches = []struct {
	file                  string // in $GOROOT/src
	pattern               *regexp.Regexp
	replacement, addition string
}{
	{"runtime/time_nofake.go", regexp.MustCompile(`(func nanotime\(\) int64 {\s+return nanotime1\(\))`), "$1 + sluiceSkipped()", runtimeAddition},
	{"time/time.go", regexp.MustCompile(`(func Now\(\) Time {\s+sec, nsec, mono := )(\w+\(\))`), "${1}sluiceShift($2)", timeAddition},
}

// withClock returns the overlay for a build in dir, and the toolchain that can use it.
func (t toolchain) withClock(env goEnv, dir string) (_ toolchain, _ *overlay, err error) {
	root := env["GOROOT"]
	if root == "" {
		return t, nil, errors.New("there is no Go toolchain")
	}
	if isWithin(root, env["GOMODCACHE"]) {
		if t.root, err = linkRoot(root); err != nil {
			return t, nil, err
		}
	}
	o := &overlay{dir: dir, scratch: t.scratch, library: filepath.Join(cmp.Or(t.root, root), "src")}
	if err := o.readUsers(t.flags); err != nil {
		return t, nil, err
	}
	for _, p := range patches {
		// Where the user's overlay replaces the same file, it is their version that is patched.
		original := filepath.Join(root, "src", p.file)
		source, err := os.ReadFile(o.resolve(original))
		if err != nil {
			return t, nil, err
		}
		if len(p.pattern.FindAll(source, 2)) != 1 {
			return t, nil, fmt.Errorf("the patch does not fit %s", original)
		}
		if err := o.addToLibrary(p.file, p.pattern.ReplaceAllString(string(source), p.replacement)+p.addition); err != nil {
			return t, nil, err
		}
	}
	return t, o, o.addToLibrary("time/sluice_unix.go", timeUnixFile)
}

// overlayFault matches what the go command prints if the overlay is to blame.
var overlayFault = regexp.MustCompile(`(?m)^# (runtime|time)$|^go: .*overlay|\b(runtime|time)\.sluice[A-Z]`)

func isOverlayFault(err error) bool {
	failed, ok := errors.AsType[*failure](err)
	return ok && overlayFault.MatchString(failed.output)
}

// followsClock reports whether dir holds Go executables, and all were built with
// the overlay. A Makefile may have found its output up to date, or built it elsewhere.
func followsClock(dir string) bool {
	// The name is put together here so that sluice's own executable does not hold it.
	marker := fmt.Appendf(nil, "%s.sluiceMapClockFile", "time")
	programs := goPrograms(dir)
	for _, p := range programs {
		if content, _ := os.ReadFile(p.path); !bytes.Contains(content, marker) {
			return false
		}
	}
	return len(programs) > 0
}
