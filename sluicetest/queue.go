package sluicetest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/internal/base/pattern"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/topic"
)

// Config has the settings of a queue, its function, and the mapping between them.
// Zero values take AWS's defaults.
type Config struct {
	VisibilityTimeout time.Duration // 30 seconds
	// MaxReceiveCount gives the queue the dead-letter queue NAME-dlq. To give that
	// a handler or settings of its own, create it first.
	MaxReceiveCount int
	// Attributes are the queue's other settings, as CreateQueue takes them. They
	// override the two fields above.
	Attributes map[string]string

	Timeout             time.Duration // 3 seconds
	ReservedConcurrency *int

	BatchSize   int // 10
	BatchWindow time.Duration
	// ReportBatchItemFailures is off by default, as on AWS. The messages that a
	// handler lists as failed are then deleted with the rest.
	ReportBatchItemFailures bool
	MaximumConcurrency      int
	// Filters are event patterns. A message that matches none is deleted.
	Filters []string
}

// Queue is an SQS queue.
type Queue struct {
	server *Server
	queue  *queue.Queue
}

// NewQueue creates a queue, which is FIFO if its name ends in ".fifo". Unless
// handler is nil, it also creates a function of the same name, and a mapping that
// feeds it from the queue. A handler is anything that lambda.Start takes, or a [Process].
//
// Where the name of the function or of the dead-letter queue would be too long for
// AWS, its end is replaced by a hash.
//
// AWS refuses a new mapping whose visibility timeout is below its function's
// timeout, but lets it be lowered afterwards. NewQueue gives that state at once.
func (s *Server) NewQueue(name string, handler any, c Config) *Queue {
	s.t.Helper()
	if _, err := s.Sluice.Queues().Find(name); err == nil {
		s.t.Fatalf("sluicetest: there is already a queue %s; get it with Queue", name)
	}
	if err := c.check(); err != nil {
		s.t.Fatalf("sluicetest: the Config of queue %s has %v", name, err)
	}
	function := limits.DerivedName(name, "", limits.FunctionName)
	p := project.ForFunction(name, function, project.Source{})
	c.overrides().Apply(p)
	stack := p.Stack()
	stack.Queues[0].VisibilityTimeout, stack.Queues[0].Attributes = c.VisibilityTimeout, c.Attributes
	if _, err := s.Sluice.Queues().Find(stack.Queues[0].DeadLetterQueue); err == nil {
		stack.Queues = stack.Queues[:1] // the test has created the dead-letter queue itself
	} else if c.MaxReceiveCount != 0 {
		// The dead letters must outlast the retries, so they get SQS's longest retention.
		stack.Queues[1].Attributes = map[string]string{"MessageRetentionPeriod": strconv.Itoa(int(limits.Retention.Max.Seconds()))}
	}

	switch _, err := s.Sluice.Functions().Get(function); {
	case handler == nil && c.needsHandler():
		s.t.Fatalf("sluicetest: queue %s has settings for a function or a mapping, but its handler is nil", name)
	case handler == nil:
		stack.Functions, stack.Mappings = nil, nil
	case err == nil:
		s.t.Fatalf("sluicetest: there is already a function %s; give the queue %s another name", function, name)
	default:
		s.setHandler(&stack.Functions[0], handler, nil)
	}
	s.check(s.Sluice.Apply(stack))

	created := s.Queue(name)
	visibility, timeout := created.queue.Settings().VisibilityTimeout, cmp.Or(c.Timeout, limits.FunctionTimeout.Default)
	if handler != nil && visibility < timeout {
		s.t.Logf("sluicetest: %s has the visibility timeout %v and the function timeout %v, which AWS allows only by a later change",
			name, visibility, timeout)
	}
	return created
}

// check finds the mistakes for which AWS's refusal would not give the cause.
func (c Config) check() error {
	for _, d := range []time.Duration{c.VisibilityTimeout, c.Timeout, c.BatchWindow} {
		if d%time.Second != 0 {
			return fmt.Errorf("the duration %v; AWS takes whole seconds, as in 30 * time.Second", d)
		}
	}
	for _, filter := range c.Filters {
		if _, err := pattern.Compile(filter); err != nil {
			return fmt.Errorf("the filter %s: %w", filter, err)
		}
	}
	return nil
}

func (c Config) needsHandler() bool {
	return c.Timeout != 0 || c.ReservedConcurrency != nil || c.BatchSize != 0 || c.BatchWindow != 0 ||
		c.ReportBatchItemFailures || c.MaximumConcurrency != 0 || len(c.Filters) > 0
}

