// Package eventsource is Lambda's SQS event source mapping: it polls a queue,
// filters, batches, invokes a function, deletes what succeeded, and scales.
//
// Most users need only [Config], which package sluice calls Mapping, and
// [Service.Update] and [Service.List]. The rest is for those who drive a Machine,
// or supply a [Source] or an [Invoker].
//
// The decisions are made by a [Machine], which has no goroutines and does no
// I/O. A [Service] drives one for each mapping with goroutines; a simulation
// can drive the same Machine in a single loop.
//
// A mapping does nothing with a failed message. The message comes back only through its
// visibility timeout, and reaches a dead-letter queue only through the queue's
// redrive policy.
package eventsource

import (
	"slices"
	"time"

	"github.com/sluice/sluice/internal/base/heap"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/internal/base/pattern"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
)

// Machine is one mapping's state. Each method takes an event and its time. After
// each, the driver performs [Machine.Actions], watches the queue for as long as
// [Machine.Wants] says, and calls [Machine.Tick] at [Machine.WakeAt].
type Machine struct {
	config  Config
	filters *pattern.Set
	scaler  scaler
	reports bool // under ReportIfPresent, the function has replied with batchItemFailures

	receiving int    // receives under way
	overlap   int    // how many may be, beside the first
	open      *Batch // one batch fills at a time
	closesAt  time.Time
	closed    []*Batch          // waiting for a slot, after an overflow or a back-off
	running   int               // slots in use: being invoked, held or deleted
	held      heap.Heap[*Batch] // throttled, by when to look at them again
	actions   []Action
}

// Batch is the records of one invocation.
type Batch struct {
	Records []Record

	messages  []journal.Message
	size      int       // of its event, in bytes
	behind    []Record  // FIFO records that did not fit, and must wait for this batch
	reporting Reporting // the setting when it was invoked
	throttles int
	expiresAt time.Time // when a throttled batch is given up
	inHeld    heap.Slot
}

// Messages returns the batch as the journal names it. They must not be changed.
func (b *Batch) Messages() []journal.Message {
	if len(b.messages) != len(b.Records) {
		b.messages = make([]journal.Message, len(b.Records))
		for i := range b.Records {
			r := &b.Records[i]
			b.messages[i] = journal.Message{ID: r.ID, ReceiveCount: r.ReceiveCount, Group: r.Group}
		}
	}
	return b.messages
}

// Action is something that the driver is to do: a [Receive], an [Invoke], a
// [Delete] or a [Note].
type Action interface{ action() }

// Receive asks for up to Max messages, within Wait. It is answered by [Machine.Received].
type Receive struct {
	Max  int
	Wait time.Duration
}

// Invoke is answered by [Machine.Invoked] or [Machine.Throttled].
type Invoke struct{ Batch *Batch }

// Delete is answered by [Machine.Deleted], whether or not it worked.
type Delete struct {
	ReceiptHandles []string
	RequestID      string
	batch          *Batch // whose slot it holds; nil for filtered messages
}

// Note is for the journal, once the driver has added the mapping's names.
type Note struct{ Event journal.Event }

func (Receive) action() {}
func (Invoke) action()  {}
func (Delete) action()  {}
func (Note) action()    {}

// NewMachine returns an idle mapping, or AWS's refusal of its settings.
func NewMachine(config Config) (*Machine, error) {
	m := &Machine{}
	if err := m.Configure(time.Time{}, config); err != nil {
		return nil, err
	}
	return m, nil
}

// Configure changes the settings. A mapping that is disabled receives no more,
// runs what it has received, and lets go of throttled batches.
func (m *Machine) Configure(now time.Time, config Config) error {
	config = config.withDefaults()
	filters, err := config.compile()
	if err != nil {
		return err
	}
	m.config, m.filters = config, filters
	m.scaler.configure(&config)
	m.Tick(now)
	return nil
}

// Actions returns what is to be done, in order, and forgets it.
func (m *Machine) Actions() []Action {
	actions := m.actions
	m.actions = nil
	return actions
}

func (m *Machine) do(a Action) {
	m.actions = append(slices.Grow(m.actions, 2), a)
}

