package diagnose

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/explain/trace"
	"github.com/sluice/sluice/journal"
)

// lateCalls is what has been seen of one function's calls that came after their invocation had ended.
type lateCalls struct {
	count, writes int
	last          *journal.Call
}

func (x *Examiner) noteLateCall(e *journal.Event) {
	if e.Call == nil || !e.Call.Late {
		return
	}
	late := cmp.Or(x.late[e.Function], new(lateCalls))
	x.late[e.Function] = late
	late.count, late.last = late.count+1, e.Call
	if e.Call.Write {
		late.writes++
	}
}

// explainLateCalls reports each function that has made a late call. The caller holds x.mu.
func (r *report) explainLateCalls(x *Examiner) {
	for _, function := range slices.Sorted(maps.Keys(x.late)) {
		late := x.late[function]
		r.add(subjectID{function: function}, Finding{
			Code: finding.CallAfterInvocation, Severity: finding.Risk, Detail: quoted("Last call", trace.DescribeCall(late.last)),
			Summary: sentence("The handler made %s after its invocation had ended; Lambda freezes or stops the process by then, so on AWS such a call comes late or never.",
				prose.Count(late.count, "call")),
			Evidence: []Number{count("calls", late.count), count("writes", late.writes)},
			Fix:      Fix{Text: "Wait for every goroutine, promise or thread before the handler returns, and stop them at its deadline."},
		})
	}
}
