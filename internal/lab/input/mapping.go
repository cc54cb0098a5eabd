package input

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/lab"
	"github.com/sluice/sluice/internal/lab/report"
	"github.com/sluice/sluice/internal/project"
)

// assumedGroups stands in for the number of a FIFO queue's groups, which no setting or metric gives.
const assumedGroups = 100

// candidate is a mapping whose settings the lab may take.
type candidate struct {
	diagnose.MappingSettings
	// names are what --mapping may call it. The first two are its queue's and its function's.
	names []string
	// bare says that the target is only code, so sluice has made up the mapping.
	bare bool
	// standIn says that its queue is declared elsewhere, so that the queue's settings are made up.
	standIn bool
}

func (c candidate) label() string { return c.names[0] + " → " + c.names[1] }

// UseProjects takes today's settings from a mapping of the projects, which were loaded
// from paths. Name chooses the mapping if there are several. The loaders' notes go to warnings.
func (r *Request) UseProjects(paths []string, projects []*project.Project, region, account, name string, warnings io.Writer) error {
	server, err := project.DryRun(region, account, projects...)
	if err != nil {
		return err
	}
	defer server.Close()
	// The server has filled in the defaults of what the projects leave out.
	applied := diagnose.Snapshot(diagnose.Services{
		Region: region, Queues: server.Queues(), Topics: server.Topics(), Functions: server.Functions(), Mappings: server.Mappings(),
	}).MappingSettings()
	var candidates []candidate
	for _, p := range projects {
		for _, note := range p.Notes { // one may be of a setting that was ignored
			fmt.Fprintln(warnings, "note:", plain.Text(note.String()))
		}
		for _, declared := range p.Mappings {
			i := slices.IndexFunc(applied, func(m diagnose.MappingSettings) bool {
				return arn.Name(m.Queue) == declared.Queue && strings.HasSuffix(m.Function, ":function:"+declared.Function)
			})
			if i >= 0 {
				candidates = append(candidates, candidateOf(p, declared, applied[i]))
			}
		}
	}
	where := strings.Join(paths, ", ")
	c, err := choose(candidates, name, where)
	if err == nil {
		err = r.use(c, where)
	}
	if err == nil {
		r.assumeWorkload()
	}
	return err
}

func candidateOf(p *project.Project, declared *project.Mapping, applied diagnose.MappingSettings) candidate {
	f, queueID := p.Function(declared.FunctionName()), ""
	if i := slices.IndexFunc(p.Queues, func(q *project.Queue) bool { return q.Name == declared.Queue }); i >= 0 {
		queueID = p.Queues[i].LogicalID
	}
	applied.Disabled = applied.Disabled && !declared.AwaitsCode
	if applied.ReportFailures == eventsource.ReportIfPresent && f.ListsFailures != nil && f.ListsFailures() != (project.Position{}) {
		applied.ReportFailures = eventsource.ReportOn
	}
	names := []string{cmp.Or(queueID, declared.Queue), cmp.Or(f.LogicalID, f.Name), declared.Queue, f.Name, declared.Function, declared.LogicalID}
	bare := len(p.Files) == 0
	return candidate{applied, names, bare, !bare && queueID == ""}
}

// choose returns the only candidate, or the one that has a name: that of its queue,
// of its function or of itself, or QUEUE=FUNCTION.
func choose(candidates []candidate, name, where string) (candidate, error) {
	if len(candidates) == 0 {
		return candidate{}, project.Usagef("%s has no mapping of a queue to a function, so there are no settings to take; give them as flags", where)
	}
	var all []string
	for _, c := range candidates {
		all = append(all, c.names[0]+"="+c.names[1])
	}
	if name != "" {
		first, second, isPair := strings.Cut(name, "=")
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool {
			return !slices.Contains(c.names, first) || isPair && !slices.Contains(c.names, second)
		})
	}
	advice := "give --mapping with the name of a queue or a function, or one of " + strings.Join(all, ", ")
	switch {
	case len(candidates) == 1:
		return candidates[0], nil
	case name == "":
		return candidate{}, project.Usagef("%s has %s; %s", where, prose.Count(len(candidates), "mapping"), advice)
	}
	return candidate{}, project.Usagef("%q names %s of %s; %s", name, prose.Count(len(candidates), "mapping"), where, advice)
}

