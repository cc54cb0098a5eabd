//go:build browser

package browser_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/httpapi/web"
	"github.com/sluice/sluice/internal/httpapi/web/webtest"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/topic"
)

var (
	screenshot = flag.Bool("screenshot", false, "write the README's picture, docs/timeline.png")
	gallery    = flag.String("gallery", "", "write a picture of every view, wide and narrow, light and dark, to this `directory`")
)

func TestScreenshot(t *testing.T) {
	if !*screenshot && *gallery == "" {
		t.Skip("give -screenshot or -gallery")
	}
	b := launch(t)
	s, slow := playScene(t)
	if *screenshot {
		b.photograph(s.URL()+"/ui/timeline", "../../docs/timeline.png", 1280, 2, "light")
	}
	if *gallery == "" {
		return
	}
	dead := webtest.Get[web.Messages](s, "queues/orders-dlq/messages").Messages[0].ID
	run := webtest.Get[web.Invocations](s, "functions/orders/invocations").Invocations[1].RequestID
	shop, loop := webtest.StartShop(t), startLoop(t)
	shop.Send("orders", "order-1", "order-2", "order-1")
	loop.Send("app-in-1A2B", "start")
	shop.Drain()
	loop.Drain()
	scene, data := s.URL()+"/ui/", shop.URL()+"/ui/"
	for name, address := range map[string]string{
		"overview": scene, "timeline": scene + "timeline", "trace": scene + "trace?message=" + slow, "experiment": scene + "experiment",
		"queue": scene + "queues/orders-dlq?open=" + dead, "function": scene + "functions/orders?open=" + run, "empty": scene + "queues/orders",
		"overview-data": data, "overview-loop": loop.URL(), "overview-crowd": startCrowd(t).URL(), "overview-empty": start(t, sluice.Stack{}).URL(),
		"table": data + `tables/ledger?open={"id":"order-1"}`, "bucket": data + "buckets/receipts?open=last.txt",
		"bus": data + "buses/billing?open=placed", "parameters": data + "parameters?open=/shop/token",
	} {
		for _, width := range []int64{1280, 390} {
			for _, scheme := range []string{"light", "dark"} {
				b.photograph(address, filepath.Join(*gallery, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), width, 1, scheme)
			}
		}
	}
}

// photograph writes a picture of a whole page. It needs Chromium.
func (b *browser) photograph(url, file string, width int64, scale float64, scheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	must(b.t, err)
	resize := func(height int64) {
		must(b.t, perform(b.ctx, chromedp.EmulateViewport(width, height, chromedp.EmulateScale(scale))))
	}
	resize(600)
	b.open(url)
	b.see("h1, .empty", "")
	resize(eval[int64](b, "document.documentElement.scrollHeight"))
	picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	must(b.t, err)
	must(b.t, os.WriteFile(file, picture, 0o644))
}

// job tells the scene's handler how to behave.
type job struct {
	ID, Takes string
	Cents     int
	Heartbeat bool
}

// playScene runs a message of each kind in real time, and returns the id of the slowest.
func playScene(t *testing.T) (s webtest.Server, slow string) {
	handler := func(ctx context.Context, event events.SQSEvent) error { return work(ctx, s, event.Records[0]) }
	stack := webtest.Orders(handler)
	stack.Queues[0].VisibilityTimeout, stack.Queues[0].MaxReceiveCount = 2*time.Second, 3
	stack.Functions[0].Timeout, stack.Mappings[0].Misaligned = 10*time.Second, true
	stack.Queues = append(stack.Queues, sluice.Queue{Name: "receipts", VisibilityTimeout: 30 * time.Second})
	stack.Functions = append(stack.Functions, sluice.Function{Name: "mailer", Timeout: 3 * time.Second, Code: sluice.Code{Func: handler}})
	stack.Mappings = append(stack.Mappings, sluice.Mapping{Queue: "receipts", Function: "mailer", BatchSize: 1})
	stack.Topics = []sluice.Topic{{Name: "checkout", Subscriptions: []topic.Subscription{{Queue: "orders"}, {Queue: "receipts"}}}}
	stack.Tables = []sluice.Table{{Name: "charges", PartitionKey: sluice.Key{Name: "id"}}}
	s = start(t, stack)

	for i, m := range []struct{ to, body string }{
		{"orders", `{"takes":"1.2s","id":"order-1"}`},
		{"orders", `{"takes":"3s","id":"order-2"}`},
		{"orders", `{"takes":"4.8s","id":"order-3"}`},
		{"orders", `{"heartbeat":true,"takes":"4.8s","id":"order-4"}`},
		{"orders", `{"cents":-899,"takes":"0.7s","id":"order-5"}`},
		{"receipts", `{"takes":"4s","to":"ada@example.com"}`},
	} {
		if id := s.Send(m.to, m.body)[0]; i == 2 {
			slow = id
		}
		time.Sleep(300 * time.Millisecond)
	}
	s.Drain()
	return s, slow
}

func work(ctx context.Context, s webtest.Server, m events.SQSMessage) error {
	var j job
	malformed := json.Unmarshal([]byte(m.Body), &j)
	takes, notADuration := time.ParseDuration(j.Takes)
	q, noQueue := s.Queues().Find(m.EventSourceARN)
	if err := errors.Join(malformed, notADuration, noQueue); err != nil {
		return err
	}
	if q.Name() == "receipts" && m.Attributes["ApproximateReceiveCount"] != "1" {
		takes /= 4 // the mail server has recovered
	}
	if j.Heartbeat {
		beating, stop := context.WithCancel(ctx)
		defer stop()
		go func() {
			for pause(beating, time.Second) == nil {
				_ = q.ChangeVisibility(beating, queue.VisibilityChange{ReceiptHandle: m.ReceiptHandle, Timeout: 2 * time.Second}) // the picture would show it
			}
		}()
	}
	if j.ID == "" {
		return pause(ctx, takes)
	}
	return charge(ctx, s, j, takes)
}

// charge reads an order's item early in its time, and writes it late.
func charge(ctx context.Context, s webtest.Server, j job, takes time.Duration) error {
	item := fmt.Sprintf(`{"id":{"S":%q}}`, j.ID)
	err := errors.Join(
		pause(ctx, takes*2/10), s.CallAWS(ctx, "dynamodb", "GetItem", `{"TableName":"charges","Key":`+item+`}`), pause(ctx, takes*7/10))
	if j.Cents < 0 {
		return errors.Join(err, fmt.Errorf("cannot charge %d cents", j.Cents))
	}
	return errors.Join(err, s.CallAWS(ctx, "dynamodb", "PutItem", `{"TableName":"charges","Item":`+item+`}`), pause(ctx, takes/10))
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
