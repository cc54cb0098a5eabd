package launch

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-lambda-go/events"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/project/feed"
	"github.com/sluice/sluice/queue"
)

// launchOrders returns a launch whose queue orders leads to a handler, with one input.
func launchOrders(t *testing.T, file string, handle func(events.SQSEvent) error) (*Launch, *queue.Queue) {
	t.Helper()
	in := feed.Input{To: "orders"}
	if err := in.Open("-", strings.NewReader(file), false); err != nil {
		t.Fatal(err)
	}
	server, err := sluice.New(sluice.Options{Paused: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	q, err := server.Queues().Create(queue.ID{Name: "orders"}, nil, nil)
	if err == nil {
		err = server.Apply(sluice.Stack{
			Functions: []sluice.Function{{Name: "f", Code: sluice.Code{Func: handle}}},
			Mappings:  []sluice.Mapping{{Queue: "orders", Function: "f"}},
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return &Launch{Server: server, Inputs: []feed.Input{in}}, q
}

func TestARunSendsTheRestOfALargeInputBeforeItSkipsTime(t *testing.T) {
	defer func(was int) { backlog = was }(backlog)
	backlog = 1000
	const count = 4500
	var retried atomic.Int64
	l, q := launchOrders(t, strings.Repeat("order\n", count), func(e events.SQSEvent) error {
		if e.Records[0].Attributes["ApproximateReceiveCount"] == "1" {
			return errors.New("try again")
		}
		retried.Add(int64(len(e.Records)))
		return nil
	})
	lines := 0
	sending, err := l.StartSending(t.Context(), func(m SentMessage) {
		if lines++; m.Line != lines || m.Body != "order" || l.Clock().Offset() != 0 {
			t.Errorf("message %d is %+v, after skipping %v", lines, m, l.Clock().Offset())
		}
	})
	if err != nil || lines != backlog {
		t.Fatalf("sent %d at first, %v", lines, err)
	}
	if _, err := sending.Drain(t.Context(), sluice.SkipOptions{}); err != nil {
		t.Fatal(err)
	}
	if left := q.Stats().Total(); lines != count || retried.Load() != count || left != 0 {
		t.Errorf("sent %d, handled %d and left %d", lines, retried.Load(), left)
	}
}

func TestSendLeavesTheServerPaused(t *testing.T) {
	l, q := launchOrders(t, strings.Repeat("order\n", 2500), func(events.SQSEvent) error { return nil })
	if err := l.Send(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := l.Clock().Idle(t.Context()); err != nil || q.Stats().Visible != 2500 {
		t.Errorf("%d messages are waiting, %v", q.Stats().Visible, err)
	}
}

func TestARunWhoseLastMessageIsRefusedSendsNothing(t *testing.T) {
	l, q := launchOrders(t, strings.Repeat("order\n", 2500)+"\x00\n", func(events.SQSEvent) error { return nil })
	if err := l.Send(t.Context()); !strings.Contains(fmt.Sprint(err), "line 2501 (1 bytes) is refused") || q.Stats().Total() > 0 {
		t.Errorf("got %v, with %d sent", err, q.Stats().Total())
	}
}
