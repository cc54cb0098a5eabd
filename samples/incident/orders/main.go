// Orders charges each order. It has the two faults that docs/incident.md finds and fixes.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
)

type order struct {
	ID    string `json:"id"`
	Cents int    `json:"cents"`
}

func main() { lambda.Start(handle) }

func handle(ctx context.Context, event events.SQSEvent) error {
	for _, record := range event.Records {
		if err := charge(ctx, record.Body); err != nil {
			return err
		}
	}
	return nil
}

func charge(ctx context.Context, body string) error {
	var o order
	if err := json.Unmarshal([]byte(body), &o); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://payments.example/charges", strings.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("charge %s: %s", o.ID, response.Status)
	}
	return nil
}
