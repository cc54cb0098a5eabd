package expr

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/services/dynamodb/attr"
)

// This file has the faults that AWS finds in an expression before it reads any item.

var functions = map[Op]struct {
	operands  int
	needsPath bool // as its first operand
	inUpdate  bool // it belongs in an update, and not in a condition
}{
	AttributeExists:    {operands: 1, needsPath: true},
	AttributeNotExists: {operands: 1, needsPath: true},
	attributeType:      {operands: 2},
	BeginsWith:         {operands: 2},
	Contains:           {operands: 2},
	size:               {operands: 1},
	ifNotExists:        {operands: 2, needsPath: true, inUpdate: true},
	listAppend:         {operands: 2, inUpdate: true},
}

// call returns the node for a function, once it is checked.
func (p *Parser) call(op Op, args []*Node) *Node {
	switch f, known := functions[op]; {
	case !known:
		p.complain("Invalid function name; function: %s", op)
		op = Contains // this fits the grammar anywhere, so no syntax error follows
	case p.inUpdate && !f.inUpdate:
		p.complain("The function is not allowed in an update expression; function: %s", op)
	case !p.inUpdate && f.inUpdate:
		p.complain("The function is not allowed in a condition expression; function: %s", op)
	case len(args) != f.operands:
		p.complain("Incorrect number of operands for operator or function; operator or function: %s, number of operands: %d", op, len(args))
	case f.needsPath && args[0].Path == nil:
		p.complain("Operator or function requires a document path; operator or function: %s", op)
	case op == attributeType && args[1].Path != nil:
		p.complain(wrongOperand, op, "{NS,SS,L,BS,N,M,B,BOOL,NULL,S}") // a path could have any type
	case op == listAppend && (args[0].Op == op || args[1].Op == op):
		p.complain(misplacedFunction, op)
	default:
		return p.apply(op, args...)
	}
	return Apply(op, args...)
}

// takes reports whether an operand of op may have type t.
func (op Op) takes(t attr.Type) bool {
	switch op {
	case Less, LessOrEqual, Greater, GreaterOrEqual, Between:
		return t.Ordered()
	case BeginsWith:
		return t == attr.S || t == attr.B
	case size:
		return t != attr.N && t != attr.BOOL && t != attr.NULL
	case plus, minus:
		return t == attr.N
	case listAppend:
		return t == attr.L
	}
	return true
}

const wrongOperand = "Incorrect operand type for operator or function; operator or function: %s, operand type: %v"

// apply returns the node for an operator, once its operands are checked.
func (p *Parser) apply(op Op, args ...*Node) *Node {
	p.operators++
	n := Apply(op, args...)
	for i, arg := range args {
		t := arg.Value.Type()
		if arg.Op == size {
			t = attr.N
		}
		if t != attr.None && (!op.takes(t) || op == attributeType && i == 1 && t != attr.S) {
			p.complain(wrongOperand, op, t)
		}
		if i > 0 && n.isCondition() && arg.Path != nil && slices.Equal(arg.Path, args[0].Path) {
			p.complain("The first operand must be distinct from the remaining operands for this operator or function; "+
				"operator: %s, first operand: %v", op, arg.Path)
		}
	}
	switch last := args[len(args)-1].Value; {
	case op == In && len(args)-1 > maxInOperands:
		p.complain("The IN operator is provided with too many operands; number of operands: %d", len(args)-1)
	case op == attributeType && last.Exists() && attr.TypeNamed(last.Text()) == attr.None:
		p.complain("Invalid attribute type name found; type: %s, valid types: {B,NULL,SS,BOOL,L,BS,N,NS,S,M}", last.Text())
	case op == Between && last.Exists() && args[1].Value.Exists():
		p.checkBounds(args[1].Value, last)
	}
	return n
}

func (p *Parser) checkBounds(low, high attr.Value) {
	var rule string
	switch {
	case low.Type() != high.Type():
		rule = "same data type for lower and upper bounds"
	case test(Greater, low, high):
		rule = "upper bound to be greater than or equal to lower bound"
	default:
		return
	}
	show := func(v attr.Value) string { return fmt.Sprintf("AttributeValue: {%v:%s}", v.Type(), v.Printable()) }
	p.complain("The BETWEEN operator requires %s; lower bound operand: %s, upper bound operand: %s", rule, show(low), show(high))
}

var longTypeNames = map[attr.Type]string{
	attr.S: "STRING", attr.N: "NUMBER", attr.B: "BINARY", attr.BOOL: "BOOLEAN", attr.NULL: "NULL", attr.L: "LIST", attr.M: "MAP",
}

// checkAction checks the operand of ADD, a number or a set, or of DELETE, a set.
func (p *Parser) checkAction(a Action) {
	if t := a.Operand.Value.Type(); !t.IsSet() && (t != attr.N || a.Verb != Add) {
		p.complain("Incorrect operand type for operator or function; operator: %s, operand type: %s, typeSet: ALLOWED_FOR_%[1]s_OPERAND",
			a.Verb, longTypeNames[t])
	}
}
