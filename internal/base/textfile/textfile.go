// Package textfile reads text files, whatever their byte order mark and line endings.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on the size of a text, in bytes.
const (
	MaxData     = 1 << 30 // for messages, events and measurements
	MaxSettings = 4 << 20 // for templates, variables and keys
)

// ErrOverLimit is wrapped by the error for a text that is too long.
var ErrOverLimit = errors.New("it is over the limit")

// Read returns up to MaxData of text, without its byte order mark and with \n
// for each line end.
func Read(r io.Reader) (string, error) {
	text, err := ReadVerbatim(r)
	return withNewlines(text), err
}

// ReadVerbatim is Read, but leaves line ends as they are.
func ReadVerbatim(r io.Reader) (string, error) {
	text, err := read(r, MaxData)
	return text, adviseSplit(err)
}

// Copy is Read for a text that is too large to hold. It writes the text to w.
func Copy(w io.Writer, r io.Reader) error {
	return adviseSplit(decode(&newlineWriter{Writer: w}, r, MaxData))
}

func adviseSplit(err error) error {
	if errors.Is(err, ErrOverLimit) {
		return fmt.Errorf("%w; split it", err)
	}
	return err
}

// ReadFile is Read for the file at path, with a limit in bytes.
func ReadFile(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := read(file, limit)
	return withNewlines(text), err
}

// WithoutPath drops "open PATH: " from an error, for a caller that names the path itself.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func read(r io.Reader, limit int64) (string, error) {
	var text strings.Builder
	if err := decode(&text, r, limit); err != nil {
		return "", err
	}
	return text.String(), nil
}

func decode(w io.Writer, r io.Reader, limit int64) error {
	size, err := io.Copy(w, io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), limit+1))
	if size > limit {
		return fmt.Errorf("%w of %d MiB", ErrOverLimit, limit>>20)
	}
	return err
}

// newlineWriter writes \n for each line end, even one that two writes share.
type newlineWriter struct {
	io.Writer
	afterCR bool
}

func (w *newlineWriter) Write(p []byte) (int, error) {
	text := string(p)
	if w.afterCR {
		text = strings.TrimPrefix(text, "\n")
	}
	w.afterCR = strings.HasSuffix(text, "\r")
	_, err := io.WriteString(w.Writer, withNewlines(text))
	return len(p), err
}

func withNewlines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}
