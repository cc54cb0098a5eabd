package eval

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// scope is where an expression is evaluated. HCL's own evaluator needs every
// value that an expression mentions in full, so scope walks the syntax itself.
type scope struct {
	config *Config
	module *module // nil in a file of values and in a template file
	parent *scope
	name   string // bound by a for expression, an iterator or a template's variables
	symbol *hclsyntax.AnonSymbolExpr
	value  *Value
}

func (s *scope) with(name string, v *Value) *scope {
	return &scope{config: s.config, module: s.module, parent: s, name: name, value: v}
}

// at returns the position of r. Inside an installed module, it returns the user's call of that module.
func (s *scope) at(r hcl.Range) Position {
	if s.module != nil && s.module.source.installedBy != nil {
		return position(s.module.source.installedBy.at)
	}
	return position(r)
}

func (s *scope) lazy(expr hclsyntax.Expression) *Value {
	if over := s.config.budget.spend(position(expr.Range()), 1, 0); over != nil {
		return over
	}
	return s.config.lazy(position(expr.Range()), func() *Value { return s.eval(expr) })
}

// eval computes an expression. The elements of a collection are left for later.
func (s *scope) eval(expr hclsyntax.Expression) *Value {
	c, where := s.config, position(expr.Range())
	if over := c.budget.spend(where, 1, 0); over != nil {
		return over
	}
	if c.depth >= maxDepth {
		return fatal(where, "expressions and references are nested more than %d deep; shorten the chain of values that leads here", maxDepth)
	}
	c.depth++
	v := s.dispatch(expr).force()
	c.depth--
	if v.kind == kindUnknown && s.at(expr.Range()) == where {
		return v.neededAt(where)
	}
	return v
}

func (s *scope) dispatch(expr hclsyntax.Expression) *Value {
	at := s.at(expr.Range())
	switch e := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return fromCty(at, e.Val)
	case *hclsyntax.ParenthesesExpr:
		return s.eval(e.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return s.eval(e.Wrapped)
	case *hclsyntax.TemplateExpr:
		parts := make([]*Value, len(e.Parts))
		for i, part := range e.Parts {
			parts[i] = s.eval(part)
		}
		return s.config.concat(at, parts...)
	case *hclsyntax.TemplateJoinExpr:
		parts := s.eval(e.Tuple)
		if parts.kind.failed() {
			return parts
		}
		return s.config.concat(at, parts.elements()...)
	case *hclsyntax.ScopeTraversalExpr:
		return traverse(s.resolve(e.Traversal))
	case *hclsyntax.RelativeTraversalExpr:
		return traverse(s.eval(e.Source), e.Traversal)
	case *hclsyntax.IndexExpr:
		return s.eval(e.Collection).index(position(e.BracketRange), s.eval(e.Key))
	case *hclsyntax.SplatExpr:
		return s.shared(e, func() *Value { return s.splat(e) })
	case *hclsyntax.AnonSymbolExpr:
		for s.symbol != e {
			s = s.parent
		}
		return s.value
	case *hclsyntax.TupleConsExpr:
		items := make([]*Value, len(e.Exprs))
		for i, item := range e.Exprs {
			items[i] = s.lazy(item)
		}
		return tuple(at, items)
	case *hclsyntax.ObjectConsExpr:
		return s.object(e)
	case *hclsyntax.ObjectConsKeyExpr:
		if name := hcl.ExprAsKeyword(e.Wrapped); name != "" && !e.ForceNonLiteral {
			return text(at, name)
		}
		return s.eval(e.Wrapped)
	case *hclsyntax.ForExpr:
		return s.shared(e, func() *Value { return s.comprehension(e) })
	case *hclsyntax.ConditionalExpr:
		return s.conditional(e)
	case *hclsyntax.UnaryOpExpr:
		return operate(at, e.Op, s.eval(e.Val))
	case *hclsyntax.BinaryOpExpr:
		return s.binary(e)
	case *hclsyntax.FunctionCallExpr:
		return s.shared(e, func() *Value { return s.call(e) })
	}
	return fatal(position(expr.Range()), "the expression is not supported")
}

