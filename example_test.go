package sluice_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/sluice/sluice"
)

// A poison message is delivered three times, and then dead-lettered.
func Example() {
	server, err := sluice.New(sluice.Options{})
	if err != nil {
		panic(err)
	}
	defer server.Close()

	handler := func(_ context.Context, event events.SQSEvent) error {
		fmt.Println("delivery", event.Records[0].Attributes["ApproximateReceiveCount"])
		return errors.New("no such customer")
	}
	err = server.Apply(sluice.Stack{
		Queues: []sluice.Queue{
			{Name: "orders", VisibilityTimeout: time.Hour, DeadLetterQueue: "orders-dlq", MaxReceiveCount: 3},
			{Name: "orders-dlq"},
		},
		Functions: []sluice.Function{{Name: "charge", Code: sluice.Code{Func: handler}}},
		Mappings:  []sluice.Mapping{{Queue: "orders", Function: "charge"}},
	})
	if err != nil {
		panic(err)
	}

	ctx := context.Background()
	orders, _ := server.Queues().Find("orders")
	if _, err := orders.Send(ctx, sluice.Message{Body: `{"id": 1}`}); err != nil {
		panic(err)
	}
	skipped, _ := server.Drain(ctx, sluice.SkipOptions{})

	dlq, _ := server.Queues().Find("orders-dlq")
	fmt.Println(dlq.Stats().Visible, "dead-lettered after", skipped.Round(time.Hour))
	fmt.Println(server.Findings()[0].Code)
	// Output:
	// delivery 1
	// delivery 2
	// delivery 3
	// 1 dead-lettered after 3h0m0s
	// poison-message
}
