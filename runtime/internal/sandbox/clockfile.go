package sandbox

import (
	"encoding/binary"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/base/tempdir"
)

// clockVariable holds the path of a process's clock file.
const clockVariable = "SLUICE_CLOCK_FILE"

// clockFile tells one process how far sluice's clock is ahead of the wall, as a
// little-endian int64 of nanoseconds. The process may map the file, so it is
// changed in place. A nil clockFile stands for a process on the wall's time.
type clockFile struct {
	file   *os.File
	offset time.Duration
}

// ClockFolder holds the clock files of a service's processes. The zero value
// makes its folder when that is first needed.
type ClockFolder struct {
	mu     sync.Mutex // guards the fields below
	dir    string
	remove func() error // nil until there is a folder
}

func (c *ClockFolder) create() (_ *os.File, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.remove == nil {
		if c.dir, c.remove, err = tempdir.New("sluice-clock-"); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil { // a cleaner of temporary files may have removed it
		return nil, err
	}
	return os.CreateTemp(c.dir, "")
}

// Close removes the folder, once the processes have ended.
func (c *ClockFolder) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.remove != nil {
		_ = c.remove() // a file that cannot be removed is left behind
		c.remove = nil
	}
}

func (c *ClockFolder) newFile(offset time.Duration) (*clockFile, error) {
	file, err := c.create()
	if err != nil {
		return nil, fmt.Errorf("create the handler's clock file: %w; set TMPDIR to a folder that sluice can write to", err)
	}
	f := &clockFile{file: file}
	if err := f.write(offset); err != nil {
		f.remove()
		return nil, fmt.Errorf("write the handler's clock file: %w", err)
	}
	return f, nil
}

// update gives the process a new offset, and returns the one that it now has.
// If the write fails it keeps the old one, so its deadline still fits its clock.
func (f *clockFile) update(offset time.Duration) time.Duration {
	if f == nil {
		return 0
	}
	if offset != f.offset {
		_ = f.write(offset)
	}
	return f.offset
}

func (f *clockFile) write(offset time.Duration) error {
	_, err := f.file.WriteAt(binary.LittleEndian.AppendUint64(nil, uint64(offset)), 0)
	if err == nil {
		f.offset = offset
	}
	return err
}

func (f *clockFile) remove() {
	if f != nil {
		_ = f.file.Close()
		_ = os.Remove(f.file.Name()) // removing the folder tries again
	}
}
