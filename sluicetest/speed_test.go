package sluicetest_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/sluice/sluice/sluicetest"
)

var speed = flag.Bool("speed", false, "measure what a test costs in real time")

// TestSpeed is a benchmark. It has to be a test, since synctest takes no *testing.B.
func TestSpeed(t *testing.T) {
	if !*speed {
		t.Skip("give -speed to measure")
	}
	measure(t, "a poison message for 25 virtual hours", 100, 50*time.Millisecond, poisonForADay)
	measure(t, "setting up and closing", 2000, time.Millisecond, func(_ *testing.T, s *sluicetest.Server) {
		s.NewQueue("orders", succeed, sluicetest.Config{MaxReceiveCount: 5})
	})
	for _, queues := range []int{100, 1000, 10_000} {
		measure(t, fmt.Sprintf("%d queues, each with a handler and a message", queues), 3, time.Duration(queues)*time.Millisecond, manyQueues(queues))
	}
}

func manyQueues(n int) func(*testing.T, *sluicetest.Server) {
	return func(_ *testing.T, s *sluicetest.Server) {
		ids := make([]string, n)
		for i := range ids {
			ids[i] = s.NewQueue(fmt.Sprint("orders-", i), sleep(time.Second), sluicetest.Config{MaxReceiveCount: 5}).Send("a kettle")
		}
		s.Drain()
		for _, id := range ids {
			s.WantFate(id, sluicetest.Succeeded)
		}
	}
}

func measure(t *testing.T, what string, runs int, target time.Duration, test func(*testing.T, *sluicetest.Server)) {
	t.Helper()
	times := make([]time.Duration, runs)
	for i := range times {
		start := time.Now()
		sluicetest.Run(t, test)
		times[i] = time.Since(start).Round(time.Microsecond)
	}
	first := times[0]
	slices.Sort(times)
	median := times[runs/2]
	t.Logf("%s: median %v, p99 %v, first %v, of %d runs; the target is %v", what, median, times[runs*99/100], first, runs, target)
	if median >= target {
		t.Errorf("%s misses its target", what)
	}
}
