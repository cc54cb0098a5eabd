package web

import (
	"bytes"
	"crypto/md5"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/queue"
)

// Destination is where a message goes if its sender names no place.
type Destination struct {
	To string `json:"to,omitempty"` // an ARN, or empty if there are several to choose from
}

func (s Server) destination(*http.Request, none) (Destination, error) {
	sender := intake.Sender{Queues: s.Queues, Topics: s.Topics, Mappings: s.Mappings.List(), Services: s.Services}
	chosen, _ := sender.Choose(intake.Request{}, false) // it fails only to ask for a choice
	return Destination{chosen.ARN}, nil
}

// SampleEvent is an event to invoke a function with.
type SampleEvent struct {
	Event string `json:"event"` // indented JSON
}

const sampleBody = `{"id": "order-1", "cents": 1250}`

// sampleEvent returns the event in which the function's mapping would deliver one message.
func (s Server) sampleEvent(r *http.Request, _ none) (SampleEvent, error) {
	f, err := s.Functions.Get(s.name(r, "function"))
	if err != nil {
		return SampleEvent{}, err
	}
	config := eventsource.Config{Queue: arn.ARN{Service: "sqs", Region: s.Region, Account: s.Account, Resource: f.Name}.String()}
	mappings := s.Mappings.List()
	if i := slices.IndexFunc(mappings, func(m eventsource.Mapping) bool { return m.FunctionName == f.Name }); i >= 0 {
		config = mappings[i].Config
	}
	now := s.Clock.Now()
	delivery := queue.Delivery{
		Message: queue.Message{Body: sampleBody, SenderID: s.Account}, MD5OfBody: fmt.Sprintf("%x", md5.Sum([]byte(sampleBody))),
		ID: uuid.NewString(), ReceiptHandle: "sample", ReceiveCount: 1, SentAt: now, FirstReceivedAt: now,
	}
	if strings.HasSuffix(config.Queue, ".fifo") {
		delivery.GroupID, delivery.DeduplicationID, delivery.SequenceNumber = "default", delivery.ID, "10000000000000000000"
	}
	batch := eventsource.Batch{Records: eventsource.Records([]queue.Delivery{delivery}, &config)}
	var event bytes.Buffer
	err = json.Indent(&event, batch.Request(f.Name, config.Queue, "").Payload, "", "  ")
	return SampleEvent{event.String()}, err
}