// overrides leaves out the queue's visibility timeout, since Attributes may replace it.
// It always has a Timeout, which lets the visibility timeout be below that.
func (c Config) overrides() project.Overrides {
	return project.Overrides{
		MaxReceiveCount: &c.MaxReceiveCount, Timeout: &c.Timeout, ReservedConcurrency: c.ReservedConcurrency,
		BatchSize: &c.BatchSize, BatchWindow: &c.BatchWindow, MaximumConcurrency: &c.MaximumConcurrency,
		ReportFailures: &c.ReportBatchItemFailures, Filters: c.Filters,
	}
}

// Queue returns the queue that has a name, an ARN or a template's logical id.
func (s *Server) Queue(name string) *Queue {
	s.t.Helper()
	q, err := s.Sluice.Queues().Find(s.Sluice.Resolve(name))
	if err != nil {
		s.t.Fatalf("sluicetest: there is no queue %s; the queues are %v", name, names(s.Sluice.Queues().All()))
	}
	return &Queue{s, q}
}

// URL returns what an SQS client calls the queue.
func (q *Queue) URL() string {
	return q.server.URL() + "/" + q.queue.ID().Account + "/" + q.queue.Name()
}

// ARN returns what an event calls the queue.
func (q *Queue) ARN() string { return q.queue.ARN() }

// DLQ returns the queue's dead-letter queue.
func (q *Queue) DLQ() *Queue {
	q.server.t.Helper()
	target := q.queue.Settings().Redrive.DeadLetterTargetARN
	if target == "" {
		q.server.t.Fatalf("sluicetest: queue %s has no dead-letter queue; give it a MaxReceiveCount", q.queue.Name())
	}
	return q.server.Queue(target)
}

// Send sends a message and returns its id. The message is a body as a string or a
// []byte, a whole [sluice.Message], or any other value, which is sent as JSON.
//
// On a FIFO queue, a message with no group gets the group "default". One with no
// deduplication id gets a new one, unless the queue deduplicates by content.
func (q *Queue) Send(message any) (id string) {
	s, settings := q.server, q.queue.Settings()
	s.t.Helper()
	m := s.buildMessage(message, settings.FIFO, settings.ContentBasedDeduplication)
	sent, err := q.queue.Send(context.Background(), m)
	s.check(err)
	s.record.noteBody(sent.ID, m.Body)
	return sent.ID
}

// Publish publishes a message, as [Queue.Send] takes it, to the SNS topic that has
// a name or a logical id. Each queue's copy is among its [Queue.Messages].
func (s *Server) Publish(name string, message any) {
	s.t.Helper()
	to, err := s.Sluice.Topics().Find(s.Sluice.Resolve(name))
	if err != nil {
		s.t.Fatalf("sluicetest: there is no topic %s; the topics are %v", name, names(s.Sluice.Topics().All()))
	}
	m := s.buildMessage(message, to.FIFO(), to.Attributes()["ContentBasedDeduplication"] == "true")
	if m.Delay != nil || m.SenderID != "" {
		s.t.Fatalf("sluicetest: a message for the topic %s cannot have a Delay or a SenderID", name)
	}
	_, err = to.Publish(context.Background(), topic.Message{
		Body: m.Body, Attributes: m.Attributes, GroupID: m.GroupID, DeduplicationID: m.DeduplicationID, TraceHeader: m.TraceHeader,
	})
	s.check(err)
}

func (s *Server) buildMessage(message any, fifo, byContent bool) (m sluice.Message) {
	s.t.Helper()
	switch v := message.(type) {
	case sluice.Message:
		m = v
	case *sluice.Message:
		m = *v
	case string:
		m.Body = v
	case []byte:
		m.Body = string(v)
	default:
		body, err := json.Marshal(v)
		if err != nil {
			s.check(fmt.Errorf("send a %T as JSON: %w", v, err))
		}
		m.Body = string(body)
	}
	if fifo {
		m.GroupID = cmp.Or(m.GroupID, "default")
		if m.DeduplicationID == "" && !byContent {
			m.DeduplicationID = uuid.NewString()
		}
	}
	return m
}

// Peek returns the messages that are in the queue now, oldest first, whether
// visible, in flight or delayed. It changes nothing.
func (q *Queue) Peek() (messages []queue.Peeked) {
	q.server.t.Helper()
	for options := (queue.PeekOptions{Max: 1000}); ; {
		page, next, err := q.queue.Peek(options)
		q.server.check(err)
		messages, options.After = append(messages, page...), next
		if next == 0 {
			return messages
		}
	}
}

// Bodies returns the bodies of what [Queue.Peek] returns.
func (q *Queue) Bodies() (bodies []string) {
	q.server.t.Helper()
	for _, m := range q.Peek() {
		bodies = append(bodies, m.Body)
	}
	return bodies
}

func names[T interface{ ARN() string }](all []T) (list []string) {
	for _, one := range all {
		list = append(list, arn.Name(one.ARN()))
	}
	return list
}
