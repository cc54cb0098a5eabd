package diagnose

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/prose"
)

var severityStyles = map[finding.Severity]prose.Style{finding.Harm: prose.Red, finding.Risk: prose.Yellow, finding.Advice: prose.Cyan}

// Where a finding's text starts, and where the text of its labelled rows does.
const margin, rowMargin = 8, 18

// WriteText writes findings for a terminal, and nothing if there are none.
func WriteText(w io.Writer, findings []Finding, color bool) error {
	p := page{Painter: prose.Painter(color)}
	fixedBy := map[string]finding.Code{}
	for i, f := range findings {
		if i > 0 {
			p.WriteString("\n")
		}
		p.ShortNames = f.LogicalIDs
		p.describe(f)
		if earlier, ok := fixedBy[f.Fix.Command]; ok {
			p.row("fix", fmt.Sprintf("The same as for %s.", earlier))
			continue
		}
		p.fix(f.Fix)
		if f.Fix.Command != "" {
			fixedBy[f.Fix.Command] = f.Code
		}
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// WriteReport writes findings with their count and what to do next, or else says that nothing is
// wrong in what was examined. The endpoint is that of the server that they are about, if any.
func WriteReport(w io.Writer, findings []Finding, p prose.Painter, examined, endpoint string) {
	if len(findings) == 0 {
		fmt.Fprintf(w, "%s nothing is wrong in %s.\n", p.Paint(prose.Green, "No findings:"), examined)
		return
	}
	_ = WriteText(w, findings, bool(p)) // like other output, a failed write is ignored

	var counts []string
	for _, severity := range severities {
		if n := len(slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Severity != severity })); n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", severity))
		}
	}
	fmt.Fprintf(w, "\n%s: %s\n", p.Paint(prose.Bold, prose.Count(len(findings), "finding")), strings.Join(counts, ", "))
	if endpoint == "" {
		return
	}
	if i := slices.IndexFunc(findings, func(f Finding) bool { return len(f.Messages) > 0 }); i >= 0 {
		fmt.Fprintln(w, p.Paint(prose.Faint, "See a message's life with: sluice trace "+prose.ShortID(findings[i].Messages[0])))
	}
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.Fix.Command != "" }) {
		fmt.Fprintln(w, p.Paint(prose.Faint, "The aws commands act on AWS; for this server, add --endpoint-url "+endpoint))
	}
}

// Place names the queue, the function or the mapping that a finding is about.
func Place(f Finding) string {
	place := cmp.Or(f.Label, f.Queue, f.Function)
	if f.Queue != "" && f.Function != "" {
		place += " → " + f.Function
	}
	return prose.ShortNames(f.LogicalIDs).In(place)
}

type page struct {
	strings.Builder
	prose.Painter
	prose.ShortNames // of the finding that is being written
}

func (p *page) describe(f Finding) {
	fmt.Fprintf(p, "%s%s  %s\n%*s%s\n",
		p.Paint(severityStyles[f.Severity], fmt.Sprintf("%-*s", margin, strings.ToUpper(string(f.Severity)))),
		p.Paint(prose.Bold, string(f.Code)), p.Paint(prose.Faint, plain.Text(Place(f))),
		margin, "", prose.Wrap(plain.Text(p.In(f.Summary)), margin))

	var numbers, ids []string
	for _, n := range f.Evidence {
		numbers = append(numbers, n.Name+"="+formatNumber(n))
	}
	for _, id := range f.Messages {
		ids = append(ids, prose.ShortID(id))
	}
	p.position("setting", f.Position)
	p.position("handler", f.HandlerPosition)
	p.row("evidence", strings.Join(numbers, " "))
	p.row("detail", f.Detail)
	p.row("messages", strings.Join(ids, " "))
}

func (p *page) fix(fix Fix) {
	p.row("fix", p.In(fix.Text))
	if fix.Edit != "" {
		p.line(editLabels[fix.Language], p.Paint(prose.Green, fix.Edit))
	}
	if fix.Flag != "" {
		p.line("sluice", p.Paint(prose.Green, fix.Flag))
	}
	label := "aws"
	for command := range strings.Lines(fix.Command) { // not wrapped, so that it can be copied
		p.line(label, p.Paint(prose.Green, plain.Text(strings.TrimSpace(command))))
		label = ""
	}
}

var editLabels = map[finding.Language]string{finding.Terraform: "terraform", finding.CDK: "cdk", finding.SAM: "template", finding.CloudFormation: "template"}

func (p *page) position(label string, at finding.Position) {
	if at != (finding.Position{}) {
		p.line(label, plain.Text(at.String())) // not wrapped, so that an editor can follow it
	}
}

func (p *page) row(label, text string) {
	if text != "" {
		p.line(label, prose.Wrap(plain.Text(text), rowMargin))
	}
}

func (p *page) line(label, text string) {
	fmt.Fprintf(p, "%*s%s%s\n", margin, "", p.Paint(prose.Faint, fmt.Sprintf("%-*s", rowMargin-margin, label)), text)
}
