// Package launch starts a server that runs projects, and sends it the user's messages.
package launch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/outfile"
	"github.com/sluice/sluice/internal/base/tempdir"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/build"
	"github.com/sluice/sluice/internal/project/feed"
	"github.com/sluice/sluice/internal/project/seed"
	"github.com/sluice/sluice/store"
)

// Launch is a server with its projects, its store and its temporary folders. Fill in
// the exported fields, and call Build, Start and Send. Call Close even after an error.
type Launch struct {
	*sluice.Server // nil until Start

	Options  sluice.Options
	Storage  Storage
	Projects []*project.Project
	Inputs   []feed.Input
	SeedFile string // optional

	Instruments Instruments
	Arguments   []string // those that may name a file, which the coverage profile must not replace
	Measured    Measured // set by Close

	seed         *seed.Data        // nil without a SeedFile
	db           *store.DB         // nil if the server is in memory
	removeData   func() error      // nil unless the data directory is temporary
	removeBuilds func() error      // nil unless something was built
	profile      *outfile.File     // nil unless coverage is measured
	attached     build.Instruments // zero unless the functions have been built with some
}

// Storage says where a server keeps its data. The zero value is a temporary directory.
type Storage struct {
	Memory bool
	Dir    string
	Key    []byte // if not nil, the data is encrypted
}

// Build reads the seed file, builds the projects into a temporary folder, and passes on their notes.
func (l *Launch) Build(ctx context.Context, note func(...string)) (err error) {
	if err := l.checkInputs(); err != nil {
		return err
	}
	if l.SeedFile != "" {
		if l.seed, err = seed.Read(l.SeedFile); err != nil {
			return project.Usagef("%w", err)
		}
	}
	if len(l.Projects) == 0 {
		return nil
	}
	var dir string
	if dir, l.removeBuilds, err = tempdir.New("sluice-build-"); err != nil {
		return fmt.Errorf("make a folder to build in: %w; set TMPDIR to a folder that sluice can write to", err)
	}
	instruments, err := l.prepareInstruments(dir)
	if err != nil {
		return err
	}
	for i, p := range l.Projects {
		note(p.AllNotes()...)
		if err := p.Build(ctx, filepath.Join(dir, strconv.Itoa(i)), note); err != nil {
			return err
		}
		if err := l.Instruments.attach(instruments, p, note); err != nil {
			return err
		}
	}
	l.attached = instruments
	return nil
}

// DetachMapping removes all but the functions from the projects, and returns the
// mapping to use for a remote queue: the only one, or the one whose queue has that name.
func (l *Launch) DetachMapping(queue string) (sluice.Mapping, error) {
	var mappings []*project.Mapping
	for _, p := range l.Projects {
		mappings = append(mappings, p.Mappings...)
		// Reading a template again would bring its queues back, so only code is reloaded.
		p.Queues, p.Topics, p.Subscriptions, p.Mappings, p.Reread = nil, nil, nil, nil, nil
		p.Resources = project.Resources{}
	}
	if len(mappings) > 1 {
		mappings = slices.DeleteFunc(mappings, func(m *project.Mapping) bool { return arn.Name(m.Queue) != queue })
	}
	if len(mappings) != 1 {
		return sluice.Mapping{}, project.Usagef("--consume feeds one function; give a target with one mapping, or with only one from a queue named %s", queue)
	}
	return mappings[0].Mapping, nil
}

// Start opens the store, and starts the server with the projects.
func (l *Launch) Start(ctx context.Context) (err error) {
	dir := l.Storage.Dir
	switch {
	case l.Storage.Memory:
		dir = ""
	case dir == "":
		dir, l.removeData, err = tempdir.New("sluice-")
	case len(l.Projects) > 0:
		err = l.dryRun(ctx)
	}
	if err == nil && dir != "" {
		if l.db, err = store.Open(dir, store.Options{Logger: l.Options.Logger, Key: l.Storage.Key}); err == nil {
			l.Options.Store, l.Options.CodeDir = l.db, filepath.Join(dir, "code")
		}
	}
	if err != nil {
		return err
	}
	if err := l.open(ctx); err != nil {
		return err
	}
	if err := address(l.Server, l.Inputs); err != nil {
		return err
	}
	return l.warm(ctx)
}

