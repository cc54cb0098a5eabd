// Package explore looks for a schedule under which handlers leave the wrong state.
//
// It runs the messages cleanly, and then again from the start under each schedule: a process dies,
// a call fails, a reply is lost, a message comes again, or two deliveries overlap. Each run is a
// [Trial] on a real server of its own. The state that it leaves must equal that of some clean run.
//
// A violation is reported only after its schedule has shown it twice.
package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/base/prose"
)

// DefaultBudget bounds a search that is given no other budget.
const DefaultBudget = time.Minute

// Options configure a search. Only Run is required.
type Options struct {
	// Run performs a trial, as [Trial] describes.
	Run func(context.Context, *Trial) error
	// Workers is how many trials may run at once. With one, Run is called on the caller's goroutine.
	Workers int
	Budget  time.Duration
	// Depth is the most disturbances in a schedule: 1 or 2.
	Depth int
	// Ignore has paths to leave out of the state.
	Ignore []string
	// Replay is the id of the only schedule to run.
	Replay string
	// MaxDeliveries is when a message with no dead-letter queue is given up.
	MaxDeliveries int
	// RealTime makes each wait take its real time.
	RealTime bool
	// StopAtFirst ends the search at its first violation.
	StopAtFirst bool
	// ShortNames replace the generated names of functions in the steps of a story.
	ShortNames prose.ShortNames
	// Describe formats a user's own state. It is required if a trial has one.
	Describe func(any) string
	// Progress is told how many schedules have run, and how many are known.
	Progress func(done, known int)
}

// search is the state of one call of Search. Only its trials run on other goroutines.
type search struct {
	Options
	report  Report
	stopAt  time.Time // when no more schedules start, which leaves time to confirm a violation
	ignored *ignoreList

	habits   *habits
	masks    masks
	alike    []*Trial        // clean runs that differ only in their dates and ids
	base     *Trial          // the clean run with one message in each batch
	batch    *Trial          // the clean run with full batches, or nil if it adds nothing
	reversed *Trial          // the clean run in the opposite order, or nil
	clean    []*Trial        // every clean run that a state may equal
	orders   map[string]bool // those that have been run cleanly

	batchesFail bool // a full batch fails even in a clean run

	switches, pairs []schedule // wait until the simpler schedules have run
	tried           map[string]bool
	done, planned   int // schedules that have run, and those of the stages that have not started
	covered         map[string]int
	redelivered     bool
	doubts          []error // states that differed, and could not be judged
}

// Search runs the search. An error is that of a trial or of ctx; for handlers that cannot
// be judged, see [Report.Undecided].
func Search(ctx context.Context, options Options) (*Report, error) {
	options.Budget, options.Workers, options.Depth = cmp.Or(options.Budget, DefaultBudget), max(1, options.Workers), max(1, options.Depth)
	s := &search{
		Options: options, stopAt: time.Now().Add(options.Budget * 9 / 10), orders: map[string]bool{}, covered: map[string]int{},
		tried: map[string]bool{}, ignored: &ignoreList{options.Ignore, map[string]bool{}},
	}
	s.report = Report{Violations: []Violation{}, Notes: []string{}}
	defer func(start time.Time) { s.report.took = time.Since(start) }(time.Now())
	replay, err := parseSchedule(cmp.Or(options.Replay, "clean"))
	if err != nil {
		return nil, err
	}
	if options.Replay == "" { // A replay may wait for a debugger.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, options.Budget, errBudget)
		defer cancel()
	}

	err = s.runClean(ctx)
	switch {
	case errors.Is(err, errBudget):
		err = undecided{errors.New("the clean runs did not end within the budget; raise it, or send fewer messages")}
	case err == nil && options.Replay != "":
		err = s.replay(ctx, replay)
	case err == nil:
		err = s.explore(ctx)
	}
	if u, ok := errors.AsType[undecided](err); ok {
		s.report.Undecided = u.Error()
		return &s.report, nil
	}
	if err != nil && !errors.Is(err, errBudget) && !errors.Is(err, errFound) {
		return nil, err
	}
	s.conclude(err)
	return &s.report, nil
}

var (
	errBudget = errors.New("the budget has run out")
	errFound  = errors.New("a violation has been found")
)

// undecided says why the handlers cannot be judged.
type undecided struct{ error }

// explore tries the schedules, likeliest first.
func (s *search) explore(ctx context.Context) error {
	if err := s.judge(ctx, s.base); err != nil { // for an idempotency key that two messages share
		return err
	}
	deliveries := slices.DeleteFunc(slices.Clone(s.base.deliveries), func(d *delivery) bool { return !d.worthDisturbing() })
	if s.base.own != nil {
		if err := s.redeliverWhole(ctx, deliveries); err != nil {
			return err
		}
	}
	stages := s.planRounds(deliveries)
	for _, next := range stages {
		s.planned += len(next.schedules)
	}
	for _, next := range stages {
		s.planned -= len(next.schedules)
		if err := s.try(ctx, next.schedules, next.workers); err != nil {
			return err
		}
	}
	if err := s.tryWaiting(ctx, &s.switches); err != nil {
		return err
	}
	if err := s.tryDistantPairs(ctx, deliveries); err != nil {
		return err
	}
	for len(s.switches)+len(s.pairs) > 0 {
		for _, list := range []*[]schedule{&s.switches, &s.pairs} {
			if err := s.tryWaiting(ctx, list); err != nil {
				return err
			}
		}
	}
	return nil
}

