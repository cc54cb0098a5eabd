package attr

import "strings"

// AppendKey appends a form of v, which is of an [Type.Ordered] type, whose bytes
// sort as [Compare] does. No such form is a prefix of another, so the forms of
// several values can be joined into one key.
func (v Value) AppendKey(key []byte) []byte {
	if v.typ != N {
		return append(v.AppendKeyPrefix(key), 0, 0)
	}
	text, negative := strings.CutPrefix(v.text, "-")
	start := len(key)
	key = append(key, 0x80|byte(wholeDigits(text)))
	key = append(append(key, text...), 0)
	if negative { // inverting the bytes reverses their order, and clears the first bit
		for i := start; i < len(key); i++ {
			key[i] = ^key[i]
		}
	}
	return key
}

// AppendKeyPrefix appends the bytes that start the key form of every string or
// binary value that begins with v.
func (v Value) AppendKeyPrefix(key []byte) []byte {
	return append(key, strings.ReplaceAll(v.text, "\x00", "\x00\x01")...)
}
