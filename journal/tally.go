package journal

import (
	"encoding/binary"
	"hash/maphash"
	"sync"
)

// Fate is what has become of a message.
type Fate string

// Each message has one fate.
const (
	FateSucceeded    Fate = "succeeded"     // deleted, and a delivery succeeded
	FateDeadLettered Fate = "dead_lettered" // even if a delivery succeeded
	FateFiltered     Fate = "filtered"
	FateLost         Fate = "lost" // deleted, purged, expired or damaged, with no success
	FateUnfinished   Fate = "unfinished"
)

// Totals count messages by fate. The five fates add up to Sent.
type Totals struct {
	Sent         int `json:"sent"`
	Succeeded    int `json:"succeeded"`
	DeadLettered int `json:"dead_lettered"`
	Filtered     int `json:"filtered"`
	Lost         int `json:"lost"`
	Unfinished   int `json:"unfinished"`
	// Deliveries counts each time that a message was handed to a handler.
	Deliveries int `json:"deliveries"`
	// Duplicates are the deliveries of a message for which another was still
	// running or had succeeded. See [Runs].
	Duplicates int `json:"duplicates"`
	// Repeats are the deliveries of a message that failed only as part of a whole
	// batch. See [Runs.Repeats].
	Repeats int `json:"repeats"`
}

func (t *Totals) count(fate Fate, n int) {
	switch fate {
	case FateSucceeded:
		t.Succeeded += n
	case FateDeadLettered:
		t.DeadLettered += n
	case FateFiltered:
		t.Filtered += n
	case FateLost:
		t.Lost += n
	default:
		t.Unfinished += n
	}
}

// Life is what a Tally knows of one message.
type Life struct {
	Queue                  string // the ARN of the queue that it was sent to
	Deliveries, Duplicates int
	Runs                   // from that queue

	marks marks
}

// Fate returns what has become of the message so far.
func (l *Life) Fate() Fate { return l.marks.fate(&l.Runs) }

// marks are what has happened to a message, apart from its deliveries.
type marks uint8

const (
	markAcknowledged marks = 1 << iota // a plain consumer has deleted it
	markFailed                         // by the latest answer
	markFiltered
	markDeadLettered
	markGone
)

func (m marks) has(mark marks) bool { return m&mark != 0 }

func (m marks) fate(runs *Runs) Fate {
	switch {
	case m.has(markDeadLettered):
		return FateDeadLettered
	case m.has(markFiltered):
		return FateFiltered
	case m.has(markGone) && (runs.Succeeded || m.has(markAcknowledged)):
		return FateSucceeded
	case m.has(markGone) && runs.Running == 0:
		return FateLost
	}
	return FateUnfinished
}

// storedLife is a Life in 32 bytes. It has no pointers, so the garbage collector skips it.
type storedLife struct {
	runs                          Runs
	queue, deliveries, duplicates int32 // queue is an index of Tally.queues
	marks                         marks
}

// idHash stands for a message id, which would take four times the memory. Among a
// billion ids, the chance that any two share these 96 bits is below one in 10^11.
type idHash [12]byte

var idSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func hashOf(id string) (h idHash) {
	binary.LittleEndian.PutUint64(h[:], maphash.String(idSeeds[0], id))
	binary.LittleEndian.PutUint32(h[8:], uint32(maphash.String(idSeeds[1], id)))
	return h
}

// notCounted is the index of a message that Counts has turned down.
const notCounted = -1

// movedLife is a message in a dead-letter queue.
type movedLife struct {
	index    int32
	queueARN string
}

// Tally counts messages by their fate. A message that it did not see sent, such
// as one of a stored backlog, counts as sent when it is first received, handled,
// dead-lettered, filtered, expired or found damaged. An id that is sent again is
// a new message.
//
// Unlike a Journal it forgets nothing, so it is for a run or a test, not for a
// server. It is safe for concurrent use, and the zero Tally counts every message.
type Tally struct {
	// Counts, if not nil, says whether a message is counted. It is given the first
	// event that names the message: its Sent event, if the Tally saw that.
	Counts func(first Event) bool

	mu             sync.Mutex // guards the fields below
	lives          []storedLife
	byID           map[idHash]int32 // an index of lives, or notCounted
	queues         []string         // ARNs
	byARN          map[string]int32 // an index of queues
	deadLetterRuns map[movedLife]*Runs
	totals         Totals
}

