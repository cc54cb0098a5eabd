package prose_test

import (
	"testing"
	"time"

	"github.com/sluice/sluice/internal/base/prose"
)

func TestALongTimeHasWholeUnits(t *testing.T) {
	for seconds, want := range map[float64]string{5.012: "5.01s", 150: "150s", 300: "5m", 449.4: "7m 29s", 3599.7: "1h", 352_810: "4d 2h"} {
		if got := prose.Elapsed(time.Duration(seconds * float64(time.Second))); got != want {
			t.Errorf("%v seconds read %q, want %q", seconds, got, want)
		}
	}
}
