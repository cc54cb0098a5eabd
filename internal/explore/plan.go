package explore

import (
	"slices"
)

// This file derives schedules from a run: each has that run's moves, and one more.

// The first few messages get every kind of schedule before the next few get any, so that a
// search that is cut short has still tried each kind.
const roundSize = 3

// stage is some schedules, and how many of them may run at once.
type stage struct {
	schedules []schedule
	workers   int
}

// planRounds returns the schedules that follow from the clean runs alone, likeliest first.
func (s *search) planRounds(deliveries []*delivery) (stages []stage) {
	var full []*delivery
	if s.batch != nil {
		full = slices.DeleteFunc(slices.Clone(s.batch.deliveries), func(d *delivery) bool { return len(d.messages()) < 2 })
	}
	for from := 0; from < len(deliveries); from += roundSize {
		var first, slow []schedule
		for i := from; i < min(from+roundSize, len(deliveries)); i++ {
			d, alone := deliveries[i], schedule{}
			first = slices.Concat(first, alone.redelivery(d), alone.interruptions(d, d.calls, s.habits.parallel[d.function]), alone.overlapsOf(d, d, d.calls))
			for _, earlier := range deliveries[max(0, i-roundSize+1):i] {
				first = append(first, s.races(earlier, d)...)
			}
			slow = append(slow, alone.lostReplies(d.calls)...)
		}
		// An SDK sleeps before it repeats a call, so more of the slow ones can run at once.
		stages = append(stages, stage{first, s.Workers}, stage{slow, s.Workers * min(s.Workers, 3)})
		if len(full) > 0 {
			stages, full = append(stages, s.planBatch(full[0])), full[1:]
		}
	}
	for _, d := range full {
		stages = append(stages, s.planBatch(d))
	}
	return stages
}

func (s *search) planBatch(d *delivery) stage {
	batched := schedule{batched: true}
	all := batched.interruptions(d, d.calls, s.habits.parallel[d.function])
	// A call that only a batch makes, such as one write for all of its messages, has not lost its reply yet.
	for _, c := range d.calls {
		if _, known := s.habits.calls[c.fingerprint]; !known {
			all = append(all, batched.lostReplies([]*call{c})...)
		}
	}
	return stage{all, s.Workers}
}

// worthDisturbing reports whether a delivery of a clean run led anywhere. A message that
// fails anyway has no right result to keep.
func (d *delivery) worthDisturbing() bool {
	return d.requestID != "" && !slices.ContainsFunc(d.origin().messages(), func(m *message) bool { return m.fate != deleted })
}

// redelivery returns the schedule in which a delivery that succeeded is made again.
func (s schedule) redelivery(d *delivery) []schedule {
	if !d.succeeded() || d.batch == nil || s.batched || d.batch.messages[0].group != "" {
		return nil
	}
	return []schedule{s.with(move{kind: again, at: d.name})}
}

// interruptions returns the schedules in which a delivery dies or sees one of some calls fail.
//
// To die after a call leaves the same state as to die before the next. So the process dies
// only after each write, and once before it has done anything.
func (s schedule) interruptions(d *delivery, calls []*call, parallel bool) (all []schedule) {
	if d.succeeded() && d.batch != nil {
		all = append(all, s.with(move{kind: dieAtEnd, at: d.name}))
	}
	for _, c := range calls {
		if c.isStep() || c == d.calls[0] || parallel && c.Write {
			all = append(all, s.with(move{kind: dieBefore, at: c.name}))
		}
		if c.Write && !c.isStep() {
			all = append(all, s.with(move{kind: dieAfter, at: c.name}))
		}
		if !c.isStep() {
			all = append(all, s.with(move{kind: failCall, at: c.name}))
		}
	}
	return all
}

// lostReplies returns the schedules in which a write takes effect and the handler does not learn of it.
func (s schedule) lostReplies(calls []*call) (all []schedule) {
	for _, c := range calls {
		if c.Write && !c.isStep() {
			all = append(all, s.with(move{kind: loseReply, at: c.name}))
		}
	}
	return all
}

// canOverlap reports whether b could be delivered while a runs. They may be the same delivery.
func canOverlap(a, b *delivery) bool {
	switch {
	case a.batch == nil || b.batch == nil:
		return false
	case a == b:
		return a.canRepeat
	}
	first, second := a.batch.messages[0], b.batch.messages[0]
	return first != second && !first.sameGroup(second) && (a.canOverlap || a.function != b.function)
}

