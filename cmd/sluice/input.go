package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sluice/sluice/internal/feed"
)

// inputFlags say which messages to send.
type inputFlags struct {
	files          []string
	group, groupBy string
}

func (f *inputFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.files, "send", nil, "send the messages in `[QUEUE=]FILE`, one a line; - is standard input; repeats")
	flags.StringVar(&f.group, "group", "", "the message group `id` of all the messages")
	flags.StringVar(&f.groupBy, "group-by", "", "take each message's group from this JSON `field` of its body")
}

// input is the messages of one file.
type input struct {
	feed.Request
	source string
}

func (f *inputFlags) input(source, to string, messages []feed.Message) input {
	return input{feed.Request{To: to, Messages: messages, Group: f.group, GroupBy: f.groupBy}, source}
}

// read returns the files' messages. Those that name no queue go to the one given.
func (f *inputFlags) read(stdin io.Reader, to string) ([]input, error) {
	if f.group != "" && f.groupBy != "" {
		return nil, usagef("give --group or --group-by, not both")
	}
	var inputs []input
	for _, path := range f.files {
		to := to
		// A file that is there wins, in case its name has an equals sign.
		if queue, rest, named := strings.Cut(path, "="); named && !isFile(path) {
			to, path = queue, rest
		}
		source, messages, err := readMessages(path, stdin)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, f.input(source, to, messages))
	}
	return inputs, nil
}

func readMessages(path string, stdin io.Reader) (source string, messages []feed.Message, err error) {
	source, r := "standard input", stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", nil, usagef("--send %s: %w", path, withoutPath(err))
		}
		defer file.Close()
		source, r = path, file
	}
	if messages, err = feed.Read(r); err != nil {
		return "", nil, fmt.Errorf("%s: %w", source, withoutPath(err))
	}
	if len(messages) == 0 {
		return "", nil, fmt.Errorf("%s has no messages; give one a line", source)
	}
	return source, messages, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// withoutPath drops "open PATH: " from an error whose path the caller names.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
