package main

import (
	"context"
	"os"
	goruntime "runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/build"
	"github.com/sluice/sluice/internal/template"
)

// outcome is that of building a function's source.
type outcome struct {
	sluice.Code
	Err error
}

// buildSources returns the code of each source, building into outDir what needs it. A
// source that several functions share is built once.
func buildSources(ctx context.Context, sources []template.Source, outDir string) map[template.Source]outcome {
	var mu sync.Mutex // guards built
	built, started := map[template.Source]outcome{}, map[template.Source]bool{}
	var builders errgroup.Group
	builders.SetLimit(goruntime.NumCPU())
	var making sync.Mutex // the targets of one Makefile often share a file called bootstrap
	for _, source := range sources {
		if started[source] {
			continue
		}
		started[source] = true
		builders.Go(func() error {
			if source.Kind == template.Makefile {
				making.Lock()
				defer making.Unlock()
			}
			code, err := buildSource(ctx, source, outDir)
			mu.Lock()
			defer mu.Unlock()
			built[source] = outcome{code, err}
			return nil
		})
	}
	_ = builders.Wait() // each error is in built
	return built
}

func buildSource(ctx context.Context, s template.Source, outDir string) (code sluice.Code, err error) {
	switch s.Kind {
	case template.GoPackage, template.Executable:
		return build.Resolve(ctx, s.Path, outDir)
	case template.Makefile:
		return build.Make(ctx, s.Path, s.Text, outDir)
	case template.Folder:
		code.Dir = s.Path
	case template.Zip:
		code.Zip, err = os.ReadFile(s.Path)
	case template.Inline:
		code.Inline = s.Text
	}
	return code, err
}

// watchSource calls changed whenever the code changes, as [build.Watch] does. Code
// that is inline, zipped or missing is not watched.
func watchSource(ctx context.Context, s template.Source, outDir string, built time.Time, changed func(sluice.Code, error)) (stop func(), err error) {
	switch s.Kind {
	case template.GoPackage, template.Executable, template.Folder:
		return build.Watch(ctx, s.Path, outDir, built, changed)
	case template.Makefile:
		return build.WatchMake(ctx, s.Path, s.Text, outDir, built, changed)
	}
	return func() {}, nil
}
