// Package plain makes other people's text safe to print on a terminal.
package plain

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text escapes what a terminal would obey rather than show. It keeps line
// breaks and tabs.
func Text(s string) string {
	s = strings.ToValidUTF8(s, string(utf8.RuneError))
	if !strings.ContainsFunc(s, obeyed) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if obeyed(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func obeyed(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || r >= utf8.RuneSelf && unicode.Is(unicode.Bidi_Control, r)
}

// Line is Text on one line of at most width characters, with each run of white
// space as one space.
func Line(s string, width int) string {
	const widest = 4 * utf8.UTFMax // bytes that can end up as one character, generously
	cut := len(s) > width*widest
	runes := []rune(Text(strings.Join(strings.Fields(s[:min(len(s), width*widest)]), " ")))
	if cut || len(runes) > width {
		return string(runes[:min(len(runes), width-1)]) + "…"
	}
	return string(runes)
}

// Count writes a number of things, as in "1 message" and "1,200 messages".
func Count(n int, thing string) string {
	if n != 1 {
		if stem, ok := strings.CutSuffix(thing, "ry"); ok {
			thing = stem + "rie"
		}
		thing += "s"
	}
	return Number(n) + " " + thing
}

// Number writes a count with commas between its thousands.
func Number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
