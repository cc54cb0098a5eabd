package report

import (
	"slices"

	"github.com/sluice/sluice/internal/lab"
)

// heatMap is one measure of every cell. The first setting that varies goes
// across, the second down, and each combination of any others has a grid.
type heatMap struct {
	Title        string
	Harm         bool
	Across, Down string // names of settings, or ""
	Columns      []string
	Grids        []grid
}

type grid struct {
	Caption string
	Rows    []row
}

type row struct {
	Label string
	Tiles []tile
}

// tile is one measure of one cell.
type tile struct {
	Cell                        int
	Text                        string
	Name                        string // for a screen reader
	Heat                        int
	Refused, Recommended, Today bool
}

func (r Report) tile(s scale, cell int) tile {
	c := &r.Cells[cell]
	if c.Outcome == nil {
		return tile{Cell: cell, Text: "n/a", Name: r.name(c) + ": n/a, AWS refuses these settings", Refused: true}
	}
	value := s.of(c.Outcome)
	t := tile{
		Cell: cell, Text: s.format(value), Heat: min(s.heat(value), hottest),
		Recommended: cell == r.Recommendation.Cell, Today: r.Today != nil && cell == r.Today.Index,
	}
	t.Name = r.name(c) + ": " + s.Title + " " + t.Text
	if t.Recommended {
		t.Name += ", recommended"
	}
	if t.Today {
		t.Name += ", today's settings"
	}
	return t
}

func (r Report) heatMap(m Measure) heatMap {
	h, varied := heatMap{Title: m.Title, Harm: m.kind == harm}, r.Sweep.Varied()
	var labels []string
	h.Across, h.Columns = r.axis(varied, 0)
	h.Down, labels = r.axis(varied, 1)

	s, tiles := r.scaleOf(m), make([]tile, len(r.Cells))
	for i := range tiles {
		tiles[i] = r.tile(s, i)
	}
	for tiles := range slices.Chunk(tiles, len(h.Columns)*len(labels)) {
		g := grid{Caption: r.Cells[tiles[0].Cell].Settings.Describe(varied[min(2, len(varied)):])}
		for tiles := range slices.Chunk(tiles, len(h.Columns)) {
			g.Rows = append(g.Rows, row{labels[len(g.Rows)], tiles})
		}
		h.Grids = append(h.Grids, g)
	}
	return h
}

// axis returns the name and values of the n-th setting that varies, or one blank value.
func (r Report) axis(varied []lab.Setting, n int) (name string, values []string) {
	if n >= len(varied) {
		return "", []string{""}
	}
	for _, value := range r.Sweep[varied[n]] {
		values = append(values, varied[n].Format(value))
	}
	return varied[n].String(), values
}
