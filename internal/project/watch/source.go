// Package watch builds code again when its files change. It is apart from package
// build so that only what reloads has to link fsnotify.
package watch

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/build"
	"github.com/sluice/sluice/runtime"
)

const (
	// quiet is how long files must stay unchanged before a build, since one save is several events.
	quiet = 50 * time.Millisecond
	// quietGo is shorter, since the compiler refuses a file that is half saved.
	quietGo = 15 * time.Millisecond
	// fileClockTick is how far behind a file's time can be. It is less than either quiet time.
	fileClockTick = 10 * time.Millisecond
	// maxRepeatedChanges is how many builds in a row may change a file before it is
	// taken for their own output, or for a log of the builds.
	maxRepeatedChanges = 2

	separator = string(filepath.Separator)
)

// Built describes the build that the caller has already made.
type Built struct {
	Began time.Time
	Code  runtime.Code // optional; it shows which files a Makefile reads
}

// Source calls changed with new code, or with the reason that there is none, whenever
// the source's files change. For Go, those include the local packages that it imports.
// Layers and a Makefile count too. Code that is inline, zipped or missing is not watched.
//
// Source makes a first build only if a file has been saved since the caller's own build
// began. It calls changed from one goroutine, until ctx ends or stop returns.
func (w *Watcher) Source(ctx context.Context, source project.Source, outDir string, built Built, changed func(runtime.Code, error)) (stop func(), err error) {
	s := &sourceWatch{source: source, outDir: outDir, changed: changed, quiet: quiet, repeatedChanges: map[string]int{}, extras: extraPaths(source)}
	ownFiles := source.Path != "" && source.Kind != project.Zip
	if !ownFiles && len(s.extras) == 0 || source.Kind == project.NoSource {
		return func() {}, nil
	}
	if info, err := os.Stat(source.Path); err == nil && info.IsDir() {
		s.wholeTree = source.Kind != project.GoPackage
	}
	if source.Kind == project.GoPackage {
		s.quiet = quietGo
	}
	if ownFiles {
		if s.path, err = build.RealPath(source.Path); err != nil {
			return nil, fmt.Errorf("watch %s: %w", source.Path, err)
		}
	}
	s.events = w.subscribe()
	s.inspect(ctx, built.Code)
	s.updateWatches(ctx)
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	wg.Go(func() {
		defer s.events.close()
		s.run(ctx, len(s.savedSince(built.Began)) > 0)
	})
	return func() {
		cancel()
		wg.Wait()
	}, nil
}

// extraPaths returns the real paths of a source's layers and Makefiles.
func extraPaths(source project.Source) (paths []string) {
	named := []string{source.Makefile}
	for _, layer := range source.Layers {
		named = append(named, layer.Path, layer.Makefile)
	}
	for _, path := range named {
		if resolved, err := build.RealPath(path); path != "" && err == nil { // the build reports one that is missing
			paths = append(paths, resolved)
		}
	}
	return paths
}

// sourceWatch rebuilds one source.
type sourceWatch struct {
	source          project.Source
	path            string   // absolute; empty if only extras are watched
	extras          []string // files, and folders in which any file counts
	outDir          string
	wholeTree       bool // any file under path counts
	quiet           time.Duration
	changed         func(runtime.Code, error)
	repeatedChanges map[string]int // by file, how many builds in a row it has changed during

	events *subscription
	scope  build.Scope
	inputs build.Inputs // zero unless the code is Go
	made   build.Made   // zero unless a Makefile has built it
	broken bool         // the last build failed
}

