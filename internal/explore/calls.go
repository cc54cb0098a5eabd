package explore

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/httpapi/awsapi"
	"github.com/sluice/sluice/journal"
)

// call is a handler's call, or a step that a fake has marked.
type call struct {
	journal.Call // has no Service for a step
	name         string
	fingerprint  string
	move         moveKind // what the schedule did to it, if anything
}

func (c *call) isStep() bool { return c.Service == "" }

// conflicts reports whether the order of two calls can matter.
func (c *call) conflicts(other *call) bool {
	switch {
	case c.isStep() || other.isStep():
		return c.isStep() && other.isStep()
	case c.Service != other.Service || !c.Write && !other.Write || c.onlyAdds() && other.onlyAdds():
		return false
	case c.Route == journal.Stubbed || len(c.Accesses) == 0 || len(other.Accesses) == 0:
		return true
	}
	for _, a := range c.Accesses {
		for _, b := range other.Accesses {
			sameKey := len(a.Keys) == 0 || len(b.Keys) == 0 || slices.ContainsFunc(a.Keys, func(key string) bool { return slices.Contains(b.Keys, key) })
			if a.Resource == b.Resource && (a.Write || b.Write) && sameKey {
				return true
			}
		}
	}
	return false
}

// onlyAdds reports whether a call adds to something whose order is not part of the state.
func (c *call) onlyAdds() bool {
	return c.Action == http.MethodPost && c.Route == journal.Stubbed ||
		slices.Contains([]string{"SendMessage", "SendMessageBatch", "Publish", "PublishBatch", "PutEvents", "PutMetricData", "PutLogEvents"}, c.Action)
}

func (c *call) conflictsWithAny(calls []*call) bool { return slices.ContainsFunc(calls, c.conflicts) }

func anyConflict(a, b []*call) bool {
	return slices.ContainsFunc(a, func(c *call) bool { return c.conflictsWithAny(b) })
}

// Intercept is for [sluice.Options.Intercept]. It applies the schedule to each call.
func (t *Trial) Intercept(r *http.Request, made journal.Call, run func() journal.Call) (loseReply bool) {
	body := awsapi.PeekBody(r)
	text := string(body[:min(len(body), maxRead)])
	if isForm(r) {
		text, _ = url.QueryUnescape(text) // text that is not a form adds nothing to the name
	}
	return t.pass(journal.ActorOf(r.Context()).RequestID, made, r.URL.Path+" "+text, func() journal.Call {
		result := run()
		if !result.Failed() {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.outbound.add(result, r, body)
		}
		return result
	})
}

// Step is a point in an invocation at which it can be stopped or overtaken. It reports
// whether the invocation is still alive.
func (t *Trial) Step(requestID, name string) (alive bool) {
	made := journal.Call{Action: name, Write: true}
	t.pass(requestID, made, "", func() journal.Call {
		alive = true
		return made
	})
	return alive
}

// Dial is for [sluice.Options.Dial]. It refuses every host, since each call would be made hundreds of times.
func (t *Trial) Dial(ctx context.Context, _, address string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(address)
	err := fmt.Errorf("%s called %s, and exploring would repeat that call many times; give --stub %[2]s",
		cmp.Or(journal.ActorOf(ctx).Function, "a handler"), host)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.refused = cmp.Or(t.refused, err)
	return nil, err
}

