package journal_test

import (
	"runtime"
	"strconv"
	"testing"

	"github.com/sluice/sluice/journal"
)

func TestAnIDThatIsSentAgainIsANewMessage(t *testing.T) {
	var tally journal.Tally
	for _, kind := range []journal.Kind{journal.Sent, journal.RetentionExpired, journal.Sent, journal.InvocationStarted} {
		tally.Observe(journal.Event{Kind: kind, Messages: []journal.Message{{ID: "a"}}})
	}
	if want := (journal.Totals{Sent: 2, Lost: 1, Unfinished: 1, Deliveries: 1}); tally.Totals() != want {
		t.Errorf("got %+v, want %+v", tally.Totals(), want)
	}
}

func TestATallyKeepsUnderAHundredBytesAMessage(t *testing.T) {
	const messages = 100_000
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	var tally journal.Tally
	before := heap()
	for i := range messages {
		tally.Observe(journal.Event{Kind: journal.Sent, Queue: "q", Messages: []journal.Message{{ID: strconv.Itoa(i)}}})
	}
	if each := (heap() - before) / messages; each >= 100 || tally.Totals().Sent != messages {
		t.Errorf("%d messages took %d bytes each", tally.Totals().Sent, each)
	}
}
