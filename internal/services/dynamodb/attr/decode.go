package attr

import (
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	emptyValue   = "Supplied AttributeValue is empty, must contain exactly one of the supported datatypes"
	severalTypes = "Supplied AttributeValue has more than one datatypes set, must contain exactly one of the supported datatypes"
)

// ParseJSON reads and checks an item in DynamoDB JSON, such as {"id":{"N":"1"}}.
func ParseJSON(text []byte) (Item, error) { return parse(text, (*decoder).typed) }

// ParsePlainJSON reads and checks an item in ordinary JSON, such as {"id":1}.
// Numbers keep all their digits, and arrays become lists.
func ParsePlainJSON(text []byte) (Item, error) { return parse(text, (*decoder).plain) }

func parse(text []byte, value func(*decoder) Value) (Item, error) {
	var item Item
	err := json.Unmarshal(text, &item, json.WithUnmarshalers(json.UnmarshalFromFunc(func(in *jsontext.Decoder, item *Item) error {
		d := decoder{in: in}
		*item = d.object(value)
		return d.err
	})))
	if err != nil {
		return nil, err
	}
	return item, item.Check()
}

// UnmarshalJSONFrom reads DynamoDB JSON. It refuses only what has the wrong shape,
// and leaves the rest to [Item.Check].
func (item *Item) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	d := decoder{in: in}
	if !d.skipNull() {
		*item = d.object((*decoder).typed)
	}
	return d.err
}

// UnmarshalJSONFrom is like [Item.UnmarshalJSONFrom].
func (v *Value) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	d := decoder{in: in}
	if !d.skipNull() {
		*v = d.typed()
	}
	return d.err
}

// decoder keeps its first error, and reads nothing after it.
type decoder struct {
	in  *jsontext.Decoder
	err error
}

// read returns the text of the next token, which must be of one of the kinds.
func (d *decoder) read(want string, kinds ...jsontext.Kind) string {
	if d.err != nil {
		return ""
	}
	var token jsontext.Token
	if token, d.err = d.in.ReadToken(); d.err != nil {
		return ""
	}
	if !slices.Contains(kinds, token.Kind()) {
		d.err = fmt.Errorf("found %.40s where %s is expected", token.String(), want)
		return ""
	}
	return token.String()
}

func (d *decoder) text() string { return d.read("a string", '"') }
func (d *decoder) bool() bool   { return d.read("true or false", 't', 'f') == "true" }

// skip reads the next token if it is of that kind.
func (d *decoder) skip(kind jsontext.Kind) bool {
	if d.err != nil || d.in.PeekKind() != kind {
		return false
	}
	_, d.err = d.in.ReadToken()
	return true
}

func (d *decoder) skipNull() bool { return d.skip('n') }

// open reads the start of an object or an array.
func (d *decoder) open(kind jsontext.Kind, want string) {
	if !d.skip(kind) {
		d.read(want) // no kind is allowed, so this records the error
	}
}

// more reports whether anything comes before the end of the object or array.
func (d *decoder) more(end jsontext.Kind) bool { return !d.skip(end) && d.err == nil }

func (d *decoder) object(value func(*decoder) Value) Item {
	fields := make([]Field, 0, 8) // on the stack, so that the item is allocated once, at its size
	for d.open('{', "an object"); d.more('}'); {
		fields = append(fields, Field{d.text(), value(d)})
	}
	return NewItem(append([]Field(nil), fields...)...)
}

func (d *decoder) array(value func(*decoder) Value) (elements []Value) {
	for d.open('[', "an array"); d.more(']'); {
		elements = append(elements, value(d))
	}
	return elements
}

// typed reads a value in DynamoDB JSON. Like AWS, it ignores members that are null or unknown.
func (d *decoder) typed() Value {
	v, types := invalidValue(emptyValue), 0
	if d.skipNull() {
		return v
	}
	for d.open('{', `an object such as {"S":"text"}`); d.more('}'); {
		switch t := TypeNamed(d.text()); {
		case d.skipNull() || d.err != nil:
		case t == None:
			d.err = d.in.SkipValue()
		default:
			v = d.content(t)
			types++
		}
	}
	if types > 1 {
		return invalidValue(severalTypes)
	}
	return v
}

// content reads what follows the name of a type.
func (d *decoder) content(t Type) Value {
	switch t {
	case S:
		return String(d.text())
	case N:
		return Number(d.text())
	case B:
		data, err := base64.StdEncoding.DecodeString(d.text())
		if err != nil {
			d.err = err
		}
		return Value{typ: B, text: string(data)}
	case BOOL:
		return Bool(d.bool())
	case NULL:
		if !d.bool() {
			return invalidValue(InvalidParameter + "Null attribute value types must have the value of true")
		}
		return Value{typ: NULL}
	case L:
		return List(d.array((*decoder).typed))
	case M:
		return Map(d.object((*decoder).typed))
	}
	return newSet(t, d.array(func(d *decoder) Value { return d.content(t.member()) }))
}

// plain reads a value in ordinary JSON.
func (d *decoder) plain() Value {
	switch d.in.PeekKind() {
	case '{':
		return Map(d.object((*decoder).plain))
	case '[':
		return List(d.array((*decoder).plain))
	case '0':
		return Number(d.read("a number", '0'))
	case 't', 'f':
		return d.content(BOOL)
	case 'n':
		d.skipNull()
		return Value{typ: NULL}
	}
	return d.content(S)
}
