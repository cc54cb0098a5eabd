// Package textfile reads files as people save them.
package textfile

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size in bytes of the longest text that is read.
const MaxSize = 1 << 30

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ReadFile is Read for the file at path.
func ReadFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return Read(file)
}

// Read returns a text without its byte order mark, and with \n for each line end.
func Read(r io.Reader) (string, error) {
	var text strings.Builder
	n, err := io.Copy(&text, transform.NewReader(io.LimitReader(r, MaxSize+1), unicode.BOMOverride(transform.Nop)))
	if n > MaxSize {
		return "", fmt.Errorf("it is longer than %d MiB; split it", MaxSize>>20)
	}
	return lineEnds.Replace(text.String()), err
}
