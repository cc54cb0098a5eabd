package explore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/project/build"
)

// Report is the result of a search. Its JSON is what the command prints.
type Report struct {
	// Schedules counts those that were run and judged, without the clean runs.
	Schedules int `json:"schedules"`
	// Complete says that every schedule of the depth that was asked for was run and judged.
	Complete   bool        `json:"complete"`
	Violations []Violation `json:"violations"`
	// Races are those that the race detector saw in any run. The caller of the search adds them.
	Races []build.Race `json:"races,omitempty"`
	// Undecided says why the handlers could not be judged. It is empty if there is a violation.
	Undecided string   `json:"undecided,omitempty"`
	Notes     []string `json:"notes"`
	// Masked has the paths that differ between clean runs, and Ignored those that the user left out.
	Masked     []string `json:"masked,omitempty"`
	Ignored    []string `json:"ignored,omitempty"`
	Covered    []string `json:"covered,omitempty"`
	NotCovered []string `json:"not_covered,omitempty"`
	// Steps are those of a replay.
	Steps []Step `json:"steps,omitempty"`

	took time.Duration
}

// Kind is what went wrong.
type Kind string

// The kinds of violation.
const (
	Repeated    Kind = "effect-repeated"
	Lost        Kind = "effect-lost"
	Overwritten Kind = "update-overwritten"
	Stuck       Kind = "message-stuck"
)

var titles = map[Kind]string{
	Repeated: "An effect is repeated", Lost: "An effect is lost",
	Overwritten: "An update is overwritten", Stuck: "A message can no longer succeed",
}

var cures = map[Kind]string{
	Repeated: "Make the effect and the record of it one write: a conditional write or a transaction. " +
		"For another service, send an idempotency key that comes from the message.",
	Lost: "Count a message as done only when all of its effects are. Return each error, give a claim a lease, " +
		"and on a retry do the later steps even if the first is already done.",
	Overwritten: "Do not write back what was read. Use an update expression, or make the write conditional on a version.",
	Stuck: "Let a retry take over from an attempt that died: give a claim a lease that ends before the retries do, " +
		"and count work that is already done as a success.",
}

const (
	reusedKeyCure   = "Give each request its own idempotency key, and build its body from the message alone, with no new time or id."
	brokenOrderCure = "On a FIFO queue, stop at the first record that fails, and report it and all that follow it as failed."
)

// Violation is a schedule that leaves a state which no clean run does.
type Violation struct {
	Kind Kind   `json:"kind"`
	ID   string `json:"id"`
	// When says what the schedule does, as a clause that follows that word.
	When        string       `json:"when"`
	Function    string       `json:"function,omitempty"`
	Messages    []string     `json:"messages,omitempty"`
	Steps       []Step       `json:"steps"`
	Differences []Difference `json:"differences"`
	Cure        string       `json:"cure"`
	// Counters has the paths that differ, if all look like versions or counts of attempts.
	Counters []string `json:"counters,omitempty"`
	// Detail is that of the trial.
	Detail string `json:"-"`

	schedule schedule
}

// OwnState is where a difference in the user's own state is.
const OwnState = "the test's state"

// Difference is one part of the state that is wrong.
type Difference struct {
	Where    string `json:"where"`
	Expected string `json:"expected"`
	Found    string `json:"found"`

	kind      Kind
	place     string
	counters  map[string]bool // the paths that differ, and whether each looks like a counter
	reusedKey bool
}

func newViolation(t *Trial, differences []Difference) Violation {
	v := Violation{
		Kind: kindOf(t, differences), ID: t.schedule.id(), When: t.String(), Messages: t.disturbedMessages(),
		Steps: t.story(), Differences: differences, Counters: counterPaths(differences), Detail: t.Detail, schedule: t.schedule,
	}
	if i := slices.IndexFunc(t.deliveries, func(d *delivery) bool { return d.disturbed }); i >= 0 {
		v.Function = t.deliveries[i].function
	}
	switch {
	case differences[0].reusedKey:
		v.Cure = reusedKeyCure
	case t.brokeOrder():
		v.Cure = brokenOrderCure
	default:
		v.Cure = cures[v.Kind]
	}
	return v
}

// sameCause returns the violation that is wrong in one of the same places and has the same kind, or nil.
// One race can show as several kinds, depending on which message wins it.
func (r *Report) sameCause(v Violation) *Violation {
	for i, known := range r.Violations {
		if (known.Kind == v.Kind || known.schedule.races() && v.schedule.races()) && slices.ContainsFunc(known.Differences, func(a Difference) bool {
			return slices.ContainsFunc(v.Differences, func(b Difference) bool { return a.place == b.place })
		}) {
			return &r.Violations[i]
		}
	}
	return nil
}

// simplerThan prefers fewer disturbances, then single messages to a batch, and then fewer steps.
func (v Violation) simplerThan(other *Violation) bool {
	a, b := v.schedule, other.schedule
	if len(a.moves) == len(b.moves) && a.batched != b.batched {
		return b.batched
	}
	return cmp.Or(cmp.Compare(len(a.moves), len(b.moves)), cmp.Compare(len(v.Steps), len(other.Steps))) < 0
}

