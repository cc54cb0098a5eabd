package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/internal/httpapi/web/webtest"
	"github.com/sluice/sluice/topic"
)

func TestASendSaysWhichSubscriberRefusedItsOwnMessages(t *testing.T) {
	stack := webtest.Queues("large", "small")
	const policy = `{"Statement":[{"Effect":"Allow","Principal":{"Service":"sns.amazonaws.com"},"Action":"sqs:SendMessage","Resource":"*"}]}`
	stack.Queues[0].Attributes = map[string]string{"Policy": policy}
	stack.Queues[1].Attributes = map[string]string{"Policy": policy, "MaximumMessageSize": "1024"}
	stack.Topics = []sluice.Topic{{Name: "shop", Subscriptions: []topic.Subscription{{Queue: "large"}, {Queue: "small"}}}}
	s := webtest.Start(t, sluice.Options{}, stack)
	publish := func(body string) intake.Sent {
		return webtest.Call[intake.Sent](s, http.MethodPost, "send", intake.Request{To: "shop", Messages: []intake.Message{{Body: body}}})
	}
	sent := publish(strings.Repeat("x", 2000))
	sent.Append(publish(strings.Repeat("y", 2000)))
	var text strings.Builder
	sent.WriteText(&text)
	if want := "Sent 2 messages to shop.\nsmall refused 2 messages: "; !strings.HasPrefix(text.String(), want) || len(sent.Refusals) != 1 {
		t.Errorf("the report is %q, want it to start with %q and have one refusal", &text, want)
	}
	equal(t, "refusals of a message that fits", publish("z").Refusals, nil)
}
