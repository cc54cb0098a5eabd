package verdict

import (
	"fmt"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/journal"
)

// maxExamples is how many of the messages that failed a check are named.
const maxExamples = 3

// Check is one condition for a run to pass.
type Check struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	// Detail says how many messages passed an expectation, or what is wrong.
	Detail string `json:"detail,omitempty"`
	// Messages are the first few that failed it.
	Messages []Result `json:"messages,omitempty"`

	matched, failed int
}

func (c *Check) fail(r Result) {
	c.failed++
	if c.failed <= maxExamples {
		c.Messages = append(c.Messages, r)
	}
}

// passIfNone returns the check as passed if count is 0. Otherwise its detail counts the things.
func (c Check) passIfNone(count int, thing, suffix string) Check {
	c.Passed = count == 0
	if !c.Passed {
		c.Detail = prose.Count(count, thing) + suffix
	}
	return c
}

// Checks returns a check for each expectation, and then those of every run. An
// expectation excuses a message's fate, and nothing else.
func (v *Verdict) Checks() []Check {
	t, l := v.Totals(), v.ledger
	if l == nil {
		l = new(ledger)
	}
	checks := make([]Check, len(l.expectations))
	rest, once := Check{Name: "every message succeeds"}, Check{Name: "no delivery is a duplicate"}
	if len(checks) > 0 {
		rest.Name = "every other message succeeds"
	}
	// This starts from the totals, so that a message which the ledger lacks still fails the run.
	unexpected := t.DeadLettered + t.Lost + t.Unfinished
	for r, about := range l.results(&v.tally) {
		for _, i := range about {
			checks[i].matched++
			if r.Fate != l.expectations[i].Fate {
				checks[i].fail(r)
			}
		}
		switch {
		case r.Queue == "" || r.Fate == journal.FateSucceeded || r.Fate == journal.FateFiltered:
		case len(about) > 0:
			unexpected--
		default:
			rest.fail(r)
		}
		if r.Duplicates > 0 {
			once.fail(r)
		}
	}
	for i, e := range l.expectations {
		c := &checks[i]
		c.Name, c.Passed, c.Detail = e.String(), c.matched > 0 && c.failed == 0, prose.Count(c.matched, "message")
		if c.matched == 0 {
			c.Detail = "no message has that text in its body"
		} else if c.failed > 0 {
			c.Detail = fmt.Sprintf("%s of %s with that text ended another way", prose.Number(c.failed), c.Detail)
		}
	}
	return append(checks,
		rest.passIfNone(max(unexpected, rest.failed), "message", " did not succeed"),
		once.passIfNone(t.Duplicates, "duplicate", ""),
		Check{Name: "everything that is passed on is delivered"}.passIfNone(t.Undelivered, "message", " not delivered"),
		Check{Name: "no asynchronous invocation fails"}.passIfNone(t.AsyncFailed, "asynchronous invocation", " failed for good"),
	)
}
