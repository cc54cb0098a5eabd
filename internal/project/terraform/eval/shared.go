package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Each instance of a resource or a module often goes over a collection with an element for
// every instance, as in element(aws_sqs_queue.jobs[*].arn, count.index). The instances share
// that work, or it would grow with the square of their number.

// shared computes an expression once for its module, unless it uses a name that s binds.
// A failure is not shared, since whoever reads it may mark it as fatal.
func (s *scope) shared(expr hclsyntax.Expression, compute func() *Value) *Value {
	if s.module == nil || s.parent == nil || s.binds(expr) {
		return compute()
	}
	key := use{s.module, expr}
	v := s.config.results[key]
	if v == nil {
		if v = compute().force(); !v.kind.failed() {
			s.config.results[key] = v
		}
	}
	return v
}

// use is an expression in one instance of a module.
type use struct {
	module *module
	expr   hclsyntax.Expression
}

// binds reports whether an expression may depend on a value of s, such as count.index.
func (s *scope) binds(expr hclsyntax.Expression) bool {
	roots, known := s.config.roots[expr]
	if !known {
		for _, reference := range expr.Variables() {
			roots = append(roots, reference.RootName())
		}
		s.config.roots[expr] = roots
	}
	for ; s != nil; s = s.parent {
		if s.symbol != nil || slices.Contains(roots, s.name) {
			return true
		}
	}
	return false
}

// conversion is a collection that is given to a variable of one call of a module.
type conversion struct {
	source     *source
	value      *Value
	constraint hclsyntax.Expression
}

// sharedConversion converts a collection once for all the instances of a module.
func (s *scope) sharedConversion(v *Value, constraint hclsyntax.Expression, convert func() *Value) *Value {
	key := conversion{s.module.source, v, constraint}
	converted := s.config.conversions[key]
	if converted == nil {
		if converted = convert(); !converted.kind.failed() {
			s.config.conversions[key] = converted
		}
	}
	return converted
}
