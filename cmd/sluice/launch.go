package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/internal/awsapi"
	"github.com/sluice/sluice/internal/awsapi/forward"
	"github.com/sluice/sluice/internal/feed"
	"github.com/sluice/sluice/internal/textfile"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/store"
)

// accountFlags say whose resources a server has.
type accountFlags struct{ region, account string }

func (f *accountFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.region, "region", cmp.Or(os.Getenv("AWS_REGION"), sluice.DefaultRegion), "the AWS `region`")
	flags.StringVar(&f.account, "account", sluice.DefaultAccount, "the AWS account `id`")
}

func (f *accountFlags) check() error {
	switch {
	case !awsapi.ValidRegion(f.region):
		return usagef("--region is %q; give one such as us-east-1", f.region)
	case !awsapi.ValidAccount(f.account):
		return usagef("--account is %q; give 12 digits", f.account)
	}
	return nil
}

// serverFlags are those of the server itself, which run and serve share.
type serverFlags struct {
	accountFlags
	addr, data, keyFile, forward string
	memory, strict, verbose      bool
	allowHosts, faults           []string
	allowRemoteCode              bool
	maxProcesses                 countFlag
	seed                         uint64
}

// register takes the defaults of --addr and --data from the fields.
func (f *serverFlags) register(flags *pflag.FlagSet) {
	f.maxProcesses = countFlag{runtime.DefaultMaxProcesses, 1, runtime.AccountConcurrency}
	flags.StringVar(&f.addr, "addr", f.addr, "listen at `host:port`")
	flags.StringVar(&f.data, "data", f.data, "keep queues and the journal in this `directory`")
	flags.BoolVar(&f.memory, "memory", false, "keep nothing on disk")
	flags.StringVar(&f.keyFile, "key-file", "", "encrypt what is stored, under the secret in this `file`")
	f.accountFlags.register(flags)
	flags.Var(&f.maxProcesses, "max-processes", "most handler processes at once")
	flags.StringArrayVar(&f.faults, "fault", nil, fmt.Sprintf("inject `KIND[=RATE]`: all, or one of %v; repeats", fault.Kinds()))
	flags.Uint64Var(&f.seed, "seed", 0, "repeat the faults and message ids of an earlier run")
	flags.BoolVar(&f.strict, "strict", false, "add AWS's rate quotas and cool-downs; unsigned callers are anonymous")
	flags.StringVar(&f.forward, "forward", "", "pass calls of other AWS services to the emulator at this `URL`")
	flags.StringArrayVar(&f.allowHosts, "allow-host", nil, "also answer requests for this `name`; repeats")
	flags.BoolVar(&f.allowRemoteCode, "allow-remote-code", false, "let callers upload code although --addr is not loopback")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "show all of the functions' logs, with Lambda's START, END and REPORT")
}

// options returns the options that need nothing opened.
func (f *serverFlags) options(given func(flag string) bool) (sluice.Options, error) {
	o := sluice.Options{
		Region: f.region, Account: f.account, Paused: true, Strict: f.strict, MaxProcesses: f.maxProcesses.value,
		AllowHosts: f.allowHosts, AllowRemoteCode: f.allowRemoteCode, Faults: fault.Plan{Seed: f.seed},
		Logger: slog.New(slog.NewTextHandler(os.Stderr, nil)),
	}
	err := f.check()
	if err == nil && f.memory && (given("data") || f.keyFile != "") {
		err = errors.New("--memory stores nothing, so it goes with neither --data nor --key-file")
	}
	if err == nil {
		o.Faults.Rates, err = fault.ParseRates(f.faults...)
	}
	if err == nil && f.forward != "" {
		o.Fallback, err = forward.Handler(f.forward)
	}
	if err != nil {
		return o, usageError{err}
	}
	if o.Faults.Active() && f.seed == 0 {
		o.Faults.Seed = 1 + rand.Uint64N(math.MaxInt32) // short enough to type
	}
	return o, nil
}

func (f *serverFlags) listen() (net.Listener, error) {
	listener, err := net.Listen("tcp", f.addr)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is in use; stop what listens there, or choose another --addr", f.addr)
	} else if err != nil {
		return nil, usagef("cannot listen at --addr %s (%w); give a host:port such as 127.0.0.1:4566", f.addr, errors.Unwrap(err))
	}
	return listener, nil
}

func (f *serverFlags) openStore(dir string) (*store.DB, error) {
	var options store.Options
	if f.keyFile != "" {
		secret, err := textfile.ReadFile(f.keyFile)
		if err != nil {
			return nil, usagef("--key-file %s: %w; make one with: openssl rand -hex 32", f.keyFile, withoutPath(err))
		}
		options.Key = []byte(strings.TrimSpace(secret))
	}
	return store.Open(dir, options)
}

