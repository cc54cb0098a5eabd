package eventbridge

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
)

const (
	maxVariables = 100
	// Nothing takes an input this long, so a template that repeats a large value stops here.
	maxRendered = 2 * MaxRequestSize
)

var (
	errInvalidJSON = errors.New("the target's input is not valid JSON; EventBridge does not escape a value " +
		"that it puts between quotes, so write the placeholder without them")
	errTooLong = errors.New("the target's input is too long")
)

// A template is split at placeholders, at quotes, and at escapes, which may hide a quote.
var templateToken = regexp.MustCompile(`\\.|"|<[\w.\-]+>`)

// reserved are the variables that need no path.
var reserved = map[string]func(e *envelope, rule ruleName) []byte{
	"aws.events.rule-arn":             func(_ *envelope, rule ruleName) []byte { return toJSON(rule.arn) },
	"aws.events.rule-name":            func(_ *envelope, rule ruleName) []byte { return toJSON(rule.name) },
	"aws.events.event.json":           func(e *envelope, _ ruleName) []byte { return e.text },
	"aws.events.event.ingestion-time": func(e *envelope, _ ruleName) []byte { return toJSON(e.ingested.Format("2006-01-02T15:04:05.000Z")) },
	"aws.events.event": func(e *envelope, _ ruleName) []byte {
		withoutDetail := *e
		withoutDetail.Detail = nil
		return toJSON(withoutDetail)
	},
}

type ruleName struct{ name, arn string }

func (t InputTransformer) check(targetID string) (err error) {
	if len(t.InputPathsMap) > maxVariables {
		return invalid("InputPathsMap for target %s has more than %d entries.", targetID, maxVariables)
	}
	for name, path := range t.InputPathsMap {
		if reserved[name] != nil || !validPath.MatchString(path) {
			return invalid("InputPathsMap for target %s is invalid: %s cannot stand for %q.", targetID, name, path)
		}
	}
	_, malformed := t.render(func(name string) []byte {
		if t.InputPathsMap[name] == "" && reserved[name] == nil {
			err = invalid("InputTemplate for target %s contains invalid placeholder %s.", targetID, name)
		}
		return []byte(`""`)
	})
	if err == nil && malformed != nil {
		return invalid("Invalid InputTemplate for target %s: it must be JSON, or lines of text that are each in quotes.", targetID)
	}
	return err
}

// render fills in the template. valueOf returns a variable's JSON, or nil if the event lacks it.
func (t InputTransformer) render(valueOf func(name string) []byte) (string, error) {
	quoted, size := false, 0
	text := templateToken.ReplaceAllStringFunc(t.InputTemplate, func(token string) string {
		if token == `"` {
			quoted = !quoted
		}
		if token[0] != '<' || size > maxRendered {
			return token
		}
		value := formatValue(valueOf(token[1:len(token)-1]), quoted)
		size += len(value)
		return value
	})
	if size > maxRendered {
		return "", errTooLong
	}
	return text, checkValues(text)
}

// formatValue writes a value as it stands by itself, or inside a string. There AWS
// takes the quotes off a string and out of an object, and escapes nothing.
func formatValue(value []byte, quoted bool) string {
	var text string
	switch {
	case !quoted && value == nil:
		return "null"
	case !quoted:
		return string(value)
	case json.Unmarshal(value, &text) == nil:
		return text
	}
	return string(bytes.ReplaceAll(value, []byte(`"`), nil))
}

// checkValues accepts one or more JSON values.
func checkValues(text string) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	for n := 0; ; n++ {
		if err := decoder.Decode(new(json.RawMessage)); errors.Is(err, io.EOF) && n > 0 {
			return nil
		} else if err != nil {
			return errInvalidJSON
		}
	}
}

// input returns what the target gets of an event.
func (t *Target) input(e *envelope, rule ruleName) (string, error) {
	switch {
	case t.Input != "":
		return t.Input, nil
	case t.InputPath != "":
		return formatValue(extract(e.text, t.InputPath), false), nil
	case !t.transforms():
		return string(e.text), nil
	}
	return t.InputTransformer.render(func(name string) []byte {
		if value := reserved[name]; value != nil {
			return value(e, rule)
		}
		return extract(e.text, t.InputTransformer.InputPathsMap[name])
	})
}