// Wants reports whether the mapping would receive, if there were messages.
func (m *Machine) Wants() bool {
	return !m.config.Disabled && m.receiving <= m.overlap && m.busy() < m.scaler.limit
}

// busy counts the slots that are taken. Once receives overlap, each takes a slot for what
// it will bring, so that the mapping never holds more than it may run.
func (m *Machine) busy() int {
	n := m.running + len(m.closed)
	if m.overlap > 0 && m.receiving > 0 {
		n += m.receiving
		if m.open != nil {
			n++
		}
	}
	return n
}

// pace allows one more receive at a time after one that found a backlog, and otherwise
// one fewer. It is for a queue that is a round trip away.
func (m *Machine) pace(backlog bool) {
	if backlog {
		m.overlap = min(m.overlap+1, m.scaler.limit)
	} else {
		m.overlap = max(m.overlap-1, 0)
	}
}

// Concurrency returns how many batches are under way, and how many may be.
func (m *Machine) Concurrency() (running, limit int) { return m.running, m.scaler.limit }

// WakeAt returns when the machine next needs a Tick, or the zero time.
func (m *Machine) WakeAt() (at time.Time) {
	consider := func(t time.Time) {
		if at.IsZero() || !t.IsZero() && t.Before(at) {
			at = t
		}
	}
	if m.open != nil {
		consider(m.closesAt)
	}
	if _, key, ok := m.held.First(); ok {
		consider(time.Unix(0, key.Major))
	}
	if m.busy() >= m.scaler.limit && !m.config.Disabled {
		consider(m.scaler.growAt)
	}
	return at
}

// Ready says that the queue may have messages.
func (m *Machine) Ready(now time.Time) {
	m.Tick(now)
	if !m.Wants() {
		return
	}
	receive := Receive{Max: m.config.BatchSize, Wait: limits.ReceiveWait.Max}
	if m.open != nil {
		receive = Receive{Max: m.config.BatchSize - len(m.open.Records), Wait: min(limits.ReceiveWait.Max, m.closesAt.Sub(now))}
	}
	receive.Max = min(receive.Max, queue.MaxBatch)
	m.receiving++
	m.do(receive)
}

// Received answers a Receive, with no records if it found none or failed.
func (m *Machine) Received(now time.Time, records []Record) {
	m.receiving--
	var filtered Batch
	for i, r := range records {
		if m.filters != nil && !m.filters.MatchRecord(r.JSON) {
			filtered.Records = append(filtered.Records, r)
		} else {
			m.add(now, r, len(records)-i)
		}
	}
	if len(filtered.Records) > 0 {
		m.note(now, journal.Event{Kind: journal.Filtered, Messages: filtered.Messages()})
		m.do(Delete{ReceiptHandles: filtered.handles(verdict{})})
	}
	m.Tick(now)
}

// add puts a record in the open batch. A new batch gets room for as many as are expected.
func (m *Machine) add(now time.Time, r Record, expected int) {
	const empty = len(eventStart) + len(eventEnd) - len(",") // the first record needs no comma
	size := len(r.JSON) + len(",")
	if m.open != nil && (m.open.size+size > maxEventSize || m.full()) {
		if r.FIFO { // In a new batch it could run at the same time as earlier records of its group.
			m.open.behind = append(m.open.behind, r)
			return
		}
		m.close()
	}
	if m.open == nil {
		m.open = &Batch{Records: make([]Record, 0, expected), size: empty}
		m.closesAt = now.Add(m.config.BatchWindow)
	}
	m.open.Records, m.open.size = append(m.open.Records, r), m.open.size+size
}

func (m *Machine) full() bool {
	return len(m.open.Records) >= m.config.BatchSize || len(m.open.behind) > 0
}

func (m *Machine) close() { m.closed, m.open = append(m.closed, m.open), nil }

