package diagnose

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/explain/trace"
	"github.com/sluice/sluice/journal"
)

// batchWrites are the calls by which one invocation asked for changes.
type batchWrites struct {
	calls []*journal.Call
	size  int // of its batch
}

// repeatedWrites are the writes that a consumer made again after a batch had failed as a whole.
type repeatedWrites struct {
	certain, possible int
	messages          sample
	example           *journal.Call
}

// noteWrite keeps a call until its invocation has been answered.
func (x *Examiner) noteWrite(e *journal.Event) {
	if e.Call == nil || !e.Call.Write || e.Call.Late {
		return
	}
	if len(x.writes) >= requestsKept {
		clear(x.writes)
	}
	x.writes[e.RequestID] = append(x.writes[e.RequestID], e.Call)
}

func (x *Examiner) takeWrites(requestID string) []*journal.Call {
	calls := x.writes[requestID]
	delete(x.writes, requestID)
	return calls
}

// compareWrites takes a batch's answer and its writes. If a message is back because an
// earlier batch failed as a whole, it compares the writes of the two batches.
func (c *consumer) compareWrites(e *journal.Event, calls []*journal.Call) {
	if len(calls) == 0 { // as for most batches
		return
	}
	writes := &batchWrites{calls, len(e.Messages)}
	var earlier []*batchWrites
	var returning []string
	for i := range e.Messages {
		m := c.message(e.Messages[i].ID)
		if m.failedWrites != nil && m.runs.Repeats() > 0 {
			earlier, returning = append(earlier, m.failedWrites), append(returning, m.id)
		}
		if e.Messages[i].Failed {
			m.failedWrites = writes
		}
	}
	if c.repeatedWrites.count(slices.Compact(earlier), writes, c.queue) {
		for _, id := range returning {
			c.repeatedWrites.messages.addOnce(id)
		}
	}
}

// count adds the writes of a batch that repeat those of earlier ones, and reports whether there were any.
func (r *repeatedWrites) count(earlier []*batchWrites, again *batchWrites, queueARN string) (found bool) {
	var calls trace.RepeatedCalls
	for _, batch := range earlier {
		for _, call := range batch.calls {
			calls.Add(trace.Caller{Run: 1, BatchSize: batch.size, Queue: queueARN}, call)
		}
	}
	for _, call := range again.calls {
		switch repeat, _ := calls.Add(trace.Caller{Run: 2, BatchSize: again.size, Queue: queueARN}, call); repeat {
		case trace.WroteAgain:
			r.certain, r.example, found = r.certain+1, call, true
		case trace.MayHaveWrittenAgain:
			r.possible, r.example, found = r.possible+1, cmp.Or(r.example, call), true
		}
	}
	return found
}

func (check *consumerCheck) callsRepeated() {
	r := check.seen.repeatedWrites
	if r.example == nil {
		return
	}
	f := Finding{
		Code: finding.CallsRepeated, Severity: finding.Advice, Messages: r.messages.examples(), Detail: quoted("For example", trace.DescribeCall(r.example)),
		Summary:  sentence("A batch failed as a whole after the handler had done part of its work, and its retries made %s again.", prose.Count(r.certain, "write")),
		Evidence: []Number{count("writes_repeated", r.certain), count("possibly_repeated", r.possible)},
		Fix:      check.reportFailures(),
	}
	if r.certain == 0 {
		f.Summary = sentence("A batch failed as a whole after the handler had done part of its work, and its retries may have made %s again; "+
			"such a call does not show which message it was for.", prose.Count(r.possible, "call"))
	}
	f.Fix.Text += " To learn whether a repeat does harm, use sluice explore."
	check.report.add(check.subjectID, f)
}
