package feed

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// layout is how a text divides into pieces: by lines, or by JSON values.
type layout struct {
	format format                 // plainLines or jsonValues
	pieces iter.Seq2[int, []byte] // each with the number of its first line

	bracketed    int // lines that start as a JSON object or array does
	notJSON      int // lines that are not a whole JSON object or array
	firstNotJSON int // the number of the first of those
}

var peekTable = regexp.MustCompile(`^MESSAGE +STATE +RECEIVES +AGE +BODY$`)

// receiveNotJSON matches a line at the top of receive-message's output as text, YAML or a table.
var receiveNotJSON = regexp.MustCompile(`^(MESSAGES\t|(- )?Messages:$|\| +ReceiveMessage +\|$)`)

// layoutOf decides whether lines that are broken JSON are parts of values that
// span lines, or messages that are broken on purpose.
func layoutOf(t *text) (layout, error) {
	l := layout{format: plainLines, pieces: func(yield func(int, []byte) bool) {
		t.lines(func(number int, line []byte) bool { return yield(number, bodyOf(line)) })
	}}
	lastLine, maySpan := 0, false
	for number, body := range l.pieces {
		lastLine = number
		switch {
		case !utf8.Valid(body):
			return l, notUTF8(number)
		case number == 1 && peekTable.Match(body):
			return l, errors.New("it is the table that sluice peek prints, whose bodies are cut short; save sluice peek --json instead")
		case number <= 2 && receiveNotJSON.Match(body):
			return l, errors.New("it is the output of aws sqs receive-message, but not as JSON; save it again with --output json")
		case isBracketed(body):
			l.bracketed++
			if jsontext.Value(body).IsValid(anyJSON) {
				continue
			}
		}
		maySpan = maySpan || isBracketed(body) || body[len(body)-1] == '{'
		if l.notJSON++; l.notJSON == 1 {
			l.firstNotJSON = number
		}
	}
	if !maySpan {
		return l, nil
	}
	failure := t.eachValue(func(int, []byte) bool { return true })
	if failure == nil {
		return layout{format: jsonValues, pieces: func(yield func(int, []byte) bool) { t.eachValue(yield) }}, nil
	}
	switch opener := findOpener(t); {
	case opener == 0:
		return l, nil
	case failure.line < opener:
		return l, fmt.Errorf("line %d opens a JSON value that spans lines, after text that is not JSON at line %d; "+
			"remove that, or give --whole to send the file as one message", opener, failure.line)
	}
	return l, fmt.Errorf("the JSON that spans lines breaks at line %d (%w); "+
		"fix it, or give --whole to send the file as one message", min(failure.line, lastLine), failure.err)
}

func notUTF8(line int) error { return fmt.Errorf("line %d is not UTF-8; save the file as UTF-8", line) }

// bodyOf drops the space around JSON. Around plain text, it may mean something.
func bodyOf(line []byte) []byte {
	if trimmed := bytes.TrimSpace(line); isBracketed(trimmed) {
		return trimmed
	}
	return line
}

func isBracketed(text []byte) bool { return text[0] == '{' || text[0] == '[' }

// findOpener returns the number of a line that opens JSON which later lines go
// on with, or 0. Such a line leaves a bracket open, and then the next line is
// indented or is a member of an object, or a later line closes the bracket.
func findOpener(t *text) int {
	indent := func(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " \t")) }
	first, last, lastIndent := 0, 0, 0 // last is 0 unless the line before was an opener
	for number, line := range t.lines {
		trimmed := bytes.TrimSpace(line)
		open := openBrackets(trimmed)
		switch {
		case last > 0 && (indent(line) > lastIndent || trimmed[0] == '"'), first > 0 && open < 0:
			return first
		case open > 0 && (isBracketed(trimmed) || isBracketed(trimmed[len(trimmed)-1:])):
			if first == 0 {
				first = number
			}
			last, lastIndent = number, indent(line)
		default:
			last = 0
		}
	}
	return 0
}

// openBrackets is how many more brackets a line opens than it closes, outside strings.
func openBrackets(line []byte) (open int) {
	quoted := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			open++
		case c == '}' || c == ']':
			open--
		}
	}
	return open
}