// add keeps the simplest violation of each cause.
func (r *Report) add(v Violation) {
	if known := r.sameCause(v); known == nil {
		r.Violations = append(r.Violations, v)
	} else if v.simplerThan(known) {
		*known = v
	}
}

// Unseen says what no search can see.
const Unseen = "sluice cannot see a database on a socket, a file, or a server on loopback."

func (s *search) note(text string) {
	if !slices.Contains(s.report.Notes, text) {
		s.report.Notes = append(s.report.Notes, text)
	}
}

// The kinds of schedule, as a report counts them.
const (
	deaths       = "a process dies"
	failures     = "a call fails"
	replyLosses  = "a reply is lost"
	redeliveries = "a message comes again"
	batches      = "a batch fails and comes again"
	duplicates   = "two deliveries of a message overlap"
	races        = "two messages overlap"
	several      = "there are several disturbances"
)

func (s *search) count(t *Trial) {
	s.report.Schedules++
	s.redelivered = s.redelivered || len(t.deliveries) > len(s.base.deliveries)
	if len(t.schedule.moves) == 0 {
		return
	}
	kind := deaths
	switch m := t.schedule.moves[0]; {
	case len(t.schedule.moves) > 1 && s.Depth > 1: // At depth 1, this is one kind of repeat for every message.
		kind = several
	case m.kind == loseReply:
		kind = replyLosses
	case t.schedule.batched:
		kind = batches
	case m.kind == failCall:
		kind = failures
	case m.kind == again:
		kind = redeliveries
	case m.kind.overlaps() && m.other == m.message():
		kind = duplicates
	case m.kind.overlaps():
		kind = races
	}
	s.covered[kind]++
}

// conclude fills in what was and was not covered. ended is why the search stopped early, if it did.
func (s *search) conclude(ended error) {
	r := &s.report
	r.Complete, r.Masked = ended == nil && len(s.doubts) == 0 && s.Replay == "", s.masks.paths()
	for _, pattern := range s.Ignore {
		if s.ignored.used[pattern] {
			r.Ignored = append(r.Ignored, pattern)
		} else {
			s.note(fmt.Sprintf("Nothing in the state has the ignored path %q.", pattern))
		}
	}
	for _, kind := range []string{deaths, failures, replyLosses, redeliveries, batches, duplicates, races, several} {
		if n := s.covered[kind]; n > 0 {
			r.Covered = append(r.Covered, fmt.Sprintf("%s (%d)", kind, n))
		}
	}
	if s.Replay == "" {
		r.NotCovered = s.gaps(ended)
	}
	if len(s.doubts) > 0 {
		r.NotCovered = append(r.NotCovered, prose.Count(len(s.doubts), "schedule")+" that could not be judged")
	}
	switch {
	case len(r.Violations) > 0:
	case len(s.doubts) > 0:
		r.Undecided = s.doubts[0].Error()
	case s.Replay != "":
	case r.Schedules == 0 && ended != nil:
		r.Undecided = "the budget ran out before any schedule had run; raise it, or send fewer messages"
	case !s.redelivered && ended == nil:
		r.Undecided = "no message could be delivered again, so nothing was checked; raise MaxReceiveCount"
	}
	if r.Undecided != "" {
		r.Complete = false
	}
}

// gaps lists what the search did not try, and why.
func (s *search) gaps(ended error) (gaps []string) {
	gap := func(applies bool, text string) {
		if applies {
			gaps = append(gaps, text)
		}
	}
	var messages, failing int
	for _, m := range s.base.byName {
		if len(m.deliveries) > 0 {
			messages++
			if m.fate != deleted {
				failing++
			}
		}
	}
	some := func(is func(*delivery) bool) bool { return slices.ContainsFunc(s.base.deliveries, is) }
	gap(errors.Is(ended, errBudget), "the schedules that were left when the budget of "+prose.Duration(s.Budget)+" ran out")
	gap(messages == 1, "two messages overlapping or sharing a batch, since there is only one")
	gap(messages > 1 && ended == nil && s.covered[races] == 0,
		"two messages overlapping, since no two of these can run at once and interleave calls on the same data")
	gap(messages > 1 && s.batch == nil && !s.batchesFail, "a batch that comes again, since no batch has two messages")
	gap(s.batchesFail, "batches of several messages, since one fails in a clean run")
	gap(failing > 0, prose.Count(failing, "message")+" that cannot succeed even in a clean run")
	gap(some(func(d *delivery) bool { return d.batch != nil && d.succeeded() && !d.canRepeat }),
		"two deliveries of one message overlapping, where FIFO, maxReceiveCount or reserved concurrency rules that out")
	gap(some(func(d *delivery) bool { return d.batch == nil }), "repeats and overlaps of a synchronous invocation, apart from those of its caller")
	gap(messages > maxPermuted && len(s.report.Violations) > 0,
		fmt.Sprintf("clean runs in every order, which are tried only for up to %d messages", maxPermuted))
	gap(s.Depth == 1, "two disturbances in one run")
	return gaps
}
