// Package sluicetest tests a Lambda handler against SQS inside go test, with no
// Docker, port, cgo or sleep.
//
//	func TestBadOrderIsDeadLettered(t *testing.T) {
//		sluicetest.Run(t, func(t *testing.T, s *sluicetest.Server) {
//			orders := s.NewQueue("orders", handle, sluicetest.Config{MaxReceiveCount: 5})
//			id := orders.Send("not an order")
//			s.Drain()
//			s.WantFate(id, sluicetest.DeadLettered)
//		})
//	}
//
// The test runs in a [testing/synctest] bubble, so the handler's own sleeps,
// timers and deadline are on the same virtual time as the queue's. That time
// moves only while every goroutine waits on the clock or on another goroutine. A
// handler that waits on a socket needs [Options.RealTime]. So does a [Process], which
// runs a function's real main in a process of its own.
//
// Importing this package keeps the test binary away from your AWS account. Before any
// package that uses an SDK is initialized, it replaces the credentials in the environment
// with dummy ones, and the endpoint with one that refuses connections, unless yours is on
// loopback. Set SLUICE_GUARD=off to run tests that need the account.
package sluicetest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/explore"
	"github.com/sluice/sluice/sluicetest/internal/awsenv"
)

// Options change how a test is run. [Run] uses the zero value.
type Options struct {
	// RealTime runs the test outside a bubble, and serves AWS's APIs at
	// [Server.URL]. Handlers take as long as they take. The waits between them are
	// still skipped by [Server.Drain] and [Server.Advance].
	RealTime bool
	// Region is the server's, by default us-east-1. Set it for code that names a region itself.
	Region string

	// Stubs answer the calls to hosts outside AWS, by the host's name, such as
	// "api.example.com". An in-process handler must call over [http.DefaultTransport].
	Stubs map[string]http.Handler
	// Forward has the URL of another emulator for each service that should go there, by signing
	// name, such as "dynamodb". The key "*" stands for tables, buckets, parameters, secrets,
	// buses and every service that sluice does not have.
	Forward map[string]string

	// Faults are the AWS failures to inject, each written KIND or KIND=RATE, such as
	// "duplicate=0.5" or "all". Package fault lists the kinds.
	Faults []string
	// Seed decides the faults and the message ids. It defaults to $SLUICE_SEED, or
	// else to a random one, which a failed test prints.
	Seed uint64

	// Patience is how much real time may pass in a bubble with nothing happening to
	// any message, before the test fails as stuck. The default is 10 seconds.
	Patience time.Duration
	// MaxSends is how many messages may be sent during one Drain or Advance, before
	// the test fails as an endless loop. The default is 10,000.
	MaxSends int

	// Depth, Budget and Ignore are for [CheckIdempotent]. Depth is 2 to try pairs of disturbances.
	// Budget is how much real time the search may take, by default a minute. Ignore has paths to
	// leave out of the server's state, such as "orders.version".
	Depth  int
	Budget time.Duration
	Ignore []string
}

const (
	seedVariable    = "SLUICE_SEED"
	defaultPatience = 10 * time.Second
	defaultMaxSends = 10_000
)

// Run calls test on virtual time, with a server of its own. As in any bubble,
// test may not call t.Run or t.Parallel; call those around Run.
//
// If the test fails, Run logs what went wrong with its messages, and why.
func Run(t *testing.T, test func(t *testing.T, s *Server)) {
	t.Helper()
	Options{}.Run(t, test)
}

// Run is [Run] with options.
func (o Options) Run(t *testing.T, test func(t *testing.T, s *Server)) {
	t.Helper()
	o.run(t, o.plan(t), nil, test)
}

func (o Options) run(t *testing.T, faults fault.Plan, trial *explore.Trial, test func(*testing.T, *Server)) {
	t.Helper()
	o.Region = cmp.Or(o.Region, sluice.DefaultRegion)
	s := &Server{
		outer: t, failedBefore: t.Failed(), options: o, faults: faults, trial: trial,
		declarations: map[string]*declaration{}, explained: map[string]bool{},
	}
	session := func(t *testing.T) {
		t.Helper()
		s.start(t)
		defer s.stop()
		test(t, s)
	}
	if o.RealTime {
		session(t)
	} else {
		s.inBubble(t, session)
	}
}

// plan checks the options, and returns the faults that they ask for.
func (o Options) plan(t *testing.T) fault.Plan {
	t.Helper()
	rates, err := fault.ParseRates(o.Faults...)
	seed, seedErr := o.seed()
	switch err = cmp.Or(err, seedErr, checkGuardSwitch()); {
	case err != nil:
		t.Fatalf("sluicetest: %v", err)
	case o.Region != "" && !arn.ValidRegion(o.Region):
		t.Fatalf("sluicetest: Region is %q; give a name such as eu-west-1", o.Region)
	case o.Patience < 0 || o.MaxSends < 0:
		t.Fatalf("sluicetest: Patience is %v and MaxSends is %d; neither may be negative", o.Patience, o.MaxSends)
	case o.Patience > 0 && o.RealTime:
		t.Fatal("sluicetest: Patience is for virtual time; with RealTime, a function's Timeout ends a stuck handler")
	}
	return fault.Plan{Seed: seed, Rates: rates}
}

func (o Options) seed() (uint64, error) {
	text := os.Getenv(seedVariable)
	if o.Seed != 0 || text == "" {
		return cmp.Or(o.Seed, 1+rand.Uint64N(1<<48)), nil
	}
	seed, err := strconv.ParseUint(text, 10, 64)
	if err != nil || seed == 0 {
		return 0, fmt.Errorf("%s is %q; give a whole number above 0, as a failed test prints it", seedVariable, text)
	}
	return seed, nil
}

// checkGuardSwitch rejects a mistyped SLUICE_GUARD, which the guard treats as "on".
func checkGuardSwitch() error {
	if value := os.Getenv(awsenv.Switch); value != "" && value != "on" && value != awsenv.Off {
		return fmt.Errorf("%s is %q; give on or %s", awsenv.Switch, value, awsenv.Off)
	}
	return nil
}
