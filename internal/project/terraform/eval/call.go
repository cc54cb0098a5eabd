package eval

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
)

// call is a call of a function, with arguments that are not yet computed.
type call struct {
	config *Config
	name   string
	at     Position // of the result
	where  Position // of an error
	args   []*Value
}

func (s *scope) call(e *hclsyntax.FunctionCallExpr) *Value {
	c := &call{config: s.config, name: strings.TrimPrefix(e.Name, "core::"), at: s.at(e.Range()), where: position(e.Range())}
	if c.name == "try" || c.name == "can" {
		return s.try(c, e.Args)
	}
	for _, arg := range e.Args {
		c.args = append(c.args, s.lazy(arg))
	}
	if e.ExpandFinal {
		last := c.list(len(c.args) - 1)
		if last.kind.failed() {
			return last
		}
		c.args = append(c.args[:len(c.args)-1], last.elements()...)
	}
	if f, ok := structuralFunction(c.name); ok {
		if len(c.args) < f.minArgs || len(c.args) > f.maxArgs {
			return fatal(c.where, "%s: wrong number of arguments", c.name)
		}
		return f.call(c)
	}
	if f, ok := s.config.functions[c.name]; ok {
		return c.apply(f)
	}
	return fatal(c.where, "there is no function named %s", e.Name)
}

// try evaluates try and can.
func (s *scope) try(c *call, args []hclsyntax.Expression) *Value {
	if len(args) == 0 {
		return fatal(c.where, "%s: wrong number of arguments", c.name)
	}
	var v *Value
	for _, arg := range args {
		v = s.eval(arg)
		// What a reference names has been checked where it is declared.
		if _, reference := arg.(*hclsyntax.ScopeTraversalExpr); !reference {
			if fault := s.config.catchable(v, 0); fault != nil {
				v = fault
			}
		}
		if v.kind != kindInvalid || v.err.fatal {
			break
		}
	}
	switch {
	case c.name == "try":
		return v
	case v.kind == kindInvalid && !v.err.fatal:
		return boolean(c.at, false)
	case v.kind.failed():
		return v.undecided()
	}
	return boolean(c.at, true)
}

// catchable returns a fault in an element of v that try would catch, or nil.
func (c *Config) catchable(v *Value, depth int) *Value {
	if v.resource != nil || v.module != nil || depth > maxNesting {
		return nil
	}
	for _, element := range v.elements() {
		if over := c.budget.spend(v.at, 1, 0); over != nil {
			return over
		}
		if element = element.force(); element.kind == kindInvalid && !element.err.fatal {
			return element
		}
		if fault := c.catchable(element, depth+1); fault != nil {
			return fault
		}
	}
	return nil
}

// textFunctions may be applied to text that has a stand-in. Their result then serves as a stand-in too.
var textFunctions = []string{
	"abspath", "base64encode", "base64sha256", "base64sha512", "basename", "chomp", "dirname", "format", "formatlist",
	"indent", "join", "lower", "md5", "replace", "sha1", "sha256", "sha512", "sort", "substr", "title", "trim",
	"trimprefix", "trimspace", "trimsuffix", "upper", "urlencode", "uuidv5", "yamlencode",
}

// apply calls a function that needs its arguments in full.
func (c *call) apply(f function.Function) *Value {
	e := exporter{budget: &c.config.budget}
	args := make([]cty.Value, len(c.args))
	for i, arg := range c.args {
		if t := parameterType(f, i); t.IsCollectionType() {
			arg = arg.collection()
		}
		args[i] = e.export(arg)
	}
	if e.failed != nil {
		return e.failed.undecided()
	}
	assumed := len(e.summary.assumed) > 0
	unknown := func() *Value {
		v := e.summary.undecided()
		v.at, v.standIn = c.at, e.summary.assumed[0].standIn
		if v.sensitive {
			return v.derive(c.name + c.site()) // a hash of the arguments would reveal them
		}
		return v.derive(c.name + cty.TupleVal(args).GoString())
	}
	// An unknown argument of formatlist may be a list, which would set the length.
	uncounted := c.name == "formatlist" && slices.ContainsFunc(c.args, func(v *Value) bool { return v.force().kind == kindUnknown })
	if assumed && (uncounted || !slices.Contains(textFunctions, c.name)) {
		return unknown()
	}
	result, err := c.invoke(f, args)
	switch {
	case errors.Is(err, errTooLarge):
		return tooLarge(c.where)
	case err != nil && assumed:
		return unknown()
	case errors.Is(err, errNotBuilt):
		return c.unavailable()
	case err != nil && e.summary.sensitive:
		return invalid(c.where, "%s: an argument is not valid; the reason is not shown, as one is sensitive", c.name)
	case err != nil:
		return invalid(c.where, "%s: %v", c.name, err)
	}
	v := fromCty(c.at, result)
	(&exporter{budget: &c.config.budget}).export(v)
	if c.config.budget.spent == maxExpanded {
		return tooLarge(c.where)
	}
	if v.kind == kindString {
		v.assume(&e.summary)
	} else {
		v.spread(e.summary.assumed)
	}
	return v.inherit(&e.summary)
}

// site identifies the call in the same way wherever the repository is.
func (c *call) site() string { return Position{filepath.Base(c.where.File), c.where.Line}.String() }

// unavailable returns the unknown for the hash of a file that is not built.
func (c *call) unavailable() *Value {
	err := errorf(c.where, "%s: the file does not exist", c.name)
	return &Value{kind: kindUnknown, at: c.at, err: err, standIn: "unbuilt"}
}

func parameterType(f function.Function, i int) cty.Type {
	if parameters := f.Params(); i < len(parameters) {
		return parameters[i].Type
	} else if rest := f.VarParam(); rest != nil {
		return rest.Type
	}
	return cty.DynamicPseudoType
}

// invoke converts the arguments to the types that f takes, and calls it.
func (c *call) invoke(f function.Function, args []cty.Value) (cty.Value, error) {
	args = slices.Clone(args)
	for i := range args {
		var err error
		if args[i], err = convert.Convert(args[i], parameterType(f, i)); err != nil {
			return cty.NilVal, err
		}
	}
	if resultSize(c.name, args) > maxExpanded {
		return cty.NilVal, errTooLarge
	}
	result, err := f.Call(args)
	if _, panicked := errors.AsType[function.PanicError](err); panicked {
		return cty.NilVal, errors.New("the arguments are not valid")
	}
	return result, err
}

// list returns an argument that must be a list or a set, or else a failure.
func (c *call) list(i int) *Value { return c.collection(i, kind.sequence, "a list") }

// mapping returns an argument that must be a map or an object, or else a failure.
func (c *call) mapping(i int) *Value { return c.collection(i, kind.mapping, "a map") }

func (c *call) collection(i int, accept func(kind) bool, wanted string) *Value {
	v := c.args[i].collection()
	switch {
	case v.kind.failed():
		return v.undecided()
	case !accept(v.kind):
		return invalid(c.where, "%s: %s is required, but argument %d is %s", c.name, wanted, i+1, v.kind)
	}
	if over := c.config.budget.spend(c.where, len(v.items)+len(v.fields), 0); over != nil {
		return over
	}
	return v
}
