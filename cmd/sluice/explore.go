package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/base/flagvalue"
	"github.com/sluice/sluice/internal/explain/live"
	"github.com/sluice/sluice/internal/explore"
	"github.com/sluice/sluice/internal/explore/runner"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/launch"
)

type exploreFlags struct {
	server  serverFlags
	targets targetFlags
	input   inputFlags
	skip    skipFlags
	search  explore.Options
	depth   flagvalue.Count
	debug   []string
	json    bool
	files   runner.Files

	instruments launch.Instruments
}

// notForExploring has the flags of run that explore refuses, with the reasons.
var notForExploring = [][2]string{
	{"data", "it never touches a data directory"}, {"key-file", "it stores nothing"},
	{"forward", "it would repeat each call to that emulator many times"}, {"fault", "it chooses its own faults"},
	{"addr", "each run has a port of its own"}, {"allow-host", "each run has a port of its own"},
	{"allow-remote-code", "each run has a port of its own"}, {"max-processes", "it runs at most two deliveries at once"},
}

func exploreCommand() *cobra.Command {
	f := exploreFlags{depth: count(1, 1, 2)}
	cmd := &cobra.Command{
		Use:   "explore [TARGET...] --send FILE",
		Short: "Crash the handlers at every call, and show what then goes wrong",
		Long: `Explore runs messages cleanly, and then again under each schedule: a process dies at a call,
a call fails, a reply is lost, a message comes again, or two deliveries overlap. It reports
each way in which the tables, objects, messages and calls to stubs then end up different.

The exit status is 0 if it found no violation, 1 if it found one, and 2 if it could not judge.`,
		Example: `  sluice explore template.yaml --send orders.jsonl --stub api.stripe.com
  sluice explore template.yaml --send orders.jsonl --depth 2 --ignore orders.version
  sluice explore template.yaml --send orders.jsonl --replay again.m1-1`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			err := f.run(cmd, paths)
			if err != nil && !errors.Is(err, errReported) {
				return usagef("%w", err) // The status 1 is only for a violation.
			}
			return err
		},
	}
	flags := cmd.Flags()
	f.input.register(flags)
	flags.DurationVar(&f.search.Budget, "budget", explore.DefaultBudget, "stop searching after this long")
	flags.Var(&f.depth, "depth", "most disturbances in one schedule: 1 or 2")
	flags.StringArrayVar(&f.search.Ignore, "ignore", nil, "leave a `path`, such as orders.version, out of the state; repeats")
	flags.StringVar(&f.search.Replay, "replay", "", "run only the schedule with this `id`, and show the handlers' logs")
	flags.StringArrayVar(&f.debug, "debug", nil, "in a replay, wait for you to start `FUNCTION[=host:port]` in a debugger; repeats")
	flags.BoolVar(&f.search.RealTime, "real-time", false, "skip no waits, for a handler that is not on sluice's clock")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	flags.String("html", "", "also draw each violation in a self-contained page, in this `file`")
	flags.String("junit", "", "also write the report to a `file`, as JUnit XML")
	f.targets.register(flags)
	f.skip.register(flags)
	registerInstruments(flags, &f.instruments)
	f.server.register(flags)
	refuseConsume(flags)
	for _, refused := range notForExploring {
		flags.Lookup(refused[0]).Hidden = true
	}
	flags.Lookup("memory").Hidden, flags.Lookup("force").Hidden = true, true // both always hold
	return cmd
}

func (f *exploreFlags) check() error {
	for _, refused := range notForExploring {
		if f.server.given(refused[0]) {
			return fmt.Errorf("explore does not take --%s, since %s", refused[0], refused[1])
		}
	}
	if len(f.input.files) == 0 {
		return errors.New("explore needs messages; give --send FILE")
	}
	return runner.CheckOptions(f.search, f.debug)
}

func (f *exploreFlags) run(cmd *cobra.Command, paths []string) (err error) {
	if f.files.JUnit, err = openOutput(cmd, "junit", paths); err == nil {
		f.files.HTML, err = openOutput(cmd, "html", paths)
	}
	var report *explore.Report
	defer func() { err = cmp.Or(f.files.Finish(report, err), err) }()
	if err := cmp.Or(err, f.check()); err != nil {
		return err
	}
	if paths, err = orDiscovered(paths, cmd.ErrOrStderr()); err != nil {
		return err
	}
	l := launch.Launch{Instruments: f.instruments, Arguments: fileArguments(cmd, "coverprofile", paths)}
	defer func() { err = reportInstruments(cmd.ErrOrStderr(), &l, err) }()
	if l.Inputs, err = f.input.read(cmd.InOrStdin(), ""); err != nil {
		return err
	}
	ctx, _, stop := interrupts(cmd.Context())
	defer stop()
	out, liveOutput := cmd.OutOrStdout(), cmd.OutOrStdout()
	if f.json {
		liveOutput = cmd.ErrOrStderr()
	}
	ctx, c := openConsole(ctx, liveOutput)
	report, err = f.explore(ctx, &l, paths, c, cmd.ErrOrStderr())
	err = cmp.Or(err, l.Close(ctx))
	c.Close(ctx)
	if err != nil {
		report = nil
		return err
	}
	report.Races = l.Measured.Races
	if f.json {
		err = printJSON(out, report)
	} else {
		report.WriteText(out, painterFor(out))
	}
	switch {
	case err != nil:
		return err
	case len(report.Violations) > 0:
		return errReported
	case report.Undecided != "":
		return fmt.Errorf("could not judge: %s", report.Undecided)
	}
	return nil
}

func (f *exploreFlags) explore(ctx context.Context, l *launch.Launch, paths []string, c *live.Console, stderr io.Writer) (_ *explore.Report, err error) {
	if l.Options, err = f.server.options(); err != nil {
		return nil, err
	}
	// With no endpoint, a queue's URL has AWS's host, which is the same in every run.
	err = f.server.loadTargets(l, &f.targets, paths, "", c)
	if err := project.StartOutputs(l.Projects, err, f.files.HTML, f.files.JUnit); err != nil {
		return nil, err
	}
	options := f.search
	options.Depth, options.MaxDeliveries = f.depth.Value, f.skip.maxDeliveries.Value
	if isTerminal(stderr) && options.Replay == "" {
		bar := newProgressBar(stderr, 1)
		defer c.Post(0, func() { _ = bar.Finish() })
		options.Progress = func(done, known int) {
			c.Post(0, func() {
				bar.ChangeMax(known + 1) // a full bar would never be drawn again
				_ = bar.Set(done)
			})
		}
	}
	return runner.Runner{Launch: l, Console: c, Debug: f.debug, Verbose: f.server.verbose}.Search(ctx, options)
}
