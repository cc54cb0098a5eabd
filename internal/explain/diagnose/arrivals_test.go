package diagnose_test

import (
	"testing"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/topic"
)

func TestSendDeduplicated(t *testing.T) {
	byContent := map[string]string{"ContentBasedDeduplication": "true"}
	scenario(t, "within five minutes", setup{handler: takes(0), fifo: true, attributes: byContent}, func(w *world) {
		w.run("a")
		w.advance(5 * time.Minute)
		w.run("a")
		w.want()
		_, err := w.queue.Send(w.t.Context(), sluice.Message{Body: "another", GroupID: "a", DeduplicationID: "a"})
		w.ok(err)
		w.want(finding.SendDeduplicated).names(w.idsOf("a")).shows("dropped=1").says("hash of the body")
	})
}

func TestDeliveryDenied(t *testing.T) {
	const open = `{"Statement":{"Effect":"Allow","Principal":{"Service":"sns.amazonaws.com"},"Action":"sqs:SendMessage","Resource":"*"}}`
	subscribe := func(w *world) (publish func()) {
		news, err := w.Topics().Create(topic.ID{Name: "news"}, nil, nil)
		w.ok(err)
		_, err = news.Subscribe("orders", nil)
		w.ok(err)
		return func() {
			_, err := news.Publish(w.t.Context(), topic.Message{Body: "a"})
			w.ok(err)
		}
	}
	scenario(t, "the key that AWS manages", setup{attributes: map[string]string{"Policy": open, "KmsMasterKeyId": "alias/aws/sqs"}}, func(w *world) {
		w.want()
		publish := subscribe(w)
		w.want(finding.DeliveryDenied).says("Severity:risk", "news", "alias/aws/sqs")
		publish()
		fix := w.want(finding.DeliveryDenied).shows("lost=1").Fix

		w.ok(w.queue.SetAttributes(w.t.Context(), map[string]string{fix.Setting: fix.Value}))
		publish()
		w.want(finding.DeliveryDenied).shows("lost=1").says("Severity:harm")
	})
	scenario(t, "a key of the user's", setup{attributes: map[string]string{"Policy": open, "KmsMasterKeyId": "alias/mine"}}, func(w *world) {
		subscribe(w)()
		w.want()
	})
	scenario(t, "no policy", setup{}, func(w *world) {
		publish := subscribe(w)
		w.want(finding.DeliveryDenied).says("Severity:advice", "news", "does not allow sqs:SendMessage")
		publish()
		w.want(finding.DeliveryDenied).shows("lost=1").says("aws:SourceArn is arn:aws:sns:us-east-1:123456789012:news")
	})
}
