package journal_test

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/journal"
)

func TestARepeatFollowsABatchThatFailedAsAWhole(t *testing.T) {
	// Each word is a batch of one-letter messages, and a capital marks one that failed.
	// After ! the function failed, and after ? it listed its failures.
	for batches, want := range map[string]int{
		"abc":                 0,
		"!ABC":                0, // nothing has run again yet
		"!ABC abc":            3,
		"!ABC !ABC !ABC":      6, // nothing says which is to blame
		"!ABC ab !C !C":       2,
		"!ABC !ABC ?abC":      4,
		"!C !ABC abc":         2,
		"?aBC ?BC bc":         0,
		"!A !A a":             0,
		"abc !ABC abc":        0, // these are duplicates
		"!AB !AB ab !CD !CDE": 6,
	} {
		var tally journal.Tally
		for batch := range strings.FieldsSeq(batches) {
			e := journal.Event{Kind: journal.InvocationStarted, Actor: journal.Actor{RequestID: "r"}}
			for name := range strings.SplitSeq(strings.TrimLeft(batch, "!?"), "") {
				id := strings.ToLower(name)
				e.Messages = append(e.Messages, journal.Message{ID: id, Failed: id != name})
			}
			tally.Observe(e)
			e.Kind, e.Reason = journal.BatchAnswered, map[byte]journal.Reason{'!': journal.FunctionFailed, '?': journal.PartialFailure}[batch[0]]
			tally.Observe(e)
		}
		if got := tally.Totals().Repeats; got != want {
			t.Errorf("%s: got %d repeats, want %d", batches, got, want)
		}
	}
}
