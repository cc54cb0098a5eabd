package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
)

// jsonFile translates the JSON syntax to the native one. Without the provider's
// schema a nested block looks like an object, so most stay objects, which
// [Value.Blocks] accepts.
type jsonFile struct {
	path string
	err  *Error // the first
}

// objectBlocks are nested blocks that expressions index, as in environment[0].
var objectBlocks = []string{"environment", "dead_letter_config", "image_config", "scaling_config", "ttl"}

func parseJSONBlocks(path string, source []byte) (hclsyntax.Blocks, *Error) {
	file, diagnostics := hcljson.Parse(source, path)
	if diagnostics.HasErrors() {
		return nil, syntaxError(path, diagnostics, false)
	}
	var schema hcl.BodySchema
	for _, name := range sortedKeys(labelCounts) {
		labels := []string{"type", "name"}[2-labelCounts[name]:]
		schema.Blocks = append(schema.Blocks, hcl.BlockHeaderSchema{Type: name, LabelNames: labels})
	}
	j := jsonFile{path: path}
	content, _, diagnostics := file.Body.PartialContent(&schema)
	j.check(diagnostics)
	var blocks hclsyntax.Blocks
	for _, block := range content.Blocks {
		attributes, diagnostics := block.Body.JustAttributes()
		j.check(diagnostics)
		body := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}}
		for _, name := range sortedKeys(attributes) {
			value := attributes[name].Expr
			switch block.Type {
			case "variable":
				setArgument(body, name, j.variableArgument(name, value))
			case "resource", "data", "provider":
				j.member(body, name, value)
			default:
				setArgument(body, name, j.expression(value, true))
			}
		}
		blocks = append(blocks, &hclsyntax.Block{Type: block.Type, Labels: block.Labels, Body: body, TypeRange: block.DefRange})
	}
	return blocks, j.err
}

func (j *jsonFile) check(diagnostics hcl.Diagnostics) {
	if j.err == nil && diagnostics.HasErrors() {
		j.err = syntaxError(j.path, diagnostics, false)
	}
}

func setArgument(body *hclsyntax.Body, name string, expr hclsyntax.Expression) {
	body.Attributes[name] = &hclsyntax.Attribute{Name: name, Expr: expr, SrcRange: expr.Range()}
}

// variableArgument translates a variable's argument: its type is an expression in
// a string, and the others are literal.
func (j *jsonFile) variableArgument(name string, value hcl.Expression) hclsyntax.Expression {
	literal := j.expression(value, false)
	if name != "type" {
		return literal
	}
	constraint, diagnostics := hclsyntax.ParseExpression([]byte(keyword(literal)), j.path, value.Range().Start)
	j.check(diagnostics)
	if j.err != nil {
		return literal
	}
	return constraint
}

// member adds a property of a JSON object to a body, as blocks or an argument.
func (j *jsonFile) member(body *hclsyntax.Body, name string, value hcl.Expression) {
	switch {
	case name == "//":
	case name == "dynamic":
		for _, group := range jsonObjects(value) {
			for label, blocks := range jsonProperties(group) {
				j.addBlocks(body, name, []string{label}, blocks)
			}
		}
	case len(jsonObjects(value)) > 0 && (name == "content" || slices.Contains(objectBlocks, name) || hasDynamic(value)):
		j.addBlocks(body, name, nil, value)
	default:
		setArgument(body, name, j.expression(value, true))
	}
}

func (j *jsonFile) addBlocks(parent *hclsyntax.Body, name string, labels []string, value hcl.Expression) {
	for _, object := range jsonObjects(value) {
		body := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}}
		for name, value := range jsonProperties(object) {
			j.member(body, name, value)
		}
		parent.Blocks = append(parent.Blocks, &hclsyntax.Block{Type: name, Labels: labels, Body: body, TypeRange: object.Range()})
	}
}

// jsonObjects returns an object, or the objects in an array.
func jsonObjects(value hcl.Expression) []hcl.Expression {
	items, diagnostics := hcl.ExprList(value)
	if diagnostics.HasErrors() {
		items = []hcl.Expression{value}
	}
	return slices.DeleteFunc(items, func(item hcl.Expression) bool {
		_, diagnostics := hcl.ExprMap(item)
		return diagnostics.HasErrors()
	})
}

func jsonProperties(object hcl.Expression) func(yield func(string, hcl.Expression) bool) {
	return func(yield func(string, hcl.Expression) bool) {
		pairs, _ := hcl.ExprMap(object)
		for _, pair := range pairs {
			if key, _ := pair.Key.Value(nil); !yield(key.AsString(), pair.Value) {
				return
			}
		}
	}
}

func hasDynamic(value hcl.Expression) bool {
	for _, object := range jsonObjects(value) {
		for name, property := range jsonProperties(object) {
			if name == "dynamic" && len(jsonObjects(property)) > 0 || hasDynamic(property) {
				return true
			}
		}
	}
	return false
}

// expression translates a value, whose strings are either templates or literal.
func (j *jsonFile) expression(value hcl.Expression, templates bool) hclsyntax.Expression {
	if items, diagnostics := hcl.ExprList(value); !diagnostics.HasErrors() {
		list := &hclsyntax.TupleConsExpr{SrcRange: value.Range()}
		for _, item := range items {
			list.Exprs = append(list.Exprs, j.expression(item, templates))
		}
		return list
	}
	if pairs, diagnostics := hcl.ExprMap(value); !diagnostics.HasErrors() {
		object := &hclsyntax.ObjectConsExpr{SrcRange: value.Range()}
		for _, pair := range pairs {
			item := hclsyntax.ObjectConsItem{KeyExpr: j.expression(pair.Key, templates), ValueExpr: j.expression(pair.Value, templates)}
			object.Items = append(object.Items, item)
		}
		return object
	}
	literal, _ := value.Value(nil)
	if templates && literal.Type() == cty.String {
		template, diagnostics := hclsyntax.ParseTemplate([]byte(literal.AsString()), j.path, value.Range().Start)
		j.check(diagnostics)
		if j.err == nil {
			return template
		}
	}
	return &hclsyntax.LiteralValueExpr{Val: literal, SrcRange: value.Range()}
}
