package sluicetest_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/sluicetest"
)

func TestAHandlersDeadlineIsOnVirtualTime(t *testing.T) {
	sluicetest.Run(t, func(t *testing.T, s *sluicetest.Server) {
		wait := func(ctx context.Context) error {
			deadline, _ := ctx.Deadline()
			equal(t, "time left", time.Until(deadline), 15*time.Minute)
			<-ctx.Done()
			return ctx.Err()
		}
		id := s.NewQueue("orders", wait, sluicetest.Config{Timeout: 15 * time.Minute, VisibilityTimeout: time.Hour, MaxReceiveCount: 2}).Send("a")
		start := time.Now()
		s.Drain()
		s.WantFate(id, sluicetest.DeadLettered)
		second := s.Invocations()[1]
		equal(t, "start", second.Start.Sub(start), time.Hour)
		equal(t, "duration", second.Duration, 15*time.Minute)
		equal(t, "outcome", second.Outcome, sluicetest.TimedOut)
	})
}

func TestALateSuccessIsATimeout(t *testing.T) {
	for work, want := range map[time.Duration]sluicetest.Fate{3*time.Second - 1: sluicetest.Succeeded, 3 * time.Second: sluicetest.DeadLettered} {
		sluicetest.Run(t, func(_ *testing.T, s *sluicetest.Server) {
			id := s.NewQueue("orders", sleep(work), sluicetest.Config{MaxReceiveCount: 1}).Send("a")
			s.Drain()
			s.WantFate(id, want)
		})
	}
}

func TestAHandlerThatNeverReturnsOnlyTimesOut(t *testing.T) {
	for name, handler := range map[string]func(){
		"blocked": func() { select {} },
		"looping": func() {
			for {
				time.Sleep(time.Second)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			sluicetest.Run(t, func(t *testing.T, s *sluicetest.Server) {
				id := s.NewQueue("orders", handler, sluicetest.Config{MaxReceiveCount: 2}).Send("a")
				s.Drain()
				s.WantFate(id, sluicetest.DeadLettered)
				equal(t, "outcome", s.Invocations()[0].Outcome, sluicetest.TimedOut)
			})
		})
	}
}

func explode() { panic("no such shelf") }

func TestAPanicIsAFunctionErrorWithAStack(t *testing.T) {
	sluicetest.Run(t, func(t *testing.T, s *sluicetest.Server) {
		id := s.NewQueue("orders", explode, sluicetest.Config{MaxReceiveCount: 2}).Send("a")
		s.Drain()
		s.WantDeliveries(id, 2)
		got := s.Invocations()[0]
		if got.Outcome != sluicetest.Errored || got.Error != "no such shelf" || !strings.Contains(got.Stack, "explode") {
			t.Errorf("the invocation is %+v", got)
		}
	})
}

func TestAnInvocationKeepsItsResponse(t *testing.T) {
	sluicetest.Run(t, func(t *testing.T, s *sluicetest.Server) {
		id := s.NewQueue("orders", listPoison, sluicetest.Config{}).Send("poison")
		s.Drain()
		got := s.Invocations()[0]
		equal(t, "response", got.Response, `{"batchItemFailures":[{"itemIdentifier":"`+id+`"}]}`)
		equal(t, "the rest", []string{got.Function, string(got.Outcome), got.Error, got.Stack}, []string{"orders", "returned", "", ""})
	})
}

var realTime = sluicetest.Options{RealTime: true}

func TestOnRealTimeAHandlerMayUseSocketsAndWaitsAreSkipped(t *testing.T) {
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "declined") }))
	defer gateway.Close()
	charge := func() error {
		response, err := gateway.Client().Get(gateway.URL)
		if err != nil {
			t.Error(err)
			return err
		}
		defer response.Body.Close()
		return fail()
	}
	realTime.Run(t, func(t *testing.T, s *sluicetest.Server) {
		id := s.NewQueue("orders", charge, sluicetest.Config{VisibilityTimeout: time.Hour, Timeout: time.Minute, MaxReceiveCount: 5}).Send("a")
		s.Advance(90 * time.Minute)
		s.WantDeliveries(id, 2)
		equal(t, "time to drain", s.Drain().Round(30*time.Minute), 210*time.Minute)
		s.WantFate(id, sluicetest.DeadLettered)
		s.WantDeliveries(id, 5)
	})
}

func TestOnRealTimeTheAPIsAreServedUntilTheTestEnds(t *testing.T) {
	send := func(url string) error {
		response, err := http.Post(url, "application/x-www-form-urlencoded", strings.NewReader("Action=SendMessage&MessageBody=hello"))
		if err == nil {
			err = response.Body.Close()
		}
		return err
	}
	var url string
	realTime.Run(t, func(t *testing.T, s *sluicetest.Server) {
		orders := s.NewQueue("orders", nil, sluicetest.Config{})
		url = orders.URL()
		must(t, send(url))
		equal(t, "bodies", orders.Bodies(), []string{"hello"})
	})
	if send(url) == nil {
		t.Error("the port is still open")
	}
}
