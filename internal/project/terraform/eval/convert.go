package eval

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// convert applies a variable's type to a value, element by element as they are
// read. It works from the type's syntax, so an optional default has a position.
func (s *scope) convert(v *Value, constraint hclsyntax.Expression) *Value {
	v = v.force()
	if v.kind == kindNull || v.kind.failed() {
		return v
	}
	if parentheses, ok := constraint.(*hclsyntax.ParenthesesExpr); ok {
		return s.convert(v, parentheses.Expression)
	}
	name, argument := keyword(constraint), hclsyntax.Expression(nil)
	if call, ok := constraint.(*hclsyntax.FunctionCallExpr); ok && len(call.Args) == 1 {
		name, argument = call.Name, call.Args[0]
	}
	switch name {
	case "any":
		return v
	case "string":
		if v = v.as(kindString); v.untyped {
			v = v.clone()
			v.untyped = false
		}
		return v
	case "number":
		return v.as(kindNumber)
	case "bool":
		return v.as(kindBool)
	case "list", "set", "map":
		return s.sharedConversion(v, constraint, func() *Value { return s.convertCollection(v.collection(), name, argument) })
	case "object":
		if attributes, ok := argument.(*hclsyntax.ObjectConsExpr); ok {
			return s.convertObject(v.collection(), attributes)
		}
	case "tuple":
		if elements, ok := argument.(*hclsyntax.TupleConsExpr); ok {
			return s.convertTuple(v.collection(), elements)
		}
	}
	return fatal(position(constraint.Range()), "this is not a type")
}

// convertLater is a lazy convert. A nil constraint allows any type.
func (s *scope) convertLater(v *Value, constraint hclsyntax.Expression) *Value {
	if constraint == nil {
		return v
	}
	at := position(constraint.Range())
	if over := s.config.budget.spend(at, 1, 0); over != nil {
		return over
	}
	return s.config.lazy(at, func() *Value {
		converted := s.convert(v, constraint)
		if converted.kind == kindInvalid {
			converted.err.fatal = true
		}
		return converted
	})
}

func (s *scope) convertCollection(v *Value, name string, element hclsyntax.Expression) *Value {
	if name == "map" && !v.kind.mapping() || name != "map" && !v.kind.sequence() {
		return v.mismatch("a " + name)
	}
	result := &Value{kind: kindList, at: v.at}
	result.assume(v)
	if name == "map" {
		result.kind, result.fields = kindMap, make(map[string]*Value, len(v.fields))
		for key := range v.fields {
			result.fields[key] = s.convertLater(v.field(key), element)
		}
		return result
	}
	for _, item := range v.elements() {
		result.items = append(result.items, s.convertLater(item, element))
	}
	if name == "set" {
		return s.config.set(result)
	}
	return result
}

func (s *scope) convertTuple(v *Value, elements *hclsyntax.TupleConsExpr) *Value {
	if !v.kind.sequence() || len(v.items) != len(elements.Exprs) {
		return v.mismatch("a tuple of the type's length")
	}
	items := v.elements()
	for i, item := range items {
		items[i] = s.convertLater(item, elements.Exprs[i])
	}
	return tuple(v.at, items)
}

func (s *scope) convertObject(v *Value, attributes *hclsyntax.ObjectConsExpr) *Value {
	if !v.kind.mapping() {
		return v.mismatch("an object")
	}
	fields := make(map[string]*Value, len(attributes.Items))
	for _, item := range attributes.Items {
		name := hcl.ExprAsKeyword(item.KeyExpr)
		given := v.field(name)
		optional, ok := item.ValueExpr.(*hclsyntax.FunctionCallExpr)
		if !ok || optional.Name != "optional" || len(optional.Args) == 0 {
			if given == nil {
				given = fatal(v.at, "the attribute %s is required", name)
			}
			fields[name] = s.convertLater(given, item.ValueExpr)
			continue
		}
		fields[name] = s.convertLater(s.config.lazy(v.at, func() *Value {
			switch {
			case given != nil && !given.IsNull():
				return given
			case len(optional.Args) > 1:
				return s.eval(optional.Args[1])
			}
			return null(v.at)
		}), optional.Args[0])
	}
	return object(v.at, fields).inherit(v).force()
}

// set turns a computed list into a set, with its elements in Terraform's order.
func (c *Config) set(list *Value) *Value {
	set := &Value{kind: kindSet, at: list.at, sensitive: list.sensitive, items: c.distinct(list.elements())}
	for i, item := range set.items {
		set.items[i] = item.force()
	}
	all := func(k kind) bool {
		return !slices.ContainsFunc(set.items, func(v *Value) bool { return v.kind != k })
	}
	switch {
	case all(kindString):
		slices.SortFunc(set.items, func(a, b *Value) int {
			return strings.Compare(a.primitive.AsString(), b.primitive.AsString())
		})
	case all(kindNumber):
		slices.SortFunc(set.items, func(a, b *Value) int { return a.primitive.AsBigFloat().Cmp(b.primitive.AsBigFloat()) })
	}
	return set
}

// distinct drops repeated elements. One that cannot be computed is kept.
func (c *Config) distinct(items []*Value) []*Value {
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(item *Value) bool {
		encoded := encodeJSON(&c.budget, item.Position(), item)
		if encoded.kind.failed() {
			return false
		}
		repeated := seen[encoded.primitive.AsString()]
		seen[encoded.primitive.AsString()] = true
		return repeated
	})
}

// keyword returns the name that an expression spells, such as aws.west. The JSON
// syntax and old versions of Terraform put it in quotes.
func keyword(expr hclsyntax.Expression) string {
	if reference, diagnostics := hcl.AbsTraversalForExpr(expr); !diagnostics.HasErrors() {
		return strings.Join(names(reference), ".")
	}
	if key, ok := expr.(*hclsyntax.ObjectConsKeyExpr); ok {
		expr = key.Wrapped
	}
	switch e := expr.(type) {
	case *hclsyntax.TemplateWrapExpr:
		return keyword(e.Wrapped)
	case *hclsyntax.TemplateExpr:
		if e.IsStringLiteral() {
			return keyword(e.Parts[0])
		}
	case *hclsyntax.LiteralValueExpr:
		if e.Val.Type() == cty.String {
			return e.Val.AsString()
		}
	}
	return ""
}

// names returns the names at the start of a reference, up to its first index.
func names(reference hcl.Traversal) []string {
	found := []string{reference.RootName()}
	for _, step := range reference[1:] {
		attribute, ok := step.(hcl.TraverseAttr)
		if !ok {
			break
		}
		found = append(found, attribute.Name)
	}
	return found
}
