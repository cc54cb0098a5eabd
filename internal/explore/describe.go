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

func (s step) describe(previous *delivery, names prose.ShortNames) string {
	d := s.delivery
	switch s.kind {
	case started:
		return d.describeStart(previous, names.Of(d.function))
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

func (d *delivery) describeStart(previous *delivery, function string) string {
	var text string
	switch messages := d.messages(); {
	case len(messages) == 0:
		text = "the function " + function + " is invoked."
	case messages[0].isEvent && messages[0].deliveries[0] == d:
		text = fmt.Sprintf("an event is delivered to %s: %s", function, plain.Line(messages[0].gist(), maxQuoted))
	case messages[0].isEvent:
		text = "the event is delivered to " + function + " again."
	case messages[0].deliveries[0] != d:
		text = nameAll(messages) + prose.Agree(len(messages), " is", " are") + " delivered again."
	case len(messages) == 1:
		text = fmt.Sprintf("%v is delivered to %s: %s", messages[0], function, plain.Line(messages[0].gist(), maxQuoted))
	default:
		text = fmt.Sprintf("%s are delivered to %s in one batch.", nameAll(messages), function)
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
