// Package outfile writes the files in which a command leaves its results. A file is
// opened before the work starts, so that a bad path is refused at once.
package outfile

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/textfile"
)

// File is an open output file. Call [File.Start] once the command's inputs are all
// known, and [File.Finish] at its end. A nil *File does nothing.
type File struct {
	name string // the flag and the path, for errors
	file *os.File
	info os.FileInfo
}

// Open creates or opens the file that a flag names, and leaves its content as it is.
// It refuses a file that one of the command's other arguments names, either whole or
// after an equals sign. It also refuses Go source, which the flag takes for its value
// if the user leaves that out before a target, and any file of another kind than the flag writes.
func Open(flag, path string, others ...string) (*File, error) {
	if path == "" || path == "-" {
		return nil, fmt.Errorf("%s is %q; give the path of a file to write", flag, path)
	}
	f := &File{name: flag + " " + path}
	if filepath.Ext(path) == ".go" || slices.Contains([]string{"go.mod", "go.sum", "go.work", "go.work.sum"}, filepath.Base(path)) {
		return nil, fmt.Errorf("%s would overwrite Go source; give the flag a file of its own", f.name)
	}
	var err error
	if f.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666); err != nil {
		return nil, fmt.Errorf("%s: %w; give a file in a folder that exists and can be written to", f.name, textfile.WithoutPath(err))
	}
	if f.info, err = f.file.Stat(); err != nil {
		f.close()
		return nil, f.failure(err)
	}
	for _, argument := range others {
		for more := true; more; _, argument, more = strings.Cut(argument, "=") {
			if err := f.refuseIfSame(argument); err != nil {
				return nil, err
			}
		}
	}
	if f.info.Mode().IsRegular() && f.info.Size() > 0 {
		if ok, err := isOfKind(flag, path); !ok {
			f.close()
			return nil, cmp.Or(f.failure(err), fmt.Errorf("%s would overwrite %s, which is not an earlier output of %s; choose another file, or remove it first", f.name, path, flag))
		}
	}
	return f, nil
}

// Start empties the file, so that an earlier result cannot pass for this one's. If the
// file is one of inputs, Start refuses it instead, and Finish leaves it alone.
func (f *File) Start(inputs ...string) error {
	if f == nil || f.file == nil || !f.info.Mode().IsRegular() {
		return nil
	}
	for _, path := range inputs {
		if err := f.refuseIfSame(path); err != nil {
			return err
		}
	}
	return f.failure(f.file.Truncate(0))
}

// Finish replaces the file's content with what write writes, and closes the file.
func (f *File) Finish(write func(io.Writer) error) error {
	if f == nil || f.file == nil {
		return nil
	}
	defer f.close()
	if err := f.Start(); err != nil {
		return err
	}
	w := bufio.NewWriter(f.file)
	return f.failure(cmp.Or(write(w), w.Flush(), f.file.Close()))
}

func (f *File) refuseIfSame(path string) error {
	if other, err := os.Stat(path); err == nil && other.Mode().IsRegular() && os.SameFile(f.info, other) {
		f.close()
		return fmt.Errorf("%s would overwrite %s, which this command also uses; choose another file", f.name, path)
	}
	return nil
}

func (f *File) close() {
	_ = f.file.Close() // nothing was written, or Finish has closed it already
	f.file = nil
}

func (f *File) failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", f.name, textfile.WithoutPath(err))
}
