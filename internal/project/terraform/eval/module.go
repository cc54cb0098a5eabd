package eval

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// module is one instance of a module.
type module struct {
	config *Config
	source *source
	parent *module
	prefix string // of the addresses in it, such as `module.app["eu"].`
	inputs map[string]*Value
	named  map[string]*Value // by address within the module
}

func (m *module) scope() *scope { return &scope{config: m.config, module: m} }

// resolve returns what the start of a reference names, and the steps that follow.
func (m *module) resolve(at Position, reference hcl.Traversal) (*Value, hcl.Traversal) {
	length := 2
	if root := reference.RootName(); root == "data" || root == "ephemeral" || root == "resource" {
		length = 3
	}
	parts := names(reference)
	length = min(length, len(parts))
	address, rest := strings.TrimPrefix(strings.Join(parts[:length], "."), "resource."), reference[length:]
	switch address {
	case "terraform.workspace", "tofu.workspace", "terraform.env":
		return text(at, m.config.options.Workspace), rest
	case "path.root":
		return text(at, "."), rest
	case "path.cwd":
		return text(at, m.config.absolute(".")), rest
	case "path.module":
		path, err := filepath.Rel(m.config.dir, m.source.dir)
		if err != nil {
			path = m.source.dir
		}
		return text(at, filepath.ToSlash(path)), rest
	}
	d := m.source.byAddress[address]
	if d == nil || d.kind == "output" || d.kind == "provider" {
		return fatal(position(reference.SourceRange()), "%s is not declared", address), nil
	}
	return m.value(d), rest
}

// value returns what a declaration stands for in this instance of the module.
func (m *module) value(d *declaration) *Value {
	address := d.address()
	if m.named[address] == nil {
		m.named[address] = m.config.named(m.prefix+address, position(d.at), func() *Value { return m.compute(d) })
	}
	return m.named[address]
}

func (m *module) compute(d *declaration) *Value {
	switch d.kind {
	case "variable":
		return m.variable(d)
	case "locals", "output":
		expr := d.argument("value")
		if expr == nil {
			return fatal(position(d.at), "%s has no value", d.address())
		}
		return m.scope().eval(expr).inherit(&Value{sensitive: d.isSetTo("sensitive", true)})
	case "provider":
		return m.scope().body(m.prefix+d.address(), d.at, d.body)
	case "module":
		return m.expand(d, m.call)
	}
	return m.expand(d, m.resource)
}

// instanceSize is what an instance of a resource or a module counts for, in values.
const instanceSize = 32

// expand applies the count or for_each of a resource or a call of a module.
func (m *module) expand(d *declaration, instance func(s *scope, d *declaration, address string) *Value) *Value {
	s, address := m.scope(), m.prefix+d.address()
	at := s.at(d.at)
	spendOn := func(instances int) *Value {
		return m.config.budget.spend(position(d.at), min(instances, maxExpanded/nodeSize)*(instanceSize+len(d.body.Attributes)), 0)
	}
	count, forEach := d.argument("count"), d.argument("for_each")
	switch {
	case count != nil && forEach != nil:
		return fatal(position(d.at), "%s has both count and for_each", d.address())
	case count != nil:
		n, failed := s.eval(count).wholeNumber()
		if failed != nil {
			return failed.undecided()
		} else if n < 0 {
			return fatal(position(count.Range()), "count must not be negative")
		} else if over := spendOn(n); over != nil {
			return over
		}
		instances := make([]*Value, n)
		for i := range n {
			inner := s.with("count", object(at, map[string]*Value{"index": integer(at, i)}))
			if instances[i] = instance(inner, d, address+"["+strconv.Itoa(i)+"]"); instances[i].kind.failed() {
				return instances[i]
			}
		}
		return tuple(at, instances)
	case forEach != nil:
		source := s.iterable(forEach)
		if source.kind.failed() {
			return source
		} else if over := spendOn(len(source.items) + len(source.fields)); over != nil {
			return over
		}
		keys, elements := source.keys(), source.elements()
		if source.kind.sequence() {
			keys = elements // a conditional can leave a list where Terraform has a set
		}
		instances := object(at, map[string]*Value{})
		for i, key := range keys {
			name, failed := instances.addKey(key)
			if failed != nil {
				return failed
			} else if instances.sensitive {
				return fatal(position(forEach.Range()), "for_each must not be sensitive, since its keys are shown")
			}
			inner := s.with("each", object(at, map[string]*Value{"key": key, "value": elements[i]}))
			v := instance(inner, d, address+"["+strconv.Quote(name)+"]")
			if v.kind.failed() {
				return v
			}
			instances.fields[name] = v
		}
		return instances
	}
	if over := spendOn(1); over != nil {
		return over
	}
	return instance(s, d, address)
}

// expanded returns the instances of a resource or a call of a module.
func (m *module) expanded(d *declaration) ([]*Value, *Error) {
	v := m.value(d).force()
	switch {
	case v.kind.failed():
		return nil, v.err
	case v.resource != nil || v.module != nil:
		return []*Value{v}, nil
	}
	return v.elements(), nil
}

var moduleMetaArguments = []string{"source", "version", "count", "for_each", "providers", "depends_on"}

// call returns an instance of a called module, as an object of its outputs.
func (m *module) call(s *scope, d *declaration, address string) *Value {
	child := &module{
		config: m.config, source: m.source.calls[d], parent: m, prefix: address + ".",
		inputs: map[string]*Value{}, named: map[string]*Value{},
	}
	for name, argument := range d.body.Attributes {
		if !slices.Contains(moduleMetaArguments, name) {
			child.inputs[name] = s.lazy(argument.Expr)
		}
	}
	outputs := object(s.at(d.at), map[string]*Value{})
	outputs.module = child
	if missing := child.source.missing; missing != nil {
		outputs.outside = &outside{config: m.config, address: address, missing: missing}
	}
	for _, output := range child.source.declarations {
		if output.kind == "output" {
			outputs.fields[output.labels[0]] = child.value(output)
		}
	}
	if over := m.config.budget.spend(position(d.at), len(outputs.fields), 0); over != nil {
		return over
	}
	return outputs
}

// walk visits m and the instances of the wanted modules below it.
func (m *module) walk(wanted func(*source) bool, fail func(*Error), visit func(*module)) {
	visit(m)
	for _, d := range m.source.declarations {
		if d.kind != "module" || !wanted(m.source.calls[d]) {
			continue
		}
		instances, err := m.expanded(d)
		if err != nil {
			fail(err)
		}
		for _, instance := range instances {
			instance.module.walk(wanted, fail, visit)
		}
	}
}
