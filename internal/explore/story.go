package explore

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/base/prose"
)

// step is one thing that happened in a run.
type step struct {
	kind     stepKind
	delivery *delivery
	call     *call  // if it called
	when     string // if it died
}

type stepKind int

const (
	started stepKind = iota
	called
	died
	answered
	copied
)

// maxQuoted is how much of a body, a key or an error a step shows.
const maxQuoted = 70

// Step is one sentence of a story. Its JSON is its text.
type Step struct {
	label, text string
	// delivery counts the deliveries of the story from 1. It is 0 for a step that is about none of them.
	delivery int
	mark     mark
}

// mark says how a page draws a step.
type mark string

const (
	markStart   mark = "start"
	markRead    mark = "read"
	markWrite   mark = "write"
	markRepeat  mark = "repeat" // a write that has taken effect before
	markRefusal mark = "refusal"
	markFault   mark = "fault"
	markCrash   mark = "crash"
	markSuccess mark = "success"
	markFailure mark = "failure"
	markAside   mark = "aside"
)

func (s Step) String() string { return s.label + s.text }

// MarshalText returns the text of the step.
func (s Step) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// story tells the run as steps. It leaves out the deliveries that have no part in the disturbance.
func (t *Trial) story() (steps []Step) {
	told := t.involved()
	retries := t.leaveOutRetries(told)
	for _, d := range t.deliveries {
		if d.caller != nil {
			told[d] = told[d.origin()]
		}
	}
	last := -1
	for i, s := range t.steps {
		if told[s.delivery] {
			last = i
		}
	}
	var previous *delivery
	others, numbers, written := 0, map[*delivery]int{}, map[string]bool{}
	aside := func(text string) { steps = append(steps, Step{text: text, mark: markAside}) }
	for _, s := range t.steps[:last+1] {
		if !told[s.delivery] {
			if _, leftOut := told[s.delivery]; !leftOut && s.kind == started {
				others += max(1, len(s.delivery.messages()))
			}
			continue
		}
		if others > 0 {
			aside(prose.Count(others, "other message") + prose.Agree(others, " is", " are") + " handled.")
			others = 0
		}
		numbers[s.delivery] = cmp.Or(numbers[s.delivery], len(numbers)+1)
		steps = append(steps, Step{s.delivery.label(), s.describe(previous, t.options.ShortNames), numbers[s.delivery], s.mark(written)})
		if s.kind == started {
			previous = s.delivery
		} else if n := retries[s.delivery]; n > 0 && s.kind == answered {
			m := s.delivery.messages()[0]
			aside(fmt.Sprintf("That happens %s, and the message is %s.", prose.Count(n, "more time"), m.describeFate(m.fate)))
		}
	}
	return steps
}

// leaveOutRetries sets told to false for the last retries of a message that failed just as the one
// before them did. It returns how many followed each delivery that stands for them.
func (t *Trial) leaveOutRetries(told map[*delivery]bool) map[*delivery]int {
	retries := map[*delivery]int{}
	alike := func(a, b *delivery) bool {
		return told[a] && told[b] && !a.disturbed && !b.disturbed && len(a.messages()) == 1 && len(b.messages()) == 1 && a.err == b.err &&
			slices.EqualFunc(a.calls, b.calls, func(x, y *call) bool { return x.fingerprint == y.fingerprint && x.Error == y.Error })
	}
	for _, m := range t.byName {
		all := m.deliveries
		for i := len(all) - 1; m.fate != deleted && i > 0 && alike(all[i-1], all[i]); i-- {
			told[all[i]], retries[all[i-1]] = false, len(all)-i
		}
	}
	return retries
}

// maxBystanders is how many undisturbed deliveries a story tells in full.
const maxBystanders = 2

// involved returns the deliveries of the disturbed messages, and a few that came between
// them and touched the same data.
func (t *Trial) involved() map[*delivery]bool {
	told := map[*delivery]bool{}
	var calls []*call
	for _, d := range t.deliveries {
		if d.disturbed || len(t.schedule.moves) == 0 {
			told[d], calls = true, append(calls, d.calls...)
			for _, m := range d.messages() {
				for _, other := range m.deliveries {
					told[other] = true
				}
			}
		}
	}
	first := slices.IndexFunc(t.deliveries, func(d *delivery) bool { return told[d] })
	bystanders := 0
	for _, d := range t.deliveries[first+1:] {
		if !told[d] && bystanders < maxBystanders && t.schedule.find(t.deliveries[first].name, again).kind != "" && anyConflict(d.calls, calls) {
			told[d] = true
			bystanders++
		}
	}
	return told
}

// label tells the two deliveries of an overlap apart.
func (d *delivery) label() string {
	switch {
	case d.partner == nil:
		return ""
	case d.second:
		return "B: "
	}
	return "A: "
}

// mark is given the fingerprints of the writes that have taken effect so far, and adds to them.
func (s step) mark(written map[string]bool) mark {
	switch c := s.call; {
	case s.kind == started:
		return markStart
	case s.kind == died:
		return markCrash
	case s.kind == copied:
		return markAside
	case s.kind == answered && s.delivery.succeeded():
		return markSuccess
	case s.kind == answered:
		return markFailure
	case c.move == failCall:
		return markFault
	case c.Failed():
		return markRefusal
	case !c.Write:
		return markRead
	case written[c.fingerprint]:
		return markRepeat
	}
	written[s.call.fingerprint] = true
	if s.call.move == loseReply {
		return markFault
	}
	return markWrite
}
