package cfn

import (
	"slices"
	"strings"
)

// expandSAM does what the SAM transform does: it applies Globals, and adds the
// plain resources that events, policies and connectors stand for, under the
// logical ids that they get on AWS.
func (s *stack) expandSAM() {
	globals := s.root.get("Globals", "Function")
	declared := slices.Clone(s.ordered)
	isSAM := func(r *resource) bool { return strings.HasPrefix(r.typ, "AWS::Serverless::") }
	if i := slices.IndexFunc(declared, isSAM); i >= 0 && s.root.get("Transform") == nil {
		s.note(declared[i].Position, "AWS will refuse %s unless the template has Transform: AWS::Serverless-2016-10-31", declared[i].id)
	}
	for _, r := range declared {
		if r.typ != samFunctionType {
			continue
		}
		r.properties().child(r.Position, "", globals).named("Globals.Function").only(propertiesOf[samFunctionType])
		r.props = merge(inherited(globals, r.node.get("IgnoreGlobals")), r.props)
		s.fail(s.spend(r.Position, len(globals.json())))
		if s.err != nil {
			return
		}
		if created, err := r.created(); created || err != nil { // an unresolved condition is reported if a mapping needs it
			r.expandFunction()
		}
	}
	for _, r := range declared {
		if created, _ := r.created(); !created {
			continue
		}
		if r.typ == connectorType {
			r.expandConnector(r.id, r.props.get("Source"), r.props)
		}
		for m := range r.node.get("Connectors").all() {
			r.expandConnector(r.id+m.key, m.object().with("Id", m.text(r.id)), m.value.get("Properties"))
		}
	}
}

// mayBeGenerated reports whether a transform might declare a resource that
// sluice does not, such as ServerlessRestApi.
func (s *stack) mayBeGenerated(id string) bool {
	if s.root.get("Transform") == nil {
		return false
	}
	return strings.HasPrefix(id, "Serverless") || slices.ContainsFunc(s.ordered, func(r *resource) bool {
		return r.typ == macroType || strings.HasPrefix(r.typ, "AWS::Serverless::") && strings.HasPrefix(id, r.id)
	})
}

func inherited(globals, ignored *node) *node {
	if globals == nil || ignored == nil {
		return globals
	}
	kept := globals.object()
	for m := range globals.all() {
		if ignored.text != "*" && !slices.ContainsFunc(ignored.items, func(n *node) bool { return n.plain() == m.key }) {
			kept.set(m)
		}
	}
	return kept
}

// merge applies SAM's rule for Globals: objects are merged, lists are joined, and any
// other value of the function's own replaces the global one.
func merge(global, own *node) *node {
	globalCall, _ := global.intrinsic()
	ownCall, _ := own.intrinsic()
	switch {
	case own == nil:
		return global
	case globalCall != "" || ownCall != "":
	case global.is(listKind) && own.is(listKind):
		return own.list(slices.Concat(global.items, own.items)...)
	case global.is(objectKind) && own.is(objectKind):
		merged := own.object()
		for m := range global.all() {
			merged.set(m)
		}
		for m := range own.all() {
			merged.set(member{m.Position, m.key, merge(global.get(m.key), m.value)})
		}
		return merged
	}
	return own
}

func (p Position) ref(id string) *node { return p.object().with("Ref", p.text(id)) }

func (p Position) arnOf(id string) *node {
	return p.object().with("Fn::GetAtt", p.text(id+".Arn"))
}

func (p Position) allow(resource *node, actions string) *node {
	list := p.list()
	for action := range strings.FieldsSeq(actions) {
		list.items = append(list.items, p.text(action))
	}
	return p.object().with("Effect", p.text("Allow")).with("Action", list).with("Resource", resource)
}

// generate adds a resource that exists because of r.
func (r *resource) generate(id, typ string, props *node) *resource {
	return r.stack.add(&resource{Position: props.Position, id: id, typ: typ, props: props, condition: r.condition, generated: true})
}

// pick returns an object with those of v's properties that keys lists.
func (v value) pick(keys string) *node {
	picked := v.object()
	for key := range strings.FieldsSeq(keys) {
		if m := v.eval().find(key); m != nil {
			picked.set(*m)
		}
	}
	return picked
}

var eventTypes = strings.Fields("SQS SNS AlexaSkill Api CloudWatchEvent CloudWatchLogs Cognito DocumentDB DynamoDB EventBridgeRule " +
	"HttpApi IoTRule Kinesis MQ MSK S3 Schedule ScheduleV2 SelfManagedKafka")

// samFunction is a function being expanded.
type samFunction struct {
	*resource
	policies *node // the policies of its role, in any form that SAM's Policies takes
}

