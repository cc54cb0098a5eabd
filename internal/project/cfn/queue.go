package cfn

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/policy"
	"github.com/sluice/sluice/internal/project"
)

type declaredQueue struct {
	*resource // for a stand-in, the first that refers to it
	*project.Queue
	policyFrom *resource
}

// placeholder stands for a value that is unresolved, where any text will do.
const placeholder = "unresolved"

func (l *loader) readQueues() {
	var declared []*declaredQueue
	for r := range l.each(queueType) {
		name, _ := r.claimName(queueType)
		q := &project.Queue{Origin: r.origin(), Queue: sluice.Queue{Name: name, Attributes: map[string]string{}}}
		declared = append(declared, l.addQueue(r, q))
	}
	for _, q := range declared {
		q.read(q.properties())
	}
}

func (l *loader) addQueue(r *resource, queue *project.Queue) *declaredQueue {
	q := &declaredQueue{resource: r, Queue: queue}
	l.queues[q.Name], l.Queues = q, append(l.Queues, q.Queue)
	return q
}

func (q *declaredQueue) read(properties value) {
	for key, v := range properties.members() {
		switch key {
		case "QueueName":
		case "Tags":
			q.Tags = v.tags()
		case "FifoQueue", "ContentBasedDeduplication", "SqsManagedSseEnabled":
			q.Attributes[key] = strconv.FormatBool(v.boolean(false))
		case "DeduplicationScope", "FifoThroughputLimit":
			q.Attributes[key] = v.text()
		case "KmsMasterKeyId": // all that matters here is that there is one
			if v.try(func(v value) { q.Attributes[key] = v.text() }) != nil {
				q.Attributes[key] = "alias/" + placeholder
			}
		case "RedriveAllowPolicy":
			q.Attributes[key] = v.document().only("redrivePermission sourceQueueArns").json()
		case "RedrivePolicy":
			v = v.document().only("deadLetterTargetArn maxReceiveCount")
			count := v.need("maxReceiveCount").positive()
			if dlq := q.stack.queueAt(v.need("deadLetterTargetArn")); dlq != nil {
				q.DeadLetterQueue, q.MaxReceiveCount = dlq.Name, count
			}
		default:
			if n := v.optionalInt(); n != nil {
				q.Attributes[key] = strconv.Itoa(*n)
			}
		}
	}
	switch {
	case q.stack.FIFO:
		q.Attributes["FifoQueue"] = "true"
	case isFIFO(q.Name): // without this, Apply would infer true from the name, and AWS does not
		q.Attributes["FifoQueue"] = cmp.Or(q.Attributes["FifoQueue"], "false")
	case q.Attributes["FifoQueue"] == "false":
		delete(q.Attributes, "FifoQueue") // SQS accepts only true
	}
}

func (q *declaredQueue) arn() string { return q.stack.arn("sqs", q.Name) }

// document parses a value that is written as JSON text, and returns any other as it is.
func (v value) document() value {
	if n := v.eval(); n.is(textKind) {
		parsed, err := v.owner.stack.parseJSON(v.Position, []byte(n.text))
		v.node = parsed
		v.ok(err)
	}
	return v
}

// queueAt returns the queue whose ARN is v, or nil if there is no value. For one
// outside the template, it makes a stand-in.
func (l *loader) queueAt(v value) *declaredQueue {
	text := v.text()
	if text == "" && v.eval() == nil {
		return nil
	}
	a, _ := arn.Parse(text)
	if a.Service != "sqs" {
		v.refuse("must be a queue's ARN, not %.200q; use !GetAtt Queue.Arn, since !Ref gives its URL", text)
		return nil
	}
	if l.queues[a.Resource] == nil {
		q := l.addQueue(v.owner, project.QueueStandIn(project.Position(v.Position), a.Resource))
		openStandIn(q.Origin, q.Attributes, "sqs:SendMessage")
		l.note(v.Position, "the queue %s is not in the template, so a local one stands in for it", q.Name)
	}
	return l.queues[a.Resource]
}

func (l *loader) readQueuePolicies() {
	for r := range l.each(queuePolicyType, queueInlinePolicyType) {
		v := r.properties().or(l.noteLeftOut)
		targets := v.get("Queues").items()
		if r.typ == queueInlinePolicyType {
			targets = []value{v.need("Queue")}
		}
		text := resourcePolicyText(v.need("PolicyDocument").document())
		for _, target := range targets {
			name := queueName(target.text())
			if l.queues[name] == nil && name != "" { // perhaps one that a mapping reads
				l.queueAt(target.child(target.Position, "", target.Position.text(l.arn("sqs", name))))
			}
			if q := l.queues[name]; q != nil && text != "" {
				q.setPolicy(r, text)
			}
		}
	}
}

func (q *declaredQueue) setPolicy(from *resource, text string) {
	if q.policyFrom != nil && q.policyFrom != from {
		q.stack.note(from.Position, "%s replaces %s as the policy of %s, as it may on AWS: a queue has only one, so merge their statements",
			from.id, q.policyFrom.id, q.Name)
	}
	q.Attributes["Policy"], q.policyFrom = text, from
}

// resourcePolicyText returns a policy's text. What is unresolved in it, typically the
// ARN of a bucket or a rule, names a caller that does not exist here.
func resourcePolicyText(v value) string {
	document, complete := v.object(), true
	for key, part := range v.members() {
		n, err := v.owner.stack.evalDeep(part.node, func(e *Error) *node {
			complete = false
			return e.text(placeholder)
		})
		v.ok(err)
		if key == "Statement" && n.is(objectKind) && !complete {
			n = n.list(n)
		}
		document.with(key, n)
	}
	if statements := document.get("Statement"); !complete && statements.is(listKind) {
		// A placeholder is not valid as an IP address, a date or a whole statement, so drop those statements.
		var kept []*node
		for _, statement := range statements.items {
			if _, err := policy.Parse(v.object().with("Statement", statement).json()); err == nil || !strings.Contains(statement.json(), placeholder) {
				kept = append(kept, statement)
			}
		}
		statements.items = kept
	}
	if len(document.members) == 0 {
		return ""
	}
	if _, err := policy.Parse(document.json()); err != nil {
		v.refuse("is not valid: %v", err)
	}
	return document.json()
}
