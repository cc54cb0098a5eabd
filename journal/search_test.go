package journal_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/sluice/sluice/journal"
)

func TestFiltersPassOnlyTheirEventsInEitherDirection(t *testing.T) {
	j, _ := journal.New(nil, 1<<20) // only a store can fail
	for n := 1; n <= 2000; n++ {
		j.Record(journal.Event{Kind: journal.Sent, Messages: []journal.Message{{ID: "id", Body: fmt.Sprint("order ", n%500)}}})
	}
	var forward, backward []uint64
	for e := range j.Matching(7, journal.WithBody("order 7")) {
		forward = append(forward, e.Seq)
	}
	for _, events := range j.MatchingBackward(1007, journal.WithBody("order 7")) {
		for _, e := range events {
			backward = append(backward, e.Seq)
		}
	}
	if !slices.Equal(forward, []uint64{507, 1007, 1507}) || !slices.Equal(backward, []uint64{1007, 507, 7}) {
		t.Errorf("got %v forward and %v backward", forward, backward)
	}
}
