package report

import (
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/base/prose"
)

// SinceStart formats the time since a run sent its messages: 0.4s, 90.0s, 25h.
func SinceStart(d time.Duration) string {
	if d < 10*time.Minute {
		return fmt.Sprintf("%.1fs", max(0, d.Seconds()))
	}
	return prose.Duration(d)
}

// Seconds formats a duration that JSON gives in seconds.
func Seconds(seconds float64) string {
	return prose.Duration(time.Duration(seconds * float64(time.Second)))
}
