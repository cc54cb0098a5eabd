package explore

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/base/plain"
)

// shifts move two clean runs to dates that differ from today's, and from each other, in every field.
var shifts = []time.Duration{
	400*24*time.Hour + 5*time.Hour + 7*time.Minute + 11123*time.Millisecond,
	836*24*time.Hour + 14*time.Hour + 29*time.Minute + 37456*time.Millisecond,
}

// nearShifts are for handlers that act differently in another year, as one that drops old messages does.
var nearShifts = []time.Duration{61123 * time.Millisecond, 137456 * time.Millisecond}

// runClean makes the clean runs, and learns from them what to expect and what to leave out.
func (s *search) runClean(ctx context.Context) error {
	first, err := s.run(ctx, schedule{})
	if err != nil {
		return err
	}
	if err := first.checkClean(); err != nil {
		return undecided{err}
	}
	if err := s.runShifted(ctx, first); err != nil {
		return err
	}
	s.habits = learnHabits(s.alike)

	if s.base, err = s.run(ctx, schedule{}); err != nil {
		return err
	}
	for name, m := range s.base.byName {
		s.habits.poison[name] = m.fate != deleted
	}
	if s.batch, err = s.run(ctx, schedule{batched: true}); err != nil {
		return err
	}
	for _, d := range s.base.deliveries {
		for _, c := range d.calls {
			s.habits.calls[c.fingerprint] = c.Call
		}
	}
	if own := first.own; own != nil && (!reflect.DeepEqual(own.value, s.base.own.value) || s.Describe(own.value) != own.text) {
		return undecided{fmt.Errorf("two clean runs have different results:\nfirst:   %s\nsecond:  %s\n"+
			"Make fresh state inside setup, and read it in a form that does not depend on chance or on the order of concurrent work",
			own.text, s.base.own.text)}
	}
	if err := s.learn(s.base); err != nil {
		return err
	}
	if first.own == nil && len(s.masks.apply(s.base.facts)) == 0 {
		return undecided{fmt.Errorf("no effect was seen: the handlers changed no table, object or parameter, "+
			"sent nothing onward and made no changing call to a stub. %s", Unseen)}
	}

	s.clean = []*Trial{s.base}
	switch {
	case !slices.ContainsFunc(s.batch.deliveries, func(d *delivery) bool { return len(d.messages()) > 1 }):
		s.batch = nil
	case s.batch.hasFailedBatch():
		s.batch, s.batchesFail = nil, true
	default:
		s.clean = append(s.clean, s.batch)
	}
	if err := s.checkOrder(ctx); err != nil {
		return err
	}
	return s.checkBatch(ctx)
}

// checkBatch tells the user if full batches leave a result that single messages do not.
func (s *search) checkBatch(ctx context.Context) error {
	if s.batch == nil {
		return nil
	}
	differences := s.masks.compare(s.base, s.batch).differences
	if len(differences) == 0 {
		return nil
	}
	if _, err := s.runOrder(ctx, writeOrder(s.base, s.batch)); err != nil {
		return err
	}
	if !slices.ContainsFunc(s.clean, func(t *Trial) bool { return t != s.batch && len(s.masks.compare(t, s.batch).differences) == 0 }) {
		s.note(fmt.Sprintf("With no disturbance, full batches leave another result than single messages do, in %s. "+
			"Check that the handler reads every record of its event, and that records which it handles at once do not race.", differences[0].Where))
	}
	return nil
}

// checkClean says why a run with no disturbance cannot be what others are compared with.
func (t *Trial) checkClean() error {
	switch i := slices.IndexFunc(t.deliveries, func(d *delivery) bool { return d.err != "" }); {
	case t.refused != nil:
		return t.refused
	case slices.ContainsFunc(t.deliveries, (*delivery).succeeded):
		return nil
	case i >= 0:
		return fmt.Errorf("no message succeeded in a clean run; %s failed with: %s%s", t.deliveries[i].function, plain.Line(t.deliveries[i].err, maxShown), t.Detail)
	case len(t.deliveries) == 0 && len(t.byID) == 0:
		return fmt.Errorf("no message reached a queue or a function; check the subscriptions, rules and notifications on their way%s", t.Detail)
	}
	return fmt.Errorf("of %d sent, no message succeeded in a clean run%s", t.names["m"], t.Detail)
}

// runShifted runs cleanly at other dates and with other ids, to find the values that depend on them.
func (s *search) runShifted(ctx context.Context, first *Trial) (err error) {
	s.alike = []*Trial{first}
	if !slices.ContainsFunc(first.steps, func(st step) bool { return st.kind == called }) {
		return nil
	}
	if first.onWallClock { // Its time cannot be moved, so at least its seconds must differ.
		select {
		case <-time.After(1100 * time.Millisecond):
		case <-ctx.Done():
		}
	}
	for _, distances := range [][]time.Duration{shifts, nearShifts} {
		var trials []*Trial
		for i, shift := range distances {
			t := newTrial(&s.Options, schedule{}, nil)
			t.Shift, t.Variant = shift, uint64(i+1)
			trials = append(trials, t)
		}
		if _, err := s.perform(ctx, trials, s.Workers); err != nil {
			return err
		}
		s.alike = []*Trial{first}
		if err = s.learn(trials...); err == nil {
			return nil
		}
		s.note("The clean run has another result in another year, so it was repeated only minutes apart.")
	}
	return err
}

// learn adds clean runs to those that show what varies. It fails if they differ in more than their values.
func (s *search) learn(trials ...*Trial) error {
	s.alike = append(s.alike, trials...)
	s.masks = learnMasks(s.alike, s.ignored)
	for _, t := range trials {
		var c comparison
		c.compareFacts(s.masks.apply(s.alike[0].facts), s.masks.apply(t.facts))
		c.compareFates(s.alike[0], t)
		if len(c.differences) > 0 {
			d := c.differences[0]
			return undecided{cmp.Or(t.refused, fmt.Errorf("two clean runs have different results, in %s:\nfirst:   %s\nsecond:  %s\n"+
				"If the handler keeps state where sluice cannot see it, such as in a file, each run starts from what the last one left",
				d.Where, d.Expected, d.Found))}
		}
	}
	return nil
}

// checkOrder runs the messages in reverse, to tell the user whether their order matters.
func (s *search) checkOrder(ctx context.Context) (err error) {
	order := oneByOne(s.base.order((*message).firstSuccess))
	if len(order) < 2 {
		return nil
	}
	slices.Reverse(order)
	s.reversed, err = s.runOrder(ctx, order)
	return err
}

// runOrder makes a clean run in an order. It returns nil if that has been done before.
func (s *search) runOrder(ctx context.Context, order [][]string) (*Trial, error) {
	key := fmt.Sprint(order)
	if s.orders[key] {
		return nil, nil
	}
	t, err := s.run(ctx, schedule{order: order})
	if err != nil {
		return nil, err
	}
	s.orders[key] = true
	if !slices.ContainsFunc(order, func(batch []string) bool { return len(batch) > 1 }) && len(s.masks.compare(s.base, t).differences) > 0 {
		s.note("The result depends on the order of the messages, which SQS keeps only within a group of a FIFO queue.")
	}
	// A batch that fails is delivered again, and what that leaves is not a result to expect.
	if t.hasFailedBatch() {
		return nil, nil
	}
	s.clean = append(s.clean, t)
	return t, nil
}

// hasFailedBatch reports whether a delivery of several messages did not succeed.
func (t *Trial) hasFailedBatch() bool {
	return slices.ContainsFunc(t.deliveries, func(d *delivery) bool { return len(d.messages()) > 1 && !d.succeeded() })
}
