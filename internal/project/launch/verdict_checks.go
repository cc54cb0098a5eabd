package launch

import (
	"fmt"
	"iter"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/project"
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
	if c.failed++; c.failed <= maxExamples {
		c.Messages = append(c.Messages, r)
	}
}

// failFor fails the check if there are any of some things.
func (c Check) failFor(count int, thing, what string) Check {
	if c.Passed = count == 0; !c.Passed {
		c.Detail = prose.Count(count, thing) + what
	}
	return c
}

// FollowEach is [Verdict.Follow] for a run that has expectations, or that needs the
// result of each message. Give onSent to [Launch.StartSending].
func (v *Verdict) FollowEach(l *Launch, expectations []Expectation) (onSent func(SentMessage), _ error) {
	sender := senderOf(l.Server)
	v.ledger = &ledger{
		expectations: expectations, queues: make([]string, len(expectations)), unread: map[string]bool{}, otherIDs: map[int]string{},
	}
	for i, e := range expectations {
		if e.Queue == "" {
			continue
		}
		to, err := sender.Find(e.Queue)
		if err == nil {
			_, err = l.Queues().Find(to.ARN)
		}
		if err != nil {
			return nil, project.Usagef("--expect %v: there is no queue %q; sluice check lists them", e, e.Queue)
		}
		v.ledger.queues[i] = to.ARN
	}
	v.Follow(l)
	mapped := sender.Mapped()
	for _, q := range l.Queues().All() {
		if !mapped(q.ARN()) {
			continue
		}
		if err := v.ledger.addStored(q); err != nil {
			return nil, fmt.Errorf("read the messages that are waiting in %s: %w", q.Name(), err)
		}
	}
	return v.ledger.claim, nil
}

// Results yields what became of each message, in the order of their sending. It needs
// [Verdict.FollowEach].
func (v *Verdict) Results() iter.Seq[Result] {
	return func(yield func(Result) bool) {
		for r := range v.ledger.results(&v.tally) {
			if !yield(r) {
				return
			}
		}
	}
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
		rest.failFor(max(unexpected, rest.failed), "message", " did not succeed"),
		once.failFor(t.Duplicates, "duplicate", ""),
		Check{Name: "everything that is passed on is delivered"}.failFor(t.Undelivered, "message", " not delivered"),
		Check{Name: "no asynchronous invocation fails"}.failFor(t.AsyncFailed, "asynchronous invocation", " failed for good"),
	)
}
