package queue

import (
	"math"
	"time"

	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/internal/base/heap"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/store/storage"
)

// This file keeps each message in the indexes for its phase, and chooses the next
// one to deliver. Its callers hold Service.mu.

const forever = math.MaxInt64

func toTime(nanos int64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos)
}

type phase uint8

const (
	visible phase = iota
	inFlight
	delayed
	phases
)

// state is all that is stored of a message, except its content.
type state struct {
	Key              uint64  `cbor:"1,keyasint"` // identifies its rows, and never changes
	Queue            uint64  `cbor:"2,keyasint"`
	ID               string  `cbor:"3,keyasint"`
	Sequence         uint64  `cbor:"4,keyasint"` // orders arrivals in this queue
	Order            uint64  `cbor:"5,keyasint"` // orders messages with the same VisibleAt
	SentAt           int64   `cbor:"7,keyasint"`
	ArrivedAt        int64   `cbor:"8,keyasint"`
	VisibleAt        int64   `cbor:"9,keyasint"`
	FirstReceivedAt  int64   `cbor:"10,keyasint,omitempty"`
	ReceivedAt       int64   `cbor:"11,keyasint,omitempty"` // its last receive from this queue
	ReceiveCount     int     `cbor:"12,keyasint,omitempty"`
	Group            string  `cbor:"13,keyasint,omitempty"`
	DeadLetterSource *string `cbor:"14,keyasint,omitempty"`
	Size             int32   `cbor:"6,keyasint"`
	Phase            phase   `cbor:"15,keyasint,omitempty"`
	Damaged          bool    `cbor:"16,keyasint,omitempty"` // it is set aside, and in no queue
}

// message is kept for all of a backlog. Its fields are sized and ordered to fit in 192 bytes.
type message struct {
	state
	content                       *content // nil while it is only in the store
	group                         *group
	links                         [chains]link
	inAvailable, inHidden, inAges heap.Slot
	givenUp                       bool
	missedByPoll                  bool // the empty-poll fault has struck this receive
	receivedOutside               bool // its last receive was an outside consumer's, since this start
}

// deadLetterSource returns the ARN of the queue that the message was moved from, or "".
func (m *message) deadLetterSource() string {
	if m.DeadLetterSource == nil {
		return ""
	}
	return *m.DeadLetterSource
}

func (m *message) ref() journal.Message {
	return journal.Message{ID: m.ID, ReceiveCount: m.ReceiveCount, Group: m.Group}
}

func (m *message) refWithDeadline() journal.Message {
	ref := m.ref()
	ref.VisibleAt = toTime(m.VisibleAt)
	return ref
}

// group is a FIFO message group or, on a standard queue, a tenant. Messages
// with no group id share one.
type group struct {
	id               string
	all              chain               // FIFO: every message, so that one in flight blocks those behind it
	available        heap.Heap[*message] // standard: those that can be delivered
	counts           [phases]int
	work             workload
	inReady, inNoisy heap.Slot
}

// message returns the message with a Sequence, or nil.
func (q *Queue) message(sequence uint64) *message {
	m, _ := q.messages.Get(sequence)
	return m
}

// insert adds a message, which must have the highest Sequence so far.
func (q *Queue) insert(m *message) {
	if m.group = q.groups[m.Group]; m.group == nil {
		m.group = &group{id: m.Group}
		q.groups[m.Group] = m.group
	}
	q.messages.Put(m.Sequence, m)
	q.all.push(m, inQueue)
	if q.fifo {
		m.group.all.push(m, inGroup)
	}
	// In a dead-letter queue, only a FIFO message's retention starts afresh.
	retainedSince := m.SentAt
	if q.fifo {
		retainedSince = m.ArrivedAt
	}
	q.ages.Set(&m.inAges, heap.Key{Major: retainedSince, Minor: m.Sequence}, m)
	q.count(m, +1)
	q.reindex(m)
}

// unlink takes a message out of the queue, but not out of the store.
func (q *Queue) unlink(m *message) {
	q.messages.Delete(m.Sequence)
	g := m.group
	q.all.remove(m, inQueue)
	if q.fifo {
		g.all.remove(m, inGroup)
	}
	q.ages.Remove(&m.inAges)
	q.hidden.Remove(&m.inHidden)
	g.available.Remove(&m.inAvailable)
	m.givenUp = false
	q.count(m, -1)
	if g.counts == [phases]int{} {
		delete(q.groups, g.id)
		q.noisy.Remove(&g.inNoisy)
	}
	q.rankGroup(g)
}

// drop removes a message for good.
func (q *Queue) drop(m *message) {
	q.unlink(m)
	s := q.service
	s.releaseID(m.ID)
	if m.content != nil {
		s.cached -= m.cacheCost()
	}
	s.write(storage.Row{Kind: storage.Messages, Key: m.Key})
	s.write(storage.Row{Kind: storage.Contents, Key: m.Key})
}

