// Intake passes each order on to a FIFO queue, in its customer's group. The
// order's id deduplicates it, so an order that arrives twice is booked once.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

type intake struct {
	client     *sqs.Client
	entriesURL string
}

func (in intake) handle(ctx context.Context, event events.SQSEvent) (events.SQSEventResponse, error) {
	var response events.SQSEventResponse
	for _, record := range event.Records {
		if err := in.forward(ctx, record.Body); err != nil {
			log.Printf("message %s: %v", record.MessageId, err)
			response.BatchItemFailures = append(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: record.MessageId})
		}
	}
	return response, nil
}

func (in intake) forward(ctx context.Context, body string) error {
	var order struct{ ID, Customer string }
	if err := json.Unmarshal([]byte(body), &order); err != nil {
		return err
	}
	_, err := in.client.SendMessage(ctx, &sqs.SendMessageInput{
		QueueUrl: &in.entriesURL, MessageBody: &body, MessageGroupId: &order.Customer, MessageDeduplicationId: &order.ID,
	})
	return err
}

func main() {
	settings, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	lambda.Start(intake{sqs.NewFromConfig(settings), os.Getenv("ENTRIES_URL")}.handle)
}
