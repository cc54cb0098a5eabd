package report

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/explain/live"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/launch"
	"github.com/sluice/sluice/queue"
)

// Describe says what a launched server runs: a line for each mapping, and what
// is unusual about the settings.
func Describe(l *launch.Launch, c *live.Console) {
	for _, m := range l.Mappings().List() {
		if q, err := l.Queues().Find(m.Queue); err == nil {
			DescribeMapping(l, c, m, q.Settings())
		}
	}
	for _, in := range l.Inputs {
		c.Printf("%s", in.Description)
	}
	c.Note(project.RetentionNotes(l.Server)...)
	if ahead := l.Clock().Offset(); ahead >= time.Second {
		c.Note("sluice's clock is " + prose.Duration(ahead.Round(time.Second)) + " ahead of this machine's, since its data has skipped that much time.\n" +
			"      Another host may refuse a handler's signatures or tokens. For real time, start with --memory or a new --data.")
	}
	if faults := l.Options.Faults; faults.Active() {
		c.Printf("Faults are on. To repeat them, add --seed %d.", faults.Seed)
	}
}

// DescribeMapping prints the line of one mapping, whose queue has those settings.
func DescribeMapping(l *launch.Launch, c *live.Console, m eventsource.Mapping, settings *queue.Settings) {
	f, err := l.Functions().Get(m.Function)
	if err != nil {
		c.Note("the stored mapping of " + arn.Name(m.Queue) + " is for the function " + m.FunctionName + ", which this server does not have")
		return
	}
	facts := []string{"visibility " + prose.Duration(settings.VisibilityTimeout), "timeout " + prose.Duration(f.Timeout), fmt.Sprint("batches of ", m.BatchSize)}
	switch m.ReportFailures {
	case eventsource.ReportOn:
		facts = append(facts, "ReportBatchItemFailures")
	case eventsource.ReportIfPresent:
		facts = append(facts, "ReportBatchItemFailures assumed")
	}
	if redrive := settings.Redrive; redrive.MaxReceiveCount > 0 {
		facts = append(facts, c.ShortNames.Of(arn.Name(redrive.DeadLetterTargetARN))+" after "+prose.Count(redrive.MaxReceiveCount, "receive"))
	}
	if m.Disabled {
		facts = append(facts, "disabled")
	}
	c.Printf("queue %s → function %s  %s", c.Paint(prose.Bold, c.ShortNames.Of(arn.Name(m.Queue))), c.Paint(prose.Bold, c.ShortNames.Of(f.Name)), c.Paint(prose.Faint, strings.Join(facts, ", ")))
	if settings.VisibilityTimeout < f.Timeout {
		c.Note("AWS refuses a new mapping whose visibility timeout is below the function's timeout,\n" +
			"      but lets it be lowered afterwards. That is the state that this one is in.")
	}
}

// ShutDown closes a launch, and first says if that will have to wait.
func ShutDown(ctx context.Context, l *launch.Launch, c *live.Console) error {
	running := 0
	if l.Server != nil {
		for _, f := range l.Functions().List() {
			running += f.Running
		}
	}
	if running > 0 {
		c.Printf("Waiting for the invocations that are running (%d). Press Ctrl-C again to stop them.", running)
	}
	return l.Close(ctx)
}
