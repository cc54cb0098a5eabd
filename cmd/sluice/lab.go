package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/internal/lab"
	labinput "github.com/sluice/sluice/internal/lab/input"
	"github.com/sluice/sluice/internal/lab/report"
	"github.com/sluice/sluice/internal/remote"
)

type labFlags struct {
	*labinput.Request
	// described are the flags that an experiment file can set too.
	described *pflag.FlagSet
	show      []string

	targets           targetFlags
	account           accountFlags
	server            clientFlags
	csv               bool
	queueURL, mapping string
}

func labCommand() *cobra.Command {
	var f labFlags
	cmd := &cobra.Command{
		Use:   "lab [FILE] [TARGET...]",
		Short: "Simulate settings against a workload, and recommend some",
		Long: `Lab puts a workload through sluice's queue and mapping in simulated time, once for each
combination of settings, and recommends the one that retries soonest without harm.

A setting takes a value, a list (10,30,60) or a range (10..300, 10..60:5). The visibility
timeout and the function's, if not given, are chosen to suit the workload.

FILE is an experiment: YAML whose keys are these flags' names. Flags override it. A TARGET
or --queue-url gives today's settings, which are shown beside the recommended ones.`,
		Example: `  sluice lab --duration p50=200ms,p99=8s --rate 50 --failure-rate 1%
  sluice lab template.yaml --mapping Orders --duration function:orders --batch-size 1,5,10
  sluice lab --queue-url https://sqs.us-east-1.amazonaws.com/123456789012/orders
  sluice lab samples/lab/throttling.yaml --html throttling.html`,
		RunE: f.run,
	}
	f.define()
	flags := cmd.Flags()
	flags.AddFlagSet(f.described)
	flags.StringVar(&f.queueURL, "queue-url", "", "take the settings and a week's metrics from the queue at this `URL`; only reads")
	flags.StringVar(&f.mapping, "mapping", "", "of several mappings, take the one whose queue or function has this `name`")
	flags.AddFlagSet(f.targets.deployment)
	f.account.register(flags)
	flags.String("html", "", "also write a page with heat maps and timelines to this `file`")
	flags.BoolVar(&f.csv, "csv", false, "print CSV")
	f.server.register(cmd)
	return cmd
}

// define registers the flags that describe an experiment.
func (f *labFlags) define() {
	flags := pflag.NewFlagSet("experiment", pflag.ContinueOnError)
	f.Request, f.described, flags.SortFlags = labinput.NewRequest(), flags, false
	f.Given = flags.Changed
	// The lab's settings have the help texts of run's.
	help := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.targets.register(help)
	help.Int("heartbeat", 0, "how often the handler extends its batch's visibility")
	help.Lookup("report-failures").Usage = "ReportBatchItemFailures, with a handler that uses it: =on, =off or =off,on"
	for s := range lab.NumSettings {
		flags.Var(&f.Sweep[s], s.String(), help.Lookup(s.String()).Usage)
	}
	flags.Var(&f.Messages, "messages", "how many messages each cell gets")
	flags.Var(&f.Rate, "rate", "how fast they arrive: 20, 600/m or 100/h")
	flags.Var(&f.Burst, "burst", "how many arrive at a time; as many as --messages is a backlog")
	flags.Var(&f.Groups, "groups", "make the queue FIFO, with so many message groups")
	flags.Var(&f.Duration, "duration", "the handler's time for each message: 2s, p50=2s,p99=40s, file:PATH or function:NAME")
	flags.Var(&f.PerBatch, "per-batch", "--duration is for a whole batch, whatever its size")
	flags.Var(&f.FailureRate, "failure-rate", "attempts at a message that fail, such as 1%")
	flags.Var(&f.PoisonRate, "poison-rate", "messages that fail every time, such as 0.1%")
	flags.StringSliceVar(&f.Faults, "fault", nil, fmt.Sprintf("inject `KIND[=RATE]`: all, or one of %v; repeats", fault.Kinds()))
	flags.Var(&f.Latency, "latency", "how long an invoke call or a delete call takes")
	flags.Var(&f.ColdStart, "cold-start", "how long a new execution environment takes to start")
	flags.Var(&f.MaxDeliveries, "max-deliveries", "with --max-receive none, receives before a message is given up")
	flags.Uint64Var(&f.Seed, "seed", f.Seed, "the same seed gives the same output")
	flags.StringSliceVar(&f.show, "show", nil, "the `measures` to print: "+report.MeasureNames())
	flags.Lookup("report-failures").NoOptDefVal, flags.Lookup("per-batch").NoOptDefVal = "on", "true"
	flags.VisitAll(func(p *pflag.Flag) { f.Flags = append(f.Flags, flag.Flag{Name: p.Name, Value: p.Value}) })
}

