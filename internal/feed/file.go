package feed

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-lambda-go/events"

	"github.com/sluice/sluice/internal/textfile"
	"github.com/sluice/sluice/queue"
)

// Read returns the messages of a file, which has one on each line that is not
// blank. If the whole file is one JSON value, that is the message. A saved SQS
// event stands for its records.
func Read(r io.Reader) ([]Message, error) {
	text, err := textfile.Read(r)
	if err != nil {
		return nil, err
	}
	var messages []Message
	number, spanning := 0, false
	for line := range strings.Lines(text) {
		number++
		body, trimmed := strings.TrimSuffix(line, "\n"), strings.TrimSpace(line)
		switch {
		case trimmed == "":
			continue
		case !utf8.ValidString(line):
			return nil, fmt.Errorf("line %d is not UTF-8; save the file as UTF-8", number)
		case trimmed[0] == '{' || trimmed[0] == '[':
			body = trimmed // space around JSON means nothing, as around plain text it might
			spanning = spanning || !json.Valid([]byte(body))
		}
		messages = append(messages, messagesOf(body, number)...)
	}
	if spanning {
		return readSpanning(text, messages)
	}
	return messages, nil
}

// readSpanning decides whether lines that are broken JSON are meant as one
// value, or as messages that are broken on purpose.
func readSpanning(text string, lines []Message) ([]Message, error) {
	decoder, values := json.NewDecoder(strings.NewReader(text)), 0
	var err error
	for err == nil {
		if err = decoder.Decode(new(json.RawMessage)); err == nil {
			values++
		}
	}
	opener := slices.IndexFunc(lines, func(m Message) bool { return m.Body == "{" || m.Body == "[" })
	switch {
	case errors.Is(err, io.EOF) && values == 1:
		return messagesOf(strings.TrimSpace(text), lines[0].Line), nil
	case errors.Is(err, io.EOF):
		return nil, fmt.Errorf("it has %d JSON values, not each on a line of its own; put them so with jq -c", values)
	case opener < 0 || opener > 0 && values > 0:
		return lines, nil
	case opener > 0:
		return nil, fmt.Errorf("line %d opens a JSON value that spans lines, after text that is not JSON at line %d; "+
			"remove that, or put each message on one line", lines[opener].Line, lines[0].Line)
	}
	end := len(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		end = min(end, int(syntax.Offset))
	}
	return nil, fmt.Errorf("line %d opens a JSON value that breaks at line %d (%w); mend it, or put each message on one line",
		lines[opener].Line, 1+strings.Count(strings.TrimRight(text[:end], "\n"), "\n"), err)
}

// messagesOf returns the records of a saved event, or else body as one message.
func messagesOf(body string, line int) []Message {
	var event events.SQSEvent
	foreign := func(r events.SQSMessage) bool { return r.EventSource != "aws:sqs" }
	if !strings.Contains(body, `"Records"`) || json.Unmarshal([]byte(body), &event) != nil ||
		len(event.Records) == 0 || slices.ContainsFunc(event.Records, foreign) {
		return []Message{{Line: line, Body: body}}
	}
	messages := make([]Message, len(event.Records))
	for i, r := range event.Records {
		m := Message{Line: line, Record: i + 1, Body: r.Body, Group: r.Attributes["MessageGroupId"], Attributes: queue.Attributes{}}
		for name, a := range r.MessageAttributes {
			attribute := queue.Attribute{DataType: a.DataType, BinaryValue: a.BinaryValue}
			if a.StringValue != nil {
				attribute.StringValue = *a.StringValue
			}
			m.Attributes[name] = attribute
		}
		messages[i] = m
	}
	return messages
}
