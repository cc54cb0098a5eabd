package trace

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/journal"
)

// MaxMatches is the most stories that [Find] returns.
const MaxMatches = 20

// Result is the answer to a search.
type Result struct {
	Query   string  `json:"query"`
	Matches []Story `json:"matches"`        // oldest first
	More    bool    `json:"more,omitempty"` // some matches were left out
	// Next is the after with which [FindSome] goes on, or 0 if it came to the end.
	Next uint64 `json:"next,omitempty"`
	// Dropped is how many events the journal no longer has. If there are any,
	// Since is the time of the oldest that it does have.
	Dropped uint64    `json:"dropped,omitempty"`
	Since   time.Time `json:"since,omitzero"`
}

// Find returns the messages whose id starts with query, or whose body has it in
// the part that the journal keeps. A whole id or a whole body rules out looser matches.
func Find(j *journal.Journal, query string) Result {
	return FindSome(j, query, 0, func() bool { return false })
}

// FindSome is Find for a caller that cannot wait. It searches the events whose
// Seq is above after, and returns what it has once late says so.
func FindSome(j *journal.Journal, query string, after uint64, late func() bool) Result {
	r := Result{Query: query, Matches: []Story{}}
	if first, _ := j.Span(); first > 1 {
		for e := range j.Events(0) {
			r.Dropped, r.Since = e.Seq-1, e.Time
			break
		}
	}
	purges := sift(j.Mentioning(string(journal.Purged)), "")
	told := map[string]bool{}
	inTime := func(yield func(journal.Event) bool) {
		for e := range j.MentioningAfter(after, query) {
			if !yield(e) {
				return
			}
			if late() {
				r.Next = e.Seq
				return
			}
		}
	}
	for _, id := range search(inTime, query) {
		if told[id] {
			continue
		}
		if r.More = len(r.Matches) == MaxMatches || len(r.Matches) > 0 && late(); r.More {
			break
		}
		story, ok := follow(id, func(id string) []mention { return sift(j.Mentioning(id), id) }, purges)
		if !ok {
			continue // dropped since the search
		}
		r.Matches = append(r.Matches, story)
		story.mark(told)
	}
	return r
}

// search returns the ids that match best. It stops once there are plenty.
func search(events iter.Seq[journal.Event], query string) []string {
	const plenty = 50 * MaxMatches
	var whole, loose []string
	seen := map[string]bool{}
	for e := range events {
		for i := range e.Messages {
			switch m := &e.Messages[i]; {
			case m.ID == query:
				return []string{query}
			case seen[m.ID]:
			case m.Body == query && query != "":
				whole, seen[m.ID] = append(whole, m.ID), true
			case strings.HasPrefix(m.ID, query) || strings.Contains(m.Body, query):
				loose, seen[m.ID] = append(loose, m.ID), true
			}
		}
		if len(seen) >= plenty {
			break
		}
	}
	if len(whole) > 0 {
		return whole
	}
	return loose
}

// Of returns the story of the message that has or had an id, if events mention it.
func Of(id string, events iter.Seq[journal.Event]) (story Story, ok bool) {
	x := indexOf(events)
	return follow(id, x.mentions, x.purges)
}

// All returns the story of every message that events mention, oldest first. It
// is never nil.
func All(events iter.Seq[journal.Event]) []Story {
	x := indexOf(events)
	stories := make([]Story, 0, len(x.ids))
	told := map[string]bool{}
	for _, id := range x.ids {
		if !told[id] {
			story, _ := follow(id, x.mentions, x.purges)
			stories = append(stories, story)
			story.mark(told)
		}
	}
	return stories
}

// mark adds every id that the message has had to a set.
func (s *Story) mark(ids map[string]bool) {
	ids[s.ID] = true
	for _, id := range s.NewIDs {
		ids[id] = true
	}
}

// mention is one message's part in an event. A purge has no message.
type mention struct {
	*journal.Event
	message *journal.Message
}

// sift returns the mentions of an id or, for "", the purges.
func sift(events iter.Seq[journal.Event], id string) (found []mention) {
	for e := range events {
		if id == "" && e.Kind == journal.Purged {
			found = append(found, mention{Event: new(e)})
		}
		for i := range e.Messages {
			if m := &e.Messages[i]; id != "" && (m.ID == id || m.NewID == id) {
				found = append(found, mention{new(e), m})
			}
		}
	}
	return found
}

// index is what sift would give for every id.
type index struct {
	ids    []string // in order of first mention
	byID   map[string][]mention
	purges []mention
}

func indexOf(events iter.Seq[journal.Event]) *index {
	x := &index{byID: map[string][]mention{}}
	for e := range events {
		if e.Kind == journal.Purged {
			x.purges = append(x.purges, mention{Event: &e})
		}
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

// follow tells the story of an id, and of those that redrives link it to.
func follow(id string, mentionsOf func(id string) []mention, purges []mention) (Story, bool) {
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
	bySeq := func(a, b mention) int { return cmp.Compare(a.Seq, b.Seq) }
	slices.SortStableFunc(life, bySeq)
	from, _ := slices.BinarySearchFunc(purges, life[0], bySeq)
	life = append(life, purges[from:]...)
	slices.SortStableFunc(life, bySeq)
	return tell(life), true
}