// overlapsOf returns the schedules in which b overtakes a at one of its calls.
// others are the calls that b may make.
func (s schedule) overlapsOf(a, b *delivery, others []*call) (all []schedule) {
	if !canOverlap(a, b) {
		return nil
	}
	for _, at := range switchPoints(a.calls, others) {
		all = append(all, s.with(move{overlap, a.name, b.batch.messages[0].name, []string{at}}))
	}
	return all
}

// races returns the schedules in which either of two deliveries of the clean run overtakes the other.
// The second to come may do less than it would have as the first, so the reversed run's calls count too.
func (s *search) races(a, b *delivery) (all []schedule) {
	if !canOverlap(a, b) {
		return nil
	}
	for _, pair := range [][2]*delivery{{a, b}, {b, a}} {
		others := s.callsOf(pair[1].batch.messages[0].name)
		all = append(all, schedule{}.overlapsOf(pair[0], pair[1], others)...)
		if m := s.reversed.find(pair[0].batch.messages[0].name); m != nil {
			all = append(all, schedule{}.overlapsOf(m.deliveries[0], pair[1], others)...)
		}
	}
	return all
}

// callsOf returns the calls that a message leads to in the clean run and in its reverse.
func (s *search) callsOf(name string) (calls []*call) {
	for _, t := range []*Trial{s.base, s.reversed} {
		if m := t.find(name); m != nil {
			calls = append(calls, m.firstSuccess().calls...)
		}
	}
	return calls
}

// find returns a message that has been delivered, or nil. The trial may be nil.
func (t *Trial) find(name string) *message {
	if t == nil || t.byName[name] == nil || len(t.byName[name].deliveries) == 0 {
		return nil
	}
	return t.byName[name]
}

// switchPoints returns the calls before which it can matter that the other delivery goes next.
// The call must conflict with one of the other's, or it could as well go first. It must not be the first
// of its turn, unless it is a step, which stands for whatever work is around it.
func switchPoints(turn, others []*call) (names []string) {
	for i, c := range turn {
		if c.conflictsWithAny(others) && (i > 0 || c.isStep()) {
			names = append(names, c.name)
		}
	}
	return names
}

// laterSwitches returns the schedules in which the overlap of a run has one more switch.
func (s *search) laterSwitches(t *Trial) (all []schedule) {
	moves := t.schedule.moves
	if len(moves) == 0 || moves[len(moves)-1].kind != overlap {
		return nil
	}
	m := moves[len(moves)-1]
	i := slices.IndexFunc(t.deliveries, func(d *delivery) bool { return d.second })
	running, waiting := t.deliveries[i], t.deliveries[i].partner
	if len(m.switches)%2 == 0 {
		running, waiting = waiting, running
	}
	// The turn starts at the call where the delivery last waited. The other's calls may depend on
	// the order, so those of the clean run count too.
	turn := running.calls
	if n := len(m.switches); n > 1 {
		turn = callsFrom(turn, m.switches[n-2])
	}
	others := slices.Concat(callsFrom(waiting.calls, m.switches[len(m.switches)-1]), s.callsOf(waiting.batch.messages[0].name))
	for _, at := range switchPoints(turn, others) {
		if !slices.Contains(m.switches, at) {
			next, earlier := m, t.schedule
			next.switches, earlier.moves = append(slices.Clip(m.switches), at), moves[:len(moves)-1]
			all = append(all, earlier.with(next))
		}
	}
	return all
}

func callsFrom(calls []*call, name string) []*call {
	return calls[max(0, slices.IndexFunc(calls, func(c *call) bool { return c.name == name })):]
}

// secondDisturbances returns the schedules that add a disturbance after that of a run. It falls
// on the same messages, or on others that touch the same data.
func (t *Trial) secondDisturbances() (all []schedule) {
	s := t.schedule
	first := slices.IndexFunc(t.deliveries, func(d *delivery) bool { return d.disturbed })
	disturbed := t.deliveries[first]
	for _, d := range t.deliveries[first:] {
		related := d.disturbed || anyConflict(d.calls, disturbed.calls) ||
			slices.ContainsFunc(d.messages(), func(m *message) bool { return slices.Contains(m.deliveries, disturbed) })
		if !related || d.requestID == "" {
			continue
		}
		calls := d.calls
		if i := slices.IndexFunc(calls, func(c *call) bool { return c.move != "" }); i >= 0 {
			calls = calls[i+1:]
		}
		if d.killed || s.find(d.name, again).kind != "" {
			continue
		}
		all = slices.Concat(all, s.redelivery(d), s.interruptions(d, calls, t.habits.parallel[d.function]), s.lostReplies(calls))
		if !d.disturbed && !s.overlaps() && !s.batched {
			all = append(all, s.overlapsOf(d, d, d.calls)...)
		}
	}
	return all
}
