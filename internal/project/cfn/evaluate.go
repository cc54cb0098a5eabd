package cfn

import (
	"errors"
	"maps"
	"strings"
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

// forgetErrors lets failed intrinsics be evaluated again, since a reference to one of SAM's
// resources fails until that is generated. It keeps the errors that [stack.expand] deferred.
func (s *stack) forgetErrors() {
	maps.DeleteFunc(s.results, func(n *node, r result) bool { return r.err != nil && n.find(transformKey) == nil })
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

// spend limits the total size of what intrinsics produce, since each can double its input.
func (l *loader) spend(at Position, bytes int) error {
	l.spent += bytes
	if l.spent > maxExpanded {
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

// ref is Ref if attribute is empty, and otherwise Fn::GetAtt.
func (s *stack) ref(at Position, name, attribute string) (*node, error) {
	if attribute == "" {
		if value, ok := s.pseudoParameter(at, name); ok {
			return value, nil
		}
		if declaration := s.root.get("Parameters").find(name); declaration != nil {
			return s.parameterValue(at, *declaration)
		}
		name, attribute, _ = strings.Cut(name, ".") // SAM's Function.Alias
	}
	switch r := s.resources[name]; {
	case r == nil:
	case r.isNestedStack():
		return r.nestedAttribute(at, attribute)
	case r.isLayer():
		return r.layerARN(at), nil
	default:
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
