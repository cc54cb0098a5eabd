package main

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/store"
)

// rig is a durable server with the queues q and dlq.
type rig struct {
	*sluice.Server
	b      *testing.B
	client client
}

func (r *rig) must(err error) {
	if r.b.Helper(); err != nil {
		r.b.Fatal(err)
	}
}

func (r *rig) queue(name string) *queue.Queue {
	q, err := r.Queues().Find(name)
	r.must(err)
	return q
}

func (r *rig) fill(name string, n int, attributes queue.Attributes) {
	messages := make([]queue.Message, n)
	for i := range messages {
		messages[i] = queue.Message{Body: fmt.Sprintf(`{"id":%d,"kind":"k%d","note":%q}`, i, i%4, noise[i:i+200]), Attributes: attributes}
	}
	_, err := r.queue(name).SendAll(r.b.Context(), messages)
	r.must(err)
}

// drain feeds q to a handler that does nothing.
func (r *rig) drain(m sluice.Mapping) {
	m.Queue, m.Function = "q", "f"
	r.must(r.Apply(sluice.Stack{Functions: []sluice.Function{{Name: "f", Code: sluice.Code{Func: func() {}}}}, Mappings: []sluice.Mapping{m}}))
	_, err := r.Drain(r.b.Context(), sluice.SkipOptions{})
	if r.must(err); r.queue("q").Stats().Total()+r.queue("dlq").Stats().Total() > 0 {
		r.b.Fatal("messages are left")
	}
}

func (r *rig) query(form url.Values) []byte {
	reply, err := r.client.post("/", "Content-Type: application/x-www-form-urlencoded\r\n", []byte(form.Encode()))
	r.must(err)
	return reply
}

// BenchmarkFeatures does each piece of work at two sizes, ten times apart. The
// time for an item should be about the same at both.
func BenchmarkFeatures(b *testing.B) {
	for _, feature := range []struct {
		name  string
		small int
		work  func(r *rig, n int)
	}{
		{"query-protocol", 2000, throughQuery},
		{"attributes", 10_000, func(r *rig, n int) {
			attributes := queue.Attributes{}
			for i := range 10 {
				attributes[fmt.Sprint("a", i)] = queue.Attribute{DataType: []string{"String", "Number"}[i%2], StringValue: "12.50"}
			}
			r.fill("q", n, attributes)
			r.drain(sluice.Mapping{})
		}},
		{"filters", 10_000, func(r *rig, n int) {
			r.fill("q", n, nil)
			r.drain(sluice.Mapping{Filters: []string{`{"body":{"kind":["k1"]}}`, `{"body":{"note":[{"wildcard":"*a*b*"}],"id":[{"numeric":[">",5]}]}}`}})
		}},
		{"batches-of-10000", 20_000, func(r *rig, n int) {
			r.fill("q", n, nil)
			r.drain(sluice.Mapping{BatchSize: 10_000, BatchWindow: time.Second})
		}},
		{"move-task", 20_000, func(r *rig, n int) {
			r.fill("dlq", n, nil)
			_, err := r.queue("dlq").StartMove(r.b.Context(), r.queue("q").ARN(), 0)
			r.must(err)
			if _, err = r.Drain(r.b.Context(), sluice.SkipOptions{}); r.queue("q").Stats().Visible != n {
				r.b.Fatal("messages are left: ", err)
			}
		}},
		{"queues-with-metrics", 300, func(r *rig, n int) {
			var stack sluice.Stack
			for i := range n {
				stack.Queues = append(stack.Queues, sluice.Queue{Name: fmt.Sprint("q", i), DeadLetterQueue: "dlq", MaxReceiveCount: 3})
			}
			r.must(r.Apply(stack))
			for _, q := range stack.Queues {
				r.fill(q.Name, 1, nil)
			}
			for i := range 20 {
				reply := r.query(url.Values{
					"Action": {"GetMetricStatistics"}, "Version": {"2010-08-01"}, "Namespace": {"AWS/SQS"}, "MetricName": {"NumberOfMessagesSent"},
					"Dimensions.member.1.Name": {"QueueName"}, "Dimensions.member.1.Value": {fmt.Sprint("q", i)}, "Statistics.member.1": {"Sum"},
					"Period": {"7200"}, "StartTime": {time.Now().Add(-time.Hour).Format(time.RFC3339)}, "EndTime": {time.Now().Add(time.Hour).Format(time.RFC3339)},
				})
				if !strings.Contains(string(reply), "<Sum>1</Sum>") {
					r.b.Fatalf("got %s", reply)
				}
			}
		}},
	} {
		for _, n := range []int{feature.small, 10 * feature.small} {
			b.Run(fmt.Sprint(feature.name, "/", n), func(b *testing.B) {
				for b.Loop() {
					onRig(b, func(r *rig) { feature.work(r, n) })
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*n), "µs/item")
			})
		}
	}
}

func onRig(b *testing.B, work func(*rig)) {
	r := &rig{b: b}
	db, err := store.Open(b.TempDir(), store.Options{})
	r.must(err)
	defer db.Close()
	r.Server, err = sluice.New(sluice.Options{Store: db})
	r.must(err)
	defer r.Close()
	r.client.addr = strings.TrimPrefix(r.URL(), "http://")
	defer r.client.close()
	r.must(r.Apply(sluice.Stack{Queues: []sluice.Queue{{Name: "q", DeadLetterQueue: "dlq", MaxReceiveCount: 3}, {Name: "dlq"}}}))
	work(r)
}

// throughQuery sends, receives and deletes in batches, on one connection.
func throughQuery(r *rig, n int) {
	batch := func(action, member string, values []string) {
		form := url.Values{"Action": {action}, "QueueUrl": {"q"}, "Version": {"2012-11-05"}}
		for i, value := range values {
			entry := fmt.Sprint(action, "RequestEntry.", i+1, ".")
			form[entry+"Id"], form[entry+member] = []string{fmt.Sprint("e", i)}, []string{value}
		}
		r.query(form)
	}
	for range n / 10 {
		batch("SendMessageBatch", "MessageBody", strings.Fields(strings.Repeat(noise[:256]+" ", 10)))
	}
	for range n / 10 {
		reply := r.query(url.Values{"Action": {"ReceiveMessage"}, "QueueUrl": {"q"}, "Version": {"2012-11-05"}, "MaxNumberOfMessages": {"10"}})
		handles := strings.Split(string(reply), "<ReceiptHandle>")[1:]
		for i := range handles {
			handles[i], _, _ = strings.Cut(handles[i], "<")
		}
		batch("DeleteMessageBatch", "ReceiptHandle", handles)
	}
	if r.queue("q").Stats().Total() > 0 {
		r.b.Fatal("messages are left")
	}
}
