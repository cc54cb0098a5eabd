package logs

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A condition tests a decoded JSON value, or missing.
type condition = func(value any) bool

// missing is what a selector finds where there is nothing, not even null.
type missing struct{}

var (
	selectorToken = regexp.MustCompile(`^\$((?:\.[\w@-]+|\[\d+\])+)`)
	selectorStep  = regexp.MustCompile(`\.([\w@-]+)|\[(\d+)\]`)
	operatorToken = regexp.MustCompile(`^(?:[!<>]=|[=<>]|(?i:IS\s+(?:NULL|TRUE|FALSE)|NOT\s+EXISTS))`)
	bareValue     = regexp.MustCompile(`^[^\s"(){}&|=]+`)
)

// jsonFilter takes the rest of a pattern such as { $.level = "ERROR" && $.ms > 100 }.
func (s *scanner) jsonFilter() (Filter, error) {
	holds, err := s.enclosed("}")
	if err != nil {
		return nil, err
	}
	if !s.done() {
		return nil, s.expected("nothing more")
	}
	return func(text string) bool {
		// A prefix before the object, such as the log package's time, is passed over.
		var document any
		start := strings.IndexByte(text, '{')
		return start >= 0 && json.Unmarshal([]byte(text[start:]), &document) == nil && holds(document)
	}, nil
}

// enclosed takes conditions joined by && and ||, up to a closing bracket.
func (s *scanner) enclosed(closing string) (condition, error) {
	var alternatives, together []condition
	for {
		next, err := s.condition()
		if err != nil {
			return nil, err
		}
		together = append(together, next)
		if s.take("&&") {
			continue
		}
		alternatives, together = append(alternatives, allOf(together)), nil
		if s.take(closing) {
			return anyOf(alternatives), nil
		}
		if !s.take("||") {
			return nil, s.expected("&&, || or " + closing)
		}
	}
}

func (s *scanner) condition() (condition, error) {
	if s.take("(") {
		return s.enclosed(")")
	}
	selector := s.match(selectorToken)
	if selector == nil {
		return nil, s.expected("a selector such as $.order.items[0]")
	}
	steps := selectorStep.FindAllStringSubmatch(selector[1], -1)
	holds, err := s.comparison()
	return func(value any) bool {
		for _, step := range steps {
			value = child(value, step[1], step[2])
		}
		return holds(value)
	}, err
}

func child(parent any, name, index string) any {
	switch parent := parent.(type) {
	case map[string]any:
		if value, ok := parent[name]; ok && name != "" {
			return value
		}
	case []any:
		if i, err := strconv.Atoi(index); err == nil && i < len(parent) {
			return parent[i]
		}
	}
	return missing{}
}

var constants = map[string]any{"IS NULL": nil, "IS TRUE": true, "IS FALSE": false, "NOT EXISTS": missing{}}

func (s *scanner) comparison() (condition, error) {
	token := s.match(operatorToken)
	if token == nil {
		return nil, s.expected("an operator (sluice takes no wildcard in a selector)")
	}
	operator := strings.ToUpper(strings.Join(strings.Fields(token[0]), " "))
	if constant, ok := constants[operator]; ok {
		return func(value any) bool { return value == constant }, nil
	}
	if s.take("%") {
		matches, err := s.regex()
		if err != nil {
			return nil, err
		}
		return compareText(operator, matches)
	}
	text, quoted, err := s.text(bareValue, "a value")
	if err != nil {
		return nil, err
	}
	// ParseFloat would also take words, such as the log level INF.
	if number, err := strconv.ParseFloat(text, 64); err == nil && !quoted && strings.Trim(text, "0123456789+-.eE") == "" {
		return compareNumber(operator, number), nil
	}
	// The text is quoted, so it compiles; * stands for anything.
	wildcard := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(text, "\uFFFD")), `\*`, ".*") + "$"
	return compareText(operator, regexp.MustCompile(wildcard).MatchString)
}

func compareText(operator string, matches func(string) bool) (condition, error) {
	if operator != "=" && operator != "!=" {
		return nil, fmt.Errorf("expected a number after %s, and found text", operator)
	}
	return func(value any) bool {
		if number, ok := value.(float64); ok {
			value = strconv.FormatFloat(number, 'f', -1, 64)
		}
		text, ok := value.(string)
		return ok && matches(text) == (operator == "=")
	}, nil
}

func compareNumber(operator string, want float64) condition {
	return func(value any) bool {
		got, ok := value.(float64)
		switch {
		case !ok:
			return false
		case got == want:
			return operator == "=" || operator == "<=" || operator == ">="
		case got < want:
			return operator[0] == '<' || operator == "!="
		}
		return operator[0] == '>' || operator == "!="
	}
}
