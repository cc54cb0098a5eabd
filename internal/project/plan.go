package project

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/base/arn"
)

// Plan is what sluice check reports. Its resources refer to each other by name, and
// its times are in seconds.
type Plan struct {
	Queues    []plannedQueue    `json:"queues"`
	Topics    []plannedTopic    `json:"topics"`
	Functions []plannedFunction `json:"functions"`
	Mappings  []plannedMapping  `json:"mappings"`
	plannedResources
	Findings []sluice.Finding `json:"findings"`
	Skipped  []Skipped        `json:"skipped"`
	Notes    []string         `json:"notes"`
}

type plannedQueue struct {
	Name                 string  `json:"name"`
	LogicalID            string  `json:"logical_id"`
	Visibility           float64 `json:"visibility"`
	DLQ                  string  `json:"dlq"`
	MaxReceive           int     `json:"max_receive"`
	FIFO                 bool    `json:"fifo"`
	ContentDeduplication bool    `json:"content_deduplication"`
	Retention            float64 `json:"retention"`
	Delay                float64 `json:"delay"`
	// Attributes are all its settings, as GetQueueAttributes gives them.
	Attributes map[string]string `json:"attributes"`
}

type plannedTopic struct {
	Name          string                `json:"name"`
	LogicalID     string                `json:"logical_id"`
	FIFO          bool                  `json:"fifo"`
	Subscriptions []plannedSubscription `json:"subscriptions"`
}

type plannedSubscription struct {
	Queue        string `json:"queue"`
	Raw          bool   `json:"raw"`
	FilterPolicy string `json:"filter_policy,omitempty"`
	FilterScope  string `json:"filter_scope,omitempty"`
}

type plannedFunction struct {
	Name                string   `json:"name"`
	LogicalID           string   `json:"logical_id"`
	Timeout             float64  `json:"timeout"`
	Runtime             string   `json:"runtime"`
	Handler             string   `json:"handler"`
	Memory              int      `json:"memory"`
	ReservedConcurrency *int     `json:"reserved_concurrency"`
	Aliases             []string `json:"aliases,omitempty"`
	DeadLetterTarget    string   `json:"dead_letter_target,omitempty"`
	Environment         []string `json:"environment,omitempty"` // only names, since values may be secrets
	Code                string   `json:"code"`
	Package             string   `json:"package,omitempty"`
	CodeText            string   `json:"-"`
	CodePath            string   `json:"code_path,omitempty"`
	NoCode              string   `json:"no_code,omitempty"` // the reason that it has none
}

type plannedMapping struct {
	Queue          string               `json:"queue"`
	Function       string               `json:"function"`
	Alias          string               `json:"alias,omitempty"`
	LogicalID      string               `json:"logical_id"`
	BatchSize      int                  `json:"batch_size"`
	BatchWindow    float64              `json:"batch_window"`
	Enabled        bool                 `json:"enabled"`
	ReportFailures bool                 `json:"report_failures"`
	MaxConcurrency int                  `json:"max_concurrency"`
	Filters        []string             `json:"filters"`
	Pollers        *eventsource.Pollers `json:"pollers,omitempty"`
}

// NewPlan returns what projects would create. It reads their resources back from a
// dry run, so that the defaults are filled in.
func NewPlan(region, account string, projects ...*Project) (*Plan, error) {
	server, err := DryRun(region, account, projects...)
	if err != nil {
		return nil, err
	}
	defer server.Close()
	plan := &Plan{ // with empty lists, where JSON would have null
		[]plannedQueue{}, []plannedTopic{}, []plannedFunction{}, []plannedMapping{}, noResources(),
		server.Findings(), []Skipped{}, []string{},
	}
	for _, p := range projects {
		if err := cmp.Or(plan.addQueues(server, p.Queues), plan.addTopics(server, p.Topics), plan.addFunctions(server, p.Functions)); err != nil {
			return nil, err
		}
		plan.addMappings(server, p.Mappings)
		plan.addResources(p.Resources)
		plan.Skipped, plan.Notes = append(plan.Skipped, p.Skipped...), append(plan.Notes, p.SettingNotes()...)
	}
	return plan, nil
}

