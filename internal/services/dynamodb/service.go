// Package dynamodb is Amazon DynamoDB's tables and items. It knows nothing of
// HTTP, but its requests and answers have AWS's names and shapes.
//
// Every item is in memory, in one B-tree for its table and one for each index that
// has it. One lock orders all calls, which makes transactions serializable. A call
// queues its changes to the store as one unit, and waits for their commit after it
// has let go of the lock. The package starts no goroutine and sets no timer: a
// call first removes whatever has expired.
package dynamodb

import (
	"cmp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/services/dynamodb/attr"
	"github.com/sluice/sluice/store/storage"
)

// Options configure a Service. Clock, Region and Account are required.
type Options struct {
	Clock *clock.Clock
	Store storage.BatchStore // nil keeps everything in memory

	// Region and Account are those of a table that is named without them.
	Region, Account string
}

// Service is a set of tables. It is safe for concurrent use.
type Service struct {
	options Options
	// uncommitted counts the calls whose changes are visible but not yet committed.
	uncommitted atomic.Int64

	mu         sync.Mutex // guards the fields below, and all that they lead to
	tables     map[ID]*table
	sorted     []ID // see sortedIDs
	tokens     tokens
	serial     uint64    // the last number given to a table, an item or a token
	now        time.Time // of the call that holds mu
	nextExpiry int64     // in Unix seconds; no item is due for removal before it
	changes    []storage.Document
}

// New returns a service with the tables that the store holds.
func New(options Options) (*Service, error) {
	s := &Service{options: options, tables: map[ID]*table{}}
	return s, s.load()
}

// do runs a call with s.mu held. It returns once all that the call changed or saw
// is committed, so that no answer rests on a write that a crash could undo.
func (s *Service) do(call func() error) error {
	wrote, err := s.locked(call)
	if s.uncommitted.Load() > 0 {
		if err := s.options.Store.Sync(); err != nil {
			return err // uncommitted stays above 0, so later calls fail too
		}
	}
	if wrote {
		s.uncommitted.Add(-1)
	}
	return err
}

func (s *Service) locked(call func() error) (wrote bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now = s.options.Clock.Now()
	s.removeExpired()
	s.forgetTokens()
	err = call()
	if len(s.changes) == 0 {
		return false, err
	}
	s.options.Store.PutDocuments(s.changes)
	s.changes = nil
	s.uncommitted.Add(1)
	return true, err
}

// answer is [Service.do] for a call with a result.
func answer[T any](s *Service, call func() (T, error)) (result T, err error) {
	err = s.do(func() error {
		result, err = call()
		return err
	})
	return result, err
}

func (s *Service) nextSerial() uint64 {
	s.serial++
	return s.serial
}

// ID names a table. An empty Region or Account stands for the service's own, and
// Name may be an ARN.
type ID struct{ Region, Account, Name string }

// resolve fills in what id leaves out.
func (s *Service) resolve(id ID) ID {
	if named, ok := parseARN(id.Name); ok {
		return named
	}
	return ID{cmp.Or(id.Region, s.options.Region), cmp.Or(id.Account, s.options.Account), id.Name}
}

func parseARN(text string) (id ID, ok bool) {
	if !strings.HasPrefix(text, "arn:") {
		return id, false
	}
	a, ok := arn.Parse(text)
	name, isTable := strings.CutPrefix(a.Resource, "table/")
	return ID{a.Region, a.Account, name}, ok && isTable && a.Service == "dynamodb"
}

// ARN returns the ARN of a table whose Region and Account are given.
func (id ID) ARN() string {
	return arn.ARN{Service: "dynamodb", Region: id.Region, Account: id.Account, Resource: "table/" + id.Name}.String()
}

// Call is where a request comes from and, once it has returned, what it touched.
type Call struct {
	// Region and Account are the caller's. Empty ones stand for the service's own.
	Region, Account string
	// Accesses has an entry for each item or table that the request named. It may
	// lack some if the request was invalid.
	Accesses []Access
}

// Access is a request's use of a table, or of one item in it.
type Access struct {
	Table ID
	Index string // the index that was read, if any
	// Key is the item's primary key, or the partition key of a Query. It is nil for
	// any other request, and if the table does not exist. Its String method gives
	// the same short text for the same key.
	Key attr.Item
	// Action is set in a transaction, where IAM asks for the action of each part
	// and not for the request's: GetItem, PutItem, UpdateItem, DeleteItem or
	// ConditionCheckItem.
	Action string
	Write  bool // the request asked for a change, whether or not it was made
}

// Resource returns the ARN by which a policy allows the access.
func (a Access) Resource() string {
	if a.Index != "" {
		return a.Table.ARN() + "/index/" + a.Index
	}
	return a.Table.ARN()
}

var errNoTable = awserr.New(awserr.ResourceNotFound, "Requested resource not found")

// open finds a table for a call, and records the access.
func (s *Service) open(call *Call, name string, access Access) (*table, error) {
	access.Table = s.resolve(ID{call.Region, call.Account, name})
	call.Accesses = append(call.Accesses, access)
	if t := s.tables[access.Table]; t != nil {
		return t, nil
	}
	return nil, errNoTable
}

// setKey completes the access that [Service.open] last recorded.
func (c *Call) setKey(key attr.Item) { c.Accesses[len(c.Accesses)-1].Key = key }
