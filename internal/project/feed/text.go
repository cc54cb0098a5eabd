package feed

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice/sluice/internal/base/textfile"
)

const readSize = 64 << 10

// text is a file with \n for each line end. It is read in several passes, each of
// which holds one line or one JSON value at a time.
type text struct {
	spool
	err error // the first failure to read the spool, which ends a pass early
}

// lines yields the lines that are not blank, with their numbers. Each is valid until the next.
func (t *text) lines(yield func(int, []byte) bool) {
	scanner := bufio.NewScanner(t.from(0))
	scanner.Buffer(make([]byte, min(readSize, t.size+1)), textfile.MaxData+1)
	for number := 1; scanner.Scan(); number++ {
		if line := scanner.Bytes(); len(bytes.TrimSpace(line)) > 0 && !yield(number, line) {
			return
		}
	}
	t.err = cmp.Or(t.err, scanner.Err())
}

// syntaxError is where a text stops being JSON, and why.
type syntaxError struct {
	line int
	err  error
}

// eachValue yields each JSON value, with the number of its first line. Each is valid until the next.
func (t *text) eachValue(yield func(int, []byte) bool) *syntaxError {
	checker := &valueChecker{Reader: bufio.NewReaderSize(t.from(0), readSize)}
	decoder := jsontext.NewDecoder(checker, anyJSON)
	behind, line, counted := bufio.NewReaderSize(t.from(0), readSize), 1, int64(0)
	lineAt := func(offset int64) int {
		for counted < offset && t.err == nil {
			var passed []byte
			passed, t.err = behind.Peek(int(min(readSize, offset-counted)))
			line, counted = line+bytes.Count(passed, []byte("\n")), counted+int64(len(passed))
			_, _ = behind.Discard(len(passed)) // they are in its buffer
		}
		return line
	}
	for {
		checker.startValue(decoder.PeekKind() == '[')
		value, err := decoder.ReadValue()
		if errors.Is(err, errOversized) {
			unread := decoder.UnreadBuffer()
			space := len(unread) - len(bytes.TrimLeft(unread, " \t\n"))
			err = oversized(fmt.Sprint("the JSON at line ", lineAt(decoder.InputOffset()+int64(space))))
		}
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return &syntaxError{lineAt(min(syntax.ByteOffset, t.size)), syntax.Err}
		}
		if err != nil && !errors.Is(err, io.EOF) {
			t.err = cmp.Or(t.err, err)
		}
		if err != nil || !yield(lineAt(decoder.InputOffset()-int64(len(value))), value) {
			return nil
		}
	}
}
