package reload

import (
	"context"
	"reflect"
	"slices"

	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/project"
)

// reloadTemplates reads the templates again. Unless all of them are right, nothing changes.
func (r *reloader) reloadTemplates(ctx context.Context) {
	const unchanged = "Nothing has changed."
	file := r.current.Files[0]
	r.readAt = clock.New(0).Wall()
	next, err := r.current.Reread()
	if err != nil {
		r.triedFiles = project.FilesOf(err)
		r.Report(file, unchanged, err)
		return
	}
	r.triedFiles = next.Files
	r.showNewNotes(next)

	previous := map[string]*project.Function{}
	for _, f := range r.current.Functions {
		previous[f.Name] = f
	}
	next.BuildDir = r.current.BuildDir
	builds := r.keepCode(previous, next)
	r.watchSources(ctx, next) // before building, so that no edit falls between the two
	builds.Add(ctx, next)
	next.Install(builds, r.Note)
	r.retryRefusedCode(ctx, next)
	err = r.checkFunctionsStart(ctx, previous, next)
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		r.templateWaiting = true
		r.Report(file, unchanged, err)
		return
	}
	if err = project.Apply(r.Server, next); err == nil {
		r.current, r.templateWaiting = next, false
		r.Note(project.RetentionNotes(r.Server)...)
	}
	r.Report(file, "Part of it may have been applied.", err)
}

func (r *reloader) showNewNotes(next *project.Project) {
	shown := map[string]bool{}
	for _, note := range r.current.AllNotes() {
		shown[note] = true
	}
	r.Note(slices.DeleteFunc(next.AllNotes(), func(note string) bool { return shown[note] })...)
}

// keepCode starts each of next's functions with the code that it has now, and
// returns the code that need not be built again.
func (r *reloader) keepCode(previous map[string]*project.Function, next *project.Project) project.Builds {
	for _, f := range next.Functions {
		if old := previous[f.Name]; old != nil && (f.Source.Kind != project.NoSource || old.Code.Debug != "") {
			f.Code = old.Code
		}
	}
	builds := project.Builds{}
	for _, old := range r.current.Functions {
		if !old.Code.IsZero() && old.Code.Debug == "" && old.Source.Kind != project.Zip {
			builds[old.Source] = &project.Built{Code: old.Code}
		}
	}
	return builds
}

// retryRefusedCode gives next's functions any code that was refused, if it starts
// with their new settings.
func (r *reloader) retryRefusedCode(ctx context.Context, next *project.Project) {
	for _, f := range next.Functions {
		code, ok := r.latest[f.Source]
		if !ok || f.Code.Debug != "" || reflect.DeepEqual(code, f.Code) {
			continue
		}
		trial := f.Function
		trial.Code = code
		if r.Server.Functions().Try(ctx, trial) == nil {
			f.Code = code
		}
	}
}

// checkFunctionsStart refuses a template that stops a function from starting, or that
// maps a new one which does not start.
func (r *reloader) checkFunctionsStart(ctx context.Context, previous map[string]*project.Function, next *project.Project) error {
	functions, enabled := r.Server.Functions(), next.EnabledMappings()
	for _, f := range next.Functions {
		old := previous[f.Name]
		if old != nil && reflect.DeepEqual(f.Function, old.Function) || old == nil && len(enabled[f.Name]) == 0 {
			continue
		}
		if err := functions.Try(ctx, f.Function); err != nil && (old == nil || functions.Try(ctx, old.Function) == nil) {
			return err
		}
	}
	return nil
}
