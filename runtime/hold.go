package runtime

// HeldEvent is an asynchronous event that is due, and waits for its holder to attempt it.
type HeldEvent struct {
	RequestID string // the same on every attempt
	Request   Request

	queue *asyncQueue
	event *asyncEvent
}

// HoldAsync gives hold each asynchronous event whenever an attempt is due, in place of starting
// it. It is for a caller that chooses the order of invocations. hold must not block or call s.
func (s *Service) HoldAsync(hold func(HeldEvent)) {
	s.async.mu.Lock()
	defer s.async.mu.Unlock()
	s.async.hold = hold
}

// scheduleHeld gives an event to the holder once it is due. One that is due already does not
// wait for a timer, since the clock may be paused. The caller holds q.mu.
func (q *asyncQueue) scheduleHeld(e *asyncEvent) {
	hold, clock := q.hold, q.service.opts.Clock
	held := HeldEvent{e.RequestID, Request{Function: e.Function, Payload: e.Payload, TraceHeaders: e.TraceHeaders}, q, e}
	if !e.Due.After(clock.Now()) {
		hold(held)
		return
	}
	e.timer = clock.NewTimer(func() { hold(held) })
	e.timer.Set(e.Due)
}

// Attempt invokes the function, and then retries or ends the event as its result requires. If the
// invocation starts, wait is given its call. It must wait for that, and may change the result.
func (h HeldEvent) Attempt(wait func(*Call) Result) {
	clock := h.queue.service.opts.Clock
	clock.Hold()
	defer clock.Release()
	h.queue.attempt(h.event, wait)()
}
