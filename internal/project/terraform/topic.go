package terraform

import (
	"fmt"
	"strconv"

	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/terraform/eval"
	"github.com/sluice/sluice/topic"
)

func (l *loader) readTopics() {
	for _, r := range l.optional("aws_sns_topic") {
		name, ok := r.claimName("TopicName", "name")
		t := &project.Topic{Origin: r.origin, Name: name, Attributes: map[string]string{}, Tags: r.tags()}
		for _, names := range [][2]string{{"FifoTopic", "fifo_topic"}, {"ContentBasedDeduplication", "content_based_deduplication"}} {
			if r.boolean(r.setting(names[0], r.Get(names[1]))) {
				t.Attributes[names[0]] = "true"
			}
		}
		for _, names := range [][2]string{{"DisplayName", "display_name"}, {"KmsMasterKeyId", "kms_master_key_id"}, {"FifoThroughputScope", "fifo_throughput_scope"}} {
			if text := textIfShowable(r.setting(names[0], r.Get(names[1]))); text != "" {
				t.Attributes[names[0]] = text
			}
		}
		if !r.skipOnFault() && ok {
			l.addTopic(t)
		}
	}
}

func (l *loader) addTopic(t *project.Topic) { l.topics[t.Name], l.Topics = t, append(l.Topics, t) }

// topicAt returns the topic whose ARN is v, or nil after a fault. For one outside the
// configuration, it makes a stand-in.
func (r *reader) topicAt(v *eval.Value) *project.Topic {
	l, name := r.l, r.localName("aws_sns_topic", v)
	if r.fault != nil {
		return nil
	}
	if t := l.topics[name]; t != nil {
		return t
	}
	t := project.TopicStandIn(project.Position(v.Position()), name)
	t.Language = project.Terraform
	l.addTopic(t)
	l.note(v.Position(), "the topic %s is not in the configuration, so a local one stands in for it", name)
	return t
}

func (l *loader) readSubscriptions() {
	for _, r := range l.optional("aws_sns_topic_subscription") {
		if protocol := r.exact(r.Get("protocol")); protocol != "sqs" {
			r.refuse(r.Position(), "sluice delivers to queues only, not by %s", protocol)
			r.skipOnFault()
			continue
		}
		attributes := map[string]string{
			"RawMessageDelivery": strconv.FormatBool(r.boolean(r.setting("RawMessageDelivery", r.Get("raw_message_delivery")))),
			"FilterPolicy":       r.exact(r.setting("FilterPolicy", r.Get("filter_policy"))),
			"FilterPolicyScope":  r.exact(r.setting("FilterPolicyScope", r.Get("filter_policy_scope"))),
		}
		if redrive := r.setting("RedrivePolicy", r.Get("redrive_policy")).Document(); !redrive.IsNull() {
			if dlq := r.queueAt(redrive.Get("deadLetterTargetArn")); dlq != nil {
				attributes["RedrivePolicy"] = fmt.Sprintf(`{"deadLetterTargetArn":%q}`, l.arn("sqs", dlq.Name))
			}
		}
		q, t := r.queueAt(r.setting("Endpoint", r.Get("endpoint"))), r.topicAt(r.Get("topic_arn"))
		if !r.skipOnFault() {
			l.Subscriptions = append(l.Subscriptions, &project.Subscription{
				Origin: r.origin, Topic: t.Name, Subscription: topic.Subscription{Queue: l.arn("sqs", q.Name), Attributes: attributes},
			})
		}
	}
}
