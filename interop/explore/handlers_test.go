//go:build interop

package main

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/sluicetest"
)

// verdicts returns a row for each Go handler: its name, its kind of violation and its flags.
func verdicts(t *testing.T) (rows [][]string) {
	text, err := os.ReadFile("../testdata/explore/verdicts.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) > 0 && fields[0] == "go" {
			rows = append(rows, fields[1:])
		}
	}
	return rows
}

func check(t *testing.T, name string, flags []string, payments ...payment) {
	options := sluicetest.Options{Stubs: map[string]http.Handler{"bank.example": http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}}
	if slices.Contains(flags, "--depth=2") {
		options.Depth = 2
	}
	options.CheckIdempotent(t, func(_ *testing.T, s *sluicetest.Server) func() any {
		s.Load("../testdata/explore/template.yaml")
		s.Handle("Go", newHandler(name, s.AWSConfig(), s.Env("Go")["OUT"]))
		for _, p := range payments {
			s.Queue("go").Send(p)
		}
		return nil
	})
}

var payments = []payment{{ID: "p1", Amount: 30}, {ID: "p2", Amount: 45}, {ID: "p3", Amount: 12}}

func TestNoCorrectHandlerIsAccused(t *testing.T) {
	t.Parallel()
	for _, row := range verdicts(t) {
		if row[1] == "none" && len(row) == 2 {
			t.Run(row[0], func(t *testing.T) { check(t, row[0], nil, payments[:2]...) })
		}
	}
}

// The checks run in a copy of this binary, since they are meant to fail.
func TestEachFaultyHandlerIsCaught(t *testing.T) {
	const childVariable = "EXPLORE_FAULTY"
	t.Parallel()
	faulty := slices.DeleteFunc(verdicts(t), func(row []string) bool { return row[1] == "none" })
	if os.Getenv(childVariable) != "" {
		for _, row := range faulty {
			t.Run(row[0], func(t *testing.T) { check(t, row[0], row[2:], payments[:2]...) })
		}
		return
	}
	reports := failureReports(t, childVariable)
	for _, row := range faulty {
		report := reports(row[0])
		if t.Log(row[0], report); !strings.Contains(report, "("+row[1]+")") || strings.Contains(report, "DATA RACE") {
			t.Errorf("%s was not reported as %s", row[0], row[1])
		}
	}
}

func TestAnOrderIsFoundAmongTooManyToTryAll(t *testing.T) {
	t.Parallel()
	sluicetest.CheckIdempotent(t, func(_ *testing.T, s *sluicetest.Server) func() any {
		s.Load("../testdata/explore/template.yaml")
		q := s.NewQueue("in", newHandler("history", s.AWSConfig(), ""), sluicetest.Config{BatchSize: 3, Timeout: 30 * time.Second})
		for i := range 5 {
			q.Send(payment{ID: fmt.Sprint("p", i)})
		}
		return nil
	})
}

// The first function may send a message twice. That matters only if the second tells messages apart by SQS's id.
func TestEveryFunctionOnTheWayIsJudged(t *testing.T) {
	t.Parallel()
	for second, faulty := range map[string]bool{"optimistic-lock": false, "transaction": true} {
		checked := t
		if faulty {
			checked = &testing.T{}
		}
		sluicetest.CheckIdempotent(checked, func(_ *testing.T, s *sluicetest.Server) func() any {
			s.Load("../testdata/explore/template.yaml")
			s.Handle("Go", newHandler(second, s.AWSConfig(), ""))
			first := s.NewQueue("first", newHandler("forward", s.AWSConfig(), s.Queue("go").URL()), sluicetest.Config{Timeout: 30 * time.Second})
			first.Send(payments[0])
			first.Send(payments[1])
			return nil
		})
		if checked.Failed() != faulty {
			t.Errorf("with %s second, the check has failed: %v", second, checked.Failed())
		}
	}
}

// docs/performance.md gives this test's time.
func TestThreeMessagesOfFourCalls(t *testing.T) { check(t, "idempotency-key", nil, payments...) }
