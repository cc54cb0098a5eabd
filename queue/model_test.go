package queue_test

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/queue"
)

// A run is the same each time, unless -rapid.seed or -rapid.checks says otherwise.
func init() {
	for name, value := range map[string]string{"seed": "1", "checks": "15", "steps": "100", "nofailfile": "true"} {
		if err := flag.Set("rapid."+name, value); err != nil {
			panic(err)
		}
	}
}

const (
	modelRetention   = 10 * time.Minute
	modelMaxReceives = 4
)

// model is a queue and its dead-letter queue done naively: one list, searched
// from end to end for every question.
type model struct {
	fifo     bool
	now      time.Duration
	ticks    int             // orders what happens at one instant
	messages []*modelMessage // in the order of their arrival
	sentAt   map[string]time.Duration
}

type modelMessage struct {
	body, group          string
	dead, received       bool // received is from the queue that it is now in
	count, arrived, turn int
	visibleAt, expiresAt time.Duration
}

func (m *model) tick() int {
	m.ticks++
	return m.ticks
}

func (m *model) remove(gone func(*modelMessage) bool) {
	m.messages = slices.DeleteFunc(m.messages, gone)
}

func (m *model) advance(d time.Duration) {
	m.now += d
	m.remove(func(x *modelMessage) bool { return x.expiresAt <= m.now })
}

func (m *model) send(body, group, deduplicationID string, delay time.Duration) {
	if at, seen := m.sentAt[deduplicationID]; m.fifo && seen && m.now < at+5*time.Minute {
		return
	}
	m.sentAt[deduplicationID] = m.now
	tick := m.tick()
	m.messages = append(m.messages, &modelMessage{
		body: body, group: group, arrived: tick, turn: tick, visibleAt: m.now + delay, expiresAt: m.now + modelRetention,
	})
}

// next picks the message to deliver, after those that this receive has taken.
func (m *model) next(dead bool, taken []*modelMessage, sameGroup bool) *modelMessage {
	var candidates []*modelMessage
	blocked := map[string]bool{}
	for _, x := range m.messages {
		continues := m.fifo && sameGroup && x.group == taken[len(taken)-1].group
		if x.dead != dead || continues && slices.Contains(taken, x) {
			continue
		}
		if x.visibleAt <= m.now && !blocked[x.group] && !slices.Contains(taken, x) {
			if continues {
				return x
			}
			candidates = append(candidates, x)
		}
		blocked[x.group] = m.fifo
	}
	if len(candidates) == 0 {
		return nil
	}
	place := func(x *modelMessage) int { return map[bool]int{false: x.arrived, true: x.turn}[x.count >= 3] }
	return slices.MinFunc(candidates, func(a, b *modelMessage) int {
		if m.fifo {
			return cmp.Or(cmp.Compare(a.visibleAt, b.visibleAt), a.turn-b.turn)
		}
		return place(a) - place(b)
	})
}

func (m *model) receive(dead bool, n int, timeout time.Duration) (taken []*modelMessage) {
	for x := m.next(dead, nil, false); x != nil && len(taken) < n; x = m.next(dead, taken, x.dead == dead) {
		if !dead && x.count >= modelMaxReceives {
			m.deadLetter(x)
			continue
		}
		x.count, x.received, x.visibleAt, x.turn = x.count+1, true, m.now+timeout, m.tick()
		taken = append(taken, x)
	}
	return taken
}

func (m *model) deadLetter(x *modelMessage) {
	m.remove(func(other *modelMessage) bool { return other == x })
	m.messages = append(m.messages, x)
	x.arrived = m.tick()
	x.dead, x.received, x.visibleAt, x.turn = true, false, m.now, x.arrived
	if m.fifo {
		x.expiresAt = m.now + modelRetention
	}
}

// modelHandle is a real receipt handle, and what the model knows of it.
type modelHandle struct {
	queue.Delivery
	message *modelMessage
	dead    bool
}

func (m *model) judge(h modelHandle) (present, usable bool) {
	present = slices.Contains(m.messages, h.message) && h.message.dead == h.dead
	return present, present && (!m.fifo || h.message.count == h.ReceiveCount && h.message.visibleAt > m.now)
}

func (m *model) list(dead bool) (listed []string) {
	for _, x := range m.messages {
		phase := queue.Visible
		if x.visibleAt > m.now {
			phase = map[bool]queue.Phase{false: queue.Delayed, true: queue.InFlight}[x.received]
		}
		if x.dead == dead {
			listed = append(listed, fmt.Sprintln(x.body, x.group, phase, x.count))
		}
	}
	return listed
}

// machine does each of rapid's actions to the model and to the real queues.
type machine struct {
	model   model
	queues  map[bool]named // by whether it is the dead-letter queue
	handles []modelHandle
}

var timeouts = rapid.SampledFrom([]time.Duration{0, 0, time.Second, 30 * time.Second})

