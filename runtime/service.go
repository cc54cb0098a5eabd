// Package runtime is Lambda: it keeps functions and invokes them as AWS does.
//
// A function's handler is a Go function in this process, or a program that
// speaks the Lambda Runtime API, of which a pool is kept warm. Either way an
// invocation is admitted or throttled at once ([Service.Start]), runs until it
// answers or times out ([Call.Wait]), and is recorded in the journal.
//
// Most users need only [Config] and [Code], which package sluice calls Function and
// Code, and [Service.Invoke] with its [Request] and [Result]. The rest is the remainder
// of Lambda's API, and what mappings and simulations need.
//
// The package knows nothing of queues.
package runtime

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/internal/base/catalog"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/store/storage"
)

// DefaultMaxProcesses bounds handler processes, unless Options says otherwise.
const DefaultMaxProcesses = 64

// Codes of Lambda's own errors.
const (
	InvalidRequestContent awserr.Code = "InvalidRequestContentException"
	PreconditionFailed    awserr.Code = "PreconditionFailedException"
	RecursiveInvocation   awserr.Code = "RecursiveInvocationException"
	RequestTooLarge       awserr.Code = "RequestEntityTooLargeException"
	// ResourceNotReady refuses to invoke a function that has no local code.
	ResourceNotReady awserr.Code = "ResourceNotReadyException"
)

// ErrClosed refuses work once Shutdown has begun.
var ErrClosed = errors.New("sluice is shutting down")

// Options configure a [Service]. Only Clock is required.
type Options struct {
	Clock           *clock.Clock
	Journal         *journal.Journal
	Store           storage.Store
	Region, Account string
	// Endpoint is given to handler processes as AWS_ENDPOINT_URL.
	Endpoint string
	// Proxy, if not nil, changes the environment of each handler process so that its other
	// calls come to sluice too. reachesAWS says that the function has asked for the real AWS.
	Proxy func(variables map[string]string, accessKey string, reachesAWS bool) error
	// Dir is where uploaded code is kept. The default is a temporary directory.
	Dir string
	// MaxProcesses bounds handler processes. In-process handlers do not count.
	MaxProcesses int
	Faults       fault.Plan
	// Log is given each line that a handler or Lambda prints. It is called from
	// many goroutines, and holds up the handler for as long as it takes.
	Log func(LogLine)
	// Deliver sends to the queue or topic that is a destination or a function's
	// dead-letter target.
	Deliver func(ctx context.Context, targetARN, body string, attributes []Attribute) error
}

// Attribute is an attribute of a delivered message.
type Attribute struct{ Name, DataType, Value string }

// Service holds functions and runs them. It is safe for concurrent use.
//
// It orders the work of its parts, each of which has one job and its own state.
type Service struct {
	opts     Options
	launcher launcher
	async    asyncQueue

	running     context.Context // ends when Shutdown stops waiting
	interrupt   context.CancelFunc
	interrupted atomic.Int64
	work        sync.WaitGroup           // invocations and what follows from them; added to under mu
	abandoned   sync.WaitGroup           // in-process handlers that outlived their invocation
	overrunning map[string]journal.Actor // those handlers, by access key; mu guards it

	changing sync.Mutex // orders changes to functions, and guards code; taken before mu
	code     codeStore

	// One lock guards the fields below, so that an invocation finds its version, is
	// admitted and gets an environment in one step.
	mu        sync.Mutex
	closed    bool
	registry  registry
	admission Admission
	pool      pool
	watchers  watchList
}

// New returns a service with the functions that o.Store holds. It starts no
// goroutine, and opens no port or file, until one is needed.
func New(o Options) (_ *Service, err error) {
	if o.MaxProcesses < 0 {
		return nil, fmt.Errorf("the limit on handler processes is %d; give 1 or more", o.MaxProcesses)
	}
	o.MaxProcesses = cmp.Or(o.MaxProcesses, DefaultMaxProcesses)
	o.Region, o.Account = cmp.Or(o.Region, "us-east-1"), cmp.Or(o.Account, "123456789012")
	s := &Service{opts: o}
	s.registry = registry{region: o.Region, account: o.Account, table: catalog.Table[*function]{Store: o.Store, Kind: "function"}}
	s.pool = pool{opts: &s.opts, registry: &s.registry, keyPrefix: "ASIA" + rand.Text()[:6], debuggers: debuggers{}}
	s.watchers.pool, s.launcher.opts, s.launcher.code = &s.pool, &s.opts, &s.code
	if o.Dir != "" { // a handler starts in its own directory, where a relative path would be wrong
		if s.code.dir, err = filepath.Abs(o.Dir); err != nil {
			return nil, err
		}
	}
	if s.registry.functions, err = s.registry.table.Load(); err != nil {
		return nil, err
	}
	for name, f := range s.registry.functions {
		for _, v := range f.versions() {
			v.warm = new(warmSet)
		}
		if err := s.admission.Reserve(name, f.Latest.ReservedConcurrency); err != nil {
			return nil, fmt.Errorf("restore function %s: %w", name, err)
		}
	}
	if err := s.async.load(s); err != nil {
		return nil, err
	}
	s.running, s.interrupt = context.WithCancel(context.Background())
	return s, nil
}

// Shutdown lets running invocations finish and stops every process. If ctx ends
// first, it interrupts them and says so. Asynchronous events that are waiting
// stay in the store. It is safe to repeat.
func (s *Service) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.async.stop()

	stopWaiting := context.AfterFunc(ctx, s.interrupt)
	s.work.Wait()
	stopWaiting()
	s.interrupt()

	s.changing.Lock()
	defer s.changing.Unlock()
	s.mu.Lock()
	environments := slices.Collect(maps.Values(s.pool.environments))
	s.pool.environments, s.pool.debuggers, s.watchers.waiting = nil, debuggers{}, nil
	s.mu.Unlock()
	stopAll(environments)
	s.launcher.clocks.Close()
	err := s.code.close()
	if n := s.interrupted.Swap(0); n > 0 && ctx.Err() != nil {
		return fmt.Errorf("invocations cut short: %d: %w", n, context.Cause(ctx))
	}
	return err
}

// WaitAbandoned waits for the in-process handlers that timed out or were
// interrupted and have not yet returned. Shutdown does not, as they may never.
func (s *Service) WaitAbandoned(ctx context.Context) error {
	done := make(chan struct{})
	go func() {
		s.abandoned.Wait()
		close(done)
	}()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("a handler is still running after its invocation ended: %w", context.Cause(ctx))
	}
}

// Unreserved returns the concurrency that functions with no reservation share.
func (s *Service) Unreserved() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.admission.Unreserved()
}

func (s *Service) record(e journal.Event) {
	e.Time = s.opts.Clock.Now()
	s.opts.Journal.Record(e)
}

// set stores a value in a map that is made on first use.
func set[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
