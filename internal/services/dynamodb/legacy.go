package dynamodb

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/services/dynamodb/attr"
	"github.com/sluice/sluice/internal/services/dynamodb/expr"
)

// This file turns the parameters that came before expressions into expressions.

// Condition is a test of one attribute in KeyConditions, QueryFilter, ScanFilter or
// Expected. Only Expected may use Value and Exists.
type Condition struct {
	ComparisonOperator string
	AttributeValueList []attr.Value
	Value              attr.Value `json:",omitzero"`
	Exists             *bool
}

// AttributeUpdate is a change to one attribute in AttributeUpdates.
type AttributeUpdate struct {
	Action string     // PUT, which is the default, ADD or DELETE
	Value  attr.Value `json:",omitzero"`
}

var comparisonOperators = map[string]struct {
	op           expr.Op
	fewest, most int // operands
}{
	"EQ": {expr.Equal, 1, 1}, "NE": {expr.NotEqual, 1, 1},
	"LT": {expr.Less, 1, 1}, "LE": {expr.LessOrEqual, 1, 1},
	"GT": {expr.Greater, 1, 1}, "GE": {expr.GreaterOrEqual, 1, 1},
	"NULL": {expr.AttributeNotExists, 0, 0}, "NOT_NULL": {expr.AttributeExists, 0, 0},
	"CONTAINS": {expr.Contains, 1, 1}, "NOT_CONTAINS": {expr.Contains, 1, 1},
	"BEGINS_WITH": {expr.BeginsWith, 1, 1}, "BETWEEN": {expr.Between, 2, 2}, "IN": {expr.In, 1, math.MaxInt},
}

// legacyCondition joins conditions by a ConditionalOperator. If there are none, it returns nil.
func legacyCondition(conditions map[string]Condition, operator string) (*expr.Node, error) {
	var v violations
	v.enum("conditionalOperator", operator, "OR", "AND")
	if operator != "" && len(conditions) == 0 {
		return nil, invalid("ConditionalOperator cannot be used without Filter or Expected")
	}
	if v != nil || len(conditions) == 0 {
		return nil, v.err()
	}
	joined := expr.Apply(cmp.Or(expr.Op(operator), expr.And))
	for _, name := range slices.Sorted(maps.Keys(conditions)) {
		c, err := conditions[name].asComparison(name)
		if err := cmp.Or(attr.CheckName(name), err, c.check(name)); err != nil {
			return nil, err
		}
		joined.Args = append(joined.Args, c.node(name))
	}
	return joined, nil
}

// asComparison rewrites Value and Exists as an operator and its operands.
func (c Condition) asComparison(name string) (Condition, error) {
	if c.Value.Exists() {
		if c.AttributeValueList != nil {
			return c, invalid("Value and AttributeValueList cannot be used together for Attribute: %s", name)
		}
		c.AttributeValueList = []attr.Value{c.Value}
	}
	switch absent := c.Exists != nil && !*c.Exists; {
	case c.ComparisonOperator != "" && c.Exists != nil:
		return c, invalid("Exists and ComparisonOperator cannot be used together for Attribute: %s", name)
	case c.ComparisonOperator != "":
	case c.AttributeValueList != nil && !c.Value.Exists():
		return c, invalid("AttributeValueList can only be used with a ComparisonOperator for Attribute: %s", name)
	case absent && c.Value.Exists():
		return c, invalid("Value cannot be used when Exists is false for Attribute: %s", name)
	case absent:
		c.ComparisonOperator = "NULL"
	case c.Value.Exists():
		c.ComparisonOperator = "EQ"
	case c.Exists == nil:
		return c, invalid("Value must be provided when Exists is null for Attribute: %s", name)
	default:
		return c, invalid("Value must be provided when Exists is true for Attribute: %s", name)
	}
	return c, nil
}

func (c Condition) check(name string) error {
	operator, known := comparisonOperators[c.ComparisonOperator]
	operands := c.AttributeValueList
	switch {
	case !known:
		var v violations
		v.enum(name+".member.comparisonOperator", c.ComparisonOperator, slices.Sorted(maps.Keys(comparisonOperators))...)
		return v.err()
	case len(operands) < operator.fewest || len(operands) > operator.most:
		return invalid("Invalid number of argument(s) for the %s ComparisonOperator", c.ComparisonOperator)
	}
	for _, operand := range operands {
		switch t, err := operand.Type(), operand.Check(); {
		case err != nil:
			return err
		case t != operands[0].Type():
			return invalid("AttributeValues inside AttributeValueList must be of same type")
		case !takesOperand(operator.op, t):
			return invalid("ComparisonOperator %s is not valid for %v AttributeValue type", c.ComparisonOperator, t)
		}
	}
	if operator.op == expr.Between && attr.Compare(operands[0], operands[1]) > 0 {
		return refusal("The BETWEEN condition was provided a range where the lower bound is greater than the upper bound")
	}
	return nil
}

func takesOperand(op expr.Op, t attr.Type) bool {
	switch op {
	case expr.Equal, expr.NotEqual:
		return true
	case expr.BeginsWith:
		return t == attr.S || t == attr.B
	case expr.Contains:
		return t.Ordered() || t == attr.BOOL || t == attr.NULL
	}
	return t.Ordered()
}

func (c Condition) node(name string) *expr.Node {
	n := expr.Apply(comparisonOperators[c.ComparisonOperator].op, &expr.Node{Path: expr.Attribute(name)})
	for _, operand := range c.AttributeValueList {
		n.Args = append(n.Args, &expr.Node{Value: operand})
	}
	if c.ComparisonOperator == "NOT_CONTAINS" { // an absent attribute fails this test
		return expr.Apply(expr.And, expr.Apply(expr.AttributeExists, n.Args[0]), expr.Apply(expr.Not, n))
	}
	return n
}

func legacyUpdate(updates map[string]AttributeUpdate) (expr.Update, error) {
	var actions []expr.Action
	for _, name := range slices.Sorted(maps.Keys(updates)) {
		verb, err := updates[name].verb(name)
		if err := cmp.Or(attr.CheckName(name), err); err != nil {
			return nil, err
		}
		actions = append(actions, expr.Action{Verb: verb, Path: expr.Attribute(name), Operand: &expr.Node{Value: updates[name].Value}})
	}
	return expr.NewUpdate(actions), nil
}

func (u AttributeUpdate) verb(name string) (expr.Verb, error) {
	var v violations
	v.enum("attributeUpdates."+name+".member.action", u.Action, "ADD", "PUT", "DELETE")
	switch t := u.Value.Type(); {
	case v != nil:
		return "", v.err()
	case t == attr.None && u.Action == "DELETE":
		return expr.Remove, nil
	case t == attr.None:
		return "", invalid("Only DELETE action is allowed when no attribute value is specified")
	case u.Value.Check() != nil:
		return "", u.Value.Check()
	case u.Action == "DELETE" && !t.IsSet():
		return "", invalid("DELETE action with value is not supported for the type %v", t)
	case u.Action == "ADD" && !t.IsSet() && t != attr.N && t != attr.L:
		return "", invalid("ADD action is not supported for the type %v", t)
	case u.Action == "ADD", u.Action == "DELETE":
		return expr.Verb(u.Action), nil
	}
	return expr.Set, nil
}
