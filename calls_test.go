package sluice_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/explain/trace"
	"github.com/sluice/sluice/internal/httpapi/awsapi/forward"
	"github.com/sluice/sluice/internal/httpapi/web/webtest"
	"github.com/sluice/sluice/internal/services/dynamodb"
	"github.com/sluice/sluice/internal/services/s3"
)

func (r rig) callAWS(ctx context.Context, service, action, body string) error {
	return webtest.Server{Server: r.Server}.CallAWS(ctx, service, action, body)
}

// runOnce starts a server with the table orders, and gives its handler one message, "order-7".
func runOnce(t *testing.T, options sluice.Options, policy string, handler func(context.Context, rig) error) rig {
	t.Helper()
	var r rig
	stack := stackOf(sluice.Queue{}, func(ctx context.Context) error { return handler(ctx, r) })
	if policy != "" {
		stack.Policies = map[string]string{"f": `{"Statement":[{"Effect":"Allow","Action":"sqs:*","Resource":"*"},` + policy + `]}`}
	}
	r = start(t, options, stack)
	must(t, r.callAWS(t.Context(), "dynamodb", "CreateTable", `{"TableName":"orders","BillingMode":"PAY_PER_REQUEST",
		"AttributeDefinitions":[{"AttributeName":"id","AttributeType":"S"}],"KeySchema":[{"AttributeName":"id","KeyType":"HASH"}]}`))
	r.send("q", "order-7")
	_, err := r.Drain(t.Context(), sluice.SkipOptions{MaxDeliveries: 3})
	must(t, err)
	return r
}

func (r rig) wantTraced(lines ...string) {
	r.t.Helper()
	var text strings.Builder
	must(r.t, trace.Find(r.Journal(), "order-7").WriteText(&text, false))
	rest := strings.Join(strings.Fields(text.String()), " ")
	for _, line := range lines {
		var found bool
		if _, rest, found = strings.Cut(rest, line); !found {
			r.t.Fatalf("the trace lacks %q, or has it out of order:\n%s", line, &text)
		}
	}
}

// wantFinding checks that there is one finding with a code, and that its JSON has each text.
func (r rig) wantFinding(code finding.Code, texts ...string) {
	r.t.Helper()
	found := slices.DeleteFunc(r.Findings(), func(f sluice.Finding) bool { return f.Code != code })
	got, _ := json.Marshal(found)
	if len(found) != 1 || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(string(got), text) }) {
		r.t.Errorf("got %s, want one %s with %q", got, code, texts)
	}
}

const putOrder = `{"TableName":"orders","Item":{"id":{"S":"7"}},"ConditionExpression":"attribute_not_exists(id)"}`

func TestATraceShowsARunsCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := runOnce(t, offline, "", func(ctx context.Context, r rig) error {
			for range 30 {
				_ = r.callAWS(ctx, "dynamodb", "GetItem", `{"TableName":"orders","Key":{"id":{"S":"7"}}}`)
			}
			_ = r.callAWS(ctx, "dynamodb", "PutItem", putOrder)
			_ = r.callAWS(ctx, "dynamodb", "PutItem", putOrder)
			return nil
		})
		r.wantTraced("f started", `called dynamodb GetItem orders {"id":"7"}: ok`,
			`called dynamodb PutItem orders {"id":"7"}: ConditionalCheckFailedException`, "made 11 more calls, which --json lists", "returned")
		if calls := trace.Find(r.Journal(), "order-7").Matches[0].Receives[0].Run.Calls; len(calls) != 32 || calls[0].Write || !calls[31].Write {
			t.Errorf("got %+v", calls)
		}
	})
}

func TestARefusedActionIsNotBlamedOnTheMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := runOnce(t, offline, "", func(ctx context.Context, r rig) error { return r.callAWS(ctx, "dynamodb", "ExecuteStatement", "{}") })
		r.wantFinding(finding.ServiceRefused, `"harm"`, "dynamodb:ExecuteStatement", "--forward dynamodb=URL")
		r.wantTraced("called dynamodb ExecuteStatement: refused by sluice")
		if slices.ContainsFunc(r.Findings(), func(f sluice.Finding) bool { return f.Code == finding.PoisonMessage }) {
			t.Error("the message is called poison")
		}
	})
}

