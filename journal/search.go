package journal

import (
	"bytes"
	"iter"
	"slices"

	"github.com/sluice/sluice/internal/base/codec"
)

// A Filter is shown encoded events, one or several at a time, and reports whether they may
// be wanted. Each text of an event is there as it is. Only the events that pass are decoded.
type Filter func(encoded []byte) bool

// WithText passes every event that has text in one of its fields.
func WithText(text string) Filter {
	wanted := []byte(text)
	return func(encoded []byte) bool { return bytes.Contains(encoded, wanted) }
}

// WithID passes every event that has a message with exactly this id.
func WithID(id string) Filter { return withField(1, id) }

// WithBody passes every event that has a message with exactly this body.
func WithBody(body string) Filter { return withField(5, body) }

// withField looks for a text under the cbor key of a field of [Message].
func withField(key int, text string) Filter {
	var field bytes.Buffer
	codec.Encode(&field, key)
	codec.Encode(&field, text)
	return WithText(field.String())
}

// Matching yields, oldest first, the kept events that pass a filter and whose Seq is above after.
func (j *Journal) Matching(after uint64, filter Filter) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		segments := j.snapshot()
		for i, s := range segments {
			if i+1 < len(segments) && segments[i+1].first <= after+1 {
				continue
			}
			for e := range s.matching(filter) {
				if e.Seq > after && !yield(e) {
					return
				}
			}
		}
	}
}

// MatchingBackward yields, newest first, the kept events that pass a filter and whose Seq is
// at most from. It yields them a part of the journal at a time, with the Seq at which that part
// starts, even if the part has none. So a caller can stop, and continue from there.
func (j *Journal) MatchingBackward(from uint64, filter Filter) iter.Seq2[uint64, []Event] {
	return func(yield func(uint64, []Event) bool) {
		for _, s := range slices.Backward(j.snapshot()) {
			if s.first > from {
				continue
			}
			events := slices.DeleteFunc(slices.Collect(s.matching(filter)), func(e Event) bool { return e.Seq > from })
			slices.Reverse(events)
			if !yield(s.first, events) {
				return
			}
		}
	}
}

func (j *Journal) snapshot() []segment {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.segments)
}

// matching yields the events that pass a filter. It skips the rest of a damaged segment.
func (s segment) matching(filter Filter) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		if !filter(s.events) {
			return
		}
		for encoded := range codec.Split(s.events) {
			if !filter(encoded) {
				continue
			}
			var e Event
			if codec.Decode(encoded, &e) != nil || !yield(e) {
				return
			}
		}
	}
}
