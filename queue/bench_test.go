package queue_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/sluice/sluice/queue"
)

// BenchmarkLifecycle sends, receives and deletes ten messages, in memory. Its
// rows should differ only by what a larger heap costs the processor's caches.
func BenchmarkLifecycle(b *testing.B) {
	for _, test := range []struct {
		name                    string
		depth, groups, inFlight int
	}{
		{"q", 10, 0, 0}, {"q", 10_000, 0, 0}, {"q", 1_000_000, 0, 0}, {"q", 10, 0, 100_000}, {"q", 100_000, 100_000, 0},
		{"q.fifo", 100, 10, 0}, {"q.fifo", 1_000_000, 10, 0}, {"q.fifo", 100_000, 100_000, 0}, {"q.fifo", 100, 10, 100_000},
	} {
		b.Run(fmt.Sprintf("%s/depth=%d/groups=%d/in-flight=%d", test.name, test.depth, test.groups, test.inFlight), func(b *testing.B) {
			named := newQueue(b, test.name, attributes{"VisibilityTimeout": "43200", "MessageRetentionPeriod": "1209600"})
			for i := range test.inFlight {
				named.send(fmt.Sprint("held", i, ":"))
				named.receive(1)
			}
			q, sent := named.queue(), 0
			messages, handles := make([]queue.Message, queue.MaxBatch), make([]string, queue.MaxBatch)
			send := func() {
				for i := range messages {
					sent++
					if messages[i].Body = strconv.Itoa(sent); test.groups > 0 {
						messages[i].GroupID = strconv.Itoa(sent % test.groups)
					}
				}
				must(q.SendAll(ctx, messages))
			}
			for sent < test.depth {
				send()
			}
			named.clock.Advance(5 * time.Minute) // past the deduplication ids of the backlog
			named.wantCounts(queue.Counts{Visible: test.depth, InFlight: test.inFlight})
			b.ReportAllocs()
			for b.Loop() {
				send()
				for i, d := range named.receive(queue.MaxBatch) {
					handles[i] = d.ReceiptHandle
				}
				named.ok(q.DeleteAll(ctx, handles))
				named.clock.Advance(20 * time.Millisecond) // so that deduplication ids expire
			}
			named.wantCounts(queue.Counts{Visible: test.depth, InFlight: test.inFlight})
		})
	}
}
