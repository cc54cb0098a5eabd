// Package live prints what a server does as it happens, one line for each event.
package live

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/runtime"
)

// Options say where and how a [Printer] prints.
type Options struct {
	prose.Painter
	// ShortNames replace generated names. The user's own text, such as a body or a log, stays as it is.
	ShortNames prose.ShortNames
	// Post queues a job that writes to Out, and reports whether there was room for it.
	// Size is the bytes that the job keeps in memory. Jobs must run one at a time, in order.
	Post func(size int, job func()) bool
	Out  io.Writer
	// Stamp formats an event's time in eight characters.
	Stamp func(time.Time) string
	// Verbose also shows the log lines that Lambda itself writes, such as START and REPORT,
	// and the calls that handlers make.
	Verbose bool
	// PerSecond is the most events that are shown in a second, or 0 for all.
	PerSecond int
}

// Printer prints a journal's events and the handlers' logs.
type Printer struct {
	Options

	// The journal's lock guards these.
	second         int64
	eventsInSecond int
	missed         bool

	// Only posted jobs use these.
	bodies map[string]string // by message id
	runs   map[queuedMessage]*journal.Runs
	ended  map[string]*journal.Invocation // by request id, until the mapping has read its response
	skews  map[string]journal.Skew        // the worst that has been printed, by function
}

type queuedMessage struct{ queue, id string }

const (
	// An event with more messages than this prints their count, not their ids.
	namedPerEvent = 10
	maxBodies     = 10_000
	maxRuns       = 100_000
	bodyWidth     = 44
	// messageSize is about how many bytes a message takes besides its body.
	messageSize = 128
)

// New returns a Printer that has seen no events.
func New(o Options) *Printer {
	return &Printer{
		Options: o,
		bodies:  map[string]string{}, runs: map[queuedMessage]*journal.Runs{},
		ended: map[string]*journal.Invocation{}, skews: map[string]journal.Skew{},
	}
}

// Observe prints an event. Pass it to [journal.Journal.Subscribe].
func (p *Printer) Observe(e journal.Event) {
	switch e.Kind {
	case journal.ReceivedNothing, journal.Deleted, journal.Called:
		return
	case journal.CallMade:
		if !p.Verbose && !e.Call.Late {
			return
		}
	}
	if second := e.Time.Unix(); second > p.second {
		p.second, p.eventsInSecond = second, 0
	}
	p.eventsInSecond++
	if p.PerSecond > 0 && p.eventsInSecond > p.PerSecond {
		if at := e.Time; p.eventsInSecond == p.PerSecond+1 {
			p.Post(0, func() { p.line(at, prose.Faint, "…", "too much to show; use sluice trace to follow a message") })
		}
		p.missed = true
		return
	}
	event, missed := e, p.missed
	p.missed = !p.Post(sizeOf(&e), func() {
		if missed { // a dropped event may have ended any of these
			clear(p.runs)
			clear(p.ended)
		}
		p.shortenNames(&event)
		p.print(&event)
	})
}

func (p *Printer) shortenNames(e *journal.Event) {
	inARN := func(resourceARN string) string {
		name := arn.Name(resourceARN)
		if prefix, ok := strings.CutSuffix(resourceARN, name); ok {
			return prefix + p.ShortNames.Of(name)
		}
		return resourceARN
	}
	e.Function, e.Queue, e.Target = p.ShortNames.Of(e.Function), inARN(e.Queue), inARN(e.Target)
}

// sizeOf returns about how many bytes an event keeps in memory.
func sizeOf(e *journal.Event) (size int) {
	for i := range e.Messages {
		size += messageSize + len(e.Messages[i].Body)
	}
	if v := e.Invocation; v != nil {
		size += len(v.Payload) + len(v.Response) + len(v.Log)
	}
	return size
}

// Log prints a line of a handler's log. Use it as the server's FunctionLog.
func (p *Printer) Log(l runtime.LogLine) {
	if !l.Platform || p.Verbose {
		text := fmt.Sprintf("%10s%s %s", "", p.Paint(prose.Faint, fmt.Sprintf("%s %-8s │", p.ShortNames.Of(l.Function), prose.ShortID(l.RequestID))), plain.Text(l.Text))
		p.Post(len(text), func() { fmt.Fprintln(p.Out, text) })
	}
}

func (p *Printer) line(at time.Time, style prose.Style, verb, text string) {
	fmt.Fprintf(p.Out, "%s  %s %s\n", p.Paint(prose.Faint, p.Stamp(at)), p.Paint(style, fmt.Sprintf("%-13s", verb)), text)
}

// linePerMessage writes a line for each message, or one for all if they are many.
func (p *Printer) linePerMessage(e *journal.Event, messages []journal.Message, style prose.Style, verb, text string) {
	if len(messages) > namedPerEvent {
		p.line(e.Time, style, verb, p.name(messages)+"  "+text)
		return
	}
	for i := range messages {
		p.line(e.Time, style, verb, p.name(messages[i:i+1])+"  "+text)
	}
}

// name names one message, and counts several.
func (p *Printer) name(messages []journal.Message) string {
	if len(messages) != 1 {
		return prose.Count(len(messages), "message")
	}
	return strings.TrimSpace(prose.ShortID(messages[0].ID) + " " + p.Paint(prose.Faint, p.bodies[messages[0].ID]))
}
