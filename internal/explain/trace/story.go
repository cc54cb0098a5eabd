// Package trace reconstructs from the journal everything that happened to a message.
package trace

import (
	"time"

	"github.com/sluice/sluice/journal"
)

// Story is what happened to one message. A message that is moved out of a
// dead-letter queue gets a new id, and its story continues under that id.
type Story struct {
	ID     string   `json:"id"`                // its first id
	NewIDs []string `json:"new_ids,omitempty"` // one for each redrive
	Queue  string   `json:"queue"`             // the name of the first queue that it was in, or of the topic that dropped it
	ARN    string   `json:"arn"`               // of that queue
	// MovedTo has the ARN of the queue that each dead-lettering or redrive took it to.
	MovedTo []string `json:"moved_to,omitempty"`
	Group   string   `json:"group,omitempty"`
	Body    string   `json:"body"` // at most journal.MaxBody bytes
	Size    int      `json:"size"`
	// Partial says that the story does not begin with the send, so it has no Body.
	Partial bool `json:"partial,omitempty"`

	Fate       journal.Fate `json:"fate"`
	Deliveries int          `json:"deliveries"`
	Duplicates int          `json:"duplicates"`

	// Receives are for drawing, and Steps for reading. Both are in order of time.
	Receives []Receive `json:"receives"`
	Steps    []Step    `json:"steps"`
}

// Receive is one time that a queue handed the message out.
type Receive struct {
	Queue string    `json:"queue"`
	ARN   string    `json:"arn"`
	Count int       `json:"count"` // ApproximateReceiveCount
	At    time.Time `json:"at"`
	// VisibleAt is when its visibility timeout was due to end, after any Heartbeats.
	VisibleAt  time.Time   `json:"visible_at,omitzero"`
	Heartbeats []time.Time `json:"heartbeats,omitempty"`
	Throttles  []time.Time `json:"throttles,omitempty"`
	Expired    bool        `json:"expired,omitempty"`   // the timeout ran out
	DeletedAt  time.Time   `json:"deleted_at,omitzero"` // by this receive's handle
	Run        *Run        `json:"run,omitempty"`
}

// Run is the invocation that a receive led to.
type Run struct {
	Function  string    `json:"function"`
	RequestID string    `json:"request_id"`
	Start     time.Time `json:"start"`
	End       time.Time `json:"end,omitzero"` // zero while it runs
	BatchSize int       `json:"batch_size"`
	// Duration is its [HandlerTime], and InitDuration its cold start. Both are in seconds, and set at its end.
	Duration     float64 `json:"duration,omitempty"`
	InitDuration float64 `json:"init_duration,omitempty"`
	// Mates are the ids of the others in the batch, up to MaxMates.
	Mates []string `json:"mates,omitempty"`
	// Duplicate says that another run was under way or had succeeded, and
	// Overlaps has the Count of each receive whose run was under way.
	Duplicate bool  `json:"duplicate,omitempty"`
	Overlaps  []int `json:"overlaps,omitempty"`

	Outcome journal.Outcome `json:"outcome,omitempty"`
	Verdict journal.Reason  `json:"verdict,omitempty"` // how the mapping read the batch's response
	Failed  bool            `json:"failed,omitempty"`  // for this message
	Error   string          `json:"error,omitempty"`
	Log     string          `json:"log,omitempty"` // of the whole batch

	// Calls are those that the handler made for the whole batch, in the order in which
	// they finished. CallsOmitted counts those that are left out.
	Calls        []Call `json:"calls,omitempty"`
	CallsOmitted int    `json:"calls_omitted,omitempty"`
}

// MaxMates bounds [Run.Mates], since a batch may hold 10,000.
const MaxMates = 20

// Step is one event of a story, in words. Text and Log may hold a user's text.
type Step struct {
	Time time.Time    `json:"time"`
	Kind journal.Kind `json:"kind"`
	// Receive is the position, from 1, of the step's receive in Receives, or 0.
	Receive int    `json:"receive,omitempty"`
	Tone    Tone   `json:"tone,omitempty"`
	Repeat  Repeat `json:"repeat,omitempty"` // of a call
	Text    string `json:"text"`
	Log     string `json:"log,omitempty"`
}

// Tone marks a step as good news or bad. Most steps have none.
type Tone string

// The tones of a step.
const (
	Good    Tone = "good"
	Warning Tone = "warning"
	Bad     Tone = "bad"
)
