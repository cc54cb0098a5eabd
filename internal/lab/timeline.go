package lab

import (
	"context"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/explain/trace"
	"github.com/sluice/sluice/journal"
)

// Example is the story of one message of a cell.
type Example struct {
	Number int // from 1, in the order of sending
	Poison bool
	SentAt time.Time
	trace.Story
}

// examples picks a few messages that show what happened in a cell: the first
// two of each kind of harm, the first that was poison, retried, or neither, and
// the one that was slowest to succeed.
func (s *simulation) examples() (indexes []int) {
	type kind struct {
		harm            Harm
		poison, retried bool
	}
	seen, slowest := map[kind]int{}, 0
	for i, a := range s.stats {
		if a.wait > s.stats[slowest].wait {
			slowest = i
		}
		k, wanted := kind{harm: s.harmOf(i), poison: s.jobs[i].poison}, 2
		if k.harm == unharmed || k.poison {
			life, _ := s.tally.Life(a.id)
			k.harm, k.retried, wanted = unharmed, life.Deliveries > 1 && !k.poison, 1
		}
		seen[k]++
		if seen[k] <= wanted {
			indexes = append(indexes, i)
		}
	}
	if !slices.Contains(indexes, slowest) {
		indexes = append(indexes, slowest)
	}
	slices.SortStableFunc(indexes, func(a, b int) int { return int(s.harmOf(b) - s.harmOf(a)) })
	return indexes
}

// timeline returns the stories of a finished simulation's examples. It has to run
// the cell again, since only the end shows which messages are worth following.
func (s *simulation) timeline(ctx context.Context) ([]Example, error) {
	indexes, events := s.examples(), map[string][]journal.Event{}
	for _, i := range indexes {
		events[s.stats[i].id] = nil
	}
	_, err := simulate(ctx, s.Workload, s.jobs, s.settings, func(e journal.Event) {
		for _, m := range e.Messages {
			// A message can be in one batch twice.
			if kept, followed := events[m.ID]; followed && (len(kept) == 0 || kept[len(kept)-1].Seq != e.Seq) {
				events[m.ID] = append(kept, e)
			}
		}
	})
	examples := make([]Example, len(indexes))
	for n, i := range indexes {
		id := s.stats[i].id
		story, _ := trace.Of(id, slices.Values(events[id]))
		examples[n] = Example{i + 1, s.jobs[i].poison, Epoch.Add(s.jobs[i].arrives), story}
	}
	return examples, err
}