// launch is a server on its way up, or running, with all that must be closed after it.
type launch struct {
	*sluice.Server
	options sluice.Options
	targets []target
	inputs  []input
	db      *store.DB // nil with --memory
	scratch string    // a temporary data directory
}

// prepare does what leaves no trace: it takes the port and builds the targets.
func (l *launch) prepare(ctx context.Context, server *serverFlags, targets *targetFlags, paths []string, notes *console) (err error) {
	if l.options, err = server.options(targets.given); err != nil {
		return err
	}
	if l.options.Listener, err = server.listen(); err != nil {
		return err
	}
	_, port, _ := net.SplitHostPort(l.options.Listener.Addr().String())
	l.targets, err = targets.load(ctx, paths, place{server.region, server.account, "http://127.0.0.1:" + port, notes})
	return err
}

// start opens the store and brings up a paused server with the targets.
func (l *launch) start(ctx context.Context, f *serverFlags) (err error) {
	dir := f.data
	switch {
	case f.memory:
		dir = ""
	case dir == "":
		l.scratch, err = os.MkdirTemp("", "sluice-")
		dir = l.scratch
	default:
		err = l.rehearse(ctx)
	}
	if err == nil && dir != "" {
		if l.db, err = f.openStore(dir); err == nil {
			l.options.Store, l.options.CodeDir = l.db, filepath.Join(dir, "code")
		}
	}
	if err != nil {
		return err
	}
	if l.Server, err = sluice.New(l.options); err != nil {
		return err
	}
	if err := apply(l.Server, l.targets); err != nil {
		return err
	}
	for _, t := range l.targets {
		for _, function := range t.warm {
			if err := l.Functions().Warm(ctx, function); err != nil {
				return err
			}
		}
	}
	return nil
}

// rehearse tries the targets and their messages on a server in memory, so that
// what is refused has not already changed a data directory.
func (l *launch) rehearse(ctx context.Context) error {
	if len(l.targets) == 0 {
		return nil
	}
	stage, err := onStage(l.options.Region, l.options.Account, l.targets)
	if err != nil {
		return err
	}
	defer stage.Close()
	if err := send(ctx, stage, l.inputs); awserr.CodeOf(err) != awserr.ResourceNotFound { // the directory may have that queue
		return err
	}
	return nil
}

// onStage returns a server in memory that has the targets and runs nothing.
func onStage(region, account string, targets []target) (*sluice.Server, error) {
	stage, err := sluice.New(sluice.Options{Region: region, Account: account, Offline: true, Paused: true})
	if err != nil {
		return nil, err
	}
	if err := apply(stage, targets); err != nil {
		_ = stage.Close() // nothing has run
		return nil, err
	}
	return stage, nil
}

func apply(server *sluice.Server, targets []target) error {
	for _, t := range targets {
		if err := server.Apply(t.stack); awserr.CodeOf(err) != "" {
			return usageError{err}
		} else if err != nil {
			return err
		}
	}
	return nil
}

func send(ctx context.Context, server *sluice.Server, inputs []input) error {
	feeder := feed.Feeder{Queues: server.Queues(), Topics: server.Topics()}
	for _, in := range inputs {
		in.To = server.Resolve(in.To)
		switch _, err := feeder.Send(ctx, in.Request); {
		case err == nil:
		case awserr.CodeOf(err) == awserr.MissingParameter:
			return usagef("--send %s: %w, as in --send QUEUE=%[1]s", in.source, err)
		case awserr.CodeOf(err) == awserr.ResourceNotFound:
			return usagef("--send %s: %w", in.source, err)
		default:
			return fmt.Errorf("%s: %w", in.source, err)
		}
	}
	return nil
}

// whileStored returns a context that also ends if the store fails.
func (l *launch) whileStored(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if l.db != nil {
		go func() {
			select {
			case <-l.db.Failed():
				cancel()
			case <-ctx.Done():
			}
		}()
	}
	return ctx, cancel
}

// close lets running invocations finish, unless ctx ends, and frees what the launch holds.
func (l *launch) close(ctx context.Context, notes *console) (err error) {
	if l.Server != nil {
		running := 0
		for _, f := range l.Functions().List() {
			running += f.Running
		}
		if running > 0 {
			notes.printf("Waiting for the invocations that are running (%d). Press Ctrl-C again not to.", running)
		}
		err = l.Shutdown(ctx)
	} else if l.options.Listener != nil {
		_ = l.options.Listener.Close() // it may be closed already
	}
	if l.db != nil {
		err = errors.Join(err, l.db.Close())
	}
	if l.scratch != "" {
		err = errors.Join(err, os.RemoveAll(l.scratch))
	}
	return err
}