func (f *labFlags) run(cmd *cobra.Command, args []string) error {
	if f.csv && f.server.json {
		return usagef("give --csv or --json, not both")
	}
	if f.described.Changed("show") && (f.csv || f.server.json) {
		return usagef("--show is for the terminal's maps; --csv and --json have every measure")
	}
	paths, err := f.LoadAmong(args)
	if err != nil {
		return err
	}
	shown, err := report.Measures(f.show...)
	if err != nil {
		return usagef("--show: %w", err)
	}
	page, err := openOutput(cmd, "html", args)
	if err != nil {
		return err
	}
	ctx, _, stop := interrupts(cmd.Context())
	defer stop()
	if err := f.readToday(ctx, cmd, paths); err != nil {
		return err
	}
	experiment, err := f.Experiment(ctx, f.server.client(), cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	experiment.Timelines = page != nil
	// A cell makes a lot of garbage and keeps little, so collecting less often saves
	// time. With many messages, saving memory matters more.
	if os.Getenv("GOGC") == "" {
		defer debug.SetGCPercent(debug.SetGCPercent(min(800, 100+7_000_000/max(1, experiment.Messages))))
	}
	result, err := sweepWithProgress(ctx, experiment, cmd.ErrOrStderr())
	if err != nil {
		return cmp.Or(context.Cause(ctx), usagef("%w", err))
	}
	r := f.Report(result)
	return cmp.Or(f.print(cmd, r, shown), page.Finish(r.HTML))
}

// readToday takes today's settings from the targets or from --queue-url, if either is given.
func (f *labFlags) readToday(ctx context.Context, cmd *cobra.Command, paths []string) error {
	fromQueue := cmd.Flags().Changed("queue-url")
	if fromQueue && len(paths) > 0 {
		return usagef("give a target or --queue-url, not both")
	} else if !fromQueue && len(paths) == 0 && f.mapping != "" {
		return usagef("--mapping goes with a target or --queue-url")
	}
	projects, _, err := f.targets.load(paths, &f.account, "http://"+defaultAddr)
	if len(paths) > 0 && err == nil {
		return f.UseProjects(paths, projects, f.account.region, f.account.account, f.mapping, cmd.ErrOrStderr())
	} else if !fromQueue || err != nil {
		return err
	}
	if err := remote.CheckURL(f.queueURL); err != nil {
		return usagef("--queue-url: %w", err)
	}
	queue, err := remote.Open(ctx, f.queueURL, remote.Options{Region: f.account.region})
	if err != nil {
		return err
	}
	return f.UseQueue(ctx, queue, f.mapping)
}

// sweepWithProgress runs an experiment, with a bar if stderr is a terminal.
func sweepWithProgress(ctx context.Context, e lab.Experiment, stderr io.Writer) (*lab.Result, error) {
	if isTerminal(stderr) {
		bar := newProgressBar(stderr, 1)
		defer func() { _ = bar.Clear() }()
		var sized sync.Once
		e.Progress = func(cells int) {
			sized.Do(func() { bar.ChangeMax(cells) })
			_ = bar.Add(1)
		}
	}
	return lab.Run(ctx, e)
}

func (f *labFlags) print(cmd *cobra.Command, r report.Report, shown []report.Measure) (err error) {
	switch w := cmd.OutOrStdout(); {
	case f.server.json:
		err = printJSON(w, r)
	case f.csv:
		err = r.CSV(w)
		fmt.Fprint(cmd.ErrOrStderr(), r.Provenance())
	default:
		_, err = io.WriteString(w, r.Text(shown, painterFor(w)))
	}
	return err
}
