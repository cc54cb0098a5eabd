package build

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/sluice/sluice/runtime"
)

// Made is what is known of a build by [Instruments.Make]: what it read, and what it put out.
type Made struct {
	// Inputs are those of the recipe's go build commands.
	Inputs Inputs
	// Digest covers the names, modes and contents of the artifacts.
	Digest [sha256.Size]byte

	onlyBuilds bool            // it ran go build, and no go command that may read other Go files
	artifacts  map[string]bool // by base name; true for a Go executable
}

// Inspect examines code that Make has built in dir.
func Inspect(ctx context.Context, dir string, code runtime.Code) (m Made) {
	if code.Dir == "" {
		return m
	}
	scratch := os.DirFS(filepath.Dir(code.Dir))
	listings, _ := fs.Glob(scratch, "*.listing") // the pattern is valid
	m.onlyBuilds = len(listings) > 0
	var packages []goPackage
	for _, name := range listings {
		listing, _ := fs.ReadFile(scratch, name) // it then counts as empty
		listed := decodePackages(bytes.NewReader(listing))
		packages, m.onlyBuilds = append(packages, listed...), m.onlyBuilds && len(listed) > 0
	}
	if len(packages) > 0 {
		m.Inputs = inputsOf(packages, readGoEnv(ctx, dir))
	}

	m.artifacts = map[string]bool{}
	sum := sha256.New()
	_ = filepath.WalkDir(code.Dir, func(path string, entry fs.DirEntry, err error) error {
		if info, statErr := os.Stat(path); err == nil && statErr == nil {
			m.artifacts[entry.Name()] = false
			hashed := info.Mode().IsRegular() && copyContent(sum, path) == nil
			fmt.Fprintln(sum, path[len(code.Dir):], info.Mode(), hashed)
		}
		return nil
	})
	sum.Sum(m.Digest[:0])
	for _, p := range goPrograms(code.Dir) {
		m.artifacts[filepath.Base(p.path)] = true
	}
	return m
}

// MayRead reports whether the recipe may read a file in its folder, apart from its Inputs.
// Any file may be an input of make, so only those that are known not to be are left out.
func (m Made) MayRead(path string) bool {
	isProgram, isCopied := m.artifacts[filepath.Base(path)]
	switch _, err := os.Lstat(path); {
	case !m.onlyBuilds:
		return isCopied || !IsAboutProject(path)
	case isCopied:
		return !isProgram
	case err != nil, IsAboutProject(path), slices.Contains([]string{".go", ".md"}, filepath.Ext(path)):
		return false
	}
	return !IsExecutable(path) || isScript(path) // a binary is the output of another recipe
}