// use makes a mapping's settings today's.
func (r *Request) use(c candidate, where string) error {
	seconds := func(d time.Duration) int { return int(d / time.Second) }
	q := c.QueueSettings
	r.Source = &report.Source{Name: c.label() + " in " + where, Measured: []string{}, Assumed: []string{}, Given: []string{}, Caveats: []string{}}
	r.today = &lab.Settings{
		lab.Visibility: seconds(q.VisibilityTimeout), lab.Timeout: seconds(c.Timeout), lab.MaxReceive: q.Redrive.MaxReceiveCount,
		lab.BatchSize: c.BatchSize, lab.BatchWindow: seconds(c.BatchWindow), lab.MaxConcurrency: c.MaximumConcurrency,
	}
	if c.ReportFailures == eventsource.ReportOn {
		r.today[lab.ReportFailures] = 1
	}
	if beats := r.Sweep[lab.Heartbeat].Values; len(beats) == 1 { // a heartbeat is in the handler's code, so only the flag can give it
		r.today[lab.Heartbeat] = beats[0]
	}
	switch reserved := c.ReservedConcurrency; {
	case reserved == nil:
	case *reserved > 0:
		r.today[lab.ReservedConcurrency] = *reserved
	case !r.has("reserved-concurrency"):
		return project.Usagef("%s has a reserved concurrency of 0, so every invocation is throttled and there is nothing to simulate; "+
			"give --reserved-concurrency with the value that it will have, or none", c.FunctionName)
	default:
		r.today[lab.ReservedConcurrency] = r.Sweep[lab.ReservedConcurrency].Values[0]
		r.caveat("%s has a reserved concurrency of 0, so nothing runs today. Today's figures are for %s.",
			c.FunctionName, r.today.Describe([]lab.Setting{lab.ReservedConcurrency}))
	}
	switch groups := r.Groups.Value; {
	case q.FIFO && !r.has("groups"):
		r.Groups.Value = assumedGroups
		r.assumed("The queue has %d message groups (--groups).", assumedGroups)
		r.caveat("The number of groups limits a FIFO queue's concurrency, and it is a guess. Give --groups.")
	case q.FIFO && groups == 0:
		return project.Usagef("%s is a FIFO queue; give --groups 1 or more", c.names[0])
	case !q.FIFO && groups > 0:
		return project.Usagef("--groups makes the queue FIFO, and %s is a standard one; leave it out", c.names[0])
	}
	r.noteUnsimulated(c)
	return nil
}

// noteUnsimulated says which of a mapping's settings the lab has no model for.
func (r *Request) noteUnsimulated(c candidate) {
	q := c.QueueSettings
	if c.bare {
		r.caveat("The target declares no settings, so today's are those that sluice run gives it. Name the project that deploys it for the real ones.")
	}
	if c.standIn {
		r.caveat("The project does not declare the queue, so today's visibility timeout and redrive policy are not its real ones. Use --queue-url to read them.")
	}
	if c.Disabled {
		r.caveat("The mapping is disabled. It is simulated as if it were enabled.")
	}
	if len(c.Filters) > 0 || c.KMSKeyARN != "" {
		r.assumed("Every message passes the mapping's filters.")
	}
	if c.Pollers != nil {
		r.caveat("The mapping has provisioned pollers, which scale faster than the simulated one.")
	}
	if q.Delay > 0 {
		r.assumed("The times to success leave out the queue's delay of %s.", prose.Duration(q.Delay))
	}
	if usual := limits.Retention.Default; q.Retention > 0 && q.Retention < usual {
		r.caveat("The queue drops a message after %s, and the simulated one after %s. Check that the time to success is well below that.",
			prose.Duration(q.Retention), prose.Duration(usual))
	}
}

// assumeWorkload says which parts of the workload are the lab's defaults, since a project has none.
func (r *Request) assumeWorkload() {
	var missing []string
	if r.needsRate() {
		r.assumed("Messages arrive at %v (--rate).", &r.Rate)
		missing = append(missing, "--rate")
	}
	if !r.has("duration") {
		r.assumed("The handler takes %v (--duration).", r.Duration.Known)
		missing = append(missing, "--duration")
	}
	if missing != nil {
		r.caveat("A project does not say what its traffic is, so the workload has the lab's defaults. Give %s, or use --queue-url to measure it.",
			strings.Join(missing, " and "))
	}
	if !r.has("failure-rate") {
		r.assumed("No attempt fails by chance (--failure-rate).")
	}
	r.finishSource()
}

// needsRate reports whether the rate is still to be found. A backlog has none.
func (r *Request) needsRate() bool { return !r.has("rate") && r.Burst.Value < r.Messages.Value }

// finishSource adds what neither a project nor a metric says, and lists what the user gave.
func (r *Request) finishSource() {
	if !r.has("poison-rate") {
		r.assumed("No message is poison (--poison-rate).")
	}
	if !r.has("heartbeat") {
		r.assumed("The handler does not extend visibility (--heartbeat).")
	}
	for _, f := range r.Flags {
		if r.has(f.Name) && f.Name != "show" {
			r.Source.Given = append(r.Source.Given, f.Name)
		}
	}
}

func (r *Request) measured(format string, args ...any) {
	r.Source.Measured = append(r.Source.Measured, fmt.Sprintf(format, args...))
}

func (r *Request) assumed(format string, args ...any) {
	r.Source.Assumed = append(r.Source.Assumed, fmt.Sprintf(format, args...))
}

func (r *Request) caveat(format string, args ...any) {
	r.Source.Caveats = append(r.Source.Caveats, fmt.Sprintf(format, args...))
}
