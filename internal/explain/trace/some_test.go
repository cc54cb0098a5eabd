package trace_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/sluice/sluice/internal/explain/trace"
	"github.com/sluice/sluice/journal"
)

// bodiesOnEveryPage follows a search to its end, and calls between after each page.
func bodiesOnEveryPage(t *testing.T, j *journal.Journal, query string, late bool, between func()) (bodies []string) {
	for from := (trace.Cursor{}); ; between() {
		page := trace.FindSome(j, query, from, func() bool { return late })
		for _, story := range page.Matches {
			bodies = append(bodies, story.Body)
		}
		if page.Next == (trace.Cursor{}) {
			return bodies
		}
		if err := from.UnmarshalText([]byte(page.Next.String())); err != nil {
			t.Fatal(err)
		}
	}
}

func TestThePagesOfASearchHaveEachMatchOnce(t *testing.T) {
	for _, query := range []string{"ORDER ", "000000"} { // in each body, and at the start of each id
		for _, late := range []bool{false, true} {
			j, _ := journal.New(nil, 1<<20) // only a store can fail
			var want []string
			for n := range 90 {
				if n%45 == 0 {
					record(j, n, 45, journal.Invocation{Outcome: journal.Returned})
				}
				want = append(want, fmt.Sprint("order ", n))
			}
			slices.Reverse(want)
			oldest := []journal.Message{{ID: "00000000-0000-4000-8000-000000000000"}}
			got := bodiesOnEveryPage(t, j, query, late, func() { j.Record(journal.Event{Kind: journal.DeleteMissed, Messages: oldest}) })
			if !slices.Equal(got, want) {
				t.Errorf("%q (late: %v) finds %q", query, late, got)
			}
		}
	}
}

func TestARedrivenMessageIsOnOnePageOnly(t *testing.T) {
	j, _ := journal.New(nil, journal.DefaultLimit)
	const messages = trace.MaxMatches + 5
	for n := range messages {
		j.Record(journal.Event{Kind: journal.Sent, Messages: []journal.Message{{ID: fmt.Sprint("a", n), Body: "red apple"}}})
	}
	for n := range messages {
		j.Record(journal.Event{Kind: journal.Sent, Messages: []journal.Message{{ID: fmt.Sprint("b", n), Body: "red apple"}}})
		j.Record(journal.Event{Kind: journal.Redriven, Messages: []journal.Message{{ID: fmt.Sprint("a", n), NewID: fmt.Sprint("b", n)}}})
	}
	if got := bodiesOnEveryPage(t, j, "apple", false, func() {}); len(got) != messages {
		t.Errorf("the pages have %d matches, want %d", len(got), messages)
	}
}

func TestAnExactBodyIsFoundBehindManyLooserMatches(t *testing.T) {
	j, _ := journal.New(nil, journal.DefaultLimit)
	record(j, 0, 2000, journal.Invocation{Outcome: journal.Returned})
	if r := trace.Find(j, "order 1 "); len(r.Matches) != 1 || r.Matches[0].Body != "order 1" {
		t.Errorf("found %d matches", len(r.Matches))
	}
}

func TestTextThatIsNoCursorIsRefused(t *testing.T) {
	for _, text := range []string{"7", "1-2-3x", "1-2--3", "next"} {
		if new(trace.Cursor).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q is taken", text)
		}
	}
}

func TestAnIDThatIsSentAgainHasOnlyItsLatestLife(t *testing.T) {
	j, _ := journal.New(nil, journal.DefaultLimit)
	sent := journal.Event{Kind: journal.Sent, Reason: journal.Replayed, Messages: []journal.Message{{ID: "m1"}}}
	j.Record(sent)
	j.Record(journal.Event{Kind: journal.Sent, Messages: []journal.Message{{ID: "m10"}}})
	j.Record(journal.Event{Kind: journal.Redriven, Messages: []journal.Message{{ID: "m1", NewID: "m10"}}})
	j.Record(sent)
	for query, steps := range map[string]int{"m1": 1, "m10": 2} {
		if found := trace.Find(j, query).Matches; len(found) != 1 || len(found[0].Steps) != steps {
			t.Errorf("%s finds %+v, want one story of %d steps", query, found, steps)
		}
	}
}
