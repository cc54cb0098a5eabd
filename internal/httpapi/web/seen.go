package web

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/sluice/sluice/journal"
)

// seenEdges keeps where each function's calls have sent or written.
type seenEdges struct {
	readHistory func() // takes in the calls from before a restart, the first time that it is called

	mu    sync.Mutex // guards the field below
	edges map[seenEdge]bool
}

type seenEdge struct {
	function string // a name
	to       string // an ARN, or a stub's host
	kind     EdgeKind
}

const (
	// maxSeenEdges bounds the graph of a handler that makes up resources.
	maxSeenEdges = 1000
	// seenHistoryBytes is how much of the journal's end is read for the calls from before a restart.
	seenHistoryBytes = 2 << 20
)

// edgeKinds has the actions that pass data on without naming an item or an object.
var edgeKinds = map[string]EdgeKind{
	"SendMessage": SendEdge, "SendMessageBatch": SendEdge, "Publish": SendEdge, "PublishBatch": SendEdge, "PutEvents": SendEdge,
	"Invoke": InvokeEdge, "PutParameter": WriteEdge, "PutSecretValue": WriteEdge,
}

// watchCalls follows a journal for as long as that lives.
func watchCalls(j *journal.Journal) *seenEdges {
	s := &seenEdges{edges: map[seenEdge]bool{}}
	history := j.Tail(seenHistoryBytes)
	_, last := j.Span()
	s.readHistory = sync.OnceFunc(func() {
		for e := range history {
			if e.Seq > last {
				break
			}
			s.observe(e)
		}
	})
	j.Subscribe(s.observe)
	return s
}

// observe is given every event, so it must stay cheap.
func (s *seenEdges) observe(e journal.Event) {
	if e.Call == nil || !e.Call.Write || !wasAccepted(e.Call) {
		return
	}
	if e.Call.Route == journal.Stubbed {
		s.add(seenEdge{e.Function, e.Call.Service, SendEdge})
		return
	}
	for _, a := range e.Call.Accesses {
		kind := edgeKinds[e.Call.Action]
		if len(a.Keys) > 0 {
			kind = WriteEdge
		}
		if kind != "" && a.Write && strings.HasPrefix(a.Resource, "arn:") {
			s.add(seenEdge{e.Function, a.Resource, kind})
		}
	}
}

func (s *seenEdges) add(edge seenEdge) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.edges) < maxSeenEdges {
		s.edges[edge] = true
	}
}

// all returns the edges in a stable order.
func (s *seenEdges) all() []seenEdge {
	s.readHistory()
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Keys(s.edges), func(a, b seenEdge) int {
		return cmp.Or(cmp.Compare(a.function, b.function), cmp.Compare(a.to, b.to), cmp.Compare(a.kind, b.kind))
	})
}
