package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/feed"
	"github.com/sluice/sluice/store"
)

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
	if l.options, err = server.options(); err != nil {
		return err
	}
	if l.options.Listener, err = server.listen(); err != nil {
		return err
	}
	l.targets, err = targets.load(ctx, paths, place{server.region, server.account, endpointOf(l.options.Listener), notes})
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
		err = rehearse(ctx, l.options, l.targets, l.inputs)
	}
	if err == nil && dir != "" {
		if l.db, err = f.openStore(dir); err == nil {
			l.options.Store, l.options.CodeDir = l.db, filepath.Join(dir, "code")
		}
	}
	if err != nil {
		return err
	}
	if err := l.open(); err != nil {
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

// open starts the server, and lets callers in once it has the targets. Until then
// they wait, or one would miss a queue, or drain one whose mapping is not there yet.
func (l *launch) open() (err error) {
	applied := make(chan struct{})
	defer close(applied)
	l.options.Listener = heldListener{l.options.Listener, applied}
	if l.Server, err = sluice.New(l.options); err != nil {
		return err
	}
	return apply(l.Server, l.targets)
}

// heldListener accepts no connection until its channel is closed.
type heldListener struct {
	net.Listener
	until <-chan struct{}
}

func (h heldListener) Accept() (net.Conn, error) {
	<-h.until
	return h.Listener.Accept()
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
