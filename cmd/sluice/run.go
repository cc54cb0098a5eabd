package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/explain/live"
	"github.com/sluice/sluice/internal/httpapi/web"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/launch"
	"github.com/sluice/sluice/internal/project/report"
	"github.com/sluice/sluice/internal/project/verdict"
	"github.com/sluice/sluice/journal"
)

type runFlags struct {
	server      serverFlags
	targets     targetFlags
	input       inputFlags
	skip        skipFlags
	json        bool
	check       bool
	realTime    bool
	trace       string
	expect      []string
	instruments launch.Instruments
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
  echo '{"id": 1}' | sluice run ./handler --send - --json --check
  sluice run ./functions/orders --send samples/orders.jsonl --expect dead-lettered=order-13`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	f.input.register(flags)
	f.targets.register(flags)
	flags.String("settings-from", "", "use the settings of the queue at this `URL`, its mapping and its function; only reads")
	f.skip.register(flags)
	flags.BoolVar(&f.realTime, "real-time", false, "skip no waits, for a handler that depends on the time outside sluice")
	flags.BoolVar(&f.check, "check", false, "exit with 1 after a duplicate, a failed asynchronous invocation, or a message that did not succeed")
	flags.StringArrayVar(&f.expect, "expect", nil, "given `[QUEUE:]FATE=TEXT`, messages with TEXT in their body must end that way; implies --check for the rest; repeats")
	flags.String("results", "", "write a JSON line for each message to this `file`")
	flags.String("junit", "", "write the checks to this `file`, as JUnit XML")
	registerInstruments(flags, &f.instruments)
	flags.StringVar(&f.trace, "trace", "", "end with the life of the message that has this `text` in its body")
	flags.BoolVar(&f.json, "json", false, "print only the summary, as JSON")
	f.server.register(flags)
	refuseConsume(flags)
	return cmd
}

// Past this many messages, a progress bar stands in for the events and the logs.
const largeInput = 200

func (f *runFlags) run(cmd *cobra.Command, paths []string) error {
	r := run{runFlags: f, paths: paths, launch: launch.Launch{Instruments: f.instruments}}
	var errResults, errJUnit error
	r.files.Results, errResults = openOutput(cmd, "results", paths)
	r.files.JUnit, errJUnit = openOutput(cmd, "junit", paths)
	err := cmp.Or(errResults, errJUnit)
	if err == nil {
		err = r.runAndPrint(cmd)
	}
	ended := report.Run{Targets: r.paths, Launch: &r.launch, Checks: r.checks, Took: r.took, Err: err}
	if r.sent {
		ended.Verdict = &r.verdict
	}
	err = r.files.FinishRun(ended)
	failed := slices.ContainsFunc(r.checks, func(c verdict.Check) bool { return !c.Passed })
	if err == nil && failed && (f.check || len(f.expect) > 0) || errors.Is(err, errReaderGone) {
		err = errReported
	}
	return reportInstruments(cmd.ErrOrStderr(), &r.launch, err)
}

var errReaderGone = errors.New("the program that read sluice's output has gone")

// run is one use of the command.
type run struct {
	*runFlags
	paths        []string
	expectations []verdict.Expectation
	files        report.Files
	launch       launch.Launch
	console      *live.Console
	verdict      verdict.Verdict

	sent          bool // the messages have been sent
	checks        []verdict.Check
	skipped, took time.Duration
}

// runAndPrint returns an error if the run stopped early or tested nothing.
func (r *run) runAndPrint(cmd *cobra.Command) (err error) {
	if len(r.input.files) == 0 && r.server.data == "" { // a data directory may have messages waiting
		return usagef("run needs messages; give --send FILE, or use sluice serve to stay up")
	}
	if r.expectations, err = verdict.ParseExpectations(r.expect); err != nil {
		return err
	}
	if r.paths, err = orDiscovered(r.paths, cmd.ErrOrStderr()); err != nil {
		return err
	}
	r.launch.Arguments = fileArguments(cmd, "coverprofile", r.paths)
	if r.launch.Inputs, err = r.input.read(cmd.InOrStdin(), ""); err != nil {
		return err
	}
	first, second, stop := interrupts(cmd.Context())
	defer stop()
	if err := r.targets.readSettings(first, cmd.Flags().Lookup("settings-from"), r.server.region, r.paths); err != nil {
		return err
	}

	text := cmd.OutOrStdout()
	if r.json {
		text = cmd.ErrOrStderr()
	}
	first, r.console = openConsole(first, text)
	err = r.execute(first, cmd.ErrOrStderr())
	if errors.Is(err, context.Canceled) && r.sent { // the store failed, and says why when it is closed
		err = nil
	}
	err = cmp.Or(err, report.ShutDown(second, &r.launch, r.console))
	if r.sent {
		r.checks = r.verdict.Checks()
	}
	if read := r.console.Close(first); !read && !r.json && (err == nil || errors.Is(err, errInterrupted)) {
		return errReaderGone
	}
	if !r.sent {
		return err
	}

	s := r.summary()
	if r.json {
		err = cmp.Or(err, printJSON(cmd.OutOrStdout(), s))
	} else {
		s.WriteText(text, painterFor(text))
	}
	report.WriteChecks(text, painterFor(text), &r.launch, s.Checks)
	if s.Trace != nil {
		err = cmp.Or(err, s.Trace.Err())
	}
	return cmp.Or(err, r.verdict.CheckHandlerRan())
}

func (r *run) execute(ctx context.Context, stderr io.Writer) error {
	l := &r.launch
	err := r.server.prepare(l, &r.targets, r.paths, r.console)
	if err := project.StartOutputs(l.Projects, err, r.files.Results, r.files.JUnit); err != nil {
		return err
	}
	if err := l.Build(ctx, r.console.Note); err != nil {
		return err
	}
	var start time.Time
	printer := r.console.Printer(r.server.verbose, 0, func(t time.Time) string { return fmt.Sprintf("%8s", report.SinceStart(t.Sub(start))) })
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

	var onSent func(launch.SentMessage)
	if len(r.expect) == 0 && r.files == (report.Files{}) {
		r.verdict.Follow(l)
	} else if onSent, err = r.verdict.FollowEach(l, r.expectations); err != nil {
		return err
	}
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
	sending, err := l.StartSending(ctx, onSent)
	if err != nil {
		return err
	}
	r.sent = true
	defer web.Client{Endpoint: l.URL()}.AnnounceWaits(ctx, func(line string) { r.console.Printf("%s", line) })()
	skipped, err := sending.Drain(ctx, sluice.SkipOptions{
		Force: r.skip.force, RealTime: r.realTime, MaxDeliveries: r.skip.maxDeliveries.Value, ThenPause: true,
	})
	r.skipped, r.took = skipped, l.Clock().Wall().Sub(wall)
	return err
}

func (r *run) summary() report.Summary {
	s := report.Summary{
		Totals: r.verdict.Totals(), Findings: r.launch.Findings(), Races: r.launch.Measured.Races,
		Took: r.took.Seconds(), Skipped: r.skipped.Seconds(), Seed: r.launch.Options.Faults.Seed,
	}
	if len(r.expect) > 0 {
		s.Checks = r.checks
	}
	if r.trace != "" {
		s.Trace = report.Trace(&r.launch, r.trace)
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
