package verdict

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/project/launch"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
)

// Result is what became of one message.
type Result struct {
	// File and Line say where the user's message came from, and Record is its place in
	// a list that starts on that line. A message that a handler sent, or that was stored, has none.
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Record int    `json:"record,omitempty"`
	ID     string `json:"id"`
	// Queue is empty for a message that reached no queue whose messages count. Its Fate
	// is then filtered if it went nowhere at all, and otherwise empty.
	Queue      string       `json:"queue,omitempty"`
	Fate       journal.Fate `json:"fate,omitempty"`
	Deliveries int          `json:"deliveries"`
	Duplicates int          `json:"duplicates"`
	Repeats    int          `json:"repeats"`
}

// ledger lists a run's messages in the order of their sending. It keeps no bodies:
// each is compared with the expectations as it passes.
type ledger struct {
	expectations []Expectation
	queues       []string        // the ARN of each expectation's Queue, or ""
	unread       map[string]bool // the ARNs of the user's destinations that lead to no function

	mu      sync.Mutex // guards the fields below
	entries []entry
	// An id that is not a UUID is kept here, by the index of its entry.
	otherIDs map[int]string
	files    stringTable
	// Each string of matches has a byte for each expectation, which is 1 if a body has its Text.
	matches stringTable
	scratch []byte
	// The entries from unclaimed on have come since the user's last message was reported.
	unclaimed int
	// wentElsewhere says that since then a message has gone somewhere that gives it no entry.
	wentElsewhere bool
}

// entry is one message, in 32 bytes.
type entry struct {
	id                    uuid.UUID
	line, record, matches int32
	file                  uint16 // 0 for none
	kind                  entryKind
}

type entryKind uint8

const (
	fromOutside entryKind = iota // in a queue, and not sent by a handler
	fromInside                   // in a queue, and either sent by a handler or stored
	dropped                      // by a filter policy, by a bus with no rule for it, or by deduplication
	unfollowed                   // passed on, but to no queue whose messages count
)

// stringTable numbers distinct strings from 1.
type stringTable struct {
	values  []string
	numbers map[string]int32
}

func (t *stringTable) add(value []byte) int32 {
	if number, ok := t.numbers[string(value)]; ok {
		return number
	}
	if t.numbers == nil {
		t.numbers = map[string]int32{}
	}
	t.values = append(t.values, string(value))
	t.numbers[string(value)] = int32(len(t.values))
	return int32(len(t.values))
}

func (t *stringTable) get(number int32) string {
	if number == 0 {
		return ""
	}
	return t.values[number-1]
}

func (l *ledger) match(body string) int32 {
	l.scratch = l.scratch[:0]
	for _, e := range l.expectations {
		var found byte
		if strings.Contains(body, e.Text) {
			found = 1
		}
		l.scratch = append(l.scratch, found)
	}
	return l.matches.add(l.scratch)
}

func (l *ledger) add(id, body string, kind entryKind) {
	parsed, err := uuid.Parse(id)
	if err != nil || parsed.String() != id {
		l.otherIDs[len(l.entries)] = id
	}
	l.entries = append(l.entries, entry{id: parsed, matches: l.match(body), kind: kind})
}

func (l *ledger) idOf(index int) string {
	if id, ok := l.otherIDs[index]; ok {
		return id
	}
	return l.entries[index].id.String()
}

// addStored lists the messages that a queue held before the run.
func (l *ledger) addStored(q *queue.Queue) error {
	for options := (queue.PeekOptions{Max: 100}); ; {
		found, next, err := q.Peek(options)
		l.mu.Lock()
		for _, m := range found {
			l.add(m.ID, m.Body, fromInside)
		}
		l.mu.Unlock()
		if err != nil || next == 0 {
			return err
		}
		options.After = next
	}
}

// observe lists each message that is sent, if counts says that the run's Tally counts it.
func (l *ledger) observe(e journal.Event, counts func(journal.Event) bool) {
	if e.Kind != journal.Sent && e.Kind != journal.DeliveryDenied && e.Kind != journal.AsyncQueued {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if e.Kind != journal.Sent || !counts(e) {
		l.wentElsewhere = l.wentElsewhere || e.Kind == journal.AsyncQueued || e.Function == ""
		return
	}
	kind := fromOutside
	if e.Function != "" {
		kind = fromInside
	}
	for _, m := range e.Messages {
		l.add(m.ID, cmp.Or(m.WholeBody, m.Body), kind)
	}
}

// claim records the file and line of a user's message in the entries that it caused. A
// message for a queue caused the entry with its id. Any other is sent alone, so it caused
// all the entries since the last call.
func (l *ledger) claim(m launch.SentMessage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	to, _ := arn.Parse(m.To)
	isUpload, claimed := m.ID == "", false
	for ; l.unclaimed < len(l.entries) && !m.Duplicate && (!claimed || to.Service != "sqs"); l.unclaimed++ {
		e := &l.entries[l.unclaimed]
		if e.kind != fromOutside || to.Service == "sqs" && l.idOf(l.unclaimed) != m.ID {
			continue
		}
		l.place(e, m)
		claimed = true
		// An envelope escapes the user's text, and adds ids and times that could match by chance.
		if to.Service != "sqs" && !isUpload {
			e.matches = l.match(m.Body)
		}
	}
	if !claimed && !isUpload {
		kind := dropped
		if (l.wentElsewhere || l.unread[m.To]) && !m.Duplicate {
			kind = unfollowed
		}
		l.add(m.ID, m.Body, kind)
		l.place(&l.entries[len(l.entries)-1], m)
	}
	l.wentElsewhere = false
}

func (l *ledger) place(e *entry, m launch.SentMessage) {
	e.file, e.line, e.record = uint16(l.files.add([]byte(m.Source))), int32(m.Line), int32(m.Record)
}

// results yields each message with the indexes of the expectations that are about it.
// That slice is reused.
func (l *ledger) results(tally *journal.Tally) iter.Seq2[Result, []int] {
	return func(yield func(Result, []int) bool) {
		l.mu.Lock()
		defer l.mu.Unlock()
		var about []int
		for i, e := range l.entries {
			r := Result{File: l.files.get(int32(e.file)), Line: int(e.line), Record: int(e.record), ID: l.idOf(i)}
			var life journal.Life
			switch e.kind {
			case dropped:
				r.Fate = journal.FateFiltered
			case fromOutside, fromInside:
				var counted bool
				if life, counted = tally.Life(r.ID); !counted {
					continue // it was stored, and the run never moved it
				}
				r.Queue, r.Fate = arn.Name(life.Queue), life.Fate()
				r.Deliveries, r.Duplicates, r.Repeats = life.Deliveries, life.Duplicates, life.Repeats()
			}
			about = about[:0]
			for n, found := range []byte(l.matches.get(e.matches)) {
				if found == 1 && slices.Contains([]string{"", life.Queue}, l.queues[n]) {
					about = append(about, n)
				}
			}
			if !yield(r, about) {
				return
			}
		}
	}
}
