package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/finding"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/prose"
)

// Resource names a queue, a function, or with both names the mapping between them.
type Resource struct{ Queue, Function string }

// Declaration says where a project's files declare a resource.
type Declaration struct {
	Language finding.Language
	// PositionOf takes a setting's name in AWS's API. It returns the zero Position for
	// a setting that was overridden.
	PositionOf func(setting string) finding.Position
	// ListsFailures returns where a function's source lists a message in batchItemFailures,
	// or the zero Position. It is nil if the source cannot be read.
	ListsFailures func() finding.Position

	values map[string]string // of the settings, when it was applied
}

// Declared is what is known of the files that a stack came from.
type Declared struct {
	Resources map[Resource]*Declaration
	// ShortNames has the logical id of each resource whose name is generated, by that name.
	ShortNames prose.ShortNames
}

// Remember notes the values that the declared settings have, so that a setting which is
// changed later through the API is no longer blamed on a file.
func (d Declared) Remember(s Settings) {
	c := catalogOf(s)
	remember := func(resource Resource, about subjectID) {
		if declaration := d.Resources[resource]; declaration != nil {
			declaration.values = c.values(about)
		}
	}
	for _, q := range s.Queues {
		if regionOf(q.ARN) == s.Region {
			remember(Resource{Queue: arn.Name(q.ARN)}, subjectID{queue: q.ARN})
		}
	}
	for _, f := range s.Functions {
		remember(Resource{Function: f.Name}, subjectID{function: f.Name})
	}
	for _, m := range s.Mappings {
		remember(Resource{arn.Name(m.Queue), m.FunctionName}, subjectID{mapping: m.UUID})
	}
}

// values returns a subject's settings as text, by their names in AWS's API.
func (c *catalog) values(about subjectID) map[string]string {
	values := map[string]string{}
	if q := c.queues[about.queue]; q != nil {
		values["VisibilityTimeout"], values["MessageRetentionPeriod"] = seconds(q.VisibilityTimeout), seconds(q.Retention)
		values["RedrivePolicy"] = q.Redrive.String()
	}
	if f := c.functions[about.function]; f != nil {
		values["Timeout"] = seconds(f.Timeout)
	}
	if m := c.mappings[about.mapping]; m != nil {
		values["BatchSize"], values["ScalingConfig"] = fmt.Sprint(m.BatchSize), fmt.Sprint(m.MaximumConcurrency)
		values["FunctionResponseTypes"], values["FilterCriteria"] = fmt.Sprint(m.ReportFailures), fmt.Sprint(m.Filters)
	}
	return values
}

func (s Settings) declaration(resource Resource) *Declaration {
	for _, declared := range s.Declared {
		if d := declared.Resources[resource]; d != nil {
			return d
		}
	}
	return nil
}

// checkCode compares each mapping with the source of its function.
func (r *report) checkCode(s Settings) {
	for i, m := range s.Mappings {
		about, d := r.subjectOf(&s.Mappings[i]), s.declaration(Resource{Function: m.FunctionName})
		if m.ReportFailures != eventsource.ReportOff || about.f == nil || d == nil || d.ListsFailures == nil || r.has(about.queue, finding.FailuresIgnored) {
			continue
		}
		if at := d.ListsFailures(); at != (finding.Position{}) {
			r.add(about.subjectID, Finding{
				Code: finding.FailuresWouldBeIgnored, Severity: finding.Risk, HandlerPosition: at,
				Summary: "The handler can return batchItemFailures, but its mapping lacks ReportBatchItemFailures, so a message that it lists as failed is deleted and lost.",
				Fix:     about.setReporting("Turn on ReportBatchItemFailures, or Lambda treats every reply as a success."),
			})
		}
	}
}

// settingAtFault is for the findings whose fix names no setting.
var settingAtFault = map[finding.Code]string{
	finding.FilterNeverMatches: "FilterCriteria",
	finding.DLQMissing:         "RedrivePolicy",
	finding.MissingPermission:  "Role",
	finding.CompetingMappings:  "QueueName",
	finding.DeliveryDenied:     "Policy",
}

// locate gives each finding the position of its setting, and its fix in that file's language.
func (r *report) locate(s Settings) {
	for i := range r.findings {
		f := &r.findings[i]
		for _, declared := range s.Declared {
			f.LogicalIDs = declared.ShortNames.AddUsed(f.LogicalIDs, strings.Join([]string{f.Queue, f.Function, f.Summary, f.Fix.Text}, " "))
		}
		if d := s.declaration(Resource{Function: f.Function}); f.Code == finding.FailuresIgnored && d != nil && d.ListsFailures != nil {
			f.HandlerPosition = d.ListsFailures()
		}
		setting, resource, about := r.settingOf(f)
		d := s.declaration(resource)
		if d == nil || about.queue != "" && regionOf(about.queue) != s.Region || d.values[setting] != r.values(about)[setting] {
			continue
		}
		if f.Position = d.PositionOf(setting); f.Position != (finding.Position{}) {
			if f.Fix.Edit = edit(d.Language, f.Fix, r.queueOrEmpty(about.queue)); f.Fix.Edit != "" {
				f.Fix.Language = d.Language
			}
		}
	}
}

// settingOf returns the setting that a finding is about, and the resource that has it.
func (r *report) settingOf(f *Finding) (setting string, _ Resource, _ subjectID) {
	switch setting = cmp.Or(f.Fix.Setting, settingAtFault[f.Code]); setting {
	case "":
		return "", Resource{}, subjectID{}
	case "Timeout", "Role":
		return setting, Resource{Function: f.Function}, subjectID{function: f.Function}
	case "MaximumConcurrency":
		return "ScalingConfig", Resource{f.Queue, f.Function}, subjectID{mapping: f.Mapping}
	case "BatchSize", "FunctionResponseTypes", "FilterCriteria":
		return setting, Resource{f.Queue, f.Function}, subjectID{mapping: f.Mapping}
	}
	queueARN := f.ARN
	if f.Code == finding.DLQRetentionShort {
		queueARN = r.queueOrEmpty(queueARN).Redrive.DeadLetterTargetARN
	}
	return setting, Resource{Queue: arn.Name(queueARN)}, subjectID{queue: queueARN}
}
