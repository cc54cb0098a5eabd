// Package codec is the binary form of what sluice stores in bulk: CBOR, whose
// numbered keys let a later release add fields.
package codec

import (
	"bytes"
	"fmt"
	"iter"
	"math"

	"github.com/fxamacker/cbor/v2"
)

// Both modes are built from constant options, which cannot fail.
var (
	encoding, _ = cbor.EncOptions{Time: cbor.TimeRFC3339NanoUTC}.UserBufferEncMode()
	// A handler's output need not be valid UTF-8.
	decoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32}.DecMode()
)

// Encode appends value, which must be plain data, to buffer.
func Encode(buffer *bytes.Buffer, value any) {
	if err := encoding.MarshalToBuffer(value, buffer); err != nil {
		panic(fmt.Sprintf("codec: %T is not plain data: %v", value, err))
	}
}

// Decode reads one value.
func Decode(data []byte, value any) error { return decoding.Unmarshal(data, value) }

// Sequence yields the values that were encoded one after another into data. It
// ends with the first error.
func Sequence[T any](data []byte) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var value, zero T // one value is reused, since it escapes to the heap
		for rest := data; len(rest) > 0; value = zero {
			var err error
			if rest, err = decoding.UnmarshalFirst(rest, &value); !yield(value, err) || err != nil {
				return
			}
		}
	}
}
