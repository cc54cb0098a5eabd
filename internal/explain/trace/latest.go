package trace

import (
	"iter"
	"slices"

	"github.com/sluice/sluice/journal"
)

// Latest returns, oldest first, the stories of the n messages that events
// mention last, of those that keep accepts. It builds no more stories than it
// needs, and reports whether it left any out. The result is never nil.
//
// Every message of a batch has the batch's calls, so a run keeps only its first calls. The
// story that keep is given has, for each run, only the first call that went wrong.
func Latest(events iter.Seq[journal.Event], n int, keep func(*Story) bool) (stories []Story, more bool) {
	x := indexOf(events)
	last := func(id string) mention { return x.byID[id][len(x.byID[id])-1] }
	byLastMention := slices.SortedStableFunc(slices.Values(x.ids), func(a, b string) int { return bySeq(last(a), last(b)) })

	kept, done := map[string]Story{}, map[string]bool{}
	for _, id := range slices.Backward(byLastMention) {
		if done[id] {
			continue
		}
		history := historyOf(id, x.mentions)
		if len(history) == 0 || done[history[0].message.ID] { // a later message has that id now
			continue
		}
		story := storyOf(history, x.firstProblemOf, x.bulk, callSteps)
		story.mark(done)
		if !keep(&story) {
			continue
		}
		if more = len(kept) == n; more {
			break
		}
		kept[story.ID] = storyOf(history, x.callsOf, x.bulk, callSteps)
	}
	stories = make([]Story, 0, len(kept))
	for _, id := range x.ids {
		if story, ok := kept[id]; ok {
			stories = append(stories, story)
		}
	}
	return stories, more
}
