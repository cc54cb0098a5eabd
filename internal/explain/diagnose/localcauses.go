package diagnose

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/journal"
)

// localCause is a reason why running under sluice may have caused a failure that
// would not happen on AWS.
type localCause uint8

const (
	noLocalCause localCause = iota
	callRefused             // sluice refused a call of the handler's
	timeRejected            // another host rejected the time on sluice's clock
)

// localFailures counts a consumer's failures that have one local cause.
type localFailures struct {
	invocations int
	messages    sample
}

// refusedCalls is what has been seen of one function's calls to services and actions
// that sluice does not run. A nil *refusedCalls is a function that has made none.
type refusedCalls struct {
	count     int
	tolerated map[string]bool     // by service: an invocation has succeeded although its call was refused
	byRequest map[string][]string // the services, until the invocation ends
	// noSuccessSince is true if no invocation has succeeded since a refusal. A handler may
	// cache the error of its first call, and fail with it from then on.
	noSuccessSince bool
}

// These bound memory: a handler can name any service, and a killed invocation never ends.
const servicesKept, requestsKept = 100, 10_000

func (x *Examiner) noteRefusedCall(e *journal.Event) {
	r := x.refused[e.Function]
	if r == nil {
		r = &refusedCalls{tolerated: map[string]bool{}, byRequest: map[string][]string{}}
		x.refused[e.Function] = r
	}
	r.count++
	tolerated, known := r.tolerated[e.Detail]
	if !known && len(r.tolerated) >= servicesKept {
		return
	}
	r.tolerated[e.Detail], r.noSuccessSince = tolerated, r.noSuccessSince || !tolerated
	if len(r.byRequest) >= requestsKept {
		clear(r.byRequest)
	}
	if !slices.Contains(r.byRequest[e.RequestID], e.Detail) {
		r.byRequest[e.RequestID] = append(r.byRequest[e.RequestID], e.Detail)
	}
}

// take returns and forgets the services that were refused to an invocation.
func (r *refusedCalls) take(requestID string) []string {
	if r == nil {
		return nil
	}
	services := r.byRequest[requestID]
	delete(r.byRequest, requestID)
	return services
}

// succeeded notes that an invocation succeeded although its calls to these services were refused.
func (r *refusedCalls) succeeded(services []string) {
	if r == nil {
		return
	}
	r.noSuccessSince = false
	for _, service := range services {
		r.tolerated[service] = true
	}
}

// mayExplain reports whether a refusal may be why an invocation failed.
func (r *refusedCalls) mayExplain(services []string) bool {
	return r != nil && (r.noSuccessSince || slices.ContainsFunc(services, func(s string) bool { return !r.tolerated[s] }))
}

func (r *refusedCalls) services() string {
	return strings.Join(slices.Sorted(maps.Keys(r.tolerated)), ", ")
}

// endedRun is an invocation with the services that were refused to it.
type endedRun struct {
	*journal.Invocation
	calls    *refusedCalls
	services []string
}

// countFailure counts a run that failed, and returns its local cause, if any.
func (c *consumer) countFailure(run endedRun) localCause {
	var why localCause
	switch skew := run.Skew(); {
	case run.calls.mayExplain(run.services):
		why = callRefused
	case skew == journal.SkewRejected:
		why, c.rejectedOffset = timeRejected, run.Offset
	case skew == journal.SkewUnseen:
		c.unseenOffset = max(c.unseenOffset, run.Offset)
	}
	c.localFailures[why].invocations++
	return why
}

func (c *consumer) setLocalCause(m *message, why localCause) {
	m.localCause = why
	if why != noLocalCause {
		c.localFailures[why].messages.addOnce(m.id)
	}
}

// fix says how to forward what was refused. Mappings need sluice's own SQS and Lambda.
func (r *refusedCalls) fix() Fix {
	var flags []string
	for name := range r.tolerated {
		if service, _, _ := strings.Cut(name, ":"); service != "sqs" && service != "lambda" {
			flags = append(flags, "--forward "+quote(service+"=URL"))
		}
	}
	if len(flags) == 0 {
		return Fix{Text: "Test this part of the handler on AWS, or have it skip the call when it runs locally."}
	}
	slices.Sort(flags)
	return Fix{Text: "Run an emulator of what the handler calls, and give sluice its address.", Flag: strings.Join(slices.Compact(flags), " ")}
}

func (check *consumerCheck) serviceRefused() {
	failed, calls := check.seen.localFailures[callRefused], check.report.refused[check.function]
	if failed.invocations == 0 {
		return
	}
	check.harm(Finding{
		Code: finding.ServiceRefused, Messages: failed.messages.examples(), Detail: check.seen.failureHint(), Fix: calls.fix(),
		Summary: sentence("%s failed after sluice refused the handler's calls to %s, which it does not run; the same code might succeed on AWS.",
			prose.Count(failed.invocations, "invocation"), calls.services()),
		Evidence: []Number{
			count("failures", failed.invocations), count("calls_refused", calls.count), count("dead_lettered", check.deadByLocalCause[callRefused]),
		},
	})
}

// explainToleratedRefusals reports the functions whose refused calls caused no failure.
func (r *report) explainToleratedRefusals() {
	for _, function := range slices.Sorted(maps.Keys(r.refused)) {
		if calls := r.refused[function]; !r.has(function, finding.ServiceRefused) {
			r.add(subjectID{function: function}, Finding{
				Code: finding.ServiceRefused, Severity: finding.Advice, Evidence: []Number{count("calls_refused", calls.count)}, Fix: calls.fix(),
				Summary: sentence("sluice refused the handler's calls to %s, which it does not run, so what depends on them was not tested.", calls.services()),
			})
		}
	}
}

const realTimeFlag, tryRealTime = "--real-time", "Try sluice run --real-time, which skips no time."

func (check *consumerCheck) clockAhead() {
	failed := check.seen.localFailures[timeRejected]
	if failed.invocations == 0 {
		return
	}
	check.harm(Finding{
		Code: finding.ClockAhead, Messages: failed.messages.examples(), Detail: check.seen.failureHint(),
		Summary: sentence("%s failed with an error about the time of a signature, token or certificate, while sluice's clock was %v ahead of other hosts'.",
			prose.Count(failed.invocations, "invocation"), check.seen.rejectedOffset),
		Evidence: []Number{
			count("failures", failed.invocations), span("offset", check.seen.rejectedOffset), count("dead_lettered", check.deadByLocalCause[timeRejected]),
		},
		Fix: Fix{Text: tryRealTime + " Do not use a --data directory in which time has been skipped.", Flag: realTimeFlag},
	})
}

// addSkewWarning adds to a finding that its failures may come from skipped time which
// the handler could not see. With an offset of 0 it does nothing.
func addSkewWarning(f *Finding, offset time.Duration) {
	if offset == 0 {
		return
	}
	f.Summary = strings.TrimSuffix(f.Summary, ".") + sentence("; but the cause may be the %v that sluice skipped, which this handler's own clock does not show.", offset)
	f.Evidence = append(f.Evidence, span("offset", offset))
	f.Fix.Text = tryRealTime + " If that fails too: " + f.Fix.Text
	f.Fix.Flag = strings.TrimSpace(realTimeFlag + " " + f.Fix.Flag)
}