// Totals returns the counts so far.
func (t *Tally) Totals() Totals {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.totals
}

// Life returns what is known of one message so far.
func (t *Tally) Life(messageID string) (life Life, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	index, ok := t.find(messageID)
	if !ok {
		return life, false
	}
	l := &t.lives[index]
	return Life{t.queues[l.queue], int(l.deliveries), int(l.duplicates), l.runs, l.marks}, true
}

func (t *Tally) find(messageID string) (index int32, counted bool) {
	index, known := t.byID[hashOf(messageID)]
	return index, known && index != notCounted
}

// Observe takes the next event. Give it to [Journal.Subscribe].
func (t *Tally) Observe(e Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e.Kind {
	case Sent, Received, InvocationStarted, DeadLettered, Filtered, RetentionExpired, Damaged:
		t.add(&e)
	}
	switch e.Kind {
	case Purged:
		for i, l := range t.lives {
			if t.queues[l.queue] == e.Queue && !l.marks.has(markGone) {
				t.apply(int32(i), &e, nil)
			}
		}
	case Restarted:
		for i := range t.lives {
			t.apply(int32(i), &e, nil)
		}
		for _, runs := range t.deadLetterRuns {
			runs.Restart()
		}
	case InvocationStarted, BatchAnswered, Filtered, Deleted, Discarded, DeadLettered, RetentionExpired, Damaged:
		for i := range e.Messages {
			if index, ok := t.find(e.Messages[i].ID); ok {
				t.apply(index, &e, &e.Messages[i])
			}
		}
	}
}

// add begins a life for each message of e that is new to the Tally.
func (t *Tally) add(e *Event) {
	if t.byID == nil {
		t.byID, t.byARN, t.deadLetterRuns = map[idHash]int32{}, map[string]int32{}, map[movedLife]*Runs{}
	}
	for i := range e.Messages {
		id := hashOf(e.Messages[i].ID)
		if _, known := t.byID[id]; known && e.Kind != Sent {
			continue
		}
		if t.Counts != nil && !t.Counts(*e) {
			t.byID[id] = notCounted
			continue
		}
		queue, known := t.byARN[e.Queue]
		if !known {
			queue = int32(len(t.queues))
			t.byARN[e.Queue], t.queues = queue, append(t.queues, e.Queue)
		}
		t.byID[id] = int32(len(t.lives))
		t.lives = append(t.lives, storedLife{queue: queue})
		t.totals.Sent++
		t.totals.Unfinished++
	}
}

// runsFrom returns a message's deliveries from its own queue, or from one that it has moved to.
func (t *Tally) runsFrom(index int32, queueARN string) *Runs {
	if l := &t.lives[index]; queueARN == t.queues[l.queue] {
		return &l.runs
	}
	moved := movedLife{index, queueARN}
	if t.deadLetterRuns[moved] == nil {
		t.deadLetterRuns[moved] = new(Runs)
	}
	return t.deadLetterRuns[moved]
}

func (t *Tally) apply(index int32, e *Event, m *Message) {
	l := &t.lives[index]
	t.totals.count(l.marks.fate(&l.runs), -1)
	t.totals.Repeats -= l.runs.Repeats()
	switch e.Kind {
	case InvocationStarted:
		if t.runsFrom(index, e.Queue).Start() != NotDuplicate {
			l.duplicates++
			t.totals.Duplicates++
		}
		l.deliveries++
		t.totals.Deliveries++
	case BatchAnswered:
		t.runsFrom(index, e.Queue).Answer(e, m)
		l.marks &^= markFailed
		if m.Failed {
			l.marks |= markFailed
		}
	case Restarted:
		l.runs.Restart()
	case Filtered:
		l.marks |= markFiltered
	case DeadLettered:
		l.marks |= markDeadLettered
	case Deleted:
		l.marks |= markGone
		// A plain consumer says that it has succeeded by deleting.
		if e.Mapping == "" && l.runs.Running == 0 && !l.marks.has(markFailed) {
			l.marks |= markAcknowledged
		}
	default:
		l.marks |= markGone
	}
	t.totals.count(l.marks.fate(&l.runs), +1)
	t.totals.Repeats += l.runs.Repeats()
}
