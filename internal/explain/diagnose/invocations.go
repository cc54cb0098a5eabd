package diagnose

import (
	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/base/prose"
)

func (check *consumerCheck) badBatchResponse() {
	if c := check.seen; c.badResponses > 0 {
		check.harm(Finding{
			Code: finding.BadBatchResponse, Messages: c.malformed.examples(),
			Summary:  sentence("%s failed a whole batch by being malformed: %s.", prose.Count(c.badResponses, "response"), c.badResponse),
			Evidence: []Number{count("batches", c.badResponses), count("dead_lettered", check.dead[malformed].messages)},
			Fix:      Fix{Text: "Reply " + responseShape + ", with each failed record's MessageId and nothing else in the list."},
		})
	}
}

// reportFailuresNeeded reports a mapping for which sluice has assumed ReportBatchItemFailures.
func (check *consumerCheck) reportFailuresNeeded() {
	if c := check.seen; c.partialFailures > 0 && check.m.ReportFailures == eventsource.ReportIfPresent {
		check.report.add(check.subjectID, Finding{
			Code: finding.ReportFailuresNeeded, Severity: finding.Advice, Messages: c.listed.examples(), Evidence: []Number{count("batches", c.partialFailures)},
			Summary: "The messages that the handler listed as failed were kept only because sluice turned on ReportBatchItemFailures by itself.",
			Fix:     check.setReporting("The deployed mapping must have ReportBatchItemFailures, or Lambda deletes those messages."),
		})
	}
}

func (check *consumerCheck) functionTimeout() {
	c := check.seen
	if c.timeouts == 0 {
		return
	}
	f := Finding{
		Code: finding.FunctionTimeout, Messages: c.timedOut.examples(), Fix: check.raiseTimeout(2 * (c.timedOutAt + c.overrun)),
		Summary: sentence("%s of %s timed out at %v.", prose.Number(c.timeouts), prose.Count(c.durations.count, "invocation"), c.timedOutAt),
		Evidence: []Number{
			count("timeouts", c.timeouts), count("invocations", c.durations.count), span("function_timeout", c.timedOutAt),
			span("p50_duration", c.durations.summary().P50),
		},
	}
	if c.overrun > 0 {
		f.Evidence = append(f.Evidence, span("longest_overrun", c.overrun))
	}
	if check.mapping != "" {
		f.Evidence = append(f.Evidence, count("largest_batch", c.largestBatch), count("dead_lettered", check.dead[timedOut].messages))
	}
	if c.largestBatch > 1 {
		f.Fix.Text += " Or lower the batch size: the timeout is for the whole batch, and all of it is retried."
	}
	if c.timeoutsAfterSkip == c.timeouts {
		addSkewWarning(&f, c.unseenOffset)
	}
	check.harm(f)
}

func (check *consumerCheck) neverStarted() {
	c, dead := check.seen, check.dead[neverStarted]
	switch {
	case c.initFailures > 0:
		check.harm(Finding{
			Code: finding.InitFailed, Messages: dead.examples(), Detail: quoted("Last error", c.initError),
			Summary:  sentence("The function failed to start for %s, so its handler never ran.", prose.Count(c.initFailures, "invocation")),
			Evidence: []Number{count("init_failures", c.initFailures), count("dead_lettered", dead.messages)},
			Fix:      Fix{Text: "Fix the code that runs when the function starts, such as an import that fails or a variable that is not set. The function's log says more."},
		})
	case c.refusedBatches > c.loops && check.report.functions[check.function] == nil && check.report.mappings[check.mapping] != nil:
		check.harm(Finding{
			Code: finding.FunctionMissing, Messages: dead.examples(),
			Summary:  "The mapping's function does not exist, but the mapping keeps receiving, and each receive counts.",
			Evidence: []Number{count("batches", c.refusedBatches), count("dead_lettered", dead.messages)},
			Fix: Fix{
				Text: "Create the function again, or disable the mapping.", Setting: "Enabled", Value: "false",
				Command: check.updateMapping("--no-enabled"),
			},
		})
	}
}

func (check *consumerCheck) recursiveLoop() {
	if c := check.seen; c.loops > 0 {
		check.harm(Finding{
			Code: finding.RecursiveLoop, Messages: c.looped.examples(),
			Summary:  sentence("The function keeps causing its own invocation, and Lambda stopped the loop after %s.", prose.Count(c.loopDepth, "round")),
			Evidence: []Number{count("depth", c.loopDepth), count("invocations_stopped", c.loops)},
			Fix: Fix{Text: "Send the output to another queue. To retry a message, fail it rather than send it again. " +
				"If the loop is intended and ends by itself, set the function's RecursiveLoop to Allow."},
		})
	}
}
