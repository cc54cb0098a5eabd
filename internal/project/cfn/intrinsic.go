package cfn

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// signature is how an intrinsic is written. If it has no count of arguments, the
// intrinsic takes a single value and not a list.
type signature struct {
	least, most int
	usage       string
}

var signatures = map[string]signature{
	"Ref":                {0, 0, "Name"},
	"Condition":          {0, 0, "Name"},
	"Fn::And":            {1, 10, "[condition, condition...]"},
	"Fn::Base64":         {0, 0, "text"},
	"Fn::Cidr":           {3, 3, "[block, count, bits]"},
	"Fn::Equals":         {2, 2, "[a, b]"},
	"Fn::FindInMap":      {3, 4, "[Map, key, key]"},
	"Fn::GetAtt":         {1, 2, "Resource.Attribute"},
	"Fn::GetAZs":         {0, 0, "region"},
	"Fn::GetStackOutput": {0, 0, "{StackName: name, OutputName: name}"},
	"Fn::If":             {3, 3, "[Condition, then, else]"},
	"Fn::ImportValue":    {0, 0, "name"},
	"Fn::Join":           {2, 2, "[separator, list]"},
	"Fn::Length":         {0, 0, "list"},
	"Fn::Not":            {1, 1, "[condition]"},
	"Fn::Or":             {1, 10, "[condition, condition...]"},
	"Fn::Select":         {2, 2, "[index, list]"},
	"Fn::Split":          {2, 2, "[separator, text]"},
	"Fn::Sub":            {1, 2, "text, or [text, variables]"},
	"Fn::ToJsonString":   {0, 0, "value"},
	"Fn::Transform":      {0, 0, "macro"},
}

// call applies an intrinsic. The result may itself be an intrinsic.
func (s *stack) call(at Position, name string, argument *node) (*node, error) {
	want, known := signatures[name]
	if !known {
		return nil, at.errorf("%q is not an intrinsic function%s", name, suggest(name, slices.Sorted(maps.Keys(signatures))))
	}
	args := []*node{argument}
	if want.most > 0 && argument.is(listKind) {
		args = argument.items
	}
	if want.most > 0 && (len(args) < want.least || len(args) > want.most) {
		return nil, at.errorf("%s takes %s", name, want.usage)
	}

	switch name {
	case "Fn::And", "Fn::Or", "Fn::Not":
		return s.logic(at, name, args)
	case "Fn::Equals":
		a, errA := s.evalDeep(args[0], nil)
		b, errB := s.evalDeep(args[1], nil)
		equal := a.json() == b.json() || a.isScalar() && b.isScalar() && a.text == b.text
		return at.literal(strconv.FormatBool(equal)), cmp.Or(errA, errB)
	case "Fn::Length":
		items, err := s.evalList(at, argument)
		return at.literal(strconv.Itoa(len(items))), err
	case "Fn::ToJsonString":
		value, err := s.evalDeep(argument, nil)
		return at.text(value.json()), err
	case "Fn::Sub":
		return s.sub(at, args)
	case "Fn::GetStackOutput":
		return s.getStackOutput(at, argument)
	case "Fn::Cidr", "Fn::Transform":
		return nil, &Error{at, "sluice does not evaluate " + name + "; write the value out", true}
	}

	first, err := s.evalText(args[0])
	if err != nil {
		return nil, err
	}
	return s.callWithText(at, name, first, args[1:])
}

// callWithText applies an intrinsic whose first argument is text.
func (s *stack) callWithText(at Position, name, first string, rest []*node) (*node, error) {
	switch name {
	case "Ref":
		return s.ref(at, first, "")
	case "Condition":
		holds, err := s.condition(at, first)
		return at.literal(strconv.FormatBool(holds)), err
	case "Fn::Base64":
		return at.text(base64.StdEncoding.EncodeToString([]byte(first))), nil
	case "Fn::FindInMap":
		return s.findInMap(at, first, rest)
	case "Fn::GetAtt":
		return s.getAtt(at, first, rest)
	case "Fn::GetAZs":
		region := cmp.Or(first, s.Region)
		return at.list(at.text(region+"a"), at.text(region+"b"), at.text(region+"c")), nil
	case "Fn::If":
		holds, err := s.condition(at, first)
		if holds {
			return rest[0], err
		}
		return rest[1], err
	case "Fn::ImportValue":
		return s.importValue(at, first)
	case "Fn::Join":
		return s.join(at, first, rest[0])
	case "Fn::Select":
		items, err := s.evalList(at, rest[0])
		if i, bad := strconv.Atoi(first); bad == nil && i >= 0 && i < len(items) {
			return items[i], nil
		}
		return nil, cmp.Or[error](err, at.errorf("Fn::Select has the index %q, and a list of %d", first, len(items)))
	default: // Fn::Split
		return s.split(at, first, rest[0])
	}
}

