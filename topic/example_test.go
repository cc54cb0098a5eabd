package topic_test

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/topic"
)

func Example() {
	ctx, now := context.Background(), clock.New(0)
	queues, _ := queue.New(queue.Options{Clock: now, Region: "us-east-1", Account: "123456789012"})
	topics, _ := topic.New(topic.Options{Clock: now, Queues: queues, Region: "us-east-1", Account: "123456789012"})

	// As on AWS, the queue has to let SNS send to it.
	orders, _ := queues.Create(queue.ID{Name: "orders"}, map[string]string{
		"Policy": `{"Statement":{"Effect":"Allow","Principal":{"Service":"sns.amazonaws.com"},"Action":"sqs:SendMessage"}}`,
	}, nil)
	events, _ := topics.Put(topic.Definition{Name: "events", Subscriptions: []topic.Subscription{{
		Queue:      "orders",
		Attributes: map[string]string{"RawMessageDelivery": "true", "FilterPolicyScope": "MessageBody", "FilterPolicy": `{"kind":["order"]}`},
	}}})

	_, _ = events.PublishAll(ctx, []topic.Message{{Body: `{"kind":"visit"}`}, {Body: `{"kind":"order"}`}})
	deliveries, _ := orders.Receive(ctx, queue.ReceiveOptions{Max: 10})
	for _, d := range deliveries {
		fmt.Println(d.Body)
	}
	// Output: {"kind":"order"}
}
