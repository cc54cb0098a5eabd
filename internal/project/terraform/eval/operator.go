package eval

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

func (s *scope) conditional(e *hclsyntax.ConditionalExpr) *Value {
	condition := s.eval(e.Condition).require(kindBool)
	switch {
	case condition.kind == kindUnknown:
		// The condition does not matter if both results are the same.
		yes := s.eval(e.TrueResult)
		if same := s.config.equal(yes.at, yes, s.eval(e.FalseResult), 0); same.kind == kindBool && same.primitive.True() {
			return yes
		}
		return condition.undecided()
	case condition.kind == kindInvalid:
		return condition
	case condition.primitive.True():
		return s.eval(e.TrueResult).inherit(condition)
	}
	return s.eval(e.FalseResult).inherit(condition)
}

func (s *scope) binary(e *hclsyntax.BinaryOpExpr) *Value {
	at := s.at(e.Range())
	left := s.eval(e.LHS)
	switch e.Op {
	case hclsyntax.OpLogicalAnd, hclsyntax.OpLogicalOr:
		// Either side can decide the result, even if the other is unknown.
		decides := func(v *Value) bool {
			return v.kind == kindBool && v.primitive.True() == (e.Op == hclsyntax.OpLogicalOr)
		}
		left = left.require(kindBool)
		if decides(left) || left.kind == kindInvalid {
			return left
		}
		right := s.eval(e.RHS).require(kindBool)
		if decides(right) {
			return right
		}
		return operate(at, e.Op, left, right)
	case hclsyntax.OpEqual:
		return s.config.equal(at, left, s.eval(e.RHS), 0)
	case hclsyntax.OpNotEqual:
		return operate(at, hclsyntax.OpLogicalNot, s.config.equal(at, left, s.eval(e.RHS), 0))
	}
	return operate(at, e.Op, left, s.eval(e.RHS))
}

// operate applies an arithmetic, ordering or logical operator.
func operate(at Position, op *hclsyntax.Operation, operands ...*Value) *Value {
	k := kindNumber
	if op.Impl.Params()[0].Type == cty.Bool {
		k = kindBool
	}
	args := make([]cty.Value, len(operands))
	for i, operand := range operands {
		if operands[i] = operand.require(k); operands[i].kind.failed() {
			return operands[i].undecided()
		}
		args[i] = operands[i].primitive
	}
	result, err := op.Impl.Call(args)
	if err != nil {
		return invalid(at, "the result is not a number")
	}
	return fromCty(at, result).inherit(operands...).force()
}

// equal returns a == b, which is unknown if it depends on what is not known.
func (c *Config) equal(at Position, a, b *Value, depth int) *Value {
	a, b = a.force(), b.force()
	answer := func(same bool) *Value { return boolean(at, same).inherit(a, b).force() }
	if over := c.budget.spend(at, 1, 0); over != nil {
		return over
	}
	if b.kind == kindInvalid || a.kind != kindInvalid && b.Unknown() != nil {
		a, b = b, a
	}
	switch {
	case a.kind == kindInvalid:
		return a
	case depth > maxNesting:
		return tooLarge(at)
	case a.Unknown() != nil:
		if same, ok := equalUnknown(a, b); ok {
			return answer(same)
		}
		return a.undecided()
	case a.untyped && b.kind != kindString && b.kind != kindNull:
		return c.equal(at, a.collection(), b, depth+1)
	case b.untyped && a.kind != kindString && a.kind != kindNull:
		return c.equal(at, a, b.collection(), depth+1)
	case a.kind != b.kind || len(a.items) != len(b.items) || !slices.Equal(sortedKeys(a.fields), sortedKeys(b.fields)):
		return answer(false)
	case a.kind.primitive():
		return answer(a.primitive.Equals(b.primitive).True())
	}
	others := b.elements()
	for i, element := range a.elements() {
		if same := c.equal(at, element, others[i], depth+1); same.kind.failed() || same.primitive.False() {
			return same
		}
	}
	return answer(true)
}

// equalUnknown compares a value that is at least partly unknown with another, if
// the result is the same whatever the unknown part turns out to be.
func equalUnknown(a, b *Value) (same, ok bool) {
	deployed := a.outside != nil
	a, b = a.withStandIn(), b.withStandIn()
	if b.kind == kindNull {
		return false, a.kind != kindUnknown // what has a stand-in is taken to have a value
	}
	if a.kind != kindString || b.kind != kindString {
		return false, false
	}
	other := b.primitive.AsString()
	if len(b.assumed) > 0 {
		return true, a.primitive.AsString() == other
	}
	lacks := func(part string) bool { return !strings.Contains(other, part) }
	return false, deployed && other == "" || slices.ContainsFunc(a.knownParts(), lacks)
}
