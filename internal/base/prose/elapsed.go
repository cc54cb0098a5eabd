package prose

import (
	"strconv"
	"strings"
	"time"
)

// Elapsed formats a measured time: 250ms, 5.01s, 150s, 7m 29s, 4d 2h. Unlike [Duration], it is
// not for a value that someone may give to a flag. The dashboard's format.js has the same rules.
func Elapsed(d time.Duration) string {
	const day = 24 * time.Hour
	if d < 5*time.Minute {
		return Duration(d)
	}
	if d = d.Round(time.Second); d >= day {
		d = d.Round(time.Minute)
	}
	var parts []string
	for i, unit := range []time.Duration{day, time.Hour, time.Minute, time.Second} {
		if d >= unit {
			parts = append(parts, strconv.Itoa(int(d/unit))+"dhms"[i:i+1])
		}
		d %= unit
	}
	return strings.Join(parts, " ")
}
