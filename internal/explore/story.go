package explore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/journal"
)

// step is one thing that happened in a run.
type step struct {
	kind     stepKind
	delivery *delivery
	call     *call  // if it called
	when     string // if it died
}

type stepKind int

const (
	started stepKind = iota
	called
	died
	answered
	copied
)

// maxQuoted is how much of a body, a key or an error a step shows.
const maxQuoted = 70

// Step is one sentence of a story. Its JSON is its text.
type Step struct {
	label, text string
	// delivery counts the deliveries of the story from 1. It is 0 for a step that is about none of them.
	delivery int
	mark     mark
}

// mark says how a page draws a step.
type mark string

const (
	markStart   mark = "start"
	markRead    mark = "read"
	markWrite   mark = "write"
	markRepeat  mark = "repeat" // a write that has taken effect before
	markRefusal mark = "refusal"
	markFault   mark = "fault"
	markCrash   mark = "crash"
	markSuccess mark = "success"
	markFailure mark = "failure"
	markAside   mark = "aside"
)

func (s Step) String() string { return s.label + s.text }

// MarshalText returns the text of the step.
func (s Step) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// story tells the run as steps. It leaves out the deliveries that have no part in the disturbance.
func (t *Trial) story() (steps []Step) {
	told := t.involved()
	repeats := t.leaveOutRepeats(told)
	for _, d := range t.deliveries {
		if d.caller != nil {
			told[d] = told[d.origin()]
		}
	}
	last := -1
	for i, s := range t.steps {
		if told[s.delivery] {
			last = i
		}
	}
	var previous *delivery
	others, numbers, written := 0, map[*delivery]int{}, map[string]bool{}
	aside := func(text string) { steps = append(steps, Step{text: text, mark: markAside}) }
	for _, s := range t.steps[:last+1] {
		if !told[s.delivery] {
			if _, repeat := told[s.delivery]; !repeat && s.kind == started {
				others += max(1, len(s.delivery.messages()))
			}
			continue
		}
		if others > 0 {
			aside(prose.Count(others, "other message") + prose.Agree(others, " is", " are") + " handled.")
			others = 0
		}
		numbers[s.delivery] = cmp.Or(numbers[s.delivery], len(numbers)+1)
		steps = append(steps, Step{s.delivery.label(), s.describe(previous), numbers[s.delivery], s.mark(written)})
		if s.kind == started {
			previous = s.delivery
		} else if n := repeats[s.delivery]; n > 0 && s.kind == answered {
			m := s.delivery.messages()[0]
			aside(fmt.Sprintf("That happens %s, and the message is %s.", prose.Count(n, "more time"), m.describeFate(m.fate)))
		}
	}
	return steps
}

// leaveOutRepeats sets told to false for the last retries of a message that failed just as the one
// before them did. It returns how many followed each delivery that stands for them.
func (t *Trial) leaveOutRepeats(told map[*delivery]bool) map[*delivery]int {
	repeats := map[*delivery]int{}
	alike := func(a, b *delivery) bool {
		return told[a] && told[b] && !a.disturbed && !b.disturbed && len(a.messages()) == 1 && len(b.messages()) == 1 && a.err == b.err &&
			slices.EqualFunc(a.calls, b.calls, func(x, y *call) bool { return x.fingerprint == y.fingerprint && x.Error == y.Error })
	}
	for _, m := range t.byName {
		all := m.deliveries
		for i := len(all) - 1; m.fate != deleted && i > 0 && alike(all[i-1], all[i]); i-- {
			told[all[i]], repeats[all[i-1]] = false, len(all)-i
		}
	}
	return repeats
}

// maxBystanders is how many undisturbed deliveries a story tells in full.
const maxBystanders = 2