func (r *resource) expandFunction() {
	v := r.properties()
	f := samFunction{r, r.list(r.props.get("Policies"))}
	if dlq := v.ignoringUnresolved().get("DeadLetterQueue").only("Type TargetArn"); dlq.present() {
		f.grant(dlq.get("Type").text(), dlq.get("TargetArn").node)
	}
	for name, event := range v.get("Events").members() {
		var deadLetterARN *node
		event.optional(func() { deadLetterARN = r.eventDeadLetterQueue(r.id+name, event) })
		switch kind := event.eventKeys().need("Type").text(); {
		case kind == "SQS":
			properties := event.need("Properties").only("Queue " + sqsMappingProperties)
			f.poll(r.id+name, properties.need("Queue").node, properties.pick(sqsMappingProperties))
		case kind == "SNS":
			if !f.subscribe(r.id+name, event.need("Properties")) {
				r.stack.skip(&resource{Position: event.Position, id: r.id + name, typ: "SNS event"},
					"sluice delivers to queues only, so the function gets nothing from the topic without SqsSubscription")
			}
		case kind == "S3":
			event.optional(func() { f.notifyOnUpload(r.id+name, event.need("Properties")) })
		case kind == "EventBridgeRule" || kind == "CloudWatchEvent":
			event.optional(func() { f.matchEvents(r.id+name, event.need("Properties"), deadLetterARN) })
		case kind == "Schedule" || kind == "ScheduleV2":
			r.stack.skip(&resource{Position: event.Position, id: r.id + name, typ: kind + " event"}, noSchedules)
		case kind != "" && !slices.Contains(eventTypes, kind):
			event.get("Type").refuse("is %q, which is not a type of event%s", kind, suggest(kind, eventTypes))
		default:
			r.stack.skip(&resource{Position: event.Position, id: r.id + name, typ: kind + " event"}, "")
		}
	}
	if config := v.ignoringUnresolved().get("EventInvokeConfig"); config.eval() != nil {
		f.expandInvokeConfig(config)
	}
	// With a Role of the user's, SAM adds no permissions at all.
	if !v.get("Role").present() {
		r.generate(r.id+"Role", roleType, r.object().with("Policies", f.policies))
		r.props = merge(r.props, r.object().with("Role", r.arnOf(r.id+"Role")))
	}
}

// grant lets the function's role send to a dead-letter queue or a destination.
func (f samFunction) grant(kind string, target *node) {
	actions := map[string]string{"SQS": "sqs:SendMessage", "SNS": "sns:Publish", "Lambda": "lambda:InvokeFunction"}
	if actions[kind] != "" {
		f.policies.items = append(f.policies.items, f.object().with("Statement", f.allow(target, actions[kind])))
	}
}

func (f samFunction) poll(id string, queueARN, settings *node) {
	f.generate(id, mappingType, settings.with("EventSourceArn", queueARN).with("FunctionName", settings.ref(f.id+".Alias")))
	f.policies.items = append(f.policies.items, f.text("AWSLambdaSQSQueueExecutionRole"))
}

// subscribe expands an SNS event, provided that it goes through a queue.
func (f samFunction) subscribe(id string, event value) bool {
	event.only("FilterPolicy FilterPolicyScope RedrivePolicy Region SqsSubscription Topic")
	at, topicARN, via := event.Position, event.need("Topic").node, event.get("SqsSubscription")
	queueARN, queueURL := at.arnOf(id+"Queue"), at.ref(id+"Queue")
	switch {
	case via.eval().is(objectKind):
		via.only("BatchSize Enabled QueueArn QueuePolicyLogicalId QueueUrl")
		queueARN, queueURL = via.need("QueueArn").node, via.need("QueueUrl").node
	case via.boolean(false):
		queue := at.object()
		if isFIFO(event.ignoringUnresolved().get("Topic").text()) {
			queue.with("FifoQueue", at.literal("true"))
		}
		f.generate(id+"Queue", queueType, queue)
	default:
		return false
	}
	f.allowSend(id+"QueuePolicy", topicARN, queueARN, queueURL)
	f.generate(id, subscriptionType, event.pick("FilterPolicy FilterPolicyScope RedrivePolicy").
		with("Protocol", at.text("sqs")).with("TopicArn", topicARN).with("Endpoint", queueARN))
	f.poll(id+"EventSourceMapping", queueARN, via.pick("BatchSize Enabled"))
	return true
}

func isFIFO(name string) bool { return strings.HasSuffix(name, ".fifo") }

// allowSend generates a queue policy that lets a topic or a rule send to a queue.
func (r *resource) allowSend(id string, sourceARN, queueARN, queueURL *node) {
	statement := r.allow(queueARN, "sqs:SendMessage").with("Principal", r.Position.text("*")).
		with("Condition", r.object().with("ArnEquals", r.object().with("aws:SourceArn", sourceARN)))
	r.generate(id, queuePolicyType, r.object().with("Queues", r.list(queueURL)).
		with("PolicyDocument", r.object().with("Version", r.Position.text("2012-10-17")).with("Statement", r.list(statement))))
}

func (f samFunction) expandInvokeConfig(config value) {
	config.only("DestinationConfig MaximumEventAgeInSeconds MaximumRetryAttempts")
	id, destinations := f.id+"EventInvokeConfig", config.object()
	for outcome, v := range config.get("DestinationConfig").only("OnSuccess OnFailure").members() {
		kind, target := v.only("Type Destination").need("Type").text(), v.get("Destination").node
		switch { // SAM generates the queue or topic if none is given
		case v.get("Destination").present():
		case kind == "SQS":
			target = v.arnOf(f.generate(id+outcome+"Queue", queueType, v.object()).id)
		case kind == "SNS":
			target = v.ref(f.generate(id+outcome+"Topic", topicType, v.object()).id)
		}
		f.grant(kind, target)
		destinations.with(outcome, v.object().with("Destination", target))
	}
	f.generate(id, invokeConfigType, config.pick("MaximumEventAgeInSeconds MaximumRetryAttempts").
		with("FunctionName", config.ref(f.id)).with("DestinationConfig", destinations))
}
