package trace

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/journal"
)

// storyBuilder builds a story from its mentions, in the order of their recording.
type storyBuilder struct {
	Story
	tally         journal.Tally // so that fates and duplicates mean what they do in a run's report
	id            string        // the message's current id
	queue         string        // the ARN of its current queue, or "" once it is gone
	receives      map[receiveKey]int
	ended         map[receiveKey]*journal.Invocation
	skew          journal.Skew // the latest that a step has reported
	callSteps     map[*Run]stepCount
	runs          int // in the whole history
	repeatedCalls RepeatedCalls
	// beforeRestart is how many of Receives came before the latest restart.
	beforeRestart int
}

// receiveKey identifies one receive of a message.
type receiveKey struct {
	id    string
	count int
}

func keyOf(m mention) receiveKey { return receiveKey{m.message.ID, m.message.ReceiveCount} }

func buildStory(history []mention) Story {
	first := history[0]
	// A redrive is recorded after the send that it makes.
	if i := slices.IndexFunc(history, func(m mention) bool { return m.Kind == journal.Redriven }); i > 0 && history[i].message.NewID == first.message.ID {
		first = history[i]
	}
	t := storyBuilder{receives: map[receiveKey]int{}, ended: map[receiveKey]*journal.Invocation{}, Story: Story{
		ID: first.message.ID, Queue: arn.Name(first.Queue), ARN: first.Queue, Group: first.message.Group,
		Body: first.message.Body, Size: first.message.Size, Partial: first.Kind != journal.Sent && first.Kind != journal.DeliveryDenied,
		Receives: []Receive{}, Steps: make([]Step, 0, len(history)),
	}}
	if first.Kind == journal.Unmatched { // it never reached a queue
		t.Queue, t.ARN, t.Partial, t.Fate = arn.Name(first.Target), first.Target, false, journal.FateFiltered
		t.Steps = append(t.Steps, Step{Time: first.Time, Kind: first.Kind, Text: "matched no subscription of " + t.Queue + ", so no queue got it"})
		return t.Story
	}
	t.callSteps = map[*Run]stepCount{}
	for _, m := range history {
		if m.Kind == journal.InvocationStarted {
			t.runs++
		}
	}
	t.begin(first.message.ID, first.Queue)
	for _, m := range history {
		t.take(m)
	}
	counted, _ := t.tally.Life(t.id)
	totals := t.tally.Totals()
	t.Fate, t.Deliveries, t.Duplicates = counted.Fate(), totals.Deliveries, totals.Duplicates
	// An expiry is recorded when the queue notices it, so it may follow events with later times.
	slices.SortStableFunc(t.Steps, func(a, b Step) int { return a.Time.Compare(b.Time) })
	return t.Story
}

func (t *storyBuilder) begin(id, queueARN string) {
	t.id, t.queue = id, queueARN
	t.tally.Observe(journal.Event{Kind: journal.Sent, Queue: queueARN, Messages: []journal.Message{{ID: id}}})
}

func (t *storyBuilder) take(m mention) {
	switch {
	case m.Kind == journal.Restarted:
		t.restart(m)
		return
	case m.Call != nil:
		t.call(m)
		return
	case m.Kind == journal.DeliveryDenied:
		// The copy in a subscription's dead-letter queue has a story of its own.
		end := journal.Event{Kind: journal.Discarded, Messages: []journal.Message{*m.message}}
		if m.message.NewID != "" {
			end.Kind = journal.DeadLettered
		}
		t.tally.Observe(end)
	case m.Kind == journal.Purged && m.Queue != t.queue:
		return
	case m.Kind == journal.Purged:
		m.message = &journal.Message{ID: t.id}
		t.tally.Observe(journal.Event{Kind: journal.RetentionExpired, Messages: []journal.Message{*m.message}})
	case m.Kind == journal.Sent && m.message.ID != t.ID:
		t.Body, t.Size = m.message.Body, m.message.Size
		return // the redrive's step covers this send
	case m.Kind == journal.Deleted && m.Mapping != "" && t.receives[keyOf(m)] == 0:
		// The response is no longer in the journal, but a mapping deletes only what it counts as a success.
		t.tally.Observe(journal.Event{Kind: journal.BatchAnswered, Queue: m.Queue, Messages: []journal.Message{*m.message}})
		fallthrough
	case m.Kind != journal.Sent:
		alone := *m.Event
		alone.Messages = []journal.Message{*m.message}
		t.tally.Observe(alone)
	}
	t.move(m)
	n := t.receiveOf(m)
	var r *Receive
	if n > 0 {
		r = &t.Receives[n-1]
		t.record(m, r)
	}
	if m.Kind == journal.InvocationEnded {
		t.countOtherCalls(m, r.Run, n)
	}
	if step := describe(m, r); step.Text != "" {
		step.Time, step.Kind, step.Receive = m.Time, m.Kind, n
		t.Steps = append(t.Steps, step)
	}
	if run := t.ended[keyOf(m)]; run != nil && m.Kind == journal.BatchAnswered && m.message.Failed {
		if skew := run.Skew(); skew != journal.NoSkew && skew != t.skew {
			t.skew = skew
			t.Steps = append(t.Steps, Step{Time: m.Time, Kind: journal.Skipped, Receive: n, Tone: Warning, Text: DescribeSkew(skew, run.Offset)})
		}
	}
}

