package report

import (
	"fmt"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/lab"
)

// reasons says in sentences what went wrong in a cell, and why. The worst comes first.
func reasons(c *lab.Cell) (sentences []string) {
	for _, e := range c.Causes {
		sentences = append(sentences, fmt.Sprintf("%s: %s.", effect(e), because(e.Cause, c.Settings)))
	}
	if c.Repeats > 0 {
		sentences = append(sentences, prose.Count(c.Repeats, "delivery")+prose.Agree(c.Repeats, " was a repeat", " were repeats")+
			": a batch failed as a whole, so all of its messages were processed again.")
	}
	return sentences
}

func effect(e lab.Explanation) string {
	n, was := e.Messages, prose.Agree(e.Messages, " was", " were")
	switch e.Harm {
	case lab.DeadLettered:
		return prose.Count(n, "healthy message") + was + " dead-lettered"
	case lab.Unfinished:
		return prose.Count(n, "healthy message") + " never finished"
	case lab.Duplicated:
		return prose.Count(n, "message") + " had a duplicate delivery"
	case lab.TimedOut:
		return prose.Count(n, "message") + was + " cut off"
	}
	return prose.Count(n, "healthy message") + was + " delayed, but not harmed"
}

func because(cause lab.Cause, s lab.Settings) string {
	visibility := "the visibility timeout of " + lab.Visibility.Format(s[lab.Visibility])
	switch cause {
	case lab.ShortVisibility:
		return visibility + " is too short, and ran out before the invocation had ended"
	case lab.Throttling:
		return "the function was throttled, and the wait used up " + visibility
	case lab.BatchWait:
		return "waiting for the batch to fill and start used up " + visibility
	case lab.Fault:
		return "an injected fault struck the receive or the delete"
	case lab.FunctionTimeout:
		return "the invocation reached the function's timeout of " + lab.Timeout.Format(s[lab.Timeout])
	case lab.OwnFailure:
		return "each failed by chance until it had no receives left"
	case lab.PoisonInBatch:
		return "each shared a batch with a poison message, and without report-failures the whole batch fails"
	case lab.FailureInBatch:
		return "each shared a batch with a message that failed by chance, and without report-failures the whole batch fails"
	case lab.BehindPoison:
		return "each waited behind a poison message in its FIFO group"
	case lab.BehindFailure:
		return "each waited behind a message that kept failing in its FIFO group"
	}
	return "each waited in the queue until the retention period ran out"
}
