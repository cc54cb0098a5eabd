package sluicetest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/source"
	"github.com/sluice/sluice/runtime"
)

// Process is a handler that runs as it does on AWS: as a process of its own, from its main,
// with the function's environment. Give it to [Server.Handle] or [Server.NewQueue] under
// [Options.RealTime].
//
//	s.Load("../template.yaml")
//	s.Handle("Worker", sluicetest.Process{})
//
// The code is built once for the test binary. Its calls to AWS reach the test's server, and
// its clock shows the waits that are skipped. A log.Fatal or a panic in the handler fails only
// that invocation. Code that does not build, or ends before it asks for an event, fails the test.
type Process struct {
	// Path is a Go main package, an executable, or the folder of a template's Python or Node.js
	// function. For Handle, the default is the code that sluice run would find. For NewQueue,
	// it is the test's own package.
	Path string
	// Env adds to the function's environment variables, or replaces them.
	Env map[string]string
}

// setHandler gives a function its handler. The declaration is nil unless a project has the function.
func (s *Server) setHandler(function *sluice.Function, handler any, d *declaration) {
	s.t.Helper()
	process, ok := handler.(Process)
	if !ok {
		function.Code = s.code(handler)
		s.processes.remove(function.Name)
		return
	}
	if !s.options.RealTime {
		s.t.Fatal("sluicetest: a Process cannot run on virtual time; start the test with sluicetest.Options{RealTime: true}")
	}
	neverCacheResult()
	f, err := process.locate(*function, d)
	s.check(err)
	f.Code, err = builds.codeOf(f)
	s.check(err)
	f.Environment = map[string]string{}
	maps.Copy(f.Environment, function.Environment)
	maps.Copy(f.Environment, process.Env)
	*function = f.Function
	s.processes.add(f.Name)
}

// locate returns a copy of a function, with the source that the process runs.
func (process Process) locate(function sluice.Function, d *declaration) (*project.Function, error) {
	f := project.Function{Function: function}
	switch {
	case d == nil:
		source.Replace(&f, cmp.Or(process.Path, "."))
	case process.Path != "":
		source.Replace(&f, process.Path)
		f.LogicalID, f.Source.Layers = d.LogicalID, d.Source.Layers
	default:
		if err := d.findSources(); err != nil {
			return nil, err
		}
		f = *d.Function
	}
	if f.Source.Kind == project.NoSource {
		return nil, fmt.Errorf("the function %s has no code here (%s); give its folder as Process.Path", cmp.Or(f.LogicalID, f.Name), f.Source.Reason)
	}
	return &f, nil
}

// processes are the functions of a server that run as processes.
type processes struct {
	mu        sync.Mutex // guards the fields below
	functions map[string]bool
	unstarted []string
	log       []runtime.LogLine // the last logLinesShown that they printed
}

const logLinesShown = 40

func (p *processes) add(function string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.functions == nil {
		p.functions = map[string]bool{}
	}
	p.functions[function], p.unstarted = true, append(p.unstarted, function)
}

func (p *processes) remove(function string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.functions, function)
}

func (p *processes) has(function string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.functions[function]
}

// start starts a process for each function that is new. One that cannot start would fail
// every message, and a test that expects a dead letter would then pass for the wrong reason.
// This is left until time first passes, so that main finds the test's tables and secrets.
func (p *processes) start(ctx context.Context, functions *runtime.Service) error {
	p.mu.Lock()
	unstarted := p.unstarted
	p.unstarted = nil
	p.mu.Unlock()
	for _, function := range unstarted {
		if err := functions.Warm(ctx, function); err != nil {
			return err
		}
	}
	return nil
}

func (p *processes) observe(line runtime.LogLine) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.functions[line.Function] && !line.Platform {
		p.log = append(p.log[max(0, len(p.log)+1-logLinesShown):], line)
	}
}

// logText returns the end of what the processes have printed, or "" if that is nothing.
func (p *processes) logText() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.log) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("\nThe last lines that the functions printed:\n")
	for _, line := range p.log {
		fmt.Fprintf(&text, "  %s │ %s\n", line.Function, plain.Text(line.Text))
	}
	return text.String()
}
