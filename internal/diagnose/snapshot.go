package diagnose

import (
	"cmp"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/runtime"
)

// Snapshot reads the settings of live services, and changes nothing in them.
func Snapshot(queues *queue.Service, functions *runtime.Service, mappings *eventsource.Service) Settings {
	s := Settings{Mappings: mappings.List()}
	for _, q := range queues.All() {
		q.Stats() // which settles it, so that the journal has what has come due
		described := Queue{Settings: *q.Settings(), ARN: q.ARN()}
		if described.hasDLQ() {
			_, err := queues.Find(described.Redrive.DeadLetterTargetARN)
			described.DeadLetterQueueMissing = err != nil
		}
		if described.FIFO {
			described.Heads = heads(q)
		}
		s.Queues = append(s.Queues, described)
	}
	for _, f := range functions.List() {
		async, _ := functions.AsyncConfig(f.Name) // most functions have none
		s.Functions = append(s.Functions, Function{
			Name: f.Name, Timeout: f.Timeout, ReservedConcurrency: f.ReservedConcurrency,
			Role: f.Role, FailureTarget: cmp.Or(f.DeadLetterTarget, async.OnFailure),
		})
	}
	return s
}

// A message that keeps failing is in flight or among the oldest, so a deep
// queue need not be read to its end.
const headsSearched = 1000

func heads(q *queue.Queue) (found []Head) {
	for _, phase := range []queue.Phase{queue.InFlight, queue.Visible} {
		page, _, _ := q.Peek(queue.PeekOptions{Phase: phase, Max: headsSearched}) // a queue that fails has none
		for _, m := range page {
			if m.ReceiveCount > 1 && m.Behind > 0 {
				found = append(found, Head{ID: m.ID, Group: m.GroupID, ReceiveCount: m.ReceiveCount, Behind: m.Behind})
			}
		}
	}
	return found
}
