package trace

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/journal"
)

// WriteText writes the one story that was found, or a line for each of several.
// If there is none, see [Result.Err].
func (r Result) WriteText(w io.Writer, color bool) error {
	p := page{Painter: prose.Painter(color), names: r.ShortNames}
	if len(r.Matches) == 1 {
		p.story(&r.Matches[0])
	} else {
		p.list(r)
	}
	if r.Dropped > 0 {
		fmt.Fprintf(&p, "\n%s\n", p.Paint(prose.Faint, "Note: "+r.dropped()+"."))
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// WritePage is WriteText for the command trace. It also says how to list the next matches.
func (r Result) WritePage(w io.Writer, color bool) error {
	if err := r.WriteText(w, color); err != nil || !r.More {
		return err
	}
	_, err := fmt.Fprintf(w, "\nFor older matches, repeat the command with --after %s\n", r.Next)
	return err
}

// Err says why nothing was found, or is nil if something was.
func (r Result) Err() error {
	if len(r.Matches) > 0 {
		return nil
	}
	text := fmt.Sprintf("no message has an id that starts with %q, or has that in the first %d bytes of its body", r.Query, journal.MaxBody)
	if r.Dropped > 0 {
		text += "; " + r.dropped()
	}
	return errors.New(text)
}

func (r Result) dropped() string {
	return fmt.Sprintf("the journal is full, and has dropped the %s before %s", prose.Count(int(r.Dropped), "event"), r.Since.Format(time.DateTime))
}

// WriteText writes the story for a terminal.
func (s *Story) WriteText(w io.Writer, color bool) error {
	p := page{Painter: prose.Painter(color)}
	p.story(s)
	_, err := io.WriteString(w, p.String())
	return err
}

type page struct {
	strings.Builder
	prose.Painter
	names prose.ShortNames
}

var (
	toneStyles = map[Tone]prose.Style{Good: prose.Green, Warning: prose.Yellow, Bad: prose.Red}
	fateStyles = map[journal.Fate]prose.Style{
		journal.FateSucceeded: prose.Green, journal.FateDeadLettered: prose.Red, journal.FateLost: prose.Red,
		journal.FateUnfinished: prose.Yellow,
	}
)

func (p *page) fate(s *Story, width int) string {
	return p.Paint(fateStyles[s.Fate], fmt.Sprintf("%-*s", width, strings.ReplaceAll(string(s.Fate), "_", "-")))
}

func (s *Story) counts() string {
	text := prose.Count(s.Deliveries, "delivery")
	if s.Duplicates > 0 {
		text += ", " + prose.Count(s.Duplicates, "duplicate")
	}
	return text
}

func (p *page) list(r Result) {
	if r.More {
		fmt.Fprintf(p, "More than %d messages match %q, and these are the latest. Trace one by its id:\n\n", len(r.Matches), r.Query)
	} else {
		fmt.Fprintf(p, "%d messages match %q. Trace one by its id:\n\n", len(r.Matches), r.Query)
	}
	queueWidth, countsWidth := 0, 0
	for i := range r.Matches {
		queueWidth, countsWidth = max(queueWidth, len(p.names.Of(r.Matches[i].Queue))), max(countsWidth, len(r.Matches[i].counts()))
	}
	for i := range r.Matches {
		s := &r.Matches[i]
		fmt.Fprintf(p, "  %s  %-*s  %s  %-*s  %s\n", p.Paint(prose.Bold, prose.ShortID(s.ID)), queueWidth, p.names.Of(s.Queue),
			p.fate(s, len(journal.FateDeadLettered)), countsWidth, s.counts(), plain.Line(s.Body, 48))
	}
}

func (p *page) story(s *Story) {
	fmt.Fprintf(p, "%s  %s, %s\n", p.Paint(prose.Bold, s.ID), p.fate(s, 0), s.counts())
	if s.Body != "" {
		p.field("body", s.Body)
	}
	if s.Group != "" {
		p.field("group", s.Group)
	}
	if s.Partial {
		p.field("note", "The journal does not have the beginning of this story.")
	}
	if len(s.Steps) == 0 {
		return
	}
	start := s.Steps[0].Time
	p.field("from", start.Format("2006-01-02 15:04:05.000 MST"))
	p.chart(s)
	p.WriteString("\n")
	for _, step := range s.Steps {
		p.step(s, step, step.Time.Sub(start))
	}
}

func (p *page) field(label, text string) {
	fmt.Fprintf(p, "%s%s\n", p.Paint(prose.Faint, fmt.Sprintf("%-7s", label)), plain.Line(text, prose.Width-7))
}

// Where a step's text starts, and how much of an invocation's log is shown.
const stepMargin, logLines = 16, 10

func (p *page) step(s *Story, step Step, elapsed time.Duration) {
	receive := ""
	if step.Receive > 0 {
		receive = "#" + strconv.Itoa(s.Receives[step.Receive-1].Count)
	}
	fmt.Fprintf(p, "%s  %s %s\n", p.Paint(prose.Faint, fmt.Sprintf("%9.3fs", elapsed.Seconds())), p.Paint(prose.Bold, fmt.Sprintf("%-3s", receive)),
		p.Paint(toneStyles[step.Tone], prose.Wrap(plain.Line(p.names.In(step.Text), 4*prose.Width), stepMargin)))
	if step.Log == "" {
		return
	}
	lines := strings.Split(strings.TrimRight(step.Log, "\r\n"), "\n")
	if skipped := len(lines) - logLines; skipped > 1 {
		lines = append([]string{fmt.Sprintf("(%d earlier lines are in --json)", skipped)}, lines[skipped:]...)
	}
	for _, line := range lines {
		fmt.Fprintf(p, "%*s%s\n", stepMargin, "", p.Paint(prose.Faint, "│ "+plain.Text(strings.TrimRight(line, "\r"))))
	}
}
