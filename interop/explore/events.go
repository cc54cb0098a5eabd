package main

import (
	"encoding/json"
	"io"
	"strings"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// event is what SQS, S3 or EventBridge invokes a function with.
type event struct {
	Records []record
	// An event from EventBridge has these instead.
	ID     string
	Detail json.RawMessage
}

type record struct {
	MessageID, Body string
	S3              events.S3Entity
}

// handle calls the handler for each payment of an event. The end of its name says how:
//
//	+parallel   handles all of the records at once
//	+partial    reports each record that fails, and goes on
//	+forgetful  reports the first record that fails, and never handles the rest
func (c clients) handle(e event, name string) (response events.SQSEventResponse, _ error) {
	name, manner, _ := strings.Cut(name, "+")
	if e.Detail != nil {
		e.Records = []record{{MessageID: e.ID, Body: string(e.Detail)}}
	}
	var all []func() error
	for _, r := range e.Records {
		all = append(all, func() error {
			p, err := c.paymentOf(r)
			if err != nil {
				return err
			}
			return handlers[name](c, p)
		})
	}
	if manner == "parallel" {
		return response, inParallel(all...)
	}
	for i, one := range all {
		err := one()
		if err == nil {
			continue
		}
		if manner == "" {
			return response, err
		}
		response.BatchItemFailures = append(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: e.Records[i].MessageID})
		if manner == "forgetful" {
			break
		}
	}
	return response, nil
}

func (c clients) paymentOf(r record) (p payment, err error) {
	p.messageID = r.MessageID
	body := []byte(r.Body)
	if name := r.S3.Object.URLDecodedKey; name != "" {
		object, err := c.s3.GetObject(c.ctx, &s3.GetObjectInput{Bucket: &r.S3.Bucket.Name, Key: &name})
		if err != nil {
			return p, err
		}
		defer object.Body.Close()
		if body, err = io.ReadAll(object.Body); err != nil {
			return p, err
		}
		p.messageID = name
	}
	err = json.Unmarshal(body, &p)
	return p, err
}
