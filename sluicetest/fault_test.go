package sluicetest_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/sluicetest"
)

// struck runs 40 messages, and returns the faults that the journal has, sorted,
// and the account of each message.
func struck(t *testing.T, options sluicetest.Options) (faults []string, messages []sluicetest.Message) {
	options.Run(t, func(_ *testing.T, s *sluicetest.Server) {
		orders := s.NewQueue("orders", sleep(time.Second), sluicetest.Config{BatchSize: 3})
		for i := range 40 {
			orders.Send(i)
		}
		s.Drain()
		for e := range s.Sluice.Journal().Events(0) {
			// A duplicate is counted at its receive. Whether its delete finds the message
			// still there depends on which of two simultaneous runs ends first.
			if e.Reason == journal.Fault && (e.Kind != journal.DeleteMissed || e.Detail != "duplicate") {
				for _, m := range e.Messages {
					faults = append(faults, fmt.Sprint(e.Kind, " ", e.Detail, " ", m.ID, " ", m.ReceiveCount))
				}
			}
		}
		slices.Sort(faults)
		messages = orders.Messages()
	})
	return faults, messages
}

func TestASeedGivesTheSameFaultsAgain(t *testing.T) {
	var previous []string
	for seed := range uint64(3) {
		options := sluicetest.Options{Faults: []string{"all=0.2"}, Seed: 1 + seed}
		faults, messages := struck(t, options)
		if len(faults) == 0 || slices.Equal(faults, previous) {
			t.Fatalf("seed %d gave the faults %v", options.Seed, faults)
		}
		previous = faults
		for range 3 {
			again, messagesAgain := struck(t, options)
			equal(t, "faults", again, faults)
			equal(t, "messages", messagesAgain, messages)
		}
	}
}

func TestTheSeedMayComeFromTheEnvironment(t *testing.T) {
	firstID := func(seed uint64) (id string) {
		sluicetest.Options{Seed: seed}.Run(t, func(_ *testing.T, s *sluicetest.Server) { id = s.NewQueue("q", nil, sluicetest.Config{}).Send("a") })
		return id
	}
	t.Setenv("SLUICE_SEED", "")
	seven, eight := firstID(7), firstID(8)
	if one, other := firstID(0), firstID(0); one == other {
		t.Errorf("two tests with no seed share the id %s", one)
	}
	t.Setenv("SLUICE_SEED", "7")
	equal(t, "ids", []string{firstID(0), firstID(8)}, []string{seven, eight})
}

func TestFaultsAreOffByDefault(t *testing.T) {
	faults, _ := struck(t, sluicetest.Options{})
	equal(t, "faults", faults, nil)
}

func TestNoFaultLosesAMessage(t *testing.T) {
	_, messages := struck(t, sluicetest.Options{Faults: []string{"all=0.3"}, Seed: 1})
	for _, m := range messages {
		equal(t, "fate of "+m.Body, m.Fate, sluicetest.Succeeded)
	}
}

func TestFIFOKeepsItsOrderAndDeliversOnceUnderEveryFault(t *testing.T) {
	for seed := range uint64(10) {
		sluicetest.Options{Faults: []string{"all=0.4"}, Seed: 1 + seed}.Run(t, func(t *testing.T, s *sluicetest.Server) {
			orders := s.NewQueue("orders.fifo", func(events.SQSEvent) { time.Sleep(time.Second) }, sluicetest.Config{BatchSize: 3})
			want, got := map[string][]string{}, map[string][]string{}
			for i := range 30 {
				m := sluice.Message{Body: strconv.Itoa(i), GroupID: strconv.Itoa(i % 3)}
				orders.Send(m)
				want[m.GroupID] = append(want[m.GroupID], m.Body)
			}
			s.Drain()
			for _, invocation := range s.Invocations() {
				for _, m := range invocation.Records {
					got[m.Attributes["MessageGroupId"]] = append(got[m.Attributes["MessageGroupId"]], m.Body)
				}
			}
			equal(t, "deliveries by group", got, want)
		})
	}
}
