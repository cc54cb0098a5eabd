package feed

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/sluice/sluice/internal/base/textfile"
)

// spoolMemory is how many bytes a spool holds before it moves them to a file.
const spoolMemory = 4 << 20

// spool holds bytes that are written once and then read any number of times. Its
// file has no name, so it goes when the spool is closed or collected, or sluice is killed.
type spool struct {
	memory []byte
	file   *os.File
	size   int64
}

func (s *spool) Write(p []byte) (int, error) {
	s.size += int64(len(p))
	if s.size <= spoolMemory {
		s.memory = append(s.memory, p...)
		return len(p), nil
	}
	if err := s.writeToFile(p); err != nil {
		return 0, fmt.Errorf("keep a temporary copy in %s: %w; set TMPDIR to a folder that has room", os.TempDir(), textfile.WithoutPath(err))
	}
	return len(p), nil
}

func (s *spool) writeToFile(p []byte) (err error) {
	if s.file == nil {
		if s.file, err = createUnnamed(); err != nil {
			return err
		}
		p, s.memory = append(s.memory, p...), nil
	}
	_, err = s.file.Write(p)
	return err
}

func createUnnamed() (*os.File, error) {
	const create = os.O_RDWR | os.O_CREATE | os.O_EXCL
	path := filepath.Join(os.TempDir(), "sluice-messages-"+rand.Text())
	if runtime.GOOS == "windows" { // which cannot remove a file that is open
		const deleteOnClose = 0x04000000
		return os.OpenFile(path, create|deleteOnClose, 0o600)
	}
	file, err := os.OpenFile(path, create, 0o600)
	if err != nil {
		return nil, err
	}
	return file, os.Remove(path)
}

// from returns a reader that starts at an offset. Readers may be used concurrently.
func (s *spool) from(offset int64) io.Reader {
	if s.file == nil {
		return bytes.NewReader(s.memory[offset:])
	}
	return io.NewSectionReader(s.file, offset, s.size-offset)
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing more is read from it
	}
}