// dryRun tries the built projects and the inputs in memory, so that a refusal comes
// before the user's data directory has changed.
func (l *Launch) dryRun(ctx context.Context) error {
	server, err := project.DryRun(l.Options.Region, l.Options.Account, l.Projects...)
	if err != nil {
		return err
	}
	defer server.Close()
	inputs := slices.Clone(l.Inputs)
	if err = address(server, inputs); err == nil {
		err = checkMessages(ctx, server, inputs)
	}
	if awserr.CodeOf(err) != awserr.ResourceNotFound { // the directory or the seed file may have that destination
		return err
	}
	return nil
}

// warm starts the functions that must be known to start before any message reaches
// them. One is a bare piece of code, which may not be a Lambda handler at all. Another
// is a function with a stored backlog, which it would otherwise dead-letter.
func (l *Launch) warm(ctx context.Context) error {
	for _, p := range l.Projects {
		if len(p.Files) == 0 {
			if err := l.Functions().Warm(ctx, p.Functions[0].Name); err != nil {
				return err
			}
		}
		for _, m := range p.Mappings {
			if q, err := l.Queues().Find(m.Queue); err != nil || m.Disabled || q.Stats().Total() == 0 {
				continue
			}
			if err := l.Functions().Warm(ctx, m.Function); err != nil {
				return fmt.Errorf("%w; fix that first, or it would fail the messages that are waiting in %s", err, m.Queue)
			}
		}
	}
	return nil
}

// open starts the server, and lets callers in once it has the projects and the seed data. An earlier
// caller could miss a queue, or drain one whose mapping is not there yet.
func (l *Launch) open(ctx context.Context) (err error) {
	applied := make(chan struct{})
	defer close(applied)
	l.Options.Listener = heldListener{l.Options.Listener, applied}
	if l.Server, err = sluice.New(l.Options); err != nil {
		return err
	}
	if err := project.Apply(l.Server, l.Projects...); err != nil {
		return err
	}
	if err := project.RemoveStaleRules(l.Server, l.Projects...); err != nil || l.seed == nil {
		return err
	}
	return l.seed.Apply(ctx, l.Server, l.Options.Store)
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

// Sender returns what finds and sends to the destinations of a launch that has started.
func (l *Launch) Sender() intake.Sender { return senderOf(l.Server) }

// UntilStoreFails returns a context that also ends if the store fails.
func (l *Launch) UntilStoreFails(ctx context.Context) (context.Context, context.CancelFunc) {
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

// Close lets running invocations finish, unless ctx ends, and frees what the launch holds.
func (l *Launch) Close(ctx context.Context) (err error) {
	if l.Server != nil {
		err = l.Shutdown(ctx)
	} else if l.Options.Listener != nil {
		_ = l.Options.Listener.Close() // it may be closed already
	}
	if l.db != nil {
		err = errors.Join(err, l.db.Close())
	}
	if l.removeData != nil {
		err = errors.Join(err, l.removeData())
	}
	err = errors.Join(err, l.readInstruments())
	if l.removeBuilds != nil {
		_ = l.removeBuilds() // a Makefile may have left a folder that is read-only
	}
	return err
}

// Fresh returns a launch of the same built projects and inputs that keeps its data in memory.
// Closing it leaves the builds.
func (l *Launch) Fresh() *Launch {
	fresh := *l
	fresh.Server, fresh.db, fresh.removeData, fresh.removeBuilds = nil, nil, nil, nil
	fresh.Storage, fresh.Inputs = Storage{Memory: true}, slices.Clone(l.Inputs)
	fresh.attached = build.Instruments{}
	return &fresh
}