// restart ends the runs that a stopped sluice left with no recorded end.
func (t *storyBuilder) restart(m mention) {
	t.tally.Observe(*m.Event)
	for i := t.beforeRestart; i < len(t.Receives); i++ {
		run := t.Receives[i].Run
		if run == nil || !run.End.IsZero() {
			continue
		}
		run.End, run.Outcome = slices.MaxFunc([]time.Time{run.Start, m.Time}, time.Time.Compare), journal.Interrupted
		t.Steps = append(t.Steps, Step{
			Time: run.End, Kind: m.Kind, Receive: i + 1, Tone: Warning,
			Text: "cut off: sluice was killed some time after this, before the run ended",
		})
	}
	t.beforeRestart = len(t.Receives)
}

func (t *storyBuilder) move(m mention) {
	switch m.Kind {
	case journal.DeadLettered:
		t.queue, t.MovedTo = m.Target, append(t.MovedTo, m.Target)
	case journal.Redriven:
		t.NewIDs, t.MovedTo = append(t.NewIDs, m.message.NewID), append(t.MovedTo, m.Target)
		t.begin(m.message.NewID, m.Target)
	case journal.Deleted, journal.Discarded, journal.RetentionExpired, journal.Purged, journal.Damaged, journal.DeliveryDenied:
		t.queue = ""
	}
}

// receiveOf returns the position of a mention's receive, or 0. If the journal
// has dropped that receive, it is rebuilt from the mention.
func (t *storyBuilder) receiveOf(m mention) int {
	switch m.Kind {
	case journal.Sent, journal.Deduplicated, journal.DeadLettered, journal.Redriven,
		journal.Discarded, journal.RetentionExpired, journal.Purged, journal.GivenUp, journal.Damaged, journal.DeliveryDenied:
		return 0
	}
	h := keyOf(m)
	if t.receives[h] == 0 {
		t.Receives = append(t.Receives, Receive{Queue: arn.Name(m.Queue), ARN: m.Queue, Count: h.count, At: m.Time})
		t.receives[h] = len(t.Receives)
	}
	return t.receives[h]
}

func (t *storyBuilder) record(m mention, r *Receive) {
	switch m.Kind {
	case journal.Received:
		r.VisibleAt = m.message.VisibleAt
	case journal.VisibilityChanged:
		r.VisibleAt, r.Heartbeats = m.message.VisibleAt, append(r.Heartbeats, m.Time)
	case journal.VisibilityExpired:
		r.VisibleAt, r.Expired = m.Time, true
	case journal.Throttled:
		r.Throttles = append(r.Throttles, m.Time)
	case journal.Deleted:
		r.DeletedAt = m.Time
	case journal.InvocationStarted:
		r.Run = t.start(m)
	case journal.InvocationEnded:
		if r.Run == nil {
			r.Run = runOf(m)
			r.Run.Start = m.Time.Add(-m.Invocation.Duration - m.Invocation.InitDuration)
		}
		run := m.Invocation
		r.Run.End, r.Run.Outcome, r.Run.Log, r.Run.CallsOmitted = m.Time, run.Outcome, run.Log, m.Count
		r.Run.Duration, r.Run.InitDuration = HandlerTime(run).Seconds(), run.InitDuration.Seconds()
		r.Run.Error = cmp.Or(run.ErrorMessage, run.ErrorType)
		t.ended[keyOf(m)] = run
	case journal.BatchAnswered:
		if r.Run != nil {
			r.Run.Verdict, r.Run.Failed = m.Reason, m.message.Failed
		}
	}
}

func (t *storyBuilder) start(m mention) *Run {
	run := runOf(m)
	duplicates := t.tally.Totals().Duplicates
	run.Duplicate, t.Duplicates = duplicates > t.Duplicates, duplicates
	if !run.Duplicate {
		return run
	}
	// Only the latest are looked at, so that a message with very many receives costs linear time.
	for _, r := range t.Receives[max(t.beforeRestart, len(t.Receives)-MaxMates):] {
		if r.Run != nil && r.Run.Verdict == "" {
			run.Overlaps = append(run.Overlaps, r.Count)
		}
	}
	return run
}

// HandlerTime returns how long an invocation ran, without its cold start. For one that
// timed out it is the timeout, and leaves out the moment that it took to stop it.
func HandlerTime(run *journal.Invocation) time.Duration {
	if run.Outcome == journal.TimedOut {
		return run.Timeout
	}
	return run.Duration
}

func runOf(m mention) *Run {
	run := &Run{Function: m.Function, RequestID: m.RequestID, Start: m.Time, BatchSize: len(m.Messages)}
	for i := 0; i < len(m.Messages) && len(run.Mates) < MaxMates; i++ {
		if mate := &m.Messages[i]; mate != m.message {
			run.Mates = append(run.Mates, mate.ID)
		}
	}
	return run
}
