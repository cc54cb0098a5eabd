// Package policy reads and evaluates IAM's policy language, as it is used in
// the policies of queues, of topics and of a function's role.
package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/arn"
)

// Decision is what a policy says of a request. Of several, the greatest wins.
type Decision int

// The decisions, weakest first.
const (
	NoMatch Decision = iota
	Allow
	Deny
)

func (d Decision) String() string { return [...]string{"NoMatch", "Allow", "Deny"}[d] }

// Request is a call to be judged.
type Request struct {
	Account  string            // the caller's account; "" if it is anonymous or a service
	Service  string            // the calling service, such as sns.amazonaws.com
	Action   string            // such as sqs:SendMessage
	Resource string            // an ARN
	Context  map[string]string // condition keys, such as aws:SourceArn, in any case
}

// Document is a parsed policy. It is safe for concurrent use.
type Document struct {
	// A role may name thousands of resources, so statements are kept by the name that
	// ends their resource. Those that may match any name are under "".
	statements map[string][]statement
	size       Size
}

// Size counts the parts of a policy, on which a service may have quotas.
type Size struct {
	Statements, Principals, Conditions int
	Bytes                              int // without insignificant white space
}

// Size returns the size of d.
func (d *Document) Size() Size { return d.size }

type statement struct {
	effect     Decision
	principals *principals // nil in an identity policy
	actions    clause      // in lower case
	resources  clause
	conditions []condition
}

// clause is an element such as Action, or its opposite, NotAction.
type clause struct {
	globs []string
	not   bool
}

type principals struct {
	accounts []string // account ids, ARNs or "*"
	services []string
	count    int
	not      bool
}

// Parse reads a policy. It refuses whatever Decide could not evaluate.
func Parse(text string) (*Document, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(text)); err != nil {
		return nil, fmt.Errorf("policy is not JSON: %w", err)
	}
	var top map[string]any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber() // an account id may be written without quotes
	if decoder.Decode(&top) != nil || top == nil {
		return nil, errors.New("policy must be a JSON object")
	}
	if err := onlyKeys(top, "Version", "Id", "Statement"); err != nil {
		return nil, fmt.Errorf("policy: %w", err)
	}
	if v, ok := top["Version"]; ok && v != "2012-10-17" && v != "2008-10-17" {
		return nil, fmt.Errorf("policy has Version %v; write 2012-10-17", v)
	}
	d := &Document{statements: map[string][]statement{}, size: Size{Bytes: compact.Len()}}
	for i, item := range asList(top["Statement"]) {
		s, err := parseStatement(item)
		if err != nil {
			return nil, fmt.Errorf("policy statement %d: %w", i+1, err)
		}
		d.add(s)
		d.size.Statements++
		d.size.Conditions += len(s.conditions)
		if s.principals != nil {
			d.size.Principals += s.principals.count
		}
	}
	return d, nil
}

// add keeps a statement once for each of its resources.
func (d *Document) add(s statement) {
	if s.resources.not {
		d.statements[""] = append(d.statements[""], s)
		return
	}
	for _, glob := range s.resources.globs {
		name := lastField(glob)
		if strings.ContainsAny(name, "*?}") { // a brace ends a variable
			name = ""
		}
		s.resources.globs = []string{glob}
		d.statements[name] = append(d.statements[name], s)
	}
}

func lastField(resource string) string { return resource[strings.LastIndexByte(resource, ':')+1:] }

func parseStatement(item any) (s statement, err error) {
	object, ok := item.(map[string]any)
	if !ok {
		return s, errors.New("must be an object")
	}
	if err := onlyKeys(object, "Sid", "Effect", "Principal", "NotPrincipal", "Action", "NotAction",
		"Resource", "NotResource", "Condition"); err != nil {
		return s, err
	}
	effect, _ := object["Effect"].(string)
	if s.effect, ok = map[string]Decision{"Allow": Allow, "Deny": Deny}[effect]; !ok {
		return s, fmt.Errorf("has Effect %v; write Allow or Deny", object["Effect"])
	}
	if s.actions, err = parseClause(object, "Action"); err != nil {
		return s, err
	}
	if len(s.actions.globs) == 0 {
		return s, errors.New("needs an Action or a NotAction")
	}
	for i, action := range s.actions.globs {
		s.actions.globs[i] = strings.ToLower(action)
	}
	var badResource, badPrincipal, badCondition error
	s.resources, badResource = parseClause(object, "Resource")
	s.principals, badPrincipal = parsePrincipals(object)
	s.conditions, badCondition = parseConditions(object["Condition"])
	return s, cmp.Or(badResource, badPrincipal, badCondition)
}

