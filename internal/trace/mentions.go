package trace

import (
	"cmp"
	"iter"
	"slices"

	"github.com/sluice/sluice/journal"
)

// Of returns the story of the message that has or had an id, if events mention it.
func Of(id string, events iter.Seq[journal.Event]) (story Story, ok bool) {
	x := indexOf(events)
	return follow(id, x.mentions, x.purges)
}

// mention is one message's part in an event. A purge has no message.
type mention struct {
	*journal.Event
	message *journal.Message
}

func bySeq(a, b mention) int { return cmp.Compare(a.Seq, b.Seq) }

// index has the mentions of every id.
type index struct {
	ids    []string // in order of first mention
	byID   map[string][]mention
	purges purges
}

func indexOf(events iter.Seq[journal.Event]) *index {
	x := &index{byID: map[string][]mention{}, purges: purges{}}
	for e := range events {
		x.purges.note(e)
		for i := range e.Messages {
			m := mention{&e, &e.Messages[i]}
			if x.add(m.message.ID, m); m.message.NewID != "" {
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

// purges are kept by queue ARN, oldest first, since they name no message.
type purges map[string][]mention

func (p purges) note(e journal.Event) {
	if e.Kind == journal.Purged {
		p[e.Queue] = append(p[e.Queue], mention{Event: new(e)})
	}
}

// threatening returns the purges that may have ended a life: the first of each
// queue after the message came to it.
func (p purges) threatening(life []mention) (found []mention) {
	next := func(queueARN string, arrival mention) {
		if i, _ := slices.BinarySearchFunc(p[queueARN], arrival, bySeq); i < len(p[queueARN]) {
			found = append(found, p[queueARN][i])
		}
	}
	next(life[0].Queue, life[0])
	for _, m := range life {
		if m.Kind == journal.DeadLettered || m.Kind == journal.Redriven {
			next(m.Target, m)
		}
	}
	return found
}

// follow tells the story of an id, and of those that redrives link it to.
func follow(id string, mentionsOf func(id string) []mention, purged purges) (Story, bool) {
	var life []mention
	for ids, i := []string{id}, 0; i < len(ids); i++ {
		for _, m := range mentionsOf(ids[i]) {
			if m.message.ID == ids[i] {
				life = append(life, m)
			}
			for _, linked := range [...]string{m.message.ID, m.message.NewID} {
				if linked != "" && !slices.Contains(ids, linked) {
					ids = append(ids, linked)
				}
			}
		}
	}
	if len(life) == 0 {
		return Story{}, false
	}
	slices.SortStableFunc(life, bySeq)
	life = append(life, purged.threatening(life)...)
	slices.SortStableFunc(life, bySeq)
	return tell(life), true
}

// mark adds every id that the message has had to a set.
func (s *Story) mark(ids map[string]bool) {
	ids[s.ID] = true
	for _, id := range s.NewIDs {
		ids[id] = true
	}
}
