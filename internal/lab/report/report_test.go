package report_test

import (
	"encoding/csv"
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/lab"
	"github.com/sluice/sluice/internal/lab/report"
)

// reportOn is of one message that takes 7 s.
func reportOn(t *testing.T, sweep lab.Sweep) report.Report {
	t.Helper()
	w := lab.Workload{Messages: 1, Burst: 1, Duration: lab.Fixed(7 * time.Second), MaxDeliveries: 10}
	result, err := lab.Run(t.Context(), lab.Experiment{Workload: w, Sweep: sweep, Timelines: true})
	if err != nil {
		t.Fatal(err)
	}
	return report.Report{Result: result}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no\n%s\nin\n%s", part, text)
		}
	}
}

func page(t *testing.T, r report.Report) string {
	t.Helper()
	var html strings.Builder
	if err := r.HTML(&html); err != nil {
		t.Fatal(err)
	}
	return html.String()
}

var square = lab.Sweep{lab.Visibility: {1, 2, 4, 10}, lab.Timeout: {5, 10}, lab.MaxReceive: {9}}

func TestHeatMapReadsTheSameWithoutColour(t *testing.T) {
	r := reportOn(t, square)
	text := r.Text(nil, false)
	wantIn(t, text, `
Duplicate deliveries
          visibility
 timeout     1s      2s      4s     10s
      5s      8█      8█      8█      0
     10s      7█      3▓      1▒     *0
`, "Retries soonest without harm: visibility 10s, timeout 10s\nThat rests on only 1 message")

	painted := r.Text(nil, prose.Painter(true))
	stripped := regexp.MustCompile(`\x1b\[\d+m`).ReplaceAllString(painted, "")
	if painted == stripped || !cmp.Equal(strings.Fields(stripped), strings.Fields(text)) {
		t.Errorf("colour should be all that differs:\n%s", painted)
	}
}

func TestThirdSettingGivesAGridForEachValue(t *testing.T) {
	shown, _ := report.Measures("healthy-dlq")
	text := reportOn(t, lab.Sweep{lab.Visibility: {2, 10}, lab.Timeout: {5, 10}, lab.MaxReceive: {0, 2}}).Text(shown, false)
	wantIn(t, text, "Healthy messages dead-lettered  max-receive none\n", `Healthy messages dead-lettered  max-receive 2
          visibility
 timeout     2s     10s
      5s      1█      1█
     10s      1█      0
`)
}

func TestOneSettingGivesATableOfEveryMeasure(t *testing.T) {
	wantIn(t, reportOn(t, lab.Sweep{lab.Visibility: {2, 10}, lab.Timeout: {10}}).Text(nil, false), `
visibility duplicates  healthy-dlq  unfinished  timeouts  throttles     p50     p99  wasted
        2s          3█           0           0         0          0    7.0s    7.0s     75%▓
       10s          0            0           0         0          0    7.0s    7.0s      0%  *
`)
}

func TestWideMapIsFoldedToFitATerminal(t *testing.T) {
	text := reportOn(t, lab.Sweep{lab.Visibility: lab.Visibility.Between(1, 43200), lab.Timeout: {5, 10}}).Text(nil, false)
	wantIn(t, text, " 12h\n")
	for line := range strings.Lines(text) {
		if len([]rune(line)) > prose.Width+1 {
			t.Errorf("too wide: %s", line)
		}
	}
}

var partlyRefused = lab.Sweep{lab.Visibility: {2}, lab.Timeout: {10}, lab.BatchSize: {10, 20}}

func TestRefusedCellIsExplained(t *testing.T) {
	r := reportOn(t, partlyRefused)
	wantIn(t, r.Text(nil, false), "n/a: AWS refuses these settings: Maximum batch window")
	wantIn(t, page(t, r), "AWS refuses these settings: Maximum batch window")
}

func TestCSVHasTheNumbersThatJSONHas(t *testing.T) {
	r := reportOn(t, partlyRefused)
	r.Title = "=1+1"
	var text strings.Builder
	if err := r.CSV(&text); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
	if err != nil || len(rows) != 3 {
		t.Fatalf("got %d rows and the error %v", len(rows), err)
	}
	wantIn(t, text.String(), "\n2,10,10,0,0,0,0,0,0,1,1,0,0,0,4,3,1,0,0,4,0,0,7,7,28,21,1,,0,0\n", "\n2,10,20,0,0,0,0,0,0,,,,")
	if formula := regexp.MustCompile(`(?m)(^|,)"?[=+\-@\t\r]`).FindString(text.String()); formula != "" {
		t.Errorf("a field begins as a formula does: %q", formula)
	}
	document, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	for i, name := range rows[0] {
		if name != "recommended" && name != "refused" && name != "today" {
			wantIn(t, string(document), `"`+name+`":`+rows[1][i])
		}
	}
}

func TestPageNeedsNoOtherFileAndDrawsEachRun(t *testing.T) {
	html := page(t, reportOn(t, square))
	if outside := regexp.MustCompile(`https?:|src=|href=|url\(|@import|ZgotmplZ`).FindString(html); outside != "" {
		t.Errorf("the page has %q", outside)
	}
	wantIn(t, html, `data-cell="7" class="heat0 recommended" aria-label="visibility 10s, timeout 10s: Messages harmed 0, recommended"`,
		"1 message had a duplicate delivery: the visibility timeout of 2s is too short",
		`<section data-detail="7">`, `<section data-detail="6" hidden>`,
		// Under a visibility of 2 s, the last of four runs takes 7 of the 13 s.
		`<i class="run succeeded duplicate" title="a duplicate, succeeded after 7s, in a batch of 1" style="left:46.15%;width:53.85%">`,
		`class="run timed-out" title="timed out after 5s`, "and 3 more")
}

func TestTitleStaysText(t *testing.T) {
	r := reportOn(t, square)
	r.Title, r.About = "</title><b>\x1b[2J", "<img>\x1b[2J"
	r.Source = &report.Source{Name: r.About, Caveats: []string{r.About}}
	if html := page(t, r); strings.Contains(html, "</title><b>") || strings.Contains(html, "<img>") {
		t.Error("the page has a user's markup")
	}
	if strings.Contains(r.Text(nil, false), "\x1b") {
		t.Error("the text has a user's escape sequence")
	}
}
