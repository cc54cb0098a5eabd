package explore

import (
	"context"
	"slices"

	"github.com/sluice/sluice/queue"
)

// warmPartner starts a process for the second delivery of an overlap. Otherwise the first
// would spend its time waiting for that.
func (t *Trial) warmPartner(d *delivery) {
	function := d.batch.function()
	t.mu.Lock()
	if i := slices.IndexFunc(t.pending, func(r *received) bool { return r.messages[0].name == d.overlap.other }); i >= 0 {
		function = t.pending[i].function()
	}
	t.mu.Unlock()
	_ = t.server.Functions().Warm(context.Background(), function) // if it cannot start, its invocation says so
}

// repeatNow makes the first message of a running delivery available again.
func (t *Trial) repeatNow(d *delivery) error {
	if d.batch.event != nil {
		return t.repeatEvent(d)
	}
	from := d.batch.from
	return from.queue.ChangeVisibility(from.actor(context.Background()), queue.VisibilityChange{ReceiptHandle: d.batch.records[0].ReceiptHandle})
}

// startPartner starts the second delivery of an overlap, and reports whether the queue gave it.
func (t *Trial) startPartner(d *delivery) bool {
	if d.overlap.other == d.batch.messages[0].name && (!d.canRepeat || t.repeatNow(d) != nil) {
		return false
	}
	if t.receive(context.Background(), t.mappings()) != nil {
		return false
	}
	batch := t.take(d.overlap.other)
	if batch == nil {
		return false
	}
	partner := t.begin(batch)
	t.mu.Lock()
	defer t.mu.Unlock()
	partner.overlap, partner.second, partner.disturbed = d.overlap, true, true
	partner.partner, d.partner = d, partner
	t.apply(d.overlap, d)
	t.running.Go(func() { t.deliver(partner) })
	return true
}
