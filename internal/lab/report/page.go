package report

import (
	"cmp"
	"embed"
	"html/template"
	"io"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/lab"
)

//go:embed page.html page.css page.js
var files embed.FS

// page is what page.html shows.
type page struct {
	Title, About    string
	Facts           []fact
	Caveats         []string
	Seed            uint64
	Verdict, Choice string
	lab.Recommendation
	Today   *today
	Maps    []heatMap
	Details []detail
}

// today is what the page says of today's settings.
type today struct {
	Cell    int // indexes the details
	Verdict string
	Harmful bool
	Reasons []string
	Rows    []comparison
}

// detail is all that the page says of one cell.
type detail struct {
	Name, Refused, Fates string
	Reasons              []string
	Figures              []figure
	Timeline             timeline
}

type figure struct {
	Title, Text string
	Bad         bool
}

// HTML writes one page that needs no other file. It has timelines if the
// experiment asked for them.
func (r Report) HTML(w io.Writer) error {
	p := page{
		Title: cmp.Or(r.Title, "Which settings suit this workload?"), About: r.About,
		Facts: r.facts(), Caveats: r.caveats(), Seed: r.Workload.Seed,
		Verdict: r.verdict(), Choice: r.name(r.recommended()), Recommendation: r.Recommendation,
	}
	for _, m := range r.nonZeroMeasures() {
		p.Maps = append(p.Maps, r.heatMap(m))
	}
	cells, todayCell := r.cellsWithToday()
	for i := range cells {
		p.Details = append(p.Details, r.detail(&cells[i]))
	}
	if t := r.Today; t != nil {
		p.Today = &today{todayCell, r.todayVerdict(), t.Harmed > 0, reasons(&t.Cell), r.comparisons()}
		p.Details[todayCell].Name = "Today: " + t.Settings.Describe(r.distinguishing(t.Settings))
	}
	t, err := template.ParseFS(files, "page.html", "page.css", "page.js")
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

func (r Report) detail(c *lab.Cell) detail {
	d := detail{Name: r.name(c), Refused: c.Refused}
	if c.Outcome == nil {
		return d
	}
	d.Fates = prose.Number(c.Succeeded) + " succeeded, " + prose.Number(c.DeadLettered) + " dead-lettered, " +
		prose.Number(c.Unfinished+c.Lost) + " unfinished"
	for _, m := range measures {
		value := m.of(c.Outcome)
		d.Figures = append(d.Figures, figure{m.Title, m.format(value), m.kind == harm && value > 0})
	}
	d.Reasons, d.Timeline = reasons(c), draw(c.Timeline)
	return d
}
