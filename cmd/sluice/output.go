package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"
)

// colour is an ANSI graphic rendition.
type colour string

const (
	bold   colour = "1"
	dim    colour = "2"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
	cyan   colour = "36"
)

// palette paints text if it is true.
type palette bool

func isTerminal(w any) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func paletteFor(w io.Writer) palette {
	return palette(isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

func (p palette) paint(c colour, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// table gathers rows, and prints them in columns under a heading.
type table struct {
	heading string // with a tab between its cells
	rows    []string
}

func (t *table) add(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = fmt.Sprint(cell)
	}
	t.rows = append(t.rows, strings.Join(row, "\t"))
}

// printTables prints those that have rows, with a blank line between them.
func printTables(w io.Writer, tables ...table) {
	gap := ""
	for _, t := range tables {
		if len(t.rows) == 0 {
			continue
		}
		var text strings.Builder
		columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		fmt.Fprintf(columns, "%s\n%s\n", t.heading, strings.Join(t.rows, "\n"))
		_ = columns.Flush() // to memory
		heading, rows, _ := strings.Cut(text.String(), "\n")
		fmt.Fprintf(w, "%s%s\n%s", gap, paletteFor(w).paint(dim, heading), rows)
		gap = "\n"
	}
}

// short abbreviates a UUID to the prefix that sluice trace takes.
func short(id string) string { return id[:min(len(id), 8)] }
