package diagnose

import (
	"cmp"
	"time"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/policy"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
)

// Settings describe a system at one moment, whether it runs in sluice or on
// AWS. A check that needs something which is left out is skipped.
type Settings struct {
	// Region is that of the functions. A queue's is in its ARN.
	Region    string
	Queues    []Queue
	Functions []Function
	// Mappings name their queue by ARN, and their function by FunctionName.
	Mappings []eventsource.Mapping
	// Declared has an entry for each stack that came from a project's files.
	Declared []Declared
}

// Queue is a queue's settings, and what findings need of its contents.
type Queue struct {
	queue.Settings
	ARN string
	// URL is for commands. The default is the one that AWS would give the queue.
	URL string
	// Inspected marks the remote queue that the user asked about. It may have
	// mappings that the user's credentials cannot list.
	Inspected bool
	// DeadLetterQueueMissing says that the redrive policy's target does not exist.
	DeadLetterQueueMissing bool
	// Empty says that the queue is known to hold no message.
	Empty bool
	// Refusals are the topics, buckets and rules that feed it, and that it would turn away.
	Refusals []Refusal
	// Heads are the first messages of FIFO groups that have been received more than
	// once, and have others waiting behind them.
	Heads []queue.Peeked
}

// Refusal says why a queue does not accept the messages of a topic, a bucket or a rule.
type Refusal struct {
	Source string // an ARN
	Reason journal.Reason
}

// Function is a function's settings.
type Function struct {
	Name                string // unqualified
	Timeout             time.Duration
	ReservedConcurrency *int
	// FailureTarget is the ARN of its own dead-letter queue or on-failure destination.
	FailureTarget string
	Role          string // an ARN
	// Policy allows everything that its role may allow. If it is nil, permissions are not checked.
	Policy *policy.Document
	// Durations are given for a function whose invocations are not in the journal.
	Durations *Durations
}

// Durations sum up how long a function's invocations took.
type Durations struct {
	Count         int
	P50, P99, Max time.Duration
}

func (q *Queue) hasDLQ() bool { return q.Redrive.DeadLetterTargetARN != "" }

// catalog finds the parts of Settings by name.
type catalog struct {
	region      string
	queues      map[string]*Queue
	functions   map[string]*Function
	mappings    map[string]*eventsource.Mapping
	ofQueue     map[string][]*eventsource.Mapping // enabled mappings, by queue ARN
	ofFunction  map[string][]*eventsource.Mapping // enabled mappings, by function name
	deadLetters map[string]bool                   // the ARNs that a redrive policy names
}

func catalogOf(s Settings) catalog {
	c := catalog{
		region: s.Region,
		queues: map[string]*Queue{}, functions: map[string]*Function{}, mappings: map[string]*eventsource.Mapping{},
		ofQueue: map[string][]*eventsource.Mapping{}, ofFunction: map[string][]*eventsource.Mapping{},
		deadLetters: map[string]bool{},
	}
	for _, q := range s.Queues {
		c.queues[q.ARN], c.deadLetters[q.Redrive.DeadLetterTargetARN] = &q, true
	}
	for _, f := range s.Functions {
		c.functions[f.Name] = &f
	}
	for _, m := range s.Mappings {
		c.mappings[m.UUID] = &m
		if !m.Disabled {
			c.ofQueue[m.Queue] = append(c.ofQueue[m.Queue], &m)
			c.ofFunction[m.FunctionName] = append(c.ofFunction[m.FunctionName], &m)
		}
	}
	return c
}

// subject is what a finding is about.
type subject struct {
	subjectID
	region string // the function's
	q      *Queue
	f      *Function
	m      *eventsource.Mapping
}

// subjectID names a subject: a queue's ARN, a function's name and a mapping's UUID.
// Any may be empty.
type subjectID struct{ queue, function, mapping string }

// Labels returns, by ARN, a label for each queue whose name another queue has too.
// It is the name with the region, and with the account if the two differ in that.
func Labels(queueARNs []string) map[string]string {
	first, shared, accountsDiffer := map[string]arn.ARN{}, map[string]bool{}, map[string]bool{}
	for _, text := range queueARNs {
		a, _ := arn.Parse(text)
		other := cmp.Or(first[a.Resource], a)
		first[a.Resource] = other
		shared[a.Resource] = shared[a.Resource] || other != a
		accountsDiffer[a.Resource] = accountsDiffer[a.Resource] || other.Account != a.Account
	}
	labels := map[string]string{}
	for _, text := range queueARNs {
		if a, _ := arn.Parse(text); accountsDiffer[a.Resource] {
			labels[text] = a.Resource + " (" + a.Region + ", " + a.Account + ")"
		} else if shared[a.Resource] {
			labels[text] = a.Resource + " (" + a.Region + ")"
		}
	}
	return labels
}

// subject returns a consumer's queue, function and mapping. If one has been deleted,
// it is rebuilt from what the events showed.
func (c *catalog) subject(seen *consumer) subject {
	return subject{
		seen.subjectID, cmp.Or(regionOf(seen.queue), c.region),
		cmp.Or(c.queues[seen.queue], &Queue{ARN: seen.queue, Settings: queue.Settings{
			FIFO: seen.source.fifo, VisibilityTimeout: seen.visibility,
		}}),
		cmp.Or(c.functions[seen.function], &Function{Name: seen.function, Timeout: seen.timeout}),
		cmp.Or(c.mappings[seen.mapping], &eventsource.Mapping{UUID: seen.mapping}),
	}
}

// subjectOf returns a mapping's subject. Its queue or its function is nil if the settings lack it.
func (c *catalog) subjectOf(m *eventsource.Mapping) subject {
	return subject{subjectID{m.Queue, m.FunctionName, m.UUID}, regionOf(m.Queue), c.queues[m.Queue], c.functions[m.FunctionName], m}
}

func (c *catalog) queueOrEmpty(queueARN string) *Queue {
	return cmp.Or(c.queues[queueARN], &Queue{ARN: queueARN})
}

func regionOf(resourceARN string) string {
	a, _ := arn.Parse(resourceARN)
	return a.Region
}
