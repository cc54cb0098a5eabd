package template

import (
	"context"
	"os"
	goruntime "runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/build"
)

// Code is the outcome of building a function's Source.
type Code struct {
	sluice.Code
	Err error
}

// Build returns the code of each Source, building into outDir what needs it. A
// Source that several functions share is built once.
func Build(ctx context.Context, sources []Source, outDir string) map[Source]Code {
	var mu sync.Mutex // guards built
	built, started := map[Source]Code{}, map[Source]bool{}
	var builders errgroup.Group
	builders.SetLimit(goruntime.NumCPU())
	var making sync.Mutex // the targets of one Makefile often share a file called bootstrap
	for _, source := range sources {
		if started[source] {
			continue
		}
		started[source] = true
		builders.Go(func() error {
			if source.Kind == Makefile {
				making.Lock()
				defer making.Unlock()
			}
			code, err := source.build(ctx, outDir)
			mu.Lock()
			defer mu.Unlock()
			built[source] = Code{code, err}
			return nil
		})
	}
	_ = builders.Wait() // each error is in built
	return built
}

func (s Source) build(ctx context.Context, outDir string) (code sluice.Code, err error) {
	switch s.Kind {
	case GoPackage, Executable:
		return build.Resolve(ctx, s.Path, outDir)
	case Makefile:
		return build.Make(ctx, s.Path, s.Text, outDir)
	case Folder:
		code.Dir = s.Path
	case Zip:
		code.Zip, err = os.ReadFile(s.Path)
	case Inline:
		code.Inline = s.Text
	}
	return code, err
}

// Watch calls changed whenever the code changes, as [build.Watch] does. Code
// that is inline, zipped or missing is not watched.
func (s Source) Watch(ctx context.Context, outDir string, changed func(sluice.Code, error)) (stop func(), err error) {
	switch s.Kind {
	case GoPackage, Executable, Folder:
		return build.Watch(ctx, s.Path, outDir, changed)
	case Makefile:
		return build.WatchMake(ctx, s.Path, s.Text, outDir, changed)
	}
	return func() {}, nil
}
