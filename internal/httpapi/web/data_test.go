package web_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/internal/httpapi/web"
	"github.com/sluice/sluice/internal/httpapi/web/webtest"
	"github.com/sluice/sluice/store"
)

func TestAHiddenValueIsNeitherGivenNorFound(t *testing.T) {
	s := webtest.StartShop(t)
	for _, path := range []string{"parameters", "secrets", "status", "flow"} {
		if answer := webtest.Get[json.RawMessage](s, path); strings.Contains(string(answer), "hunter2") {
			t.Errorf("%s answers %s", path, answer)
		}
	}
	for path, want := range map[string]string{
		"parameters?contains=hunter": "", "secrets?contains=hunter": "", "secrets?contains=Signing": "signing-key=;",
		"parameters?contains=EURO": "/shop/currency=euro;", "parameters?after=/shop/currency": "/shop/token=;",
	} {
		got := ""
		for _, p := range webtest.Get[web.Parameters](s, path).Parameters {
			got += p.Name + "=" + p.Value + ";"
		}
		equal(t, path, got, want)
	}
}

func TestTheWritesOfAKeyArePagedNewestFirst(t *testing.T) {
	s := webtest.StartShop(t)
	for _, id := range []string{"a", "ab", "a"} {
		s.Send("orders", id)
		s.Drain()
	}
	query := url.Values{"resource": {webtest.Get[web.Status](s, "status").Tables[0].ARN}, "key": {`{"id":"a"}`}, "limit": {"1"}}
	var got []string
	for more := true; more; {
		page := webtest.Get[web.Writes](s, "writes?"+query.Encode())
		for _, w := range page.Writes {
			got = append(got, fmt.Sprint(w.Function, " ", w.Done, " ", w.Error))
		}
		query.Set("after", fmt.Sprint(page.Next))
		more = page.Next != 0
	}
	equal(t, "writes", got, []string{"orders false ConditionalCheckFailedException", "orders true "})
}

func TestAnItemIsFoundByTheKeyThatItIsListedWith(t *testing.T) {
	s := webtest.Start(t, still(), sluice.Stack{Tables: []sluice.Table{
		{Name: "things", PartitionKey: sluice.Key{Name: "p", Type: "B"}, SortKey: sluice.Key{Name: "n", Type: "N"}},
	}})
	must(t, s.CallAWS(t.Context(), "dynamodb", "PutItem", `{"TableName":"things","Item":{"p":{"B":"/wA="},"n":{"N":"-12345678901234567890.5"}}}`))
	listed := webtest.Get[web.Rows](s, "tables/things/rows").Rows[0]
	equal(t, "row", webtest.Get[web.Row](s, "tables/things/row?key="+url.QueryEscape(listed.Key)), listed)
	equal(t, "a missing item", webtest.Get[web.Row](s, "tables/things/row?key="+url.QueryEscape(`{"n":1,"p":"/wA="}`)).Item, "")
}

func TestAnObjectIsPreviewedAsTextAndDownloadedAsAFile(t *testing.T) {
	s := webtest.StartShop(t)
	long := "x" + strings.Repeat("é", 40_000)
	for name, content := range map[string]string{"long.html": long, "binary": "\xff\x00"} {
		webtest.Call[intake.Sent](s, http.MethodPost, "send", intake.Request{To: "receipts", Upload: &intake.Upload{Name: name, Content: []byte(content)}})
	}
	if p := webtest.Get[web.Preview](s, "buckets/receipts/object?key=long.html"); !p.Cut || p.Text == nil || *p.Text != long[:64<<10-1] {
		t.Errorf("the preview of a long text is not its first whole characters; cut is %v", p.Cut)
	}
	equal(t, "the text of a binary object", webtest.Get[web.Preview](s, "buckets/receipts/object?key=binary").Text, nil)

	response, err := http.Get(s.URL() + "/api/buckets/receipts/content?key=long.html")
	must(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	must(t, err)
	equal(t, "download", []string{response.Header.Get("Content-Type"), response.Header.Get("Content-Disposition"), string(content)},
		[]string{"application/octet-stream", "attachment; filename=long.html", long})
}

func TestTheFlowHasOnlyCallsThatWereAcceptedAndKeepsThemOverARestart(t *testing.T) {
	db, err := store.Open(t.TempDir(), store.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	var s webtest.Server
	stack := webtest.Orders(func(ctx context.Context) error {
		_ = s.CallAWS(ctx, "s3", "PUT /missing/key", "refused")
		_ = s.CallAWS(ctx, "s3", "GET /inputs", "")
		return s.CallAWS(ctx, "s3", "PUT /outputs/key", "accepted")
	})
	stack.Buckets = []sluice.Bucket{{Name: "inputs"}, {Name: "outputs"}}
	s = webtest.Start(t, sluice.Options{Store: db}, stack)
	s.Send("orders", "a")
	s.Drain()
	for range 2 {
		var got []string
		for _, e := range webtest.Get[web.Flow](s, "flow").Edges {
			got = append(got, fmt.Sprint(arn.Name(e.From), " ", e.Kind, " ", arn.Name(e.To)))
		}
		equal(t, "edges", got, []string{"orders mapping orders", "orders dead-letter orders-dlq", "orders write outputs"})
		must(t, s.Close())
		s = webtest.Start(t, sluice.Options{Store: db}, stack)
	}
}

func TestTheSampleEventIsOneOfTheFunctionsQueue(t *testing.T) {
	s := webtest.Start(t, still(), webtest.Orders(webtest.RefusePoison))
	var event events.SQSEvent
	must(t, json.Unmarshal([]byte(webtest.Get[web.SampleEvent](s, "functions/orders/event").Event), &event))
	m := event.Records[0]
	equal(t, "record", []string{m.EventSourceARN, m.Attributes["ApproximateReceiveCount"]}, []string{"arn:aws:sqs:us-east-1:123456789012:orders", "1"})
}
