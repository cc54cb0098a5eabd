package topic

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/arn"
	"github.com/sluice/sluice/internal/pattern"
)

// Subscription sends a topic's messages to a queue.
type Subscription struct {
	ARN string `json:"arn"`
	// Queue is an ARN. When subscribing, a name stands for a queue in the
	// topic's region and account.
	Queue string `json:"queue"`
	// Attributes have Subscribe's names: RawMessageDelivery, FilterPolicy,
	// FilterPolicyScope and RedrivePolicy.
	Attributes map[string]string `json:"attributes,omitempty"`
}

type subscription struct {
	Subscription
	Declared bool `json:"declared,omitempty"` // by Put

	// prepare derives these from the attributes.
	raw        bool
	filter     *pattern.Set // nil passes everything
	filterBody bool
	deadLetter string // an ARN
}

var errNoSubscription = awserr.New(NotFound, "Subscription does not exist")

func (t *Topic) newSubscription(queue string, attributes map[string]string) (subscription, error) {
	if queue != "" && !strings.ContainsAny(queue, ":/") {
		queue = arn.ARN{Service: "sqs", Region: t.id.Region, Account: t.id.Account, Resource: queue}.String()
	}
	// A queue subscribes to a topic only once, so the pair makes a stable id.
	id := uuid.NewSHA1(uuid.NameSpaceURL, []byte(t.arn+" "+queue))
	sub := subscription{Subscription: Subscription{t.arn + ":" + id.String(), queue, maps.Clone(attributes)}}
	switch {
	case !isQueueARN(queue):
		return sub, invalid("SQS endpoint ARN")
	case isFIFO(queue) && !t.fifo:
		return sub, invalid("Invalid parameter: Endpoint Reason: FIFO SQS Queues can not be subscribed to standard SNS topics")
	}
	if err := sub.prepare(t); err != nil {
		return sub, inAttributes(err)
	}
	return sub, nil
}

func isQueueARN(s string) bool {
	a, ok := arn.Parse(s)
	return ok && a.Service == "sqs" && a.Resource != ""
}

// prepare checks the attributes, and works out what they mean for delivery.
func (sub *subscription) prepare(t *Topic) (err error) {
	*sub = subscription{Subscription: sub.Subscription, Declared: sub.Declared}
	maps.DeleteFunc(sub.Attributes, func(_, value string) bool { return value == "" || value == "{}" })
	sub.filterBody = sub.Attributes["FilterPolicyScope"] == "MessageBody"
	for _, name := range slices.Sorted(maps.Keys(sub.Attributes)) {
		switch value := sub.Attributes[name]; name {
		case "RawMessageDelivery":
			if sub.raw = isTrue(value); !isBool(value) {
				return invalid("RawMessageDelivery: Invalid value [%s]. Must be true or false.", value)
			}
		case "FilterPolicyScope":
			if !sub.filterBody && value != "MessageAttributes" {
				return invalid("FilterPolicyScope: Invalid value [%s]. Please use either MessageBody or MessageAttributes", value)
			}
		case "FilterPolicy":
			if sub.filter, err = compileFilter(value, sub.filterBody); err != nil {
				return err
			}
		case "RedrivePolicy":
			var redrive struct{ DeadLetterTargetArn string }
			if json.Unmarshal([]byte(value), &redrive) != nil {
				return invalid("RedrivePolicy: failed to parse JSON.")
			}
			if sub.deadLetter = redrive.DeadLetterTargetArn; !isQueueARN(sub.deadLetter) {
				return invalid("RedrivePolicy: deadLetterTargetArn is an invalid arn")
			}
			if isFIFO(sub.deadLetter) != (t.fifo && isFIFO(sub.Queue)) {
				return invalid("RedrivePolicy: the dead-letter queue must be of the same type as the subscribed queue")
			}
		case "ReplayPolicy":
			return invalid("ReplayPolicy: sluice does not emulate it; leave it out")
		default:
			return invalid("AttributeName %s", name)
		}
	}
	return nil
}

func compileFilter(text string, onBody bool) (*pattern.Set, error) {
	filter, err := pattern.Compile(text)
	if err != nil {
		return nil, invalid("FilterPolicy: %v", err)
	}
	switch c := filter.Complexity(); {
	case c.Nested && !onBody:
		return nil, invalid("Filter policy scope MessageAttributes does not support nested filter policy")
	case c.Keys > 5:
		return nil, invalid("FilterPolicy: Filter policy can not have more than 5 keys")
	case c.Combinations > 150:
		return nil, invalid("FilterPolicy: Filter policy is too complex")
	}
	return filter, nil
}

