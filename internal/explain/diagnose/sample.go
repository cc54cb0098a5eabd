package diagnose

import (
	"slices"
	"time"
)

// sample counts messages and how often something happened to them, and names the first few.
type sample struct {
	messages, times int
	ids             [5]string
}

func (s *sample) add(id string, times int) {
	if times > 0 {
		if s.messages < len(s.ids) {
			s.ids[s.messages] = id
		}
		s.messages, s.times = s.messages+1, s.times+times
	}
}

// addOnce avoids repeating an example. The sample's counts are not exact afterwards.
func (s *sample) addOnce(id string) {
	if !slices.Contains(s.ids[:], id) {
		s.add(id, 1)
	}
}

func (s *sample) examples() []string { return slices.Clone(s.ids[:min(s.messages, len(s.ids))]) }

func merge(samples ...sample) (all sample) {
	for _, s := range samples {
		copy(all.ids[min(all.messages, len(all.ids)):], s.examples())
		all.messages, all.times = all.messages+s.messages, all.times+s.times
	}
	return all
}

// recent keeps the durations of the latest invocations.
type recent struct {
	count  int
	latest []time.Duration
}

const recentKept = 1000

func (r *recent) add(d time.Duration) {
	if len(r.latest) < recentKept {
		r.latest = append(r.latest, d)
	} else {
		r.latest[r.count%recentKept] = d
	}
	r.count++
}

func (r *recent) summary() Durations {
	if r.count == 0 {
		return Durations{}
	}
	sorted := slices.Sorted(slices.Values(r.latest))
	percentile := func(p int) time.Duration { return sorted[(len(sorted)*p+99)/100-1] }
	return Durations{Count: r.count, P50: percentile(50), P99: percentile(99), Max: percentile(100)}
}
