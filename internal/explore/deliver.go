package explore

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/runtime"
)

// delivery is one batch or event on its way through a function, or a synchronous invocation.
type delivery struct {
	name, function string
	batch          *received // nil for a synchronous invocation
	caller         *delivery // of a synchronous invocation, if it is known
	at             time.Time
	requestID      string
	calls          []*call
	// canRepeat says that the queue could deliver its first message again while it runs, and
	// canOverlap that its function could run twice at once.
	canRepeat, canOverlap bool

	overlap         move      // the zero move if it runs alone
	partner         *delivery // the other one of an overlap
	second          bool      // it started while its partner ran
	held            bool
	inFlight        int  // calls
	parallel        bool // it has had several calls in flight
	disturbed       bool
	killed, ended   bool
	timedOutWaiting bool
	failed          map[*message]bool
	err             string // why its invocation failed, if it did
}

func (d *delivery) messages() []*message {
	if d.batch == nil {
		return nil
	}
	return d.batch.messages
}

// origin returns the delivery that a synchronous invocation is part of. Any other is its own.
func (d *delivery) origin() *delivery {
	if d.caller == nil {
		return d
	}
	return d.caller.origin()
}

func (d *delivery) succeeded() bool { return d.requestID != "" && d.err == "" && len(d.failed) == 0 }

// Drain delivers messages until nothing is left to wait for.
func (t *Trial) Drain(ctx context.Context) error { return t.RunUntil(ctx, time.Time{}) }

// RunUntil delivers messages until a time, or to the end of every retry if that is zero.
func (t *Trial) RunUntil(ctx context.Context, end time.Time) error {
	defer t.server.Queues().GiveUpAfter(cmp.Or(t.options.MaxDeliveries, sluice.DefaultMaxDeliveries))()
	if _, err := t.start(); err != nil {
		return err
	}
	mappings, clock := t.mappings(), t.server.Clock()
	for {
		if _, err := clock.Idle(ctx); err != nil {
			return err
		}
		if !end.IsZero() && clock.Now().After(end) {
			return nil
		}
		if err := t.receive(ctx, mappings); err != nil {
			return err
		}
		if batch := t.nextBatch(); batch != nil {
			t.deliver(t.begin(batch))
			t.running.Wait()
		} else if more, err := t.wait(ctx, mappings, end); !more {
			return err
		}
	}
}

// wait skips to the next time at which something can happen, and reports whether there is one.
func (t *Trial) wait(ctx context.Context, mappings []*mapping, end time.Time) (more bool, _ error) {
	var ready atomic.Bool
	for _, m := range mappings {
		defer m.queue.Watch(func() { ready.Store(true) })() // A queue sets its timer only for a watcher.
	}
	clock := t.server.Clock()
	next, err := clock.Idle(ctx)
	if err != nil || ready.Load() || t.hasDueEvents() {
		return err == nil, err
	}
	more = !next.IsZero() && (end.IsZero() || !next.After(end))
	if !more {
		next = end
	}
	if next.IsZero() {
		return false, nil
	}
	distance := max(0, next.Sub(clock.Now()))
	if t.options.RealTime {
		select {
		case <-time.After(distance):
		case <-ctx.Done():
		}
		return more, nil
	}
	t.mu.Lock()
	t.skipped = len(t.deliveries) > 0 && clock.IsReal()
	t.mu.Unlock()
	_, err = t.server.Advance(ctx, distance, sluice.SkipOptions{Force: true})
	return more && err == nil, err
}

