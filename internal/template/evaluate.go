package template

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/arn"
)

// result is the remembered value of an intrinsic, or the zero result while it
// is being worked out.
type result struct {
	done  bool
	value *node
	err   error
}

// eval returns the value of n. It is lazy: the items and members of that value
// may still be intrinsics.
func (s *stack) eval(n *node) (*node, error) {
	name, argument := n.intrinsic()
	if name == "" {
		return s.resolveDynamic(n)
	}
	if r, seen := s.results[n]; r.done {
		return r.value, r.err
	} else if seen {
		return nil, n.errorf("circular reference: this %s depends on its own value", name)
	}
	s.results[n] = result{}
	value, err := s.call(n.Position, name, argument)
	if err == nil {
		value, err = s.eval(value)
	}
	s.results[n] = result{true, value, err}
	return value, err
}

// evalDeep evaluates n throughout. If fill is not nil, it gives a stand-in for
// each value that is unresolved.
func (s *stack) evalDeep(n *node, fill func(*Error) *node) (*node, error) {
	n, err := s.eval(n)
	if e := unresolved(err); e != nil && fill != nil {
		return fill(e), nil
	}
	if err != nil || n == nil {
		return nil, err
	}
	if err := s.spend(n.Position, nodeSize+len(n.text)); err != nil {
		return nil, err
	}
	deep := &node{Position: n.Position, kind: n.kind, text: n.text}
	// AWS::NoValue removes an item or a member; a null that is written stays.
	for _, item := range n.items {
		if value, err := s.evalDeep(item, fill); err != nil {
			return nil, err
		} else if value != nil || item == nil {
			deep.items = append(deep.items, value)
		}
	}
	for _, m := range n.members {
		if value, err := s.evalDeep(m.value, fill); err != nil {
			return nil, err
		} else if value != nil || m.value == nil {
			deep.set(member{m.Position, m.key, value})
		}
	}
	return deep, nil
}

// spend bounds what intrinsics produce, since each may double the last.
func (l *loader) spend(at Position, bytes int) error {
	if l.spent += bytes; l.spent > maxExpanded {
		return at.errorf("intrinsic functions expand this template past %d MiB", maxExpanded>>20)
	}
	return nil
}

// evalText evaluates a scalar. AWS::NoValue is an empty text.
func (s *stack) evalText(n *node) (string, error) {
	value, err := s.eval(n)
	if err != nil || value == nil {
		return "", err
	}
	if !value.isScalar() {
		return "", n.errorf("want text here, not %s", value.describe())
	}
	return value.text, s.spend(n.Position, nodeSize+len(value.text))
}

// evalList returns the items, not yet evaluated, of what must be a list.
func (s *stack) evalList(at Position, n *node) ([]*node, error) {
	value, err := s.eval(n)
	if err != nil {
		return nil, err
	}
	if !value.is(listKind) {
		return nil, at.errorf("want a list here, not %s", value.describe())
	}
	return value.items, nil
}

func unresolved(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok && e.Unresolved {
		return e
	}
	return nil
}

// supplied returns the value that the user gave for key. Without one, the error
// gives why and the flag.
func (l *loader) supplied(at Position, key, why string) (*node, error) {
	l.wanted[key] = true
	if value, ok := l.Parameters[key]; ok {
		return at.text(value), nil
	}
	return nil, &Error{at, fmt.Sprintf("%s; give it with --parameter %s=VALUE", why, key), true}
}

var dynamicReference = regexp.MustCompile(`\{\{resolve:(ssm|ssm-secure|secretsmanager):([^{}]+)\}\}`)

// resolveDynamic fills in references such as {{resolve:ssm:/name}}.
func (s *stack) resolveDynamic(n *node) (_ *node, err error) {
	if !n.is(textKind) || !strings.Contains(n.text, "{{resolve:") {
		return n, nil
	}
	text := dynamicReference.ReplaceAllStringFunc(n.text, func(reference string) string {
		parts := dynamicReference.FindStringSubmatch(reference)
		key := strings.TrimRight(parts[2], ":")
		if parts[1] != "secretsmanager" {
			key, _, _ = strings.Cut(key, ":") // without the version
		}
		value, missing := s.supplied(n.Position, key, key+" is kept in "+parts[1])
		err = cmp.Or(err, missing)
		return value.plain()
	})
	return n.Position.text(text), err
}

