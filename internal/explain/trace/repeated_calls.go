package trace

import "github.com/sluice/sluice/journal"

// Repeat says in what way a call was made again, by another run of the same message. It is
// not about a repeated delivery, which [journal.Runs.Repeats] counts.
type Repeat string

// The ways in which a call is repeated. A call that is not a repeat has "".
const (
	// CalledAgain is a read, or a write that has taken effect at most once, as when a condition stops it.
	CalledAgain Repeat = "call"
	// MayHaveWrittenAgain is a write that names no item or object, such as a send, in a run that
	// had other messages too. The two calls may have been for different messages.
	MayHaveWrittenAgain Repeat = "possible-write"
	// WroteAgain is a write that was accepted both times.
	WroteAgain Repeat = "write"
)

// IsWrite reports whether a write was accepted twice, or may have been.
func (r Repeat) IsWrite() bool { return r == WroteAgain || r == MayHaveWrittenAgain }

// RepeatedCalls finds the calls that the runs of one message have in common. Two calls are the same if
// they have the same action and share an item or an object, or a resource if they name neither.
// Bodies are not recorded, so they are not compared. The zero value is ready to use.
type RepeatedCalls struct {
	called, written map[callTarget]Caller // the first run that did so
}

// Caller is one run of a message.
type Caller struct {
	Run       int    // any number but 0 that no other run of the message has
	BatchSize int    // how many messages the run had
	Queue     string // the ARN of the queue that they came from
}

type callTarget struct{ service, action, resource, key string }

// Add takes the message's next call. If that is a repeat, it also returns the Run that came first.
// Heartbeats and deletes on the message's own queue are never repeats.
func (r *RepeatedCalls) Add(by Caller, c *journal.Call) (repeat Repeat, firstRun int) {
	if isHeartbeatOrDelete(c, by.Queue) {
		return "", 0
	}
	if r.called == nil {
		r.called, r.written = map[callTarget]Caller{}, map[callTarget]Caller{}
	}
	accesses := c.Accesses
	if len(accesses) == 0 {
		accesses = []journal.Access{{Write: c.Write}}
	}
	for _, a := range accesses {
		keys := a.Keys
		if len(keys) == 0 {
			keys = []string{""}
		}
		for _, key := range keys {
			target := callTarget{c.Service, c.Action, a.Resource, key}
			if first, ok := otherCaller(r.called, target, by); ok && repeat == "" {
				repeat, firstRun = CalledAgain, first.Run
			}
			if !a.Write || !wasAccepted(c) {
				continue
			}
			switch first, ok := otherCaller(r.written, target, by); {
			case !ok || repeat == WroteAgain:
			case key != "" || first.BatchSize == 1 && by.BatchSize == 1:
				repeat, firstRun = WroteAgain, first.Run
			default:
				repeat, firstRun = MayHaveWrittenAgain, first.Run
			}
		}
	}
	return repeat, firstRun
}

// otherCaller returns the run that first used a target, unless that is by. If none has, by now has.
func otherCaller(firsts map[callTarget]Caller, target callTarget, by Caller) (first Caller, ok bool) {
	if first, ok = firsts[target]; !ok {
		firsts[target] = by
	}
	return first, ok && first.Run != by.Run
}

// wasAccepted reports whether the service carried a call out, even if its reply was then lost.
func wasAccepted(c *journal.Call) bool { return c.Status > 0 && c.Status < 400 }