// begin makes a delivery of a batch.
func (t *Trial) begin(batch *received) *delivery {
	function, _ := t.server.Functions().Get(batch.function()) // if it has gone, the invocation fails
	d := &delivery{batch: batch, at: t.server.Clock().Now(), failed: map[*message]bool{}}
	d.function, _ = arn.SplitFunction(batch.function())
	d.canOverlap = function.ReservedConcurrency == nil || *function.ReservedConcurrency > 1
	d.canRepeat = d.canOverlap
	if batch.from != nil {
		settings := batch.from.queue.Settings()
		limit := settings.Redrive.MaxReceiveCount
		// A FIFO queue delivers a message that is being handled only if its visibility runs out.
		d.canRepeat = d.canOverlap && (limit == 0 || batch.records[0].ReceiveCount < limit) &&
			(!settings.FIFO || settings.VisibilityTimeout < function.Timeout)
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	t.onWallClock = t.onWallClock || t.server.Clock().IsReal() && !function.FollowsClock()
	d.name = t.unique(batch.messages[0].name)
	d.overlap = t.schedule.find(d.name, overlap, together)
	for _, m := range batch.messages {
		m.deliveries = append(m.deliveries, d)
	}
	t.deliveries = append(t.deliveries, d)
	return d
}

// beginDirect makes a delivery of a synchronous invocation. The caller holds t.mu.
func (t *Trial) beginDirect(e journal.Event) {
	d := &delivery{function: e.Function, at: e.Time, requestID: e.RequestID}
	for _, s := range slices.Backward(t.steps) {
		if s.kind == called && s.call.Service == "lambda" && s.delivery.inFlight > 0 && s.delivery.function != d.function {
			d.caller = s.delivery
			break
		}
	}
	d.name = t.unique("i" + t.fingerprint(e.Function, string(e.Invocation.Payload)))
	t.deliveries, t.byRequestID[e.RequestID] = append(t.deliveries, d), d
	t.steps = append(t.steps, step{kind: started, delivery: d})
}

// deliver runs a delivery to its end, and then lets the other one of its overlap go on.
func (t *Trial) deliver(d *delivery) {
	if d.batch.event != nil {
		t.deliverEvent(d)
	} else {
		t.deliverBatch(d)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	d.ended = true
	if d.partner != nil {
		d.partner.held = false
	}
	t.changed.Broadcast()
}

// deliverBatch does what a mapping would do with a batch.
func (t *Trial) deliverBatch(d *delivery) {
	from := d.batch.from
	machine, _ := eventsource.NewMachine(from.Config) // the server has accepted these settings
	machine.Received(d.at, eventsource.Records(d.batch.records, &from.Config))
	now := d.at.Add(from.BatchWindow)
	machine.Tick(now)
	for actions := machine.Actions(); len(actions) > 0; actions = append(actions[1:], machine.Actions()...) {
		switch a := actions[0].(type) {
		case eventsource.Invoke:
			machine.Invoked(now, a.Batch, t.invoke(d, a.Batch))
		case eventsource.Note:
			e := a.Event
			e.Time, e.Queue, e.Function, e.Mapping = t.server.Clock().Now(), from.Queue, from.FunctionName, from.UUID
			t.server.Journal().Record(e)
			t.noteAnswer(d, e)
		case eventsource.Delete:
			if !t.comesAgain(d) {
				actor := journal.Actor{Function: from.FunctionName, Mapping: from.UUID, RequestID: a.RequestID}
				_ = from.queue.DeleteAll(journal.WithActor(context.Background(), actor), a.ReceiptHandles) // its messages then come back
			}
			machine.Deleted(now, a)
		}
	}
}

func (t *Trial) invoke(d *delivery, b *eventsource.Batch) runtime.Result {
	from := d.batch.from
	invocation, err := t.server.Functions().Start(b.Request(from.Function, from.Queue, from.UUID))
	if err == nil {
		return t.await(d, invocation)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	d.err, t.steps = err.Error(), append(t.steps, step{kind: started, delivery: d})
	return runtime.Result{Failed: true}
}

// await runs a delivery's invocation, with the moves that fall on its start or its end.
func (t *Trial) await(d *delivery, invocation *runtime.Call) runtime.Result {
	t.mu.Lock()
	t.steps = append(t.steps, step{kind: started, delivery: d})
	d.requestID, d.ended = invocation.RequestID(), false
	t.byRequestID[d.requestID] = d
	t.mu.Unlock()

	if d.overlap.kind == together && !d.second {
		t.startPartner(d)
	} else if d.overlap.kind == overlap && !d.second {
		t.warmPartner(d)
	}
	result := invocation.Wait()

	t.mu.Lock()
	if m := t.schedule.find(d.name, dieAtEnd); m.kind != "" && !result.Failed {
		t.apply(m, d)
		t.mu.Unlock()
		t.kill(d, "after its work, before it answers")
		t.mu.Lock()
	}
	defer t.mu.Unlock()
	if d.batch.event != nil && !d.killed {
		t.steps = append(t.steps, step{kind: answered, delivery: d})
	}
	result.Failed = result.Failed || d.killed
	return result
}

// endInvocation notes how an invocation ended. The caller holds t.mu.
func (t *Trial) endInvocation(d *delivery, ended *journal.Invocation) {
	d.ended, d.timedOutWaiting = true, d.held && ended.Outcome == journal.TimedOut
	if ended.Outcome != journal.Returned && d.err == "" {
		d.err = cmp.Or(ended.ErrorMessage, string(ended.Outcome))
	}
	if d.batch == nil && !d.killed {
		t.steps = append(t.steps, step{kind: answered, delivery: d})
	}
	t.changed.Broadcast()
}

func (t *Trial) noteAnswer(d *delivery, e journal.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if e.Kind != journal.BatchAnswered {
		return
	}
	for _, m := range e.Messages {
		if m.Failed && e.Reason != journal.FailuresIgnored {
			d.failed[t.byID[m.ID]] = true
		}
	}
	if !d.killed {
		t.steps = append(t.steps, step{kind: answered, delivery: d})
	}
}

// comesAgain reports whether the schedule has a delivery's messages come back although they succeeded.
func (t *Trial) comesAgain(d *delivery) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	m := t.schedule.find(d.name, again)
	if m.kind != "" {
		t.apply(m, d)
		t.steps = append(t.steps, step{kind: copied, delivery: d})
	}
	return m.kind != ""
}
