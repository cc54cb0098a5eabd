// Package feed reads files of messages, in the forms that people save them in.
package feed

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/base/textfile"
	"github.com/sluice/sluice/internal/httpapi/intake"
)

// summary is how messages were found in a file.
type summary struct {
	counts [len(formatNames)]int // of messages, by format
	notes  []string              // what the user may not expect
}

// format is a way in which a file holds messages.
type format int

const (
	sqsEvent format = iota
	batchEntries
	receiveOutput
	peekOutput
	arrayElements
	jsonValues
	plainLines
	wholeFile
)

var formatNames = [...]string{
	sqsEvent:      "the records of an SQS event",
	batchEntries:  "send-message-batch entries",
	receiveOutput: "receive-message output",
	peekOutput:    "peek --json output",
	arrayElements: "the elements of a JSON array",
	jsonValues:    "one for each JSON value",
	plainLines:    "one a line",
	wholeFile:     "one body",
}

// String says in one line how the file was read.
func (s summary) String() string {
	total := 0
	for _, count := range s.counts {
		total += count
	}
	var formats []string
	for format, count := range s.counts {
		if count > 0 && count == total {
			formats = append(formats, formatNames[format])
		} else if count > 0 {
			formats = append(formats, fmt.Sprintf("%s (%s)", formatNames[format], prose.Number(count)))
		}
	}
	found := prose.Count(total, "message") + ", read as " + strings.Join(formats, " and ")
	return strings.Join(append([]string{found}, s.notes...), "; ")
}

// read returns the messages of a text, which has one on each line that is not
// blank, or else is a series of JSON values. An array that spans lines stands for
// its elements, and a list that a tool saved stands for the messages in it.
func read(r io.Reader) (parts, summary, error) {
	var t text
	defer t.close()
	if err := textfile.Copy(&lineChecker{Writer: &t}, r); err != nil {
		return parts{}, summary{}, err
	}
	l, err := layoutOf(&t)
	var p parser
	if err == nil {
		err = p.parse(l)
	}
	// A tool prints an empty list for a queue that has no messages. A user's own
	// message may look the same, so the rest of the file decides.
	if err == nil && p.empties > 0 && p.counts[receiveOutput]+p.counts[peekOutput] > 0 {
		p.messages.spooled.close()
		p = parser{dropEmpties: true}
		err = p.parse(l)
	}
	return p.messages, p.summary, cmp.Or(t.err, err)
}

// readWhole returns a file as one message.
func readWhole(r io.Reader) (found parts, how summary, _ error) {
	limited := &io.LimitedReader{R: r, N: maxSavedMessage}
	text, err := textfile.ReadVerbatim(limited)
	if limited.N == 0 {
		return found, how, oversized("it")
	}
	if err != nil || text == "" {
		return found, how, err
	}
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) {
			return found, how, notUTF8(number)
		}
	}
	how.counts[wholeFile] = 1
	err = found.add(intake.Message{Body: text, Line: 1})
	return found, how, err
}
