package web

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/sluice/sluice/internal/base/search"
	"github.com/sluice/sluice/internal/services/eventbridge"
)

// Rules is a page of a bus's rules, by name.
type Rules struct {
	Rules []Rule `json:"rules"`
	Next  string `json:"next,omitempty"`
}

// Rule is an EventBridge rule.
type Rule struct {
	Name        string   `json:"name"`
	Enabled     bool     `json:"enabled"`
	Description string   `json:"description,omitempty"`
	Pattern     string   `json:"pattern,omitempty"`
	Schedule    string   `json:"schedule,omitempty"`
	Targets     []string `json:"targets"` // ARNs
}

func (s Server) rules(r *http.Request, _ none) (Rules, error) {
	wanted, badPage := s.pageSize(r, "events")
	all, noBus := s.Services.Buses.Rules(s.name(r, "bus"))
	if err := cmp.Or(badPage, noBus); err != nil {
		return Rules{}, err
	}
	query, after, names := search.New(r.URL.Query().Get("contains")), r.URL.Query().Get("after"), s.ShortNames()
	found := slices.DeleteFunc(convertAll(all, ruleOf), func(rule Rule) bool {
		texts := append([]string{rule.Name, names[rule.Name], rule.Description, rule.Pattern, rule.Schedule}, rule.Targets...)
		return rule.Name <= after || !slices.ContainsFunc(texts, query.In)
	})
	if len(found) > wanted {
		return Rules{found[:wanted], found[wanted-1].Name}, nil
	}
	return Rules{Rules: found}, nil
}

func ruleOf(r *eventbridge.Rule) Rule {
	return Rule{
		Name: r.Name, Enabled: r.State != eventbridge.Disabled, Description: r.Description, Pattern: r.Pattern, Schedule: r.Schedule,
		Targets: convertAll(r.Targets, func(t eventbridge.Target) string { return t.ARN }),
	}
}