func (p *Plan) addQueues(server *sluice.Server, queues []*Queue) error {
	for _, declared := range queues {
		q, err := server.Queues().Find(declared.Name)
		if err != nil {
			return err
		}
		attributes, err := q.Attributes("All")
		if err != nil {
			return err
		}
		maps.DeleteFunc(attributes, func(name, _ string) bool {
			return strings.HasPrefix(name, "Approximate") || strings.HasSuffix(name, "Timestamp")
		})
		s := q.Settings()
		p.Queues = append(p.Queues, plannedQueue{
			Name: declared.Name, LogicalID: declared.LogicalID, Visibility: s.VisibilityTimeout.Seconds(),
			DLQ: arn.Name(s.Redrive.DeadLetterTargetARN), MaxReceive: s.Redrive.MaxReceiveCount,
			FIFO: s.FIFO, ContentDeduplication: s.ContentBasedDeduplication,
			Retention: s.Retention.Seconds(), Delay: s.Delay.Seconds(), Attributes: attributes,
		})
	}
	return nil
}

func (p *Plan) addTopics(server *sluice.Server, topics []*Topic) error {
	for _, declared := range topics {
		t, err := server.Topics().Find(declared.Name)
		if err != nil {
			return err
		}
		planned := plannedTopic{declared.Name, declared.LogicalID, t.FIFO(), []plannedSubscription{}}
		for _, sub := range t.Subscriptions() {
			a := sub.Attributes
			planned.Subscriptions = append(planned.Subscriptions,
				plannedSubscription{arn.Name(sub.Queue), a["RawMessageDelivery"] == "true", a["FilterPolicy"], a["FilterPolicyScope"]})
		}
		p.Topics = append(p.Topics, planned)
	}
	return nil
}

func (p *Plan) addFunctions(server *sluice.Server, functions []*Function) error {
	for _, declared := range functions {
		f, err := server.Functions().Get(declared.Name)
		if err != nil {
			return err
		}
		planned := plannedFunction{
			Name: f.Name, LogicalID: declared.LogicalID, Timeout: f.Timeout.Seconds(), Runtime: f.Runtime, Handler: f.Handler, Memory: f.MemorySize,
			ReservedConcurrency: f.ReservedConcurrency, Aliases: f.Aliases, DeadLetterTarget: arn.Name(f.DeadLetterTarget),
			Environment: slices.Sorted(maps.Keys(f.Environment)),
			Code:        declared.code(), Package: declared.Package, CodeText: declared.codeText(),
			CodePath: declared.Source.Path, NoCode: declared.Source.Reason,
		}
		p.Functions = append(p.Functions, planned)
	}
	return nil
}

func (p *Plan) addMappings(server *sluice.Server, mappings []*Mapping) {
	applied := map[[2]string]eventsource.Mapping{}
	for _, m := range server.Mappings().List() {
		applied[[2]string{arn.Name(m.Queue), arn.Short(m.Function)}] = m
	}
	for _, declared := range mappings {
		m := applied[[2]string{declared.Queue, declared.Function}]
		_, alias := arn.SplitFunction(declared.Function)
		p.Mappings = append(p.Mappings, plannedMapping{
			Queue: declared.Queue, Function: m.FunctionName, Alias: alias, LogicalID: declared.LogicalID,
			BatchSize: m.BatchSize, BatchWindow: m.BatchWindow.Seconds(), Enabled: !m.Disabled,
			ReportFailures: m.ReportFailures != eventsource.ReportOff, MaxConcurrency: m.MaximumConcurrency,
			Filters: append([]string{}, m.Filters...), Pollers: m.Pollers,
		})
	}
}
