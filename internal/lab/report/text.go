package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/prose"
)

// Text returns the report for a terminal. With no measures given, it shows the
// kinds of harm that happened, any repeats, and the p99 of the time to success.
func (r Report) Text(shown []Measure, painter prose.Painter) string {
	t := &text{Report: r, Painter: painter}
	if r.Title != "" {
		t.line(t.Paint(prose.Bold, plain.Line(r.Title, prose.Width)))
	}
	if r.About != "" {
		t.line(prose.Wrap(plain.Text(r.About), 0))
	}
	t.gap()
	t.writeFacts()

	if len(r.Sweep.Varied()) < 2 {
		t.table(shown)
	} else {
		t.heatMaps(shown)
	}
	t.refusals()
	if r.Today != nil {
		t.today()
	}

	t.gap()
	style := map[bool]prose.Style{true: prose.Green, false: prose.Red}[r.Recommendation.Harmless]
	t.line(t.Paint(style, r.verdict()+": ") + t.Paint(prose.Bold, r.name(r.recommended())))
	t.list(reasons(r.recommended()))
	for _, note := range r.Recommendation.Notes {
		t.line(prose.Wrap(note, 0))
	}
	t.writeCaveats()
	return t.String()
}

// Provenance returns what was measured and assumed, and the caveats, for a format that
// has no place for them. It is empty if the report has no source.
func (r Report) Provenance() string {
	if r.Source == nil {
		return ""
	}
	t := &text{Report: r}
	t.writeFacts()
	t.writeCaveats()
	return t.String()
}

func (t *text) writeFacts() {
	for _, f := range t.facts() {
		t.labelled(f.Label, f.Text)
	}
}

func (t *text) writeCaveats() {
	if caveats := t.caveats(); len(caveats) > 0 {
		t.gap()
		t.line(t.Paint(prose.Yellow, "Caveats"))
		t.list(caveats)
	}
}

// today sets today's settings beside the recommended ones.
func (t *text) today() {
	table := prose.Table{Heading: "\ttoday\trecommended"}
	for _, row := range t.comparisons() {
		table.Add(row.Name, row.Today, row.Recommended)
	}
	t.gap()
	t.PrintTables(t, table)
	t.gap()
	t.line(t.Paint(map[bool]prose.Style{true: prose.Green, false: prose.Red}[t.Today.Harmed == 0], prose.Wrap(t.todayVerdict(), 0)))
	if t.Today.Index != t.Recommendation.Cell { // otherwise the reasons are printed with the recommendation
		t.list(reasons(&t.Today.Cell))
	}
}

func (t *text) list(sentences []string) {
	for _, sentence := range sentences {
		t.line("- " + prose.Wrap(plain.Text(sentence), len("- ")))
	}
}

type text struct {
	Report
	prose.Painter
	strings.Builder
}

func (t *text) line(s string) { t.WriteString(strings.TrimRight(s, " ") + "\n") }

func (t *text) gap() {
	if t.Len() > 0 {
		t.line("")
	}
}

func (t *text) labelled(label, s string) {
	const indent = 10
	t.line(t.Paint(prose.Faint, fmt.Sprintf("%-*s", indent, label)) + prose.Wrap(plain.Text(s), indent))
}

// A tile is a number and a shade, so that it reads the same without colour.
var (
	shades = [hottest + 1]string{" ", "░", "▒", "▓", "█"}
	styles = [hottest + 1]prose.Style{prose.Plain, prose.Yellow, prose.Yellow, prose.Red, prose.Red}
)

const shadeWidth = 1

// paint writes a tile so many characters wide.
func (t *text) paint(x tile, width int, harmful bool) string {
	label, style := x.Text, styles[x.Heat]
	switch {
	case !harmful && x.Heat > 0:
		style = prose.Cyan
	case x.Refused || label == "0":
		style = prose.Faint
	}
	if x.Today {
		label = "@" + label
	}
	if x.Recommended {
		label, style = "*"+label, prose.Bold
	}
	return t.Paint(style, fmt.Sprintf("%*s%s", width-shadeWidth, label, shades[x.Heat]))
}

