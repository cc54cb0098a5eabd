package feed_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/topic"
)

const savedEvent = `{"Records":[{"eventSource":"aws:sqs","body":"a","attributes":{"MessageGroupId":"g"},` +
	`"messageAttributes":{"k":{"dataType":"String","stringValue":"v"}}},{"eventSource":"aws:sqs","body":"b"}]}`

func feedTo(t *testing.T, name string) (send func(intake.Request, string) error, queued func() []queue.Peeked) {
	c := clock.NewManual(time.Unix(1000, 0))
	queues, _ := queue.New(queue.Options{Clock: c, Region: "r", Account: "a"})
	topics, _ := topic.New(topic.Options{Clock: c, Queues: queues, Region: "r", Account: "a"})
	attributes := map[bool]map[string]string{true: {"FifoQueue": "true"}}[strings.HasSuffix(name, ".fifo")]
	q, err := queues.Create(queue.ID{Name: name}, attributes, nil)
	if err != nil {
		t.Fatal(err)
	}
	send = func(r intake.Request, file string) error {
		r.Messages = parse(t, file).Messages
		_, err := intake.Sender{Queues: queues, Topics: topics}.Send(t.Context(), r)
		return err
	}
	return send, func() []queue.Peeked {
		found, _, _ := q.Peek(queue.PeekOptions{Max: 100})
		return found
	}
}

func TestAnOversizedMessageIsNamedByItsLineAndNothingIsSent(t *testing.T) {
	send, queued := feedTo(t, "orders")
	err := send(intake.Request{}, "fine\n\n"+strings.Repeat("x", queue.MaxMessageSize+1))
	if !strings.HasPrefix(fmt.Sprint(err), "line 3 (1048577 bytes) is refused") || len(queued()) > 0 {
		t.Errorf("got %v, with %d queued", err, len(queued()))
	}
}

func TestARefusedRecordIsNamedByItsPlaceInTheEvent(t *testing.T) {
	send, _ := feedTo(t, "orders")
	err := send(intake.Request{}, strings.Replace(savedEvent, `"body":"b"`, `"body":null`, 1))
	if want := "message 2 of the JSON at line 1 (0 bytes) is refused, so nothing was sent: it has no body"; fmt.Sprint(err) != want {
		t.Errorf("got %v", err)
	}
}

func TestASavedMessageGoesToTheQueueAndNotThroughItsTopicAgain(t *testing.T) {
	c := clock.NewManual(time.Unix(1000, 0))
	queues, _ := queue.New(queue.Options{Clock: c, Region: "r", Account: "a"})
	topics, _ := topic.New(topic.Options{Clock: c, Queues: queues, Region: "r", Account: "a"})
	_, queueErr := queues.Create(queue.ID{Name: "orders"}, nil, nil)
	_, topicErr := topics.Create(topic.ID{Name: "events"}, nil, nil)
	if err := errors.Join(queueErr, topicErr); err != nil {
		t.Fatal(err)
	}
	sender := intake.Sender{Queues: queues, Topics: topics}
	for file, want := range map[string]string{"typed": "events", received: "orders"} {
		if to, err := sender.Choose(intake.Request{Messages: parse(t, file).Messages}, true); to.Name != want {
			t.Errorf("%s goes to %q, %v; want %s", file, to.Name, err, want)
		}
	}
	sent, err := sender.Send(t.Context(), intake.Request{To: "events", Messages: parse(t, received).Messages})
	if err != nil || sent.WhyRenamed() != "1 message got a new id, since only a queue keeps a saved one." {
		t.Errorf("got %q, %v", sent.WhyRenamed(), err)
	}
}

func TestFIFOMessagesGetAGroupAndAreNeverDuplicates(t *testing.T) {
	send, queued := feedTo(t, "orders.fifo")
	for _, r := range []intake.Request{{To: "orders"}, {Group: "given"}, {GroupBy: "c.id"}} {
		if err := send(r, "{\"c\":{\"id\":12345678901234567890}}\n{\"c\":{\"id\":\"x\"}}"); err != nil {
			t.Fatal(err)
		}
	}
	if err := send(intake.Request{}, savedEvent); err != nil {
		t.Fatal(err)
	}
	var groups []string
	for _, m := range queued() {
		groups = append(groups, m.GroupID+m.Attributes["k"].StringValue)
	}
	if want := []string{"default", "default", "given", "given", "12345678901234567890", "x", "gv", "default"}; !slices.Equal(groups, want) {
		t.Errorf("got the groups %v, want %v", groups, want)
	}
}

func TestADeduplicationIDIsKeptWhereAQueueTakesOne(t *testing.T) {
	const (
		event   = `{"Records":[{"body":"a","attributes":{"MessageGroupId":"g","MessageDeduplicationId":"d"}}]}`
		entries = `[{"Id":"1","MessageBody":"a","MessageDeduplicationId":"d"}]`
	)
	for name, want := range map[string]string{"orders.fifo": "d", "orders": ""} {
		send, queued := feedTo(t, name)
		if err := send(intake.Request{}, event); err != nil || queued()[0].DeduplicationID != want {
			t.Errorf("%s: got %+v, %v; want the id %q", name, queued(), err, want)
		}
	}
	send, _ := feedTo(t, "orders")
	if err := send(intake.Request{}, entries); !strings.Contains(fmt.Sprint(err), "MessageDeduplicationId") {
		t.Errorf("got %v; SQS refuses such an entry on a standard queue", err)
	}
}
