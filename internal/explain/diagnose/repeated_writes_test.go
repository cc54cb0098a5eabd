package diagnose_test

import (
	"slices"
	"testing"

	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/journal"
)

func TestCallsRepeated(t *testing.T) {
	put := func(key string, status int) *journal.Call {
		return &journal.Call{
			Service: "dynamodb", Action: "PutItem", Write: true, Status: status,
			Accesses: []journal.Access{{Resource: "orders", Keys: []string{key}, Write: true}},
		}
	}
	send := &journal.Call{Service: "sqs", Action: "SendMessage", Write: true, Status: 200, Accesses: []journal.Access{{Resource: "out", Write: true}}}
	batch := func(requestID string, reason journal.Reason, calls ...*journal.Call) (events []journal.Event) {
		failed := reason != journal.BatchSucceeded
		e := journal.Event{
			Kind: journal.InvocationStarted, Queue: "q", Invocation: &journal.Invocation{}, Reason: reason,
			Actor:    journal.Actor{Function: "f", Mapping: "m", RequestID: requestID},
			Messages: []journal.Message{{ID: "a", Failed: failed}, {ID: "b", Failed: failed}},
		}
		events = append(events, e)
		for _, call := range calls {
			events = append(events, journal.Event{Kind: journal.CallMade, Actor: e.Actor, Call: call})
		}
		e.Kind = journal.BatchAnswered
		return append(events, e)
	}
	retried := func(reason journal.Reason, first *journal.Call, second ...*journal.Call) []diagnose.Finding {
		return diagnose.Examine(diagnose.Settings{}, slices.Values(append(batch("1", reason, first), batch("2", journal.BatchSucceeded, second...)...)))
	}

	want(t, retried(journal.FunctionFailed, put("a", 200), put("a", 200), put("b", 200)), finding.CallsRepeated).
		shows("writes_repeated=1 possibly_repeated=0").says("dynamodb PutItem orders a", "sluice explore")
	want(t, retried(journal.FunctionFailed, send, send), finding.CallsRepeated).shows("writes_repeated=0 possibly_repeated=1").says("may have")

	want(t, retried(journal.FunctionFailed, put("a", 200), put("b", 200)))                // the retry skipped what was done
	want(t, retried(journal.FunctionFailed, put("a", 200), put("a", 400), put("b", 200))) // a condition stopped it
	want(t, retried(journal.PartialFailure, put("a", 200), put("a", 200)))                // each message failed by itself
}
