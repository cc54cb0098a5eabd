package sluicetest

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda/messages"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/journal"
)

// Fate is what has become of a message.
type Fate = journal.Fate

// Each message has one fate.
const (
	Succeeded    = journal.FateSucceeded    // deleted, and a delivery succeeded
	DeadLettered = journal.FateDeadLettered // even if a delivery succeeded
	Filtered     = journal.FateFiltered     // deleted by the mapping, with no delivery
	Lost         = journal.FateLost         // deleted or expired, though no delivery succeeded
	Unfinished   = journal.FateUnfinished   // still in its queue
)

// Outcome is how an invocation ended.
type Outcome = journal.Outcome

// An invocation that is still running has no outcome.
const (
	Returned = journal.Returned // with no error, though perhaps with a list of failures
	Errored  = journal.Errored  // the handler returned an error, or panicked
	TimedOut = journal.TimedOut
	Crashed  = journal.Crashed // the handler's process exited, or its goroutine did, as in t.Fatal
)

// Message is what has happened to one message so far.
type Message struct {
	ID string
	// Body is complete if [Queue.Send] sent the message, a handler got it, or a queue
	// still holds it. Otherwise only the first kilobyte is kept.
	Body    string
	GroupID string
	Fate    Fate
	// Deliveries counts the times that a handler got the message. Duplicates counts the
	// deliveries that began while another was running, or after one had succeeded.
	Deliveries, Duplicates int
}

// Message returns the message with this id.
func (s *Server) Message(id string) Message {
	s.t.Helper()
	m, ok := s.record.find(id)
	if !ok {
		s.t.Fatalf("sluicetest: no message has the id %q; Send returns one", id)
	}
	return s.messagesOf([]sent{m})[0]
}

// Messages returns every message that was sent to the queue, in the order of sending.
// For messages that were moved to it, such as dead letters, see [Queue.Peek].
func (q *Queue) Messages() []Message {
	q.server.t.Helper()
	return q.server.messagesOf(q.server.record.sentTo(q.ARN()))
}

func (s *Server) messagesOf(all []sent) []Message {
	s.t.Helper()
	if s.record.beginSearch(all) {
		for _, q := range s.Sluice.Queues().All() {
			for _, held := range (&Queue{s, q}).Peek() {
				s.record.noteBody(held.ID, held.Body)
			}
		}
	}
	found := make([]Message, len(all))
	for i, m := range all {
		m, _ = s.record.find(m.id)
		life, _ := s.record.tally.Life(m.id)
		found[i] = Message{m.id, m.body, m.group, life.Fate(), life.Deliveries, life.Duplicates}
	}
	return found
}

// Totals counts the messages of every queue by their fate.
func (s *Server) Totals() journal.Totals { return s.record.tally.Totals() }

// Invocation is one run of a handler.
type Invocation struct {
	Function  string
	RequestID string
	Records   []events.SQSMessage // nil unless the event came from a queue
	Start     time.Time
	Duration  time.Duration
	Outcome   Outcome
	Response  string // JSON
	Error     string // the message of an error, a panic or a timeout
	Stack     string // set if the handler panicked
	Log       string // the last 4 KB that a [Process] printed
}

// Invocations returns the invocations of every function, in the order in which
// they started. Of two that started together, the one with the older first message
// comes first.
func (s *Server) Invocations() []Invocation {
	runs := s.record.invocations()
	invocations := make([]Invocation, len(runs))
	for i, r := range runs {
		invocations[i] = Invocation{
			Function: r.started.Function, RequestID: r.started.RequestID, Start: r.started.Time,
			Duration: r.ended.Duration, Outcome: r.ended.Outcome,
			Response: string(r.ended.Response), Error: r.ended.ErrorMessage, Stack: r.stack(), Log: r.ended.Log,
		}
		if r.started.Mapping != "" {
			invocations[i].Records = recordsOf(r.started.Invocation.Payload)
		}
	}
	return invocations
}

func recordsOf(payload []byte) []events.SQSMessage {
	var event events.SQSEvent
	_ = json.Unmarshal(payload, &event) // any other event has no records
	return event.Records
}

func (r *run) stack() (text string) {
	var failure messages.InvokeResponse_Error
	if r.ended.Outcome == Errored && json.Unmarshal(r.ended.Response, &failure) == nil {
		for _, frame := range failure.StackTrace {
			text += fmt.Sprintf("%s\n\t%s:%d\n", frame.Label, frame.Path, frame.Line)
		}
	}
	return text
}

// Findings returns the problems that sluice doctor would report, in the settings and in
// what has happened so far, most severe first.
func (s *Server) Findings() []sluice.Finding { return s.Sluice.Findings() }