func (t *text) heatMaps(shown []Measure) {
	if len(shown) == 0 {
		shown = slices.DeleteFunc(t.nonZeroMeasures(), func(m Measure) bool {
			return m.Name == harmed || m.kind != harm && m.Name != "repeats" && m.Name != "p99"
		})
	}
	for _, m := range shown {
		h := t.heatMap(m)
		for _, g := range h.Grids {
			t.gap()
			t.line(t.Paint(prose.Bold, h.Title) + "  " + g.Caption)
			t.grid(h, g)
		}
	}
	t.gap()
	legend := "░▒▓█ from better to worse; * is the cell named below"
	if t.Today != nil && t.Today.Index >= 0 {
		legend += "; @ is today's"
	}
	t.line(t.Paint(prose.Faint, legend+"."))
}

// grid writes as many columns as fit, and then the rest below them.
func (t *text) grid(h heatMap, g grid) {
	const tileWidth = 8
	margin := max(len(h.Down), len("1h59m59s"))
	fit := (prose.Width - margin) / tileWidth
	t.line(t.Paint(prose.Faint, fmt.Sprintf("%*s  %s", margin, "", h.Across)))
	for from := 0; from < len(h.Columns); from += fit {
		to := min(from+fit, len(h.Columns))
		t.WriteString(t.Paint(prose.Faint, fmt.Sprintf("%*s", margin, h.Down)))
		var headings []string
		for _, column := range h.Columns[from:to] {
			headings = append(headings, fmt.Sprintf("%*s", tileWidth-shadeWidth, column))
		}
		t.line(t.Paint(prose.Faint, strings.Join(headings, " ")))
		for _, row := range g.Rows {
			line := []string{t.Paint(prose.Faint, fmt.Sprintf("%*s", margin, row.Label))}
			for _, x := range row.Tiles[from:to] {
				line = append(line, t.paint(x, tileWidth, h.Harm))
			}
			t.line(strings.Join(line, ""))
		}
	}
}

// table has a row for each value of the one setting that varies, and a column for each measure.
func (t *text) table(shown []Measure) {
	if len(shown) == 0 {
		// A line has no room for every measure.
		shown = slices.DeleteFunc(slices.Clone(measures), func(m Measure) bool {
			return m.Name == harmed || m.Name == "repeats" && t.scaleOf(m).high == 0
		})
	}
	name, labels := t.axis(t.Sweep.Varied(), 0)
	margin := max(len(name), len(slices.MaxFunc(labels, func(a, b string) int { return len(a) - len(b) })))
	heading, lines := fmt.Sprintf("%*s", margin, name), make([]string, len(labels))
	for i, label := range labels {
		lines[i] = fmt.Sprintf("%*s", margin, label)
	}
	for _, m := range shown {
		width, s := max(len(m.Name), 6)+2, t.scaleOf(m)
		heading += fmt.Sprintf("%*s ", width-shadeWidth, m.Name)
		for i := range lines {
			x := t.tile(s, i)
			x.Recommended, x.Today = false, false
			lines[i] += t.paint(x, width, m.kind == harm)
		}
	}
	if len(lines) > 1 {
		lines[t.Recommendation.Cell] += " *"
		if t.Today != nil && t.Today.Index >= 0 {
			lines[t.Today.Index] += " today"
		}
	}
	t.gap()
	t.line(t.Paint(prose.Faint, strings.TrimRight(heading, " ")))
	for _, line := range lines {
		t.line(line)
	}
}

func (t *text) refusals() {
	var printed []string
	for _, c := range t.Cells {
		if c.Refused != "" && !slices.Contains(printed, c.Refused) {
			printed = append(printed, c.Refused)
			t.line(t.Paint(prose.Faint, prose.Wrap("n/a: AWS refuses these settings: "+c.Refused, 0)))
		}
	}
}
