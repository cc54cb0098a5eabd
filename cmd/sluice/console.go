package main

import (
	"bufio"
	"fmt"
	"io"
	"sync"
)

// console prints for a live server, from a goroutine of its own: lines come out
// whole and in order, and a slow terminal never holds up a queue.
type console struct {
	palette
	out     *bufio.Writer
	jobs    chan func()
	closing chan struct{}
	printer sync.WaitGroup
}

func newConsole(w io.Writer) *console {
	c := &console{palette: paletteFor(w), out: bufio.NewWriter(w), jobs: make(chan func(), 4096), closing: make(chan struct{})}
	c.printer.Go(func() {
		for open := true; open || len(c.jobs) > 0; {
			select {
			case job := <-c.jobs:
				job()
			case <-c.closing:
				open = false
			}
			if len(c.jobs) == 0 {
				_ = c.out.Flush() // if nobody reads, there is nobody to tell
			}
		}
	})
	return c
}

// post runs job on the console's goroutine, waiting for room if need be.
func (c *console) post(job func()) {
	select {
	case c.jobs <- job:
	case <-c.closing:
	}
}

// offer is post for callers that cannot wait. It reports whether there was room.
func (c *console) offer(job func()) bool {
	select {
	case c.jobs <- job:
		return true
	default:
		return false
	}
}

func (c *console) printf(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	c.post(func() { fmt.Fprintln(c.out, text) })
}

// close prints what has been posted. Call it once.
func (c *console) close() {
	close(c.closing)
	c.printer.Wait()
}
