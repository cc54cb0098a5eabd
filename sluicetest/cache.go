package sluicetest

import (
	"os"
	"path/filepath"
)

// go test repeats a pass from its cache unless the test binary has changed, or a file that
// the test looked at. This file keeps it from repeating one after the project has changed.

// packageDir is where go test started the binary. A test may change the working directory later.
var packageDir, _ = os.Getwd()

// dependOn makes go test run the test again once one of these files or folders has changed.
//
// go test ignores a path that does not start with the root of the test's module, and a
// template is often outside the module. So each path is spelt from packageDir, with ".." in it.
func dependOn(paths ...string) {
	from, _ := filepath.EvalSymlinks(packageDir) // after an error, Rel fails too
	for _, path := range paths {
		path, _ = filepath.Abs(path)
		if relative, err := filepath.Rel(from, path); err == nil {
			_, _ = os.Stat(packageDir + string(filepath.Separator) + relative) // go test notes the call, whatever its result
		}
	}
}

// neverCacheResult is for a test whose inputs cannot be listed, because other programs read
// them: the compiler, make or an interpreter. Each go test changes the temporary folder, and
// puts the test binary in a new one.
func neverCacheResult() { dependOn(os.TempDir(), os.Args[0]) }
