package expr

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/services/dynamodb/attr"
)

const (
	maxLength            = 4096
	maxPlaceholderLength = 255
	maxOperators         = 300
	maxPathLength        = 32
	maxInOperands        = 100
)

// Parser reads the expressions of one request, which share its placeholders. It
// keeps the first error for [Parser.Finish]; until that has returned nil, what the
// other methods returned must not be used.
type Parser struct {
	names  map[string]string
	values attr.Item
	used   map[string]bool
	err    error

	// The expression being read.
	scanner
	inUpdate  bool
	operators int
	complaint string // its first fault that is not a syntax error; AWS reports a syntax error before it
}

// NewParser returns a parser for a request's ExpressionAttributeNames and
// ExpressionAttributeValues, either of which may be nil.
func NewParser(names map[string]string, values attr.Item) *Parser {
	p := &Parser{names: names, values: values, err: checkNames(names)}
	if p.err == nil {
		p.err = checkValues(values)
	}
	if len(names)+len(values) > 0 {
		p.used = map[string]bool{}
	}
	return p
}

func checkNames(names map[string]string) error {
	if names != nil && len(names) == 0 {
		return refusal("ExpressionAttributeNames must not be empty")
	}
	for _, key := range slices.Sorted(maps.Keys(names)) {
		if err := checkPlaceholder("ExpressionAttributeNames", "#", key); err != nil {
			return err
		}
		if err := attr.CheckName(names[key]); err != nil {
			return refusal("ExpressionAttributeNames contains invalid value: %v for key %s", err, key)
		}
	}
	return nil
}

func checkValues(values attr.Item) error {
	if values != nil && len(values) == 0 {
		return refusal("ExpressionAttributeValues must not be empty")
	}
	for _, f := range values {
		if err := checkPlaceholder("ExpressionAttributeValues", ":", f.Name); err != nil {
			return err
		}
		if err := f.Value.Check(); err != nil {
			return refusal("ExpressionAttributeValues contains invalid value: %v for key %s", err, f.Name)
		}
	}
	return nil
}

func checkPlaceholder(parameter, sign, key string) error {
	switch word, ok := strings.CutPrefix(key, sign); {
	case !ok || word == "" || wordLength(word) < len(word):
		return refusal(`%s contains invalid key: Syntax error; key: "%s"`, parameter, key)
	case len(key) > maxPlaceholderLength:
		return refusal("%s contains invalid key: The expression attribute map contains a key that is too long; size of key: %d",
			parameter, len(key))
	}
	return nil
}

// Finish returns the first error of any expression, or the error for placeholders
// that no expression used.
func (p *Parser) Finish() error {
	if p.err != nil || len(p.used) == len(p.names)+len(p.values) {
		return p.err
	}
	isUsed := func(key string) bool { return p.used[key] }
	parameter, unused := "ExpressionAttributeNames", slices.DeleteFunc(slices.Sorted(maps.Keys(p.names)), isUsed)
	if len(unused) == 0 {
		parameter = "ExpressionAttributeValues"
		for _, f := range p.values {
			if !isUsed(f.Name) {
				unused = append(unused, f.Name)
			}
		}
	}
	return refusal("Value provided in %s unused in expressions: keys: {%s}", parameter, strings.Join(unused, ", "))
}

// Condition reads a condition, which errors call parameter. A nil text gives nil.
func (p *Parser) Condition(parameter string, text *string) (condition *Node) {
	p.parse(parameter, text, func() { condition = p.asCondition(p.disjunction()) })
	return condition
}

// Projection reads a ProjectionExpression. A nil text gives nil.
func (p *Parser) Projection(text *string) Projection {
	var paths []Path
	p.parse("ProjectionExpression", text, func() {
		for more := true; more; more = p.accept(",") {
			paths = append(paths, p.path())
		}
		p.checkPaths(paths)
	})
	return NewProjection(paths)
}

// Update reads an UpdateExpression. A nil text gives nil.
func (p *Parser) Update(text *string) Update {
	var actions []Action
	p.parse("UpdateExpression", text, func() {
		p.inUpdate = true
		actions = p.clauses()
		p.checkPaths(Update(actions).Paths())
	})
	return NewUpdate(actions)
}

// parse runs grammar over text, and sets p.err.
func (p *Parser) parse(parameter string, text *string, grammar func()) {
	if text == nil || p.err != nil {
		return
	}
	p.scanner, p.inUpdate, p.operators = scanner{text: *text}, false, 0
	switch {
	case *text == "":
		p.complain("The expression can not be empty;")
	case len(*text) > maxLength:
		p.complain("Expression size has exceeded the maximum allowed size; expression size: %d", len(*text))
	default:
		p.advance()
		grammar()
		if p.token != "" {
			p.fail()
		}
	}
	if p.operators > maxOperators {
		p.complain("The expression contains too many operators; operator count: %d", p.operators)
	}
	if p.syntaxError != "" {
		p.complaint = p.syntaxError
	}
	if p.complaint != "" {
		p.err = refusal("Invalid %s: %s", parameter, p.complaint)
	}
}

func (p *Parser) complain(format string, args ...any) {
	if p.complaint == "" {
		p.complaint = fmt.Sprintf(format, args...)
	}
}

func (p *Parser) checkPaths(paths []Path) {
	if complaint := clash(paths); complaint != "" {
		p.complain("%s", complaint)
	}
}
