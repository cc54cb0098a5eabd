package sluicetest_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/sluice/sluice/sluicetest"
)

func ExampleRun() {
	t := &testing.T{} // a real test passes its own t
	sluicetest.Run(t, func(_ *testing.T, s *sluicetest.Server) {
		handle := func(context.Context, events.SQSEvent) error { return errors.New("out of stock") }
		orders := s.NewQueue("orders", handle, sluicetest.Config{VisibilityTimeout: 15 * time.Minute, MaxReceiveCount: 100})
		id := orders.Send("one unicorn")

		fmt.Println("after", s.Drain())
		fmt.Println(s.Message(id).Fate, s.Message(id).Deliveries, orders.DLQ().Bodies())
	})
	// Output:
	// after 25h0m0s
	// dead_lettered 100 [one unicorn]
}

// A message is delivered again if its handler runs past the visibility timeout.
func ExampleServer_Advance() {
	t := &testing.T{} // a real test passes its own t
	sluicetest.Run(t, func(_ *testing.T, s *sluicetest.Server) {
		slow := func() { time.Sleep(45 * time.Second) }
		id := s.NewQueue("reports", slow, sluicetest.Config{Timeout: time.Minute}).Send("annual")

		s.Advance(29 * time.Second)
		fmt.Println("duplicates:", s.Message(id).Duplicates)
		s.Advance(time.Second)
		fmt.Println("duplicates:", s.Message(id).Duplicates)
	})
	// Output:
	// duplicates: 0
	// duplicates: 1
}

func ExampleServer_Load() {
	t := &testing.T{} // a real test passes its own t
	sluicetest.Run(t, func(_ *testing.T, s *sluicetest.Server) {
		s.Load("testdata/template.yaml", "Attempts=3")
		s.Handle("Worker", func() error { return errors.New("out of stock") })
		s.Queue("Orders").Send("one unicorn")

		fmt.Println(s.Drain(), s.Queue("Failed").Bodies())
	})
	// Output: 30m0s [one unicorn]
}

func ExampleOptions_Run() {
	t := &testing.T{} // a real test passes its own t
	sluicetest.Options{Faults: []string{"lost-delete=1"}}.Run(t, func(_ *testing.T, s *sluicetest.Server) {
		id := s.NewQueue("orders", func() {}, sluicetest.Config{}).Send("a kettle")
		s.Drain()
		fmt.Println(s.Message(id).Fate, s.Message(id).Deliveries)
	})
	// Output: succeeded 2
}

func ExampleCheckIdempotent() {
	t := &testing.T{} // a real test passes its own t
	sluicetest.CheckIdempotent(t, func(_ *testing.T, s *sluicetest.Server) func() any {
		var mu sync.Mutex
		sold := map[string]int{}
		orders := s.NewQueue("orders", func(event events.SQSEvent) {
			mu.Lock()
			defer mu.Unlock()
			for _, m := range event.Records {
				sold[m.Body]++ // once for each delivery, which is the bug
			}
		}, sluicetest.Config{})
		orders.Send("kettle")
		orders.Send("teapot")
		return func() any { return sold }
	})
	fmt.Println("caught:", t.Failed())
	// Output: caught: true
}

// The template's function is built from its package, and run from its main.
func ExampleProcess() {
	t := &testing.T{} // a real test passes its own t
	sluicetest.Options{RealTime: true}.Run(t, func(_ *testing.T, s *sluicetest.Server) {
		s.Load("testdata/template.yaml")
		s.Handle("Worker", sluicetest.Process{})
		id := s.Queue("Orders").Send("fatal") // the handler calls log.Fatal

		s.Drain()
		fmt.Println(s.Message(id).Fate, s.Message(id).Deliveries, s.Invocations()[0].Outcome)
	})
	// Output:
	// dead_lettered 5 crashed
}