// described returns the attributes with their defaults.
func (sub *subscription) described() map[string]string {
	attributes := merged(sub.Attributes)
	attributes["RawMessageDelivery"] = cmp.Or(strings.ToLower(attributes["RawMessageDelivery"]), "false")
	if sub.filter == nil {
		delete(attributes, "FilterPolicyScope")
	} else if !sub.filterBody {
		attributes["FilterPolicyScope"] = "MessageAttributes"
	}
	return attributes
}

func (s *settings) find(subscriptionARN string) int {
	return slices.IndexFunc(s.Subscriptions, func(sub subscription) bool { return sub.ARN == subscriptionARN })
}

// add accepts a repeat of a subscription, provided that the attributes given
// are the ones it has.
func (s *settings) add(sub subscription) error {
	i := s.find(sub.ARN)
	if i < 0 {
		s.Subscriptions = append(s.Subscriptions, sub)
		return nil
	}
	has, wants := s.Subscriptions[i].described(), sub.described()
	for name := range sub.Attributes {
		if has[name] != wants[name] {
			return invalid("Attributes Reason: Subscription already exists with different attributes")
		}
	}
	return nil
}

// Subscribe subscribes a queue, by ARN or name, and returns the subscription's
// ARN. As on AWS, the queue need not exist, and gets messages only if its policy
// lets the topic send to it.
func (t *Topic) Subscribe(queue string, attributes map[string]string) (string, error) {
	sub, err := t.newSubscription(queue, attributes)
	if err == nil {
		err = t.change(func(next *settings) error { return next.add(sub) })
	}
	if err != nil {
		return "", err
	}
	return sub.ARN, nil
}

// Subscriptions returns the topic's subscriptions, oldest first.
func (t *Topic) Subscriptions() []Subscription {
	var all []Subscription
	for _, sub := range t.settings.Load().Subscriptions {
		all = append(all, Subscription{sub.ARN, sub.Queue, sub.described()})
	}
	return all
}

// TopicOf returns the topic that a subscription's ARN belongs to.
func (s *Service) TopicOf(subscriptionARN string) (*Topic, error) {
	if n := strings.Count(subscriptionARN, ":") + 1; n < 6 {
		return nil, invalid("SubscriptionArn Reason: An ARN must have at least 6 elements, not %d", n)
	}
	t, err := s.Find(subscriptionARN[:strings.LastIndexByte(subscriptionARN, ':')])
	if err != nil {
		return nil, errNoSubscription
	}
	return t, nil
}

// SubscriptionAttributes is GetSubscriptionAttributes.
func (s *Service) SubscriptionAttributes(subscriptionARN string) (map[string]string, error) {
	t, err := s.TopicOf(subscriptionARN)
	if err != nil {
		return nil, err
	}
	now := t.settings.Load()
	i := now.find(subscriptionARN)
	if i < 0 {
		return nil, errNoSubscription
	}
	return merged(now.Subscriptions[i].described(), map[string]string{
		"SubscriptionArn": subscriptionARN, "TopicArn": t.arn, "Owner": t.id.Account, "Protocol": "sqs",
		"Endpoint": now.Subscriptions[i].Queue, "PendingConfirmation": "false", "ConfirmationWasAuthenticated": "true",
	}), nil
}

// SetSubscriptionAttribute is SetSubscriptionAttributes. An empty value
// restores the default.
func (s *Service) SetSubscriptionAttribute(subscriptionARN, name, value string) error {
	t, err := s.TopicOf(subscriptionARN)
	if err != nil {
		return err
	}
	return t.change(func(next *settings) error {
		i := next.find(subscriptionARN)
		if i < 0 {
			return errNoSubscription
		}
		sub := &next.Subscriptions[i]
		sub.Attributes = merged(sub.Attributes, map[string]string{name: value})
		return sub.prepare(t)
	})
}

// Unsubscribe removes a subscription. It is safe to repeat.
func (s *Service) Unsubscribe(subscriptionARN string) error {
	t, err := s.TopicOf(subscriptionARN)
	if err == nil {
		err = t.change(func(next *settings) error {
			next.Subscriptions = slices.DeleteFunc(next.Subscriptions, func(sub subscription) bool { return sub.ARN == subscriptionARN })
			return nil
		})
	}
	if awserr.CodeOf(err) == NotFound {
		return nil
	}
	return err
}
