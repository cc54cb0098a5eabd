package expr

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/services/dynamodb/attr"
)

// Verb is a clause of an update expression.
type Verb string

// The clauses.
const (
	Set    Verb = "SET"
	Remove Verb = "REMOVE"
	Add    Verb = "ADD"
	Delete Verb = "DELETE"
)

// Action is one change that an update makes.
type Action struct {
	Verb    Verb
	Path    Path
	Operand *Node // nil for Remove
}

// Update is actions whose paths are sorted and do not clash.
type Update []Action

// NewUpdate returns the update of actions whose paths do not clash.
func NewUpdate(actions []Action) Update {
	slices.SortFunc(actions, func(a, b Action) int { return comparePaths(a.Path, b.Path) })
	return actions
}

// Paths returns what u changes.
func (u Update) Paths() Projection {
	paths := make(Projection, len(u))
	for i, action := range u {
		paths[i] = action.Path
	}
	return paths
}

// OnlyRemoves reports whether u has actions, and all are REMOVE or DELETE.
func (u Update) OnlyRemoves() bool {
	return len(u) > 0 && !slices.ContainsFunc(u, func(a Action) bool { return a.Verb == Set || a.Verb == Add })
}

var (
	errBadPath   = refusal("The document path provided in the update expression is invalid for update")
	errWrongType = refusal("An operand in the update expression has an incorrect data type")
	errAbsent    = refusal("The provided expression refers to an attribute that does not exist in the item")
	errTooLarge  = refusal("Item size to update has exceeded the maximum allowed size")
)

func refusal(format string, args ...any) error { return awserr.New(awserr.Validation, format, args...) }

// Apply returns item after the update. Every operand and every list index refers
// to the item as it was before.
func (u Update) Apply(item attr.Item) (attr.Item, error) {
	values, written := make([]attr.Value, len(u)), 0
	for i, action := range u {
		var err error
		if values[i], err = action.result(item); err != nil {
			return nil, err
		}
		written += values[i].Size()
		if written > attr.MaxItemSize { // stop before more is built
			return nil, errTooLarge
		}
	}
	updated, err := edit(attr.Map(item), u.Paths(), values, 0)
	if err != nil {
		return nil, err
	}
	if updated.Fields().Size() > attr.MaxItemSize {
		return nil, errTooLarge
	}
	return updated.Fields(), updated.Fields().Check() // it may now be nested too deeply
}

// edit returns v with values[i] at paths[i]. The zero Value removes what is there.
func edit(v attr.Value, paths []Path, values []attr.Value, depth int) (attr.Value, error) {
	if len(paths) == 1 && len(paths[0]) == depth {
		return values[0], nil
	}
	var fields attr.Item
	elements := slices.Clone(v.Elements())
	for step, span := range branches(paths, depth) {
		if step.isIndex() && v.Type() != attr.L || !step.isIndex() && v.Type() != attr.M {
			return v, errBadPath
		}
		switch part, err := edit(step.in(v), paths[span[0]:span[1]], values[span[0]:span[1]], depth+1); {
		case err != nil:
			return v, err
		case !step.isIndex():
			fields = append(fields, attr.Field{Name: step.Name, Value: part})
		case step.Index < len(v.Elements()):
			elements[step.Index] = part
		default: // an index past the end appends
			elements = append(elements, part)
		}
	}
	if v.Type() == attr.L {
		return attr.List(slices.DeleteFunc(elements, func(e attr.Value) bool { return !e.Exists() })), nil
	}
	return attr.Map(v.Fields().With(fields)), nil
}

// result returns what the action leaves at its path.
func (a Action) result(item attr.Item) (attr.Value, error) {
	switch a.Verb {
	case Set:
		return a.Operand.evaluate(item)
	case Remove:
		return attr.Value{}, nil
	}
	switch current, operand := a.Path.in(item), a.Operand.Value; {
	case !current.Exists() && a.Verb == Delete:
		return current, nil
	case !current.Exists():
		return operand, nil
	case current.Type() != operand.Type():
		return current, errWrongType
	case a.Verb == Delete:
		return attr.Difference(current, operand), nil
	case current.Type() == attr.N:
		return attr.Add(current, operand)
	case current.Type() == attr.L: // only the legacy AttributeUpdates can ADD to a list
		return concatenate(current, operand)
	default:
		return attr.Union(current, operand), nil
	}
}

// evaluate returns the value of the right side of a SET.
func (n *Node) evaluate(item attr.Item) (attr.Value, error) {
	switch n.Op {
	case "":
		if v := n.operand(item); v.Exists() {
			return v, nil
		}
		return attr.Value{}, errAbsent
	case ifNotExists:
		if v := n.Args[0].operand(item); v.Exists() {
			return v, nil
		}
		return n.Args[1].evaluate(item)
	}
	a, errA := n.Args[0].evaluate(item)
	b, errB := n.Args[1].evaluate(item)
	switch err := cmp.Or(errA, errB); {
	case err != nil:
		return a, err
	case !n.Op.takes(a.Type()) || !n.Op.takes(b.Type()):
		return a, errWrongType
	case n.Op == plus:
		return attr.Add(a, b)
	case n.Op == minus:
		return attr.Subtract(a, b)
	}
	return concatenate(a, b)
}

func concatenate(a, b attr.Value) (attr.Value, error) {
	if a.Size()+b.Size() > 2*attr.MaxItemSize { // so that nested calls cannot build a huge list
		return a, errTooLarge
	}
	return attr.List(slices.Concat(a.Elements(), b.Elements())), nil
}
