package feed

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/queue"
)

// anyCase lets one type read both Lambda's names and SQS's, which differ only in case.
var anyCase = json.MatchCaseInsensitiveNames(true)

// decodeReceived reads a record of an event, or a message of receive-message.
func decodeReceived(item jsontext.Value) (intake.Message, error) {
	var r struct {
		MessageID         savedText
		Body              savedText
		Attributes        struct{ MessageGroupID, MessageDeduplicationID, AWSTraceHeader savedText }
		MessageAttributes savedAttributes
	}
	err := json.Unmarshal(item, &r, anyCase)
	return intake.Message{
		ID: string(r.MessageID), Body: string(r.Body), Attributes: r.MessageAttributes.attributes(), Copied: true,
		Group: string(r.Attributes.MessageGroupID), DeduplicationID: string(r.Attributes.MessageDeduplicationID),
		TraceHeader: string(r.Attributes.AWSTraceHeader),
	}, err
}

// decodeEntry reads an entry of send-message-batch, or the input of send-message.
// Like the AWS CLI, it refuses a name that it does not know, which may be a typo.
func decodeEntry(item jsontext.Value) (intake.Message, error) {
	var e struct {
		ID, QueueURL                           savedText // of no use here
		MessageBody                            savedText
		MessageGroupID, MessageDeduplicationID savedText
		DelaySeconds                           *savedInt
		MessageAttributes                      savedAttributes
		MessageSystemAttributes                struct{ AWSTraceHeader savedAttribute }
	}
	err := json.Unmarshal(item, &e, anyCase, json.RejectUnknownMembers(true))
	return intake.Message{
		Body: string(e.MessageBody), Attributes: e.MessageAttributes.attributes(), DelaySeconds: (*int)(e.DelaySeconds),
		Group: string(e.MessageGroupID), DeduplicationID: string(e.MessageDeduplicationID),
		TraceHeader: string(e.MessageSystemAttributes.AWSTraceHeader.StringValue),
	}, err
}

// decodePeeked reads a message of sluice peek --json.
func decodePeeked(item jsontext.Value) (intake.Message, error) {
	var p struct {
		ID, Body, Group savedText
		Attributes      queue.Attributes
		TraceHeader     savedText `json:"trace_header"`
	}
	err := json.Unmarshal(item, &p, anyCase)
	return intake.Message{
		ID: string(p.ID), Body: string(p.Body), Attributes: p.Attributes, Group: string(p.Group),
		TraceHeader: string(p.TraceHeader), Copied: true,
	}, err
}

// savedText is a string. People who write one by hand often put an object or a
// number in its place, which then stands for its own JSON, on one line.
type savedText string

func (t *savedText) UnmarshalJSON(data []byte) error {
	value := jsontext.Value(data)
	if kind := value.Kind(); kind == '"' || kind == 'n' {
		return json.Unmarshal(value, (*string)(t))
	}
	value = value.Clone()
	err := value.Compact()
	*t = savedText(value)
	return err
}

// savedInt is a whole number, which a script may have written as 5.0 or "5".
type savedInt int

func (n *savedInt) UnmarshalJSON(data []byte) error {
	number, err := strconv.Atoi(strings.TrimSuffix(strings.Trim(string(data), `"`), ".0"))
	*n = savedInt(number)
	return err
}

type savedAttributes map[string]savedAttribute

type savedAttribute struct {
	DataType    string
	StringValue savedText
	BinaryValue []byte
	// SQS has these in its messages, and implements neither.
	StringListValues, BinaryListValues jsontext.Value
}

func (saved savedAttributes) attributes() queue.Attributes {
	if len(saved) == 0 {
		return nil
	}
	attributes := make(queue.Attributes, len(saved))
	for name, a := range saved {
		attributes[name] = queue.Attribute{DataType: a.DataType, StringValue: string(a.StringValue), BinaryValue: a.BinaryValue}
	}
	return attributes
}

// explain rewrites a decoding error to use the file's names in place of Go's types.
func explain(err error) error {
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	path := strings.Join(slices.Collect(wrong.JSONPointer.Tokens()), ".")
	switch {
	case path == "":
		return errors.New("it is not an object")
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("it has %q, which SQS does not take", path)
	case wrong.GoType == reflect.TypeFor[[]byte]():
		return fmt.Errorf("its %q is not base64", path)
	}
	switch wrong.GoType.Kind() {
	case reflect.Int:
		return fmt.Errorf("its %q is not a whole number", path)
	case reflect.String:
		return fmt.Errorf("its %q is not a valid string", path)
	}
	return fmt.Errorf("its %q is not an object", path)
}
