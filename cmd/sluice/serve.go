package main

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/explain/live"
	"github.com/sluice/sluice/internal/project/debugger"
	"github.com/sluice/sluice/internal/project/launch"
	"github.com/sluice/sluice/internal/project/reload"
	"github.com/sluice/sluice/internal/project/report"
)

const (
	defaultAddr = "127.0.0.1:4566"
	// eventsPerSecond limits the events that are shown, since nobody can read more.
	eventsPerSecond = 500
)

type serveFlags struct {
	server  serverFlags
	targets targetFlags
	input   inputFlags
	consume consumer
	debug   []string
}

func serveCommand() *cobra.Command {
	f := serveFlags{server: serverFlags{addr: defaultAddr, data: ".sluice"}}
	cmd := &cobra.Command{
		Use:   "serve [TARGET...]",
		Short: "Stay up: AWS's APIs, HTTP invoke and the dashboard",
		Long: `Serve runs until Ctrl-C. Point any AWS client at it with AWS_ENDPOINT_URL. Queues and
their messages are kept in --data, and are there again at the next start.

A TARGET is a Go main package, an executable or a template, as for sluice run.`,
		Example: `  sluice serve ./functions/orders
  sluice serve template.yaml --memory
  curl -d '{"Records": []}' http://127.0.0.1:4566/2015-03-31/functions/orders/invocations`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	f.targets.register(flags)
	f.input.register(flags)
	f.consume.register(flags)
	flags.StringArrayVar(&f.debug, "debug", nil,
		"wait for you to start `FUNCTION[=host:port]` in a debugger, at "+debugger.DefaultAddr+" by default; repeats")
	f.server.register(flags)
	return cmd
}

func (f *serveFlags) run(cmd *cobra.Command, paths []string) error {
	if err := f.consume.check(&f.server); err != nil {
		return err
	}
	if len(f.input.files) == 0 && f.input.group+f.input.groupBy != "" {
		return usagef("--group and --group-by are for the messages of --send; give that, or give them to sluice send")
	}
	inputs, err := f.input.read(cmd.InOrStdin(), "")
	if err != nil {
		return err
	}
	first, second, stop := interrupts(cmd.Context())
	defer stop()
	if err := f.consume.connect(first, second, &f.server); err != nil {
		return err
	}
	first, c := openConsole(first, cmd.OutOrStdout())
	defer c.Close(first)
	l := &launch.Launch{Inputs: inputs}
	err = f.serve(first, l, paths, c)
	return cmp.Or(err, report.ShutDown(second, l, c))
}

func (f *serveFlags) serve(ctx context.Context, l *launch.Launch, paths []string, c *live.Console) error {
	if err := f.server.prepare(l, &f.targets, paths, c); err != nil {
		return err
	}
	if err := debugger.Mark(f.debug, l.Projects); err != nil {
		return err
	}
	if err := l.Build(ctx, c.Note); err != nil {
		return err
	}
	if err := f.consume.replaceQueues(l); err != nil {
		return err
	}
	printer := c.Printer(f.server.verbose, eventsPerSecond, func(t time.Time) string { return t.Format(time.TimeOnly) })
	l.Options.FunctionLog = printer.Log
	if err := l.Start(ctx); err != nil {
		return err
	}
	ctx, cancel := l.UntilStoreFails(ctx)
	defer cancel()

	if f.consume.url != "" { // code that cannot start would spend the receives of real messages
		if err := l.Functions().Warm(ctx, f.consume.mapping.Function); err != nil {
			return err
		}
	}
	report.Describe(l, c)
	if err := f.consume.attach(l, c); err != nil {
		return err
	}
	var debugFiles debugger.Files
	defer debugFiles.Close()
	if err := debugFiles.Write(l.Functions(), c.Printf); err != nil {
		return err
	}
	l.Journal().Subscribe(printer.Observe)
	if err := l.Send(ctx); err != nil {
		return err
	}
	defer reload.Start(ctx, reload.Options{Server: l.Server, Note: c.Note, Report: c.ReportReload}, l.Projects...)()
	l.Resume()
	c.Printf("sluice is ready at %s (%s, account %s)", c.Paint(prose.Bold, l.URL()), f.server.region, f.server.account)
	c.Printf("The dashboard is at %s/ui/", l.URL())
	<-ctx.Done()
	return nil
}
