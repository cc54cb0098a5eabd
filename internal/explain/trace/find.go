package trace

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/base/search"
	"github.com/sluice/sluice/journal"
)

// MaxMatches is the most stories that one [Result] has.
const MaxMatches = 20

// Result is a page of the answer to a search.
type Result struct {
	Query   string  `json:"query"`
	Matches []Story `json:"matches"`        // newest first
	More    bool    `json:"more,omitempty"` // an older message is known to match too
	// Next is where [FindSome] continues. It is zero if the search has reached the end.
	Next Cursor `json:"next,omitzero"`
	Cut
	// ShortNames replace generated names in the text, while JSON keeps the names.
	ShortNames prose.ShortNames `json:"-"`
}

// Cursor is a place in a search, which goes from the newest event to the oldest. The
// zero Cursor is the start. Its text means nothing to a client.
type Cursor struct {
	newest uint64 // the Seq at which the search began
	seq    uint64 // of the event at which it continues
	unread int    // how many of that event's messages, from its first, are left to read
}

const cursorFormat = "%d-%d-%d"

// MarshalText implements [encoding.TextMarshaler].
func (c Cursor) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

func (c Cursor) String() string { return fmt.Sprintf(cursorFormat, c.newest, c.seq, c.unread) }

// UnmarshalText implements [encoding.TextUnmarshaler]. It takes "" for the start.
func (c *Cursor) UnmarshalText(text []byte) error {
	*c = Cursor{}
	_, err := fmt.Sscanf(string(text), cursorFormat, &c.newest, &c.seq, &c.unread)
	if len(text) > 0 && (err != nil || c.unread < 0 || c.String() != string(text)) {
		return fmt.Errorf("%q is not a place in a search", text)
	}
	return nil
}

// Cut describes the events that are missing from the start of a sequence. It is zero if none are.
type Cut struct {
	Dropped uint64    `json:"dropped,omitempty"` // how many are missing
	Since   time.Time `json:"since,omitzero"`    // the time of the first event that is present
}

// CutOf returns where events begin.
func CutOf(events iter.Seq[journal.Event]) Cut {
	for e := range events {
		if e.Seq > 1 {
			return Cut{e.Seq - 1, e.Time}
		}
		break
	}
	return Cut{}
}

// Find returns the latest messages whose id starts with query, or whose body has it in the part
// that the journal keeps. It ignores case and white space. A whole id or an exact body rules out
// looser matches.
func Find(j *journal.Journal, query string) Result {
	return FindSome(j, query, Cursor{}, func() bool { return false })
}

// FindSome is Find from a cursor on, and returns what it has soon after timeIsUp returns true.
// The pages of a search have each match once, whatever is recorded between them.
func FindSome(j *journal.Journal, query string, from Cursor, timeIsUp func() bool) Result {
	f := finder{journal: j, listed: map[string]bool{}, Result: Result{Query: query, Matches: []Story{}, Cut: CutOf(j.Events(0))}}
	trimmed := strings.TrimSpace(query)
	for _, id := range slices.Compact([]string{trimmed, strings.ToLower(trimmed)}) {
		if f.has(journal.WithID(id), func(m *journal.Message) bool { return m.ID == id }) {
			if history := historyOf(id, f.mentions); len(history) > 0 {
				f.list(history)
			}
			return f.Result
		}
	}
	f.choose(query)
	f.Next = f.search(from, timeIsUp)
	return f.Result
}

// finder makes one page of a search.
type finder struct {
	Result
	journal *journal.Journal
	filter  journal.Filter
	matches func(*journal.Message) bool
	listed  map[string]bool // the ids of messages on this page or an earlier one
	bulk    bulkEvents      // read for the first match
}

// choose decides what counts as a match.
func (f *finder) choose(query string) {
	for _, body := range slices.Compact([]string{query, strings.TrimSpace(query)}) {
		f.filter, f.matches = journal.WithBody(body), func(m *journal.Message) bool { return m.Body == body }
		if f.has(f.filter, f.matches) {
			return
		}
	}
	text := search.New(query)
	f.filter, f.matches = text.InBytes, func(m *journal.Message) bool { return text.Starts(m.ID) || text.In(m.Body) }
}

func (f *finder) has(filter journal.Filter, matches func(*journal.Message) bool) bool {
	for e := range f.journal.Matching(0, filter) {
		if slices.ContainsFunc(e.Messages, func(m journal.Message) bool { return matches(&m) }) {
			return true
		}
	}
	return false
}

// search lists matches until the page is full or timeIsUp returns true, and returns where to continue.
func (f *finder) search(from Cursor, timeIsUp func() bool) Cursor {
	oldest, newest := f.journal.Span()
	newest = cmp.Or(from.newest, newest)
	start := newest
	if from.unread > 0 {
		start = from.seq
	} else if from.seq > 0 {
		start = from.seq - 1
	}
	for first, events := range f.journal.MatchingBackward(start, f.filter) {
		for _, e := range events {
			if e.Seq == from.seq {
				e.Messages = e.Messages[:min(from.unread, len(e.Messages))]
			}
			if unread, stopped := f.read(&e, newest, timeIsUp); stopped {
				return Cursor{newest, e.Seq, unread}
			}
		}
		if first > oldest && timeIsUp() {
			return Cursor{newest, first, 0}
		}
	}
	return Cursor{}
}

// read lists an event's matches, from its last message to its first.
func (f *finder) read(e *journal.Event, newest uint64, timeIsUp func() bool) (unread int, stopped bool) {
	for i := len(e.Messages) - 1; i >= 0; i-- {
		m := &e.Messages[i]
		if f.listed[m.ID] || !f.matches(m) {
			continue
		}
		if len(f.listed) > 0 && timeIsUp() {
			return i + 1, true
		}
		history := historyOf(m.ID, func(id string) []mention {
			if id == m.ID && e.Kind == journal.Sent { // nothing mentions a message before its send
				return f.mentionsAfter(e.Seq-1, id)
			}
			return f.mentions(id)
		})
		// A message is listed at its last mention that matches, so an earlier page may have it.
		isListed := len(history) > 0 && f.listed[history[0].message.ID]
		for _, other := range history {
			f.listed[other.message.ID] = true
			isListed = isListed || e.Seq < other.Seq && other.Seq <= newest && f.matches(other.message)
		}
		switch {
		case isListed || len(history) == 0: // the journal may have dropped it since
		case len(f.Matches) == MaxMatches:
			f.More = true
			return i + 1, true
		default:
			f.list(history)
		}
	}
	return 0, false
}

func (f *finder) list(history []mention) {
	if f.bulk == nil {
		f.bulk = bulkEvents{}
		for _, kind := range bulkKinds {
			for e := range f.journal.Matching(0, journal.WithText(string(kind))) {
				if e.Kind == kind {
					f.bulk.add(e)
				}
			}
		}
	}
	f.Matches = append(f.Matches, storyOf(history, f.journal.Calls, f.bulk, allCalls))
}

func (f *finder) mentions(id string) []mention { return f.mentionsAfter(0, id) }

func (f *finder) mentionsAfter(seq uint64, id string) (found []mention) {
	for e := range f.journal.Matching(seq, journal.WithText(id)) {
		for i := range e.Messages {
			if m := &e.Messages[i]; m.ID == id || m.NewID == id {
				found = append(found, mention{new(e), m})
			}
		}
	}
	return found
}