// tryDistantPairs overlaps the messages that the rounds did not.
func (s *search) tryDistantPairs(ctx context.Context, deliveries []*delivery) error {
	for distance := roundSize; distance < len(deliveries); distance++ {
		var all []schedule
		for i, later := range deliveries[distance:] {
			all = append(all, s.races(deliveries[i], later)...)
		}
		if err := cmp.Or(context.Cause(ctx), s.try(ctx, all, s.Workers)); err != nil {
			return err
		}
	}
	return nil
}

// tryWaiting tries the schedules of a list until they add no more to it.
func (s *search) tryWaiting(ctx context.Context, list *[]schedule) error {
	for len(*list) > 0 {
		all := *list
		*list = nil
		if err := s.try(ctx, all, s.Workers); err != nil {
			return err
		}
	}
	return nil
}

// maxRedeliveredAlone is how many messages redeliverWhole gives schedules of their own.
const maxRedeliveredAlone = 50

// redeliverWhole makes whole deliveries again, one at a time and then all together. It is for a user's
// own state, whose changes may come with no call to disturb. The budget does not cut it short.
func (s *search) redeliverWhole(ctx context.Context, deliveries []*delivery) error {
	var single, combined []schedule
	for _, kind := range []moveKind{again, dieAtEnd, together} {
		var all schedule
		for _, d := range deliveries {
			if d.batch == nil || !d.succeeded() || kind == again && d.batch.messages[0].group != "" || kind == together && !d.canRepeat {
				continue
			}
			m := move{kind: kind, at: d.name}
			if kind == together {
				m.other = d.batch.messages[0].name
			}
			if all = all.with(m); len(all.moves) <= maxRedeliveredAlone {
				single = append(single, schedule{}.with(m))
			}
		}
		if len(all.moves) > 1 {
			combined = append(combined, all)
		}
	}
	for _, one := range slices.Concat(single, combined) {
		unbounded := context.WithoutCancel(ctx)
		trials, err := s.runAll(unbounded, []schedule{one}, 1)
		if err := cmp.Or(s.judgeAll(unbounded, trials), err); err != nil {
			return err
		}
	}
	return nil
}

// try runs and judges schedules, for as long as the budget lasts.
func (s *search) try(ctx context.Context, all []schedule, workers int) error {
	all = slices.DeleteFunc(all, func(one schedule) bool {
		tried := s.tried[one.id()]
		s.tried[one.id()] = true
		return tried
	})
	known := s.done + len(all) + s.planned
	size := 1
	if workers > 1 {
		size = 4 * workers
	}
	for group := range slices.Chunk(all, size) {
		if s.Progress != nil {
			s.Progress(s.done, known+len(s.switches)+len(s.pairs))
		}
		starting, cancel := context.WithDeadlineCause(ctx, s.stopAt, errBudget)
		trials, err := s.runAll(starting, group, workers)
		cancel()
		if err := cmp.Or(s.judgeAll(ctx, trials), err); err != nil {
			return err
		}
	}
	return nil
}

// runAll runs schedules. After an error, it still returns the trials that had ended.
func (s *search) runAll(ctx context.Context, all []schedule, workers int) ([]*Trial, error) {
	trials := make([]*Trial, len(all))
	for i, one := range all {
		trials[i] = newTrial(&s.Options, one, s.habits)
	}
	return s.perform(ctx, trials, workers)
}

// perform runs trials on a number of goroutines, of which one is the caller's.
func (s *search) perform(ctx context.Context, trials []*Trial, workers int) (ended []*Trial, _ error) {
	errs := make([]error, len(trials))
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1) - 1); i < len(trials); i = int(next.Add(1) - 1) {
			if errs[i] = context.Cause(ctx); errs[i] == nil {
				if err := s.Run(ctx, trials[i]); err != nil {
					errs[i] = cmp.Or(context.Cause(ctx), err)
				}
			}
			trials[i].server, trials[i].start = nil, nil
		}
	}
	var others sync.WaitGroup
	for range min(workers, len(trials)) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	for i, t := range trials {
		if errs[i] == nil {
			ended = append(ended, t)
		}
	}
	return ended, cmp.Or(errs...)
}

// rerun runs a schedule again, to confirm a violation before it is reported.
func (s *search) rerun(ctx context.Context, one schedule) (*Trial, error) {
	t := newTrial(&s.Options, one, s.habits)
	t.Confirming = true
	_, err := s.perform(ctx, []*Trial{t}, 1)
	return t, err
}

func (s *search) run(ctx context.Context, one schedule) (*Trial, error) {
	trials, err := s.runAll(ctx, []schedule{one}, 1)
	if err != nil {
		return nil, err
	}
	return trials[0], nil
}

// judgeAll judges trials, and plans the schedules that follow from them.
func (s *search) judgeAll(ctx context.Context, trials []*Trial) error {
	for _, t := range trials {
		s.done++
		s.tried[t.schedule.id()] = true
		if !t.tookEffect() { // For example, the second message of an overlap had not been sent yet.
			continue
		}
		s.count(t)
		if err := s.judge(ctx, t); err != nil {
			return err
		}
		s.switches = append(s.switches, s.laterSwitches(t)...)
		if len(t.schedule.moves) < s.Depth && !t.wrong {
			s.pairs = append(s.pairs, t.secondDisturbances()...)
		}
	}
	return nil
}

func (s *search) replay(ctx context.Context, one schedule) error {
	t := newTrial(&s.Options, one, s.habits)
	t.Replaying, t.Confirming = true, true
	if _, err := s.perform(ctx, []*Trial{t}, 1); err != nil {
		return err
	}
	if !t.tookEffect() {
		return undecided{fmt.Errorf("the run never came to the call or the delivery that %s disturbs; "+
			"if the handler or the messages have changed, explore again", s.Replay)}
	}
	s.count(t)
	s.report.Steps = t.story()
	return s.judge(ctx, t)
}
