package project

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/explain/diagnose"
)

// Deployed is the settings of a queue that runs elsewhere, such as in production.
// A nil Deployed changes no project.
type Deployed struct {
	URL  string
	FIFO bool
	// Mappings are the queue's enabled mappings, or its disabled ones if it has no others.
	Mappings []diagnose.MappingSettings
}

// NewDeployed takes what was read from the queue at a URL. The queue must have a mapping.
func NewDeployed(url string, s diagnose.Settings) (*Deployed, error) {
	mappings, err := s.InspectedMappings()
	if err != nil {
		return nil, err
	}
	mappings = narrow(mappings, func(m diagnose.MappingSettings) bool { return !m.Disabled })
	return &Deployed{URL: url, FIFO: mappings[0].QueueSettings.FIFO, Mappings: mappings}, nil
}

// IsFIFO reports whether there is a deployed queue, and it is FIFO.
func (d *Deployed) IsFIFO() bool { return d != nil && d.FIFO }

// Apply gives the deployed settings to the one mapping of p that they belong to, and
// to its queue and its function.
func (d *Deployed) Apply(p *Project) error {
	if d == nil {
		return nil
	}
	match, err := d.match(p)
	if err != nil {
		return err
	}
	if fifo := strings.HasSuffix(match.queue.Name, ".fifo"); fifo != d.FIFO {
		return Usagef("%s is a %s queue, and the target's %s is a %s one; give --fifo=%t to keep the target's",
			d.URL, kindOfQueue(d.FIFO), match.queue.Name, kindOfQueue(fifo), fifo)
	}
	match.apply(p)
	return nil
}

func kindOfQueue(fifo bool) string {
	if fifo {
		return "FIFO"
	}
	return "standard"
}

// pairing is a project's mapping, with a deployed one that may be the same.
type pairing struct {
	queue    *Queue
	function *Function
	mapping  *Mapping
	deployed diagnose.MappingSettings
}

// match tells mappings apart by the name of their queue, and then by that of their function.
func (d *Deployed) match(p *Project) (pairing, error) {
	var pairs []pairing
	var local, deployed []string
	for _, m := range p.Mappings {
		q := find(p.Queues, func(q *Queue) bool { return q.Name == m.Queue })
		f := find(p.Functions, func(f *Function) bool { return f.Name == m.FunctionName() })
		if q == nil || f == nil {
			continue
		}
		local = append(local, q.Name+" → "+f.Name)
		for _, settings := range d.Mappings {
			pairs = append(pairs, pairing{q, f, m, settings})
		}
	}
	pairs = narrow(pairs, func(c pairing) bool { return c.queue.isDeployedAs(c.queue.Name, arn.Name(c.deployed.Queue)) })
	pairs = narrow(pairs, func(c pairing) bool { return c.function.isDeployedAs(c.function.Name, c.deployed.FunctionName) })
	switch len(pairs) {
	case 0:
		return pairing{}, Usagef("the target has no mapping to give the settings of %s; give the handler's package as the target", d.URL)
	case 1:
		return pairs[0], nil
	}
	for _, m := range d.Mappings {
		deployed = append(deployed, m.Name())
	}
	return pairing{}, Usagef("the names do not show which mapping of the target (%s) is which of %s (%s); "+
		"give the handler's package as the target, in a folder that is named after the deployed function if there are several",
		strings.Join(local, ", "), d.URL, strings.Join(deployed, ", "))
}

// isDeployedAs reports whether a resource with a local name is the one with a deployed name.
// CloudFormation names a resource STACK-LOGICALID-SUFFIX.
func (o Origin) isDeployedAs(local, deployed string) bool {
	return local == deployed || o.LogicalID != "" && strings.Contains(deployed, "-"+o.LogicalID+"-")
}

// narrow returns the items that match, or all of them if none does.
func narrow[T any](items []T, matches func(T) bool) []T {
	if !slices.ContainsFunc(items, matches) {
		return items
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !matches(item) })
}

