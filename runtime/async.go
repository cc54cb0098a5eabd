package runtime

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/base/catalog"
	"github.com/sluice/sluice/journal"
)

const (
	// MaxAsyncPayload is the largest event of an asynchronous invocation, in bytes.
	MaxAsyncPayload = 1 << 20

	maxThrottleBackOff = 5 * time.Minute
	// Waiting events are kept in memory, so their total size has a limit.
	maxAsyncBacklog = 512 << 20
	eventOverhead   = 512
)

// asyncEvent is an asynchronous invocation that has not reached its end. Its
// JSON is a stored format.
type asyncEvent struct {
	RequestID    string // the same on every attempt
	Function     string // an ARN
	Payload      []byte
	TraceHeaders []string
	Serial       uint64 // orders events that are due together
	Received     time.Time
	Due          time.Time
	Attempts     int
	Throttles    int
	Last         *Result `json:",omitempty"`

	timer *clock.Timer
}

func (e *asyncEvent) size() int { return len(e.Payload) + eventOverhead }

// asyncQueue is Lambda's internal queue. An event waits on its timer until it
// is due, and then in its function's lane, a list of due events, until the function is declared and
// there is a process for it.
type asyncQueue struct {
	service *Service
	table   catalog.Table[*asyncEvent]

	mu       sync.Mutex // guards the fields below; taken before Service.mu
	stopped  bool
	restored []*asyncEvent            // from the store, and not scheduled until Resume
	events   map[string]*asyncEvent   // by request id
	lanes    map[string][]*asyncEvent // by function; a lane exists while someone serves it
	backlog  int
	serial   uint64
	hold     func(HeldEvent) // nil unless HoldAsync has been called
}

func (q *asyncQueue) load(s *Service) (err error) {
	q.service, q.table = s, catalog.Table[*asyncEvent]{Store: s.opts.Store, Kind: "async-event"}
	q.events, err = q.table.Load()
	q.restored = slices.SortedFunc(maps.Values(q.events), func(a, b *asyncEvent) int { return cmp.Compare(a.Serial, b.Serial) })
	for _, e := range q.events {
		q.backlog += e.size()
		q.serial = max(q.serial, e.Serial)
	}
	return err
}

// Resume starts the asynchronous invocations that the store held. Call it once
// Deliver is ready.
func (s *Service) Resume() {
	q := &s.async
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, e := range q.restored {
		q.schedule(e)
	}
	q.restored = nil
}

func (s *Service) isPending(function string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.registry.pending(s.registry.parse(function))
}

func (q *asyncQueue) stop() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stopped = true
	for _, e := range q.events {
		if e.timer != nil {
			e.timer.Stop()
		}
	}
}

// InvokeAsync queues an invocation, as the type Event does, and returns its
// request id once it is stored. A failure is retried as [AsyncConfig] says.
func (s *Service) InvokeAsync(ctx context.Context, r Request) (requestID string, err error) {
	if len(r.Payload) > MaxAsyncPayload {
		return "", AsyncPayloadTooLarge(int64(len(r.Payload)))
	}
	ref := s.registry.parse(r.Function)
	s.mu.Lock()
	_, err = s.runnable(ref)
	s.mu.Unlock()
	if err != nil {
		return "", err
	}
	return s.async.add(ref, r.causedBy(ctx))
}

// AsyncPayloadTooLarge returns the error for an event above MaxAsyncPayload.
func AsyncPayloadTooLarge(size int64) error {
	return awserr.New(RequestTooLarge, "%d byte payload is too large for the Event invocation type (limit %d bytes)", size, MaxAsyncPayload)
}

func (q *asyncQueue) add(ref reference, r Request) (requestID string, err error) {
	s := q.service
	now := s.opts.Clock.Now()
	e := &asyncEvent{
		RequestID: uuid.NewString(), Function: ref.arn(), Received: now, Due: now,
		Payload: slices.Clone(orEmptyObject(r.Payload)), TraceHeaders: slices.Clone(r.TraceHeaders),
	}
	q.mu.Lock()
	if q.backlog+e.size() > maxAsyncBacklog {
		q.mu.Unlock()
		return "", awserr.New(awserr.TooManyRequests, "%d MiB of asynchronous events are waiting, which is sluice's limit; "+
			"let some finish first", maxAsyncBacklog>>20)
	}
	q.backlog += e.size()
	q.serial++
	e.Serial = q.serial
	set(&q.events, e.RequestID, e)
	s.record(ref.event(journal.AsyncQueued, e.RequestID))
	q.table.Put(e.RequestID, e)
	q.schedule(e)
	q.mu.Unlock()
	return e.RequestID, q.table.Sync()
}

