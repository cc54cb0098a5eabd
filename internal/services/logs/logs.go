// Package logs keeps what functions print, in CloudWatch Logs' groups and
// streams, stamped with wall time. Past its limit, the oldest lines are dropped.
package logs

import (
	"iter"
	"maps"
	"slices"
	"sort"
	"sync"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/clock"
)

// DefaultLimit is the size of a store in bytes, unless it is given another.
const DefaultLimit = 16 << 20

const (
	// eventSize is what a line counts against the limit, besides its text.
	eventSize = 64
	// A group whose lines have all been dropped is kept, so that a client can go on tailing
	// it. Past maxGroups groups, it is removed.
	maxGroups = 10_000
)

var (
	errNoGroup  = awserr.New(awserr.ResourceNotFound, "The specified log group does not exist.")
	errNoStream = awserr.New(awserr.ResourceNotFound, "The specified log stream does not exist.")
)

// Group is the log of a function. Its times, like all in this package, are
// Unix milliseconds.
type Group struct {
	Name    string
	Created int64
	Bytes   int // of the lines that are kept
}

// Stream is the log of one of a function's environments.
type Stream struct {
	Name        string
	First, Last int64 // the times of its lines
}

// Event is a line.
type Event struct {
	ID     uint64 // rises by one with each line of any group
	Time   int64  // never falls
	Stream string
	Text   string // without its line break
}

type group struct {
	Group
	streams map[string]*stream
}

type stream struct {
	Stream
	group *group
	lines int
}

type line struct {
	stream *stream
	time   int64
	text   string
}

// Store holds logs. It is safe for concurrent use.
type Store struct {
	clock *clock.Clock
	limit int

	mu      sync.Mutex        // guards the fields below, and what changes in groups and streams
	groups  map[string]*group // by name
	lines   []line            // only appended to and resliced, so readers need no lock
	dropped uint64
	size    int
}

// New returns a store of about limit bytes.
func New(clock *clock.Clock, limit int) *Store {
	return &Store{clock: clock, limit: limit, groups: map[string]*group{}}
}

// Append keeps a line of a function's log.
func (s *Store) Append(groupName, streamName, text string) {
	now := s.clock.Wall().UnixMilli()
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := len(s.lines); n > 0 {
		now = max(now, s.lines[n-1].time)
	}
	g := s.groups[groupName]
	if g == nil {
		g = &group{Group{Name: groupName, Created: now}, map[string]*stream{}}
		s.groups[groupName] = g
	}
	to := g.streams[streamName]
	if to == nil {
		to = &stream{Stream: Stream{Name: streamName, First: now}, group: g}
		g.streams[streamName] = to
	}
	to.Last, to.lines = now, to.lines+1
	g.Bytes, s.size = g.Bytes+len(text), s.size+eventSize+len(text)
	s.lines = append(s.lines, line{to, now, text})
	if s.size > s.limit {
		s.trim()
	}
}

// trim drops the oldest quarter, and copies the rest so that it can be collected.
func (s *Store) trim() {
	n := 0
	for ; s.size > s.limit*3/4 && n < len(s.lines)-1; n++ {
		from, size := s.lines[n].stream, len(s.lines[n].text)
		g := from.group
		g.Bytes, s.size = g.Bytes-size, s.size-eventSize-size
		from.lines--
		if from.lines == 0 {
			delete(g.streams, from.Name)
		}
		if len(g.streams) == 0 && len(s.groups) > maxGroups {
			delete(s.groups, g.Name)
		}
	}
	s.lines, s.dropped = append(make([]line, 0, len(s.lines)), s.lines[n:]...), s.dropped+uint64(n)
}

// Groups returns the groups, sorted by name. A group exists from its first line on.
func (s *Store) Groups() []Group {
	s.mu.Lock()
	defer s.mu.Unlock()
	var groups []Group
	for _, name := range slices.Sorted(maps.Keys(s.groups)) {
		groups = append(groups, s.groups[name].Group)
	}
	return groups
}

// Streams returns a group's streams, sorted by name.
func (s *Store) Streams(groupName string) ([]Stream, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g := s.groups[groupName]
	if g == nil {
		return nil, errNoGroup
	}
	var streams []Stream
	for _, name := range slices.Sorted(maps.Keys(g.streams)) {
		streams = append(streams, g.streams[name].Stream)
	}
	return streams, nil
}

// View is the lines of a group, or of one stream, as they were at one moment.
type View struct {
	group  *group
	stream *stream // nil for all
	lines  []line
	first  uint64 // the ID of lines[0]
}

// View returns the lines of a group with start <= Time < end. A streamName
// other than "" narrows it to that stream.
func (s *Store) View(groupName, streamName string, start, end int64) (View, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g := s.groups[groupName]
	if g == nil {
		return View{}, errNoGroup
	}
	only := g.streams[streamName]
	if only == nil && streamName != "" {
		return View{}, errNoStream
	}
	index := func(t int64) int { return sort.Search(len(s.lines), func(i int) bool { return s.lines[i].time >= t }) }
	from := index(start)
	return View{g, only, s.lines[from:max(from, index(end))], s.dropped + uint64(from)}, nil
}

// End returns an ID above all of the view's, and not above that of any later line.
func (v View) End() uint64 { return v.first + uint64(len(v.lines)) }

// From yields the events whose ID is at least id, oldest first.
func (v View) From(id uint64) iter.Seq[Event] { return v.walk(max(id, v.first), 1) }

// Before yields the events whose ID is below id, newest first.
func (v View) Before(id uint64) iter.Seq[Event] { return v.walk(min(id, v.End())-1, ^uint64(0)) }

func (v View) walk(from, step uint64) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for id := from; v.first <= id && id < v.End(); id += step {
			l := v.lines[id-v.first]
			if l.stream.group != v.group || v.stream != nil && l.stream != v.stream {
				continue
			}
			if !yield(Event{id, l.time, l.stream.Name, l.text}) {
				return
			}
		}
	}
}
