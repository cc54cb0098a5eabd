package pattern

import (
	"bytes"
	"io"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Document is a JSON text that many Sets are matched against, such as an event on a bus.
// It is read once for all the Sets that name the same fields. It is not safe for
// concurrent use.
type Document struct {
	text    []byte
	byShape map[string]*scope // nil for a text that is not a JSON object
}

// NewDocument returns the document of a text, which must not be changed afterwards.
func NewDocument(text []byte) *Document { return &Document{text, map[string]*scope{}} }

// Matches is [Set.Match].
func (d *Document) Matches(s *Set) bool {
	if len(s.patterns) == 0 {
		return true
	}
	whole, known := d.byShape[s.shape]
	if !known {
		if o, ok := readObject(d.text, s.root); ok {
			whole = &scope{object: o}
		}
		d.byShape[s.shape] = whole
	}
	return whole != nil && s.matchAny(whole)
}

// value is what a document holds at one path, with arrays flattened.
type value struct {
	at        *path
	leaves    []any // each a string, float64, bool or nil
	objects   []object
	list      bool // it is an array
	hasOwnKey bool // it has its own key, and is not only the "a" of a key "a.b"
	form      form
}

// object holds those fields of a JSON object that some pattern names.
type object []value

// form says whether a message body is text or JSON. It is zero for any other value.
type form int

const (
	textBody form = iota + 1
	jsonBody
)

func (o object) find(at *path) *value {
	for i := range o {
		if o[i].at.id == at.id {
			return &o[i]
		}
	}
	return nil
}

// field returns the place for key's value, or nil if no pattern looks there.
func (o *object) field(parent *path, key []byte) *value {
	name, rest, dotted := bytes.Cut(key, []byte("."))
	at := parent.children[string(name)]
	if at == nil {
		return nil
	}
	v := o.find(at)
	if v == nil {
		*o = append(*o, value{at: at})
		v = &(*o)[len(*o)-1]
	}
	if dotted {
		return v.object(false).field(at, rest)
	}
	if v.hasOwnKey {
		*v = value{at: at} // a repeated key keeps its last value
	}
	v.hasOwnKey = true
	return v
}

// object returns the object to add fields to.
func (v *value) object(fresh bool) *object {
	if fresh || len(v.objects) == 0 {
		v.objects = append(v.objects, nil)
	}
	return &v.objects[len(v.objects)-1]
}

// parseBody replaces a string that holds a JSON object or array by its content.
func (v *value) parseBody() {
	if len(v.leaves) != 1 {
		return
	}
	v.form = textBody
	text, _ := v.leaves[0].(string)
	if text = strings.TrimLeft(text, " \t\r\n"); text == "" || text[0] != '{' && text[0] != '[' {
		return
	}
	if parsed, ok := read([]byte(text), v.at); ok {
		*v = parsed
		v.form = jsonBody
	}
}

type reader struct {
	jsontext.Decoder
	input    bytes.Buffer
	unquoted []byte
}

var (
	readers = sync.Pool{New: func() any { return new(reader) }}
	lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
)

// read returns the parts of document that lie under root, or ok == false if it
// is not one JSON value.
func read(document []byte, root *path) (v value, ok bool) {
	r := readers.Get().(*reader)
	defer readers.Put(r)
	r.input = *bytes.NewBuffer(document) // the decoder reads a Buffer in place
	r.Reset(&r.input, lenient...)

	v.at = root
	if r.value(&v) != nil {
		return v, false
	}
	_, err := r.ReadToken()
	return v, err == io.EOF //nolint:errorlint // the decoder does not wrap it
}

// readObject is read for a document that must be a JSON object.
func readObject(document []byte, root *path) (object, bool) {
	v, ok := read(document, root)
	if !ok || len(v.objects) != 1 || v.list {
		return nil, false
	}
	return v.objects[0], true
}

func (r *reader) value(v *value) error {
	token, err := r.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case '{':
		return r.fields(v.object(v.list), v.at)
	case '[':
		v.list = true
		for err == nil && r.PeekKind() != ']' {
			err = r.value(v)
		}
		if err == nil {
			_, err = r.ReadToken()
		}
	case '"':
		v.leaves = append(v.leaves, token.String())
	case '0':
		number, _ := token.Float() // a number that is out of range still compares correctly
		v.leaves = append(v.leaves, number)
	case 'n':
		v.leaves = append(v.leaves, nil)
	default:
		v.leaves = append(v.leaves, token.Bool())
	}
	return err
}

func (r *reader) fields(o *object, at *path) error {
	for r.PeekKind() != '}' {
		key, err := r.ReadValue()
		if err != nil {
			return err
		}
		r.unquoted, _ = jsontext.AppendUnquote(r.unquoted[:0], key) // bad UTF-8 is replaced
		if v := o.field(at, r.unquoted); v != nil {
			err = r.value(v)
		} else {
			_, err = r.ReadValue()
		}
		if err != nil {
			return err
		}
	}
	_, err := r.ReadToken()
	return err
}
