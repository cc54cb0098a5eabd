package diagnose

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/journal"
)

// call is a function's use of an IAM action on a resource.
type call struct{ function, action, resource string }

// pattern returns the resource as a policy should name it. On AWS a handler meets other
// objects than it did here, and a secret's ARN has another random ending.
func (c call) pattern() string {
	switch a, _ := arn.Parse(c.resource); {
	case a.Service == "s3" && strings.Contains(a.Resource, "/"):
		bucket, _, _ := strings.Cut(c.resource, "/")
		return bucket + "/*"
	case a.Service == "secretsmanager":
		return arn.WithoutSecretSuffix(c.resource) + arn.AnySecretSuffix
	}
	return c.resource
}

// mappingActions are what Lambda's pollers do under the function's role.
var mappingActions = []string{"sqs:DeleteMessage", "sqs:GetQueueAttributes", "sqs:ReceiveMessage"}

// Role is the least that one function must be allowed.
type Role struct {
	Function string   `json:"function"`
	Policy   Document `json:"policy"`
}

// Document is an IAM policy.
type Document struct {
	Version   string
	Statement []Statement
}

// Statement allows some actions on some resources.
type Statement struct {
	Effect   string
	Action   []string
	Resource []string
}

// Policy returns, by function, the least-privilege policy for what each did in
// events, which may be nil, and for what its mappings need.
func Policy(s Settings, events iter.Seq[journal.Event]) []Role { return examinerOf(events).Policy(s) }

// Policy is [Policy] for the events so far. It is never nil.
func (x *Examiner) Policy(s Settings) []Role {
	actions := map[string]map[string][]string{} // by function and resource
	for _, c := range x.needs(s) {
		if actions[c.function] == nil {
			actions[c.function] = map[string][]string{}
		}
		resource := c.pattern()
		actions[c.function][resource] = append(actions[c.function][resource], c.action)
	}
	roles := []Role{}
	for _, function := range slices.Sorted(maps.Keys(actions)) {
		roles = append(roles, Role{function, allow(actions[function])})
	}
	return roles
}

// needs returns every call that was made or that a mapping will make, sorted.
func (x *Examiner) needs(s Settings) []call {
	x.mu.Lock()
	calls := slices.Collect(maps.Keys(x.calls))
	mappings := slices.Collect(maps.Keys(x.consumers)) // the settings may not have them any more
	x.mu.Unlock()
	for _, m := range s.Mappings {
		mappings = append(mappings, subjectID{m.Queue, m.FunctionName, m.UUID})
	}
	for _, m := range slices.DeleteFunc(mappings, func(w subjectID) bool { return w.mapping == "" }) {
		for _, action := range mappingActions {
			calls = append(calls, call{m.function, action, m.queue})
		}
	}
	slices.SortFunc(calls, func(a, b call) int {
		return cmp.Or(cmp.Compare(a.function, b.function), cmp.Compare(a.resource, b.resource), cmp.Compare(a.action, b.action))
	})
	return slices.Compact(calls)
}

// allow returns a policy in which resources with the same actions share a statement.
func allow(actionsByResource map[string][]string) Document {
	d := Document{Version: "2012-10-17"}
	statements := map[string]int{}
	for _, resource := range slices.Sorted(maps.Keys(actionsByResource)) {
		actions := slices.Compact(slices.Sorted(slices.Values(actionsByResource[resource])))
		key := strings.Join(actions, " ")
		i, ok := statements[key]
		if !ok {
			i, statements[key] = len(d.Statement), len(d.Statement)
			d.Statement = append(d.Statement, Statement{Effect: "Allow", Action: actions})
		}
		d.Statement[i].Resource = append(d.Statement[i].Resource, resource)
	}
	return d
}
