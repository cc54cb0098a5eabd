package journal

import (
	"context"
	"time"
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
	Cause      Cause         `json:"-"                    cbor:"15,keyasint,omitempty"` // of the Reason FailuresIgnored
	Call       *Call         `json:"call,omitempty"       cbor:"16,keyasint,omitempty"`
}

// Actor is who caused an event: a mapping, a function's handler (Function with
// no Mapping), or, if it is zero, a client from outside.
type Actor struct {
	Function  string `json:"function,omitempty"   cbor:"12,keyasint,omitempty"` // a name, unqualified
	Mapping   string `json:"mapping,omitempty"    cbor:"13,keyasint,omitempty"` // a UUID
	RequestID string `json:"request_id,omitempty" cbor:"14,keyasint,omitempty"`
	// TraceHeader passes from an invocation to the messages that it sends.
	TraceHeader string `json:"-" cbor:"-"`
	// Ended takes the place of RequestID for a handler whose invocation is over.
	Ended string `json:"-" cbor:"-"`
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

	// WholeBody is set in a Sent event if Body was cut. Only subscribers see it, and they should not keep it.
	WholeBody string `json:"-" cbor:"-"`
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
	// Offset is how far sluice's clock was ahead of the wall clock.
	Offset time.Duration `json:"offset,omitempty" cbor:"9,keyasint,omitempty"`
	// OnWallClock says that the handler could not see Offset.
	OnWallClock bool `json:"on_wall_clock,omitempty" cbor:"10,keyasint,omitempty"`

	// Only subscribers see these, and must not change them.
	Payload  []byte `json:"-" cbor:"-"`
	Response []byte `json:"-" cbor:"-"`
}
