package sqsapi

import (
	"cmp"
	"context"
	"time"

	"github.com/sluice/sluice/internal/awsapi"
	"github.com/sluice/sluice/queue"
)

// attribute is queue.Attribute with the names of the wire.
type attribute struct {
	DataType    string
	StringValue string `json:",omitempty"`
	BinaryValue []byte `json:",omitempty"`
}

func convert[To, From attribute | queue.Attribute](from map[string]From) map[string]To {
	if len(from) == 0 {
		return nil
	}
	to := make(map[string]To, len(from))
	for name, a := range from {
		to[name] = To(a)
	}
	return to
}

// duration converts seconds, which are 32 bits on the wire and so cannot overflow.
func duration(seconds *int32) *time.Duration {
	if seconds == nil {
		return nil
	}
	return new(time.Duration(*seconds) * time.Second)
}

// token reads an optional id. To a queue an empty one is absent, but AWS refuses it.
func token(parameter string, value *string) (string, error) {
	switch {
	case value == nil:
		return "", nil
	case *value == "":
		return "", queue.CheckToken(parameter, "")
	}
	return *value, nil
}

type messageInput struct {
	MessageBody      string
	DelaySeconds     *int32
	Attributes       map[string]attribute `json:"MessageAttributes"       query:"MessageAttribute"       entry:"Name,Value"`
	SystemAttributes map[string]attribute `json:"MessageSystemAttributes" query:"MessageSystemAttribute" entry:"Name,Value"`
	GroupID          *string              `json:"MessageGroupId"`
	DeduplicationID  *string              `json:"MessageDeduplicationId"`
}

func (in *messageInput) message(call *awsapi.Call, q *queue.Queue) (queue.Message, error) {
	group, groupErr := token("MessageGroupId", in.GroupID)
	deduplication, deduplicationErr := token("MessageDeduplicationId", in.DeduplicationID)
	trace, traceErr := queue.TraceHeaderOf(convert[queue.Attribute](in.SystemAttributes))
	m := queue.Message{
		Body: in.MessageBody, Attributes: convert[queue.Attribute](in.Attributes), Delay: duration(in.DelaySeconds),
		GroupID: group, DeduplicationID: deduplication, TraceHeader: cmp.Or(trace, call.TraceHeader()),
	}
	if call.SenderID != q.ID().Account { // the default, which need not be stored
		m.SenderID = call.SenderID
	}
	return m, cmp.Or(groupErr, deduplicationErr, traceErr)
}

type sentOutput struct {
	MessageID                    string `json:"MessageId"`
	MD5OfMessageBody             string
	MD5OfMessageAttributes       string `json:",omitempty"`
	MD5OfMessageSystemAttributes string `json:",omitempty"`
	SequenceNumber               string `json:",omitempty"`
}

// output has the digests of what was sent, which is not always what is kept.
func (in *messageInput) output(m *queue.Message, sent queue.Sent) sentOutput {
	return sentOutput{
		MessageID: sent.ID, SequenceNumber: sent.SequenceNumber,
		MD5OfMessageBody: m.MD5OfBody(), MD5OfMessageAttributes: m.Attributes.MD5(),
		MD5OfMessageSystemAttributes: queue.Attributes(convert[queue.Attribute](in.SystemAttributes)).MD5(),
	}
}

type sendMessageInput struct {
	queueInput
	messageInput
}

func sendMessage(ctx context.Context, q *queue.Queue, in *sendMessageInput) (*sentOutput, error) {
	m, err := in.message(awsapi.CallOf(ctx), q)
	if err != nil {
		return nil, err
	}
	sent, err := q.Send(ctx, m)
	if err != nil {
		return nil, err
	}
	return new(in.output(&m, sent)), nil
}

type sendMessageBatchInput struct {
	queueInput
	Entries []struct {
		entryID
		messageInput
	} `query:"SendMessageBatchRequestEntry"`
}

type sentEntry struct {
	entryID
	sentOutput
}

type sendMessageBatchOutput struct {
	Successful []sentEntry `json:",omitempty" query:"SendMessageBatchResultEntry"`
	failures
}

func (s *server) sendMessageBatch(ctx context.Context, q *queue.Queue, in *sendMessageBatchInput) (*sendMessageBatchOutput, error) {
	call, entries := awsapi.CallOf(ctx), make([]queue.Entry[queue.Message], len(in.Entries))
	for i := range in.Entries {
		m, err := in.Entries[i].message(call, q)
		if err != nil {
			return nil, err
		}
		entries[i] = queue.Entry[queue.Message]{ID: in.Entries[i].ID, Input: m}
	}
	sent, failed, err := q.SendBatch(ctx, entries)
	if err != nil {
		return nil, err
	}
	out := new(sendMessageBatchOutput)
	out.Successful, out.failures = results(s, entries, failed, func(i int) sentEntry {
		return sentEntry{in.Entries[i].entryID, in.Entries[i].output(&entries[i].Input, sent[i])}
	})
	return out, nil
}
