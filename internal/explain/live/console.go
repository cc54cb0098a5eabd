package live

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/prose"
)

const (
	// maxUnread is how far, in bytes, the console's reader may fall behind.
	maxUnread = 16 << 20
	// jobSize is a job's own size in bytes, which counts against maxUnread with its text.
	jobSize = 128
	// closeTimeout is how long the reader has to catch up after Ctrl-C.
	closeTimeout = time.Second
)

// Console prints for a live server, from a goroutine of its own: lines come out
// whole and in order, and a slow reader never holds up a queue or a handler.
// One that falls too far behind misses lines, and is told how many.
type Console struct {
	prose.Painter
	out  *bufio.Writer
	done chan struct{}
	// ShortNames replace generated names in notes and events. Set them before the server starts.
	ShortNames prose.ShortNames

	mu      sync.Mutex // guards the fields below
	posted  *sync.Cond
	jobs    []func()
	unread  int
	missed  int
	closing bool
}

// NewConsole calls broken if w fails, as a pipe does when its reader has gone.
func NewConsole(w io.Writer, painter prose.Painter, broken func()) *Console {
	c := &Console{Painter: painter, out: bufio.NewWriter(w), done: make(chan struct{})}
	c.posted = sync.NewCond(&c.mu)
	go func() {
		defer close(c.done)
		for last := false; !last; {
			last = c.printPosted()
			if c.out.Flush() != nil {
				broken()
			}
		}
	}()
	return c
}

// printPosted waits for jobs and runs them. It reports whether they were the last.
func (c *Console) printPosted() (last bool) {
	c.mu.Lock()
	for len(c.jobs) == 0 && c.missed == 0 && !c.closing {
		c.posted.Wait()
	}
	jobs, size, missed, last := c.jobs, c.unread, c.missed, c.closing
	c.jobs, c.missed = nil, 0
	c.mu.Unlock()

	for _, job := range jobs {
		job()
	}
	if missed > 0 {
		fmt.Fprintln(c.out, c.Paint(prose.Faint, "… "+prose.Count(missed, "line")+" not shown, since they came faster than they were read"))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unread -= size
	return last
}

// Post has job run on the console's goroutine, and reports whether there was
// room for it. Size is that of the text which it holds.
func (c *Console) Post(size int, job func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.posted.Signal()
	if c.unread >= maxUnread {
		c.missed++
		return false
	}
	c.jobs, c.unread = append(c.jobs, job), c.unread+jobSize+size
	return true
}

// Printf prints a line.
func (c *Console) Printf(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	c.Post(len(text), func() { fmt.Fprintln(c.out, text) })
}

// AsNote marks text as a note, and makes it safe for a terminal.
func AsNote(p prose.Painter, text string) string {
	return p.Paint(prose.Yellow, "note:") + " " + plain.Text(text)
}

// Note prints each text as a note.
func (c *Console) Note(texts ...string) {
	for _, text := range texts {
		c.Printf("%s", AsNote(c.Painter, c.ShortNames.In(text)))
	}
}

// ReportReload says that something was reloaded or, if err is not nil, why not and what follows from that.
func (c *Console) ReportReload(what, consequence string, err error) {
	what = plain.Text(what)
	if err != nil {
		c.Printf("%s %s\n%s", c.Paint(prose.Red, "Could not reload "+what+":"), plain.Text(err.Error()), consequence)
	} else if what != "" {
		c.Printf("%s %s", c.Paint(prose.Green, "Reloaded"), what)
	}
}

// Printer returns a printer of a server's events and logs.
func (c *Console) Printer(verbose bool, perSecond int, stamp func(time.Time) string) *Printer {
	return New(Options{Painter: c.Painter, ShortNames: c.ShortNames, Post: c.Post, Out: c.out, Verbose: verbose, PerSecond: perSecond, Stamp: stamp})
}

// Close prints what has been posted, and reports whether the reader took it.
// Once ctx has ended, it does not wait long for that.
func (c *Console) Close(ctx context.Context) bool {
	c.mu.Lock()
	c.closing = true
	c.posted.Signal()
	c.mu.Unlock()
	select {
	case <-c.done:
	case <-ctx.Done():
	}
	select {
	case <-c.done:
		return c.out.Flush() == nil
	case <-time.After(closeTimeout):
		return false
	}
}
