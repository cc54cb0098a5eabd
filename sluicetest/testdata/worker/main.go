// Worker is wired up in main, and ends its process in several ways. It passes each
// message on to the queue in RECEIPTS_URL, by way of AWS's own host.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
)

func main() {
	receipts, started := os.Getenv("RECEIPTS_URL"), time.Now()
	if receipts == "" {
		log.Fatal("RECEIPTS_URL is not set")
	}
	proxy, err := url.ParseRequestURI(os.Getenv("HTTP_PROXY"))
	if err != nil {
		log.Fatal(err) // without the proxy, its calls would leave this machine
	}
	http.DefaultTransport = &http.Transport{Proxy: http.ProxyURL(proxy)}

	lambda.Start(func(event events.SQSEvent) error {
		for _, m := range event.Records {
			log.Printf("process %d got %s", os.Getpid(), m.Body)
			switch m.Body {
			case "fatal":
				log.Fatal("cannot go on")
			case "panic":
				panic("out of stock")
			case "charge":
				if _, err := http.Post("http://bank.test/charges", "text/plain", http.NoBody); err != nil {
					return err
				}
			case "later":
				if time.Since(started) < 15*time.Minute {
					return errors.New("too soon")
				}
			}
			if err := send(receipts, os.Getenv("PREFIX")+m.Body); err != nil {
				return err
			}
		}
		return nil
	})
}

// send ignores AWS_ENDPOINT_URL, as version 1 of the SDK does.
func send(queueURL, body string) error {
	input, _ := json.Marshal(map[string]string{"QueueUrl": queueURL, "MessageBody": body})
	r, _ := http.NewRequest(http.MethodPost, "http://sqs."+os.Getenv("AWS_REGION")+".amazonaws.com/", bytes.NewReader(input))
	r.Header.Set("X-Amz-Target", "AmazonSQS.SendMessage")
	r.Header.Set("Content-Type", "application/x-amz-json-1.0")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}
