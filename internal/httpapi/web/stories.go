package web

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/explain/trace"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/journal"
)

func (s Server) trace(r *http.Request, _ none) (trace.Result, error) {
	query := r.URL.Query().Get("message")
	if strings.TrimSpace(query) == "" {
		return trace.Result{}, awserr.Invalid("give a message: its id, the start of its id, or text in its body")
	}
	var after trace.Cursor
	if text := r.URL.Query().Get("after"); after.UnmarshalText([]byte(text)) != nil {
		return trace.Result{}, awserr.Invalid("after is %q; give the place at which the last page said to continue", text)
	}
	quick, err := flag(r, "quick")
	if err != nil {
		return trace.Result{}, err
	}
	s.Queues.CatchUp()
	deadline := s.Clock.Wall().Add(searchTime)
	return trace.FindSome(s.Journal, query, after, func() bool { return quick && s.Clock.Wall().After(deadline) }), nil
}

// Trace returns a page of the messages that match a query, or an error if there are none.
// After is the Next of the page before, or "".
func (c Client) Trace(ctx context.Context, query, after string) (found trace.Result, err error) {
	if err := c.Get(ctx, "trace?"+url.Values{"message": {query}, "after": {after}}.Encode(), &found); err != nil {
		return found, err
	}
	return found, found.Err()
}

// Timeline is the stories of the most recently active messages.
type Timeline struct {
	Now     time.Time     `json:"now"`
	Stories []trace.Story `json:"stories"` // oldest first, without logs or batch-mates
	More    bool          `json:"more"`    // the limit left some out
	// Since is the time of the oldest event that was read, if there were older ones.
	Since time.Time `json:"since,omitzero"`
}

const (
	timelineBytes = 2 << 20 // of the journal's end: several thousand messages
	maxStories    = 500
)

func (s Server) timeline(r *http.Request, _ none) (Timeline, error) {
	wanted, badLimit := limit(r, 50, maxStories)
	troubled, badFlag := flag(r, "troubled")
	if err := cmp.Or(badLimit, badFlag); err != nil {
		return Timeline{}, err
	}
	s.Queues.CatchUp()
	queue := s.Resolve(r.URL.Query().Get("queue"))
	if q, err := intake.FindQueue(s.Queues, queue); err == nil { // one that is remote or deleted is matched as it was given
		queue = q.ARN()
	}
	tail := s.Journal.Tail(timelineBytes)
	stories, more := trace.Latest(tail, wanted, func(story *trace.Story) bool {
		return (queue == "" || visited(story, queue)) && (!troubled || hadTrouble(story))
	})
	for _, story := range stories {
		removeBatchDetail(story)
	}
	return Timeline{s.Clock.Now(), stories, more, trace.CutOf(tail).Since}, nil
}

// visited reports whether a message has been in a queue, given by name or by ARN.
func visited(story *trace.Story, queue string) bool {
	return story.Queue == queue || story.ARN == queue || slices.Contains(story.MovedTo, queue) ||
		slices.ContainsFunc(story.Receives, func(r trace.Receive) bool { return r.Queue == queue || r.ARN == queue })
}

func hadTrouble(story *trace.Story) bool {
	return story.Fate == journal.FateLost || len(story.Receives) > 1 ||
		slices.ContainsFunc(story.Steps, func(s trace.Step) bool { return s.Tone == trace.Warning || s.Tone == trace.Bad })
}

// removeBatchDetail removes the logs and batch-mates, which every message of a batch would repeat.
func removeBatchDetail(story trace.Story) {
	for i := range story.Steps {
		story.Steps[i].Log = ""
	}
	for _, r := range story.Receives {
		if r.Run != nil {
			r.Run.Log, r.Run.Mates = "", nil
		}
	}
}
