package web

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/explain/trace"
	"github.com/sluice/sluice/journal"
)

// Invocations are the last that a function has finished, newest first.
type Invocations struct {
	Invocations []Invocation `json:"invocations"`
}

// Invocation is one run of a handler. Spans of time are in seconds.
type Invocation struct {
	RequestID    string          `json:"request_id"`
	Start        time.Time       `json:"start"`
	Duration     float64         `json:"duration"`                // without init
	InitDuration float64         `json:"init_duration,omitempty"` // on a cold start
	Outcome      journal.Outcome `json:"outcome,omitempty"`       // "" while it runs
	Error        string          `json:"error,omitempty"`
	Queue        string          `json:"queue,omitempty"` // if a mapping invoked it
	QueueARN     string          `json:"queue_arn,omitempty"`
	Batch
}

// Batch says what a handler's response meant for the messages in its event.
type Batch struct {
	Messages       int `json:"messages,omitempty"`
	FailedMessages int `json:"failed_messages,omitempty"`
	// Verdict is how a mapping read the response, unless every message succeeded.
	Verdict journal.Reason `json:"verdict,omitempty"`
}

// answeredBatch reads a BatchAnswered.
func answeredBatch(e *journal.Event) Batch {
	b := Batch{Messages: len(e.Messages)}
	if e.Reason != journal.BatchSucceeded {
		b.Verdict = e.Reason
	}
	for i := range e.Messages {
		if e.Messages[i].Failed {
			b.FailedMessages++
		}
	}
	return b
}

// directBatch reads an invocation that no mapping made. It is zero unless the response lists failures.
func directBatch(event, response []byte) (b Batch) {
	if bytes.Contains(response, []byte("batchItemFailures")) {
		if listed, messages := eventsource.ListedFailures(event, response); listed > 0 {
			b = Batch{Messages: messages, FailedMessages: listed}
		}
	}
	return b
}

// InvocationDetail is an invocation with what went in, what it did and what came out.
type InvocationDetail struct {
	Invocation
	// Kept says that Event and Response are known. The journal has the rest for much longer.
	Kept     bool   `json:"kept"`
	Event    string `json:"event"`
	Response string `json:"response"`
	Log      string `json:"log"` // the end of what the handler printed
	// VerdictDetail says what was wrong with the response.
	VerdictDetail string       `json:"verdict_detail,omitempty"`
	Calls         []trace.Call `json:"calls,omitempty"`
	CallsOmitted  int          `json:"calls_omitted,omitempty"`
	// Records are the first of its messages, with those that failed at the front.
	Records []BatchRecord `json:"records,omitempty"`
	// Attempts has every run with this request id, oldest first, if there are several.
	Attempts []Invocation `json:"attempts,omitempty"`

	end time.Time // zero while it runs
}

// BatchRecord is a message of a batch.
type BatchRecord struct {
	ID     string `json:"id"`
	Failed bool   `json:"failed,omitempty"`
}

const maxRecords = 50

func invocationOf(r record) Invocation {
	if r.queue == "" {
		r.batch = directBatch(r.Payload, r.Response)
	}
	took := trace.HandlerTime(&r.Invocation)
	return Invocation{
		RequestID: r.requestID, Start: r.end.Add(-took - r.InitDuration),
		Duration: took.Seconds(), InitDuration: r.InitDuration.Seconds(),
		Outcome: r.Outcome, Error: cmp.Or(r.ErrorMessage, r.ErrorType), Queue: arn.Name(r.queue), QueueARN: r.queue, Batch: r.batch,
	}
}

func (s Server) invocations(r *http.Request, _ none) (Invocations, error) {
	f, err := s.Functions.Get(s.name(r, "function"))
	return Invocations{convertAll(s.recent.invocationsOf(f.Name), invocationOf)}, err
}

// invocation finds a run by its request id. Lambda's retries share one, so the parameter
// at chooses the attempt that was under way at a time. The default is the last.
func (s Server) invocation(r *http.Request, _ none) (InvocationDetail, error) {
	f, err := s.Functions.Get(s.name(r, "function"))
	if err != nil {
		return InvocationDetail{}, err
	}
	id, text := chi.URLParam(r, "request"), r.URL.Query().Get("at")
	at, err := time.Parse(time.RFC3339, text)
	if err != nil && text != "" {
		return InvocationDetail{}, awserr.Invalid("at is %q; give a time such as 2006-01-02T15:04:05Z", text)
	}
	attempts := s.attempts(f.Name, id)
	if len(attempts) == 0 {
		return InvocationDetail{}, awserr.New(awserr.ResourceNotFound,
			"the invocation %q is not kept: it is neither in the journal nor among the function's last %d", id, historyLength)
	}
	chosen := attempts[len(attempts)-1]
	if i := slices.IndexFunc(attempts, func(a InvocationDetail) bool { return !a.end.Before(at) }); i >= 0 && text != "" {
		chosen = attempts[i]
	}
	if len(attempts) > 1 {
		chosen.Attempts = convertAll(attempts, func(a InvocationDetail) Invocation { return a.Invocation })
	}
	return chosen, nil
}

// attempts joins what the journal and the history have of a request's runs, oldest first.
func (s Server) attempts(function, requestID string) []InvocationDetail {
	attempts := convertAll(trace.Attempts(s.Journal, function, requestID), func(a trace.Attempt) InvocationDetail { return detailOf(requestID, a) })
	for _, r := range s.recent.invocationsOf(function) {
		if r.requestID != requestID {
			continue
		}
		i := slices.IndexFunc(attempts, func(a InvocationDetail) bool { return a.end.IsZero() && a.Start.Before(r.end) || a.end.Equal(r.end) })
		if i < 0 {
			i, attempts = len(attempts), append(attempts, InvocationDetail{})
		}
		a := &attempts[i]
		a.Invocation, a.end, a.Log = invocationOf(r), r.end, r.Log
		a.Kept, a.Event, a.Response = true, string(r.Payload), string(r.Response)
	}
	slices.SortStableFunc(attempts, func(a, b InvocationDetail) int { return a.Start.Compare(b.Start) })
	return attempts
}

func detailOf(requestID string, a trace.Attempt) InvocationDetail {
	d := InvocationDetail{Calls: a.Calls}
	r := record{requestID: requestID, queue: a.Queue, end: a.Start, batch: Batch{Messages: len(a.Messages)}}
	if e := a.Ended; e != nil {
		r.Invocation, r.end = *e.Invocation, e.Time
		d.end, d.Log, d.CallsOmitted = e.Time, r.Log, e.Count
	}
	if e := a.Answered; e != nil {
		r.batch, d.VerdictDetail = answeredBatch(e), e.Detail
	}
	d.Invocation = invocationOf(r)
	for _, failed := range []bool{true, false} {
		for _, m := range a.Messages {
			if m.Failed == failed && len(d.Records) < maxRecords {
				d.Records = append(d.Records, BatchRecord{m.ID, failed})
			}
		}
	}
	return d
}
