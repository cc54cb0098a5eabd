package main

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/arn"
	"github.com/sluice/sluice/internal/prose"
	"github.com/sluice/sluice/queue"
)

// describe says what a launched server runs: a line for each mapping, and what
// is unusual about the settings.
func (l *launch) describe(c *console) {
	for _, m := range l.Mappings().List() {
		if q, err := l.Queues().Find(m.Queue); err == nil {
			l.describeMapping(c, m, q.Settings())
		}
	}
	if faults := l.options.Faults; faults.Active() {
		c.printf("Faults are on. To repeat them, add --seed %d.", faults.Seed)
	}
}

func (l *launch) describeMapping(c *console, m eventsource.Mapping, settings *queue.Settings) {
	f, err := l.Functions().Get(m.Function)
	if err != nil {
		return
	}
	facts := []string{"visibility " + prose.Duration(settings.VisibilityTimeout), "timeout " + prose.Duration(f.Timeout), fmt.Sprint("batches of ", m.BatchSize)}
	if redrive := settings.Redrive; redrive.MaxReceiveCount > 0 {
		facts = append(facts, arn.Name(redrive.DeadLetterTargetARN)+" after "+prose.Count(redrive.MaxReceiveCount, "receive"))
	}
	if m.Disabled {
		facts = append(facts, "disabled")
	}
	c.printf("queue %s → function %s  %s", c.Paint(prose.Bold, arn.Name(m.Queue)), c.Paint(prose.Bold, f.Name), c.Paint(prose.Faint, strings.Join(facts, ", ")))
	if settings.VisibilityTimeout < f.Timeout {
		c.note("AWS refuses a new mapping whose visibility timeout is below the function's timeout,\n" +
			"      but lets it be lowered afterwards. That is the state that this one is in.")
	}
}
