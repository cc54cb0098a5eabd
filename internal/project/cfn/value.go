package cfn

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"
)

// value reads one of a resource's properties. Its methods return no errors: a
// mistake fails the load, and an unresolved value is passed to onUnresolved. Both read as absent.
type value struct {
	Position
	owner        *resource
	name         string // the path to it, for messages
	node         *node  // not yet evaluated
	onUnresolved func(*Error)
}

// properties returns r's properties. Reading one that is unresolved fails the load.
func (r *resource) properties() value {
	return value{r.Position, r, r.id, r.props, func(e *Error) { r.stack.fail(e) }}
}

// or returns v with another handler for what is unresolved.
func (v value) or(onUnresolved func(*Error)) value {
	v.onUnresolved = onUnresolved
	return v
}

// named returns v with another name for messages.
func (v value) named(name string) value {
	v.name = name
	return v
}

// ignoringUnresolved returns v with anything unresolved ignored. It is for values that have no local effect.
func (v value) ignoringUnresolved() value { return v.or(func(*Error) {}) }

// try calls read, and returns the first thing that it found unresolved.
func (v value) try(read func(value)) (missed *Error) {
	read(v.or(func(e *Error) {
		if missed == nil {
			missed = e
		}
	}))
	return missed
}

func (v value) ok(err error) bool {
	if e := unresolved(err); e != nil {
		v.onUnresolved(&Error{e.Position, v.name + ": " + e.Message, true})
	} else if err != nil {
		v.owner.stack.fail(err)
	}
	return err == nil
}

func (v value) refuse(format string, args ...any) {
	v.ok(v.errorf("%s "+format, append([]any{v.name}, args...)...))
}

func (v value) eval() *node {
	if v.owner.stack.err != nil {
		return nil
	}
	if n, err := v.owner.stack.eval(v.node); v.ok(err) {
		return n
	}
	return nil
}

// present reports whether there is a value, resolved or not.
func (v value) present() bool {
	n, err := v.owner.stack.eval(v.node)
	return n != nil || err != nil
}

func (v value) as(want string, kinds ...kind) *node {
	n := v.eval()
	if n != nil && !slices.Contains(kinds, n.kind) {
		v.refuse("must be %s, not %s", want, n.describe())
		return nil
	}
	return n
}

func (v value) child(at Position, name string, n *node) value {
	return value{at, v.owner, v.name + name, n, v.onUnresolved}
}

func (v value) get(key string) value {
	if m := v.as("an object", objectKind).find(key); m != nil {
		return v.child(m.Position, "."+key, m.value)
	}
	return v.child(v.Position, "."+key, nil)
}

// need is get for a property that is required.
func (v value) need(key string) value {
	if v.try(func(v value) { v.eval() }) == nil && !v.get(key).present() {
		v.refuse("needs the property %s", key)
	}
	return v.get(key)
}

func (v value) members() iter.Seq2[string, value] {
	return func(yield func(string, value) bool) {
		for m := range v.as("an object", objectKind).all() {
			if child := v.child(m.Position, "."+m.key, m.value); child.present() && !yield(m.key, child) {
				return
			}
		}
	}
}

func (v value) items() []value {
	var items []value
	if list := v.as("a list", listKind); list != nil {
		for i, n := range list.items {
			if n == nil {
				continue
			}
			if item := v.child(n.Position, "["+strconv.Itoa(i)+"]", n); item.present() {
				items = append(items, item)
			}
		}
	}
	return items
}

// oneOrMany is items where a list of one may be written without brackets.
func (v value) oneOrMany() []value {
	if n := v.eval(); n != nil && n.kind != listKind {
		return []value{v}
	}
	return v.items()
}

func (v value) text() string { return v.as("text", textKind, literalKind).plain() }

func (v value) texts() []string {
	var texts []string
	for _, item := range v.items() {
		if text := item.text(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// optionalInt returns nil if there is no value.
func (v value) optionalInt() *int {
	n := v.as("a whole number", textKind, literalKind)
	if n == nil {
		return nil
	}
	f, err := strconv.ParseFloat(strings.TrimSpace(n.text), 64)
	if err != nil || f != float64(int32(f)) {
		v.refuse("must be a whole number, not %s", n.describe())
		return nil
	}
	return new(int(f))
}

// positive reads a number that must be at least 1, and returns 0 if it is absent.
// A written 0 is refused here, since later it would be taken for the default.
func (v value) positive() int {
	n := v.optionalInt()
	if n == nil {
		return 0
	}
	if *n < 1 {
		v.refuse("must be at least 1, not %d", *n)
	}
	return *n
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

// boolean also takes YAML 1.1's spellings, as CloudFormation does.
func (v value) boolean(fallback bool) bool {
	n := v.as("true or false", textKind, literalKind)
	if n == nil {
		return fallback
	}
	switch strings.ToLower(n.text) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		v.refuse("must be true or false, not %s", n.describe())
	}
	return false
}

// deep returns the value evaluated throughout, or nil if any of it is unresolved.
func (v value) deep() *node {
	if n, err := v.owner.stack.evalDeep(v.node, nil); v.ok(err) {
		return n
	}
	return nil
}

// json reads a document that may be written as an object or as JSON text.
func (v value) json() string {
	if n := v.deep(); n != nil && !n.isScalar() {
		return n.json()
	}
	return v.text()
}

// tags reads CloudFormation's list of Key and Value, or SAM's object.
func (v value) tags() map[string]string {
	tags := map[string]string{}
	if v = v.ignoringUnresolved(); v.eval().is(objectKind) {
		for key, tag := range v.members() {
			tags[key] = tag.text()
		}
		return tags
	}
	for _, tag := range v.items() {
		if key := tag.only("Key Value").need("Key").text(); key != "" {
			tags[key] = tag.get("Value").text()
		}
	}
	return tags
}
