package trace

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/sluice/sluice/journal"
)

// Of returns the story of the message that has or had an id, if events mention it.
func Of(id string, events iter.Seq[journal.Event]) (story Story, ok bool) {
	x := indexOf(events)
	history := historyOf(id, x.mentions)
	if len(history) == 0 {
		return Story{}, false
	}
	return storyOf(history, x.callsOf, x.bulk, allCalls), true
}

// mention is one message's part in an event. A purge or a restart has no message.
type mention struct {
	*journal.Event
	message *journal.Message
}

func bySeq(a, b mention) int { return cmp.Compare(a.Seq, b.Seq) }

// index has the mentions of every id.
type index struct {
	ids   []string // in order of first mention
	byID  map[string][]mention
	calls map[string][]journal.Event // by request id
	// firstProblems has the first call of each request that failed or was late.
	firstProblems map[string][]journal.Event
	bulk          bulkEvents
}

func indexOf(events iter.Seq[journal.Event]) *index {
	x := &index{byID: map[string][]mention{}, bulk: bulkEvents{}}
	x.calls, x.firstProblems = map[string][]journal.Event{}, map[string][]journal.Event{}
	for e := range events {
		if slices.Contains(bulkKinds, e.Kind) {
			x.bulk.add(e)
		}
		if e.Call != nil {
			x.calls[e.RequestID] = append(x.calls[e.RequestID], e)
			if toneOf(e.Call) != "" && x.firstProblems[e.RequestID] == nil {
				x.firstProblems[e.RequestID] = []journal.Event{e}
			}
		}
		for i := range e.Messages {
			m := mention{&e, &e.Messages[i]}
			x.add(m.message.ID, m)
			if m.message.NewID != "" {
				x.add(m.message.NewID, m)
			}
		}
	}
	return x
}

func (x *index) add(id string, m mention) {
	if x.byID[id] == nil {
		x.ids = append(x.ids, id)
	}
	x.byID[id] = append(x.byID[id], m)
}

func (x *index) mentions(id string) []mention { return x.byID[id] }

func (x *index) callsOf(started *journal.Event) iter.Seq[journal.Event] {
	return slices.Values(x.calls[started.RequestID])
}

func (x *index) firstProblemOf(started *journal.Event) iter.Seq[journal.Event] {
	return slices.Values(x.firstProblems[started.RequestID])
}

// bulkEvents are those that touch messages without naming them, oldest first.
// Purges are kept by their queue's ARN, and restarts under "".
type bulkEvents map[string][]mention

var bulkKinds = []journal.Kind{journal.Purged, journal.Restarted}

func (b bulkEvents) add(e journal.Event) { b[e.Queue] = append(b[e.Queue], mention{Event: new(e)}) }

// affecting returns the events that may affect a message: the first purge of each
// queue after the message came to it, and the first restart after each run began.
func (b bulkEvents) affecting(history []mention) (found []mention) {
	next := func(key string, after mention) {
		if i, _ := slices.BinarySearchFunc(b[key], after, bySeq); i < len(b[key]) {
			found = append(found, b[key][i])
		}
	}
	next(history[0].Queue, history[0])
	for _, m := range history {
		switch m.Kind {
		case journal.DeadLettered, journal.Redriven:
			next(m.Target, m)
		case journal.InvocationStarted:
			next("", m)
		}
	}
	return found
}

// historyOf returns, in order, the mentions of an id and of those that redrives link it to.
func historyOf(id string, mentionsOf func(id string) []mention) (history []mention) {
	linkedAt := map[string]uint64{id: math.MaxUint64}
	for ids, i := []string{id}, 0; i < len(ids); i++ {
		for _, m := range lifeAt(mentionsOf(ids[i]), linkedAt[ids[i]]) {
			if m.message.ID == ids[i] {
				history = append(history, m)
			}
			for _, linked := range [...]string{m.message.ID, m.message.NewID} {
				if _, known := linkedAt[linked]; m.Kind == journal.Redriven && !known {
					ids, linkedAt[linked] = append(ids, linked), m.Seq
				}
			}
		}
	}
	slices.SortStableFunc(history, bySeq)
	return history
}

// lifeAt returns the mentions of the message that had an id at the event seq. A saved
// message may be sent again under its id, and is then another message.
func lifeAt(mentions []mention, seq uint64) []mention {
	start := 0
	for i, m := range mentions {
		switch {
		case m.Kind != journal.Sent || m.Reason != journal.Replayed:
		case m.Seq > seq:
			return mentions[start:i]
		default:
			start = i
		}
	}
	return mentions[start:]
}

// storyOf builds the story of a history that is not empty. Each run keeps about mostCalls of its calls.
func storyOf(history []mention, callsOf callsFunc, bulk bulkEvents, mostCalls int) Story {
	history = slices.Concat(history, bulk.affecting(history), callsDuring(history, callsOf))
	slices.SortStableFunc(history, bySeq)
	story := buildStory(history)
	for _, r := range story.Receives {
		if r.Run != nil {
			r.Run.keepCalls(mostCalls)
			describeCalls(r.Run.Calls)
		}
	}
	return story
}

// mark adds every id that the message has had to a set.
func (s *Story) mark(ids map[string]bool) {
	ids[s.ID] = true
	for _, id := range s.NewIDs {
		ids[id] = true
	}
}
