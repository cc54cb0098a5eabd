package diagnose

import (
	"cmp"
	"errors"
	"slices"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/topic"
)

// Services are the live parts of a server.
type Services struct {
	Region    string
	Queues    *queue.Service
	Topics    *topic.Service
	Functions *runtime.Service
	Mappings  *eventsource.Service
	// Routes lead from buckets and rules to their destinations.
	Routes []delivery.Route
}

// Snapshot reads the settings of live services, and brings the journal up to date.
func Snapshot(live Services) Settings {
	s := Settings{Region: live.Region, Mappings: live.Mappings.List()}
	live.Queues.CatchUp()
	refusals := refusedTopics(live.Topics)
	sender := delivery.Sender{Queues: live.Queues}
	for _, route := range live.Routes {
		if _, err := sender.Reach(route.From, route.To); err != nil && err.Reason != "" {
			if refusal := (Refusal{route.From.ARN, err.Reason}); !slices.Contains(refusals[route.To], refusal) {
				refusals[route.To] = append(refusals[route.To], refusal)
			}
		}
	}
	for _, q := range live.Queues.All() {
		described := Queue{Settings: *q.Settings(), ARN: q.ARN(), Empty: q.Stats().Total() == 0, Refusals: refusals[q.ARN()]}
		if described.hasDLQ() {
			_, err := live.Queues.Find(described.Redrive.DeadLetterTargetARN)
			described.DeadLetterQueueMissing = err != nil
		}
		if described.FIFO {
			described.Heads = heads(q)
		}
		s.Queues = append(s.Queues, described)
	}
	for _, f := range live.Functions.List() {
		async, _ := live.Functions.AsyncConfig(f.Name) // most functions have none
		s.Functions = append(s.Functions, Function{
			Name: f.Name, Timeout: f.Timeout, ReservedConcurrency: f.ReservedConcurrency,
			Role: f.Role, FailureTarget: cmp.Or(f.DeadLetterTarget, async.OnFailure),
		})
	}
	return s
}

// refusedTopics returns, by queue ARN, the topics that the queue's policy or key keeps out.
func refusedTopics(topics *topic.Service) map[string][]Refusal {
	found := map[string][]Refusal{}
	for _, t := range topics.All() {
		for _, sub := range t.Subscriptions() {
			if refusal, ok := errors.AsType[*topic.DeliveryError](t.CheckDelivery(sub.Queue)); ok && refusal.Reason != "" {
				found[sub.Queue] = append(found[sub.Queue], Refusal{t.ARN(), refusal.Reason})
			}
		}
	}
	return found
}

// A message that keeps failing is in flight or among the oldest, so a deep
// queue need not be read to its end.
const headsSearched = 1000

func heads(q *queue.Queue) (found []queue.Peeked) {
	for _, phase := range []queue.Phase{queue.InFlight, queue.Visible} {
		page, _, _ := q.Peek(queue.PeekOptions{Phase: phase, Max: headsSearched}) // a queue that fails has none
		found = append(found, slices.DeleteFunc(page, func(m queue.Peeked) bool { return m.ReceiveCount < 2 || m.Behind == 0 })...)
	}
	return found
}
