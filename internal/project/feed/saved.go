package feed

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice/sluice/internal/httpapi/intake"
)

// savedFormat is how a tool writes a list of messages as JSON.
type savedFormat struct {
	format format
	key    string // the member that holds the list
	// isItem recognises an item under that key. isUnwrapped recognises one without the
	// key, and is stricter, so as not to take a user's own message for one.
	isItem, isUnwrapped func(object) bool
	decode              func(jsontext.Value) (intake.Message, error)
}

var savedFormats = []savedFormat{
	{
		format: sqsEvent, key: "Records", decode: decodeReceived,
		isItem: func(o object) bool {
			if source := o.eventSource(); source != "" {
				return source == "aws:sqs"
			}
			return o.has("MessageId", "Body") || o.has("body") && (len(o) == 1 || o.has("messageId") || o.has("receiptHandle") ||
				o.has("attributes") || o.has("messageAttributes") || o.has("eventSourceARN"))
		},
		isUnwrapped: func(o object) bool {
			return o.has("messageId", "body") && (o.has("receiptHandle") || o.eventSource() == "aws:sqs")
		},
	},
	{
		format: batchEntries, key: "Entries", decode: decodeEntry,
		isItem: func(o object) bool { return o.has("MessageBody") },
		isUnwrapped: func(o object) bool {
			return o.has("MessageBody") && (o.has("MessageGroupId") || o.has("MessageAttributes") || o.has("DelaySeconds") ||
				o.has("MessageDeduplicationId") || o.has("MessageSystemAttributes") || len(o) == 2 && (o.has("Id") || o.has("QueueUrl")))
		},
	},
	{
		format: receiveOutput, key: "Messages", decode: decodeReceived,
		isItem:      func(o object) bool { return o.has("Body", "MessageId") || o.has("Body", "ReceiptHandle") },
		isUnwrapped: func(o object) bool { return o.has("Body", "MessageId", "ReceiptHandle") },
	},
	{format: peekOutput, key: "messages", decode: decodePeeked, isItem: isPeeked, isUnwrapped: isPeeked},
}

func isPeeked(o object) bool { return o.has("id", "body", "receive_count", "sent_at") }

// Each saved format has one of these in it.
var savedMarks = []string{`Records"`, `MessageBody"`, `MessageId"`, `Handle"`, `aws:sqs"`, `receive_count"`}

// mayBeSaved is a quick test that spares most messages from being decoded.
func mayBeSaved(text []byte) bool { return isBracketed(text) && hasSavedMark(text) }

func hasSavedMark(text []byte) bool {
	return slices.ContainsFunc(savedMarks, func(mark string) bool { return bytes.Contains(text, []byte(mark)) })
}

// addSaved adds the messages of a valid value in a saved format, and reports whether it is in one.
func (p *parser) addSaved(value jsontext.Value) (saved bool, err error) {
	if value.Kind() == '[' {
		return p.addUnwrapped(itemsOf(value))
	}
	members := objectOf(value)
	for _, s := range savedFormats {
		items := itemsOf(members[s.key])
		if slices.ContainsFunc(items, func(item jsontext.Value) bool { return s.isItem(objectOf(item)) }) {
			p.partial = p.partial || s.format == peekOutput && members.has("next")
			return true, p.addItems(s, items)
		}
	}
	return p.addUnwrapped([]jsontext.Value{value})
}

// addUnwrapped is addSaved for items that were taken out of their list's object.
// One item decides for all, so that a damaged item is an error and not a body.
func (p *parser) addUnwrapped(items []jsontext.Value) (saved bool, err error) {
	for _, item := range items {
		if !mayBeSaved(item) {
			continue
		}
		members := objectOf(item)
		for _, s := range savedFormats {
			if s.isUnwrapped(members) {
				return true, p.addItems(s, items)
			}
		}
	}
	return false, nil
}

func (p *parser) addItems(s savedFormat, items []jsontext.Value) error {
	for _, item := range items {
		m, err := s.decode(item)
		if err != nil {
			return fmt.Errorf("read as %s, %w; fix it, or give --whole to send the file as one message", formatNames[s.format], explain(err))
		}
		p.bare = p.bare || s.format == receiveOutput && !bytes.Contains(item, []byte(`Attributes"`))
		p.add(s.format, m)
	}
	return nil
}

// eventSource has a capital in the events of SNS, and in those that .NET writes.
func (o object) eventSource() (source string) {
	for _, name := range []string{"eventSource", "EventSource"} {
		_ = json.Unmarshal(o[name], &source) // if it is absent, there is no source
	}
	return source
}
