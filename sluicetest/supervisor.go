package sluicetest

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/journal"
)

// maxStreak is the highest MaxReceiveCount, so only a queue with no dead-letter queue can exceed it.
var maxStreak = limits.MaxReceiveCount.Max

// supervisor stops a Drain or an Advance that loops forever, or whose handler has called
// t.Fatal. The journal calls it with one event at a time.
type supervisor struct {
	server  *Server
	stop    func(cause error)
	sends   int
	streaks map[queuedMessage]streak
}

// queuedMessage is a message in one queue.
type queuedMessage struct{ queueARN, id string }

// streak counts consecutive receives of a message that were under a second apart.
// Visibility timeouts are whole seconds, so none of those receives waited for one.
type streak struct {
	receives int
	last     time.Time
}

func (v *supervisor) observe(e journal.Event) {
	switch e.Kind {
	case journal.Sent, journal.AsyncQueued:
		limit := cmp.Or(v.server.options.MaxSends, defaultMaxSends)
		v.sends += max(1, len(e.Messages))
		if v.sends > limit {
			v.stop(fmt.Errorf("over %d messages were sent while time passed, the last to %s; "+
				"if that is not an endless loop, raise Options.MaxSends", limit, cmp.Or(arn.Name(e.Queue), e.Function)))
		}
	case journal.Received:
		for _, m := range e.Messages {
			if v.extend(queuedMessage{e.Queue, m.ID}, e.Time) > maxStreak {
				v.stop(fmt.Errorf("a message of %s was received over %d times with no wait between, as under a visibility timeout of 0; "+
					"give the queue a MaxReceiveCount, or call Drain", arn.Name(e.Queue), maxStreak))
			}
		}
	case journal.InvocationEnded:
		if e.Invocation.Outcome == journal.Crashed && !v.server.processes.has(e.Function) && v.server.failed() {
			v.stop(errors.New("a handler called t.Fatal")) // t.Fatal ended only the handler's goroutine
		}
	}
}

// extend counts a receive, and returns the length of its message's streak.
func (v *supervisor) extend(of queuedMessage, at time.Time) int {
	s := v.streaks[of]
	if at.Sub(s.last) >= time.Second {
		s.receives = 0
	}
	v.streaks[of] = streak{s.receives + 1, at}
	return s.receives + 1
}
