package web

import (
	"net/http"
	"slices"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/journal"
)

func (s Server) send(r *http.Request, request intake.Request) (intake.Sent, error) {
	sender := intake.Sender{Queues: s.Queues, Topics: s.Topics, Mappings: s.Mappings.List(), Services: s.Services, Resolve: s.Resolve}
	_, before := s.Journal.Span()
	sent, err := sender.Send(r.Context(), request)
	if to, _ := arn.Parse(sent.To); err == nil && to.Service != "sqs" {
		sent.AddRefusals(s.refusalsOf(sent, before)...)
	}
	return sent, err
}

// refusalsOf finds the targets that refused what a topic, a bus or a bucket passed on. As on
// AWS, those services do not tell the sender, so only the journal's events after a Seq have it.
func (s Server) refusalsOf(sent intake.Sent, after uint64) (refusals []intake.Refusal) {
	ids := slices.Sorted(slices.Values(sent.IDs))
	for e := range s.Journal.Matching(after, journal.WithText(string(journal.DeliveryDenied))) {
		if e.Kind != journal.DeliveryDenied {
			continue
		}
		refusal := intake.Refusal{By: e.Queue, Reason: e.Detail}
		for _, m := range e.Messages {
			// A bucket gives its notifications ids of their own.
			if _, ours := slices.BinarySearch(ids, m.ID); ours || sent.Key != "" && e.Target == sent.To {
				refusal.Messages++
			}
		}
		if refusal.Messages > 0 {
			refusals = append(refusals, refusal)
		}
	}
	return refusals
}
