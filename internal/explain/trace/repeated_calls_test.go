package trace_test

import (
	"testing"

	"github.com/sluice/sluice/internal/explain/trace"
	"github.com/sluice/sluice/journal"
)

func TestWhatCountsAsARepeatedCall(t *testing.T) {
	call := func(action string, status int, keys ...string) journal.Call {
		write := action != "GetItem"
		return journal.Call{Action: action, Status: status, Write: write, Accesses: []journal.Access{{Resource: "orders", Keys: keys, Write: write}}}
	}
	put, send := call("PutItem", 200, "7"), call("Publish", 200)
	lost := put
	lost.ReplyLost = true
	for name, test := range map[string]struct {
		first, second  journal.Call
		run, batchSize int
		want           trace.Repeat
	}{
		"a write":                         {put, put, 2, 10, trace.WroteAgain},
		"a write whose reply was lost":    {lost, put, 2, 1, trace.WroteAgain},
		"one shared key":                  {call("BatchWriteItem", 200, "6", "7"), call("BatchWriteItem", 200, "7", "8"), 2, 2, trace.WroteAgain},
		"a send for the message alone":    {send, send, 2, 1, trace.WroteAgain},
		"a send in a batch":               {send, send, 2, 2, trace.MayHaveWrittenAgain},
		"a read":                          {call("GetItem", 200, "7"), call("GetItem", 200, "7"), 2, 1, trace.CalledAgain},
		"a write that a condition stops":  {put, call("PutItem", 400, "7"), 2, 1, trace.CalledAgain},
		"the retry of a write that broke": {call("PutItem", 500, "7"), put, 2, 1, trace.CalledAgain},
		"another item":                    {put, call("PutItem", 200, "8"), 2, 1, ""},
		"the same run":                    {put, put, 1, 1, ""},
		"a heartbeat":                     {call("ChangeMessageVisibility", 200), call("ChangeMessageVisibility", 200), 2, 1, ""},
	} {
		var repeats trace.RepeatedCalls
		repeats.Add(trace.Caller{Run: 1, BatchSize: 1, Queue: "orders"}, &test.first)
		got, first := repeats.Add(trace.Caller{Run: test.run, BatchSize: test.batchSize, Queue: "orders"}, &test.second)
		if got != test.want || got != "" && first != 1 {
			t.Errorf("%s is %q of run %d, want %q", name, got, first, test.want)
		}
	}
}