func (m *machine) Send(t *rapid.T) {
	for range rapid.IntRange(1, 4).Draw(t, "messages") {
		message, delay := queue.Message{Body: fmt.Sprint("message ", m.model.tick())}, time.Duration(0)
		if m.model.fifo {
			message.GroupID = fmt.Sprint(rapid.IntRange(1, 3).Draw(t, "group"))
			message.DeduplicationID = fmt.Sprint(rapid.IntRange(1, 40).Draw(t, "id"))
		} else {
			delay = timeouts.Draw(t, "delay")
			message.Delay = &delay
		}
		must(m.queues[false].queue().Send(ctx, message))
		m.model.send(message.Body, message.GroupID, message.DeduplicationID, delay)
	}
}

func (m *machine) Receive(t *rapid.T)            { m.receive(t, false) }
func (m *machine) ReceiveDeadLetters(t *rapid.T) { m.receive(t, true) }

func (m *machine) receive(t *rapid.T, dead bool) {
	for range rapid.IntRange(1, 3).Draw(t, "receives") {
		n, timeout := rapid.IntRange(1, 10).Draw(t, "max"), timeouts.Draw(t, "timeout")
		got := must(m.queues[dead].queue().Receive(ctx, queue.ReceiveOptions{Max: n, VisibilityTimeout: &timeout}))
		want := m.model.receive(dead, n, timeout)
		if !slices.EqualFunc(got, want, func(d queue.Delivery, x *modelMessage) bool { return d.Body == x.body && d.ReceiveCount == x.count }) {
			t.Fatalf("received %q, and the model %d of %q", bodies(got), len(want), m.model.list(dead))
		}
		for i, d := range got {
			m.handles = append(m.handles, modelHandle{d, want[i], dead})
		}
	}
}

func (m *machine) handle(t *rapid.T) modelHandle {
	if len(m.handles) == 0 {
		t.Skip("nothing has been received")
	}
	return m.handles[len(m.handles)-1-rapid.IntRange(0, len(m.handles)-1).Draw(t, "age")]
}

func (m *machine) Delete(t *rapid.T) {
	h := m.handle(t)
	present, usable := m.model.judge(h)
	if err := m.queues[h.dead].delete(h.Delivery); (err != nil) != (present && !usable) {
		t.Fatalf("deleting %s: %v", h.Body, err)
	}
	m.model.remove(func(x *modelMessage) bool { return usable && x == h.message })
}

func (m *machine) ChangeVisibility(t *rapid.T) {
	h, timeout := m.handle(t), timeouts.Draw(t, "timeout")
	_, usable := m.model.judge(h)
	if err := m.queues[h.dead].hide(h.Delivery, timeout); (err == nil) != usable {
		t.Fatalf("hiding %s: %v", h.Body, err)
	}
	if usable {
		h.message.visibleAt, h.message.turn = m.model.now+timeout, m.model.tick()
	}
}

func (m *machine) Advance(t *rapid.T) {
	d := rapid.SampledFrom([]time.Duration{time.Second, 29 * time.Second, 30 * time.Second, 5 * time.Minute}).Draw(t, "step")
	m.queues[false].clock.Advance(d)
	m.model.advance(d)
}

// Disrupt restarts or purges, more rarely than the other actions happen.
func (m *machine) Disrupt(t *rapid.T) {
	switch q := m.queues[false]; rapid.SampledFrom([]string{"", "", "restart", "restart", "", "purge"}).Draw(t, "how") {
	case "restart":
		q.restart()
	case "purge":
		q.ok(q.queue().Purge(ctx))
		m.model.remove(func(x *modelMessage) bool { return !x.dead })
		clear(m.model.sentAt)
	}
}

func (m *machine) Check(t *rapid.T) {
	for dead, q := range m.queues {
		found, _, err := q.queue().Peek(queue.PeekOptions{Max: 1000})
		q.ok(err)
		var got []string
		phases := map[queue.Phase]int{}
		for _, p := range found {
			got = append(got, fmt.Sprintln(p.Body, p.GroupID, p.Phase, p.ReceiveCount))
			phases[p.Phase]++
		}
		if want := m.model.list(dead); !slices.Equal(got, want) {
			t.Fatalf("%s has %q, and the model %q", q.name, got, want)
		}
		q.wantCounts(queue.Counts{Visible: phases[queue.Visible], InFlight: phases[queue.InFlight], Delayed: phases[queue.Delayed]})
	}
}

func TestQueuesAgreeWithANaiveModelAcrossRestarts(t *testing.T) {
	for kind, suffix := range map[string]string{"standard": "", "FIFO": ".fifo"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			tempDir := t.TempDir
			rapid.Check(t, func(t *rapid.T) {
				// The cache holds about three bodies, so most are read back from SQLite.
				w := newWorld(t, tempDir(), queue.Options{BodyCache: 1600})
				retention := attributes{"MessageRetentionPeriod": fmt.Sprint(modelRetention.Seconds())}
				dlq, q := w.create("dlq"+suffix, retention), w.create("q"+suffix, retention)
				w.ok(q.queue().SetAttributes(ctx, dlq.redrive(modelMaxReceives)))
				t.Repeat(rapid.StateMachineActions(&machine{
					model:  model{fifo: suffix != "", sentAt: map[string]time.Duration{}},
					queues: map[bool]named{false: q, true: dlq},
				}))
			})
		})
	}
}
