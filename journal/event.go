package journal

import (
	"context"
	"time"
)

// Kind says what happened. Its values are stored, so they never change.
type Kind string

// Events of a queue. Each has Queue, and the Actor whose call caused it.
const (
	// Sent has each message's Body, Size, Group and VisibleAt.
	Sent Kind = "sent"
	// Deduplicated names the earlier message that a FIFO send repeated.
	Deduplicated Kind = "deduplicated"
	// Received has each message's new ReceiveCount and VisibleAt.
	Received Kind = "received"
	// ReceivedNothing is an empty receive. Only subscribers see it.
	ReceivedNothing Kind = "received-nothing"
	// VisibilityChanged has the new VisibleAt, and the handle's ReceiveCount.
	VisibilityChanged Kind = "visibility-changed"
	// VisibilityExpired is stamped with the time it was due, which may be
	// earlier than events recorded before it.
	VisibilityExpired Kind = "visibility-expired"
	// Deleted has the ReceiveCount of the handle used, and perhaps the Reason
	// HandleExpired or HandleSuperseded.
	Deleted Kind = "deleted"
	// DeleteMissed is a delete that removed nothing, for the Reason MessageGone,
	// HandleExpired, HandleSuperseded or Fault.
	DeleteMissed Kind = "delete-missed"
	// DeadLettered moved messages to the queue Target.
	DeadLettered Kind = "dead-lettered"
	// Redriven moved messages out of a dead-letter queue to Target, where each
	// is Sent anew as its NewID.
	Redriven Kind = "redriven"
	// RetentionExpired dropped messages for their age. It too is stamped with
	// the time it was due.
	RetentionExpired Kind = "retention-expired"
	// Discarded removed a message at a person's wish, with no receipt handle.
	Discarded Kind = "discarded"
	// Purged dropped every message of a queue, by a purge or by deleting the
	// queue. It has their Count, and does not list them.
	Purged Kind = "purged"
	// GivenUp set a message aside for the rest of a drain.
	GivenUp Kind = "given-up"
)

// Events of a mapping. Each has Queue, Function and Mapping.
const (
	// Filtered messages matched no filter, and are about to be deleted.
	Filtered Kind = "filtered"
	// BatchAnswered follows the InvocationEnded of the same RequestID. It marks
	// the messages that Failed, and has the mapping's verdict as its Reason.
	BatchAnswered Kind = "batch-answered"
	// BatchAbandoned let go of a throttled batch when its visibility ran out.
	BatchAbandoned Kind = "batch-abandoned"
)

// Events of a function. Each has Function; if a mapping asked, also Mapping,
// Queue and Messages.
const (
	// InvocationStarted has RequestID, and Invocation with what was known then.
	InvocationStarted Kind = "invocation-started"
	// InvocationEnded has RequestID and the whole Invocation.
	InvocationEnded Kind = "invocation-ended"
	// InvocationOverran says that an abandoned in-process handler returned,
	// Duration after its timeout.
	InvocationOverran Kind = "invocation-overran"
	// Throttled refused an invocation. Detail is AWS's reason.
	Throttled Kind = "throttled"
	// RecursionStopped refused an invocation Count rounds into a loop.
	RecursionStopped Kind = "recursion-stopped"
	// AsyncQueued accepted an asynchronous invocation.
	AsyncQueued Kind = "async-queued"
	// AsyncDropped gave one up. Detail is AWS's condition.
	AsyncDropped Kind = "async-dropped"
	// AsyncUndelivered could not reach Target, a destination or, if Detail says
	// DeadLetterConfig, the function's dead-letter queue.
	AsyncUndelivered Kind = "async-undelivered"
	// Called is the first time since start-up that a function or its mapping
	// used the IAM action Detail on the resource Target.
	Called Kind = "called"
)

// Skipped says that the clock jumped by Duration, to Time.
const Skipped Kind = "skipped"

// Reason qualifies an event. Its values are stored, so they never change.
type Reason string

// Reasons of a queue's events.
const (
	HandleExpired    Reason = "handle-expired"    // the visibility timeout had run out
	HandleSuperseded Reason = "handle-superseded" // the message had been received again
	MessageGone      Reason = "message-gone"      // it had been deleted, moved or dropped
	Fault            Reason = "fault"             // an injected fault, named in Detail
)

// Verdicts of a mapping on a batch.
const (
	BatchSucceeded  Reason = "succeeded"        // all are deleted
	PartialFailure  Reason = "partial-failure"  // those listed are kept
	FunctionFailed  Reason = "function-failed"  // all are kept
	BadResponse     Reason = "bad-response"     // all are kept; Detail says what was wrong
	FailuresIgnored Reason = "failures-ignored" // all are deleted, even those listed; Detail says why
)