// apply overrides the local queue, function and mapping, which are in p.
func (c pairing) apply(p *Project) {
	s, q := c.deployed, c.deployed.QueueSettings
	part := Project{Queues: p.Queues, Functions: []*Function{c.function}, Mappings: []*Mapping{c.mapping}}
	overrides := Overrides{
		VisibilityTimeout: &q.VisibilityTimeout, MaxReceiveCount: &q.Redrive.MaxReceiveCount, Delay: &q.Delay, Timeout: &s.Timeout,
		BatchSize: &s.BatchSize, BatchWindow: &s.BatchWindow, MaximumConcurrency: &s.MaximumConcurrency,
		ReportFailures: new(s.ReportFailures == eventsource.ReportOn), Filters: append([]string{}, s.Filters...),
	}
	if q.Retention > 0 { // an endpoint that is not AWS's may leave an attribute out
		overrides.Retention = &q.Retention
	}
	if q.MaximumMessageSize > 0 {
		overrides.MaxMessageSize = &q.MaximumMessageSize
	}
	overrides.Apply(&part)
	p.Queues = part.Queues // with any dead-letter queue that was added

	// Overrides cannot remove a reservation, or set pollers.
	override(&c.function.Origin, "ReservedConcurrentExecutions", &c.function.ReservedConcurrency, &s.ReservedConcurrency)
	override(&c.mapping.Origin, "ProvisionedPollerConfig", &c.mapping.Pollers, &s.Pollers)
	for _, other := range p.Mappings {
		other.Misaligned = other.Misaligned || other.Queue == c.queue.Name || other.FunctionName() == c.function.Name
	}

	if q.FIFO && strings.HasSuffix(c.queue.Name, ".fifo") {
		scope, limit := "queue", "perQueue"
		if q.DeduplicateByGroup {
			scope = "messageGroup"
		}
		if q.HighThroughput {
			limit = "perMessageGroupId"
		}
		c.queue.overrideAttribute("ContentBasedDeduplication", strconv.FormatBool(q.ContentBasedDeduplication))
		c.queue.overrideAttribute("DeduplicationScope", scope)
		c.queue.overrideAttribute("FifoThroughputLimit", limit)
	}
}

// Notes say what was read, and where a local run will differ from it.
func (d *Deployed) Notes() (notes []string) {
	if d == nil {
		return nil
	}
	for _, m := range d.Mappings {
		notes = append(notes, prose.Wrap(fmt.Sprintf("read the settings of %s: %s", m.Name(), strings.Join(facts(m), ", ")), len("note: ")))
		if m.Disabled {
			notes = append(notes, m.Name()+" is disabled there, and runs here all the same")
		}
		if m.KMSKeyARN != "" && len(m.Filters) == 0 {
			notes = append(notes, "any filters of "+m.Name()+" are encrypted, and were not read; give them with --filter")
		}
		if reserved := m.ReservedConcurrency; reserved != nil && *reserved == 0 {
			notes = append(notes, m.FunctionName+" has a reserved concurrency of 0, which throttles every invocation; --reserved-concurrency overrides that")
		}
	}
	return notes
}

// facts lists a mapping's settings, leaving out those that are off.
func facts(m diagnose.MappingSettings) (all []string) {
	add := func(on bool, fact string) {
		if on {
			all = append(all, fact)
		}
	}
	q := m.QueueSettings
	add(q.FIFO, "FIFO")
	add(true, "visibility "+prose.Duration(q.VisibilityTimeout))
	add(q.Delay > 0, "delay "+prose.Duration(q.Delay))
	add(q.Retention > 0, "retention "+prose.Duration(q.Retention))
	add(q.Redrive.MaxReceiveCount > 0, fmt.Sprint("max-receive ", q.Redrive.MaxReceiveCount))
	add(q.Redrive.MaxReceiveCount == 0, "no dead-letter queue")
	add(true, "timeout "+prose.Duration(m.Timeout))
	add(true, fmt.Sprint("batch-size ", m.BatchSize))
	add(m.BatchWindow > 0, "batch-window "+prose.Duration(m.BatchWindow))
	add(m.ReportFailures == eventsource.ReportOn, "report-failures on")
	add(m.ReportFailures != eventsource.ReportOn, "report-failures off")
	add(len(m.Filters) > 0, prose.Count(len(m.Filters), "filter"))
	add(m.MaximumConcurrency > 0, fmt.Sprint("max-concurrency ", m.MaximumConcurrency))
	add(m.Pollers != nil, "provisioned pollers")
	if m.ReservedConcurrency != nil {
		add(true, fmt.Sprint("reserved-concurrency ", *m.ReservedConcurrency))
	}
	return all
}
