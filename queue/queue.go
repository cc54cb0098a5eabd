package queue

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/base/expiring"
	"github.com/sluice/sluice/internal/base/heap"
	"github.com/sluice/sluice/internal/base/serial"
	"github.com/sluice/sluice/journal"
)

// Queue is one standard or FIFO queue. It is safe for concurrent use. Once it
// is deleted its methods fail, even if another queue takes its name.
//
// The context given to a method says who is calling: see [journal.WithActor].
type Queue struct {
	service  *Service
	id       ID
	arn      string
	key      uint64 // distinguishes it from an earlier queue of the same name
	fifo     bool
	settings atomic.Pointer[Settings]

	// The rest is guarded by service.mu.
	tags                            map[string]string
	createdAt, modifiedAt, purgedAt int64
	deleted, touched, unsaved       bool
	sends                           uint64
	policyFromAPI                   bool          // the policy was set by a call, not by Put
	declaredRetention               time.Duration // what Put asked for, if it kept a longer one

	messages serial.Map[*message] // by Sequence
	all      chain
	hidden   heap.Heap[*message] // delayed and in flight, by VisibleAt
	ages     heap.Heap[*message] // all, by when their retention began
	counts   [phases]int
	givenUp  []*message

	groups         map[string]*group
	ready          heap.Heap[*group] // those that can deliver, in the order they will
	noisy          heap.Heap[*group] // by when they count as quiet again
	work           workload
	groupsInFlight int

	deduplications expiring.Map[deduplicationKey, *deduplication]
	attempts       expiring.Map[string, []attempted]
	calls          map[string]callRate // by action, for Strict

	watchers []*watcher
	alarm    *clock.Timer // wakes the watchers
	alarmAt  int64
	outside  outsideConsumers

	tasks     []*MoveTask // oldest first; only the last can be running
	moveTimer *clock.Timer
}

func (s *Service) newQueue(id ID, key uint64, settings *Settings) *Queue {
	q := &Queue{service: s, key: key, fifo: settings.FIFO, groups: map[string]*group{}}
	q.id, q.arn = s.resolve(id)
	q.settings.Store(settings)
	q.alarm = s.clock.NewTimer(q.onAlarm)
	q.moveTimer = s.clock.NewTimer(q.moveDue)
	return q
}

// ID returns the queue's region, account and name.
func (q *Queue) ID() ID { return q.id }

// Name returns the queue's name.
func (q *Queue) Name() string { return q.id.Name }

// ARN returns the queue's ARN.
func (q *Queue) ARN() string { return q.arn }

// Purge is PurgeQueue. It drops every message, and a FIFO queue's memory of
// deduplication ids.
func (q *Queue) Purge(ctx context.Context) error {
	return q.do(ctx, func() error {
		if q.service.coolingDown(q.purgedAt) {
			return awserr.New(PurgeQueueInProgress,
				"Only one PurgeQueue operation on %s is allowed every 60 seconds.", q.id.Name)
		}
		q.purgedAt = q.service.op.now
		q.dropAll("")
		return nil
	})
}

// Destroy is DeleteQueue. Long polls on the queue end at once.
func (q *Queue) Destroy(ctx context.Context) error {
	s := q.service
	return q.do(ctx, func() error {
		q.dropAll(journal.QueueDeleted)
		q.deleted = true
		q.moveTimer.Stop()
		delete(s.queues, q.arn)
		s.sorted = nil
		if s.options.Strict {
			s.deletedAt.Expire(s.op.now, func(int64) {})
			s.deletedAt.Put(q.arn, s.op.now, s.op.now+coolDown)
		}
		q.save()
		return nil
	})
}

func (q *Queue) dropAll(reason journal.Reason) {
	q.record(journal.Event{Kind: journal.Purged, Reason: reason, Count: countsOf(q.counts).Total()})
	for q.all.newest != nil { // the newest are the cheapest to take out of the heaps
		q.drop(q.all.newest)
	}
	q.forgetDeduplications(forever)
}

// Stats is a queue's state in numbers.
type Stats struct {
	Counts
	// Quiet leaves out the messages of noisy groups.
	Quiet Counts
	// OldestAge is ApproximateAgeOfOldestMessage.
	OldestAge time.Duration
	// GroupsInFlight have a message in flight.
	GroupsInFlight int
	// NoisyGroups are the tenants that a standard queue now serves last.
	NoisyGroups int
}

// Counts are a number of messages by their phase.
type Counts struct {
	Visible  int `json:"visible"`
	InFlight int `json:"in_flight"`
	Delayed  int `json:"delayed"`
}

// Total returns the number of messages in any phase.
func (c Counts) Total() int { return c.Visible + c.InFlight + c.Delayed }

func countsOf(n [phases]int) Counts { return Counts{n[visible], n[inFlight], n[delayed]} }

// Stats returns the queue's numbers, which unlike AWS's are exact.
func (q *Queue) Stats() (stats Stats) {
	q.view(func() {
		quiet := q.counts
		for g := range q.noisy.All() {
			for phase, n := range g.counts {
				quiet[phase] -= n
			}
		}
		stats = Stats{countsOf(q.counts), countsOf(quiet), q.oldestAge(), q.groupsInFlight, q.noisy.Len()}
	})
	return stats
}

// oldestAge skips a standard queue's poison messages, as AWS's metric does. It skips
// at most 1,000, to stay cheap.
func (q *Queue) oldestAge() time.Duration {
	m := q.all.oldest
	for skipped := 0; m != nil && skipped < 1000 && q.sentToBack(m) && m.ReceivedAt != 0; skipped++ {
		m = m.links[inQueue].newer
	}
	if m == nil {
		return 0
	}
	return time.Duration(q.service.op.now - m.ArrivedAt)
}
