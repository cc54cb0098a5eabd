package cfn

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/base/arn"
)

// supplied returns the value that the user gave for key. Without one, the error
// gives the reason and says how to supply it.
func (l *loader) supplied(at Position, key, why string) (*node, error) {
	l.wanted[key] = true
	if value, ok := l.Parameters[key]; ok {
		return at.text(value), nil
	}
	how := l.Hint("give it with --parameter "+key+"=VALUE", fmt.Sprintf("give Load the parameter %q", key+"=VALUE"))
	return nil, &Error{at, why + "; " + how, true}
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
		if missing != nil {
			value = s.lookUp(n.Position, parts[1], key)
		}
		if value == nil {
			err = cmp.Or(err, missing)
		}
		return value.plain()
	})
	return n.Position.text(text), err
}

func (s *stack) pseudoParameter(at Position, name string) (value *node, ok bool) {
	if name == "AWS::NotificationARNs" {
		return at.list(), true
	}
	if text, ok := map[string]string{
		"AWS::AccountId": s.Account, "AWS::Region": s.Region, "AWS::Partition": arn.Partition(s.Region), "AWS::URLSuffix": arn.DNSSuffix(s.Region),
		"AWS::StackName": s.name, "AWS::StackId": s.arn("cloudformation", "stack/"+s.name+"/"+s.stableID("")),
	}[name]; ok {
		return at.text(text), true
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
		if err != nil {
			if found := s.lookUp(at, "ssm", fallback.plain()); found != nil {
				return s.asType(found, kind)
			}
		}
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

// asType splits the value of an SSM parameter if the template's parameter is of a list type.
func (s *stack) asType(value *node, kind string) (*node, error) {
	if strings.Contains(kind, "List") {
		return s.split(value.Position, ",", value)
	}
	return value, nil
}
