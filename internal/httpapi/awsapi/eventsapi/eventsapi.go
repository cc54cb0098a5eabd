// Package eventsapi serves Amazon EventBridge's actions on events, buses, rules
// and targets. It decodes, calls package eventbridge, where the rules are, and encodes.
package eventsapi

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"sort"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/httpapi/awsapi"
	"github.com/sluice/sluice/internal/services/eventbridge"
)

// Options configure a Handler. Events is required.
type Options struct {
	Events *eventbridge.Service
	// Log gets the failures that are sluice's own.
	Log *slog.Logger
}

type server struct {
	events *eventbridge.Service
	api    *awsapi.API
}

// Handler returns the service events of an [awsapi.Router].
func Handler(options Options) http.Handler {
	s := &server{options.Events, &awsapi.API{Log: options.Log, Errors: map[awserr.Code]awsapi.ErrorShape{awserr.Validation: {}}}}
	awsapi.Register(s.api, "PutEvents", s.putEvents)
	awsapi.Register(s.api, "TestEventPattern", testEventPattern)

	onResource(s, "CreateEventBus", s.createEventBus)
	onResource(s, "DescribeEventBus", s.describeEventBus)
	onResource(s, "DeleteEventBus", s.deleteEventBus)
	awsapi.Register(s.api, "ListEventBuses", s.listEventBuses)

	onResource(s, "PutRule", s.putRule)
	onResource(s, "DescribeRule", s.describeRule)
	onResource(s, "EnableRule", s.setState(eventbridge.Enabled))
	onResource(s, "DisableRule", s.setState(eventbridge.Disabled))
	onResource(s, "DeleteRule", s.deleteRule)
	awsapi.Register(s.api, "ListRules", s.listRules)
	awsapi.Register(s.api, "ListRuleNamesByTarget", s.listRuleNamesByTarget)

	onResource(s, "PutTargets", s.putTargets)
	onResource(s, "RemoveTargets", s.removeTargets)
	onResource(s, "ListTargetsByRule", s.listTargetsByRule)

	onResource(s, "TagResource", s.tagResource)
	onResource(s, "UntagResource", s.untagResource)
	onResource(s, "ListTagsForResource", s.listTagsForResource)
	return s.api
}

// onResource registers an action whose input names one bus or rule.
func onResource[In, Out any, P interface {
	*In
	arn(*eventbridge.Service) string
}](s *server, action string, handle func(P) (*Out, error)) {
	awsapi.Register(s.api, action, func(ctx context.Context, in *In) (*Out, error) {
		awsapi.NoteCall(ctx, "events:"+action, P(in).arn(s.events))
		return handle(in)
	})
}

type putEventsInput struct {
	Entries []struct {
		EventBusName, Source, DetailType, Detail, TraceHeader string
		Resources                                             []string
		Time                                                  awsapi.Time
	}
}

type putEventsOutput struct {
	Entries          []putEventsResult
	FailedEntryCount int
}

type putEventsResult struct {
	EventID      string      `json:"EventId,omitempty"`
	ErrorCode    awserr.Code `json:",omitempty"`
	ErrorMessage string      `json:",omitempty"`
}

func (s *server) putEvents(ctx context.Context, in *putEventsInput) (*putEventsOutput, error) {
	var events []eventbridge.Event
	for _, e := range in.Entries {
		awsapi.NoteCall(ctx, "events:PutEvents", s.events.BusARN(e.EventBusName))
		events = append(events, eventbridge.Event{
			Bus: e.EventBusName, Source: e.Source, DetailType: e.DetailType, Detail: e.Detail, Resources: e.Resources, Time: e.Time.Time,
			TraceHeader: cmp.Or(e.TraceHeader, awsapi.CallOf(ctx).TraceHeader()),
		})
	}
	receipts, failed, err := s.events.PutEvents(ctx, events)
	out := new(putEventsOutput)
	for i, receipt := range receipts {
		result := putEventsResult{EventID: receipt.ID}
		if failed[i] != nil {
			result.ErrorCode, result.ErrorMessage = awserr.CodeOf(failed[i]), failed[i].Error()
			out.FailedEntryCount++
		}
		out.Entries = append(out.Entries, result)
	}
	return out, err
}

type testOutput struct{ Result bool }

func testEventPattern(_ context.Context, in *struct{ Event, EventPattern string }) (*testOutput, error) {
	pattern, err := eventbridge.CompilePattern(in.EventPattern)
	if err != nil {
		return nil, err
	}
	if !json.Valid([]byte(in.Event)) {
		return nil, awserr.New(awserr.Validation, "Parameter Event is not valid.")
	}
	return &testOutput{pattern.Match([]byte(in.Event))}, nil
}

// paging is the part of an input that asks for one page.
type paging struct {
	Limit     *int
	NextToken string
}

// pageOf returns a page of items that are sorted by name.
func pageOf[T any](items []T, p paging, name func(T) string) (page []T, nextToken string, err error) {
	const most = 100
	limit := *cmp.Or(p.Limit, new(most))
	if err := awserr.CheckRange("limit", limit, 1, most); err != nil {
		return nil, "", err
	}
	after, ok := awsapi.ParsePageToken(p.NextToken)
	if !ok {
		return nil, "", awserr.New("InvalidToken", "The NextToken is not valid.")
	}
	page = items[sort.Search(len(items), func(i int) bool { return name(items[i]) > after }):]
	if len(page) > limit {
		return page[:limit], awsapi.PageToken(name(page[limit-1])), nil
	}
	return page, "", nil
}

type tagsInput struct {
	ResourceARN string
	Tags        []awsapi.Tag
	TagKeys     []string
}

func (in *tagsInput) arn(*eventbridge.Service) string { return in.ResourceARN }

func (s *server) tagResource(in *tagsInput) (*awsapi.Empty, error) {
	return nil, s.events.Tag(in.ResourceARN, awsapi.TagMap(in.Tags))
}

func (s *server) untagResource(in *tagsInput) (*awsapi.Empty, error) {
	return nil, s.events.Tag(in.ResourceARN, nil, in.TagKeys...)
}

type tagsOutput struct{ Tags []awsapi.Tag }

func (s *server) listTagsForResource(in *tagsInput) (*tagsOutput, error) {
	tags, err := s.events.Tags(in.ResourceARN)
	return &tagsOutput{awsapi.TagList(tags)}, err
}
