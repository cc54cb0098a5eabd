package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/explain/live"
	"github.com/sluice/sluice/internal/explain/trace"
	"github.com/sluice/sluice/internal/httpapi/web"
	"github.com/sluice/sluice/internal/project/launch"
	"github.com/sluice/sluice/internal/project/report"
	"github.com/sluice/sluice/journal"
)

type runFlags struct {
	server   serverFlags
	targets  targetFlags
	input    inputFlags
	skip     skipFlags
	json     bool
	check    bool
	realTime bool
	trace    string
}

func runCommand() *cobra.Command {
	f := runFlags{server: serverFlags{addr: "127.0.0.1:0"}}
	cmd := &cobra.Command{
		Use:   "run [TARGET...] --send FILE",
		Short: "Run messages to their end, skipping the waits; report; exit",
		Long: `Run sends messages through your functions and follows each to its end. Handlers run
in real time; the waits between retries are skipped.

A TARGET is a Go main package, an executable or a template. For a package or
executable named orders, sluice makes the function orders, the queues orders and
orders-dlq, and the mapping. With no TARGET, run uses the repository's one project.
FILE has one message a line.`,
		Example: `  sluice run ./functions/orders --send samples/orders.jsonl
  sluice run ./functions/slow --send samples/slow.jsonl --timeout 10s --visibility 1s
  echo '{"id": 1}' | sluice run ./handler --send - --json --check`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	f.input.register(flags)
	f.targets.register(flags)
	flags.String("settings-from", "", "use the settings of the queue at this `URL`, its mapping and its function; only reads")
	f.skip.register(flags)
	flags.BoolVar(&f.realTime, "real-time", false, "skip no waits, for a handler that depends on the time outside sluice")
	flags.BoolVar(&f.check, "check", false, "exit with 1 after a duplicate, a failed asynchronous invocation, or a message that did not succeed")
	flags.StringVar(&f.trace, "trace", "", "end with the life of the message that has this `text` in its body")
	flags.BoolVar(&f.json, "json", false, "print only the summary, as JSON")
	f.server.register(flags)
	refuseConsume(flags)
	return cmd
}

// Past this many messages, a progress bar stands in for the events and the logs.
const largeInput = 200

func (f *runFlags) run(cmd *cobra.Command, paths []string) error {
	if len(f.input.files) == 0 && f.server.data == "" { // a data directory may have messages waiting
		return usagef("run needs messages; give --send FILE, or use sluice serve to stay up")
	}
	paths, err := orDiscovered(paths, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	inputs, err := f.input.read(cmd.InOrStdin(), "")
	if err != nil {
		return err
	}
	first, second, stop := interrupts(cmd.Context())
	defer stop()
	if err := f.targets.readSettings(first, cmd.Flags().Lookup("settings-from"), f.server.region, paths); err != nil {
		return err
	}

	liveOutput := cmd.OutOrStdout()
	if f.json {
		liveOutput = cmd.ErrOrStderr()
	}
	first, console := openConsole(first, liveOutput)
	r := run{runFlags: f, launch: launch.Launch{Inputs: inputs}, console: console}
	err = r.execute(first, paths, cmd.ErrOrStderr())
	closeErr := report.ShutDown(second, &r.launch, r.console)
	if read := r.console.Close(first); !read && !f.json {
		return cmp.Or(closeErr, errReported) // the reader has gone, so there is no summary
	}
	if !r.sent {
		return cmp.Or(err, closeErr)
	}

	s := r.summary()
	if f.json {
		err = cmp.Or(err, printJSON(cmd.OutOrStdout(), s))
	} else {
		s.WriteText(cmd.OutOrStdout(), painterFor(cmd.OutOrStdout()))
	}
	if s.Trace != nil {
		err = cmp.Or(err, s.Trace.Err())
	}
	if errors.Is(err, context.Canceled) { // the store failed, and says why when it is closed
		err = nil
	}
	if err = cmp.Or(err, closeErr, r.verdict.CheckHandlerRan()); err == nil && f.check && !s.Clean() {
		return errReported
	}
	return err
}

// run is one use of the command.
type run struct {
	*runFlags
	launch  launch.Launch
	console *live.Console
	verdict launch.Verdict

	sent          bool // the messages have been sent
	skipped, took time.Duration
}

func (r *run) execute(ctx context.Context, paths []string, stderr io.Writer) error {
	l := &r.launch
	if err := r.server.prepare(l, &r.targets, paths, r.console); err != nil {
		return err
	}
	if err := l.Build(ctx, r.console.Note); err != nil {
		return err
	}
	var start time.Time
	printer := r.console.Printer(r.server.verbose, 0, func(t time.Time) string { return fmt.Sprintf("%8s", report.Elapsed(t.Sub(start))) })
	messages := 0
	for _, in := range l.Inputs {
		messages += in.Count()
	}
	detailed := messages <= largeInput || r.server.verbose
	if detailed {
		l.Options.FunctionLog = printer.Log
	}
	if err := l.Start(ctx); err != nil {
		return err
	}
	ctx, cancel := l.UntilStoreFails(ctx)
	defer cancel()

	r.verdict.Follow(l)
	report.Describe(l, r.console)
	start = l.Clock().Now()
	switch {
	case detailed && !r.json:
		r.console.Printf("")
		l.Journal().Subscribe(printer.Observe)
	case !detailed && isTerminal(stderr):
		defer r.showProgress(stderr, messages)()
	}

	wall := l.Clock().Wall()
	if err := l.Send(ctx); err != nil {
		return err
	}
	r.sent = true
	defer web.Client{Endpoint: l.URL()}.AnnounceWaits(ctx, func(line string) { r.console.Printf("%s", line) })()
	skipped, err := l.Drain(ctx, sluice.SkipOptions{
		Force: r.skip.force, RealTime: r.realTime, MaxDeliveries: r.skip.maxDeliveries.Value, ThenPause: true,
	})
	r.skipped, r.took = skipped, l.Clock().Wall().Sub(wall)
	return err
}

func (r *run) summary() report.Summary {
	s := report.Summary{
		Totals: r.verdict.Totals(), Findings: r.launch.Findings(),
		Took: r.took.Seconds(), Skipped: r.skipped.Seconds(), Seed: r.launch.Options.Faults.Seed,
	}
	if r.trace != "" {
		s.Trace = new(trace.Find(r.launch.Journal(), r.trace))
	}
	return s
}

func (r *run) showProgress(w io.Writer, messages int) (finish func()) {
	bar := newProgressBar(w, messages)
	update := func() {
		totals := r.verdict.Totals()
		if totals.Sent > bar.GetMax() {
			bar.ChangeMax(totals.Sent)
		}
		_ = bar.Set(min(totals.Sent-totals.Unfinished, totals.Sent-1)) // a full bar would never be drawn again
	}
	cancel := r.launch.Journal().Subscribe(func(e journal.Event) {
		if e.Kind == journal.Deleted || e.Kind == journal.DeadLettered {
			r.console.Post(0, update)
		}
	})
	return func() {
		cancel()
		r.console.Post(0, func() { _ = bar.Finish() })
	}
}
