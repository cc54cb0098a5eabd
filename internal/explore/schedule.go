package explore

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/journal"
)

// A schedule names what it disturbs in a way that holds from one run to the next:
//
//	m2               the second message that was sent from outside
//	x3fa2b1c0-1      a message that a handler sent, by a digest of its queue and body
//	e3fa2b1c0-1      an asynchronous event, by a digest of its function and payload
//	m2-1             the first delivery of the batch that starts with m2
//	m2-1:9c01d2aa-1  a call of that delivery, by a digest of its request
//
// A call is not named by its position, since a handler may make several in parallel.
type schedule struct {
	batched bool // batches are as large as the mapping allows, and not of one message
	moves   []move
	// order is for a clean run. It has the batches to deliver first.
	order [][]string
}

// move is one disturbance.
type move struct {
	kind moveKind
	at   string // a call, or else a delivery

	// In an overlap, the delivery runs beside one of the message other, which may be its own.
	// At each of switches, the one that is running waits for the other.
	other    string
	switches []string
}

type moveKind string

const (
	dieBefore moveKind = "die-before"
	dieAfter  moveKind = "die-after"
	failCall  moveKind = "fail"
	loseReply moveKind = "lose-reply"
	dieAtEnd  moveKind = "die-at-end"
	again     moveKind = "again"
	overlap   moveKind = "overlap"
	// together starts two deliveries of a message at once, and holds neither. It finds the
	// races of fakes that only sleep.
	together moveKind = "together"
)

var moveKinds = []moveKind{dieBefore, dieAfter, failCall, loseReply, dieAtEnd, again, overlap, together}

func (k moveKind) overlaps() bool { return k == overlap || k == together }

// key tells a move from the others of its schedule.
func (m move) key() string { return string(m.kind) + m.at }

// delivery returns the name of the delivery that a move disturbs.
func (m move) delivery() string {
	name, _, _ := strings.Cut(m.at, ":")
	return name
}

// message returns the name of that delivery's first message.
func (m move) message() string { return withoutCount(m.delivery()) }

// withoutCount undoes [Trial.unique].
func withoutCount(name string) string { return name[:max(0, strings.LastIndexByte(name, '-'))] }

func (s schedule) with(m move) schedule {
	s.moves = append(slices.Clip(s.moves), m)
	return s
}

// find returns the move at a call or a delivery, or the zero move.
func (s schedule) find(at string, kinds ...moveKind) move {
	for _, m := range s.moves {
		if m.at == at && slices.Contains(kinds, m.kind) {
			return m
		}
	}
	return move{}
}

func (s schedule) overlaps() bool {
	return slices.ContainsFunc(s.moves, func(m move) bool { return m.kind.overlaps() })
}

// races reports whether two different messages overlap.
func (s schedule) races() bool {
	return slices.ContainsFunc(s.moves, func(m move) bool { return m.kind == overlap && m.other != m.message() })
}

// id returns a text from which parseSchedule makes the schedule again. A shell needs no quotes for it.
func (s schedule) id() string {
	parts := []string{}
	if s.batched {
		parts = append(parts, "batch")
	}
	for _, m := range s.moves {
		fields := []string{string(m.kind), m.at}
		if m.kind.overlaps() {
			fields = append(append(fields, m.other), m.switches...)
		}
		parts = append(parts, strings.Join(fields, "."))
	}
	if len(parts) == 0 {
		return "clean"
	}
	return strings.Join(parts, "_")
}

func parseSchedule(id string) (s schedule, _ error) {
	for part := range strings.SplitSeq(id, "_") {
		fields := strings.Split(part, ".")
		switch kind := moveKind(fields[0]); {
		case part == "clean":
		case part == "batch":
			s.batched = true
		case kind.overlaps() && len(fields) >= 3:
			s = s.with(move{kind, fields[1], fields[2], fields[3:]})
		case !kind.overlaps() && slices.Contains(moveKinds, kind) && len(fields) == 2:
			s = s.with(move{kind: kind, at: fields[1]})
		default:
			return s, fmt.Errorf("%q is not the id of a schedule; give one that a report has printed, such as again.m1-1", id)
		}
	}
	return s, nil
}

// CheckID returns an error unless id has the form of a schedule's id. It reports whether
// that schedule runs two deliveries at once.
func CheckID(id string) (overlaps bool, _ error) {
	s, err := parseSchedule(id)
	return s.overlaps(), err
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:4])
}

// maxRead is how much of a request or a message goes into its name.
const maxRead = 64 << 10

// wordsOf splits JSON, XML or a form into keys and values. A timestamp or an id stays whole.
func wordsOf(text string) []string {
	return strings.FieldsFunc(text[:min(len(text), maxRead)], func(r rune) bool { return strings.ContainsRune("\"\\&=,{}[]<> \r\n", r) })
}

// habits are what the first clean runs have shown of the handlers.
type habits struct {
	// stable has the words of requests and messages that were there in every run. Only
	// these go into a name.
	stable   map[string]bool
	parallel map[string]bool // the functions that make several calls at once
	// calls has those of a clean run, by fingerprint. It tells what a call that is not run would have touched.
	calls map[string]journal.Call
	// poison has the messages that fail in a clean run. They are kept out of the others' batches.
	poison map[string]bool
}

func learnHabits(clean []*Trial) *habits {
	h := &habits{map[string]bool{}, map[string]bool{}, map[string]journal.Call{}, map[string]bool{}}
	for word := range clean[0].words {
		h.stable[word] = !slices.ContainsFunc(clean, func(t *Trial) bool { return !t.words[word] })
	}
	for _, t := range clean {
		for _, d := range t.deliveries {
			h.parallel[d.function] = h.parallel[d.function] || d.parallel
		}
	}
	return h
}
