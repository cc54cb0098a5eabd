// Package reload keeps a running server up to date with the files of its projects.
package reload

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/build"
	"github.com/sluice/sluice/internal/project/watch"
)

// Options say what to reload into, and how to tell the user.
type Options struct {
	Server *sluice.Server
	Note   func(texts ...string)
	// Report is called after each attempt to reload what, which is a file or a list
	// of functions. If err is not nil, consequence says what state that leaves.
	Report func(what, consequence string, err error)
}

// Start watches built projects, which the server already has, until stop returns.
// The projects belong to it until then.
func Start(ctx context.Context, options Options, projects ...*project.Project) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var started, running sync.WaitGroup
	watcher := &watch.Watcher{Warn: func(err error) { options.Note(err.Error()) }}
	for _, p := range projects {
		r := &reloader{
			Options: options, watcher: watcher, current: p, readAt: p.ReadAt, rebuilds: make(chan rebuild),
			stopWatching: map[project.Source]func(){}, latest: map[project.Source]sluice.Code{},
		}
		started.Add(1)
		running.Go(func() { r.run(ctx, started.Done) })
	}
	started.Wait()
	return func() {
		cancel()
		running.Wait()
	}
}

// reloader watches one project. Only its run goroutine uses it, so changes apply in turn.
type reloader struct {
	Options
	watcher *watch.Watcher
	current *project.Project

	rebuilds     chan rebuild
	stopWatching map[project.Source]func()
	// A change such as renaming a handler takes two saves, of the code and the template,
	// and each is refused alone. These let the second save bring in the first.
	latest          map[project.Source]sluice.Code // the last good build, whether or not it started
	templateWaiting bool                           // the template was refused since a function did not start

	// The last reading of the templates may have failed, and may have been of other files than current's.
	triedFiles []string
	readAt     time.Time
}

type rebuild struct {
	source project.Source
	project.Built
}

func (r *reloader) run(ctx context.Context, started func()) {
	files := r.watcher.Files()
	defer files.Close()
	r.updateWatches(ctx, files)
	started()
	for {
		select {
		case b := <-r.rebuilds:
			r.prune()
			if b.Err == nil {
				r.latest[b.source] = b.Code
			}
			r.reloadCode(ctx, b)
			if b.Err == nil && r.templateWaiting {
				r.reloadTemplates(ctx)
				r.updateWatches(ctx, files)
			}
		case <-files.Changed:
			r.prune()
			r.reloadTemplates(ctx)
			r.updateWatches(ctx, files)
		case <-ctx.Done():
			for _, stop := range r.stopWatching {
				stop()
			}
			return
		}
	}
}

// updateWatches watches the files and sources that the project now has, and no others.
func (r *reloader) updateWatches(ctx context.Context, files *watch.Files) {
	if r.current.Reread != nil {
		r.warnUnwatched(files.Set(slices.Concat(r.current.Files, r.current.Patterns, r.triedFiles), r.readAt))
	}
	unused := maps.Clone(r.stopWatching)
	for _, f := range r.current.Functions {
		delete(unused, f.Source)
	}
	for source, stop := range unused {
		stop()
		delete(r.stopWatching, source)
		delete(r.latest, source)
	}
	r.watchSources(ctx, r.current)
}

// watchSources starts the watches that a project lacks. Code in a debugger is not watched.
func (r *reloader) watchSources(ctx context.Context, p *project.Project) {
	for _, f := range p.Functions {
		source := f.Source
		if r.stopWatching[source] != nil || f.Code.Debug != "" {
			continue
		}
		ctx, cancel := context.WithCancel(ctx)
		built := watch.Built{Began: p.ReadAt}
		if p == r.current { // a project that has just been read is not built yet
			built.Code = f.Code
		}
		stop, err := r.watcher.Source(ctx, source, p.BuildDir, built, func(code sluice.Code, err error) {
			select {
			case r.rebuilds <- rebuild{source, project.Built{Code: code, Err: err}}:
			case <-ctx.Done():
			}
		})
		r.warnUnwatched(err)
		r.stopWatching[source] = cancel
		if stop != nil {
			r.stopWatching[source] = func() { cancel(); stop() }
		}
	}
}

func (r *reloader) warnUnwatched(err error) {
	if err != nil {
		r.Note(fmt.Sprintf("%v; changes there need a restart", err))
	}
}

// reloadCode gives new code to the functions that are built from its source.
func (r *reloader) reloadCode(ctx context.Context, b rebuild) {
	const consequence = "The old code keeps serving."
	var names []string
	for _, f := range r.current.Functions {
		if f.Source != b.source || f.Code.Debug != "" {
			continue
		}
		if b.Err == nil {
			if err := r.replaceCode(ctx, f, b.Code); err != nil {
				r.Report(f.Name, consequence, err)
				continue
			}
		}
		names = append(names, f.Name)
	}
	if b.Err == nil {
		b.Err = r.enableMappings(names)
	}
	r.Report(strings.Join(names, ", "), consequence, b.Err)
}

// replaceCode gives a function new code, if that starts. The function's other
// settings stay as they are, even those changed through the API.
func (r *reloader) replaceCode(ctx context.Context, f *project.Function, code sluice.Code) error {
	functions := r.Server.Functions()
	running, err := functions.Get(f.Name)
	if err != nil {
		return err
	}
	running.Code = code
	if err := functions.Try(ctx, running.Config); err != nil {
		return err
	}
	f.Code = code
	return functions.Update(f.Name, func(f *sluice.Function) { f.Code = code })
}

// enableMappings enables the mappings that were waiting for these functions to have code.
func (r *reloader) enableMappings(functions []string) error {
	for _, m := range r.current.Mappings {
		if m.AwaitsCode && slices.Contains(functions, m.FunctionName()) {
			m.Disabled, m.AwaitsCode = false, false
			if _, err := r.Server.Mappings().Put(m.Mapping); err != nil {
				return err
			}
		}
	}
	return nil
}

// prune removes the builds that nothing can run any more.
func (r *reloader) prune() {
	inUse := slices.Collect(maps.Values(r.latest))
	for _, f := range r.current.Functions {
		inUse = append(inUse, f.Code)
		versions, _ := r.Server.Functions().Versions(f.Name) // one that was deleted through the API has none
		for _, version := range versions {
			inUse = append(inUse, version.Code)
		}
	}
	build.Prune(r.current.BuildDir, inUse, clock.New(0).Wall())
}
