package project

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/base/limits"
)

// Overrides are settings that replace a project's own. A nil field changes nothing.
type Overrides struct {
	// Deployed is applied by the loader before the others, so they win over it.
	Deployed *Deployed

	// These apply to each queue that feeds a function. A MaxReceiveCount of 0 removes
	// the redrive policy, and any other adds a dead-letter queue if there is none.
	VisibilityTimeout *time.Duration
	MaxReceiveCount   *int
	Retention, Delay  *time.Duration
	MaxMessageSize    *int // in bytes

	// These apply to every function.
	Timeout             *time.Duration
	ReservedConcurrency *int
	Environment         Environment

	// These apply to every mapping.
	BatchSize          *int
	BatchWindow        *time.Duration
	MaximumConcurrency *int
	ReportFailures     *bool
	Filters            []string
}

// Apply changes a project's settings. It checks nothing; [DryRun] does that.
func (o Overrides) Apply(p *Project) {
	for _, f := range p.Functions {
		override(&f.Origin, "Timeout", &f.Timeout, o.Timeout)
		if o.ReservedConcurrency != nil {
			override(&f.Origin, "ReservedConcurrentExecutions", &f.ReservedConcurrency, &o.ReservedConcurrency)
		}
		o.Environment.apply(&f.Function)
		// A typed value may be a secret too, as in --env TOKEN=$TOKEN.
		f.HiddenEnv = append(f.HiddenEnv, slices.Sorted(maps.Keys(o.Environment.typed))...)
	}
	p.Unresolved = slices.DeleteFunc(p.Unresolved, func(v Variable) bool { return o.Environment.has(v.Name) })

	mapped, exists := map[string]bool{}, map[string]bool{}
	for _, m := range p.Mappings {
		o.applyToMapping(m)
		mapped[m.Queue] = true
	}
	for _, q := range p.Queues {
		exists[q.Name] = true
	}
	for _, q := range p.Queues {
		if !mapped[q.Name] {
			continue
		}
		o.applyToQueue(q)
		if dlq := q.DeadLetterQueue; dlq == limits.DeadLetterName(q.Name) && !exists[dlq] {
			exists[dlq], p.Queues = true, append(p.Queues, &Queue{Queue: sluice.Queue{Name: dlq}})
		}
	}
}

func (o Overrides) applyToQueue(q *Queue) {
	// The visibility timeout is set as an attribute, since the field's zero means the default.
	for name, d := range map[string]*time.Duration{"VisibilityTimeout": o.VisibilityTimeout, "MessageRetentionPeriod": o.Retention, "DelaySeconds": o.Delay} {
		if d != nil {
			q.overrideAttribute(name, strconv.Itoa(int(d.Seconds())))
		}
	}
	if o.MaxMessageSize != nil {
		q.overrideAttribute("MaximumMessageSize", strconv.Itoa(*o.MaxMessageSize))
	}
	switch overridden := override(&q.Origin, "RedrivePolicy", &q.MaxReceiveCount, o.MaxReceiveCount); {
	case overridden && q.MaxReceiveCount == 0:
		q.DeadLetterQueue = ""
	case overridden && q.DeadLetterQueue == "":
		q.DeadLetterQueue = limits.DeadLetterName(q.Name)
	}
}

func (q *Queue) overrideAttribute(name, value string) {
	q.markOverridden(name)
	q.Attributes = merged(q.Attributes, map[string]string{name: value})
}

func (o Overrides) applyToMapping(m *Mapping) {
	// Whoever overrides a timeout may want to see what a visibility timeout below it does.
	m.Misaligned = m.Misaligned || o.VisibilityTimeout != nil || o.Timeout != nil
	override(&m.Origin, "BatchSize", &m.BatchSize, o.BatchSize)
	override(&m.Origin, "MaximumBatchingWindowInSeconds", &m.BatchWindow, o.BatchWindow)
	if override(&m.Origin, "ScalingConfig", &m.MaximumConcurrency, o.MaximumConcurrency) {
		m.Pollers = nil
	}
	if o.ReportFailures != nil {
		reporting := eventsource.ReportOff
		if *o.ReportFailures {
			reporting = eventsource.ReportOn
		}
		override(&m.Origin, "FunctionResponseTypes", &m.ReportFailures, &reporting)
	}
	if o.Filters != nil {
		override(&m.Origin, "FilterCriteria", &m.Filters, &o.Filters)
	}
}

// override copies value to a setting's field unless it is nil, and reports whether it did.
func override[T any](o *Origin, setting string, field, value *T) bool {
	if value != nil {
		*field = *value
		o.markOverridden(setting)
	}
	return value != nil
}

func (o *Origin) markOverridden(setting string) {
	o.Settings = merged(o.Settings, map[string]Position{setting: {}})
}

// merged returns a new map with the entries of base and over. Those of over win.
func merged[V any](base, over map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}
