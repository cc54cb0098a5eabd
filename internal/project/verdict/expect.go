package verdict

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/journal"
)

// Expectation says that each message whose body has Text ends with Fate.
type Expectation struct {
	Queue string // if not empty, it is only about the messages of this queue
	Fate  journal.Fate
	Text  string
}

func (e Expectation) String() string {
	return strings.TrimPrefix(e.Queue+":", ":") + FateName(e.Fate) + "=" + e.Text
}

// FateName spells a fate as text does, and not as JSON does.
func FateName(fate journal.Fate) string { return strings.ReplaceAll(string(fate), "_", "-") }

var fates = []journal.Fate{journal.FateSucceeded, journal.FateDeadLettered, journal.FateFiltered, journal.FateLost, journal.FateUnfinished}

// ParseExpectations reads arguments of the form [QUEUE:]FATE=TEXT. It refuses two that
// no run could meet together.
func ParseExpectations(arguments []string) ([]Expectation, error) {
	var all []Expectation
	for _, argument := range arguments {
		left, text, _ := strings.Cut(argument, "=")
		colon := strings.LastIndex(left, ":")
		e := Expectation{left[:max(0, colon)], journal.Fate(strings.ReplaceAll(left[colon+1:], "-", "_")), text}
		if text == "" {
			return nil, project.Usagef("--expect is %q; give FATE=TEXT, as in dead-lettered=order-13", argument)
		}
		if !slices.Contains(fates, e.Fate) {
			return nil, project.Usagef("--expect %s: there is no fate %q; give succeeded, dead-lettered, filtered, lost or unfinished", argument, left[colon+1:])
		}
		for _, earlier := range all {
			if e.Fate != earlier.Fate && (e.covers(earlier) || earlier.covers(e)) {
				return nil, project.Usagef("--expect %v contradicts --expect %v, since one matches every message that the other does; remove one, or make its text longer", e, earlier)
			}
		}
		all = append(all, e)
	}
	return all, nil
}

// covers reports whether e matches every message that other does.
func (e Expectation) covers(other Expectation) bool {
	return (e.Queue == "" || e.Queue == other.Queue) && strings.Contains(other.Text, e.Text)
}
