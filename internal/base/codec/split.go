package codec

import "iter"

// Split yields the encoding of each value in data, which is much faster than decoding
// them. It ends where data is damaged.
func Split(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(data) > 0 {
			rest, err := decoding.UnmarshalFirst(data, &skipped{})
			if err != nil || !yield(data[:len(data)-len(rest)]) {
				return
			}
			data = rest
		}
	}
}

// skipped takes any value, and keeps nothing of it.
type skipped struct{}

func (*skipped) UnmarshalCBOR([]byte) error { return nil }
