package build

import (
	"cmp"
	"context"
	"debug/buildinfo"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/sluice/sluice/runtime"
)

// Instruments build Go code so that it is measured as it runs. A nil field measures
// nothing, so the zero value makes an ordinary build.
type Instruments struct {
	Coverage *Coverage
	Races    *RaceLog
}

// Attach makes the processes of a function report to the instruments. It returns
// false if the code, which these instruments were given to build, does not have them all.
// A Makefile may build something other than Go, or find its output up to date.
func (in Instruments) Attach(function string, code *runtime.Code) bool {
	programs := goPrograms(code.Dir)
	if code.Executable != "" {
		programs = goPrograms(filepath.Dir(code.Executable))
	}
	variables := map[string]string{}
	if in.Races != nil {
		if !slices.ContainsFunc(programs, goProgram.detectsRaces) {
			return false
		}
		variables["GORACE"] = in.Races.options(function)
	}
	if in.Coverage != nil {
		if !in.Coverage.include(programs) {
			return false
		}
		variables["SLUICE_COVERAGE_DIR"] = in.Coverage.dir
	}
	code.Environment = variables
	return true
}

// withToolchain calls build with a toolchain that has sluice's clock and the instruments.
// It keeps its files in scratch. If the overlay does not fit the toolchain that the
// target selects, the build runs without it.
func (in Instruments) withToolchain(ctx context.Context, env goEnv, t target, scratch string, build func(toolchain) error) error {
	plain := toolchain{flags: env["GOFLAGS"], race: in.Races != nil, scratch: scratch}
	patched, overlay, err := plain.withClock(env, t.dir)
	if err != nil {
		return build(plain)
	}
	if in.Coverage != nil {
		if err := in.Coverage.addTo(ctx, overlay, env, t); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	if patched.overlay, err = overlay.write(); err != nil {
		return err
	}
	if err = build(patched); isOverlayFault(err) {
		return build(plain)
	}
	return err
}

// goProgram is an executable that Go has built.
type goProgram struct {
	path string
	*buildinfo.BuildInfo
}

// goPrograms returns the Go executables in dir.
func goPrograms(dir string) (programs []goProgram) {
	entries, _ := os.ReadDir(dir) // an unreadable folder counts as having no executables
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if info, err := buildinfo.ReadFile(path); err == nil {
			programs = append(programs, goProgram{path, info})
		}
	}
	return programs
}

func (p goProgram) detectsRaces() bool {
	return slices.Contains(p.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
