package eval

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
)

// readInputs collects the values of the root's variables, in Terraform's order
// of precedence.
func (c *Config) readInputs() *Error {
	set := func(name, value string) bool {
		d := c.root.source.byAddress["var."+name]
		if d != nil {
			c.inputs[name] = givenValue(d, value)
		}
		return d != nil
	}
	for _, entry := range c.options.Environ {
		if assignment, ok := strings.CutPrefix(entry, "TF_VAR_"); ok {
			name, value, _ := strings.Cut(assignment, "=")
			set(name, value)
		}
	}
	for _, path := range slices.Concat(c.automaticVarFiles(), c.options.VarFiles) {
		if err := c.readVarFile(path); err != nil {
			return err
		}
	}
	for name, value := range c.options.Parameters {
		c.used[name] = set(name, value)
	}
	return nil
}

func (c *Config) automaticVarFiles() []string {
	var first, rest []string
	entries, _ := os.ReadDir(c.dir) // the folder has just been read
	for _, entry := range entries {
		switch name := strings.TrimSuffix(entry.Name(), ".json"); {
		case name == "terraform.tfvars":
			first = append(first, c.Path(entry.Name()))
		case strings.HasSuffix(name, ".auto.tfvars"):
			rest = append(rest, c.Path(entry.Name()))
		}
	}
	return append(first, rest...)
}

func (c *Config) readVarFile(path string) *Error {
	c.read[path] = true
	source, err := readSource(path)
	if err != nil {
		return err
	}
	var file *hcl.File
	var diagnostics hcl.Diagnostics
	if strings.HasSuffix(path, ".json") {
		file, diagnostics = hcljson.Parse(source, path)
	} else {
		file, diagnostics = hclsyntax.ParseConfig(source, path, hcl.InitialPos)
	}
	if diagnostics.HasErrors() {
		return syntaxError(path, diagnostics, true)
	}
	attributes, diagnostics := file.Body.JustAttributes()
	if diagnostics.HasErrors() {
		return syntaxError(path, diagnostics, true)
	}
	for name, attribute := range attributes {
		expr, native := attribute.Expr.(hclsyntax.Expression)
		if !native {
			expr = (&jsonFile{path: path}).expression(attribute.Expr, false)
		}
		c.inputs[name] = (&scope{config: c}).lazy(expr)
	}
	return nil
}

// givenValue returns the text of a flag as the value of a variable. As in Terraform, the
// text is parsed if the variable's type is any. A variable with no type gets a string,
// which may also be read as a list or an object.
func givenValue(d *declaration, value string) *Value {
	v, constraint := untyped(position(d.at), value), d.argument("type")
	if constraint != nil && keyword(constraint) != "any" {
		return v
	}
	switch parsed := v.collection(); {
	case constraint != nil && !parsed.kind.failed():
		return parsed
	case parsed.kind.sequence() || parsed.kind.mapping():
		return v
	}
	return text(v.at, value)
}

func untyped(at Position, s string) *Value {
	v := text(at, s)
	v.untyped = true
	return v
}

// parseInput reads the text of a flag as JSON or HCL.
func parseInput(at Position, source string) *Value {
	if err := checkNesting(at.File, source); err != nil {
		return fatal(at, "%s", err.Message)
	}
	if json.Valid([]byte(source)) {
		return text(at, source).Document()
	}
	expr, diagnostics := hclsyntax.ParseExpression([]byte(source), at.File, hcl.Pos{Line: at.Line})
	if diagnostics.HasErrors() || len(expr.Variables()) > 0 {
		return fatal(at, "the value given for this is neither JSON nor HCL")
	}
	return (&scope{config: &Config{}}).eval(expr)
}

// variable computes an input variable of m.
func (m *module) variable(d *declaration) *Value {
	name, s := d.labels[0], m.scope()
	v := m.config.inputs[name]
	if m.parent != nil {
		v = m.inputs[name]
	}
	fallback := d.argument("default")
	switch {
	case fallback != nil && (v == nil || d.isSetTo("nullable", false) && v.IsNull()):
		v = s.eval(fallback)
	case v != nil:
	case m.parent != nil:
		return fatal(position(m.source.call.at), "%s needs the argument %s", m.source.call.address(), name)
	default:
		v = m.config.unknown(position(d.at), name, "var."+name+" has no value")
		v.standIn = m.config.variableStandIn(name)
	}
	// The value is marked first, so that an error about its type cannot show it.
	v = v.inherit(&Value{sensitive: d.isSetTo("sensitive", true) || d.isSetTo("ephemeral", true)})
	return s.convertLater(v, d.argument("type"))
}

// variableStandIn returns the stand-in for a variable. ARNs are often built from
// variables for the region and the account, so those get the real ones.
func (c *Config) variableStandIn(name string) string {
	switch strings.TrimPrefix(strings.ReplaceAll(strings.ToLower(name), "-", "_"), "aws_") {
	case "region":
		return c.region
	case "account_id":
		return c.options.Account
	}
	return shortName(name, name)
}
