package intake

import (
	"fmt"
	"io"
	"strings"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/prose"
)

// WriteText says what was sent, and what did not arrive.
func (s Sent) WriteText(w io.Writer) {
	s.writeSummary(w)
	for _, r := range s.Refusals {
		fmt.Fprintf(w, "%s refused %s: %s.\n", arn.Name(r.By), prose.Count(r.Messages, "message"), plain.Line(r.Reason, 1000))
	}
}

func (s Sent) writeSummary(w io.Writer) {
	if s.Key != "" {
		fmt.Fprintf(w, "Uploaded %s to %s.\n", plain.Line(s.Key, 200), arn.Name(s.To))
		return
	}
	what := prose.Count(len(s.IDs)-s.Duplicates, "message")
	if len(s.IDs) == 1 && s.Duplicates == 0 {
		what = s.IDs[0]
	}
	fmt.Fprintf(w, "Sent %s to %s.\n", what, strings.TrimPrefix(arn.Name(s.To), "event-bus/"))
	if to, _ := arn.Parse(s.To); s.Unmatched > 0 && to.Service == "sns" {
		fmt.Fprintf(w, "No subscription matched %s.\n", prose.Count(s.Unmatched, "message"))
	} else if s.Unmatched > 0 {
		fmt.Fprintf(w, "No rule matched %s.\n", prose.Count(s.Unmatched, "event"))
	}
	if s.Renamed > 0 {
		fmt.Fprintln(w, s.WhyRenamed())
	}
	if s.Duplicates > 0 {
		fmt.Fprintf(w, "It dropped %s whose deduplication id it had seen in the last 5 minutes; sluice advance 5m skips those minutes.\n",
			prose.Count(s.Duplicates, "message"))
	}
}

// WhyRenamed says why some messages did not keep their saved ids.
func (s Sent) WhyRenamed() string {
	what := prose.Count(s.Renamed, "message") + " got " + prose.Agree(s.Renamed, "a new id", "new ids")
	if to, _ := arn.Parse(s.To); to.Service != "sqs" {
		return what + ", since only a queue keeps a saved one."
	}
	return what + ", since no two may share one. To keep a saved id, first remove the message that has it, perhaps from a dead-letter queue."
}
