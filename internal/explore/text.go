package explore

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/explain/live"
)

// WriteText writes the report as the command prints it.
func (r *Report) WriteText(w io.Writer, colours prose.Painter) {
	if len(r.Violations) == 0 && len(r.Steps) > 0 {
		fmt.Fprintf(w, "\n%s\n", Numbered(r.Steps))
	}
	for _, v := range r.Violations {
		fmt.Fprintf(w, "\n%s\n\n%s\n", colours.Paint(prose.Red, v.Title()), v.commandText())
	}
	for _, note := range r.Notes {
		fmt.Fprintln(w, live.AsNote(colours, prose.Wrap(note, len("note: "))))
	}
	if r.Schedules == 0 && len(r.Violations) == 0 {
		return
	}
	fmt.Fprintln(w, r.coverageText())
	if len(r.Violations) > 0 || r.Undecided == "" { // The command gives the reason for no verdict as its error.
		fmt.Fprintln(w, r.verdict(colours))
	}
}

// verdict says in a sentence or two how the search ended.
func (r *Report) verdict(colours prose.Painter) string {
	switch n, in := len(r.Violations), prose.Count(r.Schedules, "schedule"); {
	case n > 0:
		return fmt.Sprintf("%s in %s.", colours.Paint(prose.Red, prose.Count(n, "violation")), in)
	case len(r.Races) > 0:
		return fmt.Sprintf("%s in %s.", colours.Paint(prose.Red, prose.Count(len(r.Races), "data race")), in)
	case r.Undecided != "":
		return "The handlers could not be judged."
	case r.Complete || len(r.Steps) > 0:
		return fmt.Sprintf("%s in %s.", colours.Paint(prose.Green, "No violation was found"), in)
	default:
		return fmt.Sprintf("No violation was found in %s, but the search is incomplete. Raise --budget for the rest.", in)
	}
}

// section is a list of what a search did or did not look at.
type section struct {
	Label string
	Items []string
}

func (r *Report) coverage() []section {
	all := []section{{"Covered", r.Covered}, {"Not covered", r.NotCovered}, {"Masked", r.Masked}, {"Ignored", r.Ignored}, {"Not seen", []string{Unseen}}}
	return slices.DeleteFunc(all, func(s section) bool { return len(s.Items) == 0 })
}

func (r *Report) coverageText() string {
	var b strings.Builder
	for _, s := range r.coverage() {
		fmt.Fprintf(&b, "%-13s%s\n", s.Label+":", prose.Wrap(plain.Text(strings.Join(s.Items, "; ")), 13))
	}
	return b.String()
}

// commandText is Text with the flags that the user may want next.
func (v Violation) commandText() string {
	text := v.Text("expected", "found   ")
	if len(v.Counters) > 0 {
		text += "  Only a counter differs. If it counts writes or attempts, add --ignore " + plain.Text(strings.Join(v.Counters, " --ignore ")) + "\n"
	}
	return text + "  To see it with the handler's logs, add --replay " + v.ID + "\n"
}

// Title says what went wrong, and when.
func (v Violation) Title() string {
	return titles[v.Kind] + " when " + strings.Replace(v.When, "this message", "a message", 1)
}

// Numbered returns steps as a numbered list.
func Numbered(steps []Step) string {
	var b strings.Builder
	for i, step := range steps {
		fmt.Fprintf(&b, "%4d. %s\n", i+1, plain.Text(step.String()))
	}
	return b.String()
}

// Text returns the steps, the first few differences with their two labels, and the cure.
func (v Violation) Text(expected, found string) string {
	const shown = 4
	var b strings.Builder
	b.WriteString(Numbered(v.Steps) + "\n")
	for _, d := range v.Differences[:min(len(v.Differences), shown)] {
		fmt.Fprintf(&b, "  %s\n    %s  %s\n    %s  %s\n", plain.Text(d.Where), expected, plain.Text(d.Expected), found, plain.Text(d.Found))
	}
	if more := len(v.Differences) - shown; more > 0 {
		fmt.Fprintf(&b, "  (and %d more)\n", more)
	}
	fmt.Fprintf(&b, "\n  %s\n", prose.Wrap("The usual cure: "+v.Cure, 2))
	return b.String()
}
