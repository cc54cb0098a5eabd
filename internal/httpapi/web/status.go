package web

import (
	"net/http"
	"slices"
	"time"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/topic"
)

// Status describes everything on a server. Its parts refer to a queue by ARN, since two
// regions may use one name. Durations are in seconds.
type Status struct {
	Now       time.Time  `json:"now"`
	Skipped   float64    `json:"skipped"` // how far Now is ahead of real time
	Seq       uint64     `json:"seq"`     // of the journal's newest event
	Region    string     `json:"region"`
	Account   string     `json:"account"`
	Queues    []Queue    `json:"queues"`
	Topics    []Topic    `json:"topics"`
	Functions []Function `json:"functions"`
	Mappings  []Mapping  `json:"mappings"`
	Resources
	// LogicalIDs has the logical id of each generated name, by that name.
	LogicalIDs map[string]string `json:"logical_ids,omitempty"`
}

// Queue is a queue's main settings and its numbers.
type Queue struct {
	Name string `json:"name"`
	ARN  string `json:"arn"`
	// Label is the name with the region. It is set only if another queue has the same name.
	Label      string  `json:"label,omitempty"`
	FIFO       bool    `json:"fifo"`
	Visibility float64 `json:"visibility"`
	Retention  float64 `json:"retention"`
	DLQ        string  `json:"dlq,omitempty"`
	MaxReceive int     `json:"max_receive,omitempty"`
	queue.Counts
	OldestAge float64 `json:"oldest_age"`
	// Redrive is the last task that moved messages out of it, if any has.
	Redrive queue.MoveTask `json:"redrive,omitzero"`
}

// Topic is a topic and the queues that it feeds.
type Topic struct {
	Name      string   `json:"name"`
	ARN       string   `json:"arn"`
	FIFO      bool     `json:"fifo"`
	Queues    []string `json:"queues"` // their names
	QueueARNs []string `json:"queue_arns"`
}

// Function is a function's main settings. Its environment is left out.
type Function struct {
	Name                string  `json:"name"`
	ARN                 string  `json:"arn"`
	Runtime             string  `json:"runtime"`
	Timeout             float64 `json:"timeout"`
	ReservedConcurrency *int    `json:"reserved_concurrency,omitempty"`
	HasCode             bool    `json:"has_code"`
	Running             int     `json:"running"`
}

// Mapping is a mapping's settings, and how many batches it has under way.
type Mapping struct {
	UUID           string                `json:"uuid"`
	Queue          string                `json:"queue"`
	QueueARN       string                `json:"queue_arn"`
	Function       string                `json:"function"`
	Enabled        bool                  `json:"enabled"`
	BatchSize      int                   `json:"batch_size"`
	BatchWindow    float64               `json:"batch_window"`
	ReportFailures eventsource.Reporting `json:"report_failures,omitempty"`
	MaxConcurrency int                   `json:"max_concurrency,omitempty"`
	Filters        []string              `json:"filters,omitempty"`
	Running        int                   `json:"running"`
	Limit          int                   `json:"limit"`
}

func (s Server) status(*http.Request, none) (Status, error) { return s.snapshot(), nil }

func (s Server) snapshot() Status {
	status := Status{
		Now: s.Clock.Now(), Skipped: s.Clock.Offset().Seconds(), Region: s.Region, Account: s.Account, LogicalIDs: s.ShortNames(),
		Queues:    s.queues(),
		Functions: convertAll(s.Functions.List(), functionOf),
		Mappings:  convertAll(s.Mappings.List(), mappingOf),
		Topics:    convertAll(s.Topics.All(), topicOf),
		Resources: s.resources(),
	}
	_, status.Seq = s.Journal.Span() // last, since looking at a queue records what has come due in it
	return status
}

// QueueLabel returns what to call a queue: its name, with its region if the name is shared.
func (s *Status) QueueLabel(queueARN string) string {
	if i := slices.IndexFunc(s.Queues, func(q Queue) bool { return q.ARN == queueARN }); i >= 0 && s.Queues[i].Label != "" {
		return s.Queues[i].Label
	}
	return arn.Name(queueARN)
}

func (s Server) queues() []Queue {
	all := s.Queues.All()
	queues, labels := convertAll(all, queueOf), diagnose.Labels(convertAll(all, (*queue.Queue).ARN))
	for i, q := range queues {
		queues[i].Label = labels[q.ARN]
	}
	return queues
}

func topicOf(t *topic.Topic) Topic {
	arns := convertAll(t.Subscriptions(), func(s topic.Subscription) string { return s.Queue })
	return Topic{Name: t.ID().Name, ARN: t.ARN(), FIFO: t.FIFO(), Queues: convertAll(arns, arn.Name), QueueARNs: arns}
}

// convertAll converts each element. It never returns nil, which JSON would show as null.
func convertAll[T, U any](all []T, one func(T) U) []U {
	described := make([]U, len(all))
	for i, value := range all {
		described[i] = one(value)
	}
	return described
}

func queueOf(q *queue.Queue) Queue {
	settings, stats := q.Settings(), q.Stats()
	redrive, _ := latestTask(q) // most queues have none
	return Queue{
		Name: q.Name(), ARN: q.ARN(), FIFO: settings.FIFO,
		Visibility: settings.VisibilityTimeout.Seconds(), Retention: settings.Retention.Seconds(),
		DLQ: arn.Name(settings.Redrive.DeadLetterTargetARN), MaxReceive: settings.Redrive.MaxReceiveCount,
		Counts: stats.Counts, OldestAge: stats.OldestAge.Seconds(), Redrive: redrive,
	}
}

func functionOf(f runtime.Function) Function {
	return Function{
		Name: f.Name, ARN: f.ARN, Runtime: f.Runtime, Timeout: f.Timeout.Seconds(), ReservedConcurrency: f.ReservedConcurrency,
		HasCode: !f.Code.IsZero(), Running: f.Running,
	}
}

func mappingOf(m eventsource.Mapping) Mapping {
	return Mapping{
		UUID: m.UUID, Queue: arn.Name(m.Queue), QueueARN: m.Queue, Function: m.FunctionName, Enabled: !m.Disabled,
		BatchSize: m.BatchSize, BatchWindow: m.BatchWindow.Seconds(), ReportFailures: m.ReportFailures,
		MaxConcurrency: m.MaximumConcurrency, Filters: m.Filters, Running: m.Running, Limit: m.Limit,
	}
}
