// Package sluice runs AWS Lambda functions behind SQS queues on one machine, the
// way AWS does, and records what happens to every message.
//
// A [Server] is given a [Stack] of queues, functions and mappings. It answers
// AWS's HTTP APIs, and can skip the waits between retries. Two servers in one
// process share nothing. For tests, package sluicetest wraps it in virtual time.
package sluice

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/internal/base/policy"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/httpapi/awsapi"
	"github.com/sluice/sluice/internal/httpapi/gateway"
	"github.com/sluice/sluice/internal/services"
	"github.com/sluice/sluice/internal/services/dynamodb"
	"github.com/sluice/sluice/internal/services/eventbridge"
	"github.com/sluice/sluice/internal/services/logs"
	"github.com/sluice/sluice/internal/services/metrics"
	"github.com/sluice/sluice/internal/services/parameters"
	"github.com/sluice/sluice/internal/services/s3"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/store/storage"
	"github.com/sluice/sluice/topic"
)

// The region and the account of a server that is given none.
const (
	DefaultRegion  = "us-east-1"
	DefaultAccount = "123456789012"
)

// Store makes a server durable. Package store implements it on SQLite, and
// package storage describes what another implementation must do. S3's objects are
// files, so they are durable only in a store that also has a method Dir() string.
type Store interface {
	storage.RowStore
	storage.BatchStore
	journal.Store
}

// Options configure a Server. The zero value is a server in memory, on a free
// loopback port.
type Options struct {
	// Store is the caller's to close, after the server.
	Store Store
	// CodeDir keeps uploaded code. Give it with a Store; the default is temporary.
	CodeDir string
	// Clock defaults to the wall's time, plus what the Store says was skipped.
	Clock           *clock.Clock
	Region, Account string

	// Listener is served until the server is closed.
	Listener net.Listener
	// Offline opens no port. The APIs are then reached through [Server.Handler].
	Offline bool
	// AllowHosts are more names that a request's Host may have.
	AllowHosts []string
	// AllowRemoteCode lets callers change a function's code, handler or
	// environment although the Listener is not on loopback or, on Linux, the
	// caller is another user.
	AllowRemoteCode bool
	// Services replace or add AWS services, by signing name, such as "sqs".
	// Fallback gets the calls of any other, and those of DynamoDB, S3, SSM, Secrets
	// Manager and EventBridge.
	Services map[string]http.Handler
	Fallback http.Handler
	// Forward passes the calls of a service, by signing name, to the emulator at a
	// URL. The emulator under the key "*" gets what a Fallback would.
	Forward map[string]string
	// Intercept decides what becomes of each call that a handler makes, while the
	// handler waits. The call has its service and its action, and [journal.ActorOf]
	// finds the caller in the request's context. Intercept calls run, at most once, to
	// let the call take effect; otherwise the call fails with status 501. If it returns
	// true, the connection is closed in place of a reply.
	Intercept func(r *http.Request, call journal.Call, run func() journal.Call) (loseReply bool)
	// Stubs answer handlers' calls to hosts outside AWS, by the host's name.
	Stubs map[string]http.Handler
	// Dial, if not nil, connects handler processes to every other host, in place of the
	// network and the user's proxy. Its context has the caller's [journal.Actor].
	Dial func(ctx context.Context, network, address string) (net.Conn, error)

	// Paused holds back mappings and stored asynchronous invocations until
	// [Server.Resume]. Meanwhile /healthz says that the server is not ready.
	Paused bool
	// NoSkipping makes Advance and Drain refuse, for a server whose queue lives
	// elsewhere, in real time.
	NoSkipping bool
	// Strict adds AWS's rate quotas and cool-downs, and takes an unsigned caller
	// for an anonymous one.
	Strict       bool
	Faults       fault.Plan
	MaxProcesses int

	// Logger gets details that AWS's errors leave out, such as why a queue was not found.
	Logger *slog.Logger
	// FunctionLog is given each line of each function's log.
	FunctionLog func(runtime.LogLine)
}

// Server is a running sluice. It is safe for concurrent use.
type Server struct {
	serviceHolder

	options    Options
	clock      *clock.Clock
	journal    *journal.Journal
	queues     *queue.Service
	topics     *topic.Service
	tables     *dynamodb.Service
	buckets    *s3.Service
	parameters *parameters.Service
	buses      *eventbridge.Service
	functions  *runtime.Service
	mappings   *eventsource.Service
	doctor     *diagnose.Follower
	metrics    *metrics.Store
	logs       *logs.Store
	endpoint   endpoint
	emulators  emulators
	apis       func() *awsapi.Mux // built when first needed
	gateway    *gateway.Gateway

	applying   sync.Mutex                   // guards the four fields below
	stacks     map[string]parts             // by name
	logicalIDs map[string]string            // the name that each stands for
	declared   map[string]diagnose.Declared // by stack
	policies   map[string]*policy.Document  // by function

	skipping chan struct{} // held by the one Advance or Drain that may run
	resumed  atomic.Bool
}

// serviceHolder gives the embedded field a name that is not exported.
type serviceHolder = services.Holder

// New starts a server with what its store holds.
func New(options Options) (*Server, error) {
	options.Region, options.Account = cmp.Or(options.Region, DefaultRegion), cmp.Or(options.Account, DefaultAccount)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	s := &Server{
		options: options, skipping: make(chan struct{}, 1), stacks: map[string]parts{}, logicalIDs: map[string]string{},
		declared: map[string]diagnose.Declared{}, policies: map[string]*policy.Document{},
	}
	s.apis = sync.OnceValue(s.newAPIs)
	if err := s.listen(); err != nil {
		return nil, err
	}
	if err := s.buildServices(); err != nil {
		return nil, errors.Join(err, s.endpoint.close())
	}
	s.serve()
	if !options.Paused {
		s.Resume()
	}
	return s, nil
}

// Resume lets a paused server run.
func (s *Server) Resume() {
	if !s.resumed.Swap(true) {
		s.functions.Resume()
	}
	s.mappings.Resume()
}

// Queues returns the server's SQS.
func (s *Server) Queues() *queue.Service { return s.queues }

// Topics returns the server's SNS.
func (s *Server) Topics() *topic.Service { return s.topics }

// Functions returns the server's Lambda.
func (s *Server) Functions() *runtime.Service { return s.functions }

// Mappings returns the server's event source mappings.
func (s *Server) Mappings() *eventsource.Service { return s.mappings }

// Journal returns the record of what has happened.
func (s *Server) Journal() *journal.Journal { return s.journal }

// Clock returns the server's clock. Move it with Advance or Drain.
func (s *Server) Clock() *clock.Clock { return s.clock }

// Shutdown stops receiving, lets running invocations finish, and stops the
// server. If ctx ends first, it interrupts them and says so. It is safe to repeat.
func (s *Server) Shutdown(ctx context.Context) error {
	// Handlers may call the APIs until they have stopped, so the APIs close last.
	_ = s.mappings.Shutdown(ctx) // if ctx has ended, the next line says so
	err := s.functions.Shutdown(ctx)
	_ = s.mappings.Shutdown(context.WithoutCancel(ctx)) // for the batches that were interrupted
	err = errors.Join(err, s.gateway.Close())
	s.doctor.Wait()
	s.metrics.Close()
	s.queues.Close()
	defer s.emulators.close()
	return errors.Join(err, s.endpoint.close())
}

// Close is Shutdown with no deadline but the functions' own timeouts.
func (s *Server) Close() error { return s.Shutdown(context.Background()) }
