package sluice

import (
	"maps"
	"slices"

	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/services/eventbridge"
)

// Finding is one cause of trouble, with its evidence and its fix. See
// [finding.Finding] for its fields, and package finding for its codes and severities.
type Finding = finding.Finding

// Findings returns what is wrong with the server's settings and with what has
// happened on it, most serious first.
func (s *Server) Findings() []Finding { return s.doctor.Examiner().Findings(s.settings()) }

func (s *Server) settings() diagnose.Settings {
	settings := diagnose.Snapshot(diagnose.Services{
		Region: s.options.Region, Queues: s.queues, Topics: s.topics, Functions: s.functions, Mappings: s.mappings,
		Routes: s.routesToQueues(),
	})
	s.applying.Lock()
	defer s.applying.Unlock()
	for i, f := range settings.Functions {
		settings.Functions[i].Policy = s.policies[f.Name]
	}
	settings.Declared = slices.Collect(maps.Values(s.declared))
	return settings
}

// routesToQueues returns the ways by which buckets and enabled rules feed queues.
func (s *Server) routesToQueues() (routes []delivery.Route) {
	add := func(source, destination string, hasRole bool) {
		if a, _ := arn.Parse(destination); a.Service == "sqs" {
			routes = append(routes, delivery.Route{From: delivery.Source{ARN: source, Account: s.options.Account, HasRole: hasRole}, To: destination})
		}
	}
	for _, bucket := range s.buckets.Buckets() {
		for _, destination := range bucket.Notifications.Destinations {
			add(bucket.ARN(), destination.ARN, false)
		}
	}
	for _, bus := range s.buses.Buses() {
		rules, _ := s.buses.Rules(bus.Name) // a bus that was just deleted has none
		for _, rule := range rules {
			for _, target := range rule.Targets {
				if rule.State != eventbridge.Disabled {
					add(s.buses.RuleARN(rule.Bus, rule.Name), target.ARN, target.RoleARN != "")
				}
			}
		}
	}
	return routes
}

// setOrigin records which files a stack came from.
func (s *Server) setOrigin(stack string, declared diagnose.Declared) {
	declared.Remember(s.settings())
	s.applying.Lock()
	defer s.applying.Unlock()
	s.declared[stack] = declared
}

// shortNames returns the logical ids that text shows in place of generated names.
func (s *Server) shortNames() prose.ShortNames {
	s.applying.Lock()
	defer s.applying.Unlock()
	names := prose.ShortNames{}
	for _, declared := range s.declared {
		maps.Copy(names, declared.ShortNames)
	}
	return names
}
