// Package search has the rule by which a person's search matches text. It ignores
// case and white space, so text that is copied from indented JSON finds the compact original.
// Text that is copied from inside a JSON string, with its escapes, finds what it stands for.
package search

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Query is text to look for. It reuses a buffer, so it is not safe for concurrent use.
type Query struct {
	wanted    []byte
	unescaped []byte // another form of wanted, or empty
	scratch   []byte
}

// New returns the query for text. One with nothing but white space matches everything.
func New(text string) *Query {
	return &Query{wanted: fold(nil, text), unescaped: fold(nil, unescape(text))}
}

// unescape returns what a part of a JSON string stands for, whether or not its quotes
// were copied too. It returns "" for text that has no escapes, or is no such part.
func unescape(text string) (unescaped string) {
	if !strings.Contains(text, `\`) {
		return ""
	}
	text = strings.TrimPrefix(strings.TrimSpace(text), `"`)
	// The decoder stops at the first closing quote, which is the text's own if it has one.
	decoder := json.NewDecoder(strings.NewReader(`"` + text + `"`))
	if decoder.Decode(&unescaped) != nil || int(decoder.InputOffset()) < len(strings.TrimSuffix(text, ","))+1 {
		return ""
	}
	return unescaped
}

// In reports whether text has the query in it.
func (q *Query) In(text string) bool { return has(q, text) }

// InBytes is In for data that need not be text.
func (q *Query) InBytes(data []byte) bool { return has(q, data) }

// Starts reports whether text starts with the query.
func (q *Query) Starts(text string) bool {
	q.scratch = fold(q.scratch, text)
	return bytes.HasPrefix(q.scratch, q.wanted)
}

func has[T string | []byte](q *Query, text T) bool {
	if len(q.wanted) == 0 {
		return true
	}
	q.scratch = fold(q.scratch, text)
	return bytes.Contains(q.scratch, q.wanted) || len(q.unescaped) > 0 && bytes.Contains(q.scratch, q.unescaped)
}

// foldedASCII has foldRune of each ASCII character, and the number of bytes that is kept of it.
var foldedASCII = func() (table [utf8.RuneSelf]struct{ char, size byte }) {
	for c := range table {
		if r := rune(c); !unicode.IsSpace(r) {
			table[c].char, table[c].size = byte(foldRune(r)), 1
		}
	}
	return table
}()

// foldRune goes through the capital, so that letters with two small forms, such as σ and ς, agree.
func foldRune(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }

// fold returns text in lower case and without white space, in buffer if that has room.
// A search passes all of the journal through it.
func fold[T string | []byte](buffer []byte, text T) []byte {
	room := len(text) + len(text)/2 // a capital of two bytes may have a small letter of three
	out, n := slices.Grow(buffer[:0], room)[:room], 0
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c < utf8.RuneSelf:
			out[n] = foldedASCII[c].char
			n += int(foldedASCII[c].size)
		case i+1 == len(text) || utf8.RuneStart(c) == utf8.RuneStart(text[i+1]): // no character starts here
			out[n] = c
			n++
		default:
			r, size := utf8.DecodeRuneInString(string(text[i:min(len(text), i+utf8.UTFMax)]))
			i += size - 1
			if size == 1 {
				out[n] = c
				n++
			} else if !unicode.IsSpace(r) {
				n += utf8.EncodeRune(out[n:], foldRune(r))
			}
		}
	}
	return out[:n]
}
