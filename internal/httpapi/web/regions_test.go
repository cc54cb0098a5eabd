package web_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/httpapi/web"
	"github.com/sluice/sluice/internal/httpapi/web/webtest"
	"github.com/sluice/sluice/queue"
)

func TestQueuesOfOneNameInTwoRegionsAreKeptApart(t *testing.T) {
	const home, away = "arn:aws:sqs:us-east-1:123456789012:orders", "arn:aws:sqs:eu-west-1:123456789012:orders"
	s := webtest.Start(t, still(), webtest.Orders(webtest.RefusePoison))
	_, err := s.Queues().Create(queue.ID{Region: "eu-west-1", Name: "orders"}, map[string]string{"MessageRetentionPeriod": "60"}, nil)
	must(t, err)
	s.Send("orders", "home")
	s.Drain()
	s.Send(away, "away")

	status := webtest.Get[web.Status](s, "status")
	equal(t, "the mapping's queue", status.QueueLabel(status.Mappings[0].QueueARN), "orders (us-east-1)")
	equal(t, "the other", status.QueueLabel(away), "orders (eu-west-1)")
	equal(t, "a name that is not shared", status.QueueLabel(home+"-dlq"), "orders-dlq")
	for query, want := range map[string]string{"orders": "home", home: "home", away: "away"} {
		if stories := webtest.Get[web.Timeline](s, "timeline?queue="+query).Stories; len(stories) != 1 || stories[0].Body != want {
			t.Errorf("the timeline of %s is %+v", query, stories)
		}
	}

	webtest.Call[web.Moved](s, http.MethodPost, "advance", web.Advance{Seconds: 61, Force: true})
	findings := webtest.Get[web.Findings](s, "findings").Findings
	equal(t, "the queue of the expired message", [2]string{findings[0].Queue, findings[0].ARN}, [2]string{"orders", away})
	var text strings.Builder
	must(t, diagnose.WriteText(&text, findings, false))
	if !strings.Contains(text.String(), "expired-unprocessed  orders (eu-west-1)") {
		t.Errorf("the doctor prints:\n%s", &text)
	}
}

func TestANameFindsAQueueOfAnotherRegionUnlessSeveralHaveIt(t *testing.T) {
	s := webtest.Start(t, still(), webtest.Queues())
	_, err := s.Queues().Create(queue.ID{Region: "eu-west-1", Name: "jobs"}, nil, nil)
	must(t, err)
	s.Send("jobs", "a")
	equal(t, "messages", s.Bodies("queues/jobs/messages"), []string{"a"})

	other, err := s.Queues().Create(queue.ID{Region: "eu-west-1", Account: "111122223333", Name: "jobs"}, nil, nil)
	must(t, err)
	err = web.Client{Endpoint: s.URL()}.Call(t.Context(), http.MethodDelete, "queues/jobs/messages", nil, new(web.Queue))
	if refusal, ok := errors.AsType[*web.Error](err); !ok || refusal.Status != http.StatusBadRequest || !strings.Contains(err.Error(), other.ARN()) {
		t.Errorf("purging an ambiguous name gives %v", err)
	}
	status := webtest.Get[web.Status](s, "status")
	equal(t, "label", status.QueueLabel(other.ARN()), "jobs (eu-west-1, 111122223333)")
}
