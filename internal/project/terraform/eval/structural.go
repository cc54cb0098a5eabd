package eval

import (
	"math"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// structural is a function that picks or rearranges values without computing
// them all. They keep their positions, and one that is unknown affects no other.
type structural struct {
	minArgs, maxArgs int
	call             func(*call) *Value
}

func structuralFunction(name string) (structural, bool) {
	const many = math.MaxInt
	switch name {
	case "alltrue", "anytrue":
		return structural{1, 1, (*call).allOrAny}, true
	case "coalesce", "coalescelist":
		return structural{1, many, (*call).coalesce}, true
	case "compact", "distinct", "flatten", "one", "reverse", "tolist", "toset":
		return structural{1, 1, (*call).rearrange}, true
	case "concat":
		return structural{1, many, (*call).concat}, true
	case "contains":
		return structural{2, 2, (*call).contains}, true
	case "element":
		return structural{2, 2, (*call).element}, true
	case "keys", "values", "tomap":
		return structural{1, 1, (*call).fromMap}, true
	case "length":
		return structural{1, 1, (*call).length}, true
	case "lookup":
		return structural{2, 3, (*call).lookup}, true
	case "merge":
		return structural{0, many, (*call).merge}, true
	case "slice":
		return structural{3, 3, (*call).slice}, true
	case "startswith", "endswith", "strcontains":
		return structural{2, 2, (*call).hasText}, true
	case "templatefile", "templatestring":
		return structural{2, 2, (*call).template}, true
	case "tobool", "tonumber", "tostring", "sensitive", "nonsensitive", "issensitive", "jsonencode", "jsondecode":
		return structural{1, 1, (*call).transform}, true
	case "timestamp", "plantimestamp", "uuid":
		return structural{0, 0, (*call).fixedResult}, true
	case "zipmap":
		return structural{2, 2, (*call).zipmap}, true
	}
	return structural{}, false
}

func (c *call) newList(items []*Value) *Value { return &Value{kind: kindList, at: c.at, items: items} }

func (c *call) transform() *Value {
	v := c.args[0]
	switch c.name {
	case "tobool":
		return v.as(kindBool)
	case "tonumber":
		return v.as(kindNumber)
	case "tostring":
		return v.as(kindString)
	case "jsonencode":
		return encodeJSON(&c.config.budget, c.at, v)
	case "jsondecode":
		if isBlank(v) {
			return invalid(c.where, "jsondecode: the argument is null or empty")
		}
		if s := v.force(); s.kind == kindString {
			if over := c.config.budget.spend(c.where, 0, len(s.primitive.AsString())); over != nil {
				return over
			}
		}
		return v.Document()
	case "issensitive":
		return boolean(c.at, v.Sensitive())
	}
	v = v.clone()
	v.sensitive = c.name == "sensitive"
	return v
}

// fixedResult evaluates uuid, timestamp and plantimestamp to the same value on every load.
func (c *call) fixedResult() *Value {
	if c.name == "uuid" {
		return text(c.at, stableUUID(c.site()))
	}
	return text(c.at, "2000-01-01T00:00:00Z")
}

func (c *call) allOrAny() *Value {
	list := c.list(0)
	if list.kind.failed() {
		return list
	}
	decisive := c.name == "anytrue"
	result := boolean(c.at, !decisive)
	for _, item := range list.elements() {
		if item = item.as(kindBool); item.kind.failed() {
			result = item.undecided()
		} else if (item.kind == kindBool && item.primitive.True()) == decisive {
			return boolean(c.at, decisive)
		}
	}
	return result
}

func isBlank(v *Value) bool {
	v = v.force()
	return v.kind == kindNull || v.kind == kindString && v.primitive.AsString() == ""
}

func (c *call) coalesce() *Value {
	for _, arg := range c.args {
		if v := arg.force(); !isBlank(v) && (c.name == "coalesce" || len(v.items) > 0 || v.kind.failed()) {
			return v
		}
	}
	return invalid(c.where, "%s: every argument is null or empty", c.name)
}

// rearrange evaluates the functions of one list.
func (c *call) rearrange() *Value {
	if strings.HasPrefix(c.name, "to") && c.args[0].IsNull() {
		return c.args[0]
	}
	list := c.list(0)
	if list.kind.failed() {
		return list
	}
	items := list.elements()
	switch c.name {
	case "compact":
		items = slices.DeleteFunc(items, isBlank)
		for _, item := range items {
			if v := item.withStandIn(); v.kind.failed() {
				return v // it may be empty
			}
		}
	case "distinct":
		items = c.config.distinct(items)
	case "flatten":
		flat := tuple(c.at, nil)
		if failed := c.flatten(flat, list, 0); failed != nil {
			return failed
		}
		return flat
	case "one":
		if len(items) > 1 {
			return invalid(c.where, "one: the list has %d elements", len(items))
		}
		return append(items, null(c.at))[0]
	case "reverse":
		slices.Reverse(items)
	case "toset":
		return c.config.set(list)
	}
	return c.newList(items)
}

func (c *call) flatten(flat, list *Value, depth int) *Value {
	if over := c.config.budget.spend(c.where, len(list.items)+1, 0); over != nil || depth > maxNesting {
		return tooLarge(c.where)
	}
	for _, item := range list.elements() {
		switch item = item.force(); {
		case item.kind.sequence():
			if failed := c.flatten(flat, item, depth+1); failed != nil {
				return failed
			}
		case item.kind.failed() && !item.isText():
			return item.undecided() // it may be a list of any length
		default:
			flat.items = append(flat.items, item)
		}
	}
	return nil
}

// isText reports whether an unknown is an attribute that is always a string.
func (v *Value) isText() bool {
	if v.outside == nil || v.standIn == "" {
		return false
	}
	address := v.outside.address
	return slices.Contains([]string{"arn", "id", "name", "url"}, address[strings.LastIndexAny(address, "._")+1:])
}

func (c *call) concat() *Value {
	result := tuple(c.at, nil)
	for i := range c.args {
		list := c.list(i)
		if list.kind.failed() {
			return list
		}
		result.items = append(result.items, list.elements()...)
	}
	return result
}

func (c *call) contains() *Value {
	list := c.list(0)
	if list.kind.failed() {
		return list
	}
	result := boolean(c.at, false)
	for _, item := range list.elements() {
		if same := c.config.equal(c.at, item, c.args[1], 0); same.kind.failed() {
			result = same
		} else if same.primitive.True() {
			return same
		}
	}
	return result
}

func (c *call) element() *Value {
	i, failed := c.args[1].wholeNumber()
	if failed != nil {
		return failed.undecided()
	}
	list := c.args[0].collection()
	if n := len(list.items); n > 0 {
		i = (i%n + n) % n
	}
	return list.index(c.where, integer(c.at, i).inherit(c.args[1].force()))
}

func (c *call) slice() *Value {
	list := c.list(0)
	if list.kind.failed() {
		return list
	}
	var bounds [2]int
	for i := range bounds {
		var failed *Value
		if bounds[i], failed = c.args[i+1].wholeNumber(); failed != nil {
			return failed.undecided()
		}
	}
	if bounds[0] < 0 || bounds[0] > bounds[1] || bounds[1] > len(list.items) {
		return invalid(c.where, "slice: the indexes are not within the list's length, %d", len(list.items))
	}
	return c.newList(list.elements()[bounds[0]:bounds[1]])
}

// fromMap evaluates the functions of one map.
func (c *call) fromMap() *Value {
	if c.name == "tomap" && c.args[0].IsNull() {
		return c.args[0]
	}
	m := c.mapping(0)
	switch {
	case m.kind.failed():
		return m
	case c.name == "keys":
		return c.newList(m.keys())
	case c.name == "values":
		return c.newList(m.elements())
	}
	m = m.clone()
	m.kind = kindMap
	return m
}

func (c *call) length() *Value {
	v := c.args[0].force()
	if parsed := v.collection(); parsed.kind.sequence() || parsed.kind.mapping() {
		return integer(c.at, len(parsed.items)+len(parsed.fields)).inherit(v)
	}
	if v.Unknown() != nil {
		return v.undecided()
	}
	return c.apply(stdlib.StrlenFunc)
}

func (c *call) lookup() *Value {
	m := c.args[0].collection()
	if !m.kind.mapping() && !m.kind.failed() {
		return c.mapping(0)
	}
	if element := m.lookup(c.args[1]); element != nil {
		return element
	}
	if len(c.args) == 2 {
		return m.index(c.where, c.args[1])
	}
	return c.args[2]
}

func (c *call) merge() *Value {
	result := object(c.at, map[string]*Value{})
	for i, arg := range c.args {
		if arg.IsNull() {
			continue
		}
		m := c.mapping(i)
		if m.kind.failed() {
			return m
		}
		result.assume(m)
		for name := range m.fields {
			result.fields[name] = m.field(name)
		}
	}
	return result
}

func (c *call) zipmap() *Value {
	keys, values := c.list(0), c.list(1)
	switch {
	case keys.kind.failed():
		return keys
	case values.kind.failed():
		return values
	case len(keys.items) != len(values.items):
		return invalid(c.where, "zipmap: there are %d keys and %d values", len(keys.items), len(values.items))
	}
	result := object(c.at, map[string]*Value{})
	for i, key := range keys.elements() {
		name, failed := result.addKey(key)
		if failed != nil {
			return failed
		}
		result.fields[name] = values.items[i].inherit(values)
	}
	return result
}

// hasText evaluates startswith, endswith and strcontains, which the known part
// of a name can often answer.
func (c *call) hasText() *Value {
	s, part := c.args[0].withStandIn().require(kindString), c.args[1].require(kindString)
	if s.kind.failed() {
		return s
	} else if part.kind.failed() || part.Unknown() != nil {
		return part.undecided()
	}
	known, wanted := s.knownParts(), part.primitive.AsString()
	if known == nil {
		return s.undecided()
	}
	var found, open bool
	switch first, last := known[0], known[len(known)-1]; c.name {
	case "startswith":
		found, open = strings.HasPrefix(first, wanted), strings.HasPrefix(wanted, first)
	case "endswith":
		found, open = strings.HasSuffix(last, wanted), strings.HasSuffix(wanted, last)
	default:
		found, open = slices.ContainsFunc(known, func(k string) bool { return strings.Contains(k, wanted) }), true
	}
	if !found && open && len(s.assumed) > 0 {
		return s.undecided()
	}
	return boolean(c.at, found).inherit(s, part)
}
