// Package pattern matches JSON against EventBridge's event patterns, the
// syntax of Lambda's event filters and of SNS's filter policies.
//
// A pattern is never expanded into the combinations of its $or branches, and a
// document is read once, keeping only the fields that some pattern names.
package pattern

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	maxSize   = 256 << 10 // SNS's limit; Lambda's is lower
	maxDepth  = 100
	maxFields = 1000 // in one object, across a Set
)

// Set is a list of patterns, of which one has to match. It is safe for
// concurrent use.
type Set struct {
	patterns []*rule
	root     *path
	// shape spells out the paths. Sets of one shape keep the same parts of a document.
	shape string
}

// path is a place in a document that some pattern looks at.
type path struct {
	name     string
	children map[string]*path
	id       int // unique within its Set, and the same in every Set of that shape
}

func (p *path) child(name string) *path {
	if p.children[name] == nil {
		if p.children == nil {
			p.children = map[string]*path{}
		}
		p.children[name] = &path{name: name}
	}
	return p.children[name]
}

// spell appends p and the paths below it to a shape. Each takes its offset there as its id.
func (p *path) spell(shape []byte) []byte {
	p.id = len(shape)
	shape = strconv.AppendQuote(shape, p.name)
	for _, name := range slices.Sorted(maps.Keys(p.children)) {
		shape = p.children[name].spell(shape)
	}
	return append(shape, ';')
}

// rule is a pattern's conditions on one object. All of its parts must match.
type rule struct {
	fields  []*fieldRule
	choices [][]*rule // one list of branches for each $or
	parts   []part    // the fields and the choices, in the order in which they are tried
}

// fieldRule is a pattern's conditions on one field.
type fieldRule struct {
	at     *path
	leaves *leafRule // for its strings, numbers, booleans and nulls
	nested *rule     // for its objects
	inner  bool      // nested was written as an object, and not only as dotted keys
}

// Compile checks patterns, each a JSON object, and prepares them for matching.
// A Set of no patterns matches everything.
func Compile(patterns ...string) (*Set, error) {
	s := &Set{root: &path{}}
	for _, text := range patterns {
		if len(text) > maxSize {
			return nil, fmt.Errorf("pattern of %d bytes is over the limit of %d", len(text), maxSize)
		}
		var object map[string]any
		if err := json.Unmarshal([]byte(text), &object); err != nil || object == nil {
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				return nil, fmt.Errorf("pattern is not JSON: %w at byte %d", err, syntax.Offset)
			}
			return nil, errors.New(`pattern must be a JSON object, such as {"body":{"kind":["order"]}}`)
		}
		r := &rule{}
		if err := r.add(object, s.root, 0); err != nil {
			return nil, err
		}
		r.arrange()
		s.patterns = append(s.patterns, r)
	}
	s.shape = string(s.root.spell(nil))
	return s, nil
}

func (r *rule) add(object map[string]any, at *path, depth int) error {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if err := r.addField(key, object[key], at, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (r *rule) addField(key string, value any, parent *path, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("pattern is nested more than %d deep", maxDepth)
	}
	if key == "$or" {
		return r.addChoice(value, parent, depth)
	}
	name, rest, dotted := strings.Cut(key, ".")
	f := r.field(parent.child(name))
	if len(parent.children) > maxFields {
		return fmt.Errorf("pattern names more than %d fields of one object", maxFields)
	}
	if dotted {
		return f.object().addField(rest, value, f.at, depth+1)
	}
	switch value := value.(type) {
	case map[string]any:
		if len(value) == 0 {
			return fmt.Errorf("%q is an empty object; name a field in it", key)
		}
		f.inner = true
		return f.object().add(value, f.at, depth)
	case []any:
		var err error
		if f.leaves, err = compileLeaves(value); err != nil {
			return fmt.Errorf("%q: %w", key, err)
		}
		return nil
	}
	return fmt.Errorf("%q must be an object or a list; write [%s]", key, show(value))
}

func (r *rule) addChoice(value any, at *path, depth int) error {
	errShape := errors.New("$or must be a list of at least two objects, none of them empty")
	list, _ := value.([]any)
	if len(list) < 2 {
		return errShape
	}
	branches := make([]*rule, len(list))
	for i, item := range list {
		object, _ := item.(map[string]any)
		if len(object) == 0 {
			return errShape
		}
		branches[i] = &rule{}
		if err := branches[i].add(object, at, depth); err != nil {
			return err
		}
	}
	r.choices = append(r.choices, branches)
	return nil
}

// field returns the one rule for a field, which "a" and "a.b" share.
func (r *rule) field(at *path) *fieldRule {
	if i := slices.IndexFunc(r.fields, func(f *fieldRule) bool { return f.at == at }); i >= 0 {
		return r.fields[i]
	}
	f := &fieldRule{at: at}
	r.fields = append(r.fields, f)
	return f
}

func (f *fieldRule) object() *rule {
	if f.nested == nil {
		f.nested = &rule{}
	}
	return f.nested
}

// show returns part of a pattern as JSON, for an error message.
func show(value any) string {
	text, _ := json.Marshal(value) // it came from JSON
	return fmt.Sprintf("%.80s", text)
}

// Complexity is the measure of a pattern that SNS puts limits on.
type Complexity struct {
	Keys         int  // the fields with a list of values, on the largest $or branch
	Combinations int  // the product of each list's length and level, summed over $or branches
	Nested       bool // some field is written inside another; a dotted key is not
}

// Complexity measures the patterns as the branches of one $or.
func (s *Set) Complexity() Complexity { return measure(s.patterns, 1) }

func measure(branches []*rule, level int) (sum Complexity) {
	for _, r := range branches {
		product := Complexity{Combinations: 1}
		times := func(c Complexity) {
			product.Keys += c.Keys
			product.Combinations = int(min(int64(product.Combinations)*int64(c.Combinations), math.MaxInt16))
			product.Nested = product.Nested || c.Nested
		}
		for _, f := range r.fields {
			if f.leaves != nil {
				times(Complexity{Keys: 1, Combinations: f.leaves.length * level})
			}
			switch {
			case f.inner:
				times(measure([]*rule{f.nested}, level+1))
				product.Nested = true
			case f.nested != nil:
				times(measure([]*rule{f.nested}, level))
			}
		}
		for _, choice := range r.choices {
			times(measure(choice, level))
		}
		sum = Complexity{max(sum.Keys, product.Keys), sum.Combinations + product.Combinations, sum.Nested || product.Nested}
	}
	return sum
}
