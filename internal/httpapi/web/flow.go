package web

import (
	"net/http"
	"strings"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/services/eventbridge"
)

// Flow is the ways by which messages and data get from one resource to another.
type Flow struct {
	Edges []Edge `json:"edges"`
}

// Edge is one such way. Its ends are ARNs, and need not exist. A stub is named by its host.
type Edge struct {
	From string   `json:"from"`
	To   string   `json:"to"`
	Kind EdgeKind `json:"kind"`
	// Name is a rule's name or a mapping's UUID.
	Name string `json:"name,omitempty"`
	// Filter is what a subscription, a notification or a mapping lets through, for people to read.
	Filter   string `json:"filter,omitempty"`
	Disabled bool   `json:"disabled,omitempty"`
}

// EdgeKind says what joins the ends of an Edge.
type EdgeKind string

// The edges that settings make.
const (
	SubscriptionEdge EdgeKind = "subscription"
	NotificationEdge EdgeKind = "notification"
	RuleEdge         EdgeKind = "rule"
	MappingEdge      EdgeKind = "mapping"
	DeadLetterEdge   EdgeKind = "dead-letter"
	OnSuccessEdge    EdgeKind = "on-success"
	OnFailureEdge    EdgeKind = "on-failure"
)

// The edges that a function's calls were seen to make.
const (
	SendEdge   EdgeKind = "send"
	WriteEdge  EdgeKind = "write"
	InvokeEdge EdgeKind = "invoke"
)

// add takes an edge, unless it leads nowhere. A function's versions and aliases count as the function.
func (f *Flow) add(e Edge) {
	if to, _ := arn.Parse(e.To); to.Service == "lambda" {
		name, _, _ := strings.Cut(strings.TrimPrefix(to.Resource, "function:"), ":")
		to.Resource = "function:" + name
		e.To = to.String()
	}
	if e.From != "" && e.To != "" {
		f.Edges = append(f.Edges, e)
	}
}

func (s Server) flow(*http.Request, none) (Flow, error) {
	f := Flow{Edges: []Edge{}}
	s.addBucketEdges(&f)
	s.addRuleEdges(&f)
	for _, t := range s.Topics.All() {
		for _, sub := range t.Subscriptions() {
			f.add(Edge{From: t.ARN(), To: sub.Queue, Kind: SubscriptionEdge, Filter: sub.Attributes["FilterPolicy"]})
		}
	}
	for _, m := range s.Mappings.List() {
		f.add(Edge{From: m.Queue, To: m.Function, Kind: MappingEdge, Name: m.UUID, Filter: strings.Join(m.Filters, " or "), Disabled: m.Disabled})
	}
	for _, q := range s.Queues.All() {
		f.add(Edge{From: q.ARN(), To: q.Settings().Redrive.DeadLetterTargetARN, Kind: DeadLetterEdge})
	}
	s.addFunctionEdges(&f)
	return f, nil
}

func (s Server) addBucketEdges(f *Flow) {
	for _, b := range builtIn(s, "s3", s.Services.Buckets.Buckets) {
		for _, d := range b.Notifications.Destinations {
			edge := Edge{From: b.ARN(), To: d.ARN, Kind: NotificationEdge}
			if d.Prefix+d.Suffix != "" {
				edge.Filter = d.Prefix + "*" + d.Suffix
			}
			f.add(edge)
		}
		if b.Notifications.EventBridge {
			f.add(Edge{From: b.ARN(), To: s.Services.Buses.BusARN(eventbridge.DefaultBus), Kind: NotificationEdge})
		}
	}
}

func (s Server) addRuleEdges(f *Flow) {
	for _, bus := range s.buses() {
		rules, _ := s.Services.Buses.Rules(bus.Name) // a bus that has just been deleted has none
		for _, rule := range rules {
			neverFires := rule.State == eventbridge.Disabled || rule.Pattern == ""
			for _, target := range rule.Targets {
				f.add(Edge{From: bus.ARN, To: target.ARN, Kind: RuleEdge, Name: rule.Name, Disabled: neverFires})
			}
		}
	}
}

func (s Server) addFunctionEdges(f *Flow) {
	functions, arns := s.Functions.List(), map[string]string{}
	for _, function := range functions {
		arns[function.Name] = function.ARN
	}
	for _, seen := range s.seen.all() {
		f.add(Edge{From: arns[seen.function], To: seen.to, Kind: seen.kind})
	}
	for _, function := range functions {
		if async := function.Async; async != nil {
			f.add(Edge{From: function.ARN, To: async.OnSuccess, Kind: OnSuccessEdge})
			f.add(Edge{From: function.ARN, To: async.OnFailure, Kind: OnFailureEdge})
		}
		f.add(Edge{From: function.ARN, To: function.DeadLetterTarget, Kind: OnFailureEdge})
	}
}
