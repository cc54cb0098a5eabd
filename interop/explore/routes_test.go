//go:build interop

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/sluicetest"
)

// route sends a payment to the function pay of routes.yaml.
type route func(*sluicetest.Server, payment)

func standard(s *sluicetest.Server, p payment) { s.Queue("standard").Send(p) }
func pipeline(s *sluicetest.Server, p payment) { s.Queue("uploads").Send(p) }

func ordered(s *sluicetest.Server, p payment) {
	s.Queue("ordered.fifo").Send(sluice.Message{Body: string(encode(p)), GroupID: "account"})
}

func uploaded(s *sluicetest.Server, p payment) { s.Upload("receipts", p.ID+".json", encode(p)) }

// poisoned puts a message that always fails after the first.
func poisoned(s *sluicetest.Server, p payment) {
	standard(s, p)
	if p.ID == "p1" {
		s.Queue("standard").Send("not JSON")
	}
}

// invoked has another function pass the payment on in a synchronous invocation.
func invoked(maxReceiveCount int) route {
	return func(s *sluicetest.Server, p payment) {
		client := lambda.NewFromConfig(s.AWSConfig())
		s.NewQueue("caller-"+p.ID, func(ctx context.Context, e json.RawMessage) error {
			out, err := client.Invoke(ctx, &lambda.InvokeInput{FunctionName: new("pay"), Payload: e})
			if err == nil && out.FunctionError != nil {
				return errors.New("pay has failed")
			}
			return err
		}, sluicetest.Config{Timeout: 30 * time.Second, MaxReceiveCount: maxReceiveCount}).Send(p)
	}
}

func encode(p payment) []byte {
	encoded, _ := json.Marshal(p) // it has only a string and a number
	return encoded
}

type routeCase struct {
	handler  string
	send     route
	payments int
	want     string // in the report, if the handler is faulty
}

func (c routeCase) check(t *testing.T) {
	options := sluicetest.Options{Stubs: map[string]http.Handler{"bank.example": http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}}
	options.CheckIdempotent(t, func(_ *testing.T, s *sluicetest.Server) func() any {
		s.Load("../testdata/explore/routes.yaml")
		s.Handle("Pay", newHandler(c.handler, s.AWSConfig(), ""))
		s.Handle("Upload", newHandler("upload", s.AWSConfig(), ""))
		for i := range c.payments {
			c.send(s, payment{ID: fmt.Sprint("p", i+1), Amount: 10 + i})
		}
		return nil
	})
}

func TestNoCorrectHandlerIsAccusedOnAnyRoute(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]routeCase{
		"an event's retry changes the order":               {handler: "history", send: uploaded, payments: 3},
		"a lease ends before an event's retries do":        {handler: "lease", send: uploaded, payments: 1},
		"a function uploads for another":                   {handler: "transaction", send: pipeline, payments: 2},
		"a function invokes another":                       {handler: "transaction", send: invoked(3), payments: 1},
		"the one that it invokes dies on the only receive": {handler: "transaction", send: invoked(1), payments: 1},
		"a FIFO batch stops at its first failure":          {handler: "history", send: ordered, payments: 3},
		"a batch reports its failures":                     {handler: "history+partial", send: poisoned, payments: 2},
		"a batch is handled in parallel":                   {handler: "numbered+parallel", send: standard, payments: 5},
	} {
		t.Run(name, c.check)
	}
}

// The checks run in a copy of this binary, since they are meant to fail.
func TestFaultyHandlersAreCaughtOnEachRoute(t *testing.T) {
	const childVariable = "EXPLORE_FAULTY"
	t.Parallel()
	cases := map[string]routeCase{
		"events-race":      {"read-modify-write", uploaded, 2, "B: Meanwhile, an event is delivered to pay: ObjectCreated:Put p2.json"},
		"event-twice":      {"add", uploaded, 1, "The event is sent a second time"},
		"event-given-up":   {"claim-for-ever", uploaded, 1, "given up by Lambda"},
		"second-function":  {"add", pipeline, 1, "(effect-repeated)"},
		"invoked":          {"claim-for-ever", invoked(3), 1, "The invocation fails: it is in progress"},
		"fifo-goes-on":     {"history+partial", ordered, 3, "stop at the first record that fails"},
		"too-many-to-sort": {"append", standard, 6, "(effect-repeated)"},
		"beside-poison":    {"history+forgetful", poisoned, 2, "Messages 1, 3 are delivered to pay in one batch"},
	}
	if os.Getenv(childVariable) != "" {
		for name, c := range cases {
			t.Run(name, c.check)
		}
		return
	}
	reports := failureReports(t, childVariable)
	for name, c := range cases {
		if report := reports(name); !strings.Contains(report, c.want) || strings.Contains(report, "DATA RACE") {
			t.Errorf("the report of %s lacks %q:\n%s", name, c.want, report)
		}
	}
}

// failureReports runs a test in a copy of this binary with a variable set. It returns
// a function that gives the output of a subtest, or "" if that did not fail.
func failureReports(t *testing.T, variable string) func(subtest string) string {
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"=1", "GORACE=atexit_sleep_ms=0")
	output, _ := child.CombinedOutput()
	return func(subtest string) string {
		_, report, _ := strings.Cut(string(output), "--- FAIL: "+t.Name()+"/"+subtest+" ")
		report, _, _ = strings.Cut(report, "--- FAIL: ")
		return report
	}
}
