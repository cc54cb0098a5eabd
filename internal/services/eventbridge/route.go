package eventbridge

import (
	"context"
	"errors"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/pattern"
	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/topic"
)

var errSecondHop = errors.New("the event came from another bus, and EventBridge does not pass it to a third")

// route gives an event to the targets of the rules that it matches, and counts
// those rules. It fails only if the store does.
func (s *Service) route(ctx context.Context, rules []*Rule, e *envelope) (matched int, err error) {
	event := pattern.NewDocument(e.text)
	for _, r := range rules {
		if r.State == Disabled || r.pattern == nil || !event.Matches(r.pattern) {
			continue
		}
		matched++
		for _, t := range r.Targets {
			if err := s.deliver(ctx, ruleName{r.Name, s.RuleARN(r.Bus, r.Name)}, &t, e); err != nil {
				return matched, err
			}
		}
	}
	return matched, nil
}

func (s *Service) deliver(ctx context.Context, rule ruleName, t *Target, e *envelope) error {
	notifier := s.options.Notifier
	if !t.Supported() {
		notifier.Logger.Warn("a rule's target was skipped, since it is not a queue, a topic, a function or a bus", "rule", rule.name, "target", t.ARN)
		return nil
	}
	from := delivery.Source{ARN: rule.arn, Account: s.options.Account, HasRole: t.RoleARN != ""}
	route := delivery.Route{From: from, To: t.ARN, DeadLetter: t.DeadLetterConfig.ARN}
	body, err := t.input(e, rule)
	group := t.SQSParameters.MessageGroupID
	item := &delivery.Item{
		Message:    queue.Message{Body: body, GroupID: group, TraceHeader: e.traceHeader},
		Original:   journal.Message{ID: e.ID, Group: group, Body: string(e.text[:min(len(e.text), journal.MaxBody)]), Size: len(e.text)},
		DeadLetter: func(cause *delivery.Error) queue.Message { return deadLetter(e, route, cause) },
	}
	var rules []*Rule
	switch {
	case err != nil:
	case !t.isBus():
		return notifier.Notify(ctx, route, item)
	case e.forwarded:
		err = errSecondHop
	default:
		rules, err = s.Rules(t.ARN)
	}
	if err != nil {
		return notifier.GiveUp(ctx, route, &delivery.Error{Err: err}, item)
	}
	forwarded := *e
	forwarded.forwarded = true
	_, err = s.route(ctx, rules, &forwarded)
	return err
}

// deadLetter returns the whole event, with attributes that say what went wrong.
func deadLetter(e *envelope, route delivery.Route, cause *delivery.Error) queue.Message {
	text := func(value string) queue.Attribute { return queue.Attribute{DataType: "String", StringValue: value} }
	return queue.Message{Body: string(e.text), TraceHeader: e.traceHeader, Attributes: queue.Attributes{
		"RULE_ARN": text(route.From.ARN), "TARGET_ARN": text(route.To), "ERROR_CODE": text(errorCode(cause)), "ERROR_MESSAGE": text(cause.Error()),
	}}
}

func errorCode(cause *delivery.Error) string {
	switch code := awserr.CodeOf(cause); {
	case cause.Reason != "":
		return "NO_PERMISSIONS"
	case errors.Is(cause, errInvalidJSON):
		return "INVALID_JSON"
	case errors.Is(cause, errSecondHop):
		return "THIRD_ACCOUNT_HOP_DETECTED"
	case code == awserr.ResourceNotFound, code == queue.QueueDoesNotExist, code == topic.NotFound:
		return "NO_RESOURCE"
	}
	return "ERROR_FROM_TARGET"
}