// pass does to a call what the schedule says, and reports whether its reply is lost.
func (t *Trial) pass(requestID string, made journal.Call, text string, run func() journal.Call) (lost bool) {
	t.mu.Lock()
	d := t.byRequestID[requestID]
	if d == nil { // The process is starting ahead of its first invocation, or its last has ended.
		t.mu.Unlock()
		run()
		return false
	}
	c := &call{Call: made, fingerprint: t.fingerprint(made.Service+" "+made.Action, text)}
	c.name = t.unique(d.name + ":" + c.fingerprint)
	m := t.schedule.find(c.name, dieBefore, dieAfter, failCall, loseReply)
	if m.kind != "" {
		known := t.habits.calls[c.fingerprint]
		c.Action, c.Accesses = cmp.Or(known.Action, c.Action), known.Accesses
	}
	yields := slices.Contains(d.overlap.switches, c.name)
	d.inFlight++
	d.parallel = d.parallel || d.inFlight > 1
	t.mu.Unlock()
	defer func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		d.inFlight--
	}()
	_, _ = t.start() // Finish reports an error

	t.awaitParallelCalls(d, m.kind != "" || yields)
	if yields {
		t.yield(d, c)
	}
	if !t.admit(d, c, m) {
		return t.halt()
	}
	switch m.kind {
	case dieBefore:
		t.kill(d, "before "+c.describe())
		return t.halt()
	case failCall:
		return false
	}
	t.perform(c, run)
	if m.kind == dieAfter {
		t.kill(d, "before it gets the reply")
		return t.halt()
	}
	return m.kind == loseReply
}

// perform runs a call, and notes a write that took effect. Calls to tables, which wait for
// nothing, run one at a time, so that their order is known.
func (t *Trial) perform(c *call, run func() journal.Call) {
	if c.Service == "dynamodb" {
		t.tables.Lock()
		defer t.tables.Unlock()
	}
	result := run()
	t.mu.Lock()
	defer t.mu.Unlock()
	c.Call = result
	if c.Write && !c.Failed() {
		t.writes = append(t.writes, c)
	}
}

// halt ends the call of a dead invocation. It returns true, for a reply that is lost.
func (t *Trial) halt() bool {
	if t.Halt != nil {
		t.Halt()
	}
	return true
}

const (
	// probeTime is how long the clean runs at other dates hold a call, to see whether another comes meanwhile.
	probeTime = 40 * time.Millisecond
	maxProbes = 10 // for each function, in a run
	// quietTime with no new call means that a handler can do no more without the call that is held.
	quietTime = 50 * time.Millisecond
)

// awaitParallelCalls lets a handler's other calls go as far as they can before one is disturbed.
// Otherwise chance would decide which of them take effect.
func (t *Trial) awaitParallelCalls(d *delivery, disturbed bool) {
	count := func() int {
		t.mu.Lock()
		defer t.mu.Unlock()
		return len(t.steps)
	}
	t.mu.Lock()
	t.probes[d.function]++
	probe := t.Shift != 0 && t.probes[d.function] <= maxProbes
	t.mu.Unlock()
	if probe {
		time.Sleep(probeTime)
	}
	for seen := -1; disturbed && t.habits.parallel[d.function] && seen != count(); {
		seen = count()
		time.Sleep(quietTime)
	}
}

// yield holds a delivery, and lets the other one of its overlap run.
func (t *Trial) yield(d *delivery, c *call) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if d.held || d.killed || d.ended || d.partner != nil && d.partner.ended {
		return
	}
	d.held, t.applied[c.name] = true, true
	if d.partner != nil {
		d.partner.held = false
	} else {
		t.mu.Unlock()
		started := t.startPartner(d)
		t.mu.Lock()
		d.held = d.held && started
	}
	t.changed.Broadcast()
}

// admit waits for a delivery's turn, and records its call. It reports false if the invocation is over.
func (t *Trial) admit(d *delivery, c *call, m move) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for d.held && !d.ended && !d.killed {
		t.changed.Wait()
	}
	if d.ended || d.killed {
		return false
	}
	if m.kind != "" {
		c.move = m.kind
		t.apply(m, d)
	}
	if m.kind != dieBefore {
		d.calls, t.steps = append(d.calls, c), append(t.steps, step{kind: called, delivery: d, call: c})
	}
	return true
}

func (t *Trial) kill(d *delivery, when string) {
	t.mu.Lock()
	d.killed, d.err = true, "its process died"
	t.steps = append(t.steps, step{kind: died, delivery: d, when: when})
	t.changed.Broadcast()
	t.mu.Unlock()
	t.server.Functions().Kill(d.requestID)
}
