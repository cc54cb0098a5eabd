package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// judge compares a run with the clean ones, and reports a violation that it can confirm.
func (s *search) judge(ctx context.Context, t *Trial) error {
	differences := s.differences(t)
	if len(differences) == 0 {
		return nil
	}
	t.wrong = true
	v := newViolation(t, differences)
	if known := s.report.sameCause(v); known != nil && !v.simplerThan(known) {
		return nil
	}
	confirmed, err := s.confirm(ctx, t)
	if errors.Is(err, errBudget) {
		s.doubts = append(s.doubts, fmt.Errorf("the schedule %s left another state, and the budget ran out before that was confirmed", t.schedule.id()))
	}
	t.wrong = confirmed != nil
	if !t.wrong {
		return err
	}
	if len(t.schedule.moves) > s.Depth && !t.Replaying {
		if confirmed, err = s.shrink(ctx, confirmed); err != nil {
			return err
		}
	}
	s.report.add(newViolation(confirmed, s.differences(confirmed)))
	if s.StopAtFirst {
		return errFound
	}
	return nil
}

// differences returns how a run differs from the closest of the clean runs so far.
func (s *search) differences(t *Trial) []Difference {
	base := s.base
	if t.schedule.batched && s.batch != nil {
		base = s.batch
	}
	closest := s.masks.compare(base, t)
	// A user's own state must not change at all when whole deliveries are repeated. That
	// catches an old write that undoes a newer one.
	if !t.onlyRedelivers() || !slices.ContainsFunc(closest.differences, func(d Difference) bool { return d.Where == OwnState }) {
		for _, clean := range s.clean {
			if len(closest.differences) == 0 {
				break
			}
			if c := s.masks.compare(clean, t); len(c.differences) == 0 {
				closest = c
			}
		}
	}
	if len(closest.differences) == 0 {
		for _, p := range closest.resent {
			s.note(fmt.Sprintf("A message can be sent twice to the %v. AWS may also deliver one twice, so whatever reads it must be idempotent.", p))
		}
	}
	if closest.spent {
		s.note("A message was dead-lettered when the disturbance fell on its last receive. Those runs were not compared; a higher maxReceiveCount allows for them.")
	}
	return append(closest.differences, s.masks.reusedKeys(t)...)
}

// onlyRedelivers reports whether the schedule does nothing but make whole deliveries again.
func (t *Trial) onlyRedelivers() bool {
	return !slices.ContainsFunc(t.schedule.moves, func(m move) bool { return m.kind != again && m.kind != dieAtEnd && m.kind != together })
}

// explained runs the messages cleanly in other orders, and reports whether one leaves the same state as t.
func (s *search) explained(ctx context.Context, t *Trial) (bool, error) {
	if len(s.differences(t)) == 0 {
		return true, nil
	}
	for order := range cleanOrders(s.base, t) {
		clean, err := s.runOrder(ctx, order)
		if err != nil || clean != nil && len(s.differences(t)) == 0 {
			return err == nil, err
		}
	}
	return false, nil
}

// maxConfirmations is how often a schedule is run again before it is taken not to repeat.
const maxConfirmations = 3

// confirm returns a second run of a schedule that has left a wrong state. It returns nil if
// the state is right after all, or if it cannot be held against the handlers.
func (s *search) confirm(ctx context.Context, t *Trial) (*Trial, error) {
	if right, err := s.explained(ctx, t); right || err != nil {
		return nil, err
	}
	// Since the clean runs, the minute may have changed for a handler that is not on sluice's clock.
	later, err := s.run(ctx, schedule{})
	if err == nil {
		err = s.learn(later)
	}
	if err != nil || len(s.differences(t)) == 0 {
		return nil, err
	}
	doubt := s.doubt(t)
	if t.Replaying && doubt == nil {
		return t, nil
	}
	for i := 0; i < maxConfirmations && (doubt == nil || t.waitedTooLong()); i++ {
		second, err := s.rerun(ctx, t.schedule)
		if err != nil {
			return nil, err
		}
		right, err := s.explained(ctx, second)
		switch {
		case err != nil:
			return nil, err
		case !right && s.doubt(second) == nil:
			return second, nil
		case right && second.tookEffect() && !second.waitedTooLong() && t.waitedTooLong():
			return nil, nil
		}
	}
	s.doubts = append(s.doubts, cmp.Or(doubt, fmt.Errorf("the schedule %s left another state once, and not when it was run again", t.schedule.id())))
	return nil, nil
}

func (t *Trial) waitedTooLong() bool {
	return slices.ContainsFunc(t.deliveries, func(d *delivery) bool { return d.timedOutWaiting })
}

// doubt says why a run's state may be sluice's doing, and not the handlers'.
func (s *search) doubt(t *Trial) error {
	switch {
	case t.refused != nil:
		return t.refused
	case t.waitedTooLong():
		return fmt.Errorf("in the schedule %s, a handler timed out while it was held for another; raise its timeout", t.schedule.id())
	case s.orderMayExplain(t):
		return fmt.Errorf("the schedule %s left another state, but the result depends on the order of the messages, and there are too many "+
			"orders to try them all; send at most %d messages, counting those that handlers send", t.schedule.id(), maxPermuted)
	case t.missedSkip != "" && slices.ContainsFunc(s.differences(t), func(d Difference) bool { return d.kind != Repeated }):
		// A standard queue may repeat a message at once, so a repeated effect needs no wait.
		return fmt.Errorf("the schedule %s left another state, but %s is not on sluice's clock and did not see the wait that had been skipped, "+
			"so a lease may only have seemed to be held; let sluice build it from its source, or use --real-time (in a test, leave out RealTime)", t.schedule.id(), t.missedSkip)
	}
	return nil
}

// shrink removes moves from a schedule, in smaller and smaller chunks, as long as the rest
// still leaves a wrong state.
func (s *search) shrink(ctx context.Context, t *Trial) (*Trial, error) {
	for size := len(t.schedule.moves) / 2; size > 0; size /= 2 {
		for at := 0; at < len(t.schedule.moves) && size < len(t.schedule.moves); {
			moves := t.schedule.moves
			smaller, err := s.rerun(ctx, schedule{moves: slices.Concat(moves[:at], moves[min(at+size, len(moves)):])})
			switch {
			case err != nil:
				return nil, err
			case len(s.differences(smaller)) > 0:
				t = smaller
			default:
				at += size
			}
		}
	}
	return t, nil
}
