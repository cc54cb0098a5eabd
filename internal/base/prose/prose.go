// Package prose formats numbers, durations and paragraphs for a terminal.
package prose

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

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

// Agree returns one if n is 1, and otherwise many.
func Agree(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Duration rounds and formats d for people to read: 250ms, 5.01s, 90s, 15m, 4 days.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= day && d%day == 0:
		return Count(int(d/day), "day")
	case d >= 10*time.Minute:
		return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.Round(time.Second).String())
	case d >= 10*time.Second:
		return seconds(d.Round(100 * time.Millisecond))
	case d >= time.Second || d == 0:
		return seconds(d.Round(10 * time.Millisecond))
	case d >= time.Millisecond:
		return d.Round(time.Millisecond).String()
	}
	return "<1ms"
}

func seconds(d time.Duration) string {
	return strconv.FormatFloat(float64(d.Milliseconds())/1000, 'f', -1, 64) + "s"
}

// ShortID returns enough of a message id or a request id to find it by. It cuts only a
// UUID, since ids such as MessageID_1 differ at their ends.
func ShortID(id string) string {
	if len(id) != 36 {
		return id
	}
	return id[:8]
}

// Width is how many characters a line of output aims to stay within.
const Width = 100

// Wrap breaks text into lines of at most Width. It assumes that the first line starts at
// column indent, and indents the others to match.
func Wrap(text string, indent int) string {
	var b strings.Builder
	column := indent
	for i, word := range strings.Fields(text) {
		length := utf8.RuneCountInString(word)
		switch {
		case i == 0:
		case column+1+length > Width:
			b.WriteString("\n" + strings.Repeat(" ", indent))
			column = indent
		default:
			b.WriteByte(' ')
			column++
		}
		b.WriteString(word)
		column += length
	}
	return b.String()
}

// Style is the ANSI code of a colour or a font weight.
type Style string

// The styles that read well on light and dark terminals alike.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Painter adds styles to text. A false Painter leaves text plain.
type Painter bool

// Paint returns text in a style.
func (p Painter) Paint(style Style, text string) string {
	if !p || style == Plain {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}