// ref is Ref if attribute is empty, and otherwise Fn::GetAtt.
func (s *stack) ref(at Position, name, attribute string) (*node, error) {
	if attribute == "" {
		if value, ok := s.pseudoParameter(at, name); ok {
			return value, nil
		}
		if declaration := s.root.get("Parameters").find(name); declaration != nil {
			return s.parameter(at, declaration)
		}
		name, attribute, _ = strings.Cut(name, ".") // SAM's Function.Alias
	}
	if r := s.resources[name]; r != nil {
		return r.attribute(at, attribute)
	}
	key := strings.TrimSuffix(name+"."+attribute, ".")
	if s.mayBeGenerated(name) {
		return s.supplied(at, key, name+" is made by a transform")
	}
	var names []string
	for _, section := range []string{"Parameters", "Resources"} {
		for m := range s.root.get(section).all() {
			names = append(names, m.key)
		}
	}
	return nil, at.errorf("%q is neither a parameter nor a resource%s", name, suggest(name, names))
}

func (s *stack) pseudoParameter(at Position, name string) (value *node, ok bool) {
	switch name {
	case "AWS::AccountId":
		return at.text(s.Account), true
	case "AWS::Region":
		return at.text(s.Region), true
	case "AWS::Partition":
		return at.text(arn.Partition(s.Region)), true
	case "AWS::StackName":
		return at.text(s.name), true
	case "AWS::StackId":
		return at.text(s.arn("cloudformation", "stack/"+s.name+"/"+s.stableID(""))), true
	case "AWS::URLSuffix":
		return at.text(s.domain()), true
	case "AWS::NotificationARNs":
		return at.list(), true
	}
	return nil, name == "AWS::NoValue"
}

func (s *stack) parameter(at Position, declaration *member) (*node, error) {
	name, kind := declaration.key, declaration.value.get("Type").plain()
	fallback := declaration.value.get("Default")
	value, err := s.supplied(at, name, "the parameter "+name+" has no default")
	switch {
	case strings.HasPrefix(kind, "AWS::SSM::Parameter::Value"): // its default is only the name of the value
		value, err = s.supplied(at, name, "the parameter "+name+" is kept in ssm")
	case err != nil && fallback != nil:
		value, err = fallback, nil
	}
	if err != nil {
		return nil, err
	}
	if !value.isScalar() {
		return nil, declaration.errorf("the Default of %s must be text, not %s", name, value.describe())
	}
	if !strings.Contains(kind, "List") {
		return at.text(value.text), checkParameter(declaration, value.text)
	}
	list := at.list()
	for item := range strings.SplitSeq(value.text, ",") {
		list.items = append(list.items, at.text(strings.TrimSpace(item)))
		err = cmp.Or(err, checkParameter(declaration, strings.TrimSpace(item)))
	}
	return list, cmp.Or(err, s.spend(at, nodeSize*len(list.items)))
}

// checkParameter applies a parameter's constraints to its value, or to one item of it.
func checkParameter(declaration *member, text string) error {
	rules, shown := declaration.value, strconv.Quote(text)
	if strings.EqualFold(rules.get("NoEcho").plain(), "true") {
		shown = "hidden"
	}
	refuse := func(format string, args ...any) error {
		return declaration.errorf("the parameter %s is %s, but must %s", declaration.key, shown, fmt.Sprintf(format, args...))
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil && strings.Contains(rules.get("Type").plain(), "Number") {
		return refuse("be a number")
	}
	if allowed := rules.get("AllowedValues"); allowed.is(listKind) &&
		!slices.ContainsFunc(allowed.items, func(n *node) bool { return n.plain() == text }) {
		return refuse("be one of %s", allowed.json())
	}
	// The pattern is Java's, so one that Go cannot compile may still be right.
	if pattern := rules.get("AllowedPattern"); pattern != nil {
		if matched, err := regexp.MatchString(`^(?:`+pattern.text+`)$`, text); err == nil && !matched {
			return refuse("match %s", pattern.text)
		}
	}
	length := float64(utf8.RuneCountInString(text))
	for _, bound := range []struct {
		key        string
		have, sign float64
	}{{"MinValue", number, -1}, {"MaxValue", number, 1}, {"MinLength", length, -1}, {"MaxLength", length, 1}} {
		if limit, err := strconv.ParseFloat(rules.get(bound.key).plain(), 64); err == nil && (bound.have-limit)*bound.sign > 0 {
			return refuse("keep to its %s of %v", bound.key, limit)
		}
	}
	return nil
}

// suggest returns a hint for an error message, if one of known is close to name.
func suggest(name string, known []string) string {
	best, least := "", min(len(name)/3, 3)+1
	for _, candidate := range known {
		if len(name) > 255 || len(candidate) > 255 {
			continue
		}
		if d := distance(strings.ToLower(name), strings.ToLower(candidate)); d < least {
			best, least = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

// distance is how many bytes must be added, removed or replaced to turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
