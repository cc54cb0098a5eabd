package cfn

import "cmp"

// eventDeadLetterQueue returns the ARN in the DeadLetterConfig of a rule's or a schedule's
// event, or nil. If that has a Type and no Arn, the queue is generated, as SAM does.
func (r *resource) eventDeadLetterQueue(id string, event value) (queueARN *node) {
	event = event.ignoringUnresolved()
	kind := event.get("Type").text()
	if kind != "EventBridgeRule" && kind != "Schedule" && kind != "ScheduleV2" {
		return nil
	}
	config := event.get("Properties").get("DeadLetterConfig").only("Arn QueueLogicalId Type")
	switch typ := config.get("Type"); {
	case !typ.present():
		return config.get("Arn").node
	case config.get("Arn").present():
		config.refuse("takes Arn or Type, not both")
	case typ.text() != "SQS":
		typ.refuse("must be SQS, not %.80q", typ.text())
	}
	at := config.Position
	queue := r.generate(cmp.Or(config.get("QueueLogicalId").text(), id+"Queue"), queueType, at.object())
	statement := at.allow(at.arnOf(queue.id), "sqs:SendMessage").with("Principal", at.object().with("Service", at.text("events.amazonaws.com")))
	r.generate(id+"QueuePolicy", queuePolicyType, at.object().with("Queues", at.list(at.ref(queue.id))).
		with("PolicyDocument", at.object().with("Version", at.text("2012-10-17")).with("Statement", at.list(statement))))
	return at.arnOf(queue.id)
}

// expandStateMachines adds the dead-letter queues of state machines' events. A function may consume one.
func (s *stack) expandStateMachines() {
	for _, r := range s.ordered {
		if r.typ != "AWS::Serverless::StateMachine" {
			continue
		}
		for m := range r.props.get("Events").all() {
			r.eventDeadLetterQueue(r.id+m.key, r.properties().child(m.Position, ".Events."+m.key, m.value))
		}
	}
}
