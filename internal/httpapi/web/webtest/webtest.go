// Package webtest runs a real server for the tests of the inspection API and of the dashboard.
package webtest

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/internal/httpapi/web"
)

// Server is a real sluice on a loopback port, reached through its API.
type Server struct {
	*sluice.Server
	TB testing.TB
}

// Start runs a server with a stack until the test ends.
func Start(tb testing.TB, options sluice.Options, stack sluice.Stack) Server {
	tb.Helper()
	s, err := sluice.New(options)
	must(tb, err)
	tb.Cleanup(func() { must(tb, s.Close()) })
	must(tb, s.Apply(stack))
	return Server{s, tb}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Orders is a queue, its dead-letter queue and a function, with sound settings.
func Orders(handler any) sluice.Stack {
	return sluice.Stack{
		Queues: []sluice.Queue{
			{Name: "orders", VisibilityTimeout: 2 * time.Minute, DeadLetterQueue: "orders-dlq", MaxReceiveCount: 5},
			{Name: "orders-dlq", Attributes: map[string]string{"MessageRetentionPeriod": "1209600"}},
		},
		Functions: []sluice.Function{{Name: "orders", Timeout: 20 * time.Second, Code: sluice.Code{Func: handler}}},
		Mappings:  []sluice.Mapping{{Queue: "orders", Function: "orders", BatchSize: 1}},
	}
}

// Queues is a stack of queues that nothing reads.
func Queues(names ...string) (stack sluice.Stack) {
	for _, name := range names {
		stack.Queues = append(stack.Queues, sluice.Queue{Name: name})
	}
	return stack
}

// RefusePoison fails a batch that starts with the word poison.
func RefusePoison(event events.SQSEvent) (string, error) {
	if len(event.Records) > 0 && strings.HasPrefix(event.Records[0].Body, "poison") {
		return "", errors.New("cannot digest " + event.Records[0].Body)
	}
	return "done", nil
}

// Call calls the API, and fails the test if it refuses.
func Call[Out any](s Server, method, path string, in any) (out Out) {
	s.TB.Helper()
	must(s.TB, web.Client{Endpoint: s.URL()}.Call(context.Background(), method, path, in, &out))
	return out
}

// Get is Call for a GET.
func Get[Out any](s Server, path string) Out {
	s.TB.Helper()
	return Call[Out](s, http.MethodGet, path, nil)
}

// Send sends messages, and returns their ids.
func (s Server) Send(to string, bodies ...string) []string {
	s.TB.Helper()
	request := intake.Request{To: to}
	for _, body := range bodies {
		request.Messages = append(request.Messages, intake.Message{Body: body})
	}
	return Call[intake.Sent](s, http.MethodPost, "send", request).IDs
}

// Drain skips every wait.
func (s Server) Drain() {
	s.TB.Helper()
	Call[web.Moved](s, http.MethodPost, "drain", nil)
}

// Bodies returns the bodies of the messages that a path lists.
func (s Server) Bodies(path string) (bodies []string) {
	s.TB.Helper()
	for _, m := range Get[web.Messages](s, path).Messages {
		bodies = append(bodies, m.Body)
	}
	return bodies
}

// Advance moves the clock on.
func (s Server) Advance(seconds float64) {
	s.TB.Helper()
	Call[web.Moved](s, http.MethodPost, "advance", web.Advance{Seconds: seconds})
}
