package web

import (
	"cmp"
	"net/http"

	"github.com/sluice/sluice/internal/diagnose"
	"github.com/sluice/sluice/internal/trace"
)

// Findings is what the doctor makes of the settings and of what has happened.
type Findings struct {
	Findings []diagnose.Finding `json:"findings"` // gravest first
}

// Policy is the least that each function must be allowed, for what it has done.
type Policy struct {
	Roles []diagnose.Role `json:"roles"`
}

func (s Server) findings(*http.Request, none) (Findings, error) {
	s.settle()
	return Findings{s.Doctor.Examiner().Findings(s.Settings())}, nil
}

func (s Server) policy(*http.Request, none) (Policy, error) {
	return Policy{s.Doctor.Examiner().Policy(s.Settings())}, nil
}

func (s Server) trace(r *http.Request, _ none) (trace.Result, error) {
	query := r.URL.Query().Get("message")
	if query == "" {
		return trace.Result{}, invalid("give a message: its id, the start of its id, or text in its body")
	}
	after, badAfter := number(r, "after", 0)
	quick, badFlag := flag(r, "quick")
	if err := cmp.Or(badAfter, badFlag); err != nil {
		return trace.Result{}, err
	}
	s.settle()
	deadline := s.Clock.Wall().Add(searchTime)
	return trace.FindSome(s.Journal, query, after, func() bool { return quick && s.Clock.Wall().After(deadline) }), nil
}

// settle brings the journal up to date: a queue records what has come due only
// when it is next looked at.
func (s Server) settle() {
	for _, q := range s.Queues.All() {
		q.Stats()
	}
}
