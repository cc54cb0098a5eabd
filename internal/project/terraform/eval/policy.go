package eval

import (
	"errors"
	"slices"
	"strings"
)

// policyBuilder renders an aws_iam_policy_document. It keeps its first failure.
type policyBuilder struct {
	resource *Resource
	failed   *Value
}

func policyDocument(r *Resource, _ string) *Value {
	b, at := &policyBuilder{resource: r}, r.Position()
	var statements []*Value
	for _, source := range b.documents("source_json", "source_policy_documents") {
		statements = append(statements, b.statementsOf(source)...)
	}
	var own []*Value
	for _, block := range b.check(r.Blocks("statement")) {
		own = append(own, b.statement(block))
	}
	statements = b.override(statements, own)
	for _, override := range b.documents("override_json", "override_policy_documents") {
		statements = b.override(statements, b.statementsOf(override))
	}
	if b.failed != nil {
		return b.failed
	}
	document := object(at, map[string]*Value{"Version": text(at, "2012-10-17")})
	setIfGiven(document, "Version", r.Get("version"))
	setIfGiven(document, "Id", r.Get("policy_id"))
	if len(statements) > 0 {
		document.fields["Statement"] = tuple(at, statements)
	}
	return encodeJSON(&r.module.config.budget, at, document)
}

func setIfGiven(parent *Value, key string, v *Value) {
	if !v.IsNull() {
		parent.fields[key] = v
	}
}

func (b *policyBuilder) fail(err error) {
	if e, ok := errors.AsType[*Error](err); ok && b.failed == nil {
		b.failed = failure(e)
		if e.Parameter != "" || e.Module != "" {
			b.failed.kind = kindUnknown
		}
	}
}

func (b *policyBuilder) check(values []*Value, err error) []*Value {
	b.fail(err)
	return values
}

func (b *policyBuilder) text(v *Value) string {
	s, err := v.Text()
	b.fail(err)
	return s
}

// documents returns the documents in an argument for one and an argument for many.
func (b *policyBuilder) documents(one, many string) []*Value {
	all := append([]*Value{b.resource.Get(one)}, b.check(b.resource.Get(many).List())...)
	return slices.DeleteFunc(all, func(v *Value) bool { return b.text(v) == "" })
}

func (b *policyBuilder) statementsOf(document *Value) []*Value {
	return b.check(document.Document().Blocks("Statement"))
}

// override adds statements, each in place of an earlier one with the same Sid.
func (b *policyBuilder) override(statements, added []*Value) []*Value {
	bySid := map[string]int{}
	for i, statement := range statements {
		bySid[b.text(statement.Get("Sid"))] = i
	}
	for _, statement := range added {
		sid := b.text(statement.Get("Sid"))
		if i, ok := bySid[sid]; ok && sid != "" {
			statements[i] = statement
		} else {
			statements = append(statements, statement)
		}
	}
	return statements
}

func (b *policyBuilder) statement(block *Value) *Value {
	at := block.Position()
	statement := object(at, map[string]*Value{"Effect": text(at, "Allow")})
	setIfGiven(statement, "Effect", block.Get("effect"))
	setIfGiven(statement, "Sid", block.Get("sid"))
	for _, names := range [][2]string{
		{"actions", "Action"}, {"not_actions", "NotAction"}, {"resources", "Resource"}, {"not_resources", "NotResource"},
	} {
		b.add(statement, names[1], block.Get(names[0]))
	}
	setIfGiven(statement, "Principal", b.principals(block, "principals"))
	setIfGiven(statement, "NotPrincipal", b.principals(block, "not_principals"))
	conditions := object(at, map[string]*Value{})
	for _, condition := range b.check(block.Blocks("condition")) {
		test := b.text(condition.Get("test"))
		if conditions.fields[test] == nil {
			conditions.fields[test] = object(condition.Position(), map[string]*Value{})
		}
		b.add(conditions.fields[test], b.text(condition.Get("variable")), condition.Get("values"))
		statement.fields["Condition"] = conditions
	}
	return statement
}

func (b *policyBuilder) principals(statement *Value, name string) *Value {
	blocks := b.check(statement.Blocks(name))
	if len(blocks) == 0 {
		return null(statement.Position())
	}
	principals := object(blocks[0].Position(), map[string]*Value{})
	for _, block := range blocks {
		b.add(principals, b.text(block.Get("type")), block.Get("identifiers"))
	}
	if everyone := principals.fields["*"]; everyone != nil && len(principals.fields) == 1 {
		return everyone
	}
	return principals
}

// add appends a list of strings to those under a key. As the provider does, it
// writes a single string without a list, and &{ as ${.
func (b *policyBuilder) add(parent *Value, key string, list *Value) {
	var all []*Value
	if earlier := parent.fields[key]; earlier != nil && earlier.kind.sequence() {
		all = earlier.items
	} else if earlier != nil {
		all = []*Value{earlier}
	}
	for _, item := range b.check(list.List()) {
		if item = item.withStandIn().as(kindString); item.kind == kindString {
			escaped := text(item.at, strings.ReplaceAll(item.primitive.AsString(), "&{", "${"))
			escaped.assume(item)
			item = escaped
		}
		all = append(all, item)
	}
	if len(all) == 1 {
		parent.fields[key] = all[0]
	} else if len(all) > 1 {
		parent.fields[key] = tuple(list.Position(), all)
	}
}
