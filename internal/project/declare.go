package project

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/services"
)

// declare tells a server, once it has the project, where the project's settings are written.
func (p *Project) declare(server *sluice.Server) {
	if len(p.Files) == 0 && !slices.ContainsFunc(p.Mappings, (*Mapping).ignoresFailures) {
		return // no finding would use it
	}
	resources := map[diagnose.Resource]*diagnose.Declaration{}
	for _, q := range p.Queues {
		if q.LogicalID != "" { // a stand-in's settings are not the project's
			resources[diagnose.Resource{Queue: q.Name}] = &diagnose.Declaration{Language: q.Language, PositionOf: q.PositionOf}
		}
	}
	for _, f := range p.Functions {
		resources[diagnose.Resource{Function: f.Name}] = &diagnose.Declaration{Language: f.Language, PositionOf: f.PositionOf, ListsFailures: f.ListsFailures}
	}
	for _, m := range p.Mappings {
		resources[diagnose.Resource{Queue: m.Queue, Function: m.FunctionName()}] = &diagnose.Declaration{Language: m.Language, PositionOf: m.PositionOf}
	}
	services.Of(server).SetOrigin(p.Name, diagnose.Declared{Resources: resources, ShortNames: ShortNames(p)})
}

func (m *Mapping) ignoresFailures() bool { return m.ReportFailures == eventsource.ReportOff }

// codeNotes says, before a run, which package each enabled mapping's function was given,
// and which mappings would lose the messages that their handlers list as failed.
func (p *Project) codeNotes() (notes []string) {
	enabled := p.EnabledMappings()
	for _, f := range p.Functions {
		if f.Source.Kind == GoPackage && f.Package != "" && len(enabled[f.Name]) > 0 {
			notes = append(notes, fmt.Sprintf("%s runs the Go package %s", f.LogicalID, f.Package))
		}
		for _, m := range enabled[f.Name] {
			if !m.ignoresFailures() || f.ListsFailures == nil || f.ListsFailures() == (Position{}) {
				continue
			}
			mapping := "its mapping"
			if at := m.PositionOf("FunctionResponseTypes"); at != (Position{}) {
				mapping += " at " + at.String()
			}
			notes = append(notes, fmt.Sprintf("%s: %v returns batchItemFailures, but %s lacks ReportBatchItemFailures",
				finding.FailuresWouldBeIgnored, f.ListsFailures(), mapping))
		}
	}
	return notes
}

// ShortNames returns the logical id of each resource whose name was generated and is
// the longer of the two. Text shows that id; JSON and commands keep the name.
func ShortNames(projects ...*Project) prose.ShortNames {
	names := prose.ShortNames{}
	for _, p := range projects {
		unique := p.Stack().LogicalIDs
		add := func(o Origin, setting, name string) {
			if _, written := o.Settings[setting]; !written && unique[o.LogicalID] == name && len(o.LogicalID) < len(name) {
				names[name] = o.LogicalID
			}
		}
		for _, q := range p.Queues {
			add(q.Origin, "QueueName", q.Name)
		}
		for _, t := range p.Topics {
			add(t.Origin, "TopicName", t.Name)
		}
		for _, f := range p.Functions {
			add(f.Origin, "FunctionName", f.Name)
		}
		for _, t := range p.Tables {
			add(t.Origin, "TableName", t.Name)
		}
		for _, b := range p.Buckets {
			add(b.Origin, "BucketName", b.Name)
		}
		for _, parameter := range p.SSMParameters {
			add(parameter.Origin, "Name", parameter.Name)
		}
		for _, s := range p.Secrets {
			add(s.Origin, "Name", s.Name)
		}
		for _, r := range p.Rules {
			add(r.Origin, "Name", r.Name)
		}
	}
	return names
}
