package trace

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/journal"
)

// Call is a request that a run's handler made.
type Call struct {
	At time.Time `json:"at"`
	journal.Call
	// Repeat is set if another run of the message had made the call. RepeatOf is
	// the position, from 1, of that run's receive in the story.
	Repeat   Repeat `json:"repeat,omitempty"`
	RepeatOf int    `json:"repeat_of,omitempty"`
	// Used and Result are the call in words. Used may hold a user's text.
	Used   string `json:"used"`
	Result string `json:"result"`
	Tone   Tone   `json:"tone,omitempty"`
}

func describeCalls(calls []Call) {
	for i := range calls {
		c := &calls[i]
		c.Used, c.Result, c.Tone = describeAccesses(&c.Call), describeResult(&c.Call), toneOf(&c.Call)
	}
}

const (
	// runsWithCalls is how many of a story's runs, from its last, have their calls looked up.
	runsWithCalls = 50
	// callSteps is how many of a run's calls get a step. After those, the same number of
	// failures and repeated writes get one.
	callSteps = 20
	allCalls  = math.MaxInt
)

// callsFunc returns the calls of the invocation that started with an event.
type callsFunc func(started *journal.Event) iter.Seq[journal.Event]

// callsDuring returns the calls of a history's runs, each as a mention of its run's message.
func callsDuring(history []mention, callsOf callsFunc) (calls []mention) {
	runs := 0
	for _, m := range slices.Backward(history) {
		if m.Kind != journal.InvocationStarted {
			continue
		}
		for e := range callsOf(m.Event) {
			calls = append(calls, mention{new(e), m.message})
		}
		if runs++; runs == runsWithCalls {
			break
		}
	}
	return calls
}

// stepCount says how many of a run's calls have a step, and how many were too many for that.
type stepCount struct{ shown, hidden int }

// call adds a call to its run, and gives it a step unless there are many.
func (t *storyBuilder) call(m mention) {
	n := t.receives[keyOf(m)]
	r := &t.Receives[n-1]
	run := r.Run
	if run.RequestID != m.RequestID { // a fault has run this receive twice
		return
	}
	call := Call{At: m.Time, Call: *m.Call}
	if t.runs > 1 {
		call.Repeat, call.RepeatOf = t.repeatedCalls.Add(Caller{Run: n, BatchSize: run.BatchSize, Queue: r.ARN}, m.Call)
	}
	run.Calls = append(run.Calls, call)
	count := t.callSteps[run]
	switch {
	case isHeartbeatOrDelete(m.Call, r.ARN):
	case count.shown < callSteps || count.shown < 2*callSteps && call.standsOut():
		step := t.describeCall(&call)
		step.Time, step.Kind, step.Receive = m.Time, m.Kind, n
		t.Steps = append(t.Steps, step)
		count.shown++
	default:
		count.hidden++
	}
	t.callSteps[run] = count
}

// isHeartbeatOrDelete reports whether a call is a heartbeat or a delete on a queue. The queue's own
// events already show those.
func isHeartbeatOrDelete(c *journal.Call, queueARN string) bool {
	return !c.Failed() && !c.Late && len(c.Accesses) == 1 && c.Accesses[0].Resource == queueARN &&
		(strings.HasPrefix(c.Action, "ChangeMessageVisibility") || strings.HasPrefix(c.Action, "DeleteMessage"))
}

// countOtherCalls adds, at the end of a run, one step for the calls that have none of their own.
func (t *storyBuilder) countOtherCalls(m mention, run *Run, receive int) {
	hidden := t.callSteps[run].hidden
	others := hidden + run.CallsOmitted
	if others == 0 {
		return
	}
	text := "made " + prose.Count(others, "more call")
	switch {
	case run.CallsOmitted == 0:
		text += ", which --json lists"
	case hidden > 0:
		text += ", of which --json lists " + prose.Number(hidden)
	}
	t.Steps = append(t.Steps, Step{Time: m.Time, Kind: journal.CallMade, Receive: receive, Text: text})
}

func (c *Call) standsOut() bool { return c.Failed() || c.Repeat.IsWrite() }

var repeatWords = map[Repeat]string{
	CalledAgain:         "as in #%d",
	MayHaveWrittenAgain: "as in #%d, perhaps for another message of the batch",
	WroteAgain:          "REPEATS the write of #%d",
}

func (t *storyBuilder) describeCall(c *Call) Step {
	step := Step{Text: "called " + DescribeCall(&c.Call), Tone: toneOf(&c.Call), Repeat: c.Repeat}
	if c.Repeat != "" {
		step.Text += "; " + fmt.Sprintf(repeatWords[c.Repeat], t.Receives[c.RepeatOf-1].Count)
	}
	if c.Repeat.IsWrite() {
		step.Tone = Warning
	}
	return step
}

func toneOf(c *journal.Call) Tone {
	switch {
	case c.Route == journal.Refused:
		return Bad
	case c.Failed() || c.Late:
		return Warning
	}
	return ""
}

// DescribeCall says what a call used and how it ended, as in
// `dynamodb GetItem orders {"id":"7"}: ok in 2ms`. It may hold a user's text.
func DescribeCall(c *journal.Call) string {
	return strings.TrimSpace(c.Service+" "+c.Action+" "+describeAccesses(c)) + ": " + describeResult(c)
}

func describeResult(c *journal.Call) string {
	outcome := "ok"
	if c.Status >= 400 {
		outcome = cmp.Or(c.Error, "status "+strconv.Itoa(c.Status))
	}
	switch {
	case c.Route == journal.Refused:
		outcome = "refused by sluice (" + outcome + ")"
	case c.ReplyLost:
		outcome = "its reply was lost"
	default:
		outcome += " in " + prose.Elapsed(c.Duration)
	}
	if c.Route != journal.BuiltIn && c.Route != journal.Refused {
		outcome += ", " + string(c.Route)
	}
	if c.Late {
		outcome += ", after the invocation had ended"
	}
	return outcome
}

func describeAccesses(c *journal.Call) string {
	const shown = 3
	var used []string
	for _, a := range c.Accesses[:min(len(c.Accesses), shown)] {
		used = append(used, describeAccess(a))
	}
	if others := len(c.Accesses) - shown; others > 0 {
		used = append(used, prose.Count(others, "other resource"))
	}
	return strings.Join(used, ", ")
}

func describeAccess(a journal.Access) string {
	const keyWidth = 80
	var words []string
	if a.Resource != "*" {
		words = append(words, arn.Short(a.Resource))
	}
	if len(a.Keys) > 0 {
		words = append(words, plain.Line(a.Keys[0], keyWidth))
	}
	if len(a.Keys) > 1 {
		words = append(words, fmt.Sprintf("and %d more", len(a.Keys)-1))
	}
	return strings.Join(words, " ")
}

// keepCalls keeps the first n calls and up to n more that stand out, and counts the others as omitted.
func (r *Run) keepCalls(n int) {
	if len(r.Calls) <= n {
		return
	}
	kept := slices.Clone(r.Calls[:n])
	for i := n; i < len(r.Calls) && len(kept) < 2*n; i++ {
		if r.Calls[i].standsOut() {
			kept = append(kept, r.Calls[i])
		}
	}
	r.Calls, r.CallsOmitted = kept, r.CallsOmitted+len(r.Calls)-len(kept)
}
