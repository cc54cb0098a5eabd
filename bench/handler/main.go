// Command handler is the Lambda function of the benchmark. It does nothing, with two
// exceptions. For a message "ping PORT" it sends a datagram to that loopback port, by
// which the benchmark learns that the message has arrived. If TABLE is set, it makes
// a conditional write for each message.
package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
)

var table = os.Getenv("TABLE")

func main() { lambda.Start(handle) }

func handle(event events.SQSEvent) error {
	for _, m := range event.Records {
		if port, ok := strings.CutPrefix(m.Body, "ping "); ok {
			return ping(port)
		}
		if table != "" {
			if err := putOnce(m.MessageId); err != nil {
				return err
			}
		}
	}
	return nil
}

func ping(port string) error {
	conn, err := net.Dial("udp", net.JoinHostPort("127.0.0.1", port))
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.Write([]byte{1})
	return err
}

// putOnce uses no SDK, to leave as much CPU as possible to the servers that are measured.
func putOnce(id string) error {
	body := fmt.Sprintf(`{"TableName":%q,"Item":{"id":{"S":%q}},"ConditionExpression":"attribute_not_exists(id)"}`, table, id)
	request, err := http.NewRequest(http.MethodPost, os.Getenv("AWS_ENDPOINT_URL"), strings.NewReader(body)) //nolint:noctx // the function has a timeout
	if err != nil {
		return err
	}
	request.Header = http.Header{
		"Content-Type": {"application/x-amz-json-1.0"}, "X-Amz-Target": {"DynamoDB_20120810.PutItem"}, "X-Amz-Date": {"20270101T000000Z"},
		"Authorization": {"AWS4-HMAC-SHA256 Credential=" + os.Getenv("AWS_ACCESS_KEY_ID") + "/20270101/us-east-1/dynamodb/aws4_request, SignedHeaders=host, Signature=0"},
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, reply)
	}
	return err
}
