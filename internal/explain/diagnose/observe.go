package diagnose

import (
	"maps"
	"strings"
	"time"

	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/journal"
)

// Observe takes the next event. Give it to [journal.Journal.Subscribe].
func (x *Examiner) Observe(e journal.Event) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.sources == nil {
		x.sources, x.consumers, x.calls = map[string]*source{}, map[subjectID]*consumer{}, map[call]bool{}
		x.refused, x.late, x.writes = map[string]*refusedCalls{}, map[string]*lateCalls{}, map[string][]*journal.Call{}
	}
	switch e.Kind {
	case journal.Sent:
		s := x.source(e.Queue)
		s.local, s.deletion = true, 0
	case journal.Received:
		c := x.consumer(&e)
		c.source.evictRemote()
		c.received(&e)
	case journal.InvocationStarted:
		x.consumer(&e).started(&e)
	case journal.InvocationEnded:
		x.consumer(&e).ended(&e, x.refused[e.Function])
		if e.Mapping == "" {
			delete(x.writes, e.RequestID)
		}
	case journal.BatchAnswered:
		c := x.consumer(&e)
		c.compareWrites(&e, x.takeWrites(e.RequestID))
		c.answered(&e)
	case journal.InvocationOverran:
		c := x.consumer(&e)
		c.overrun = max(c.overrun, e.Duration)
	case journal.Throttled:
		if e.Reason != journal.Fault {
			x.consumer(&e).throttles++
		}
	case journal.RecursionStopped:
		c := x.consumer(&e)
		c.loops, c.loopDepth = c.loops+1, e.Count
		for i := range e.Messages {
			c.looped.addOnce(e.Messages[i].ID)
		}
	case journal.Called:
		x.calls[call{e.Function, e.Detail, e.Target}] = true
	case journal.CallMade:
		x.noteWrite(&e)
		x.noteLateCall(&e)
	case journal.CallRefused:
		x.noteLateCall(&e)
		x.noteRefusedCall(&e)
	case journal.DeliveryDenied:
		x.source(e.Queue).deny(&e)
	case journal.Deduplicated:
		s := x.source(e.Queue)
		for i := range e.Messages {
			s.deduplicatedSends++
			s.deduplicated.addOnce(e.Messages[i].ID)
		}
	case journal.Restarted:
		x.restarted()
	case journal.Purged:
		x.source(e.Queue).purged()
		if e.Reason == journal.QueueDeleted {
			x.deleted(x.source(e.Queue))
		}
	case journal.VisibilityChanged, journal.Deleted, journal.DeleteMissed, journal.DeadLettered, journal.Redriven,
		journal.Discarded, journal.RetentionExpired, journal.GivenUp, journal.Filtered, journal.BatchAbandoned, journal.Damaged:
		s := x.source(e.Queue)
		for i := range e.Messages {
			s.apply(&e, &e.Messages[i])
		}
	}
}

func (x *Examiner) source(queueARN string) *source {
	if x.latest != nil && x.latest.queue == queueARN {
		return x.latest.source
	}
	s := x.sources[queueARN]
	if s == nil {
		s = &source{fifo: strings.HasSuffix(queueARN, ".fifo"), messages: map[string]*message{}, departed: map[string]*message{}}
		s.denials = map[string]*denial{}
		x.sources[queueARN] = s
	}
	return s
}

func (x *Examiner) consumer(e *journal.Event) *consumer {
	id := subjectID{e.Queue, e.Function, e.Mapping}
	if x.latest == nil || x.latest.subjectID != id {
		if x.consumers[id] == nil {
			x.consumers[id] = &consumer{subjectID: id, source: x.source(e.Queue), returned: map[string]endedRun{}}
		}
		x.latest = x.consumers[id]
	}
	return x.latest
}

// message returns what is known of a message, and starts tracking it if it is new.
func (c *consumer) message(id string) *message {
	m := c.source.messages[id]
	if m == nil {
		m = &message{id: id, consumer: c}
		c.source.messages[id] = m
	} else if c.mapping != "" { // a mapping replaces a client that only read the message
		m.consumer = c
	}
	return m
}

func (c *consumer) received(e *journal.Event) {
	var ahead *message
	for i := range e.Messages {
		ref := &e.Messages[i]
		m := c.message(ref.ID)
		if m.receiveCount > 0 {
			c.redelivered(m, e)
		}
		m.ahead = nil
		if c.source.fifo && i > 0 && e.Messages[i-1].Group == ref.Group {
			m.ahead = ahead
		}
		ahead = m
		m.receives, m.shortened = m.receives+1, false
		m.receiveCount, m.receivedAt, m.visibleAt = ref.ReceiveCount, e.Time.UnixNano(), ref.VisibleAt.UnixNano()
		m.strayCopy = e.Detail == string(fault.Duplicate)
		if !m.strayCopy {
			m.visibility = time.Duration(m.visibleAt - m.receivedAt)
			c.visibility = m.visibility
		}
		if c.mapping != "" && e.Detail != string(fault.AbandonedPoll) {
			m.openReceives++
		}
	}
}

