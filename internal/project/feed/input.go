package feed

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/textfile"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/queue"
)

// Input is the messages of one file, or the file itself, and where to send them.
type Input struct {
	// To, Group and GroupBy are those of an [intake.Request].
	To, Group, GroupBy string
	// Attributes are added to every message, and DelaySeconds replaces its delay.
	Attributes   queue.Attributes
	DelaySeconds *int
	// Source names the file, and Description says in one line how it was read.
	// Messages that were typed have neither.
	Source, Description string
	// Path is empty unless the file can be read again, to upload it.
	Path string
	// Err says why the file has no messages. It is no mistake if the file is for a bucket.
	Err error

	messages parts
	upload   *intake.Upload
	size     int64 // of the file at Path
	whole    bool
	unread   bool
}

// Add adds a message that was typed.
func (in *Input) Add(body string) error { return in.messages.add(intake.Message{Body: body}) }

// Open reads the file of an argument [DESTINATION=]FILE, where - stands for stdin.
// If whole is set, all of the file is one message. A large file may be left [Input.Unread].
func (in *Input) Open(argument string, stdin io.Reader, whole bool) error {
	// A file that is there wins, in case its name has an equals sign. So may an object's key.
	for i, c := range argument {
		if rest := argument[i+1:]; c == '=' && !IsFile(argument) && (rest == "-" || IsFile(rest) || !strings.Contains(rest, "=")) {
			in.To, argument = argument[:i], rest
			break
		}
	}
	in.Source, in.whole = "standard input", whole
	r, name := stdin, ""
	if argument != "-" {
		f, err := os.Open(argument)
		if err != nil {
			return fmt.Errorf("--send %s: %w", argument, textfile.WithoutPath(err))
		}
		defer f.Close()
		in.Source, r, name = argument, f, filepath.Base(argument)
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			in.Path, in.size = argument, info.Size()
		}
	}
	switch _, _, isObject := intake.SplitObjectPath(in.To); {
	case isObject:
		in.Err = in.readUpload(r, name)
	case in.To != "" && in.size > intake.MaxUpload:
		in.unread = true
	default:
		in.Err = in.read(r)
	}
	return nil
}

// Unread reports whether the file waits for [Input.Prepare]. It is too large for a
// bucket, so reading its messages is wasted time if its destination is one.
func (in *Input) Unread() bool { return in.unread }

// IsFile reports whether there is a file, and not a folder, at path.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// Prepare makes the input what its destination takes: the file itself for a bucket,
// and the file's messages for anything else.
func (in *Input) Prepare(forBucket bool) error {
	if !forBucket && !in.unread || in.upload != nil || in.Path == "" {
		return in.Err
	}
	f, err := os.Open(in.Path)
	if err != nil {
		return err
	}
	defer f.Close()
	in.unread = false
	if forBucket {
		in.Err = in.readUpload(f, filepath.Base(in.Path))
	} else {
		in.Err = in.read(f)
	}
	return in.Err
}

func (in *Input) readUpload(r io.Reader, name string) error {
	tooLarge := fmt.Errorf("%s is over %d MiB; upload it to sluice serve with an AWS client", in.Source, intake.MaxUpload>>20)
	if in.size > intake.MaxUpload {
		return tooLarge
	}
	content, err := io.ReadAll(io.LimitReader(r, intake.MaxUpload+1))
	if err != nil {
		return fmt.Errorf("%s: %w", in.Source, textfile.WithoutPath(err))
	}
	if len(content) > intake.MaxUpload {
		return tooLarge
	}
	in.messages, in.upload = parts{}, &intake.Upload{Name: name, Content: content}
	in.Description = plain.Text(fmt.Sprintf("%s: an object of %d bytes, to upload", in.Source, len(content)))
	return nil
}

func (in *Input) read(r io.Reader) error {
	if in.size > textfile.MaxData {
		return in.Blame(fmt.Errorf("%w of %d MiB; split it", textfile.ErrOverLimit, textfile.MaxData>>20))
	}
	parse := read
	if in.whole {
		parse = readWhole
	}
	messages, how, err := parse(r)
	if err != nil {
		return in.Blame(textfile.WithoutPath(err))
	}
	if messages.count == 0 {
		return fmt.Errorf("%s has no messages; give one a line", in.Source)
	}
	in.messages, in.Description = messages, plain.Text(fmt.Sprintf("%s: %v", in.Source, how))
	return nil
}
