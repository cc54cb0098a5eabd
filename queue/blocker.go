package queue

// Blocker is a message that a move task cannot send back to where it came from.
type Blocker struct {
	ID string
	// Source is the ARN of the queue that it came from, which has been deleted. It is "" for a
	// message that was sent straight to the dead-letter queue.
	Source string
}

// MoveBlocker returns the message that a move task would take next, if a task with no
// destination would fail at it.
func (q *Queue) MoveBlocker() (b Blocker, ok bool) {
	q.view(func() {
		if m := q.next(); m != nil && q.service.queues[m.deadLetterSource()] == nil {
			b, ok = Blocker{m.ID, m.deadLetterSource()}, true
		}
	})
	return b, ok
}
