// Package queue is Amazon SQS's rules: visibility, FIFO, delay, retention,
// redrive and validation. It knows nothing of HTTP, SQL or functions.
//
// Most users need only [Service.Find], and then [Queue.Send], [Queue.Receive],
// [Queue.Delete], [Queue.Peek] and [Queue.Stats]. The rest is the remainder of SQS's
// API, and what mappings and drains need.
//
// The next message is found in memory, in O(log n). Deadlines are data: every
// operation first applies those that have passed, and a timer only wakes a waiting
// receiver. A call returns once its changes are committed to the store.
//
// Only [Queue.Receive] with a wait ever blocks. With a manual clock and no
// store, the package starts no goroutine and is deterministic.
package queue

import (
	"cmp"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/expiring"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/store/storage"
)

// Options configure a Service. Clock, Region and Account are required.
type Options struct {
	Clock   *clock.Clock
	Journal *journal.Journal
	Store   storage.RowStore // nil keeps everything in memory
	Logger  *slog.Logger     // is told of a message whose stored body is damaged

	// Region and Account are those of a queue that is named without them.
	Region, Account string
	// Strict adds AWS's rate quotas and its 60 s waits after a purge or a delete.
	Strict bool
	// Faults are injected as planned. A seed other than 0 also fixes message ids.
	Faults fault.Plan
	// BodyCache is how many bytes of message content stay in memory when there
	// is a Store. The rest is read back on receive. 0 means 32 MiB.
	BodyCache int
}

// Service is a set of queues. It is safe for concurrent use.
type Service struct {
	options Options
	clock   *clock.Clock
	journal *journal.Journal
	seed    uint64 // of message ids
	epoch   uint64 // counter at start-up, which keeps seeded ids apart across restarts

	// One lock guards every queue, since a receive on one can move a message to
	// another. Checking and hashing happen outside it.
	mu                sync.Mutex
	queues            map[string]*Queue           // by ARN
	sorted            []*Queue                    // see sortedQueues
	deletedAt         expiring.Map[string, int64] // by ARN, for Strict
	ids               map[string]bool             // of every message, or nil if no replay has needed them
	counter           uint64                      // numbers queues, messages and changes of visibility
	reserved          uint64                      // the store knows that counter may reach this
	cached            int                         // bytes of content in memory
	maxDeliveries     int                         // see GiveUpAfter
	awaitingConsumers bool                        // see AwaitConsumers
	firstExpiry       int64                       // no message expires before this
	closed            bool
	op                operation
	scratch           [3 * maxReceiptLength]byte // has room for a receipt and its handle
}

