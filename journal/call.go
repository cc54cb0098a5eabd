package journal

import (
	"cmp"
	"iter"
	"time"
)

// Call is one request from a handler to an AWS service or to a stub. It holds names
// and keys, and never a body, a header or a query. The cbor keys are a stored format.
type Call struct {
	// Service is a signing name, such as dynamodb, or the host of a stub.
	Service string `json:"service" cbor:"1,keyasint"`
	// Action is AWS's name for the call, such as PutItem, or else its HTTP method.
	Action   string   `json:"action"             cbor:"2,keyasint"`
	Accesses []Access `json:"accesses,omitempty" cbor:"3,keyasint,omitempty"`
	// Write says that the call asked for a change, whether or not it was made.
	Write bool  `json:"write,omitempty" cbor:"4,keyasint,omitempty"`
	Route Route `json:"route,omitempty" cbor:"5,keyasint,omitempty"`
	// Status is the HTTP status of the reply, and Error is AWS's code for a failure.
	Status   int           `json:"status"          cbor:"6,keyasint,omitempty"`
	Error    string        `json:"error,omitempty" cbor:"7,keyasint,omitempty"`
	Duration time.Duration `json:"duration"        cbor:"8,keyasint,omitempty"`
	// Late says that the invocation had ended when the call arrived.
	Late bool `json:"late,omitempty" cbor:"9,keyasint,omitempty"`
	// ReplyLost says that the connection was closed in place of the whole reply.
	ReplyLost bool `json:"reply_lost,omitempty" cbor:"10,keyasint,omitempty"`
}

// Failed reports whether the handler got an error, or no reply.
func (c *Call) Failed() bool { return c.Status >= 400 || c.ReplyLost }

// Access is a call's use of one resource.
type Access struct {
	// Resource is an ARN. For a call that has only a method, it is the URL's path,
	// with * for each segment that might be a secret.
	Resource string `json:"resource" cbor:"1,keyasint"`
	// Keys name the items of a table or the objects of a bucket.
	Keys  []string `json:"keys,omitempty"  cbor:"2,keyasint,omitempty"`
	Write bool     `json:"write,omitempty" cbor:"3,keyasint,omitempty"`
}

// Route says what answered a call. Its values are stored, so they never change.
type Route string

// The routes of a call.
const (
	BuiltIn   Route = ""
	Forwarded Route = "forwarded" // another emulator
	Stubbed   Route = "stubbed"
	Refused   Route = "refused"  // sluice lacks the service or the action
	Injected  Route = "injected" // sluice failed the call on purpose, without running it
)

// The journal keeps an invocation's calls until they have named MaxCalls resources
// or keys, so that a handler in a loop does not push out the history of messages.
// After that it keeps a few more failures, and counts the rest.
const (
	MaxCalls      = 1000
	extraFailures = 20
)

// An invocation that was cut off never ends, so this bounds the ones that are counted.
const maxCallCounts = 10_000

// callCounts has an entry for each invocation that has made a call and has not ended.
type callCounts map[invocationID]callCount

type invocationID struct{ function, requestID string }

type callCount struct{ kept, failures, refusals, omitted int }

// admit counts a call, and reports whether it is to be kept.
func (counts callCounts) admit(e *Event) bool {
	id := invocationID{e.Function, e.RequestID}
	n, known := counts[id]
	if !known && len(counts) >= maxCallCounts {
		clear(counts)
	}
	keep := true
	switch {
	case n.kept < MaxCalls:
		size := 0
		for _, a := range e.Call.Accesses {
			size += cmp.Or(len(a.Keys), 1)
		}
		n.kept += cmp.Or(size, 1)
	case e.Kind == CallRefused && n.refusals < extraFailures:
		n.refusals++
	case e.Call.Failed() && n.failures < extraFailures:
		n.failures++
	default:
		n.omitted, keep = n.omitted+1, false
	}
	counts[id] = n
	return keep
}

// end forgets an invocation, and returns how many of its calls were left out.
func (counts callCounts) end(e *Event) (omitted int) {
	id := invocationID{e.Function, e.RequestID}
	omitted = counts[id].omitted
	delete(counts, id)
	return omitted
}

// Calls yields the calls of the invocation that started with an event, oldest first.
// It reads only the part of the journal in which the invocation ran, and a little
// more for the calls that finished after it.
func (j *Journal) Calls(started *Event) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		segments, ended, hasID := j.snapshot(), false, WithText(started.RequestID)
		for i, s := range segments {
			if i+1 < len(segments) && segments[i+1].first <= started.Seq {
				continue
			}
			if ended && !hasID(s.events) {
				return
			}
			for e := range s.matching(hasID) {
				if e.Seq <= started.Seq || e.RequestID != started.RequestID {
					continue
				}
				ended = ended || e.Kind == InvocationEnded
				if e.Call != nil && !yield(e) {
					return
				}
			}
		}
	}
}