func TestACallAfterItsInvocationIsAFinding(t *testing.T) {
	for outcome, handler := range map[string]func(put func()){
		"ok":           func(put func()) { time.AfterFunc(time.Second, put) },
		"AccessDenied": func(put func()) { time.Sleep(11 * time.Second); put() }, // past the timeout
	} {
		synctest.Test(t, func(t *testing.T) {
			var retry atomic.Bool
			r := runOnce(t, offline, "", func(ctx context.Context, r rig) error {
				if !retry.Swap(true) {
					handler(func() { _ = r.callAWS(ctx, "dynamodb", "PutItem", putOrder) })
				}
				return nil
			})
			time.Sleep(5 * time.Second)
			r.wantFinding(finding.CallAfterInvocation, `"risk"`, "dynamodb PutItem", ": "+outcome)
			r.wantTraced("called dynamodb PutItem", "after the invocation had ended")
		})
	}
}

// useEveryService makes calls that need a permission on each kind of resource. Most fail, which does not matter.
func useEveryService(ctx context.Context, r rig) error {
	for _, c := range [][3]string{
		{"dynamodb", "Query", `{"TableName":"orders","IndexName":"day","KeyConditionExpression":"d = :d","ExpressionAttributeValues":{":d":{"S":"1"}}}`},
		{"dynamodb", "BatchGetItem", `{"RequestItems":{"orders":{"Keys":[{"id":{"S":"7"}}]}}}`},
		{"dynamodb", "TransactWriteItems", `{"TransactItems":[{"Put":` + putOrder + `},
			{"ConditionCheck":{"TableName":"orders","Key":{"id":{"S":"8"}},"ConditionExpression":"attribute_not_exists(id)"}}]}`},
		{"s3", "GET /uploads/in/7.json?X-Amz-Signature=hunter2", ""},
		{"s3", "GET /uploads/out/7.json", ""},
		{"s3", "GET /uploads?list-type=2", ""},
		{"ssm", "PutParameter", `{"Name":"/app/key","Type":"SecureString","Value":"hunter2"}`},
		{"secretsmanager", "CreateSecret", `{"Name":"db","SecretString":"hunter2"}`},
		{"secretsmanager", "GetSecretValue", `{"SecretId":"db"}`},
		{"events", "PutEvents", `{"Entries":[{"Source":"shop","DetailType":"paid","Detail":"{}"}]}`},
	} {
		_ = r.callAWS(ctx, c[0], c[1], c[2])
	}
	return nil
}

func TestTheDoctorKnowsThePermissionsOfBuiltInAndForwardedCalls(t *testing.T) {
	emulator := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer emulator.Close()
	for _, forward := range []map[string]string{nil, {"*": emulator.URL}} {
		r := runOnce(t, sluice.Options{Offline: true, Forward: forward},
			`{"Effect":"Allow","Action":"s3:GetObject","Resource":"arn:aws:s3:::uploads/in/*"}`, useEveryService)
		const own = ":us-east-1:123456789012:"
		want := []string{
			"dynamodb:BatchGetItem dynamodb:ConditionCheckItem dynamodb:PutItem on arn:aws:dynamodb" + own + "table/orders",
			"dynamodb:Query on arn:aws:dynamodb" + own + "table/orders/index/day",
			"events:PutEvents on arn:aws:events" + own + "event-bus/default",
			"s3:ListBucket on arn:aws:s3:::uploads",
			"s3:GetObject on arn:aws:s3:::uploads/*",
			"secretsmanager:CreateSecret secretsmanager:GetSecretValue on arn:aws:secretsmanager" + own + "secret:db-??????",
			"ssm:PutParameter on arn:aws:ssm" + own + "parameter/app/key",
		}
		var policy struct {
			Statement []struct{ Action, Resource []string }
		}
		for _, f := range r.Findings() {
			if f.Code == finding.MissingPermission {
				must(t, json.Unmarshal([]byte(f.Fix.Value), &policy))
			}
		}
		var got []string
		for _, s := range policy.Statement {
			got = append(got, strings.Join(s.Action, " ")+" on "+strings.Join(s.Resource, " "))
		}
		if !slices.Equal(got, want) {
			t.Errorf("forwarding %v, got\n%s", forward, strings.Join(got, "\n"))
		}
		r.wantTraced("called s3 GetObject uploads in/7.json", "called ssm PutParameter /app/key", "called secretsmanager GetSecretValue db")
		if events, _ := json.Marshal(slices.Collect(r.Journal().Events(0))); strings.Contains(string(events), "hunter2") {
			t.Errorf("the journal has a secret: %s", events)
		}
	}
}

func TestForwardTakesOneServiceOrAllThatHoldData(t *testing.T) {
	emulator := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "emulator", http.StatusTeapot) }))
	defer emulator.Close()
	for route, want := range map[string]string{"*": "dynamodb s3 ssm secretsmanager events kinesis", "dynamodb": "dynamodb", "sts": "sts"} {
		r := start(t, sluice.Options{Offline: true, Forward: map[string]string{route: emulator.URL}}, sluice.Stack{})
		var got []string
		for service := range strings.FieldsSeq("sqs sns sts dynamodb s3 ssm secretsmanager events kinesis") {
			if err := r.callAWS(t.Context(), service, "Any", "{}"); err != nil && err.Error() == "emulator\n" {
				got = append(got, service)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("with a route for %s, the emulator got %v", route, got)
		}
	}
}

