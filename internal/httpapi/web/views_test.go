package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/httpapi/web"
	"github.com/sluice/sluice/internal/httpapi/web/webtest"
	"github.com/sluice/sluice/internal/services"
	"github.com/sluice/sluice/internal/services/dynamodb"
	"github.com/sluice/sluice/internal/services/dynamodb/attr"
	"github.com/sluice/sluice/internal/services/s3"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/store"
)

// BenchmarkViews makes the calls of each view, one after another, on a durable
// server that has handled 100,000 messages and has a million more queued.
func BenchmarkViews(b *testing.B) {
	db, err := store.Open(b.TempDir(), store.Options{})
	must(b, err)
	b.Cleanup(func() { must(b, db.Close()) })
	stack := webtest.Orders(webtest.RefusePoison)
	stack.Mappings[0].BatchSize = 10
	s := webtest.Start(b, sluice.Options{Store: db}, stack)
	sent := 0
	fill := func(n int) (lastID string) {
		for bodies := make([]string, 10_000); n > 0; n -= len(bodies) {
			for i := range bodies {
				sent++
				bodies[i] = fmt.Sprintf(`{"id":"order-%d","item":"kettle","cents":3499}`, sent)
			}
			lastID = s.Send("orders", bodies...)[len(bodies)-1]
		}
		return lastID
	}
	fill(100_000)
	s.Drain()
	webtest.Call[web.Mapping](s, http.MethodPatch, "mappings/"+webtest.Get[web.Status](s, "status").Mappings[0].UUID, web.MappingChange{Enabled: new(false)})
	newest := fill(1_000_000)
	request := webtest.Get[web.Invocations](s, "functions/orders/invocations").Invocations[0].RequestID

	benchmarkViews(b, s, [][]string{
		{"overview", "findings", "charts", "flow"},
		{"timeline", "timeline?limit=30"},
		{"timeline-troubled", "timeline?limit=30&troubled=true"},
		{"trace-id", "trace?quick=true&message=" + newest},
		{"trace-common-text", "trace?quick=true&message=kettle"},
		{"trace-queue-name", "trace?quick=true&message=orders"}, // in every event, but in no body
		{"trace-no-match", "trace?quick=true&message=teapot"},
		{"queue", "queues/orders/messages?limit=25", "charts"},
		{"queue-in-flight", "queues/orders/messages?limit=25&state=in-flight", "charts"},
		{"queue-search", "queues/orders/messages?limit=25&contains=teapot", "charts"},
		{"function", "functions/orders/invocations", "functions/orders/invocations/" + request, "charts"},
		{"experiment", "findings", "timeline?limit=10&queue=orders"},
	})
}

// BenchmarkViewsOfData is BenchmarkViews for a million items, a million objects and a journal that is full of writes.
func BenchmarkViewsOfData(b *testing.B) {
	const size = 1_000_000
	s := webtest.StartShop(b)
	set, table := services.Of(s.Server), dynamodb.ID{Name: "ledger"}
	tableARN := webtest.Get[web.Status](s, "status").Tables[0].ARN
	for i := range size {
		id := fmt.Sprint("order-", i)
		item := attr.Item{{Name: "cents", Value: attr.Int(i)}, {Name: "id", Value: attr.String(id)}, {Name: "item", Value: attr.String("kettle")}}
		must(b, set.Tables.Seed([]dynamodb.SeedItem{{Table: table, Item: item}}))
		_, err := set.Buckets.PutObject(b.Context(), s3.Write{Bucket: "receipts", Key: id}, s3.Body{Reader: strings.NewReader("a"), Size: 1})
		must(b, err)
		s.Journal().Record(journal.Event{Kind: journal.CallMade, Actor: journal.Actor{Function: "orders", RequestID: id}, Call: &journal.Call{
			Service: "dynamodb", Action: "PutItem", Write: true, Status: http.StatusOK,
			Accesses: []journal.Access{{Resource: tableARN, Keys: []string{item[1:2].String()}, Write: true}},
		}})
	}
	key := url.QueryEscape(`{"id":"order-1"}`)
	benchmarkViews(b, s, [][]string{
		{"overview", "findings", "charts", "flow"},
		{"table", "tables/ledger/rows?limit=25"},
		{"table-search", "tables/ledger/rows?limit=25&contains=teapot"},
		{"item", "tables/ledger/rows?limit=25", "tables/ledger/row?key=" + key, "writes?limit=10&resource=" + tableARN + "&key=" + key},
		{"bucket", "buckets/receipts/objects?limit=25"},
		{"bucket-search", "buckets/receipts/objects?limit=25&contains=teapot"},
		{"object", "buckets/receipts/objects?limit=25", "buckets/receipts/object?key=order-1", "writes?limit=10&resource=arn:aws:s3:::receipts&key=order-1"},
	})
}

// benchmarkViews takes the name of each view, followed by the paths that it gets.
func benchmarkViews(b *testing.B, s webtest.Server, views [][]string) {
	b.Helper()
	for _, view := range views {
		b.Run(view[0], func(b *testing.B) {
			s, worst := webtest.Server{Server: s.Server, TB: b}, time.Duration(0)
			for b.Loop() {
				began := time.Now()
				for _, path := range append([]string{"status"}, view[1:]...) {
					webtest.Get[json.RawMessage](s, path)
				}
				worst = max(worst, time.Since(began))
			}
			b.ReportMetric(worst.Seconds()*1000, "worst-ms")
		})
	}
}