// hide puts a message in flight until a time.
func (q *Queue) hide(m *message, until int64) {
	m.VisibleAt, m.Order = until, q.service.next()
	q.setPhase(m, inFlight)
}

func (q *Queue) setPhase(m *message, to phase) {
	if m.Phase != to {
		q.count(m, -1)
		m.Phase = to
		q.count(m, +1)
	}
	q.reindex(m)
	q.service.write(storage.Row{Kind: storage.Messages, Key: m.Key, Value: &m.state})
}

func (q *Queue) count(m *message, n int) {
	g := m.group
	q.counts[m.Phase] += n
	g.counts[m.Phase] += n
	if m.Phase != inFlight {
		return
	}
	if m.receivedOutside {
		q.outside.inFlight += n
	}
	if g.counts[inFlight] == max(n, 0) { // The group's first message went in flight, or its last came back.
		q.groupsInFlight += n
	}
	if !q.fifo {
		q.checkNoisy(m, n < 0)
	}
}

// reindex puts a message in the heaps that its phase calls for, and removes it from the others.
func (q *Queue) reindex(m *message) {
	if m.Phase == visible {
		q.hidden.Remove(&m.inHidden)
	} else {
		q.hidden.Set(&m.inHidden, heap.Key{Major: m.VisibleAt, Minor: m.Order}, m)
	}
	if !q.fifo && m.deliverable() {
		m.group.available.Set(&m.inAvailable, heap.Key{Minor: q.position(m)}, m)
	} else {
		m.group.available.Remove(&m.inAvailable)
	}
	q.rankGroup(m.group)
}

// position is a standard message's place among the available ones: the order of arrival, even after
// its visibility has timed out.
func (q *Queue) position(m *message) uint64 {
	faults := q.service.options.Faults
	switch {
	case q.sentToBack(m):
		return m.Order
	case faults.Strikes(fault.Reorder, m.ID, m.ReceiveCount+1):
		return m.Sequence + 2 + uint64(2*MaxBatch*faults.Roll(fault.Reorder, m.ID, 0))
	}
	return m.Sequence
}

// sentToBack applies the rule that a standard queue moves a message to the back once it has been received three times.
func (q *Queue) sentToBack(m *message) bool { return !q.fifo && m.ReceiveCount >= 3 }

func (m *message) deliverable() bool { return m != nil && m.Phase == visible && !m.givenUp }

// head returns the message that the group would deliver next, if any.
func (g *group) head() *message {
	if g.all.oldest.deliverable() {
		return g.all.oldest
	}
	m, _, _ := g.available.First()
	return m
}

// rankGroup gives a group its place among those that can deliver.
func (q *Queue) rankGroup(g *group) {
	m := g.head()
	if m == nil {
		q.ready.Remove(&g.inReady)
		return
	}
	_, key, _ := g.available.First()
	if q.fifo {
		// AWS promises no order among groups. This one fits what it is seen to
		// do: a group that timed out goes behind those that were waiting.
		key = heap.Key{Major: m.VisibleAt, Minor: m.Order}
	} else if g.inNoisy.Held() {
		key.Major = 1 + int64(g.counts[inFlight])
	}
	q.ready.Set(&g.inReady, key, g)
}

// next returns the message that the queue would deliver next, if any.
func (q *Queue) next() *message {
	if g, _, ok := q.ready.First(); ok {
		return g.head()
	}
	return nil
}

func (q *Queue) nextExpiry() (*message, int64) {
	m, key, ok := q.ages.First()
	if !ok {
		return nil, forever
	}
	return m, key.Major + int64(q.Settings().Retention)
}

func (q *Queue) nextReturn() (*message, int64) {
	if m, key, ok := q.hidden.First(); ok {
		return m, key.Major
	}
	return nil, forever
}

// catchUp applies the deadlines that have passed, once in each operation. It marks
// the queue, so that its watchers are checked when the operation ends.
func (q *Queue) catchUp() {
	if op := &q.service.op; !q.touched {
		q.touched, op.touched = true, append(op.touched, q)
		q.applyDeadlines()
	}
}

func (q *Queue) applyDeadlines() {
	now := q.service.op.now
	for {
		expiring, expiresAt := q.nextExpiry()
		returning, returnsAt := q.nextReturn()
		if min(expiresAt, returnsAt) > now {
			break
		}
		if expiresAt <= returnsAt {
			// Lowering the retention period cannot drop a message in the past.
			at := toTime(max(expiresAt, q.modifiedAt, expiring.ArrivedAt))
			q.record(journal.Event{Kind: journal.RetentionExpired, Time: at}, expiring.ref())
			q.drop(expiring)
			continue
		}
		if returning.Phase == inFlight {
			q.record(journal.Event{Kind: journal.VisibilityExpired, Time: toTime(returnsAt)}, returning.ref())
		}
		q.setPhase(returning, visible)
	}
	q.forgetDeduplications(now)
	q.attempts.Expire(now, func([]attempted) {})
	q.expireNoisy(now)
}
