package web

import (
	"encoding/json"
	"net/http"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/runtime"
)

// Invoke asks for a function to be invoked.
type Invoke struct {
	Payload string `json:"payload"` // the event, as JSON text
	Async   bool   `json:"async,omitempty"`
}

// Invoked is how an invocation ended. For an asynchronous one it has only RequestID.
type Invoked struct {
	RequestID string          `json:"request_id"`
	Outcome   journal.Outcome `json:"outcome,omitempty"`
	Failed    bool            `json:"failed"`
	Response  string          `json:"response"`
	Duration  float64         `json:"duration"` // in seconds
	Log       string          `json:"log"`
	Batch
}

func (s Server) invoke(r *http.Request, in Invoke) (Invoked, error) {
	request := runtime.Request{Function: s.name(r, "function"), Payload: []byte(in.Payload), Tail: true}
	if in.Payload != "" && !json.Valid(request.Payload) { // as Lambda refuses it
		return Invoked{}, awserr.Invalid(`the event is not JSON; give a value such as {"key": "value"}`)
	}
	if in.Async {
		id, err := s.Functions.InvokeAsync(r.Context(), request)
		return Invoked{RequestID: id}, err
	}
	result, err := s.Functions.Invoke(r.Context(), request)
	return Invoked{
		RequestID: result.RequestID, Outcome: result.Outcome, Failed: result.Failed, Response: string(result.Payload),
		Duration: result.Duration.Seconds(), Log: result.Log, Batch: directBatch(request.Payload, result.Payload),
	}, err
}
