package sluicetest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/explain/trace"
	"github.com/sluice/sluice/sluicetest/internal/awsenv"
)

// WantFate fails the test and prints the message's timeline, unless its fate is want.
func (s *Server) WantFate(id string, want Fate) {
	s.t.Helper()
	if got := s.Message(id).Fate; got != want {
		s.t.Errorf("the message's fate is %s, want %s\n%s", got, want, s.timelineOnce(id))
	}
}

// WantDeliveries fails the test and prints the message's timeline, unless it has been
// delivered to a handler exactly want times.
func (s *Server) WantDeliveries(id string, want int) {
	s.t.Helper()
	if got := s.Message(id).Deliveries; got != want {
		s.t.Errorf("the message's deliveries are %d, want %d\n%s", got, want, s.timelineOnce(id))
	}
}

// Timeline returns everything that has happened to a message, as sluice trace prints it.
func (s *Server) Timeline(id string) string {
	s.t.Helper()
	return s.timeline(s.Message(id).ID)
}

func (s *Server) timeline(id string) string {
	story, ok := trace.Of(id, s.record.journal.Load().Mentioning(id))
	if !ok {
		return "The journal is full, and no longer has the timeline of " + id + ".\n"
	}
	var text strings.Builder
	_ = story.WriteText(&text, false) // writing to memory cannot fail
	return text.String()
}

const (
	timelinesShown = 3  // by a failed test whose assertions name no message
	linesShown     = 30 // at each end of a long timeline
)

// timelineOnce returns a shortened timeline, or "" if an earlier failure has printed it.
func (s *Server) timelineOnce(id string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.explained[id] {
		return ""
	}
	s.explained[id] = true
	lines := slices.Collect(strings.Lines(s.timeline(id)))
	if hidden := len(lines) - 2*linesShown; hidden > 1 {
		lines = slices.Replace(lines, linesShown, linesShown+hidden, fmt.Sprintf("    (%d more lines are in Server.Timeline)\n", hidden))
	}
	return "\n" + strings.Join(lines, "")
}

// timelines returns the timelines of the first few messages that did not succeed on
// their first delivery. It returns "" if an assertion has already printed one.
func (s *Server) timelines() (text string) {
	s.mu.Lock()
	printed := len(s.explained) > 0
	s.mu.Unlock()
	if printed {
		return ""
	}
	suspects := slices.DeleteFunc(s.record.sent(), func(m sent) bool {
		life, _ := s.record.tally.Life(m.id)
		return life.Fate() == Succeeded && life.Deliveries <= 1 || life.Fate() == Unfinished && life.Deliveries == 0
	})
	for _, m := range suspects[:min(len(suspects), timelinesShown)] {
		text += s.timelineOnce(m.id)
	}
	if more := len(suspects) - timelinesShown; more > 0 {
		text += fmt.Sprintf("\n(and %d more that did not succeed at once)\n", more)
	}
	return text
}

func (s *Server) replayHint() string {
	if len(s.faults.Rates) == 0 {
		return ""
	}
	return fmt.Sprintf("\nFor the same faults again, run the test with %s=%d\n", seedVariable, s.faults.Seed)
}

// skipHint warns that skipped time may have caused a failure, if a handler ran after
// a skip that its time.Now did not show.
func (s *Server) skipHint() string {
	for _, r := range slices.Backward(s.record.invocations()) {
		started := r.started.Invocation
		if !started.OnWallClock || started.Offset <= 0 {
			continue
		}
		advice := "Give it s.Sluice.Clock().Now as its clock, or leave out RealTime."
		if s.processes.has(r.started.Function) {
			advice = "Give its Go package as Process.Path, so that it is built to follow the server's clock."
		}
		return fmt.Sprintf("\nThe function %s ran after %v had been skipped, which its time.Now does not show under Options.RealTime.\n"+
			"If a handler compares times, as with a lease, a circuit breaker or SentTimestamp, that may be the cause.\n%s\n",
			r.started.Function, started.Offset.Round(100*time.Millisecond), advice)
	}
	return ""
}

// guardHint explains the error of a handler whose AWS call the guard has stopped.
func (s *Server) guardHint() string {
	for _, r := range s.record.invocations() {
		if strings.Contains(r.ended.ErrorMessage, awsenv.RefusingAddress+":") {
			return fmt.Sprintf("\nThe function %s called AWS with the SDK's default configuration, which sluicetest points at %s.\n"+
				"Build its client from s.AWSConfig(), or set AWS_ENDPOINT_URL to an emulator on loopback.\n",
				r.started.Function, awsenv.RefusingAddress)
		}
	}
	return ""
}

// explain logs the totals, panics, timelines and findings of a test that has failed.
func (s *Server) explain() {
	n := s.Totals()
	if n.Sent == 0 && !s.started.Load() {
		return
	}
	var text strings.Builder
	fmt.Fprintf(&text, "sluicetest: %d sent: %d succeeded, %d dead-lettered, %d filtered, %d lost, %d unfinished\n",
		n.Sent, n.Succeeded, n.DeadLettered, n.Filtered, n.Lost, n.Unfinished)
	if n.Unfinished > 0 && !s.started.Load() {
		text.WriteString("Nothing has been delivered, since the test called neither Drain nor Advance.\n")
	}
	for _, declared := range s.allDeclared() {
		if f, err := s.Sluice.Functions().Get(declared.Name); err == nil && f.Code.IsZero() {
			fmt.Fprintf(&text, "The function %s has no handler; Handle gives it one.\n", declared.LogicalID)
		}
	}
	for _, r := range s.record.invocations() {
		if stack := r.stack(); stack != "" {
			fmt.Fprintf(&text, "\nThe function %s panicked: %s\n%s", r.started.Function, r.ended.ErrorMessage, stack)
			break
		}
	}
	text.WriteString(s.timelines())
	text.WriteString(s.processes.logText())
	if harms := slices.DeleteFunc(s.Findings(), func(f finding.Finding) bool { return f.Severity != finding.Harm }); len(harms) > 0 {
		text.WriteString("\n")
		_ = diagnose.WriteText(&text, harms, false) // writing to memory cannot fail
	}
	// After a Fatal, t.Log would prefix this with a line number from the Go runtime.
	fmt.Fprint(s.t.Output(), text.String(), s.guardHint(), s.skipHint(), s.replayHint())
}
