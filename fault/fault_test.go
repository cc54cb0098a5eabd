package fault_test

import (
	"maps"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/fault"
)

func plan(seed uint64, rate float64) fault.Plan {
	return fault.Plan{Seed: seed, Rates: map[fault.Kind]float64{fault.Duplicate: rate, fault.Throttle: rate}}
}

// share returns the part of many messages of which something is true.
func share(holds func(id string) bool) float64 {
	const messages = 4000
	n := 0
	for i := range messages {
		if holds("message-" + strconv.Itoa(i)) {
			n++
		}
	}
	return float64(n) / messages
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 0.03 {
		t.Errorf("%s: %.3f of the messages, want about %v", what, got, want)
	}
}

func TestAFaultStrikesFirstReceivesAtItsRate(t *testing.T) {
	for _, rate := range []float64{0.1, 0.5, 0.9} {
		p := plan(1, rate)
		near(t, "struck", share(func(id string) bool { return p.Strikes(fault.Duplicate, id, 1) }), rate)
	}
}

func TestAFaultThatIsNotPlannedNeverStrikes(t *testing.T) {
	for _, p := range []fault.Plan{{}, plan(1, 0), {Rates: map[fault.Kind]float64{fault.Reorder: 1}}} {
		if got := share(func(id string) bool { return p.Strikes(fault.Duplicate, id, 1) }); got != 0 {
			t.Errorf("%v struck %v of the messages", p, got)
		}
	}
}

func TestKindsAndSeedsStrikeIndependently(t *testing.T) {
	p, q := plan(1, 0.5), plan(2, 0.5)
	near(t, "struck by two kinds", share(func(id string) bool {
		return p.Strikes(fault.Duplicate, id, 1) && p.Strikes(fault.Throttle, id, 1)
	}), 0.25)
	near(t, "struck under two seeds", share(func(id string) bool {
		return p.Strikes(fault.Duplicate, id, 1) && q.Strikes(fault.Duplicate, id, 1)
	}), 0.25)
}

func TestAFaultNeverStrikesTwiceRunning(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, id := plan(rapid.Uint64().Draw(t, "seed"), rapid.Float64Range(0.5, 1).Draw(t, "rate")), rapid.String().Draw(t, "id")
		for n := 1; n < 12; n++ {
			if p.Strikes(fault.Duplicate, id, n) && p.Strikes(fault.Duplicate, id, n+1) {
				t.Fatalf("receives %d and %d were both struck", n, n+1)
			}
		}
	})
}

func TestAScriptStrikesOnlyWhereItSays(t *testing.T) {
	p := fault.Plan{Script: map[fault.Strike]bool{{Kind: fault.LostDelete, MessageID: "a", Receive: 2}: true}}
	if !p.Active() || (fault.Plan{Seed: 1}).Active() {
		t.Error("a script should make a plan active, and a seed should not")
	}
	for _, kind := range fault.Kinds() {
		for _, id := range []string{"a", "b"} {
			for n := 1; n <= 3; n++ {
				if got, want := p.Strikes(kind, id, n), kind == fault.LostDelete && id == "a" && n == 2; got != want {
					t.Errorf("%s strikes receive %d of %s: %v", kind, n, id, got)
				}
			}
		}
	}
}

func TestALaterRateOverridesAll(t *testing.T) {
	want := map[fault.Kind]float64{}
	for _, kind := range fault.Kinds() {
		want[kind] = 0.5
	}
	want[fault.Reorder], want[fault.Throttle] = 0, fault.DefaultRate
	if got, err := fault.ParseRates("all=0.5", "reorder=0", "throttle"); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestABadFaultIsRefusedWithTheWayOut(t *testing.T) {
	for spec, want := range map[string]string{
		"":               "choose all or one of [duplicate",
		"gremlin=0.5":    `no fault "gremlin"`,
		"duplicate=":     "from 0 to 1",
		"duplicate=-0.1": `"-0.1"`,
		"duplicate=1.01": `"1.01"`,
		"duplicate=10%":  `"10%"`,
		"duplicate=NaN":  `"NaN"`,
	} {
		if _, err := fault.ParseRates(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want an error with %s", spec, err, want)
		}
	}
}

func FuzzParseRates(f *testing.F) {
	for _, spec := range []string{"all", "duplicate=1", "reorder=1e-3", "=", "all=Inf"} {
		f.Add(spec)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		rates, err := fault.ParseRates(spec)
		if (err == nil) == (len(rates) == 0) {
			t.Fatalf("got %v and %v", rates, err)
		}
		for kind, rate := range rates {
			if again, err := fault.ParseRates(string(kind)); err != nil || len(again) != 1 || !(rate >= 0 && rate <= 1) {
				t.Fatalf("accepted %s=%v", kind, rate)
			}
		}
	})
}