func (s *stack) condition(at Position, name string) (bool, error) {
	definition := s.root.get("Conditions").find(name)
	if definition == nil {
		return false, at.errorf("there is no condition %q under Conditions", name)
	}
	return s.evalBool(definition.Position, definition.value)
}

// holds evaluates the Condition of a resource or an output. It is true if there is none.
func (s *stack) holds(condition *node) (bool, error) {
	if condition == nil {
		return true, nil
	}
	return s.condition(condition.Position, condition.text)
}

func (s *stack) evalBool(at Position, n *node) (bool, error) {
	text, err := s.evalText(n)
	text = strings.ToLower(text)
	if err == nil && text != "true" && text != "false" {
		err = at.errorf("want true or false here, not %.80q", text)
	}
	return text == "true", err
}

// logic evaluates a logical intrinsic. An operand may be unresolved if it would not change the result.
func (s *stack) logic(at Position, name string, operands []*node) (*node, error) {
	decisive := name == "Fn::Or"
	var unknown error
	for _, operand := range operands {
		holds, err := s.evalBool(at, operand)
		switch {
		case unresolved(err) != nil:
			unknown = cmp.Or(unknown, err)
		case err != nil:
			return nil, err
		case name == "Fn::Not":
			return at.literal(strconv.FormatBool(!holds)), nil
		case holds == decisive:
			return at.literal(strconv.FormatBool(decisive)), nil
		}
	}
	return at.literal(strconv.FormatBool(!decisive)), unknown
}

func (s *stack) getAtt(at Position, name string, rest []*node) (_ *node, err error) {
	name, attribute, _ := strings.Cut(name, ".")
	if len(rest) > 0 {
		if attribute, err = s.evalText(rest[0]); err != nil {
			return nil, err
		}
	}
	if attribute == "" {
		return nil, at.errorf("Fn::GetAtt takes an attribute too, as in %s.Arn", name)
	}
	return s.ref(at, name, attribute)
}

func (s *stack) findInMap(at Position, name string, rest []*node) (*node, error) {
	top, errTop := s.evalText(rest[0])
	second, errSecond := s.evalText(rest[1])
	if err := cmp.Or(errTop, errSecond); err != nil {
		return nil, err
	}
	if value := s.root.get("Mappings", name, top, second); value != nil {
		if value.kind == objectKind || slices.ContainsFunc(value.items, func(n *node) bool { return !n.isScalar() }) {
			return nil, value.errorf("a value under Mappings must be text or a list of it, with no intrinsic function")
		}
		return value, nil
	}
	if len(rest) == 3 && rest[2].find("DefaultValue") != nil {
		return rest[2].get("DefaultValue"), nil
	}
	// A map by region or account often has no entry for the local one.
	e := at.errorf("Mappings has nothing at %s, %s, %s; check %s", name, top, second,
		s.Hint("--region, --account and --parameter", "Options.Region and the parameters of Load"))
	e.Unresolved = s.root.get("Mappings", name) != nil
	return nil, e
}

func (s *stack) join(at Position, separator string, list *node) (*node, error) {
	items, err := s.evalList(at, list)
	var texts []string
	for _, item := range items {
		if value, err := s.eval(item); err == nil && value == nil {
			continue // AWS::NoValue
		}
		text, err := s.evalText(item)
		if err = cmp.Or(err, s.spend(at, len(separator))); err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return at.text(strings.Join(texts, separator)), err
}

func (s *stack) split(at Position, separator string, source *node) (*node, error) {
	text, err := s.evalText(source)
	if err = cmp.Or(err, s.spend(at, nodeSize*strings.Count(text, separator))); err != nil {
		return nil, err
	}
	list := at.list()
	for part := range strings.SplitSeq(text, separator) {
		list.items = append(list.items, at.text(part))
	}
	return list, nil
}

var subVariable = regexp.MustCompile(`\$\{[^}]*\}`)

func (s *stack) sub(at Position, args []*node) (*node, error) {
	if !args[0].isScalar() {
		return nil, at.errorf("Fn::Sub takes %s", signatures["Fn::Sub"].usage)
	}
	var failed error
	text := subVariable.ReplaceAllStringFunc(args[0].text, func(variable string) (text string) {
		name := strings.TrimSpace(variable[2 : len(variable)-1])
		if strings.HasPrefix(name, "!") {
			return strings.Replace(variable, "!", "", 1)
		}
		var value *node
		if own := args[len(args)-1].find(name); own != nil {
			value = own.value
		} else if failed == nil {
			value, failed = s.ref(at, name, "")
		}
		if failed == nil {
			text, failed = s.evalText(value)
		}
		return text
	})
	return at.text(text), failed
}
