package webtest

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/runtime"
)

// CallAWS makes a call as the handler that ctx belongs to, or else as a client. The
// action is an X-Amz-Target, or a method and a path.
func (s Server) CallAWS(ctx context.Context, service, action, body string) error {
	request := httptest.NewRequest(http.MethodPost, "http://127.0.0.1/", strings.NewReader(body))
	if method, path, isREST := strings.Cut(action, " "); isREST {
		request = httptest.NewRequest(method, "http://127.0.0.1"+path, strings.NewReader(body))
	} else {
		request.Header.Set("X-Amz-Target", "Service."+action)
	}
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential="+runtime.AccessKey(ctx)+"/20270101/us-east-1/"+service+"/aws4_request")
	w := httptest.NewRecorder()
	s.Handler().ServeHTTP(w, request)
	if w.Code >= http.StatusBadRequest {
		return errors.New(w.Body.String())
	}
	return nil
}

// StartShop runs [Orders] beside one resource of each other kind. For each message, the
// handler puts an item with the body as its id, unless there is one, and then the object
// receipts/last.txt. Each hidden value has the word hunter2.
func StartShop(tb testing.TB) (s Server) {
	tb.Helper()
	stack := Orders(func(ctx context.Context, event events.SQSEvent) error {
		id, _ := json.Marshal(event.Records[0].Body) // a string always encodes
		_ = s.CallAWS(ctx, "dynamodb", "PutItem", `{"TableName":"ledger","ConditionExpression":"attribute_not_exists(id)",
			"Item":{"id":{"S":`+string(id)+`},"cents":{"N":"12345678901234567890"}}}`) // a repeat is refused
		return s.CallAWS(ctx, "s3", "PUT /receipts/last.txt", event.Records[0].Body)
	})
	stack.Queues = append(stack.Queues, sluice.Queue{Name: "audit"})
	stack.Tables = []sluice.Table{{Name: "ledger", PartitionKey: sluice.Key{Name: "id"}}}
	stack.Buckets = []sluice.Bucket{{Name: "receipts"}}
	stack.Parameters = []sluice.Parameter{{Name: "/shop/currency", Value: "euro"}, {Name: "/shop/token", Value: "hunter2", Type: "SecureString"}}
	stack.Secrets = []sluice.Secret{{Name: "signing-key", Value: "hunter2"}}
	stack.Buses = []sluice.Bus{{Name: "billing"}}
	stack.Rules = []sluice.Rule{{
		Name: "placed", Bus: "billing", Pattern: `{"detail-type":["OrderPlaced"]}`,
		Targets: []sluice.Target{{To: "audit", Role: "arn:aws:iam::123456789012:role/events"}},
	}}
	s = Start(tb, sluice.Options{}, stack)
	return s
}
