package explore

import (
	"context"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/runtime"
)

// An asynchronous event, such as one from S3 or EventBridge, is treated as a message of a
// standard queue: it is pending until its turn, and may come twice or beside another. The server's own
// queue of events still makes the retries and sends to the destinations.

// holdEvent is given each event that is due.
func (t *Trial) holdEvent(e runtime.HeldEvent) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dueEvents = append(t.dueEvents, e)
}

func (t *Trial) hasDueEvents() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.dueEvents) > 0
}

// receiveEvents makes the events that are due pending.
func (t *Trial) receiveEvents() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range t.dueEvents {
		m := t.byID[e.RequestID]
		if m == nil {
			function, _ := arn.SplitFunction(e.Request.Function)
			m = &message{id: e.RequestID, isEvent: true, queue: function, body: string(e.Request.Payload), fate: unfinished}
			m.name = t.unique("e" + t.fingerprint(m.queue, m.body))
			t.byID[m.id], t.byName[m.name] = m, m
		}
		t.pending = append(t.pending, &received{event: &e, messages: []*message{m}})
	}
	t.dueEvents = nil
}

// deliverEvent makes one attempt at an event.
func (t *Trial) deliverEvent(d *delivery) {
	d.batch.event.Attempt(func(invocation *runtime.Call) runtime.Result { return t.await(d, invocation) })
	t.mu.Lock()
	succeeded := d.succeeded()
	if m := d.batch.messages[0]; succeeded && m.fate == unfinished {
		m.fate = deleted
	}
	t.mu.Unlock()
	if succeeded && t.comesAgain(d) {
		_ = t.repeatEvent(d) // it fails only if the server is closing
	}
}

// repeatEvent sends a delivery's event again, as its source may. The copy has a request id and retries of its own.
func (t *Trial) repeatEvent(d *delivery) error {
	id, err := t.server.Functions().InvokeAsync(context.Background(), d.batch.event.Request)
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byID[id] = d.batch.messages[0]
	return nil
}

// withoutAttempts returns a record that Lambda has sent to a destination without what tells one
// attempt from another. It returns any other message as it is.
func withoutAttempts(body value) value {
	about := body.get("requestContext")
	if about.get("approximateInvokeCount").shape == absent {
		return body
	}
	return objectOf(member{"condition", about.get("condition")}, member{"requestPayload", body.get("requestPayload")})
}