// savedSince returns the relevant files that were saved after t. One that is dated in the
// future does not count, or it would be built for ever.
func (w *sourceWatch) savedSince(t time.Time) map[string]bool {
	files := map[string]bool{}
	for _, dir := range w.events.folders() {
		entries, _ := os.ReadDir(dir) // what cannot be read is not code
		for _, entry := range entries {
			info, err := entry.Info()
			if err != nil || info.IsDir() || !info.ModTime().After(t) || info.ModTime().After(time.Now()) {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			if madeByBuild := w.source.Kind == project.Makefile && build.IsExecutable(path); !madeByBuild && w.isRelevant(fsnotify.Event{Name: path, Op: fsnotify.Write}) {
				files[path] = true
			}
		}
	}
	return files
}

func (w *sourceWatch) run(ctx context.Context, stale bool) {
	for again := stale; again || len(w.collect(ctx, nil)) > 0; {
		began := time.Now().Add(-fileClockTick)
		code, err := w.source.Build(ctx, w.outDir)
		if ctx.Err() != nil {
			return
		}
		// make runs for files that it may not have read. If it puts out the same again, nothing is reloaded.
		before, wasBroken := w.made.Digest, w.broken
		w.broken = err != nil
		if !w.inspect(ctx, code) || w.made.Digest != before || wasBroken || code.Opt != "" {
			w.changed(code, err)
		}
		// The new code comes before the new watches, which take a while. An edit that they
		// missed is found by its time.
		w.updateWatches(ctx)
		files := w.savedSince(began)
		maps.Copy(files, w.collect(ctx, time.After(w.quiet)))
		again = w.edited(files)
	}
}

// inspect learns what a Makefile reads from the code that it built. It reports false for any other code.
func (w *sourceWatch) inspect(ctx context.Context, code runtime.Code) bool {
	if w.source.Kind != project.Makefile || code.IsZero() {
		return false
	}
	w.made = build.Inspect(ctx, w.path, code)
	return true
}

// edited reports whether any of the files that changed during a build calls for another.
func (w *sourceWatch) edited(files map[string]bool) (edited bool) {
	if !w.wholeTree && len(w.extras) == 0 { // a Go build writes nothing beside its source
		return len(files) > 0
	}
	maps.DeleteFunc(w.repeatedChanges, func(file string, _ int) bool { return !files[file] })
	for file := range files {
		w.repeatedChanges[file]++
		edited = edited || w.repeatedChanges[file] <= maxRepeatedChanges
	}
	return edited
}

// collect returns the files that change, once they have been quiet for a moment.
// It returns none if giveUp comes before the first, or ctx ends.
func (w *sourceWatch) collect(ctx context.Context, giveUp <-chan time.Time) map[string]bool {
	files := map[string]bool{}
	for done := giveUp; ; {
		select {
		case <-w.events.ready:
			if w.takeChanges(files) {
				done = time.After(w.quiet)
			}
		case <-done:
			return files
		case <-ctx.Done():
			return nil
		}
	}
}

// takeChanges adds the relevant files that have changed to a set, and reports whether there were any.
func (w *sourceWatch) takeChanges(files map[string]bool) bool {
	events, lost := w.events.take()
	events = slices.DeleteFunc(events, func(e fsnotify.Event) bool { return !w.isRelevant(e) })
	for _, e := range events {
		files[e.Name] = true
	}
	if lost {
		files[w.path] = true
	}
	return lost || len(events) > 0
}

func (w *sourceWatch) isRelevant(e fsnotify.Event) bool {
	path := e.Name
	switch {
	case path == w.path:
		return true
	case e.Op == fsnotify.Chmod:
		return false
	case w.inputs.Names(path):
		return true
	case w.scope.Ignores(path):
		return false
	case w.inputs.Embeds(path): // Its neighbours do not count, since a handler may be writing them.
		return true
	case slices.ContainsFunc(w.extras, func(extra string) bool { return strings.HasPrefix(path+separator, extra+separator) }):
		return true
	case w.needsRepair() && isGoOrFolder(path):
		return true
	}
	return w.wholeTree && strings.HasPrefix(path, w.path+separator) && (w.made.MayRead(path) || w.broken)
}

// needsRepair reports whether Go code does not build. The repair may be in any
// package, even one that does not exist yet.
func (w *sourceWatch) needsRepair() bool {
	return w.inputs.Incomplete || w.broken && len(w.inputs.Packages) > 0
}

func isGoOrFolder(path string) bool {
	info, err := os.Stat(path)
	return build.IsGoSource(path) || filepath.Base(path) == "go.mod" || err == nil && info.IsDir()
}

// updateWatches watches the folders that the code now depends on. Files are not watched
// themselves, since editors and compilers replace them.
func (w *sourceWatch) updateWatches(ctx context.Context) {
	for _, path := range w.extras {
		dir, _ := build.GoTarget(path)
		w.scope = build.ScopeOf(dir, w.outDir)
		w.events.add(dir)
		w.addTree(path)
	}
	if w.path == "" {
		return
	}
	dir, _ := build.GoTarget(w.path)
	w.scope = build.ScopeOf(dir, w.outDir)
	w.events.add(dir)
	if w.wholeTree {
		w.addTree(dir)
	}
	switch {
	case len(w.made.Inputs.Packages) > 0:
		w.inputs = w.made.Inputs
	case w.source.Kind == project.GoPackage || build.IsGo(w.path):
		w.inputs = build.GoInputs(ctx, w.path)
	}
	for _, dir := range w.inputs.Folders() {
		w.events.add(dir)
	}
	if w.needsRepair() {
		for _, module := range w.inputs.Modules {
			w.addTree(module)
		}
	}
}

func (w *sourceWatch) addTree(root string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // which returns no error
		switch {
		case err != nil || !entry.IsDir():
			return nil // what cannot be read is not code
		case path != root && w.scope.Ignores(path):
			return filepath.SkipDir
		}
		w.events.add(path)
		return nil
	})
}
