package diagnose

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/policy"
	"github.com/sluice/sluice/internal/base/prose"
)

// checkPermissions compares calls, which are sorted by function, with each function's role.
func (r *report) checkPermissions(calls []call) {
	for len(calls) > 0 {
		n := 1
		for n < len(calls) && calls[n].function == calls[0].function {
			n++
		}
		if f := r.functions[calls[0].function]; f != nil && f.Policy != nil {
			r.checkRole(f, calls[:n])
		}
		calls = calls[n:]
	}
}

func (r *report) checkRole(f *Function, calls []call) {
	missing := map[string][]string{}
	var refused []string
	denials := 0
	for _, c := range calls {
		resource, _ := arn.Parse(c.resource)
		decision := f.Policy.Decide(policy.Request{Account: resource.Account, Action: c.action, Resource: c.resource})
		if decision == policy.Allow || slices.Contains(missing[c.pattern()], c.action) {
			continue
		}
		if decision == policy.Deny {
			denials++
		}
		missing[c.pattern()] = append(missing[c.pattern()], c.action)
		refused = append(refused, c.action+" on "+plain.Line(arn.Short(c.resource), prose.Width))
	}
	if len(refused) == 0 {
		return
	}
	const shown = 3
	list := strings.Join(refused[:min(len(refused), shown)], ", ")
	if len(refused) > shown {
		list += " and " + prose.Count(len(refused)-shown, "other call")
	}
	r.add(subjectID{function: f.Name}, Finding{
		Code: finding.MissingPermission, Severity: finding.Risk, Fix: f.grant(r.region, allow(missing), denials > 0),
		Summary:  fmt.Sprintf("The function's role does not allow %s, which works here and will fail on AWS.", list),
		Evidence: []Number{count("calls_refused", len(refused)), count("explicitly_denied", denials)},
	})
}

func (f *Function) grant(region string, d Document, denied bool) Fix {
	text, _ := json.Marshal(d) // it holds only strings
	fix := Fix{Text: "Add this policy to the role, in the template.", Setting: "Policies", Value: string(text)}
	if denied {
		fix.Text = "Remove the statement that denies it, since a Deny beats any Allow. " + fix.Text
	}
	role := `"$ROLE"`
	if f.Role != "" {
		role = quote(path.Base(f.Role))
	}
	fix.Command = aws(region, "iam", "put-role-policy", "--policy-name", f.Name+"-calls", "--policy-document", fix.Value) + " --role-name " + role
	return fix
}
