package terraform

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/project/terraform/eval"
)

// producers are the types that send to queues and that sluice does not run. Each has a
// function that returns the argument in which the queue is named.
var producers = map[string]func(*eval.Resource) *eval.Value{
	"aws_api_gateway_integration":  func(r *eval.Resource) *eval.Value { return r.Get("uri") },
	"aws_api_gateway_rest_api":     func(r *eval.Resource) *eval.Value { return r.Get("body") },
	"aws_apigatewayv2_api":         func(r *eval.Resource) *eval.Value { return r.Get("body") },
	"aws_apigatewayv2_integration": integrationTarget,
	"aws_iot_topic_rule":           func(r *eval.Resource) *eval.Value { return r.Block("sqs").Get("queue_url") },
	"aws_pipes_pipe":               func(r *eval.Resource) *eval.Value { return r.Get("target") },
	"aws_scheduler_schedule":       func(r *eval.Resource) *eval.Value { return r.Block("target").Get("arn") },
	"aws_sfn_state_machine":        func(r *eval.Resource) *eval.Value { return r.Get("definition") },
}

func integrationTarget(r *eval.Resource) *eval.Value {
	if uri := r.Get("integration_uri"); !uri.IsNull() {
		return uri
	}
	return r.Get("request_parameters").Get("QueueUrl")
}

// noteSkippedProducers says which mapped queues would stay empty, because sluice runs
// nothing that sends to them on AWS.
func (l *loader) noteSkippedProducers() {
	waiting := map[string]bool{}
	fed := l.fedQueues()
	for _, m := range l.Mappings {
		waiting[m.Queue] = !fed[m.Queue]
	}
	for _, typ := range slices.Sorted(maps.Keys(producers)) {
		resources, _ := l.config.Resources(typ) // an error here costs only a note
		for _, r := range resources {
			for _, name := range l.queuesIn(textIfShowable(producers[typ](r))) {
				if waiting[name] {
					waiting[name] = false
					l.note(r.Position(), "%s gets its messages from %s, which sluice does not run; %s", name, r.Address, l.options.SendHint(name))
				}
			}
		}
	}
}

// fedQueues returns the names of the queues to which something that sluice runs may send.
func (l *loader) fedQueues() map[string]bool {
	fed := map[string]bool{}
	add := func(texts ...string) {
		for _, name := range l.queuesIn(strings.Join(texts, " ")) {
			fed[name] = true
		}
	}
	for _, q := range l.Queues {
		add(q.DeadLetterQueue)
	}
	for _, s := range l.Subscriptions {
		add(s.Queue)
	}
	for _, b := range l.Buckets {
		for _, n := range b.Notifications {
			add(n.To)
		}
	}
	for _, rule := range l.Rules {
		for _, t := range rule.Targets {
			add(t.To, t.DeadLetterQueue)
		}
	}
	consumes := map[[2]string]bool{}
	for _, m := range l.Mappings {
		consumes[[2]string{m.FunctionName(), m.Queue}] = true
	}
	for _, f := range l.Functions {
		add(f.DeadLetterTarget)
		if f.Async != nil {
			add(f.Async.OnSuccess, f.Async.OnFailure)
		}
		for _, value := range f.Environment {
			add(slices.DeleteFunc(l.queuesIn(value), func(name string) bool { return consumes[[2]string{f.Name, name}] })...)
		}
	}
	return fed
}

// queuesIn returns the names of the queues that text mentions, alone or in an ARN or a URL.
func (l *loader) queuesIn(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(":/\"', \r\n", r) })
	return slices.DeleteFunc(words, func(word string) bool { return l.queues[word] == nil })
}
