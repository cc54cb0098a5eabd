package topic

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/arn"
	"github.com/sluice/sluice/queue"
)

// deliver gives each subscription the notifications that it wants. It fails
// only if the store does.
func (t *Topic) deliver(ctx context.Context, settings *settings, notifications []notification) error {
	for _, sub := range t.subscribers() {
		var messages []queue.Message
		for _, n := range notifications {
			if sub.wants(&n.Message) {
				messages = append(messages, t.render(&n, sub, settings))
			}
		}
		refused, err := t.send(ctx, sub.Queue, messages)
		if err == nil && sub.deadLetter != "" {
			_, err = t.send(ctx, sub.deadLetter, refused)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// send returns the messages that the queue refused. SNS retries none of them.
func (t *Topic) send(ctx context.Context, queueARN string, messages []queue.Message) (refused []queue.Message, err error) {
	if len(messages) == 0 {
		return nil, nil
	}
	warn := func(count int, reason error) {
		t.service.options.Logger.Warn("a topic could not deliver to a queue",
			"topic", t.id.Name, "queue", arn.Name(queueARN), "messages", count, "reason", reason.Error())
	}
	q, err := t.reach(queueARN)
	if err != nil {
		warn(len(messages), err)
		return messages, nil
	}
	var accepted []queue.Message
	var reason error
	for _, m := range messages {
		if err := q.Check(m); err != nil {
			refused, reason = append(refused, m), err
		} else {
			accepted = append(accepted, m)
		}
	}
	if _, err := q.SendAll(ctx, accepted); awserr.CodeOf(err) != "" {
		refused, reason = messages, err
	} else if err != nil {
		return nil, err
	}
	if reason != nil {
		warn(len(refused), reason)
	}
	return refused, nil
}

// CheckDelivery returns the reason why the topic cannot send to a queue, or nil.
func (t *Topic) CheckDelivery(queueARN string) error {
	_, err := t.reach(queueARN)
	return err
}

// reach returns a queue if its policy lets the topic send to it, which AWS
// requires even within one account.
func (t *Topic) reach(queueARN string) (*queue.Queue, error) {
	q, err := t.service.options.Queues.Find(queueARN)
	if err != nil {
		return nil, err
	}
	err = q.Admit(queue.Caller{Service: "sns.amazonaws.com", Context: map[string]string{
		"aws:SourceArn": t.arn, "aws:SourceAccount": t.id.Account, "aws:SecureTransport": "true",
	}}, "SendMessage")
	if awserr.CodeOf(err) == awserr.AccessDenied {
		err = fmt.Errorf("the queue's policy must allow sqs:SendMessage to sns.amazonaws.com for %s", t.arn)
	}
	return q, err
}

var anyText = jsontext.AllowInvalidUTF8(true)

// envelope is the body of a message that is not delivered raw.
type envelope struct {
	Type              string
	MessageID         string `json:"MessageId"`
	SequenceNumber    string `json:",omitempty"`
	TopicArn          string
	Subject           string `json:",omitempty"`
	Message           string
	Timestamp         string
	SignatureVersion  string `json:",omitempty"`
	Signature         string `json:",omitempty"`
	SigningCertURL    string `json:",omitempty"`
	UnsubscribeURL    string
	MessageAttributes map[string]envelopeAttribute `json:",omitempty"`
}

type envelopeAttribute struct{ Type, Value string }

func (t *Topic) render(n *notification, sub *subscription, settings *settings) queue.Message {
	m := queue.Message{TraceHeader: n.TraceHeader, GroupID: n.GroupID, DeduplicationID: n.DeduplicationID}
	if t.fifo && !isFIFO(sub.Queue) {
		m.GroupID, m.DeduplicationID = "", ""
	}
	if sub.raw {
		m.Body, m.Attributes = n.Body, n.Attributes
		return m
	}

	host := "https://sns." + t.id.Region + ".amazonaws.com/"
	e := envelope{
		Type: "Notification", MessageID: n.ID, SequenceNumber: n.SequenceNumber, TopicArn: t.arn,
		Subject: n.Subject, Message: n.Body, Timestamp: n.at.UTC().Format("2006-01-02T15:04:05.000Z"),
		UnsubscribeURL:    host + "?Action=Unsubscribe&SubscriptionArn=" + sub.ARN,
		MessageAttributes: map[string]envelopeAttribute{},
	}
	if !t.fifo {
		// Only AWS can sign. These have the right shape, and verify nothing.
		e.SignatureVersion = cmp.Or(settings.Attributes["SignatureVersion"], "1")
		e.Signature = base64.StdEncoding.EncodeToString([]byte("not signed by sluice"))
		e.SigningCertURL = host + "SimpleNotificationService-00000000000000000000000000000000.pem"
	}
	for name, a := range n.Attributes {
		e.MessageAttributes[name] = envelopeAttribute{a.DataType, a.StringValue + base64.StdEncoding.EncodeToString(a.BinaryValue)}
	}
	body, _ := json.Marshal(e, anyText, json.Deterministic(true)) // plain data
	m.Body = string(body)
	return m
}
