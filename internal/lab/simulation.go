package lab

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
)

// Epoch is when every simulation starts.
var Epoch = time.Unix(1_700_000_000, 0)

var (
	mappingActor = journal.Actor{Function: "lab", Mapping: "lab"}
	handlerActor = journal.Actor{Function: "lab"}
)

// simulation is one cell being run. It is the mapping's driver.
type simulation struct {
	*Workload
	jobs     []job
	settings Settings
	faults   fault.Plan

	clock     *clock.Clock
	now       time.Time
	journal   *journal.Journal
	queue     *queue.Queue
	asMapping context.Context
	asHandler context.Context
	err       error // the first error that a queue returned

	machine  *eventsource.Machine
	watching bool // the queue has been asked to say when it has messages
	ready    bool // the queue has said so
	wake     func()

	function
	counters
}

// simulate runs a cell to its end. If observe is not nil, it sees every event.
func simulate(ctx context.Context, w *Workload, jobs []job, settings Settings, observe func(journal.Event)) (*simulation, error) {
	s := &simulation{
		Workload: w, jobs: jobs, settings: settings, clock: clock.NewManual(Epoch), now: Epoch,
		// The seed is made odd, because to a queue 0 means a random seed.
		faults:    fault.Plan{Seed: w.Seed<<1 | 1, Rates: w.Faults},
		asMapping: journal.WithActor(context.Background(), mappingActor),
		asHandler: journal.WithActor(context.Background(), handlerActor),
		counters:  counters{stats: make([]messageStats, 0, len(jobs)), indexes: make(map[string]int, len(jobs))},
	}
	s.wake = func() { s.watching, s.ready = false, true }
	if err := s.build(observe); err != nil {
		return nil, err
	}
	for steps := 0; s.err == nil; steps++ {
		if steps%1024 == 0 && ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		next := s.next()
		if next.IsZero() {
			break
		}
		s.step(next)
	}
	return s, s.err
}

func (s *simulation) build(observe func(journal.Event)) (err error) {
	if s.journal, err = journal.New(nil, 0); err != nil {
		return err
	}
	s.journal.Subscribe(s.tally.Observe)
	s.journal.Subscribe(s.observeReceives)
	if observe != nil {
		s.journal.Subscribe(observe)
	}
	if s.machine, err = eventsource.NewMachine(s.settings.mapping()); err != nil {
		return err
	}
	if reserved := s.settings[ReservedConcurrency]; reserved > 0 {
		if err := s.admission.Reserve(handlerActor.Function, &reserved); err != nil {
			return err
		}
	}
	queues, err := queue.New(queue.Options{Clock: s.clock, Journal: s.journal, Faults: s.faults, Region: "us-east-1", Account: "123456789012"})
	if err != nil {
		return err
	}
	queues.GiveUpAfter(max(1, s.MaxDeliveries))

	suffix, attributes := "", map[string]string{"VisibilityTimeout": strconv.Itoa(s.settings[Visibility])}
	if s.Groups > 0 {
		suffix, attributes["FifoQueue"] = ".fifo", "true"
	}
	if maxReceive := s.settings[MaxReceive]; maxReceive > 0 {
		dlq, err := queues.Create(queue.ID{Name: "lab-dlq" + suffix}, attributes, nil)
		if err != nil {
			return err
		}
		attributes["RedrivePolicy"] = queue.RedrivePolicy{DeadLetterTargetARN: dlq.ARN(), MaxReceiveCount: maxReceive}.String()
	}
	s.queue, err = queues.Create(queue.ID{Name: "lab" + suffix}, attributes, nil)
	return err
}

// next returns when something next happens, or the zero time if nothing will.
func (s *simulation) next() time.Time {
	next := s.machine.WakeAt()
	if at, ok := s.clock.Next(); ok && (next.IsZero() || at.Before(next)) {
		next = at
	}
	if sent := len(s.stats); sent < len(s.jobs) {
		if at := Epoch.Add(s.jobs[sent].arrives); next.IsZero() || at.Before(next) {
			next = at
		}
	}
	return next
}

// step runs everything that is due at an instant, and then lets the mapping respond.
func (s *simulation) step(now time.Time) {
	elapsed := now.Sub(s.now)
	s.now = now
	s.clock.Advance(elapsed)
	for sent, age := len(s.stats), now.Sub(Epoch); sent < len(s.jobs) && s.jobs[sent].arrives <= age; sent++ {
		message, err := s.queue.Send(context.Background(), s.jobs[sent].Message)
		s.check(err)
		s.track(message.ID)
	}
	s.machine.Tick(now)
	for s.err == nil {
		// As in the server's driver, actions come first: after a throttle the mapping may want no more messages.
		actions := s.machine.Actions()
		if len(actions) == 0 && s.machine.Wants() {
			s.poll()
			actions = s.machine.Actions()
		}
		if len(actions) == 0 {
			return
		}
		for _, action := range actions {
			s.perform(action)
		}
	}
}

// poll tells the machine if there are messages, or else has the queue say when there are.
func (s *simulation) poll() {
	if !s.watching && !s.ready {
		s.watching = true
		s.queue.Watch(s.wake)
	}
	if s.ready {
		s.ready = false
		s.machine.Ready(s.now)
	}
}

func (s *simulation) perform(action eventsource.Action) {
	switch a := action.(type) {
	case eventsource.Receive:
		s.receive(a)
	case eventsource.Invoke:
		s.invoke(a.Batch)
	case eventsource.Delete:
		s.after(s.Latency, func() {
			s.check(s.queue.DeleteAll(s.asMapping, a.ReceiptHandles))
			s.machine.Deleted(s.now, a)
		})
	case eventsource.Note:
		s.record(a.Event)
	}
}

var noWait time.Duration

// receive takes no time. The mapping makes one receive at a time, so a latency
// here would cap its throughput, which AWS's many pollers do not.
func (s *simulation) receive(a eventsource.Receive) {
	deliveries, err := s.queue.Receive(s.asMapping, queue.ReceiveOptions{Max: a.Max, Wait: &noWait})
	s.check(err)
	var records [queue.MaxBatch]eventsource.Record
	for i := range deliveries {
		records[i] = eventsource.RecordOf(&deliveries[i])
	}
	s.machine.Received(s.now, records[:len(deliveries)])
}

func (s *simulation) after(d time.Duration, do func()) { s.clock.NewTimer(do).Set(s.now.Add(d)) }

// record notes an event of the mapping or of its function.
func (s *simulation) record(e journal.Event) {
	e.Time, e.Queue, e.Function, e.Mapping = s.now, s.queue.ARN(), mappingActor.Function, mappingActor.Mapping
	s.journal.Record(e)
}

func (s *simulation) check(err error) { s.err = cmp.Or(s.err, err) }
