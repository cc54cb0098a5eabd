//go:build browser

package browser_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/aws/aws-lambda-go/events"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/httpapi/web/webtest"
	"github.com/sluice/sluice/topic"
)

func TestTheSendDialogStartsAtTheTopicAndRemembersWhatWasSent(t *testing.T) {
	stack := webtest.Orders(webtest.RefusePoison)
	stack.Queues = append(stack.Queues, sluice.Queue{Name: "entries.fifo"})
	stack.Topics = []sluice.Topic{{Name: "shop", Subscriptions: []topic.Subscription{
		{Queue: "orders", Attributes: map[string]string{"FilterPolicy": `{"kind":["order"]}`}},
	}}}
	s := start(t, stack)
	b := launch(t)
	offersDelay := func() bool { return eval[bool](b, `document.querySelector("[name=delay]").checkVisibility()`) }
	b.open(s.URL())
	b.press("button", "Send a message")
	equal(t, "the first choice", b.valueOf("to"), "arn:aws:sns:us-east-1:123456789012:shop")
	b.fill("attributes", "kind=visit")
	b.fill("group", "ada\n")
	b.see("body:not(:has(dialog)) #toast .warning", "shop dropped 1 message that matched no subscription")

	b.press("button", "Send a message")
	equal(t, "remembered", []string{b.valueOf("attributes"), b.valueOf("group")}, []string{"kind=visit", "ada"})
	b.choose("to", "orders")
	b.fill("delay", "60")
	b.choose("to", "entries.fifo")
	equal(t, "a delay on FIFO", offersDelay(), false)
	b.press("dialog button", "Send")
	b.see("#toast .good", "Sent 1 message to entries.fifo")
}

func TestWhatATargetRefusesIsNotReportedAsASuccess(t *testing.T) {
	stack := webtest.Queues("gone")
	stack.Topics = []sluice.Topic{{Name: "shop", Subscriptions: []topic.Subscription{{Queue: "gone"}}}}
	stack.Buckets = []sluice.Bucket{{Name: "uploads", Notifications: []sluice.Notification{{To: "gone"}}}}
	stack.Rules = []sluice.Rule{{Name: "all", Pattern: `{"source":["shop"]}`, Targets: []sluice.Target{{To: "gone"}}}}
	s := start(t, stack)
	must(t, s.CallAWS(t.Context(), "sqs", "DeleteQueue", `{"QueueUrl":"`+s.URL()+`/123456789012/gone"}`))
	b := launch(t)
	b.open(s.URL())
	b.press("button", "Send a message")
	b.fill("copies", "3\n")
	b.see("#toast .warning", "Sent 3 messages to shop. But gone refused 3 messages: ")
	b.press("button", "Put an event")
	b.press("dialog button", "Put")
	b.see("#toast .warning", "Put an event on default. But gone refused 1 message: ")
	file := filepath.Join(t.TempDir(), "a.txt")
	must(t, os.WriteFile(file, nil, 0o644))
	b.press("button", "Upload a file")
	b.chooseFile("file", file)
	b.press("dialog button", "Upload")
	b.see("#toast .warning", "Uploaded a.txt to uploads. But gone refused 1 message: ")
}

func TestInvokeStartsFromAnEventThatTheHandlerCanRead(t *testing.T) {
	s := start(t, webtest.Orders(func(event events.SQSEvent) (string, error) { return "from " + event.Records[0].EventSourceARN, nil }))
	b := launch(t)
	b.open(s.URL() + "/ui/functions/orders")
	b.press("button", "Invoke")
	b.press("dialog button", "Invoke")
	b.see(".detail pre", "from arn:aws:sqs:us-east-1:123456789012:orders")
}
