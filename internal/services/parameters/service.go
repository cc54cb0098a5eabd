// Package parameters is the Parameter Store of AWS Systems Manager, and AWS
// Secrets Manager. They share a package because a parameter's name can refer to
// a secret. It knows nothing of HTTP.
//
// No error, log line or journal event of this package holds a value.
package parameters

import (
	"errors"
	"iter"
	"sync"

	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/base/catalog"
	"github.com/sluice/sluice/internal/services/ordered"
)

const maxTags = 50

// Options configure a Service. All but Store are required.
type Options struct {
	Clock *clock.Clock
	Store catalog.Store // nil keeps everything in memory

	// Region and Account are those of every parameter and secret.
	Region, Account string
}

// Service is a set of parameters and secrets. It is safe for concurrent use.
type Service struct {
	options Options

	mu         sync.Mutex // guards the fields below
	parameters *ordered.Map[Parameter]
	secrets    *ordered.Map[Secret]
}

// New returns a service with what the store holds.
func New(options Options) (*Service, error) {
	s := &Service{options: options}
	var errs [2]error
	s.parameters, errs[0] = ordered.Load(options.Store, "parameter", (*Parameter).keys)
	s.secrets, errs[1] = ordered.Load(options.Store, "secret", (*Secret).keys)
	return s, errors.Join(errs[:]...)
}

// change runs apply with s.mu held, and returns once what it did is stored.
func (s *Service) change(apply func() error) error {
	s.mu.Lock()
	err := apply()
	s.mu.Unlock()
	if err != nil {
		return err
	}
	return s.parameters.Sync()
}

// Query asks for one page of parameters or secrets, in the order of their names.
type Query[T any] struct {
	Prefix string
	Keep   func(*T) bool // nil keeps all; it must not call the service
	After  string        // the last name of the page before
	Limit  int           // 0 is no limit
}

// Snapshot is a service's parameters and secrets at one instant. It never
// changes. The zero Snapshot is that of an empty service.
type Snapshot struct {
	parameters ordered.View[Parameter]
	secrets    ordered.View[Secret]
}

// Snapshot copies the state in constant time.
func (s *Service) Snapshot() Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Snapshot{s.parameters.Snapshot(), s.secrets.Snapshot()}
}

// Changes yields the parameters that were written from before to after. From
// the zero Snapshot, it yields them all.
func Changes(before, after Snapshot) iter.Seq[ordered.Change[Parameter]] {
	return ordered.Changes(before.parameters, after.parameters)
}

// SecretChanges is Changes for secrets.
func SecretChanges(before, after Snapshot) iter.Seq[ordered.Change[Secret]] {
	return ordered.Changes(before.secrets, after.secrets)
}
