package cfn

import (
	"errors"
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/services/dynamodb"
	"github.com/sluice/sluice/internal/services/eventbridge"
	"github.com/sluice/sluice/internal/services/parameters"
	"github.com/sluice/sluice/internal/services/s3"
)

// The types of the services that handlers call, or that feed queues. The queues can run
// without them, so nothing that is wrong with one fails the load.
const (
	tableType         = "AWS::DynamoDB::Table"
	globalTableType   = "AWS::DynamoDB::GlobalTable"
	simpleTableType   = "AWS::Serverless::SimpleTable"
	bucketType        = "AWS::S3::Bucket"
	notificationsType = "Custom::S3BucketNotifications" // the CDK's
	ssmParameterType  = "AWS::SSM::Parameter"
	secretType        = "AWS::SecretsManager::Secret"
	busType           = "AWS::Events::EventBus"
	ruleType          = "AWS::Events::Rule"
	// A bucket or a rule can publish only if the topic's policy lets it.
	topicPolicyType       = "AWS::SNS::TopicPolicy"
	topicInlinePolicyType = "AWS::SNS::TopicInlinePolicy"
)

// nameProperties has the property that names each of those types, and the longest name to generate.
var nameProperties = map[string]struct {
	property string
	limit    int
}{
	tableType: {"TableName", 255}, globalTableType: {"TableName", 255}, simpleTableType: {"TableName", 255},
	bucketType: {"BucketName", 63}, notificationsType: {"BucketName", 63},
	ssmParameterType: {"Name", 255}, secretType: {"Name", 255}, busType: {"Name", 256}, ruleType: {"Name", 64},
	topicPolicyType: {"", 64}, topicInlinePolicyType: {"", 64},
}

func (r *resource) isService() bool { return nameProperties[r.typ].limit > 0 }

// serviceName returns the name of a table, a bucket or the like. Where Ref gives the
// name, a --parameter for the logical id replaces it.
func (r *resource) serviceName() (string, error) {
	if given, ok := r.stack.Parameters[r.id]; ok && r.typ != secretType {
		return given, nil
	}
	naming := nameProperties[r.typ]
	name, err := r.name(naming.property, naming.limit, "")
	if written, _ := r.stack.evalText(r.props.get(naming.property)); r.typ == bucketType && written == "" {
		name = strings.TrimLeft(notInBucketNames.ReplaceAllString(strings.ToLower(name), "-"), "-")
	}
	return name, err
}

// serviceAttribute is Ref or Fn::GetAtt of a table, a bucket or the like. Key is the
// name of the --parameter that replaces it.
func (r *resource) serviceAttribute(at Position, attribute, key string) (*node, error) {
	s := r.stack
	given, missing := s.supplied(at, key, fmt.Sprintf("sluice does not create %s (%s)", key, r.typ))
	if missing == nil {
		return given, nil
	}
	if r.typ == ssmParameterType && attribute == "Value" {
		if text, ok := r.storedValue(); ok {
			return at.text(text), nil
		}
	}
	name, err := r.serviceName()
	if unresolved(err) != nil {
		return nil, err
	}
	if value, ok := r.serviceAttributes(name)[attribute]; ok && err == nil {
		return at.text(value), nil
	}
	return nil, missing
}

func (r *resource) serviceAttributes(name string) map[string]string {
	s := r.stack
	switch r.typ {
	case tableType, globalTableType, simpleTableType:
		return map[string]string{"": name, "Arn": dynamodb.ID{Region: s.Region, Account: s.Account, Name: name}.ARN()}
	case bucketType:
		return map[string]string{
			"": name, "Arn": s3.ARN(s.Region, name),
			"DomainName": name + ".s3." + arn.DNSSuffix(s.Region), "RegionalDomainName": name + ".s3." + s.Region + "." + arn.DNSSuffix(s.Region),
		}
	case ssmParameterType:
		return map[string]string{"": name, "Arn": parameters.ParameterARN(s.Region, s.Account, name), "Type": r.props.get("Type").plain()}
	case secretType:
		id := parameters.SecretARN(s.Region, s.Account, name)
		return map[string]string{"": id, "Id": id}
	case busType:
		return map[string]string{"": name, "Name": name, "Arn": eventbridge.BusARN(s.Region, s.Account, name)}
	case ruleType:
		bus, err := s.evalText(r.props.get("EventBusName"))
		if err != nil {
			return nil
		}
		ref := strings.TrimPrefix(busName(bus)+"|"+name, eventbridge.DefaultBus+"|")
		return map[string]string{"": ref, "RuleName": name, "Arn": eventbridge.RuleARN(s.Region, s.Account, busName(bus), name)}
	}
	return nil
}

