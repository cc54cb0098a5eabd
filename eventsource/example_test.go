package eventsource_test

import (
	"fmt"
	"time"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/journal"
)

// A driver tells a Machine what happened, and does what it then asks for. Here
// the function reports one of two messages as failed.
func ExampleMachine() {
	m, _ := eventsource.NewMachine(eventsource.Config{BatchSize: 2, ReportFailures: eventsource.ReportOn})
	now := time.Unix(0, 0)

	m.Ready(now)
	for actions := m.Actions(); len(actions) > 0; actions = m.Actions() {
		for _, action := range actions {
			switch a := action.(type) {
			case eventsource.Receive:
				fmt.Println("receive up to", a.Max)
				m.Received(now, []eventsource.Record{
					{Message: journal.Message{ID: "a"}, ReceiptHandle: "handle-a"},
					{Message: journal.Message{ID: "b"}, ReceiptHandle: "handle-b"},
				})
			case eventsource.Invoke:
				fmt.Println("invoke with", len(a.Batch.Records), "records")
				m.Invoked(now, a.Batch, eventsource.Result{Payload: []byte(`{"batchItemFailures":[{"itemIdentifier":"b"}]}`)})
			case eventsource.Note:
				fmt.Println("note", a.Event.Reason)
			case eventsource.Delete:
				fmt.Println("delete", a.ReceiptHandles)
				m.Deleted(now, a)
			}
		}
	}
	// Output:
	// receive up to 2
	// invoke with 2 records
	// note partial-failure
	// delete [handle-a]
}
