package seed

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
)

// maxDepth is above DynamoDB's own limit, and stops an alias that contains itself.
const maxDepth = 64

// reader walks a file's nodes. It keeps the first error, after which every object reads as empty.
type reader struct {
	*Data
	err  error
	size int // against MaxSize
}

func (r *reader) fail(at *yaml.Node, format string, args ...any) {
	if r.err == nil {
		r.err = r.errorf(at.Line, format, args...)
	}
}

func (r *reader) spend(at *yaml.Node, bytes int) {
	r.size += bytes + 1
	if r.size > MaxSize {
		r.fail(at, "aliases expand the file past %d MiB", MaxSize>>20)
	}
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

func (r *reader) parse(text string) *yaml.Node {
	// YAML refuses some of JSON's escapes, so strings are quoted again with Go's, which it accepts.
	if jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		text = jsonString.ReplaceAllStringFunc(text, func(quoted string) (value string) {
			_ = json.Unmarshal([]byte(quoted), &value) // it is valid
			return strconv.Quote(value)
		})
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); r.err == nil; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			r.err = fmt.Errorf("%s: not valid YAML or JSON: %w", r.file, err)
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			r.fail(document.Content[0], "a second document starts here; merge it into the first")
		default:
			root = document.Content[0]
		}
	}
	return nil
}

// target returns what an alias stands for, and any other node as it is.
func target(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool {
	return n == nil || n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null"
}

// members yields an object's keys and values. Null is an empty object.
func (r *reader) members(n *yaml.Node, what string) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if isNull(n) {
			return
		}
		if n.Kind != yaml.MappingNode {
			r.fail(n, "%s must be an object of names and values", what)
		}
		lines := map[string]int{}
		for i := 0; i+1 < len(n.Content) && r.err == nil; i += 2 {
			key, value := target(n.Content[i]), target(n.Content[i+1])
			r.spend(key, len(key.Value))
			switch {
			case key.Kind != yaml.ScalarNode:
				r.fail(key, "a name must be text; quote a value that starts with a brace")
			case key.ShortTag() == "!!merge":
				r.fail(key, "a seed file cannot merge with <<; write the values out")
			case lines[key.Value] != 0:
				r.fail(key, "%.80q is on line %d too; remove one", key.Value, lines[key.Value])
			case !strings.HasPrefix(value.ShortTag(), "!!"):
				r.fail(key, "%.80q has a tag, which a seed file does not take; quote a value that starts with !", key.Value)
			case !yield(key, value):
				return
			}
			lines[key.Value] = key.Line
		}
	}
}

// appendJSON keeps every digit of a number, and leaves a date as text.
func (r *reader) appendJSON(b []byte, n *yaml.Node, depth int) []byte {
	n = target(n)
	r.spend(n, len(n.Value))
	if depth > maxDepth {
		r.fail(n, "this is nested more than %d deep", maxDepth)
	}
	separate := func() {
		if last := b[len(b)-1]; last != '[' && last != '{' {
			b = append(b, ',')
		}
	}
	switch tag := n.ShortTag(); {
	case r.err != nil:
	case n.Kind == yaml.SequenceNode:
		b = append(b, '[')
		for _, element := range n.Content {
			separate()
			b = r.appendJSON(b, element, depth+1)
		}
		b = append(b, ']')
	case n.Kind == yaml.MappingNode:
		b = append(b, '{')
		for key, value := range r.members(n, "") {
			separate()
			b, _ = jsontext.AppendQuote(b, key.Value) // the parser has checked the encoding
			b = r.appendJSON(append(b, ':'), value, depth+1)
		}
		b = append(b, '}')
	case tag == "!!null":
		b = append(b, "null"...)
	case tag == "!!bool":
		b = append(b, strings.ToLower(n.Value)...)
	case n.Style == 0 && jsontext.Value(n.Value).Kind() == '0' && jsontext.Value(n.Value).IsValid():
		b = append(b, n.Value...)
	case tag == "!!int" || tag == "!!float":
		r.fail(n, "a value could be a number or text, as 007 could; quote it, or write the number as JSON does")
	case tag == "!!str" || tag == "!!timestamp":
		b, _ = jsontext.AppendQuote(b, n.Value)
	default:
		r.fail(n, "a seed file does not take the tag %.40s; for bytes or a set, write the item in DynamoDB's JSON", tag)
	}
	return b
}
