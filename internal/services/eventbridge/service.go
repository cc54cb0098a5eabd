// Package eventbridge is Amazon EventBridge's buses, rules and targets. It knows
// nothing of HTTP.
//
// A bus holds no events. Putting one returns once every target has committed its
// copy, so the package starts no goroutine. Schedules are stored and never fire.
package eventbridge

import (
	"errors"
	"fmt"
	"sync"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/base/catalog"
	"github.com/sluice/sluice/internal/services/notify"
	"github.com/sluice/sluice/internal/services/ordered"
)

// The codes of EventBridge's errors, beside those of package awserr.
const (
	InvalidArgument        awserr.Code = "InvalidArgument"
	InvalidEventPattern    awserr.Code = "InvalidEventPatternException"
	LimitExceeded          awserr.Code = "LimitExceededException"
	MalformedDetail        awserr.Code = "MalformedDetail"
	NotAuthorizedForSource awserr.Code = "NotAuthorizedForSourceException"
	ResourceAlreadyExists  awserr.Code = "ResourceAlreadyExistsException"
)

func invalid(format string, args ...any) error { return awserr.New(awserr.Validation, format, args...) }

// Options configure a Service. All but Store are required.
type Options struct {
	Clock    *clock.Clock
	Store    catalog.Store // nil keeps everything in memory
	Notifier *notify.Notifier

	// Region and Account are those of every bus.
	Region, Account string
}

// Service is a set of buses. It is safe for concurrent use.
type Service struct {
	options Options

	mu    sync.Mutex // guards the fields below
	buses *ordered.Map[Bus]
	rules *ordered.Map[Rule]
}

// New returns a service with the default bus and what the store holds.
func New(options Options) (*Service, error) {
	s := &Service{options: options}
	var errs [2]error
	s.buses, errs[0] = ordered.Load(options.Store, "event-bus", (*Bus).keys)
	s.rules, errs[1] = ordered.Load(options.Store, "event-rule", (*Rule).keys)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	for r := range s.rules.All() {
		if err := r.compile(); err != nil {
			return nil, fmt.Errorf("read stored rule %s: %w", r.Name, err)
		}
	}
	return s, nil
}

// change runs apply with s.mu held, and returns once what it did is stored.
func (s *Service) change(apply func() error) error {
	s.mu.Lock()
	err := apply()
	s.mu.Unlock()
	if err != nil {
		return err
	}
	return s.rules.Sync()
}
