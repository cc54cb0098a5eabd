package eval

// This file has the methods by which a loader reads a value.

// Position returns where a user would edit the value. A plain reference leads
// through variables, locals and modules to the literal, also in a tfvars file.
// An argument that is not set is at its block, and whatever an installed module
// decides is at the user's call of that module.
func (v *Value) Position() Position { return v.force().at }

// IsNull reports whether the value is null or not set. An unknown or invalid
// value is not null.
func (v *Value) IsNull() bool { return v.force().kind == kindNull }

// Sensitive reports whether the value is, or was computed from, one that must
// not be printed. The parts of a collection are marked one by one.
func (v *Value) Sensitive() bool { return v.force().sensitive }

// HoldsSecret reports whether [Value.Text] would give away a sensitive value. The
// stand-in for one that is unknown does not.
func (v *Value) HoldsSecret() bool {
	s := v.withStandIn().as(kindString)
	return s.kind == kindString && s.sensitive && s.primitive.AsString() != ""
}

// Unknown returns the reason why the value is unknown or has a stand-in in it,
// or nil.
func (v *Value) Unknown() *Error {
	v = v.force()
	switch {
	case v.kind == kindUnknown:
		return v.err
	case len(v.assumed) > 0:
		return v.assumed[0].err
	}
	return nil
}

// Text returns the value as a string, with a stand-in for each unknown part.
// Null is the empty string.
func (v *Value) Text() (string, error) {
	s := v.withStandIn().as(kindString)
	if s.kind != kindString {
		return "", s.failure()
	}
	return s.primitive.AsString(), nil
}

// Int returns the value as a whole number. Null is 0.
func (v *Value) Int() (int, error) {
	if v.IsNull() {
		return 0, nil
	}
	n, failed := v.wholeNumber()
	if failed != nil {
		return 0, failed.err
	}
	return n, nil
}

// Bool returns the value as a bool. Null is false.
func (v *Value) Bool() (bool, error) {
	b := v.as(kindBool)
	if b.kind != kindBool {
		return false, b.failure()
	}
	return b.primitive.True(), nil
}

// List returns the elements of a list or a set. Null has none.
func (v *Value) List() ([]*Value, error) {
	v = v.collection()
	if v.kind.sequence() || v.kind == kindNull {
		return v.elements(), nil
	}
	return nil, v.mismatch("a list").err
}

// Map returns the elements of a map or an object. Null has none.
func (v *Value) Map() (map[string]*Value, error) {
	v = v.collection()
	if !v.kind.mapping() && v.kind != kindNull {
		return nil, v.mismatch("a map").err
	}
	fields := make(map[string]*Value, len(v.fields))
	for name := range v.fields {
		fields[name] = v.field(name)
	}
	return fields, nil
}

// Get returns an argument of a block or an element of a map, and null if there
// is none. If v is null, unknown or invalid, so is the result.
func (v *Value) Get(name string) *Value {
	v = v.collection()
	if v.kind == kindNull {
		return v
	}
	if field := v.field(name); field != nil {
		return field
	}
	return null(v.at)
}

// Blocks returns the nested blocks of a type, with dynamic blocks expanded.
func (v *Value) Blocks(name string) ([]*Value, error) {
	blocks := v.Get(name).force()
	if blocks.kind.mapping() {
		return []*Value{blocks}, nil // the JSON syntax may leave out the list
	}
	return blocks.List()
}

// Block returns the first nested block of a type, or null if there is none.
func (v *Value) Block(name string) *Value {
	blocks := v.Get(name).force()
	switch {
	case !blocks.kind.sequence():
		return blocks
	case len(blocks.items) == 0:
		return null(v.Position())
	}
	return blocks.items[0].inherit(blocks)
}
