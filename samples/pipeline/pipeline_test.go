// Package pipeline_test runs the pipeline's two functions from their main packages, as they are deployed.
package pipeline_test

import (
	"slices"
	"testing"

	"github.com/sluice/sluice/sluicetest"
)

func TestOnlyTheBadOrderIsDeadLettered(t *testing.T) {
	sluicetest.Options{RealTime: true}.Run(t, func(t *testing.T, s *sluicetest.Server) {
		s.Load("template.yaml")
		s.Handle("Intake", sluicetest.Process{})
		s.Handle("Ledger", sluicetest.Process{})

		const good = `{"kind":"order","id":"o-1","customer":"c-1","cents":1200}`
		const bad = `{"kind":"order","id":"o-2","customer":"c-1","cents":-300}`
		s.Publish("Events", bad)
		s.Publish("Events", good)
		s.Publish("Events", good) // it is booked once
		s.Drain()

		fates := map[string][]sluicetest.Fate{}
		for _, entry := range s.Queue("Entries").Messages() {
			fates[entry.Body] = append(fates[entry.Body], entry.Fate)
		}
		if !slices.Equal(fates[good], []sluicetest.Fate{sluicetest.Succeeded}) || !slices.Equal(fates[bad], []sluicetest.Fate{sluicetest.DeadLettered}) {
			t.Errorf("the entries' fates are %v", fates)
		}
	})
}