// Event is one thing that happened, to one message or to several at once. Its
// Kind says which fields are set. The cbor keys are a stored format.
type Event struct {
	Seq  uint64    `json:"seq"  cbor:"1,keyasint"` // rises by one with each recorded event
	Kind Kind      `json:"kind" cbor:"2,keyasint"`
	Time time.Time `json:"time" cbor:"3,keyasint"` // on sluice's clock
	Actor
	Queue      string        `json:"queue,omitempty"      cbor:"4,keyasint,omitempty"` // an ARN
	Target     string        `json:"target,omitempty"     cbor:"5,keyasint,omitempty"` // an ARN
	Messages   []Message     `json:"messages,omitempty"   cbor:"6,keyasint,omitempty"`
	Invocation *Invocation   `json:"invocation,omitempty" cbor:"7,keyasint,omitempty"`
	Reason     Reason        `json:"reason,omitempty"     cbor:"8,keyasint,omitempty"`
	Detail     string        `json:"detail,omitempty"     cbor:"9,keyasint,omitempty"`
	Count      int           `json:"count,omitempty"      cbor:"10,keyasint,omitempty"`
	Duration   time.Duration `json:"duration,omitempty"   cbor:"11,keyasint,omitempty"`
}

// Actor is who caused an event: a mapping, a function's handler (Function with
// no Mapping), or, if it is zero, a client from outside.
type Actor struct {
	Function  string `json:"function,omitempty"   cbor:"12,keyasint,omitempty"` // a name, unqualified
	Mapping   string `json:"mapping,omitempty"    cbor:"13,keyasint,omitempty"` // a UUID
	RequestID string `json:"request_id,omitempty" cbor:"14,keyasint,omitempty"`
	// TraceHeader passes from an invocation to the messages that it sends.
	TraceHeader string `json:"-" cbor:"-"`
}

type actorKey struct{}

// WithActor returns a context whose calls are recorded as actor's.
func WithActor(ctx context.Context, actor Actor) context.Context {
	return context.WithValue(ctx, actorKey{}, actor)
}

// ActorOf returns the actor that ctx carries, if any.
func ActorOf(ctx context.Context) Actor {
	actor, _ := ctx.Value(actorKey{}).(Actor)
	return actor
}

// MaxBody is how many bytes of a message's body the journal keeps.
const MaxBody = 1024

// Message is one message's part in an event.
type Message struct {
	ID           string    `json:"id"                      cbor:"1,keyasint"`
	ReceiveCount int       `json:"receive_count,omitempty" cbor:"2,keyasint,omitempty"`
	VisibleAt    time.Time `json:"visible_at,omitzero"     cbor:"3,keyasint,omitzero"`
	Group        string    `json:"group,omitempty"         cbor:"4,keyasint,omitempty"`
	Body         string    `json:"body,omitempty"          cbor:"5,keyasint,omitempty"` // at most MaxBody bytes
	Size         int       `json:"size,omitempty"          cbor:"6,keyasint,omitempty"`
	Failed       bool      `json:"failed,omitempty"        cbor:"7,keyasint,omitempty"`
	NewID        string    `json:"new_id,omitempty"        cbor:"8,keyasint,omitempty"`
}

// Outcome is how an invocation ended. Its values are stored.
type Outcome string

// All but Returned are function errors.
const (
	Returned    Outcome = "returned"
	Errored     Outcome = "errored" // the handler returned an error or panicked
	TimedOut    Outcome = "timed-out"
	Crashed     Outcome = "crashed" // the process exited
	InitFailed  Outcome = "init-failed"
	Interrupted Outcome = "interrupted" // sluice stopped without waiting
)

// Invocation is one run of a handler.
type Invocation struct {
	Qualifier    string        `json:"qualifier,omitempty"     cbor:"1,keyasint,omitempty"`
	Timeout      time.Duration `json:"timeout"                 cbor:"2,keyasint,omitempty"`
	Outcome      Outcome       `json:"outcome,omitempty"       cbor:"3,keyasint,omitempty"`
	Duration     time.Duration `json:"duration,omitempty"      cbor:"4,keyasint,omitempty"` // without init
	InitDuration time.Duration `json:"init_duration,omitempty" cbor:"5,keyasint,omitempty"` // on a cold start
	ErrorType    string        `json:"error_type,omitempty"    cbor:"6,keyasint,omitempty"`
	ErrorMessage string        `json:"error_message,omitempty" cbor:"7,keyasint,omitempty"`
	// Log is the end of what the handler printed, without Lambda's own lines.
	Log string `json:"log,omitempty" cbor:"8,keyasint,omitempty"`

	// Only subscribers see these, and must not change them.
	Payload  []byte `json:"-" cbor:"-"`
	Response []byte `json:"-" cbor:"-"`
}
