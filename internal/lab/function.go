package lab

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/runtime"
)

// function is the state of a simulation's Lambda function.
type function struct {
	admission runtime.Admission
	warm      int // idle execution environments
}

// invocation is one run of the handler.
type invocation struct {
	journal.Invocation
	batch    *eventsource.Batch
	id       string
	messages []journal.Message
	parts    []messageWork // one for each message
	culprit  int           // the job that made it return an error, if one did
}

// messageWork is what an invocation does with one of its messages.
type messageWork struct {
	index   int // of its job
	took    time.Duration
	failed  bool
	culprit int // if it failed, the job whose failure caused that
}

func (s *simulation) invoke(b *eventsource.Batch) {
	messages := b.Messages()
	if reason := s.admit(messages); reason != "" {
		s.counts.Throttles++
		s.record(journal.Event{Kind: journal.Throttled, Messages: messages, Detail: reason})
		s.machine.Throttled(s.now, b)
		return
	}
	s.counts.Invocations++
	in := &invocation{batch: b, id: strconv.Itoa(s.counts.Invocations), messages: messages}
	in.Timeout, in.InitDuration = s.settings.Time(Timeout), s.initialize(messages[0])
	s.record(in.event(journal.InvocationStarted))

	s.handle(in)
	s.blameStart(in)
	start := s.Latency + in.InitDuration
	if s.settings[Heartbeat] > 0 {
		s.after(start, func() { s.heartbeat(b, s.now.Add(in.Duration)) })
	}
	s.after(start+in.Duration, func() { s.end(in) })
}

func (in *invocation) event(kind journal.Kind) journal.Event {
	return journal.Event{Kind: kind, Actor: journal.Actor{RequestID: in.id}, Messages: in.messages, Invocation: &in.Invocation}
}

// admit takes a concurrency slot for a batch, or returns the reason for its throttle.
func (s *simulation) admit(messages []journal.Message) (reason string) {
	if s.admission.FaultThrottles(s.faults, messages) {
		return runtime.AccountLimitExceeded
	}
	if refusal, ok := errors.AsType[*awserr.Error](s.admission.Admit(handlerActor.Function)); ok {
		return refusal.Reason
	}
	return ""
}

// initialize takes an environment, and returns how long that needs to start.
func (s *simulation) initialize(first journal.Message) time.Duration {
	delay, wasWarm := runtime.ColdStartDelay(s.faults, first), s.warm > 0
	s.warm = max(0, s.warm-1)
	if wasWarm && delay == 0 {
		return 0
	}
	return s.ColdStart + delay
}

// handle is the handler, which takes the messages in turn. If it does not report
// failures, it returns an error at the first. If it does, it goes on, but on FIFO
// it fails the rest of that message's group untried, as AWS tells it to.
func (s *simulation) handle(in *invocation) {
	in.parts, in.Outcome = make([]messageWork, len(in.messages)), journal.Returned
	var work time.Duration
	failedGroups := map[string]int{} // the job that failed in each
	for i, m := range in.messages {
		p := &in.parts[i]
		p.index = s.indexes[m.ID]
		if in.Outcome != journal.Returned {
			p.failed, p.culprit = true, in.culprit
			continue
		}
		if p.culprit, p.failed = failedGroups[m.Group]; p.failed {
			continue
		}
		j, a := &s.jobs[p.index], &s.stats[p.index]
		a.attempts++
		p.took, p.failed, p.culprit = j.takes, j.fails(a.attempts, s.FailureRate), p.index
		if s.PerBatch && i > 0 {
			p.took = 0
		}
		work += p.took
		if p.failed && s.settings[ReportFailures] == 0 {
			in.Outcome, in.culprit = journal.Errored, p.index
		} else if p.failed && s.Groups > 0 {
			failedGroups[m.Group] = p.index
		}
	}
	var timedOut bool
	if in.Duration, timedOut = runtime.Cutoff(work, in.Timeout); timedOut {
		in.Outcome = journal.TimedOut
	}
}

// heartbeat hides a batch for another visibility timeout, and repeats that until a time.
func (s *simulation) heartbeat(b *eventsource.Batch, until time.Time) {
	for i := range b.Records {
		// It fails if the message has gone or, on FIFO, come back. The handler keeps working.
		_ = s.queue.ChangeVisibility(s.asHandler, queue.VisibilityChange{
			ReceiptHandle: b.Records[i].ReceiptHandle, Timeout: s.settings.Time(Visibility),
		})
	}
	if interval := s.settings.Time(Heartbeat); s.now.Add(interval).Before(until) {
		s.after(interval, func() { s.heartbeat(b, until) })
	}
}

func (s *simulation) end(in *invocation) {
	s.admission.Release(handlerActor.Function)
	if in.Outcome != journal.TimedOut { // a timeout destroys the environment
		s.warm++
	}
	s.countInvocation(in)
	s.blameEnd(in)
	s.record(in.event(journal.InvocationEnded))
	s.machine.Invoked(s.now, in.batch, eventsource.Result{RequestID: in.id, Payload: in.reply(), Failed: in.Outcome != journal.Returned})
}

// reply lists the messages that failed, if the handler returned and any did.
func (in *invocation) reply() []byte {
	var entries []string
	for i, p := range in.parts {
		if p.failed && in.Outcome == journal.Returned {
			entries = append(entries, `{"itemIdentifier":"`+in.messages[i].ID+`"}`)
		}
	}
	if entries == nil {
		return nil
	}
	return []byte(`{"batchItemFailures":[` + strings.Join(entries, ",") + `]}`)
}
