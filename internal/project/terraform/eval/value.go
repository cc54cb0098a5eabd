package eval

import (
	"maps"
	"math/big"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

type kind int

const (
	kindNull kind = iota
	kindString
	kindNumber
	kindBool
	kindTuple
	kindList
	kindSet
	kindObject
	kindMap
	kindUnknown
	kindInvalid
)

func (k kind) String() string {
	return [...]string{"null", "a string", "a number", "a bool", "a list", "a list", "a set",
		"an object", "a map", "unknown", "invalid"}[k]
}

func (k kind) primitive() bool { return kindString <= k && k <= kindBool }
func (k kind) sequence() bool  { return kindTuple <= k && k <= kindSet }
func (k kind) mapping() bool   { return k == kindObject || k == kindMap }
func (k kind) failed() bool    { return k >= kindUnknown }

// Value is an argument, a nested block or a part of either. It is never nil: what
// is not set is null, and what cannot be evaluated gives an [*Error] when read.
// Strings, numbers and bools convert to each other as they do in Terraform.
type Value struct {
	// pending is set if the value has not been computed. The other fields are
	// those of its result.
	pending func() *Value

	kind      kind
	at        Position
	sensitive bool
	primitive cty.Value
	items     []*Value
	fields    map[string]*Value
	err       *Error

	standIn  string // for an unknown, the text that may take its place
	assumed  []assumption
	outside  *outside
	untyped  bool   // text from a flag, which may also be read as another type
	document *Value // what a JSON string was encoded from
	resource *Resource
	module   *module
}

func (v *Value) force() *Value {
	if v.pending != nil {
		return v.pending()
	}
	return v
}

// clone returns a copy of the computed value, for the caller to change.
func (v *Value) clone() *Value {
	c := *v.force()
	return &c
}

// inherit returns v, marked sensitive if one of the computed values is.
func (v *Value) inherit(from ...*Value) *Value {
	if !slices.ContainsFunc(from, func(f *Value) bool { return f.sensitive }) {
		return v
	}
	return &Value{pending: func() *Value {
		marked := v.clone()
		marked.sensitive = true
		return marked
	}}
}

func null(at Position) *Value { return &Value{at: at} }

func text(at Position, s string) *Value {
	return &Value{kind: kindString, at: at, primitive: cty.StringVal(s)}
}

func integer(at Position, n int) *Value {
	return &Value{kind: kindNumber, at: at, primitive: cty.NumberIntVal(int64(n))}
}

func boolean(at Position, b bool) *Value {
	return &Value{kind: kindBool, at: at, primitive: cty.BoolVal(b)}
}

func tuple(at Position, items []*Value) *Value { return &Value{kind: kindTuple, at: at, items: items} }

func object(at Position, fields map[string]*Value) *Value {
	return &Value{kind: kindObject, at: at, fields: fields}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// failure returns the error of an unknown or invalid value, and otherwise nil.
func (v *Value) failure() error {
	if v.err == nil {
		return nil
	}
	return v.err
}

// mismatch returns the failure for a computed value that is not what is wanted.
func (v *Value) mismatch(wanted string) *Value {
	if v.kind.failed() {
		return v
	}
	return invalid(v.at, "%s is required, but this is %s", wanted, v.kind)
}

// as converts v to a primitive kind. Null and failures are left as they are.
func (v *Value) as(k kind) *Value {
	v = v.force()
	switch {
	case v.kind == kindNull || v.kind.failed() || v.kind == k:
		return v
	case !v.kind.primitive():
		return v.mismatch(k.String())
	case len(v.assumed) > 0:
		return v.undecided()
	}
	to := [...]cty.Type{kindString: cty.String, kindNumber: cty.Number, kindBool: cty.Bool}[k]
	converted, err := convert.Convert(v.primitive, to)
	if err != nil {
		return invalid(v.at, "%s is required, but this is %s", k, v.describe())
	}
	return fromCty(v.at, converted).inherit(v).force()
}

// require is like as, but null is a failure too.
func (v *Value) require(k kind) *Value {
	if v = v.as(k); v.kind != k {
		return v.mismatch(k.String())
	}
	return v
}

// wholeNumber returns v as an int, or else a failure.
func (v *Value) wholeNumber() (int, *Value) {
	if v = v.require(kindNumber); v.kind.failed() {
		return 0, v
	}
	n, accuracy := v.primitive.AsBigFloat().Int64()
	if accuracy != big.Exact {
		return 0, invalid(v.at, "a whole number is required, but this is %s", v.describe())
	}
	return int(n), nil
}

// describe writes a computed value for an error.
func (v *Value) describe() string {
	switch {
	case v.sensitive:
		return "a sensitive value"
	case v.kind == kindString:
		return strconv.Quote(v.primitive.AsString())
	case v.kind.primitive():
		return v.as(kindString).primitive.AsString()
	}
	return v.kind.String()
}

// collection computes v where a list or a map is expected.
func (v *Value) collection() *Value {
	if v = v.force(); v.untyped {
		return parseInput(v.at, v.primitive.AsString()).inherit(v).force()
	}
	return v
}

// elements returns the elements of a computed collection, a map's in the order
// of their keys.
func (v *Value) elements() []*Value {
	elements := make([]*Value, 0, len(v.items)+len(v.fields))
	for _, item := range v.items {
		elements = append(elements, item.inherit(v))
	}
	for _, name := range sortedKeys(v.fields) {
		elements = append(elements, v.field(name))
	}
	return elements
}

// keys returns what a for expression pairs with each of the elements.
func (v *Value) keys() []*Value {
	if v.kind == kindSet {
		return v.elements()
	}
	keys := make([]*Value, 0, len(v.items)+len(v.fields))
	for i := range v.items {
		keys = append(keys, integer(v.at, i))
	}
	for _, name := range sortedKeys(v.fields) {
		key := text(v.at, name)
		key.assumed = assumptionsIn(name, v.assumed)
		keys = append(keys, key.inherit(v))
	}
	return keys
}

// field returns an attribute of a computed value, or nil if it has no such one.
func (v *Value) field(name string) *Value {
	var field *Value
	switch {
	case v.kind == kindInvalid:
		return v
	case v.kind == kindUnknown:
		field = v.part("." + name)
	case !v.kind.mapping():
		return v.mismatch("an object")
	case v.fields[name] != nil:
		field = v.fields[name]
	case v.outside != nil:
		field = v.outside.part(v.at, "."+name)
	default:
		return nil
	}
	return field.inherit(v)
}

// index returns v[key].
func (v *Value) index(at Position, key *Value) *Value {
	v, key = v.collection(), key.force()
	if v.kind == kindInvalid {
		return v
	}
	if v.kind.sequence() && v.kind != kindSet || v.kind == kindUnknown && key.kind == kindNumber {
		i, failed := key.wholeNumber()
		switch {
		case failed != nil:
			return failed.undecided()
		case v.kind == kindUnknown && !key.sensitive:
			return v.part("[" + strconv.Itoa(i) + "]").inherit(v)
		case v.kind == kindUnknown:
			return v.undecided()
		case i < 0 || i >= len(v.items):
			return invalid(at, "the index is %s, but the list's length is %d", key.describe(), len(v.items))
		}
		return v.items[i].inherit(v, key)
	}
	if !v.kind.mapping() && v.kind != kindUnknown {
		return invalid(at, "%s has no element %s", v.kind, key.describe())
	}
	if element := v.lookup(key); element != nil {
		return element
	}
	return invalid(at, "there is no attribute or key %s", key.describe())
}

// lookup returns the element of a computed map under a key, or nil.
func (v *Value) lookup(key *Value) *Value {
	if key = key.withStandIn().require(kindString); key.kind.failed() {
		return key
	}
	name := key.primitive.AsString()
	if v.fields[name] == nil {
		switch {
		case len(key.assumed) > 0:
			return key.undecided()
		case len(v.assumed) > 0, v.kind == kindUnknown && key.sensitive:
			return v.undecided()
		}
	}
	if element := v.field(name); element != nil {
		return element.inherit(key)
	}
	return nil
}
