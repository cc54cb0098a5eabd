package topic

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/arn"
	"github.com/sluice/sluice/internal/policy"
	"github.com/sluice/sluice/queue"
)

// Topic is one SNS topic. It is safe for concurrent use.
type Topic struct {
	service  *Service
	arn      string
	id       ID
	fifo     bool
	settings atomic.Pointer[settings] // replaced whole, so publishing takes no lock

	order    sync.Mutex // puts a FIFO topic's messages in one order for all its queues
	sequence uint64     // guarded by order
}

// settings is all that is stored of a topic.
type settings struct {
	Attributes    map[string]string `json:"attributes,omitempty"`
	Tags          map[string]string `json:"tags,omitempty"`
	Subscriptions []subscription    `json:"subscriptions,omitempty"`
}

func (s *Service) newTopic(topicARN string) *Topic {
	a, _ := arn.Parse(topicARN)
	t := &Topic{service: s, arn: topicARN, id: ID{a.Region, a.Account, a.Resource}, fifo: isFIFO(topicARN)}
	t.settings.Store(&settings{})
	return t
}

// ID returns the topic's region, account and name.
func (t *Topic) ID() ID { return t.id }

// ARN returns the topic's ARN.
func (t *Topic) ARN() string { return t.arn }

// FIFO reports whether the topic orders and deduplicates its messages.
func (t *Topic) FIFO() bool { return t.fifo }

// commit replaces the settings with an edited copy. Service.mu must be held.
func (t *Topic) commit(edit func(next *settings) error) error {
	now := t.settings.Load()
	next := &settings{merged(now.Attributes), merged(now.Tags), slices.Clone(now.Subscriptions)}
	if err := edit(next); err != nil {
		return err
	}
	if len(next.Tags) > 50 {
		return awserr.New(TagLimitExceeded, "Could not complete request: tag quota of per resource exceeded")
	}
	t.settings.Store(next)
	t.service.stored.Put(t.arn, *next)
	return nil
}

// change is commit for a topic that must still exist. It returns once the
// change is stored.
func (t *Topic) change(edit func(next *settings) error) error {
	s := t.service
	var err error = errNoTopic
	s.mu.Lock()
	if s.topics[t.arn] == t {
		err = t.commit(edit)
	}
	s.mu.Unlock()
	if err != nil {
		return err
	}
	return s.stored.Sync()
}

// merged returns a new map with the entries of each layer, later ones winning.
func merged(layers ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}

// Destroy is DeleteTopic. It removes the subscriptions too, and is safe to repeat.
func (t *Topic) Destroy() error {
	s := t.service
	s.mu.Lock()
	if s.topics[t.arn] == t {
		delete(s.topics, t.arn)
		s.stored.Delete(t.arn)
		s.deduplications.forget(t.arn)
		t.settings.Store(&settings{})
	}
	s.mu.Unlock()
	return s.stored.Sync()
}

// Attributes is GetTopicAttributes.
func (t *Topic) Attributes() map[string]string {
	now := t.settings.Load()
	attributes := map[string]string{
		"TopicArn":               t.arn,
		"Owner":                  t.id.Account,
		"DisplayName":            "",
		"SubscriptionsConfirmed": strconv.Itoa(len(now.Subscriptions)),
		"SubscriptionsPending":   "0",
		"SubscriptionsDeleted":   "0",
		"Policy": fmt.Sprintf(`{"Version":"2008-10-17","Id":"__default_policy_ID","Statement":[{"Sid":"__default_statement_ID",`+
			`"Effect":"Allow","Principal":{"AWS":"*"},"Action":["SNS:GetTopicAttributes","SNS:SetTopicAttributes",`+
			`"SNS:AddPermission","SNS:RemovePermission","SNS:DeleteTopic","SNS:Subscribe","SNS:ListSubscriptionsByTopic",`+
			`"SNS:Publish"],"Resource":%q,"Condition":{"StringEquals":{"AWS:SourceOwner":%q}}}]}`, t.arn, t.id.Account),
	}
	if t.fifo {
		attributes["ContentBasedDeduplication"] = "false"
	}
	return merged(attributes, now.Attributes)
}

// SetAttribute is SetTopicAttributes. An empty value restores the default.
func (t *Topic) SetAttribute(name, value string) error {
	if err := checkAttribute(name, value, t.fifo); err != nil {
		return err
	}
	return t.change(func(next *settings) error {
		if next.Attributes[name] = value; value == "" {
			delete(next.Attributes, name)
		}
		return nil
	})
}

// inert matches the attributes that are stored, and have no local meaning.
var inert = regexp.MustCompile(`^(DisplayName|KmsMasterKeyId|TracingConfig|` +
	`(Application|Firehose|HTTP|Lambda|SQS)(SuccessFeedbackRoleArn|SuccessFeedbackSampleRate|FailureFeedbackRoleArn))$`)

func checkAttribute(name, value string, fifo bool) error {
	valid := true
	switch name {
	case "ContentBasedDeduplication":
		valid = isBool(value) && (fifo || !isTrue(value))
	case "FifoThroughputScope":
		valid = fifo && (value == "Topic" || value == "MessageGroup")
	case "SignatureVersion":
		valid = value == "1" || value == "2"
	case "DeliveryPolicy":
		valid = json.Valid([]byte(value))
	case "Policy":
		if _, err := policy.Parse(value); err != nil && value != "" {
			return invalid("Policy: %v", err)
		}
	case "ArchivePolicy", "DataProtectionPolicy":
		if value != "" && value != "{}" {
			return invalid("%s: sluice does not emulate it; leave it out", name)
		}
	default:
		if !inert.MatchString(name) {
			return invalid("AttributeName %s", name)
		}
	}
	if !valid && value != "" {
		return invalid("%s: Invalid value [%s] for this topic.", name, value)
	}
	return nil
}

// Admit decides whether a call of an action, such as Publish, may go ahead. The
// owner's always may; anyone else's needs the topic's policy to allow it. The
// topic's other methods do not ask.
func (t *Topic) Admit(caller queue.Caller, action string) error {
	if caller.Account == t.id.Account {
		return nil
	}
	document, _ := policy.Parse(t.settings.Load().Attributes["Policy"]) // nil, allowing nothing, if there is none
	if document.Grants(policy.Request{
		Account: caller.Account, Service: caller.Service, Action: "sns:" + action, Resource: t.arn, Context: caller.Context,
	}) {
		return nil
	}
	return awserr.New(AuthorizationError, "User is not authorized to perform: SNS:%s on resource: %s "+
		"because no resource-based policy allows the SNS:%[1]s action", action, t.arn)
}

// Tags is ListTagsForResource.
func (t *Topic) Tags() map[string]string { return merged(t.settings.Load().Tags) }

// Tag is TagResource.
func (t *Topic) Tag(tags map[string]string) error {
	return t.change(func(next *settings) error {
		maps.Copy(next.Tags, tags)
		return nil
	})
}

// Untag is UntagResource.
func (t *Topic) Untag(keys []string) error {
	return t.change(func(next *settings) error {
		for _, key := range keys {
			delete(next.Tags, key)
		}
		return nil
	})
}
