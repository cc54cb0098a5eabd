package journal

import (
	"iter"
	"slices"
)

// Tail yields the newest events, oldest first: about size bytes of them as they
// are kept, so the time that it takes does not depend on what kind they are.
func (j *Journal) Tail(size int) iter.Seq[Event] {
	j.mu.Lock()
	defer j.mu.Unlock()
	var after uint64
	for _, s := range slices.Backward(j.segments) {
		if after, size = s.first-1, size-len(s.events); size <= 0 {
			break
		}
	}
	return j.Events(after)
}
