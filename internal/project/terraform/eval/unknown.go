package eval

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
)

// assumption records that a string, or a key of a map, has a stand-in in it.
type assumption struct {
	standIn string
	err     *Error
}

// outside is the address of something that only AWS or the state would know.
type outside struct {
	config  *Config
	address string
	secret  bool
	missing *Error // set for a module that is not installed
}

// part returns what is at a step, such as ".arn", from the address: the
// parameter of that name, or else an unknown.
func (o *outside) part(at Position, step string) *Value {
	next := *o
	next.address += step
	v := o.config.parameter(at, next.address)
	switch {
	case v != nil:
	case o.missing != nil:
		v = &Value{kind: kindUnknown, at: at, err: o.missing, outside: &next}
	default:
		v = o.config.unknown(at, next.address, next.address+" is known only once deployed")
		v.outside = &next
		v.standIn = shortName(step, next.address)
	}
	v.sensitive = o.secret
	return v
}

// parameter returns the value given for an address, or nil.
func (c *Config) parameter(at Position, address string) *Value {
	given, ok := c.options.Parameters[address]
	if !ok {
		return nil
	}
	c.used[address] = true
	return untyped(at, given)
}

var shellSafe = regexp.MustCompile(`^[\w.=-]+$`)

func (c *Config) unknown(at Position, parameter, reason string) *Value {
	flag := parameter + "=VALUE"
	if !shellSafe.MatchString(flag) {
		flag = "'" + strings.ReplaceAll(flag, "'", `'\''`) + "'"
	}
	err := errorf(at, "%s; give it with --parameter %s", reason, flag)
	if c.options.InTest {
		err = errorf(at, "%s; give Load the parameter %q", reason, parameter+"=VALUE")
	}
	err.Parameter = parameter
	return &Value{kind: kindUnknown, at: at, err: err}
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// shortName makes a stand-in from a name, and from a hash of what it identifies.
// It is short, and has only characters that every name in AWS may have.
func shortName(name, identity string) string {
	name = strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "-"), "-")
	if name == identity && len(name) <= 12 {
		return name
	}
	hash := sha256.Sum256([]byte(identity))
	return strings.TrimRight(name[:min(len(name), 6)], "-") + hex.EncodeToString(hash[:2])
}

// part returns an attribute or an element of an unknown.
func (v *Value) part(step string) *Value {
	if v.outside == nil {
		return v.derive(step)
	}
	return v.outside.part(v.at, step)
}

// derive returns the unknown that results from doing something to the unknown v.
func (v *Value) derive(how string) *Value {
	derived := v.undecided()
	if v.standIn != "" {
		derived.standIn = shortName(v.standIn, v.standIn+how)
	}
	return derived
}

// undecided returns the result of a choice that depends on v, which is a failure
// or has a stand-in in it. No stand-in can take the place of that result.
func (v *Value) undecided() *Value {
	if v.kind == kindInvalid {
		return v
	}
	return &Value{kind: kindUnknown, at: v.at, err: v.Unknown(), sensitive: v.sensitive}
}

// withStandIn computes v, and turns an unknown into its stand-in if it has one.
// A stand-in is not sensitive, whatever it stands for.
func (v *Value) withStandIn() *Value {
	if v = v.force(); v.standIn == "" {
		return v
	}
	s := text(v.at, v.standIn)
	s.assumed = []assumption{{v.standIn, v.err}}
	return s
}

// neededAt moves the error of an unknown to the expression that needs the value.
func (v *Value) neededAt(at Position) *Value {
	if v = v.force(); v.kind != kindUnknown || v.err.Parameter == "" {
		return v
	}
	moved, err := v.clone(), *v.err
	err.Position = at
	moved.at, moved.err = at, &err
	return moved
}

// assume adds the assumptions of a computed value to those of the new value v.
func (v *Value) assume(from *Value) {
	v.sensitive = v.sensitive || from.sensitive
	for _, a := range from.assumed {
		if !slices.ContainsFunc(v.assumed, func(b assumption) bool { return a.standIn == b.standIn }) {
			v.assumed = append(v.assumed, a)
		}
	}
}

func assumptionsIn(s string, assumed []assumption) []assumption {
	return slices.DeleteFunc(slices.Clone(assumed), func(a assumption) bool { return !strings.Contains(s, a.standIn) })
}

// knownParts returns the text before, between and after the stand-ins of a
// string. It returns nil if a function has changed a stand-in.
func (v *Value) knownParts() []string {
	s := v.primitive.AsString()
	for _, a := range v.assumed {
		if !strings.Contains(s, a.standIn) {
			return nil
		}
		s = strings.ReplaceAll(s, a.standIn, "\x00")
	}
	return strings.Split(s, "\x00")
}
