package eventsource

import (
	"encoding/base64"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/runtime"
)

// Record is a received message, as much of it as a mapping needs.
type Record struct {
	journal.Message // its ID, ReceiveCount, Group and VisibleAt
	ReceiptHandle   string
	TraceHeader     string
	FIFO            bool // its Group has an order to keep
	// JSON is its part of the event. Only filters and the size limit read it, so
	// a simulation may leave it out.
	JSON []byte
}

// RecordOf returns the record of a delivery, without its JSON.
func RecordOf(d *queue.Delivery) Record {
	return Record{
		Message:       journal.Message{ID: d.ID, ReceiveCount: d.ReceiveCount, Group: d.GroupID, VisibleAt: d.VisibleAt},
		ReceiptHandle: d.ReceiptHandle,
		TraceHeader:   d.TraceHeader,
		FIFO:          d.SequenceNumber != "",
	}
}

const (
	eventStart, eventEnd = `{"Records":[`, `]}`
	maxEventSize         = 6 << 20
	// What a record takes beside its body and attributes, roughly.
	recordOverhead = 640
)

// Records returns the records of deliveries, with their JSON.
func Records(deliveries []queue.Delivery, config *Config) []Record {
	source, _ := arn.Parse(config.Queue)
	size := 0
	for i := range deliveries {
		size += len(deliveries[i].Body)*9/8 + recordOverhead
	}
	all, text := make([]Record, len(deliveries)), make(jsonText, 0, size)
	for i := range deliveries {
		start := len(text)
		text = text.record(&deliveries[i], config, source.Region)
		all[i] = RecordOf(&deliveries[i])
		all[i].JSON = text[start:len(text):len(text)]
	}
	return all
}

// Request returns the invocation of a function with the batch, given the queue's ARN and the mapping's UUID.
func (b *Batch) Request(function, queue, mapping string) runtime.Request {
	r := runtime.Request{Function: function, Payload: b.event(), Mapping: mapping, Queue: queue, Messages: b.Messages()}
	for i := range b.Records {
		if header := b.Records[i].TraceHeader; header != "" {
			r.TraceHeaders = append(r.TraceHeaders, header)
		}
	}
	return r
}

// event returns the payload that the function is invoked with. The records then share
// its bytes, so that a batch of large messages is not in memory twice while it runs.
func (b *Batch) event() []byte {
	event := append(make([]byte, 0, b.size), eventStart...)
	for i := range b.Records {
		if i > 0 {
			event = append(event, ',')
		}
		start := len(event)
		event = append(event, b.Records[i].JSON...)
		b.Records[i].JSON = event[start:len(event):len(event)]
	}
	return append(event, eventEnd...)
}

// jsonText is written by hand, to have AWS's keys in AWS's order at the speed
// of a copy. Each method appends some literal JSON and then a value.
type jsonText []byte

func (t jsonText) raw(literal string) jsonText { return append(t, literal...) }

func (t jsonText) quote(literal, value string) jsonText {
	quoted, _ := jsontext.AppendQuote(t.raw(literal), value) // a queue holds only valid UTF-8
	return quoted
}

func (t jsonText) record(d *queue.Delivery, config *Config, region string) jsonText {
	t = t.quote(`{"messageId":`, d.ID).quote(`,"receiptHandle":`, d.ReceiptHandle).quote(`,"body":`, d.Body)
	separator := `,"attributes":{`
	for name, value := range d.SystemAttributes() {
		t, separator = t.quote(separator, name).quote(":", value), ","
	}
	t = t.raw(`},"messageAttributes":{`).attributes(d.Attributes).raw("}")
	if len(d.Attributes) > 0 {
		t = t.quote(`,"md5OfMessageAttributes":`, d.Attributes.MD5())
	} else if config.BatchWindow > 0 { // as seen from AWS; with no window the key is absent
		t = t.raw(`,"md5OfMessageAttributes":null`)
	}
	return t.quote(`,"md5OfBody":`, d.MD5OfBody).
		quote(`,"eventSource":"aws:sqs","eventSourceARN":`, config.Queue).quote(`,"awsRegion":`, region).raw("}")
}

func (t jsonText) attributes(attributes queue.Attributes) jsonText {
	if len(attributes) == 0 {
		return t
	}
	separator := ""
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		a := attributes[name]
		t = t.quote(separator, name)
		if len(a.BinaryValue) > 0 {
			t = t.quote(`:{"binaryValue":`, base64.StdEncoding.EncodeToString(a.BinaryValue))
		} else {
			t = t.quote(`:{"stringValue":`, a.StringValue)
		}
		t, separator = t.quote(`,"stringListValues":[],"binaryListValues":[],"dataType":`, a.DataType).raw("}"), ","
	}
	return t
}