// schedule sets an event's timer. The caller holds q.mu.
func (q *asyncQueue) schedule(e *asyncEvent) {
	switch {
	case q.stopped:
	case q.hold != nil:
		q.scheduleHeld(e)
	default:
		e.timer = q.service.opts.Clock.NewTimer(func() { q.due(e) })
		e.timer.Set(e.Due)
	}
}

// retry schedules another attempt after a wait.
func (q *asyncQueue) retry(e *asyncEvent, wait time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	e.Due = q.service.opts.Clock.Now().Add(wait)
	q.table.Put(e.RequestID, e)
	q.schedule(e)
}

func (q *asyncQueue) due(e *asyncEvent) {
	q.mu.Lock()
	lane, served := q.lanes[e.Function]
	set(&q.lanes, e.Function, append(lane, e))
	q.mu.Unlock()
	if !served {
		q.serve(e.Function)
	}
}

// serve starts a lane's events for as long as there are processes for them. If
// it admitted them all at once, this machine's size would show up as throttles.
func (q *asyncQueue) serve(function string) {
	for more := true; more; {
		w := &watcher{reference: q.service.registry.parse(function)}
		w.free = func() {
			if q.startNext(function, w) {
				q.serve(function)
			}
		}
		more = q.service.watch(w) && q.startNext(function, w)
	}
}

// startNext starts a lane's first event, if it has one, in the room that w has found.
func (q *asyncQueue) startNext(function string, w *watcher) (started bool) {
	s := q.service
	defer s.unwatch(w)
	q.mu.Lock()
	lane := q.lanes[function]
	if len(lane) == 0 || q.stopped {
		delete(q.lanes, function)
		q.mu.Unlock()
		return false
	}
	e := lane[0]
	lane[0], q.lanes[function] = nil, lane[1:]
	s.work.Add(1) // Shutdown stops the queue before it waits
	q.mu.Unlock()

	s.opts.Clock.Hold()
	finish := q.attempt(e, (*Call).Wait)
	go func() {
		defer s.work.Done()
		defer s.opts.Clock.Release()
		finish()
	}()
	return true
}

// attempt starts an event's invocation or decides not to, without blocking. It
// returns the rest of the work.
func (q *asyncQueue) attempt(e *asyncEvent, await func(*Call) Result) (finish func()) {
	s := q.service
	rules := s.asyncRules(e.Function)
	end := func(condition string) func() { return func() { q.end(e, rules, condition) } }
	left := rules.MaxEventAge - s.opts.Clock.Now().Sub(e.Received)
	switch {
	case s.isPending(e.Function): // it was withdrawn just after the lane found room
		return func() { q.retry(e, 0) }
	case rules.zeroReserved:
		return end("ZeroReservedConcurrency")
	case left <= 0:
		return end("EventAgeExceeded")
	}
	call, err := s.start(Request{Function: e.Function, Payload: e.Payload, TraceHeaders: e.TraceHeaders}, e.RequestID)
	switch code := awserr.CodeOf(err); {
	case errors.Is(err, ErrClosed):
		return func() {}
	case code == awserr.TooManyRequests: // A throttle ages the event, but does not count as an attempt.
		wait := min(time.Second<<min(e.Throttles, 10), maxThrottleBackOff, left)
		e.Throttles++
		return func() { q.retry(e, wait) }
	case err != nil:
		return end(string(code))
	}
	return func() {
		result := await(call)
		if result.Outcome == journal.Interrupted {
			return // it is tried again at the next start
		}
		e.Attempts, e.Last = e.Attempts+1, &result
		switch {
		case !result.Failed:
			q.end(e, rules, success)
		case e.Attempts > *rules.MaxRetries:
			q.end(e, rules, "RetriesExhausted")
		default:
			q.retry(e, time.Duration(e.Attempts)*time.Minute)
		}
	}
}