// involved returns the deliveries of the disturbed messages, and a few that came between
// them and touched the same data.
func (t *Trial) involved() map[*delivery]bool {
	told := map[*delivery]bool{}
	var calls []*call
	for _, d := range t.deliveries {
		if d.disturbed || len(t.schedule.moves) == 0 {
			told[d], calls = true, append(calls, d.calls...)
			for _, m := range d.messages() {
				for _, other := range m.deliveries {
					told[other] = true
				}
			}
		}
	}
	first := slices.IndexFunc(t.deliveries, func(d *delivery) bool { return told[d] })
	bystanders := 0
	for _, d := range t.deliveries[first+1:] {
		if !told[d] && bystanders < maxBystanders && t.schedule.find(t.deliveries[first].name, again).kind != "" && anyConflict(d.calls, calls) {
			told[d] = true
			bystanders++
		}
	}
	return told
}

// label tells the two deliveries of an overlap apart.
func (d *delivery) label() string {
	switch {
	case d.partner == nil:
		return ""
	case d.second:
		return "B: "
	}
	return "A: "
}

// mark is given the fingerprints of the writes that have taken effect so far, and adds to them.
func (s step) mark(written map[string]bool) mark {
	switch c := s.call; {
	case s.kind == started:
		return markStart
	case s.kind == died:
		return markCrash
	case s.kind == copied:
		return markAside
	case s.kind == answered && s.delivery.succeeded():
		return markSuccess
	case s.kind == answered:
		return markFailure
	case c.move == failCall:
		return markFault
	case c.Failed():
		return markRefusal
	case !c.Write:
		return markRead
	case written[c.fingerprint]:
		return markRepeat
	}
	written[s.call.fingerprint] = true
	if s.call.move == loseReply {
		return markFault
	}
	return markWrite
}

func (s step) describe(previous *delivery) string {
	d := s.delivery
	switch s.kind {
	case started:
		return d.describeStart(previous)
	case called:
		return s.call.describeOutcome()
	case died:
		return "The process dies " + s.when + "."
	case copied:
		if d.batch.event != nil {
			return "The event is sent a second time, as an asynchronous event may be."
		}
		return "SQS keeps a copy of the message, as a standard queue may."
	}
	switch {
	case d.err != "":
		return "The invocation fails: " + plain.Line(d.err, maxQuoted)
	case len(d.failed) > 0:
		failed := slices.DeleteFunc(slices.Clone(d.messages()), func(m *message) bool { return !d.failed[m] })
		if len(failed) < len(d.messages()) {
			return "The handler reports that " + nameAll(failed) + " failed, so the rest of the batch is deleted."
		}
		return "The handler reports that " + nameAll(failed) + " failed."
	}
	return "The handler succeeds."
}