func (c *consumer) redelivered(m *message, e *journal.Event) {
	m.noteOvertaking()
	if !m.strayCopy && e.Time.UnixNano() >= m.visibleAt {
		m.redelivery = redelivery{m.visibility, since(m.receivedAt, e), m.shortened}
		return
	}
	m.unexplained++
	if c.mapping == "" {
		m.extraReceives++
	}
}

// apply updates one message for an event that any client may have caused.
func (s *source) apply(e *journal.Event, ref *journal.Message) {
	m := s.messages[ref.ID]
	if e.Kind == journal.RetentionExpired && (m == nil || !m.succeeded) {
		s.expired.add(ref.ID, 1)
		if ref.ReceiveCount == 0 {
			s.expiredUnreceived++
		}
	}
	if e.Kind == journal.Damaged && (m == nil || !m.succeeded) {
		s.damaged.add(ref.ID, 1)
		s.damage = e.Detail
	}
	if m == nil {
		if m = s.departed[ref.ID]; m != nil && e.Kind == journal.DeleteMissed && m.movedOnFrom(ref) {
			m.noteStale(e, ref)
		}
		return
	}
	switch e.Kind {
	case journal.VisibilityChanged:
		m.shortened = e.Mapping == "" && ref.VisibleAt.UnixNano() < m.receivedAt+int64(m.visibility)
		m.visibleAt = ref.VisibleAt.UnixNano()
		if ref.VisibleAt.After(e.Time) { // otherwise the call released the message
			m.consumer.heartbeats++
		}
		if e.Reason != "" {
			m.noteStale(e, ref)
		}
	case journal.Deleted:
		m.deleted(e, ref)
	case journal.DeleteMissed:
		m.deleteMissed(e, ref)
	case journal.DeadLettered:
		m.noteOvertaking()
		m.gone, m.deadLettered = true, true
	case journal.GivenUp:
		m.givenUp = true
	case journal.Filtered:
		m.openReceives, m.filtered = m.openReceives-1, true
		m.consumer.filtered.add(m.id, 1)
	case journal.BatchAbandoned:
		m.openReceives, m.abandoned = m.openReceives-1, m.abandoned+1
	default:
		m.gone = true
	}
	s.retire(m)
}

func (s *source) purged() {
	for _, m := range s.messages {
		m.gone = true
		s.retire(m)
	}
}

// restarted forgets the runs that were in progress when sluice stopped.
func (x *Examiner) restarted() {
	for _, s := range x.sources {
		for _, m := range s.messages {
			m.openReceives = 0
			m.runs.Restart()
			s.retire(m)
		}
	}
	for _, c := range x.consumers {
		clear(c.returned)
	}
	for _, calls := range x.refused {
		calls.noSuccessSince = false // this sluice may have --forward
	}
}

// A test may delete its queue before anyone asks about it, so at least this many
// deleted queues are remembered.
const deletedKept = 1000

func (x *Examiner) deleted(s *source) {
	x.deletions++
	s.deletion = x.deletions
	// A Go map never shrinks, so these are replaced.
	s.messages, s.departed = maps.Collect(maps.All(s.messages)), map[string]*message{}
	if x.deletions%deletedKept != 0 {
		return
	}
	old := func(s *source) bool { return s.deletion > 0 && s.deletion <= x.deletions-deletedKept }
	maps.DeleteFunc(x.sources, func(_ string, s *source) bool { return old(s) })
	maps.DeleteFunc(x.consumers, func(_ subjectID, c *consumer) bool { return old(c.source) })
	x.latest = nil
}

// This many messages of a remote queue are remembered.
const remoteKept = 50_000

// evictRemote forgets idle messages of a remote queue. They may have gone to its
// dead-letter queue or to another worker, which sluice cannot see.
func (s *source) evictRemote() {
	if s.local || len(s.messages) < s.afterEviction+remoteKept {
		return
	}
	for _, m := range s.messages {
		if m.openReceives <= 0 && m.runs.Running == 0 {
			m.gone = true
			s.retire(m)
		}
	}
	s.afterEviction = len(s.messages)
}

// Late deletes are recognised for this many messages that have left their queue.
const departedKept = 1000

// retire classifies and forgets a message if nothing more can happen to it.
func (s *source) retire(m *message) {
	// For a remote queue, the journal may have only the invocations.
	elsewhere := m.receives == 0 && m.succeeded
	if !m.gone && !elsewhere || m.openReceives > 0 || m.runs.Running > 0 {
		return
	}
	delete(s.messages, m.id)
	m.consumer.outcomes.classify(m)
	if m.consumer.mapping == "" && (m.receives > 1 || m.deadLettered) {
		if len(s.departed) >= departedKept {
			clear(s.departed)
		}
		s.departed[m.id] = m
	}
}
