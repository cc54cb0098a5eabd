package explore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/services"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/runtime"
)

// Trial is one run of the messages, under one schedule, on a server of its own.
//
// [Options.Run] makes that server, paused and with [Trial.Intercept] and [Trial.Dial] as its
// options. It calls [Trial.Attach], sends the messages, and calls [Trial.Drain] and [Trial.Finish].
type Trial struct {
	// Shift is how far ahead the server's clock must start, and Variant is to be added to
	// its seed. They are not zero in the clean runs that find timestamps and ids.
	Shift   time.Duration
	Variant uint64
	// Replaying says that the user has asked for this run, and wants its logs.
	Replaying bool
	// Confirming says that a report may be made from this run.
	Confirming bool
	// Halt, if not nil, is called on the goroutine of a call whose invocation is dead. It is
	// for handlers that have no process to kill.
	Halt func()
	// Detail is added to the report of a violation in this run.
	Detail string

	schedule schedule
	options  *Options
	habits   *habits // nil in the first clean runs
	server   *sluice.Server
	start    func() (snapshot, error) // taken when a handler is about to run, and so after any seeding
	running  sync.WaitGroup           // the second delivery of an overlap
	tables   sync.Mutex               // held during a call to a table; taken before mu

	mu      sync.Mutex // guards the fields below, and those of the deliveries and messages
	changed sync.Cond  // a delivery may go on
	names   map[string]int
	words   map[string]bool
	probes  map[string]int // by function
	byID    map[string]*message
	byName  map[string]*message

	dueEvents []runtime.HeldEvent // not yet pending
	pending   []*received         // received, and not yet delivered

	deliveries  []*delivery
	byRequestID map[string]*delivery
	steps       []step
	writes      []*call         // in the order in which they took effect
	applied     map[string]bool // where the schedule's moves and switches have taken effect
	outbound    outbound
	refused     error  // the first call that sluice could not answer
	skipped     bool   // time has been skipped since the first delivery
	onWallClock bool   // a function ran that is not on sluice's clock
	missedSkip  string // such a function that ran after a skip

	facts []fact
	own   *ownState
	wrong bool // its state equals that of no clean run
}

// ownState is what the user's state function returned, and its text at that time.
type ownState struct {
	value any
	text  string
}

// message is a message or an asynchronous event: one that the user sent, or one that this caused.
type message struct {
	name, id   string
	number     int // counts those that were sent from outside; 0 for any other
	isEvent    bool
	queue      string // for an event, its function
	body       string
	group      string // on a FIFO queue
	fate       fate
	deliveries []*delivery
}

type fate string

const (
	unfinished   fate = "still in its queue"
	deleted      fate = "deleted"
	deadLettered fate = "dead-lettered"
)

func (m *message) String() string {
	switch {
	case m.isEvent:
		return "an event for " + m.queue
	case m.number == 0:
		return "a message in " + m.queue
	}
	return "message " + strconv.Itoa(m.number)
}

// describeFate says what a fate means for this message.
func (m *message) describeFate(f fate) string {
	if m.isEvent {
		return map[fate]string{unfinished: "still waiting", deleted: "handled", deadLettered: "given up by Lambda"}[f]
	}
	return string(f)
}

func newTrial(options *Options, s schedule, h *habits) *Trial {
	t := &Trial{
		schedule: s, options: options, habits: h, names: map[string]int{}, words: map[string]bool{},
		byID: map[string]*message{}, byName: map[string]*message{}, byRequestID: map[string]*delivery{},
		probes: map[string]int{}, applied: map[string]bool{}, outbound: outbound{merged: map[string]int{}},
	}
	t.changed.L = &t.mu
	return t
}

// Attach gives the trial its server, before any message is sent.
func (t *Trial) Attach(server *sluice.Server) {
	t.mu.Lock()
	t.server = server
	t.start = sync.OnceValues(func() (snapshot, error) { return takeSnapshot(services.Of(server)) })
	t.mu.Unlock()
	if server.Clock().IsReal() && !t.options.RealTime {
		server.Clock().Pause() // Then only the schedule, and not this machine's speed, brings a message back.
	}
	server.Journal().Subscribe(t.observe)
	server.Functions().HoldAsync(t.holdEvent)
}

