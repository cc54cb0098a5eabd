package feed

import (
	"strings"

	"github.com/sluice/sluice/internal/httpapi/intake"
)

// File is the messages of a text that is in memory.
type File struct {
	Messages []intake.Message
	summary
}

// Parse reads all of a text's messages at once.
func Parse(text string) (File, error) {
	found, how, err := read(strings.NewReader(text))
	if err != nil {
		return File{}, err
	}
	defer found.spooled.close()
	f := File{summary: how}
	for i := range found.len() {
		messages, err := found.get(i)
		if err != nil {
			return File{}, err
		}
		f.Messages = append(f.Messages, messages...)
	}
	return f, nil
}
