// Package diagnose explains why messages ran twice, were lost or reached a
// dead-letter queue, and names the setting that fixes it.
//
// It is a pure function from [Settings] and journal events to findings. Only
// [Snapshot] reads anything live.
package diagnose

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/journal"
)

// Examine returns the findings on settings and on events, which may be nil.
func Examine(s Settings, events iter.Seq[journal.Event]) []Finding {
	return examinerOf(events).Findings(s)
}

// Examiner is [Examine] one event at a time. Subscribed to a journal, it misses
// nothing that the journal drops. It remembers a message only from its first
// receive until it leaves its queue.
//
// The zero Examiner is ready, and it is safe for concurrent use.
type Examiner struct {
	mu        sync.Mutex         // guards the fields below
	sources   map[string]*source // by ARN; "" has the invocations that no mapping made
	consumers map[subjectID]*consumer
	latest    *consumer // of the last event, and so probably of the next
	calls     map[call]bool
	refused   map[string]*refusedCalls   // by function
	late      map[string]*lateCalls      // by function
	writes    map[string][]*journal.Call // by the request id of an invocation that has no answer yet
	deletions int                        // how many queues have been deleted

	missed       int // events that the journal dropped before they were read
	missedBefore time.Time
}

func examinerOf(events iter.Seq[journal.Event]) *Examiner {
	x := new(Examiner)
	if events != nil {
		for e := range events {
			x.Observe(e)
		}
	}
	return x
}

// severities are in order, most serious first.
var severities = []finding.Severity{finding.Harm, finding.Risk, finding.Advice}

// Findings returns what is wrong so far, most serious first. It is never nil.
func (x *Examiner) Findings(s Settings) []Finding {
	r := report{
		catalog: catalogOf(s), findings: []Finding{}, added: map[findingKey]bool{},
		throttles: map[string]int{}, heartbeats: map[subjectID]int{}, filtered: map[subjectID]sample{},
	}
	x.mu.Lock()
	r.explain(x)
	r.explainLateCalls(x)
	r.explainMissed(x)
	queueARNs := slices.Collect(maps.Keys(x.sources))
	x.mu.Unlock()
	r.checkSettings(s) // after explain, so that it can skip what is already reported as harm
	r.checkPermissions(x.needs(s))
	r.checkCode(s)
	r.locate(s)
	labels := Labels(slices.Concat(queueARNs, slices.Collect(maps.Keys(r.queues)), slices.Collect(maps.Keys(r.ofQueue))))
	for i, f := range r.findings {
		r.findings[i].Label = labels[f.ARN]
	}
	slices.SortStableFunc(r.findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(severities, a.Severity), slices.Index(severities, b.Severity))
	})
	return r.findings
}

// report gathers findings.
type report struct {
	catalog
	findings   []Finding
	added      map[findingKey]bool
	throttles  map[string]int // by function
	heartbeats map[subjectID]int
	filtered   map[subjectID]sample
	refused    map[string]*refusedCalls // the examiner's own, so read only under its lock
}

// findingKey is a code with the ARN of a queue or the name of a function.
type findingKey struct {
	code     finding.Code
	resource string
}

func (r *report) add(about subjectID, f Finding) {
	f.Queue, f.ARN, f.Function, f.Mapping = arn.Name(about.queue), about.queue, about.function, about.mapping
	r.findings = append(r.findings, f)
	r.added[findingKey{f.Code, about.queue}], r.added[findingKey{f.Code, about.function}] = true, true
}

// has reports whether a queue or a function already has a finding with one of codes.
func (r *report) has(resource string, codes ...finding.Code) bool {
	return slices.ContainsFunc(codes, func(c finding.Code) bool { return r.added[findingKey{c, resource}] })
}