// readServices comes after the queues, topics and functions, which are the destinations.
func (l *loader) readServices() {
	l.readEach((*resource).readTable, tableType, globalTableType, simpleTableType)
	l.readEach((*resource).readParameter, ssmParameterType)
	l.readEach((*resource).readSecret, secretType)
	l.readEach((*resource).readTopicPolicy, topicPolicyType, topicInlinePolicyType)
	l.readEach((*resource).readBus, busType)
	l.readEach((*resource).readRule, ruleType)
	l.readEach((*resource).readBucket, bucketType)
	l.readEach((*resource).readCustomNotifications, notificationsType)
	l.hideStoredValues()
	l.fail(l.DropRefused(l.Region, l.Account))
}

// readEach reads the resources of some types, and skips each that has a mistake or an
// unresolved value. Read returns the step that adds the resource to the project.
func (l *loader) readEach(read func(r *resource, name string, v value) (add func()), types ...string) {
	for r := range l.each(types...) {
		var add func()
		l.wanted[r.id] = true
		if problem := l.attempt(func() {
			name, err := r.serviceName()
			if r.properties().ok(err) {
				add = read(r, name, r.properties())
			}
		}); problem != "" {
			l.skip(r, problem)
		} else {
			add()
		}
	}
}

// attempt calls read, and returns what would have failed the load.
func (l *loader) attempt(read func()) (problem string) {
	earlier := l.err
	l.err = nil
	read()
	if e, ok := errors.AsType[*Error](l.err); ok {
		problem = e.Message
	} else if l.err != nil {
		problem = l.err.Error()
	}
	l.err = earlier
	return problem
}

// optional reads a part that its resource can do without, and reports whether it could.
func (v value) optional(read func()) bool {
	problem := v.owner.stack.attempt(read)
	if problem != "" {
		v.owner.stack.note(v.Position, "left out %s: %s", v.name, strings.TrimLeft(strings.TrimPrefix(problem, v.name), ".: "))
	}
	return problem == ""
}

// optionalTags returns the tags, or none if they cannot be read.
func (v value) optionalTags() (tags map[string]string) {
	v.owner.stack.attempt(func() { tags = v.get("Tags").tags() })
	return tags
}

// destination returns the local ARN of the queue, topic, function or bus whose ARN is v.
func (l *loader) destination(v value) string {
	// A resource that sluice does not create cannot be a destination, so do not suggest a --parameter for it.
	if v.try(func(v value) { v.text() }) != nil {
		v.refuse("is not a queue, topic, function or bus of the template")
	}
	a, _ := arn.Parse(v.text())
	var declared bool
	switch a.Service {
	case "sqs":
		declared = l.queues[a.Resource] != nil
	case "sns":
		if t := l.topics[a.Resource]; t != nil {
			declared = true
			openStandIn(t.Origin, t.Attributes, "sns:Publish")
		}
	case "lambda":
		f, _ := l.functionAt(v)
		declared = f != nil
	case "events":
		declared = strings.HasPrefix(a.Resource, "event-bus/") && l.hasBus(busName(v.text()))
	}
	if !declared {
		v.refuse("is %.200q, which is not a queue, topic, function or bus of the template", v.text())
	}
	return l.arn(a.Service, a.Resource)
}

// openStandIn lets topics, buckets and rules send to a stand-in, since the real one's policy is not in the template.
func openStandIn(o project.Origin, attributes map[string]string, action string) {
	if o.LogicalID == "" && attributes["Policy"] == "" {
		attributes["Policy"] = project.OpenPolicy(action)
	}
}

func (r *resource) readTopicPolicy(_ string, v value) (add func()) {
	var topics []string
	for _, item := range v.first("Topics", "TopicArn").oneOrMany() {
		topics = append(topics, arn.Name(item.text()))
	}
	text := resourcePolicyText(v.need("PolicyDocument").document())
	return func() {
		for _, name := range topics {
			if t := r.stack.topics[name]; t != nil && text != "" {
				t.Attributes["Policy"] = text
			}
		}
	}
}
