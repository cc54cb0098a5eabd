package diagnose

import (
	"slices"
	"time"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/base/prose"
)

// explainMissed reports history that was never read, so that an empty list of
// findings is not taken to cover it. The caller holds x.mu.
func (r *report) explainMissed(x *Examiner) {
	if x.missed == 0 {
		return
	}
	r.add(subjectID{}, Finding{
		Code: finding.NotExamined, Severity: finding.Advice, Evidence: []Number{count("events", x.missed)},
		Summary: sentence("%s from before %s had left the journal before the doctor read it, so any problem from that time has no finding.",
			prose.Count(x.missed, "event"), x.missedBefore.Format(time.DateTime+" MST")),
		Fix: Fix{Text: "To examine all of a long run, run sluice doctor, without --since, before you stop its server. A new data directory starts with no history."},
	})
}

// checkUnreadable reports a remote queue whose mappings or functions could not be read.
func (r *report) checkUnreadable(q *Queue, all []eventsource.Mapping) {
	mappings := slices.DeleteFunc(slices.Clone(all), func(m eventsource.Mapping) bool { return m.Queue != q.ARN })
	if len(mappings) == 0 {
		r.add(subjectID{queue: q.ARN}, Finding{
			Code: finding.NotExamined, Severity: finding.Advice, Evidence: []Number{count("mappings", 0), span("visibility", q.VisibilityTimeout)},
			Summary: "No mapping of this queue can be seen, so its visibility timeout was not compared with what its consumer needs.",
			Fix: Fix{Text: sentence("If a function reads the queue, use credentials of the function's account: Lambda lists only the caller's own mappings in %s. "+
				"For any other consumer, make sure that it deletes a message within %v.", regionOf(q.ARN), q.VisibilityTimeout)},
		})
	}
	for i := range mappings {
		if s := r.subjectOf(&mappings[i]); s.f == nil {
			r.add(s.subjectID, Finding{
				Code: finding.NotExamined, Severity: finding.Advice, Evidence: []Number{count("mappings", len(mappings))},
				Summary: sentence("The mapping's function %s was not found, so the queue's settings were not compared with it.", s.m.Function),
				Fix:     Fix{Text: "Create the function or its alias again, or delete the mapping."},
			})
		}
	}
}
