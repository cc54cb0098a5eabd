// Command handler is the Lambda function of the benchmark. It does nothing,
// except that for a message "ping PORT" it sends a datagram to that loopback
// port, by which the benchmark learns that the message has arrived.
package main

import (
	"net"
	"strings"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
)

func main() { lambda.Start(handle) }

func handle(event events.SQSEvent) error {
	for _, m := range event.Records {
		if port, ok := strings.CutPrefix(m.Body, "ping "); ok {
			return ping(port)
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
