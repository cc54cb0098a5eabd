package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/base/policy"
)

const (
	queue  = "arn:aws:sqs:us-east-1:123456789012:orders"
	friend = "111122223333"
)

func parse(t *testing.T, statements ...string) *policy.Document {
	t.Helper()
	d, err := policy.Parse(`{"Version":"2012-10-17","Statement":[` + strings.Join(statements, ",") + `]}`)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestStatementAppliesOnlyWhenEveryElementMatches(t *testing.T) {
	send := policy.Request{Account: friend, Action: "sqs:SendMessage", Resource: queue}
	anonymous, sns, batch := send, send, send
	anonymous.Account = ""
	sns.Account, sns.Service = "", "sns.amazonaws.com"
	batch.Action = "sqs:SendMessageBatch"

	for _, c := range []struct {
		elements string
		request  policy.Request
		want     bool
	}{
		{`"Action":"*","Principal":"*"`, anonymous, true},
		{`"Action":"*","Principal":{"AWS":"*"}`, sns, true},
		{`"Action":"*","Principal":{"AWS":111122223333}`, send, true},
		{`"Action":"*","Principal":{"AWS":["arn:aws:iam::111122223333:root"]}`, send, true},
		{`"Action":"*","Principal":{"AWS":"444455556666"}`, send, false},
		{`"Action":"*","Principal":{"AWS":"111122223333"}`, anonymous, false},
		{`"Action":"*","Principal":{"Service":"sns.amazonaws.com"}`, sns, true},
		{`"Action":"*","Principal":{"Service":"sns.amazonaws.com"}`, send, false},
		{`"Action":"*","NotPrincipal":{"AWS":"111122223333"}`, send, false},
		{`"Action":"*","NotPrincipal":{"AWS":"111122223333"}`, anonymous, true},
		{`"Action":"SQS:sendmessage"`, send, true},
		{`"Action":"sqs:SendMessage"`, batch, true},
		{`"Action":["sqs:Receive*","sqs:*Mess?ge"]`, send, true},
		{`"Action":"sqs:Send"`, send, false},
		{`"NotAction":"sqs:Send*"`, send, false},
		{`"NotAction":"sqs:Delete*"`, send, true},
		{`"Action":"*","Resource":"arn:aws:sqs:*:ord*"`, send, true},
		{`"Action":"*","Resource":"arn:aws:sqs:*:Orders"`, send, false},
		{`"Action":"*","Resource":[]`, send, false},
		{`"Action":"*","NotResource":"` + queue + `"`, send, false},
		{`"Action":"*","Resource":"*${aws:username}"`, send, false},
		{`"Action":"*","Condition":{"StringEquals":{"aws:PrincipalAccount":"${aws:PrincipalAccount}"}}`, send, true},
	} {
		got := parse(t, `{"Effect":"Allow",`+c.elements+`}`).Decide(c.request)
		if (got == policy.Allow) != c.want {
			t.Errorf("%s on %+v: %v", c.elements, c.request, got)
		}
	}
}

func TestAResourcesPolicyGrantsNothingWithoutAPrincipal(t *testing.T) {
	r := policy.Request{Service: "sns.amazonaws.com", Action: "sqs:SendMessage", Resource: queue}
	for principal, want := range map[string]bool{``: false, `"Principal":"*",`: true} {
		if parse(t, `{`+principal+`"Effect":"Allow","Action":"*"}`).Grants(r) != want {
			t.Errorf("with the principal %q: granted is %v", principal, !want)
		}
	}
}

func TestDenyWinsInEitherOrder(t *testing.T) {
	allow, deny := `{"Effect":"Allow","Action":"*"}`, `{"Effect":"Deny","Action":"sqs:PurgeQueue"}`
	for _, d := range []*policy.Document{parse(t, allow, deny), parse(t, deny, allow)} {
		for action, want := range map[string]policy.Decision{"sqs:PurgeQueue": policy.Deny, "sqs:SendMessage": policy.Allow} {
			if got := d.Decide(policy.Request{Action: action}); got != want {
				t.Errorf("%s: got %v, want %v", action, got, want)
			}
		}
	}
}

// From "IAM JSON policy elements: Condition operators".
func TestConditionOperators(t *testing.T) {
	// Each of yes and no lists values of the key; "-" leaves it unset.
	for _, c := range []struct{ operator, value, yes, no string }{
		{"StringEquals", `["a","b"]`, "a b", "A c -"},
		{"StringNotEquals", `["a","b"]`, "c -", "a b"},
		{"StringEqualsIgnoreCase", `"a"`, "A", "b -"},
		{"StringEqualsIfExists", `"a"`, "a -", "b"},
		{"StringLike", `"a*c?"`, "abbcd acc", "ac -"},
		{"ForAllValues:StringEquals", `"a"`, "a -", "b"},
		{"ForAnyValue:StringNotEquals", `"a"`, "b", "a -"},
		{"ArnLike", `"arn:aws:sns:*:1:t*"`, "arn:aws:sns:r:1:topic", "arn:aws:sns:r:2:1:topic x -"},
		{"ArnNotEquals", `"arn:aws:sns:r:1:t"`, "arn:aws:sns:r:1:u -", "arn:aws:sns:r:1:t"},
		{"IpAddress", `["10.0.0.0/8","::1"]`, "10.1.2.3 ::1", "11.0.0.1 x -"},
		{"NotIpAddress", `"10.0.0.0/8"`, "11.0.0.1 -", "10.0.0.1"},
		{"Bool", `false`, "false", "true -"},
		{"Null", `"true"`, "-", "a"},
		{"Null", `"false"`, "a", "-"},
		{"NumericLessThan", `1.2`, "1.1", "1.2 x -"},
		{"NumericGreaterThanEquals", `"5"`, "5 6", "4"},
		{"DateGreaterThan", `"2020-01-01"`, "2020-01-01T00:00:01Z 1600000000", "2020-01-01T00:00:00Z"},
	} {
		d := parse(t, fmt.Sprintf(`{"Effect":"Allow","Action":"*","Condition":{%q:{"AWS:KEY":%s}}}`, c.operator, c.value))
		for want, values := range map[policy.Decision]string{policy.Allow: c.yes, policy.NoMatch: c.no} {
			for value := range strings.FieldsSeq(values) {
				var r policy.Request
				if value != "-" {
					r.Context = map[string]string{"aws:Key": value}
				}
				if got := d.Decide(r); got != want {
					t.Errorf("%s %s on %s: got %v", c.operator, c.value, value, got)
				}
			}
		}
	}
}

func TestParseRefusesWhatItCannotEvaluate(t *testing.T) {
	invalid := []string{``, `null`, `[]`, `{} x`, `{"Version":"2020"}`, `{"Statements":[]}`, `{"Statement":[1]}`,
		`{"Statement":{"Effect":"allow","Action":"*"}}`, `{"Statement":{"Effect":"Allow"}}`}
	for element := range strings.FieldsSeq(`"NotAction":"*" "Resources":"*" "Resource":{} "Principal":"me" "Principal":{"Aws":"*"} "Condition":[]
		"Condition":{"BinaryEquals":{"k":"eA=="}} "Condition":{"IpAddress":{"k":"x"}} "Condition":{"Bool":{"k":"maybe"}}`) {
		invalid = append(invalid, `{"Statement":{"Effect":"Allow","Action":"*",`+element+`}}`)
	}
	for _, text := range invalid {
		if _, err := policy.Parse(text); err == nil {
			t.Errorf("Parse(%s) succeeded", text)
		}
	}
}

func TestEachResourceOfAStatementIsMatched(t *testing.T) {
	d := parse(t,
		`{"Effect":"Allow","Action":"*","Resource":["arn:aws:sqs:*:*:orders","arn:aws:sqs:*:*:refund?","arn:aws:sns:*","arn:aws:s3:::${aws:username}"]}`,
		`{"Effect":"Deny","Action":"*","Resource":["arn:aws:sns:*:*:audit"]}`)
	for resource, want := range map[string]policy.Decision{
		queue:                       policy.Allow,
		queue + "-dlq":              policy.NoMatch,
		"arn:aws:lambda:r:1:orders": policy.NoMatch,
		"arn:aws:sqs:r:1:refunds":   policy.Allow,
		"arn:aws:sns:r:1:orders":    policy.Allow,
		"arn:aws:sns:r:1:audit":     policy.Deny,
		"arn:aws:s3:::deployer":     policy.Allow,
	} {
		if got := d.Decide(policy.Request{Action: "any:Call", Resource: resource, Context: map[string]string{"aws:username": "deployer"}}); got != want {
			t.Errorf("%s: %v, want %v", resource, got, want)
		}
	}
}
