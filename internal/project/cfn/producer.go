package cfn

import (
	"slices"
	"strings"
)

// producerTypes are the starts of the types that can send to a queue.
var producerTypes = []string{
	"AWS::ApiGateway::", "AWS::ApiGatewayV2::", "AWS::Serverless::Api", "AWS::Serverless::HttpApi", "AWS::AppSync::", "AWS::Serverless::GraphQLApi",
	"AWS::StepFunctions::", "AWS::Serverless::StateMachine", "AWS::Scheduler::", "AWS::Pipes::", "AWS::IoT::TopicRule", "AWS::Events::Rule",
	"AWS::S3::Bucket", "AWS::ECS::TaskDefinition",
}

// noteSkippedProducers says which mapped queues would stay empty, because sluice runs
// nothing that sends to them on AWS.
func (l *loader) noteSkippedProducers() {
	consumers := map[*resource][]*resource{} // by queue
	for _, m := range l.Mappings {
		if q := l.queues[m.Queue]; q.LogicalID != "" {
			consumers[q.resource] = append(consumers[q.resource], l.functions[m.FunctionName()].resource)
		}
	}
	skipped, fed := map[*resource]*resource{}, map[*resource]bool{} // by queue
	for _, s := range l.stacks {
		for _, r := range s.ordered {
			for _, q := range r.destinations() {
				switch runs := propertiesOf[r.typ] != "" || r.isService() && r.props.get("ScheduleExpression") == nil; {
				case runs:
					fed[q] = fed[q] || !slices.Contains(consumers[q], r)
				case skipped[q] == nil:
					skipped[q] = r
				}
			}
		}
	}
	for q := range l.each(queueType) {
		if producer := skipped[q]; producer != nil && consumers[q] != nil && !fed[q] {
			l.note(producer.Position, "%s gets its messages from %s (%s), which sluice does not run; %s",
				q.uniqueID(), producer.id, producer.typ, l.SendHint(q.uniqueID()))
		}
	}
}

// destinations returns the resources that r may send to: those of its own stack, and the
// queues that are passed to it as parameters.
func (r *resource) destinations() (found []*resource) {
	settings := r.props
	switch r.typ {
	case functionType, samFunctionType:
		settings = r.properties().ignoringUnresolved().pick("Environment DeadLetterQueue DeadLetterConfig")
	case "AWS::Pipes::Pipe":
		settings = r.props.get("Target")
	case queueType, topicType, subscriptionType, invokeConfigType:
	default:
		if !slices.ContainsFunc(producerTypes, func(prefix string) bool { return strings.HasPrefix(r.typ, prefix) }) {
			return nil
		}
	}
	if created, _ := r.created(); created {
		r.stack.references(settings, func(at Position, name string) {
			if id, _, _ := strings.Cut(name, "."); r.stack.resources[id] != nil {
				found = append(found, r.stack.resources[id])
			} else if parameter := r.stack.root.get("Parameters").find(name); parameter != nil {
				passed, _ := r.stack.parameterValue(at, *parameter) // one that is unresolved names no queue
				if q := r.stack.queues[queueName(passed.plain())]; q != nil && q.LogicalID != "" {
					found = append(found, q.resource)
				}
			}
		})
	}
	return found
}
