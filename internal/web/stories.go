package web

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/arn"
	"github.com/sluice/sluice/internal/trace"
	"github.com/sluice/sluice/journal"
)

// Timeline is the stories of the messages to which something happened last.
type Timeline struct {
	Now     time.Time     `json:"now"`
	Stories []trace.Story `json:"stories"` // oldest first, without logs or batch-mates
	More    bool          `json:"more"`    // the limit left some out
}

const (
	timelineBytes = 2 << 20 // of the journal's end: several thousand messages
	maxStories    = 500
)

func (s Server) timeline(r *http.Request, _ none) (Timeline, error) {
	limit, badLimit := number(r, "limit", 50)
	troubled, badFlag := flag(r, "troubled")
	if err := cmp.Or(badLimit, badFlag); err != nil {
		return Timeline{}, err
	}
	s.settle()
	queue := arn.Name(s.Resolve(r.URL.Query().Get("queue")))
	stories, more := trace.Latest(s.Journal.Tail(timelineBytes), int(min(limit, maxStories)), func(story *trace.Story) bool {
		return (queue == "" || visited(story, queue)) && (!troubled || hadTrouble(story))
	})
	for _, story := range stories {
		abridge(story)
	}
	return Timeline{s.Clock.Now(), stories, more}, nil
}

func visited(story *trace.Story, queue string) bool {
	return story.Queue == queue || slices.ContainsFunc(story.Receives, func(r trace.Receive) bool { return r.Queue == queue })
}

func hadTrouble(story *trace.Story) bool {
	return story.Fate == journal.FateLost || len(story.Receives) > 1 ||
		slices.ContainsFunc(story.Steps, func(s trace.Step) bool { return s.Tone == trace.Warning || s.Tone == trace.Bad })
}

// abridge takes out what every message of a batch would repeat.
func abridge(story trace.Story) {
	for i := range story.Steps {
		story.Steps[i].Log = ""
	}
	for _, r := range story.Receives {
		if r.Run != nil {
			r.Run.Log, r.Run.Mates = "", nil
		}
	}
}
