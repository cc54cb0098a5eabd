package sqsapi_test

import (
	"errors"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/awsapi"
	"github.com/sluice/sluice/internal/awsapi/sqsapi"
	"github.com/sluice/sluice/queue"
)

func TestTheGoSDKGetsTypedErrors(t *testing.T) {
	queues, _ := queue.New(queue.Options{Clock: clock.NewManual(time.Unix(1e9, 0)), Region: "us-east-1", Account: "123456789012"})
	server := httptest.NewServer(awsapi.Router(awsapi.Options{Fallback: sqsapi.Handler(sqsapi.Options{Queues: queues}), Region: "us-east-1", Account: "123456789012"}))
	defer server.Close()
	client := sqs.New(sqs.Options{BaseEndpoint: &server.URL, Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")})
	_, err := client.GetQueueUrl(t.Context(), &sqs.GetQueueUrlInput{QueueName: new("q")})
	if _, ok := errors.AsType[*types.QueueDoesNotExist](err); !ok {
		t.Fatal(err)
	}
	q, err := client.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: new("q")})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := client.SendMessageBatch(t.Context(), &sqs.SendMessageBatchInput{QueueUrl: q.QueueUrl, Entries: []types.SendMessageBatchRequestEntry{{Id: new("a"), MessageBody: new("b")}}}); err != nil {
		t.Fatal(err)
	}
	got, err := client.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: q.QueueUrl})
	if err != nil || len(got.Messages) != 1 {
		t.Fatal(got, err)
	}
}
