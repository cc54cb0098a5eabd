package web

import (
	"net/http"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/flagvalue"
	"github.com/sluice/sluice/internal/explain/diagnose"
)

// Findings are the doctor's findings on the settings and on what has happened.
type Findings struct {
	Findings []diagnose.Finding `json:"findings"` // most serious first
	// Period is set if only the latest history was asked for.
	Period *diagnose.Period `json:"period,omitempty"`
}

// Policy is the least that each function must be allowed, for what it has done.
type Policy struct {
	Roles []diagnose.Role `json:"roles"`
}

func (s Server) findings(r *http.Request, _ none) (Findings, error) {
	if !r.URL.Query().Has("since") {
		return Findings{Findings: s.Doctor.Examiner().Findings(s.Settings())}, nil
	}
	text := r.URL.Query().Get("since")
	since, err := flagvalue.ParseDuration(text)
	if err != nil {
		return Findings{}, awserr.Invalid("since is %q; %v", text, err)
	}
	findings, period := diagnose.ExamineSince(s.Settings(), s.Journal, s.Clock.Now().Add(-since))
	return Findings{findings, &period}, nil
}

func (s Server) policy(*http.Request, none) (Policy, error) {
	return Policy{s.Doctor.Examiner().Policy(s.Settings())}, nil
}
