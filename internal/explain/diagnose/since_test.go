package diagnose_test

import (
	"testing"
	"time"

	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/journal"
)

func (w *world) wantSince(start time.Time, receives int, codes ...finding.Code) checked {
	w.t.Helper()
	findings, period := diagnose.ExamineSince(w.settings(), w.Journal(), start)
	if period.Receives != receives {
		w.t.Errorf("%d receives were examined, want %d", period.Receives, receives)
	}
	return want(w.t, findings, codes...)
}

func TestExamineSince(t *testing.T) {
	scenario(t, "earlier harm is left out", setup{handler: failsBatch}, func(w *world) {
		first := w.Clock().Now()
		w.run("bad")
		w.advance(time.Second)
		fixed := w.Clock().Now()
		w.wantSince(fixed, 0)

		w.run("good")
		w.wantSince(fixed, 1)
		w.wantSince(first, 4, finding.PoisonMessage)

		w.run("bad again")
		w.wantSince(fixed, 4, finding.PoisonMessage).names(w.idsOf("bad again"))
	})
	scenario(t, "a message is judged on its whole life", setup{handler: failsBatch}, func(w *world) {
		w.run("bad")
		w.wantSince(w.Clock().Now().Add(-time.Second), 0, finding.PoisonMessage).shows("failures=3 dead_lettered=1")
	})
	scenario(t, "the settings are always examined", setup{handler: failsBatch, visibility: time.Second}, func(w *world) {
		w.wantSince(w.Clock().Now(), 0, finding.VisibilityBelowTimeout)
	})
}

func TestExamineSinceSaysIfThePeriodHasLeftTheJournal(t *testing.T) {
	j, err := journal.New(nil, 1000)
	if err != nil {
		t.Fatal(err)
	}
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	for second := range int64(1000) {
		j.Record(journal.Event{Kind: journal.Sent, Time: at(second)})
	}
	findings, _ := diagnose.ExamineSince(diagnose.Settings{}, j, at(999))
	want(t, findings)
	findings, _ = diagnose.ExamineSince(diagnose.Settings{}, j, at(500))
	want(t, findings, finding.NotExamined)
}