func (d *delivery) describeStart(previous *delivery) string {
	var text string
	switch messages := d.messages(); {
	case len(messages) == 0:
		text = "the function " + d.function + " is invoked."
	case messages[0].isEvent && messages[0].deliveries[0] == d:
		text = fmt.Sprintf("an event is delivered to %s: %s", d.function, plain.Line(messages[0].gist(), maxQuoted))
	case messages[0].isEvent:
		text = "the event is delivered to " + d.function + " again."
	case messages[0].deliveries[0] != d:
		text = nameAll(messages) + prose.Agree(len(messages), " is", " are") + " delivered again."
	case len(messages) == 1:
		text = fmt.Sprintf("%v is delivered to %s: %s", messages[0], d.function, plain.Line(messages[0].gist(), maxQuoted))
	default:
		text = fmt.Sprintf("%s are delivered to %s in one batch.", nameAll(messages), d.function)
	}
	switch {
	case d.second:
		return "Meanwhile, " + text
	case previous != nil && d.at.Sub(previous.at) >= time.Second:
		return "After " + prose.Duration(d.at.Sub(previous.at).Round(time.Second)) + ", " + text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// gist returns a message's body without the envelope of SNS, S3 or EventBridge, whose start is the same in all of them.
func (m *message) gist() string {
	var envelope struct {
		TopicArn, Message string
		DetailType        string `json:"detail-type"`
		Detail            json.RawMessage
		Records           []struct {
			EventName string
			S3        struct{ Object struct{ Key string } }
		}
	}
	switch err := json.Unmarshal([]byte(m.body), &envelope); {
	case err != nil:
	case envelope.TopicArn != "":
		return cmp.Or(envelope.Message, m.body)
	case envelope.DetailType != "":
		return envelope.DetailType + " " + string(envelope.Detail)
	case len(envelope.Records) == 1 && envelope.Records[0].S3.Object.Key != "":
		return envelope.Records[0].EventName + " " + envelope.Records[0].S3.Object.Key
	}
	return m.body
}

func nameAll(messages []*message) string {
	if len(messages) == 1 {
		return messages[0].String()
	}
	var numbers []string
	for _, m := range messages {
		if m.number == 0 || len(messages) > 10 {
			return fmt.Sprintf("%d messages in %s", len(messages), m.queue)
		}
		numbers = append(numbers, fmt.Sprint(m.number))
	}
	return "messages " + strings.Join(numbers, ", ")
}

// describe names a call and what it is known to touch.
func (c *call) describe() string {
	switch {
	case c.isStep():
		return "the step " + plain.Line(c.Action, maxQuoted)
	case c.Route == journal.Stubbed:
		return c.Action + " " + c.Service + resourceOf(c.Call)
	}
	var targets []string
	for _, a := range c.Accesses {
		targets = append(targets, strings.TrimSpace(arn.Short(a.Resource)+" "+strings.Join(a.Keys, " ")))
	}
	return c.Action + " on " + cmp.Or(plain.Line(strings.Join(targets, ", "), maxQuoted), c.Service)
}

func (c *call) describeOutcome() string {
	if c.isStep() {
		return "It passes " + c.describe() + "."
	}
	text := "It calls " + c.describe()
	switch {
	case c.move == failCall:
		return text + ", which fails with no effect."
	case c.Failed():
		text += ", which answers " + cmp.Or(c.Error, fmt.Sprint(c.Status))
	case c.move != "" && c.Write:
		text += ", which takes effect"
	}
	if c.move == loseReply {
		text += ". The reply is lost"
	}
	return text + "."
}

// String says what the schedule does, as a clause that follows "when".
func (t *Trial) String() string {
	moves := t.schedule.moves
	if len(moves) == 0 {
		return "nothing is disturbed"
	}
	if len(moves) > 1 && !slices.ContainsFunc(moves, func(m move) bool { return m.kind != moves[0].kind || strings.Contains(m.at, ":") }) {
		return moves[0].describe(fmt.Sprintf("each of these %d messages", len(moves)))
	}
	var clauses []string
	for _, m := range moves {
		clauses = append(clauses, m.describe("this message"))
	}
	return strings.Join(clauses, ", and then ")
}

func (m move) describe(subject string) string {
	switch {
	case m.kind == overlap && m.other != m.message():
		return "two messages are handled at once"
	case m.kind.overlaps():
		return subject + " is delivered twice at once"
	case m.kind == again:
		return subject + " is delivered again after it has succeeded"
	case m.kind == dieAtEnd:
		return "the function dies after its work on " + subject
	case m.kind == failCall:
		return "a call fails"
	case m.kind == loseReply:
		return "the reply to a call is lost"
	}
	return "the function dies in the middle of its work"
}

// disturbedMessages lists the first few messages that the schedule disturbs.
func (t *Trial) disturbedMessages() (lines []string) {
	const listed = 5
	var messages []*message
	for _, d := range t.deliveries {
		for _, m := range d.messages() {
			if d.disturbed && !slices.Contains(messages, m) {
				messages = append(messages, m)
			}
		}
	}
	for _, m := range messages[:min(len(messages), listed)] {
		lines = append(lines, m.queue+"  "+plain.Line(m.gist(), prose.Width))
	}
	if len(messages) > listed {
		lines = append(lines, fmt.Sprintf("(and %d more)", len(messages)-listed))
	}
	return lines
}

// Subject returns the id of the first message that the schedule disturbs, or "".
func (t *Trial) Subject() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.schedule.moves) == 0 || t.byName[t.schedule.moves[0].message()] == nil {
		return ""
	}
	return t.byName[t.schedule.moves[0].message()].id
}

// Disturbed reports whether the schedule has a disturbance.
func (t *Trial) Disturbed() bool { return len(t.schedule.moves) > 0 }
