package topic

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/policy"
)

// Attributes is GetTopicAttributes.
func (t *Topic) Attributes() map[string]string {
	t.service.mu.Lock()
	subscriptions := len(t.subscriptions)
	t.service.mu.Unlock()
	attributes := map[string]string{
		"TopicArn":               t.arn,
		"Owner":                  t.id.Account,
		"DisplayName":            "",
		"SubscriptionsConfirmed": strconv.Itoa(subscriptions),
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
	maps.Copy(attributes, t.settings.Load().Attributes)
	return attributes
}

// SetAttribute is SetTopicAttributes. An empty value restores the default.
func (t *Topic) SetAttribute(name, value string) error {
	if name == "FifoTopic" {
		return Invalid("FifoTopic: it is fixed when the topic is created")
	}
	return t.edit(func(next *settings) error { return next.set(name, value, t.fifo) })
}

func (s *settings) set(name, value string, fifo bool) error {
	if err := checkAttribute(name, value, fifo); err != nil {
		return err
	}
	if s.Attributes[name] = canonical(name, value); s.Attributes[name] == "" {
		delete(s.Attributes, name)
	}
	return nil
}

// canonical returns a valid value as it is stored, which is "" for a default.
func canonical(name, value string) string {
	switch {
	case name != "FifoTopic" && name != "ContentBasedDeduplication":
		return value
	case isTrue(value):
		return "true"
	}
	return ""
}

func checkAttribute(name, value string, fifo bool) error {
	valid := true
	switch name {
	case "FifoTopic", "ContentBasedDeduplication":
		valid = isBool(value) && (fifo || !isTrue(value))
	case "FifoThroughputScope":
		valid = fifo && (value == "Topic" || value == "MessageGroup")
	case "SignatureVersion":
		valid = value == "1" || value == "2"
	case "DeliveryPolicy":
		valid = json.Valid([]byte(value))
	case "Policy":
		if _, err := policy.Parse(value); err != nil && value != "" {
			return Invalid("Policy: %v", err)
		}
	case "ArchivePolicy", "DataProtectionPolicy":
		if value != "" && value != "{}" {
			return Invalid("%s: sluice does not emulate it; leave it out", name)
		}
	default:
		if !isInert(name) {
			return Invalid("AttributeName %s", name)
		}
	}
	if !valid && value != "" {
		return Invalid("%s: Invalid value [%s] for this topic.", name, value)
	}
	return nil
}

// isInert reports whether an attribute is one that is stored, and has no local meaning.
func isInert(name string) bool {
	for _, feedback := range []string{"SuccessFeedbackRoleArn", "SuccessFeedbackSampleRate", "FailureFeedbackRoleArn"} {
		if protocol, ok := strings.CutSuffix(name, feedback); ok {
			return slices.Contains([]string{"Application", "Firehose", "HTTP", "Lambda", "SQS"}, protocol)
		}
	}
	return name == "DisplayName" || name == "KmsMasterKeyId" || name == "TracingConfig"
}

func isTrue(value string) bool { return strings.EqualFold(value, "true") }
func isBool(value string) bool { return isTrue(value) || strings.EqualFold(value, "false") }
