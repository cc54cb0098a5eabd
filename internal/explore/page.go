package explore

import (
	"embed"
	"html/template"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/prose"
)

//go:embed page.html page.css
var pageFiles embed.FS

// page is what page.html shows.
type page struct {
	*Report
	Verdict, Tone string
	Drawn         []drawnViolation
	Replay        diagram // of a replay that has no violation
	Coverage      []section
}

type drawnViolation struct {
	Violation
	Diagram diagram
	Changes []change
	More    int // differences that are left out
}

// diagram has a story's steps from top to bottom, and its deliveries side by side.
type diagram struct {
	Columns int
	Lanes   []lane
	Steps   []drawnStep
}

// lane is the box around the steps of one delivery.
type lane struct{ Column, FirstRow, Rows int }

type drawnStep struct {
	Row, Column int // the column is 0 for a step that is about no delivery
	Delivery    int
	Mark        mark
	Text        string
}

// change is a difference, with its two texts cut into parts.
type change struct {
	Where           string
	Expected, Found []part
}

type part struct {
	Text    string
	Differs bool
}

const (
	// maxColumns is how many deliveries fit side by side. Later ones start again from the left.
	maxColumns = 3
	maxChanges = 20
)

// WriteHTML writes the report as one page, which needs no other file and no script.
func (r *Report) WriteHTML(w io.Writer) error {
	var plainText prose.Painter
	p := page{Report: r, Verdict: r.verdict(plainText), Tone: "warning", Coverage: r.coverage()}
	switch {
	case len(r.Violations)+len(r.Races) > 0:
		p.Tone = "bad"
	case r.Undecided == "" && (r.Complete || len(r.Steps) > 0):
		p.Tone, p.Replay = "good", draw(r.Steps)
	}
	for _, v := range r.Violations {
		drawn := drawnViolation{Violation: v, Diagram: draw(v.Steps), More: max(0, len(v.Differences)-maxChanges)}
		for _, d := range v.Differences[:len(v.Differences)-drawn.More] {
			drawn.Changes = append(drawn.Changes, change{plain.Text(d.Where), markFields(d.Expected, d.Found), markFields(d.Found, d.Expected)})
		}
		p.Drawn = append(p.Drawn, drawn)
	}
	t, err := template.ParseFS(pageFiles, "page.html", "page.css")
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

func draw(steps []Step) (d diagram) {
	for i, s := range steps {
		drawn := drawnStep{Row: i + 1, Delivery: s.delivery, Mark: s.mark, Text: plain.Text(s.text)}
		if s.delivery > len(d.Lanes) {
			d.Lanes = append(d.Lanes, lane{Column: len(d.Lanes)%maxColumns + 1, FirstRow: drawn.Row})
		}
		if s.delivery > 0 {
			l := &d.Lanes[s.delivery-1]
			l.Rows, drawn.Column = drawn.Row-l.FirstRow+1, l.Column
		}
		d.Steps = append(d.Steps, drawn)
	}
	d.Columns = max(1, min(len(d.Lanes), maxColumns))
	return d
}

// field matches the count at the start of a text, a field of a value, or what stands between two.
var field = regexp.MustCompile(`^(once|[\d,]+ times):|[,{}\[\] ]+|[^,{}\[\]]+`)

// markFields cuts a text into its fields, and marks those that the other text has less often.
// If the two have the same fields, it marks those that are in another position.
func markFields(text, other string) (parts []part) {
	fields, others := field.FindAllString(plain.Text(text), -1), field.FindAllString(plain.Text(other), -1)
	reordered := slices.Equal(slices.Sorted(slices.Values(fields)), slices.Sorted(slices.Values(others)))
	left := map[string]int{}
	for _, f := range others {
		left[f]++
	}
	for i, f := range fields {
		left[f]--
		differs := left[f] < 0 || reordered && f != others[i]
		parts = append(parts, part{f, differs && strings.Trim(f, ",{}[] ") != ""})
	}
	return parts
}