// element returns the value of name or of its opposite, whichever is there.
func element(object map[string]any, name string) (value any, not bool, err error) {
	value, opposite := object[name], object["Not"+name]
	if opposite == nil {
		return value, false, nil
	}
	if value != nil {
		return nil, false, fmt.Errorf("has both %s and Not%[1]s", name)
	}
	return opposite, true, nil
}

func parseClause(object map[string]any, name string) (clause, error) {
	value, not, err := element(object, name)
	if err != nil {
		return clause{}, err
	}
	if value == nil {
		return clause{not: true}, nil // a queue's policy need not name the queue
	}
	globs, err := asStrings(name, value)
	return clause{globs, not}, err
}

func parsePrincipals(object map[string]any) (*principals, error) {
	value, not, err := element(object, "Principal")
	if value == nil {
		return nil, err
	}
	if value == "*" {
		value = map[string]any{"AWS": "*"}
	}
	kinds, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New(`a Principal must be "*" or an object, such as {"AWS":"111122223333"}`)
	}
	if err := onlyKeys(kinds, "AWS", "Service", "Federated", "CanonicalUser"); err != nil {
		return nil, err
	}
	p := &principals{not: not}
	for kind, value := range kinds {
		names, err := asStrings("Principal "+kind, value)
		if err != nil {
			return nil, err
		}
		p.count += len(names)
		switch kind {
		case "AWS":
			p.accounts = names
		case "Service":
			p.services = names
		}
	}
	return p, nil
}

func onlyKeys(object map[string]any, known ...string) error {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if !slices.Contains(known, key) {
			return fmt.Errorf("%q is not one of %s", key, strings.Join(known, ", "))
		}
	}
	return nil
}

// asList applies IAM's rule that a list of one may be written without brackets.
func asList(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

func asStrings(name string, value any) ([]string, error) {
	var texts []string
	for _, item := range asList(value) {
		switch item.(type) {
		case string, bool, json.Number:
			texts = append(texts, fmt.Sprint(item))
		default:
			return nil, fmt.Errorf("%s must be a string or a list of strings", name)
		}
	}
	return texts, nil
}

// Decide judges r by the policy of the caller's role. It returns Deny if a
// statement denies r, and otherwise Allow if one allows it. A nil Document has
// no statements.
func (d *Document) Decide(r Request) Decision { return d.decide(r, true) }

// Grants reports whether d, as the policy of a queue or a topic, allows r. There
// a statement without a Principal applies to nobody.
func (d *Document) Grants(r Request) bool { return d.decide(r, false) == Allow }

// decide takes a statement without a Principal to mean the caller if the policy
// is the caller's own.
func (d *Document) decide(r Request, own bool) Decision {
	if d == nil {
		return NoMatch
	}
	action := strings.ToLower(r.Action)
	if strings.HasPrefix(action, "sqs:") {
		action = strings.TrimSuffix(action, "batch") // the single form's permission covers it
	}
	decision := NoMatch
	for _, s := range slices.Concat(d.statements[""], d.statements[lastField(r.Resource)]) {
		named := s.principals == nil && own || s.principals != nil && s.principals.match(r)
		if named && s.actions.match(action, r) && s.resources.match(r.Resource, r) &&
			!slices.ContainsFunc(s.conditions, func(c condition) bool { return !c.holds(r) }) {
			decision = max(decision, s.effect)
		}
	}
	return decision
}

func (c clause) match(s string, r Request) bool {
	return c.not != slices.ContainsFunc(c.globs, func(glob string) bool {
		glob, ok := r.expand(glob)
		return ok && matchGlob(glob, s)
	})
}

// match takes a role or a user to stand for its whole account, because a
// caller is known by its account alone.
func (p *principals) match(r Request) bool {
	named := slices.ContainsFunc(p.accounts, func(name string) bool {
		if a, ok := arn.Parse(name); ok {
			name = a.Account
		}
		return name == "*" || r.Account != "" && name == r.Account
	})
	return p.not != (named || r.Service != "" && slices.Contains(p.services, r.Service))
}

// matchGlob reports whether s matches glob, in which * is any run of characters
// and ? is any one. Only the latest star is ever retried.
func matchGlob(glob, s string) bool {
	pattern, text := []rune(glob), []rune(s)
	p, t, star, retry := 0, 0, -1, 0
	for t < len(text) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			star, retry = p, t
			p++
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == text[t]):
			p, t = p+1, t+1
		case star >= 0:
			retry++
			p, t = star+1, retry
		default:
			return false
		}
	}
	return strings.Trim(string(pattern[p:]), "*") == ""
}
