// Package runner performs the trials of a search with handlers that are processes.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/explain/live"
	"github.com/sluice/sluice/internal/explore"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/debugger"
	"github.com/sluice/sluice/internal/project/launch"
)

// Runner gives each trial a server of its own, in memory, and so fresh processes.
type Runner struct {
	// Launch has the options, the inputs and the projects. It is built, but never started.
	Launch *launch.Launch
	// Console gets the notes of the build, and the logs of a replay.
	Console *live.Console
	Verbose bool
	// Debug names the functions that the user starts in a replay, as FUNCTION[=host:port].
	Debug []string
}

// maxWorkers bounds the servers that run at once, each with its processes.
const maxWorkers = 16

// Search builds the projects and explores them.
func (r Runner) Search(ctx context.Context, options explore.Options) (*explore.Report, error) {
	if err := cmp.Or(refuseEndpoints(r.Launch.Projects), debugger.Mark(r.Debug, copyFunctions(r.Launch.Projects))); err != nil {
		return nil, err
	}
	if err := r.Launch.Build(ctx, r.Console.Note); err != nil {
		return nil, err
	}
	options.Run, options.Workers = r.run, min(2*runtime.GOMAXPROCS(0), maxWorkers)
	options.ShortNames = r.Console.ShortNames
	if options.RealTime { // its runs spend their time waiting
		options.Workers = maxWorkers
	}
	return explore.Search(ctx, options)
}

// CheckOptions refuses the flags that no search could follow.
func CheckOptions(options explore.Options, debug []string) error {
	switch overlaps, err := explore.CheckID(cmp.Or(options.Replay, "clean")); {
	case options.Budget <= 0:
		return fmt.Errorf("--budget is %v; give a time such as 60s", options.Budget)
	case slices.Contains(options.Ignore, ""):
		return errors.New("--ignore is empty; give a path such as orders.version")
	case err != nil:
		return fmt.Errorf("--replay: %w", err)
	case len(debug) > 0 && options.Replay == "":
		return errors.New("--debug is for one schedule; give --replay ID too")
	case len(debug) > 0 && overlaps:
		return errors.New("that schedule runs two deliveries at once, and a debugger has one process; replay it without --debug")
	}
	return nil
}

// refuseEndpoints refuses a function that is pointed at a service elsewhere, where its calls would be
// repeated unseen.
func refuseEndpoints(projects []*project.Project) error {
	for _, p := range projects {
		for _, f := range p.Functions {
			for _, name := range append(slices.Sorted(maps.Keys(f.Environment)), f.PassEnv...) {
				if strings.HasPrefix(name, "AWS_ENDPOINT_URL") {
					return project.Usagef("%s has %s, and exploring would repeat its calls there many times; leave that out", f.Name, name)
				}
			}
		}
	}
	return nil
}

func (r Runner) run(ctx context.Context, t *explore.Trial) (err error) {
	l := r.Launch.Fresh()
	o := &l.Options
	o.Clock, o.Intercept, o.Dial = clock.New(t.Shift), t.Intercept, t.Dial
	o.Faults.Seed = cmp.Or(o.Faults.Seed, 1) + t.Variant
	if o.Listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return fmt.Errorf("listen on loopback: %w", err)
	}
	defer func() {
		now, cancel := context.WithCancel(ctx)
		cancel()
		if closeErr := l.Close(now); !errors.Is(closeErr, context.Cause(now)) {
			err = cmp.Or(err, closeErr)
		}
	}()
	if t.Replaying {
		o.FunctionLog = r.Console.Printer(r.Verbose, 0, func(time.Time) string { return "" }).Log
		l.Projects = copyFunctions(l.Projects)
		if err := debugger.Mark(r.Debug, l.Projects); err != nil {
			return err
		}
	}
	if err := l.Start(ctx); err != nil {
		return err
	}
	t.Attach(l.Server)
	defer context.AfterFunc(ctx, func() { interrupt(ctx, l.Server) })()
	var debugFiles debugger.Files
	defer debugFiles.Close()
	if err := debugFiles.Write(l.Functions(), r.Console.Printf); err != nil {
		return err
	}
	if err := l.Send(ctx); err != nil {
		return err
	}
	if err := t.Drain(ctx); err != nil {
		return err
	}
	return t.Finish(ctx, nil)
}

// interrupt ends the invocations that are running, given a context that has ended.
func interrupt(ended context.Context, server *sluice.Server) {
	_ = server.Functions().Shutdown(ended) // it says only that it has cut them short
}

// copyFunctions returns projects whose functions can be changed for one run.
func copyFunctions(projects []*project.Project) (copies []*project.Project) {
	for _, p := range projects {
		c := *p
		c.Functions = nil
		for _, function := range p.Functions {
			c.Functions = append(c.Functions, new(*function))
		}
		copies = append(copies, &c)
	}
	return copies
}
