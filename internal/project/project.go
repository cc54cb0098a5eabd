// Package project describes what a user's repository deploys, whichever language it
// is written in, and has the steps that every command takes with that description.
//
// A loader, such as package cfn, fills a [Project]. [Overrides] change its settings,
// [DryRun] finds what AWS would refuse, and [Project.Build] gives its functions their
// code. After that the project is only read, so [Apply] can put it on any number of
// servers.
//
// Package sluicetest imports this package, so it must need no cgo, no flag parser
// and no file watcher.
package project

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/topic"
)

// Project is the resources of one piece of code, or of templates that are loaded together.
type Project struct {
	// Name is the name of its stack. Applying a project replaces the last one of that name.
	Name string

	Queues        []*Queue
	Topics        []*Topic
	Subscriptions []*Subscription
	Functions     []*Function
	Mappings      []*Mapping
	Resources

	Skipped    []Skipped
	Unresolved []Variable
	Notes      []Note

	// Files are the files that declare it. A bare piece of code has none.
	Files []string
	// Patterns, each of the form folder/*.extension, match the files that would join them.
	Patterns []string
	// ReadAt is a time from before any of its files, or its code, was read.
	ReadAt time.Time
	// Reread loads Files again, with the same options. If it is nil, only code is reloaded.
	Reread func() (*Project, error)
	// Deployer is set for a bare Go package. It returns a line that names the project
	// which deploys the package, or "".
	Deployer func() string
	// BuildDir is the folder that Build wrote to.
	BuildDir string
}

// Queue is an SQS queue.
type Queue struct {
	Origin
	sluice.Queue
}

// Topic is an SNS topic. Its subscriptions are resources of their own.
type Topic struct {
	Origin
	Name             string
	Attributes, Tags map[string]string
}

// Subscription subscribes a queue to the project's topic that is named Topic.
type Subscription struct {
	Origin
	Topic string
	topic.Subscription
}

// Function is a Lambda function. It has no Code until the project is built.
type Function struct {
	Origin
	sluice.Function
	Source Source
	// Artifact is how its Source is found, if the loader gave it none.
	Artifact Artifact
	// Package is the Go main package that was found for it, if one was.
	Package string
	// ListsFailures returns where its source lists a message in batchItemFailures, or
	// the zero Position. It is nil if the source cannot be read.
	ListsFailures func() Position
	// Policy is the JSON of what its role allows, or empty if that is not known.
	Policy string
}

// Mapping is an event source mapping.
type Mapping struct {
	Origin
	sluice.Mapping
	// AwaitsCode says that it is disabled only because its function has no code.
	AwaitsCode bool
}

// FunctionName returns the name of the mapping's function, without any alias.
func (m *Mapping) FunctionName() string {
	name, _ := arn.SplitFunction(m.Function)
	return name
}

// ForFunction returns a project in which one queue feeds one function.
func ForFunction(queue, function string, source Source) *Project {
	return &Project{
		Queues:    []*Queue{{Queue: sluice.Queue{Name: queue}}},
		Functions: []*Function{{Function: sluice.Function{Name: function}, Source: source}},
		Mappings:  []*Mapping{{Mapping: sluice.Mapping{Queue: queue, Function: function, ReportFailures: eventsource.ReportIfPresent}}},
	}
}

// Stack returns the project in the form that a server takes.
func (p *Project) Stack() sluice.Stack {
	stack := sluice.Stack{Name: p.Name, LogicalIDs: map[string]string{}, Policies: map[string]string{}}
	uses := map[string]int{}
	identify := func(o Origin, name string) {
		stack.LogicalIDs[o.LogicalID] = name
		uses[o.LogicalID]++
	}
	for _, q := range p.Queues {
		identify(q.Origin, q.Name)
		stack.Queues = append(stack.Queues, q.Queue)
	}
	subscriptions := map[string][]topic.Subscription{}
	for _, sub := range p.Subscriptions {
		subscriptions[sub.Topic] = append(subscriptions[sub.Topic], sub.Subscription)
	}
	for _, t := range p.Topics {
		identify(t.Origin, t.Name)
		stack.Topics = append(stack.Topics, sluice.Topic{Name: t.Name, Attributes: t.Attributes, Tags: t.Tags, Subscriptions: subscriptions[t.Name]})
	}
	for _, f := range p.Functions {
		identify(f.Origin, f.Name)
		stack.Functions, stack.Policies[f.Name] = append(stack.Functions, f.Function), f.Policy
	}
	for _, m := range p.Mappings {
		stack.Mappings = append(stack.Mappings, m.Mapping)
	}
	p.addTo(&stack, identify)
	// A logical id that two templates share stands for neither resource.
	maps.DeleteFunc(stack.LogicalIDs, func(id, _ string) bool { return id == "" || uses[id] > 1 })
	return stack
}

// Function returns the function that has a logical id or else a name, or nil.
func (p *Project) Function(name string) *Function {
	name = cmp.Or(p.Stack().LogicalIDs[name], name)
	return find(p.Functions, func(f *Function) bool { return f.Name == name })
}

// EnabledMappings returns the mappings that are enabled, by the name of their function.
func (p *Project) EnabledMappings() map[string][]*Mapping {
	enabled := map[string][]*Mapping{}
	for _, m := range p.Mappings {
		if !m.Disabled {
			enabled[m.FunctionName()] = append(enabled[m.FunctionName()], m)
		}
	}
	return enabled
}

// UsageError is a mistake in what the user gave: an argument, a flag or a setting.
// The command exits with status 2 for it.
type UsageError struct{ error }

func (e UsageError) Unwrap() error { return e.error }

// Usagef returns a [UsageError], formatted as by fmt.Errorf.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// HideValues keeps Lambda's API from showing the variables that contain one of some secrets.
func (f *Function) HideValues(secrets []string) {
	for name, value := range f.Environment {
		if slices.ContainsFunc(secrets, func(secret string) bool { return secret != "" && strings.Contains(value, secret) }) {
			f.HiddenEnv = append(f.HiddenEnv, name)
		}
	}
	slices.Sort(f.HiddenEnv)
	f.HiddenEnv = slices.Compact(f.HiddenEnv)
}
