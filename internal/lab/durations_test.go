package lab_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/lab"
)

// points pairs percents with seconds.
func points(pairs ...float64) (all []lab.Percentile) {
	for i := 0; i < len(pairs); i += 2 {
		all = append(all, lab.Percentile{Percent: pairs[i], Duration: time.Duration(pairs[i+1] * float64(time.Second))})
	}
	return all
}

func TestDistributionGoesThroughItsPercentilesAndStaysWithinItsBounds(t *testing.T) {
	d := must(lab.Percentiles(points(99, 40, 50, 2, 90, 5, 0, 1, 100, 60)))
	for p, want := range map[float64]float64{1e-9: 1, 0.5: 2, 0.9: 5, 0.99: 40, 1 - 1e-9: 60} {
		equal(t, "quantile", d.Quantile(p).Seconds(), want)
	}
	equal(t, "description", d.String(), "min 1s, p50 2s, p90 5s, p99 40s, max 60s")
}

func TestTwoPercentilesGiveALogNormalDistribution(t *testing.T) {
	d := must(lab.Percentiles(points(50, 2, 99, 40)))
	equal(t, "p1", d.Quantile(0.01), 100*time.Millisecond)
	near(t, "p99.9", d.Quantile(0.999).Seconds(), 106.97, 0.01)
}

func TestSimulatedTimesFollowTheDistribution(t *testing.T) {
	w := lab.Workload{Messages: 10_000, Rate: 1, Duration: must(lab.Percentiles(points(50, 2, 99, 10)))}
	o := try(w, lab.Settings{lab.Visibility: 900, lab.Timeout: 900})
	near(t, "p50", *o.P50, 2, 0.1)
	near(t, "p99", *o.P99, 10, 1)
}

func TestPercentilesThatMakeNoDistributionAreRefused(t *testing.T) {
	for want, given := range map[string][]lab.Percentile{
		"at least two":              points(50, 2, 100, 9),
		"p99 1s contradicts p50 2s": points(50, 2, 99, 1),
		"p50 3s contradicts p50 2s": points(50, 2, 50, 3),
		"no percentile 101":         points(50, 2, 101, 3),
		"p50 0s is too short":       points(50, 0, 99, 3),
	} {
		if _, err := lab.Percentiles(given); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestEachMeasuredTimeIsAsLikelyAsAnother(t *testing.T) {
	d := lab.Measured([]time.Duration{4, 1, 3, 2})
	for p, want := range map[float64]time.Duration{0.01: 1, 0.25: 1, 0.26: 2, 0.75: 3, 0.76: 4, 0.999: 4} {
		equal(t, "quantile", d.Quantile(p), want)
	}
}