// New returns a service with the queues that the store holds.
func New(options Options) (*Service, error) {
	options.BodyCache = cmp.Or(options.BodyCache, 32<<20)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	s := &Service{
		options: options,
		clock:   options.Clock,
		journal: options.Journal,
		seed:    cmp.Or(options.Faults.Seed, rand.Uint64()),
		queues:  map[string]*Queue{},
	}
	if options.Store != nil {
		if err := s.restore(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Close stops move tasks. They carry on when the store is next opened.
func (s *Service) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, q := range s.queues {
		q.moveTimer.Stop()
	}
}

// ID names a queue. An empty Region or Account stands for the service's own.
type ID struct{ Region, Account, Name string }

func (s *Service) resolve(id ID) (ID, string) {
	id.Region, id.Account = cmp.Or(id.Region, s.options.Region), cmp.Or(id.Account, s.options.Account)
	return id, arn.ARN{Service: "sqs", Region: id.Region, Account: id.Account, Resource: id.Name}.String()
}

// Get returns the queue that id names.
func (s *Service) Get(id ID) (*Queue, error) {
	_, queueARN := s.resolve(id)
	return s.Find(queueARN)
}

// Find returns the queue with an ARN, or with a name in the service's own
// region and account.
func (s *Service) Find(nameOrARN string) (*Queue, error) {
	if !strings.HasPrefix(nameOrARN, "arn:") {
		return s.Get(ID{Name: nameOrARN})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if q := s.queues[nameOrARN]; q != nil {
		return q, nil
	}
	return nil, errNoQueue
}

// Create is CreateQueue. If the name is taken, it returns that queue, provided
// that the attributes given are the ones it has.
func (s *Service) Create(id ID, attributes, tags map[string]string) (*Queue, error) {
	return s.declare(id, attributes, tags, true, func(q *Queue) error {
		wanted, err := q.Settings().with(attributes)
		if err != nil {
			return err
		}
		has, wants := q.Settings().attributes(), wanted.attributes()
		for _, name := range slices.Sorted(maps.Keys(attributes)) {
			if has[name] != wants[name] {
				return awserr.New(QueueNameExists,
					"A queue already exists with the same name and a different value for attribute %s", name)
			}
		}
		return nil
	})
}

// declare creates a queue, or calls ifExists with the one that has the name.
func (s *Service) declare(id ID, attributes, tags map[string]string, fromAPI bool, ifExists func(*Queue) error) (*Queue, error) {
	id, queueARN := s.resolve(id)
	if err := checkTags(tags); err != nil {
		return nil, err
	}
	var q *Queue
	err := s.do(func() error {
		if q = s.queues[queueARN]; q != nil {
			q.catchUp()
			return ifExists(q)
		}
		fifo := strings.EqualFold(attributes["FifoQueue"], "true")
		if err := checkName(id.Name, fifo); err != nil {
			return err
		}
		if deletedAt, _ := s.deletedAt.Get(queueARN); s.coolingDown(deletedAt) {
			return awserr.New(QueueDeletedRecently,
				"You must wait 60 seconds after deleting a queue before you can create another with the same name.")
		}
		q = s.newQueue(id, s.next(), defaultSettings(fifo))
		if err := q.configure(q.Settings(), attributes); err != nil {
			return err
		}
		q.createdAt, q.tags = s.op.now, maps.Clone(tags)
		q.policyFromAPI = fromAPI && attributes["Policy"] != ""
		s.queues[queueARN], s.sorted = q, nil
		q.save()
		return nil
	})
	if err != nil {
		return nil, err
	}
	return q, nil
}

func checkName(name string, fifo bool) error {
	base, suffixed := strings.CutSuffix(name, ".fifo")
	switch {
	case fifo && (!suffixed || !validName(base, limits.QueueName-len(".fifo"))):
		return awserr.InvalidField("QueueName", "The name of a FIFO queue can only include alphanumeric characters, hyphens, or underscores, "+
			"must end with .fifo suffix and be 1 to 80 in length.")
	case !fifo && !validName(name, limits.QueueName):
		return awserr.InvalidField("QueueName", "Can only include alphanumeric characters, hyphens, or underscores. 1 to 80 in length")
	}
	return nil
}

// coolDown is how long AWS refuses to purge a queue again, or to create one that was deleted.
const coolDown = int64(time.Minute)

// coolingDown reports whether AWS would still refuse to repeat what was done at since.
func (s *Service) coolingDown(since int64) bool {
	return s.options.Strict && since != 0 && s.op.now < since+coolDown
}

// CatchUp applies every deadline that has passed, in every queue, so that the journal
// has the events. A queue that nobody calls or watches does not do so by itself.
func (s *Service) CatchUp() {
	for _, q := range s.All() {
		q.view(func() {})
	}
}

// Expiring returns the queue whose retention period drops a message first. It returns
// nil if no message expires by the given time.
func (s *Service) Expiring(by time.Time) (first *Queue) {
	s.apply(func() {
		if s.firstExpiry > by.UnixNano() {
			return
		}
		s.firstExpiry = forever
		for _, q := range s.queues {
			q.catchUp()
			if _, at := q.nextExpiry(); at < s.firstExpiry && at <= by.UnixNano() {
				first, s.firstExpiry = q, at
			}
		}
	})
	return first
}
