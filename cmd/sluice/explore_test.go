package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/aws/aws-lambda-go/events"
)

// charge posts each message to a bank. With KEYED set, its body is its idempotency key.
// It fails on the body "refuse", before its call.
func charge(event events.SQSEvent) error {
	for _, m := range event.Records {
		if m.Body == "refuse" {
			return errors.New("told to refuse")
		}
		request, err := http.NewRequest(http.MethodPost, "http://bank.example/charges", strings.NewReader(m.Body))
		if err != nil {
			return err
		}
		if os.Getenv("KEYED") != "" {
			request.Header.Set("Idempotency-Key", m.Body)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		_ = response.Body.Close()
		fmt.Println("the bank answered", response.Status)
		if response.StatusCode != http.StatusOK {
			return errors.New(response.Status)
		}
	}
	return nil
}
