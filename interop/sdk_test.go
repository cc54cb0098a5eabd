//go:build interop

package interop_test

import (
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

func TestBoto3CallsEveryAction(t *testing.T) {
	t.Parallel()
	wantText(t, serve(t).run("python", filepath.Join(repository, "interop/testdata/every_action.py")), "23 actions")
}

func TestTheJavaScriptSDKAcceptsDigestsAndErrors(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.env = append(s.env, "NODE_PATH="+filepath.Join(tools, "js/node_modules"))
	wantText(t, s.run("node", filepath.Join(repository, "interop/testdata/lifecycle.cjs")), "ok")
}

func TestTheGoSDKAcceptsDigests(t *testing.T) {
	t.Parallel()
	ctx, client := t.Context(), sqs.New(sqs.Options{
		BaseEndpoint: &serve(t).url, Region: "eu-west-1", Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
		DisableMessageChecksumValidation: false,
	})
	url := must(client.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: new("q")})).QueueUrl
	const body = "<é😀>\r\n&quot;"
	sent := must(client.SendMessage(ctx, &sqs.SendMessageInput{
		QueueUrl: url, MessageBody: new(body), MessageAttributes: map[string]types.MessageAttributeValue{
			"k": {DataType: new("String"), StringValue: new("x")},
			"b": {DataType: new("Binary.raw"), BinaryValue: []byte{0, 255}},
		},
	}))
	wantText(t, *sent.MD5OfMessageAttributes, "d594453760bcdbaab831646b1a51ba98")
	must(client.SendMessageBatch(ctx, &sqs.SendMessageBatchInput{
		QueueUrl: url, Entries: []types.SendMessageBatchRequestEntry{{Id: new("a"), MessageBody: new(body)}},
	}))

	got := must(client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl: url, MaxNumberOfMessages: 10, MessageAttributeNames: []string{"All"},
	})).Messages
	if len(got) != 2 {
		t.Fatalf("received %d messages", len(got))
	}
	wantText(t, *got[0].Body+*got[1].Body, body+body)
	wantText(t, string(got[0].MessageAttributes["b"].BinaryValue), "\x00\xff")
}
