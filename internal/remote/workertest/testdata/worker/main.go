// Worker sends a heartbeat for each message and prints it. With STUCK set, it
// goes on doing so and never finishes the batch.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

func main() {
	client := sqs.New(sqs.Options{
		BaseEndpoint: new(os.Getenv("AWS_ENDPOINT_URL")), Region: os.Getenv("AWS_REGION"),
		Credentials: credentials.NewStaticCredentialsProvider(os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), ""),
	})
	verb := "finished"
	if os.Getenv("STUCK") != "" {
		verb = "holding"
	}
	lambda.Start(func(ctx context.Context, event events.SQSEvent) {
		for {
			for _, m := range event.Records {
				name := m.EventSourceARN[strings.LastIndex(m.EventSourceARN, ":")+1:]
				in := &sqs.ChangeMessageVisibilityInput{QueueUrl: &name, ReceiptHandle: &m.ReceiptHandle, VisibilityTimeout: 1}
				if _, err := client.ChangeMessageVisibility(ctx, in); err != nil {
					log.Fatal(err)
				}
				fmt.Println("worker:", verb, m.Body, m.Attributes["ApproximateReceiveCount"])
			}
			if verb == "finished" {
				return
			}
			time.Sleep(200 * time.Millisecond)
		}
	})
}
