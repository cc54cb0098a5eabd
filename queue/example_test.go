package queue_test

import (
	"context"
	"fmt"
	"time"

	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/queue"
)

// A message that is never deleted comes back after each visibility timeout,
// until a receive finds its count spent and moves it to the dead-letter queue.
func Example() {
	ctx, clock := context.Background(), clock.NewManual(time.Unix(1_800_000_000, 0))
	queues, _ := queue.New(queue.Options{Clock: clock, Region: "us-east-1", Account: "123456789012"})
	defer queues.Close()

	dlq, _ := queues.Create(queue.ID{Name: "orders-dlq"}, nil, nil)
	redrive := queue.RedrivePolicy{DeadLetterTargetARN: dlq.ARN(), MaxReceiveCount: 2}
	orders, _ := queues.Create(queue.ID{Name: "orders"}, map[string]string{"RedrivePolicy": redrive.String()}, nil)
	_, _ = orders.Send(ctx, queue.Message{Body: "poison"})

	for range 3 {
		for _, q := range []*queue.Queue{orders, dlq} {
			deliveries, _ := q.Receive(ctx, queue.ReceiveOptions{Max: 1})
			for _, d := range deliveries {
				fmt.Printf("%s: %s, receive %d\n", q.Name(), d.Body, d.ReceiveCount)
			}
		}
		clock.Advance(30 * time.Second)
	}
	// Output:
	// orders: poison, receive 1
	// orders: poison, receive 2
	// orders-dlq: poison, receive 3
}
