package journal

import "sync"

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

	deadLetterRuns map[string]*Runs // by the ARN of each queue that it has moved to

	acknowledged                         bool // a plain consumer has deleted it
	failed, filtered, deadLettered, gone bool
}

func (l *Life) runsFrom(queueARN string) *Runs {
	if queueARN == l.Queue {
		return &l.Runs
	}
	if l.deadLetterRuns == nil {
		l.deadLetterRuns = map[string]*Runs{}
	}
	if l.deadLetterRuns[queueARN] == nil {
		l.deadLetterRuns[queueARN] = new(Runs)
	}
	return l.deadLetterRuns[queueARN]
}

// Fate returns what has become of the message so far.
func (l *Life) Fate() Fate {
	switch {
	case l.deadLettered:
		return FateDeadLettered
	case l.filtered:
		return FateFiltered
	case l.gone && (l.Succeeded || l.acknowledged):
		return FateSucceeded
	case l.gone && l.Running == 0:
		return FateLost
	}
	return FateUnfinished
}

// Tally counts messages by their fate. A message that it did not see sent, such
// as one of a stored backlog, counts as sent when it is first received, handled,
// dead-lettered, filtered, expired or found damaged.
//
// Unlike a Journal it forgets nothing, so it is for a run or a test, not for a
// server. It is safe for concurrent use, and the zero Tally counts every message.
type Tally struct {
	// Counts, if not nil, says whether a message is counted. It is given the first
	// event that names the message: its Sent event, if the Tally saw that.
	Counts func(first Event) bool

	mu     sync.Mutex
	lives  map[string]*Life // nil for a message that is not counted
	totals Totals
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
	if l := t.lives[messageID]; l != nil {
		return *l, true
	}
	return life, false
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
		for _, l := range t.lives {
			if l != nil && l.Queue == e.Queue && !l.gone {
				t.apply(l, &e, nil)
			}
		}
	case Restarted:
		for _, l := range t.lives {
			if l != nil {
				t.apply(l, &e, nil)
			}
		}
	case InvocationStarted, BatchAnswered, Filtered, Deleted, Discarded, DeadLettered, RetentionExpired, Damaged:
		for i := range e.Messages {
			if l := t.lives[e.Messages[i].ID]; l != nil {
				t.apply(l, &e, &e.Messages[i])
			}
		}
	}
}

// add begins a life for each message of e that is new to the Tally.
func (t *Tally) add(e *Event) {
	if t.lives == nil {
		t.lives = map[string]*Life{}
	}
	for i := range e.Messages {
		id := e.Messages[i].ID
		if _, known := t.lives[id]; known {
			continue
		}
		if t.Counts != nil && !t.Counts(*e) {
			t.lives[id] = nil
			continue
		}
		t.lives[id] = &Life{Queue: e.Queue}
		t.totals.Sent++
		t.totals.Unfinished++
	}
}

func (t *Tally) apply(l *Life, e *Event, m *Message) {
	t.totals.count(l.Fate(), -1)
	t.totals.Repeats -= l.Repeats()
	switch e.Kind {
	case InvocationStarted:
		if l.runsFrom(e.Queue).Start() != NotDuplicate {
			l.Duplicates++
			t.totals.Duplicates++
		}
		l.Deliveries++
		t.totals.Deliveries++
	case BatchAnswered:
		l.runsFrom(e.Queue).Answer(e, m)
		l.failed = m.Failed
	case Restarted:
		l.Restart()
		for _, runs := range l.deadLetterRuns {
			runs.Restart()
		}
	case Filtered:
		l.filtered = true
	case DeadLettered:
		l.deadLettered = true
	case Deleted:
		// A plain consumer says that it has succeeded by deleting.
		l.gone, l.acknowledged = true, l.acknowledged || e.Mapping == "" && l.Running == 0 && !l.failed
	default:
		l.gone = true
	}
	t.totals.count(l.Fate(), +1)
	t.totals.Repeats += l.Repeats()
}
