package feed

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/sluice/sluice/queue"
)

// maxSavedMessage is more than any one message takes in a file, where JSON may
// write each of its bytes as six.
const maxSavedMessage = 8 * queue.MaxMessageSize

var errOversized = errors.New("is too long")

func oversized(what string) error {
	return fmt.Errorf("%s %w: a message has at most %d MiB; make it smaller, or give each message a line of its own",
		what, errOversized, queue.MaxMessageSize>>20)
}

// pieceCheck refuses a line or a JSON value that is too long for a message, before all
// of it is in memory. A saved list of messages may have any length. It is known by
// its start, and by having another body every so often.
type pieceCheck struct {
	window  []byte // the part of the piece that has not been checked
	isSaved bool
}

func (c *pieceCheck) reset() { c.window, c.isSaved = c.window[:0], false }

// add takes more of the piece, and reports whether it may still be sent.
func (c *pieceCheck) add(p []byte) bool {
	c.window = append(c.window, p...)
	if len(c.window) < maxSavedMessage {
		return true
	}
	c.isSaved = c.isSaved || hasSavedMark(c.window)
	hasBody := bytes.Contains(c.window, []byte(`body"`)) || bytes.Contains(c.window, []byte(`Body"`))
	c.window = c.window[:0]
	return c.isSaved && hasBody
}

// lineChecker applies a pieceCheck to each line that is written through it.
type lineChecker struct {
	io.Writer
	check pieceCheck
	ended int // how many lines have ended
}

func (w *lineChecker) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		if !w.check.add(line) {
			return 0, oversized(fmt.Sprint("line ", w.ended+1))
		}
		if line[len(line)-1] == '\n' {
			w.check.reset()
			w.ended++
		}
	}
	return w.Writer.Write(p)
}

// valueChecker applies a pieceCheck to each JSON value that is read through it. An array
// is exempt, since it stands for its elements.
type valueChecker struct {
	io.Reader
	check   pieceCheck
	last    []byte // the latest read, in which a new value starts
	isNew   bool   // a value has started since that read
	isArray bool
}

func (r *valueChecker) startValue(isArray bool) { r.isNew, r.isArray = true, isArray }

func (r *valueChecker) Read(p []byte) (int, error) {
	if r.isNew {
		r.isNew = false
		r.check.reset()
		r.check.add(r.last)
	}
	n, err := r.Reader.Read(p[:min(len(p), readSize)]) // so that little of the next value counts
	r.last = append(r.last[:0], p[:n]...)
	if !r.isArray && !r.check.add(r.last) {
		return 0, errOversized
	}
	return n, err
}
