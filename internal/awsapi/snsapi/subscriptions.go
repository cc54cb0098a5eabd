package snsapi

import (
	"cmp"
	"context"
	"slices"

	"github.com/sluice/sluice/internal/arn"
	"github.com/sluice/sluice/internal/awsapi"
	"github.com/sluice/sluice/topic"
)

type subscribeInput struct {
	topicInput
	Protocol, Endpoint string
	attributeMap
}

type subscriptionID struct{ SubscriptionArn string }

func subscribe(_ context.Context, t *topic.Topic, in *subscribeInput) (*subscriptionID, error) {
	if in.Protocol != "sqs" {
		return nil, invalid("Protocol Reason: sluice delivers to queues only, not by %q; subscribe a queue with the protocol sqs", in.Protocol)
	}
	if _, ok := arn.Parse(in.Endpoint); !ok { // the Go API takes a name too, but AWS does not
		return nil, invalid("SQS endpoint ARN")
	}
	subscriptionARN, err := t.Subscribe(in.Endpoint, in.Attributes)
	return &subscriptionID{subscriptionARN}, err
}

type subscription struct{ SubscriptionArn, Owner, Protocol, Endpoint, TopicArn string }

type subscriptionsOutput struct {
	Subscriptions []subscription
	NextToken     string `json:",omitempty"`
}

func list(token string, topics ...*topic.Topic) *subscriptionsOutput {
	var all []subscription
	for _, t := range topics {
		for _, sub := range t.Subscriptions() {
			all = append(all, subscription{sub.ARN, t.ID().Account, "sqs", sub.Queue, t.ARN()})
		}
	}
	slices.SortFunc(all, func(a, b subscription) int { return cmp.Compare(a.SubscriptionArn, b.SubscriptionArn) })
	items, next := page(all, token, func(sub subscription) string { return sub.SubscriptionArn })
	return &subscriptionsOutput{items, next}
}

func (s *server) listSubscriptions(ctx context.Context, in *pageInput) (*subscriptionsOutput, error) {
	return list(in.NextToken, s.own(ctx)...), nil
}

type listByTopicInput struct {
	topicInput
	pageInput
}

func listSubscriptionsByTopic(_ context.Context, t *topic.Topic, in *listByTopicInput) (*subscriptionsOutput, error) {
	return list(in.NextToken, t), nil
}

// admitSubscriber lets whoever may subscribe to a topic manage its subscriptions.
func (s *server) admitSubscriber(ctx context.Context, subscriptionARN string) error {
	t, err := s.topics.TopicOf(subscriptionARN)
	if err != nil {
		return err
	}
	return admit(ctx, t, "Subscribe")
}

func (s *server) getSubscriptionAttributes(ctx context.Context, in *subscriptionID) (*attributeMap, error) {
	if err := s.admitSubscriber(ctx, in.SubscriptionArn); err != nil {
		return nil, err
	}
	attributes, err := s.topics.SubscriptionAttributes(in.SubscriptionArn)
	return &attributeMap{attributes}, err
}

type setSubscriptionAttributesInput struct {
	subscriptionID
	attributeChange
}

func (s *server) setSubscriptionAttributes(ctx context.Context, in *setSubscriptionAttributesInput) (*awsapi.Empty, error) {
	if err := s.admitSubscriber(ctx, in.SubscriptionArn); err != nil {
		return nil, err
	}
	return nil, s.topics.SetSubscriptionAttribute(in.SubscriptionArn, in.AttributeName, in.AttributeValue)
}

func (s *server) unsubscribe(ctx context.Context, in *subscriptionID) (*awsapi.Empty, error) {
	if err := s.admitSubscriber(ctx, in.SubscriptionArn); err != nil {
		return nil, unlessGone(err)
	}
	return nil, s.topics.Unsubscribe(in.SubscriptionArn)
}