// resolve returns what the start of a reference names, and the steps that follow.
func (s *scope) resolve(reference hcl.Traversal) (*Value, hcl.Traversal) {
	for bound := s; bound != nil; bound = bound.parent {
		if bound.name == reference.RootName() {
			return bound.value, reference[1:]
		}
	}
	if s.module == nil {
		return fatal(position(reference.SourceRange()), "a name is used that is not defined here"), nil
	}
	return s.module.resolve(s.at(reference.SourceRange()), reference)
}

func traverse(v *Value, steps hcl.Traversal) *Value {
	for _, step := range steps {
		at := position(step.SourceRange())
		switch step := step.(type) {
		case hcl.TraverseAttr:
			v = v.index(at, text(at, step.Name))
		case hcl.TraverseIndex:
			v = v.index(at, fromCty(at, step.Key))
		}
	}
	return v
}

// concat joins the parts of a template.
func (c *Config) concat(at Position, parts ...*Value) *Value {
	result := &Value{kind: kindString, at: at}
	var joined strings.Builder
	for _, part := range parts {
		if part = part.withStandIn().require(kindString); part.kind.failed() {
			return part
		}
		if over := c.budget.spend(at, 0, len(part.primitive.AsString())); over != nil {
			return over
		}
		joined.WriteString(part.primitive.AsString())
		result.assume(part)
	}
	result.primitive = text(at, joined.String()).primitive
	return result
}

func (s *scope) splat(e *hclsyntax.SplatExpr) *Value {
	at := s.at(e.Range())
	source := s.eval(e.Source)
	var items []*Value
	switch {
	case source.kind.failed():
		return source.undecided()
	case source.kind.sequence():
		items = source.elements()
	case source.kind != kindNull:
		items = []*Value{source}
	}
	for i, item := range items {
		each := s.with("", item)
		each.symbol = e.Item
		items[i] = each.lazy(e.Each)
	}
	return tuple(at, items)
}

// addKey returns the text of a key for the new map v, or else a failure.
func (v *Value) addKey(key *Value) (string, *Value) {
	if key = key.withStandIn().require(kindString); key.kind.failed() {
		return "", key
	}
	v.assume(key)
	return key.primitive.AsString(), nil
}

func (s *scope) object(e *hclsyntax.ObjectConsExpr) *Value {
	result := object(s.at(e.Range()), make(map[string]*Value, len(e.Items)))
	for _, item := range e.Items {
		name, failed := result.addKey(s.eval(item.KeyExpr))
		if failed != nil {
			return failed
		}
		result.fields[name] = s.lazy(item.ValueExpr)
	}
	return result
}

// iterable computes what a for expression or a for_each goes over.
func (s *scope) iterable(expr hclsyntax.Expression) *Value {
	v := s.eval(expr).collection()
	switch {
	case v.kind.failed():
		return v.undecided()
	case !v.kind.sequence() && !v.kind.mapping():
		return invalid(position(expr.Range()), "a list, a set or a map is required, but this is %s", v.kind)
	}
	if over := s.config.budget.spend(position(expr.Range()), len(v.items)+len(v.fields), 0); over != nil {
		return over
	}
	return v
}

func (s *scope) comprehension(e *hclsyntax.ForExpr) *Value {
	source := s.iterable(e.CollExpr)
	if source.kind.failed() {
		return source
	}
	result := tuple(s.at(e.Range()), nil)
	if e.KeyExpr != nil {
		result = object(result.at, map[string]*Value{})
	}
	result.sensitive = source.sensitive
	keys := source.keys()
	for i, element := range source.elements() {
		inner := s.with(e.KeyVar, keys[i]).with(e.ValVar, element)
		if e.CondExpr != nil {
			include := inner.eval(e.CondExpr).require(kindBool)
			if include.kind.failed() {
				return include.undecided()
			}
			if include.primitive.False() {
				continue
			}
		}
		value := inner.lazy(e.ValExpr)
		if e.KeyExpr == nil {
			result.items = append(result.items, value)
			continue
		}
		key := inner.eval(e.KeyExpr)
		name, failed := result.addKey(key)
		switch earlier := result.fields[name]; {
		case failed != nil:
			return failed
		case e.Group && earlier != nil:
			earlier.items = append(earlier.items, value)
		case e.Group:
			result.fields[name] = tuple(result.at, []*Value{value})
		case earlier != nil:
			return invalid(position(e.KeyExpr.Range()), "two elements have the same key, %s", key.describe())
		default:
			result.fields[name] = value
		}
	}
	return result
}