// Throttled answers an Invoke that was refused for lack of concurrency. The
// batch is held, and tried again until its visibility timeout runs out.
func (m *Machine) Throttled(now time.Time, b *Batch) {
	if b.throttles == 0 {
		// The batch is held for at least one retry interval, so that a timeout of 0 cannot spin.
		first := slices.MinFunc(b.Records, func(a, b Record) int { return a.VisibleAt.Compare(b.VisibleAt) })
		b.expiresAt = now.Add(max(first.VisibleAt.Sub(now), firstThrottleRetry))
	}
	wait := min(firstThrottleRetry<<b.throttles, b.expiresAt.Sub(now))
	b.throttles++
	m.held.Set(&b.inHeld, heap.Key{Major: now.Add(wait).UnixNano()}, b)
	m.scaler.backOff(now)
	m.Tick(now)
}

// Invoked answers an Invoke with the function's result.
func (m *Machine) Invoked(now time.Time, b *Batch, result Result) {
	v := verdictOf(result, b.reporting, b.Records)
	messages := b.Messages()
	if v.reason != journal.BatchSucceeded {
		messages = slices.Clone(messages)
		for i := range messages {
			messages[i].Failed = v.failed(messages[i].ID)
		}
	}
	m.note(now, journal.Event{
		Kind: journal.BatchAnswered, Actor: journal.Actor{RequestID: result.RequestID},
		Messages: messages, Reason: v.reason, Cause: v.cause, Detail: v.detail,
	})

	// AWS does not scale down on errors when the function reports item failures.
	m.reports = m.reports || v.hasKey
	reporting := b.reporting == ReportOn || b.reporting == ReportIfPresent && m.reports
	if result.Failed && !reporting {
		m.scaler.backOff(now)
	}
	// A record behind a failed one of its group is not run. It returns to the queue too.
	b.behind = slices.DeleteFunc(b.behind, func(later Record) bool {
		return slices.ContainsFunc(b.Records, func(r Record) bool { return r.Group == later.Group && v.keeps(r.ID) })
	})
	if handles := b.handles(v); len(handles) > 0 {
		m.do(Delete{ReceiptHandles: handles, RequestID: result.RequestID, batch: b})
	} else {
		m.finish(now, b)
	}
	m.Tick(now)
}

// finish frees a batch's slot, and batches the records that waited behind it.
func (m *Machine) finish(now time.Time, b *Batch) {
	m.running--
	for _, r := range b.behind {
		m.add(now, r, len(b.behind))
	}
}

// handles returns the receipt handles of the records that a verdict does not keep.
func (b *Batch) handles(v verdict) []string {
	handles := make([]string, 0, len(b.Records))
	for i := range b.Records {
		if r := &b.Records[i]; !v.keeps(r.ID) {
			handles = append(handles, r.ReceiptHandle)
		}
	}
	return handles
}

// Deleted answers a Delete.
func (m *Machine) Deleted(now time.Time, d Delete) {
	if d.batch != nil {
		m.finish(now, d.batch)
	}
	m.Tick(now)
}

// Tick does what is due. It may be called at any time.
func (m *Machine) Tick(now time.Time) {
	m.retryHeld(now)
	if m.open != nil && (m.full() || !now.Before(m.closesAt) || m.config.Disabled) {
		m.close()
	}
	m.scaler.observe(now, m.busy())
	for len(m.closed) > 0 && m.running < m.scaler.limit {
		m.invoke(m.closed[0])
		m.closed, m.running = slices.Delete(m.closed, 0, 1), m.running+1
	}
}

func (m *Machine) invoke(b *Batch) {
	b.reporting = m.config.ReportFailures
	m.do(Invoke{b})
}

func (m *Machine) retryHeld(now time.Time) {
	for b, key, ok := m.held.First(); ok && (key.Major <= now.UnixNano() || m.config.Disabled); b, key, ok = m.held.First() {
		m.held.Remove(&b.inHeld)
		if now.Before(b.expiresAt) && !m.config.Disabled {
			m.invoke(b)
		} else {
			b.Records = append(b.Records, b.behind...)
			m.note(now, journal.Event{Kind: journal.BatchAbandoned, Messages: b.Messages(), Count: b.throttles})
			m.running--
		}
	}
}

func (m *Machine) note(now time.Time, e journal.Event) {
	e.Time = now
	m.do(Note{e})
}
