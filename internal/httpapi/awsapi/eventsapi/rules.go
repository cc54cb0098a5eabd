package eventsapi

import (
	"context"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/httpapi/awsapi"
	"github.com/sluice/sluice/internal/services/eventbridge"
)

type rule struct {
	Name, Arn, EventBusName, State                         string
	EventPattern, ScheduleExpression, Description, RoleArn string `json:",omitempty"`
}

func (s *server) ruleOf(r *eventbridge.Rule) *rule {
	return &rule{r.Name, s.events.RuleARN(r.Bus, r.Name), r.Bus, r.State, r.Pattern, r.Schedule, r.Description, r.RoleARN}
}

type ruleInput struct {
	rule
	Tags []awsapi.Tag
}

func (in *ruleInput) arn(s *eventbridge.Service) string { return s.RuleARN(in.EventBusName, in.Name) }

type putRuleOutput struct{ RuleArn string }

func (s *server) putRule(in *ruleInput) (*putRuleOutput, error) {
	return &putRuleOutput{in.arn(s.events)}, s.events.PutRule(eventbridge.RuleDefinition{
		Bus: in.EventBusName, Name: in.Name, Pattern: in.EventPattern, Schedule: in.ScheduleExpression, State: in.State,
		Description: in.Description, RoleARN: in.RoleArn, Tags: awsapi.TagMap(in.Tags),
	})
}

func (s *server) describeRule(in *ruleInput) (*rule, error) {
	r, err := s.events.Rule(in.EventBusName, in.Name)
	if err != nil {
		return nil, err
	}
	return s.ruleOf(r), nil
}

func (s *server) setState(state string) func(*ruleInput) (*awsapi.Empty, error) {
	return func(in *ruleInput) (*awsapi.Empty, error) {
		return nil, s.events.SetState(in.EventBusName, in.Name, state)
	}
}

func (s *server) deleteRule(in *ruleInput) (*awsapi.Empty, error) {
	return nil, s.events.DeleteRule(in.EventBusName, in.Name, false)
}

type listRulesOutput struct {
	Rules     []*rule
	NextToken string `json:",omitempty"`
}

func (s *server) listRules(_ context.Context, in *listInput) (*listRulesOutput, error) {
	all, err := s.events.Rules(in.EventBusName)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(r *eventbridge.Rule) bool { return !strings.HasPrefix(r.Name, in.NamePrefix) })
	page, next, err := pageOf(all, in.paging, func(r *eventbridge.Rule) string { return r.Name })
	out := &listRulesOutput{NextToken: next}
	for _, r := range page {
		out.Rules = append(out.Rules, s.ruleOf(r))
	}
	return out, err
}

type listRuleNamesOutput struct {
	RuleNames []string
	NextToken string `json:",omitempty"`
}

func (s *server) listRuleNamesByTarget(_ context.Context, in *listInput) (*listRuleNamesOutput, error) {
	all, err := s.events.Rules(in.EventBusName)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, r := range all {
		if slices.ContainsFunc(r.Targets, func(t eventbridge.Target) bool { return t.ARN == in.TargetArn }) {
			names = append(names, r.Name)
		}
	}
	page, next, err := pageOf(names, in.paging, func(name string) string { return name })
	return &listRuleNamesOutput{page, next}, err
}

type targetsInput struct {
	paging
	Rule, EventBusName string
	Targets            []eventbridge.Target
	IDs                []string `json:"Ids"`
}

func (in *targetsInput) arn(s *eventbridge.Service) string {
	return s.RuleARN(in.EventBusName, in.Rule)
}

// targetsOutput is always empty, since one bad target fails the whole call.
type targetsOutput struct {
	FailedEntries    []struct{}
	FailedEntryCount int
}

func (s *server) putTargets(in *targetsInput) (*targetsOutput, error) {
	return nil, s.events.PutTargets(in.EventBusName, in.Rule, in.Targets)
}

func (s *server) removeTargets(in *targetsInput) (*targetsOutput, error) {
	return nil, s.events.RemoveTargets(in.EventBusName, in.Rule, in.IDs)
}

type listTargetsOutput struct {
	Targets   []eventbridge.Target
	NextToken string `json:",omitempty"`
}

func (s *server) listTargetsByRule(in *targetsInput) (*listTargetsOutput, error) {
	r, err := s.events.Rule(in.EventBusName, in.Rule)
	if err != nil {
		return nil, err
	}
	page, next, err := pageOf(r.Targets, in.paging, func(t eventbridge.Target) string { return t.ID })
	return &listTargetsOutput{page, next}, err
}