func (t *Trial) observe(e journal.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e.Kind {
	case journal.Sent:
		for _, sent := range e.Messages {
			m := &message{id: sent.ID, queue: arn.Name(e.Queue), body: sent.Body, fate: unfinished}
			t.byID[m.id] = m
			if e.Function == "" {
				t.names["m"]++
				m.number = t.names["m"]
				m.name = "m" + strconv.Itoa(m.number)
				t.byName[m.name] = m
			}
		}
	case journal.Deleted, journal.DeadLettered:
		for _, ended := range e.Messages {
			if m := t.byID[ended.ID]; m != nil && m.fate == unfinished {
				m.fate = map[journal.Kind]fate{journal.Deleted: deleted, journal.DeadLettered: deadLettered}[e.Kind]
			}
		}
	case journal.AsyncDropped:
		if m := t.byID[e.RequestID]; m != nil {
			m.fate = deadLettered
		}
	case journal.InvocationStarted:
		if e.Mapping == "" && t.byID[e.RequestID] == nil {
			t.beginDirect(e)
		}
		if t.skipped && e.Invocation.OnWallClock {
			t.missedSkip = e.Function
		}
	case journal.InvocationEnded:
		if d := t.byRequestID[e.RequestID]; d != nil {
			t.endInvocation(d, e.Invocation)
		}
	case journal.CallRefused:
		t.refused = cmp.Or(t.refused, fmt.Errorf("%s called %s, which sluice does not have, and exploring cannot use --forward", e.Function, e.Detail))
	}
}

// unique returns a name followed by the number of times that it has been used. The caller holds t.mu.
func (t *Trial) unique(name string) string {
	t.names[name]++
	return name + "-" + strconv.Itoa(t.names[name])
}

// fingerprint returns a digest of a subject and of the stable words of a text. The caller holds t.mu.
func (t *Trial) fingerprint(subject, text string) string {
	var kept []string
	for _, word := range wordsOf(text) {
		switch m := t.byID[word]; {
		case t.habits == nil:
			t.words[word] = true
		case m != nil:
			kept = append(kept, m.name)
		case t.habits.stable[word]:
			kept = append(kept, word)
		}
	}
	slices.Sort(kept)
	return digest(append(kept, subject)...)
}

// expiryMargin is skipped before the state is read. A disturbed run ends later than a clean
// one, so an item with a short time to live would otherwise be in only one of them.
const expiryMargin = 17 * time.Minute

// Finish reads the state that the run has left. If own is not nil, it reads the user's own.
func (t *Trial) Finish(ctx context.Context, own func() any) error {
	if own != nil {
		state := own()
		t.own = &ownState{state, t.options.Describe(state)}
	}
	facts, err := t.unreadMessages()
	if err != nil {
		return err
	}
	before, err := t.start()
	if err != nil {
		return err
	}
	if _, err := t.server.Advance(ctx, expiryMargin, sluice.SkipOptions{Force: true}); err != nil {
		return err
	}
	after, err := takeSnapshot(services.Of(t.server))
	if err != nil {
		return err
	}
	facts = append(facts, before.changes(after)...)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.facts = slices.Concat(facts, t.outbound.facts)
	return nil
}

// unreadMessages returns what handlers have sent to the queues that no mapping reads.
func (t *Trial) unreadMessages() (facts []fact, _ error) {
	mappings := t.mappings()
	for _, q := range t.server.Queues().All() {
		if slices.ContainsFunc(mappings, func(m *mapping) bool { return m.queue == q }) {
			continue
		}
		messages, err := peekAll(q)
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			if m.DeadLetterSource == "" {
				facts = append(facts, fact{place: place{inQueue, q.Name()}, body: withoutAttempts(fromText(m.Body))})
			}
		}
	}
	return facts, nil
}

// tookEffect reports whether the run came to each point at which its schedule disturbs it.
func (t *Trial) tookEffect() bool {
	return !slices.ContainsFunc(t.schedule.moves, func(m move) bool {
		return !t.applied[m.key()] || slices.ContainsFunc(m.switches, func(at string) bool { return !t.applied[at] })
	})
}

// apply notes that a move has taken effect on a delivery. The caller holds t.mu.
func (t *Trial) apply(m move, d *delivery) {
	t.applied[m.key()] = true
	d.disturbed, d.origin().disturbed = true, true
}
