package feed

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// This file takes valid JSON apart without copying it, since one value may be all of a large file.

// anyJSON accepts all that JSON's grammar allows, since a body is the user's own data.
var anyJSON = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// inside returns an array's elements, or an object's names and values in turn.
func inside(value jsontext.Value) (children []jsontext.Value) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), anyJSON) // which reads a Buffer in place
	for _, err := decoder.ReadToken(); err == nil; {
		var child jsontext.Value
		if child, err = decoder.ReadValue(); err == nil { // the closing bracket is not a value
			end := int(decoder.InputOffset())
			children = append(children, value[end-len(child):end])
		}
	}
	return children
}

// itemsOf returns nil for a value that is not an array.
func itemsOf(value jsontext.Value) []jsontext.Value {
	if value.Kind() != '[' {
		return nil
	}
	return inside(value)
}

// object is a JSON object whose members are not yet decoded.
type object map[string]jsontext.Value

// objectOf returns nil for a value that is not an object.
func objectOf(value jsontext.Value) object {
	if value.Kind() != '{' {
		return nil
	}
	o := object{}
	for member := range slices.Chunk(inside(value), 2) {
		name, _ := jsontext.AppendUnquote(nil, member[0]) // a name with a broken escape is none of ours
		o[string(name)] = member[1]
	}
	return o
}

func (o object) has(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return o[name] == nil })
}
