package eventsource_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/queue"
)

// The events are compared as text, since Go's decoder forgives the wrong case.
func TestEventHasAWSsKeysInAWSsOrder(t *testing.T) {
	const (
		count = `"ApproximateReceiveCount":"1",`
		sent  = `"SentTimestamp":"946684800000",`
		first = `"ApproximateFirstReceiveTimestamp":"946684807000"},`
		plain = count + sent + `"SenderId":"111111111111",` + first
		none  = `"messageAttributes":{},`
	)
	for _, c := range []struct {
		name, queue string
		window      time.Duration
		message     queue.Message
		want        string // from the first system attribute up to md5OfBody
	}{
		{name: "no attributes and no window", want: plain + none},
		{name: "no attributes and a window", window: time.Second, want: plain + none + `"md5OfMessageAttributes":null,`},
		{
			name: "attributes",
			message: queue.Message{Attributes: queue.Attributes{
				"k": {DataType: "String", StringValue: "x"}, "b": {DataType: "Binary.raw", BinaryValue: []byte{0, 0xFF}},
			}},
			want: plain + `"messageAttributes":{` +
				`"b":{"binaryValue":"AP8=","stringListValues":[],"binaryListValues":[],"dataType":"Binary.raw"},` +
				`"k":{"stringValue":"x","stringListValues":[],"binaryListValues":[],"dataType":"String"}},` +
				`"md5OfMessageAttributes":"d594453760bcdbaab831646b1a51ba98",`,
		},
		{
			name: "FIFO", queue: "q.fifo", message: queue.Message{GroupID: "g", DeduplicationID: "d"},
			want: count + sent + `"SequenceNumber":"SEQUENCE","MessageGroupId":"g","SenderId":"111111111111","MessageDeduplicationId":"d",` + first + none,
		},
		{
			name: "a trace header and a tenant", message: queue.Message{GroupID: "g", TraceHeader: "Root=1"},
			want: count + `"AWSTraceHeader":"Root=1",` + sent + `"MessageGroupId":"g","SenderId":"111111111111",` + first + none,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				q := w.queue(cmp.Or(c.queue, "q"))
				c.message.Body = `{"a": 1}`
				m := must(q.Send(t.Context(), c.message))
				w.after(7 * time.Second)
				w.connect(q, eventsource.Config{BatchWindow: c.window})
				got := w.after(c.window)[0]
				equal(t, "event", string(got.Payload), fmt.Sprintf(
					`{"Records":[{"messageId":%q,"receiptHandle":%q,"body":"{\"a\": 1}","attributes":{%s`+
						`"md5OfBody":"42b7b4f2921788ea14dac5566e6f06d0","eventSource":"aws:sqs","eventSourceARN":%q,"awsRegion":"us-east-1"}]}`,
					m.ID, got.Records[0].ReceiptHandle, strings.Replace(c.want, "SEQUENCE", m.SequenceNumber, 1), queuePrefix+q.Name()))
				equal(t, "trace headers", strings.Join(got.TraceHeaders, " "), c.message.TraceHeader)
			})
		})
	}
}

func TestBodyArrivesAsItWasSent(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const body = "\"<a>\" \\ \t\r\n é 😀 \u2028"
		q := w.queue("q")
		w.connect(q, eventsource.Config{})
		must(q.Send(t.Context(), queue.Message{Body: body}))
		equal(t, "body", w.after(0)[0].bodies(), body)
	})
}

func TestEventNeverExceedsSixMegabytes(t *testing.T) {
	for name, group := range map[string]string{"q": "", "q.fifo": "g"} {
		inWorld(t, func(t *testing.T, w *world) {
			q := w.queue(name)
			for _, letter := range letters("abc") { // a quote takes two bytes in the event
				must(q.Send(t.Context(), queue.Message{Body: letter + strings.Repeat(`"`, 1<<20-1), GroupID: group}))
			}
			w.handle(time.Second, success)
			w.connect(q, eventsource.Config{})
			calls := w.after(time.Minute)
			equal(t, "batch sizes", []int{len(calls[0].Records), len(calls[1].Records)}, []int{2, 1})
			equal(t, "the second batch waits on "+name, calls[1].at > 0, group != "")
			equal(t, "left", q.Stats().Total(), 0)
		})
	}
}