func TestAQueueThatRefusesABucketOrARuleIsAFindingBeforeAndAfterADelivery(t *testing.T) {
	const queueARN = "arn:aws:sqs:us-east-1:123456789012:q"
	const anyone = `{"Statement":[{"Effect":"Allow","Principal":"*","Action":"sqs:SendMessage"}]}`
	for source, c := range map[string]struct {
		principal string
		setUp     [][3]string
		deliver   [3]string
	}{
		"bucket uploads": {"s3.amazonaws.com where aws:SourceArn is arn:aws:s3:::uploads", [][3]string{
			{"s3", "PUT /uploads", ""},
			{"s3", "PUT /uploads?notification", "<NotificationConfiguration><QueueConfiguration><Queue>" + queueARN +
				"</Queue><Event>s3:ObjectCreated:*</Event></QueueConfiguration></NotificationConfiguration>"},
		}, [3]string{"s3", "PUT /uploads/order-7", "content"}},
		"rule paid": {"events.amazonaws.com where aws:SourceArn is arn:aws:events:us-east-1:123456789012:rule/paid", [][3]string{
			{"events", "PutRule", `{"Name":"paid","EventPattern":"{\"source\":[\"shop\"]}"}`},
			{"events", "PutTargets", `{"Rule":"paid","Targets":[{"Id":"1","Arn":"` + queueARN + `"}]}`},
		}, [3]string{"events", "PutEvents", `{"Entries":[{"Source":"shop","DetailType":"order-7","Detail":"{}"}]}`}},
	} {
		r := start(t, offline, sluice.Stack{Queues: []sluice.Queue{{Name: "q"}}})
		must(t, r.queue("q").SetAttributes(t.Context(), map[string]string{"Policy": anyone}))
		for _, call := range c.setUp {
			must(t, r.callAWS(t.Context(), call[0], call[1], call[2]))
		}
		if found := r.Findings(); len(found) > 0 {
			t.Errorf("with a policy that allows the %s, got %+v", source, found)
		}
		must(t, r.queue("q").SetAttributes(t.Context(), map[string]string{"Policy": ""}))
		r.wantFinding(finding.DeliveryDenied, `"risk"`, "The "+source+" cannot deliver", c.principal)
		must(t, r.callAWS(t.Context(), c.deliver[0], c.deliver[1], c.deliver[2]))
		r.wantFinding(finding.DeliveryDenied, `"harm"`, "sent by the "+source, c.principal)
		r.wantTraced("sent by " + strings.Fields(source)[1] + ", and refused by q")
	}
}

func TestTablesAndBucketsAreCreatedOnceAtTheirEmulator(t *testing.T) {
	const region = "eu-west-1"
	emulator := start(t, sluice.Options{Region: region}, sluice.Stack{})
	tables := []dynamodb.Definition{{
		TableName: "orders", BillingMode: dynamodb.PayPerRequest, TimeToLiveAttribute: "expires",
		AttributeDefinitions: []dynamodb.AttributeDefinition{{AttributeName: "id", AttributeType: "S"}},
		KeySchema:            []dynamodb.KeySchemaElement{{AttributeName: "id", KeyType: dynamodb.Hash}},
	}}
	create := func(routes forward.Routes) error {
		return routes.Create(t.Context(), region, tables, []s3.Definition{{Name: "uploads"}})
	}
	must(t, create(forward.Routes{"kinesis": emulator.URL()}))
	if emulator.callAWS(t.Context(), "s3", "HEAD /uploads", "") == nil {
		t.Error("the bucket was created though S3 is not forwarded")
	}
	for range 2 {
		must(t, create(forward.Routes{"*": emulator.URL()}))
	}
	must(t, emulator.callAWS(t.Context(), "s3", "HEAD /uploads", ""))
	err := emulator.callAWS(t.Context(), "dynamodb", "UpdateTimeToLive", `{"TableName":"arn:aws:dynamodb:eu-west-1:123456789012:table/orders",
		"TimeToLiveSpecification":{"AttributeName":"expires","Enabled":false}}`)
	must(t, err) // which is refused unless TTL is on

	tables[0].TableName = "x"
	if err := create(forward.Routes{"dynamodb": emulator.URL()}); err == nil || !strings.Contains(err.Error(), "create the table x at "+emulator.URL()) {
		t.Errorf("got %v", err)
	}
}
