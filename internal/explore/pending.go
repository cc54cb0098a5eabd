package explore

import (
	"context"
	"slices"
	"time"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/runtime"
)

// The server's own mappings stay paused, since they run batches side by side in an order that
// nobody chooses. A trial receives from the real queues instead, one delivery at a time, and an
// [eventsource.Machine] decides what to filter, invoke and delete.

type mapping struct {
	eventsource.Mapping
	queue *queue.Queue
}

func (m *mapping) actor(ctx context.Context) context.Context {
	return journal.WithActor(ctx, journal.Actor{Function: m.FunctionName, Mapping: m.UUID})
}

// visibility is never zero, or a pending message would be received again and again.
func (m *mapping) visibility() time.Duration {
	return max(time.Second, m.queue.Settings().VisibilityTimeout)
}

func (t *Trial) mappings() (enabled []*mapping) {
	for _, m := range t.server.Mappings().List() {
		if q, err := t.server.Queues().Find(m.Queue); err == nil && !m.Disabled {
			enabled = append(enabled, &mapping{m, q})
		}
	}
	return enabled
}

// received is messages that must be delivered together: one of a standard queue, all that
// one receive took from a FIFO queue, or an asynchronous event.
type received struct {
	messages []*message
	event    *runtime.HeldEvent // nil if they come from a queue

	from    *mapping // nil for an event
	records []queue.Delivery
	at      time.Time
}

func (r *received) function() string {
	if r.event != nil {
		return r.event.Request.Function
	}
	return r.from.Function
}

func (r *received) handles() (handles []string) {
	for _, d := range r.records {
		handles = append(handles, d.ReceiptHandle)
	}
	return handles
}

// pendingVisibility keeps messages hidden while they wait for their turn.
const pendingVisibility = 6 * time.Hour

// receive makes every visible message pending, and every event that is due.
func (t *Trial) receive(ctx context.Context, mappings []*mapping) error {
	t.receiveEvents()
	for _, m := range mappings {
		size := 1
		if t.schedule.batched && m.queue.Settings().FIFO {
			size = m.BatchSize
		}
		for {
			records, err := m.queue.Receive(m.actor(ctx), queue.ReceiveOptions{Max: size, Wait: new(time.Duration), VisibilityTimeout: new(m.visibility())})
			if err != nil {
				return err
			}
			if len(records) == 0 {
				break
			}
			r := &received{from: m, records: records, at: t.server.Clock().Now()}
			m.queue.Extend(r.handles(), pendingVisibility)
			t.addPending(r)
		}
	}
	return nil
}

func (t *Trial) addPending(r *received) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, record := range r.records {
		m := t.byID[record.ID]
		if m.name == "" {
			m.name = t.unique("x" + t.fingerprint(m.queue, record.Body))
			t.byName[m.name] = m
		}
		if r.from.queue.Settings().FIFO {
			m.group = record.GroupID
		}
		r.messages = append(r.messages, m)
	}
	t.pending = append(t.pending, r)
}

// take removes and returns the pending message that has a name, or returns nil.
func (t *Trial) take(name string) *received {
	t.mu.Lock()
	i := slices.IndexFunc(t.pending, func(r *received) bool { return r.messages[0].name == name })
	if i < 0 {
		t.mu.Unlock()
		return nil
	}
	r := t.pending[i]
	t.pending = slices.Delete(t.pending, i, i+1)
	t.mu.Unlock()
	if r.from != nil {
		r.from.queue.Extend(r.handles(), t.server.Clock().Now().Sub(r.at)-pendingVisibility)
	}
	return r
}

// nextBatch takes the pending messages that are to be delivered next.
func (t *Trial) nextBatch() *received {
	var batch *received
	for _, name := range t.chooseBatch() {
		r := t.take(name)
		if batch == nil {
			batch = r
		} else {
			batch.messages, batch.records = append(batch.messages, r.messages...), append(batch.records, r.records...)
		}
	}
	return batch
}

func (t *Trial) chooseBatch() (names []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.pending) == 0 {
		return nil
	}
	byName := make(map[string]*received, len(t.pending))
	for _, r := range t.pending {
		byName[r.messages[0].name] = r
	}
	for _, batch := range t.schedule.order {
		for _, name := range batch {
			if r := byName[name]; r != nil && len(r.messages[0].deliveries) == 0 && (names == nil || r.from == byName[names[0]].from) {
				names = append(names, name)
			}
		}
		if names != nil {
			return names
		}
	}
	first := t.pending[0]
	for _, m := range t.schedule.moves { // The later of two messages may be the one that starts first.
		if m.kind == overlap && m.other == first.messages[0].name && byName[m.message()] != nil && !t.applied[m.key()] {
			return []string{m.message()}
		}
	}
	if !t.schedule.batched || first.from == nil || first.from.queue.Settings().FIFO || t.habits.poison[first.messages[0].name] {
		return []string{first.messages[0].name}
	}
	for _, r := range t.pending {
		if r.from == first.from && !t.habits.poison[r.messages[0].name] && len(names) < first.from.BatchSize {
			names = append(names, r.messages[0].name)
		}
	}
	return names
}
