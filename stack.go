package sluice

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/policy"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/topic"
)

// Stack is what to run, as plain data. Its parts refer to each other by name,
// in any order, and to anything else that the server has.
type Stack struct {
	// Name, if given, makes the stack replace the last one of that name.
	Name      string
	Queues    []Queue
	Topics    []Topic
	Functions []Function
	Mappings  []Mapping
	// LogicalIDs are other names for the parts, by which commands may call them.
	LogicalIDs map[string]string
	// Policies are what a template lets each function do, by its name. They are
	// not enforced: a call that one does not allow is a finding.
	Policies map[string]*policy.Document
}

// The parts of a stack. Their zero values take AWS's defaults.
type (
	// Topic is an SNS topic with its subscriptions.
	Topic = topic.Definition
	// Function is a Lambda function.
	Function = runtime.Config
	// Code says where a function's handler is.
	Code = runtime.Code
	// Mapping feeds a function from a queue.
	Mapping = eventsource.Config
	// Message is what is sent to a queue or a topic.
	Message = queue.Message
)

// Queue is an SQS queue. Zero values take AWS's defaults.
type Queue struct {
	// Name makes it a FIFO queue if it ends in ".fifo".
	Name              string
	VisibilityTimeout time.Duration
	// DeadLetterQueue, a name or an ARN, gets a message that has been received
	// MaxReceiveCount times.
	DeadLetterQueue string
	MaxReceiveCount int
	// Attributes are any others, as CreateQueue takes them. They override the
	// fields above.
	Attributes map[string]string
	Tags       map[string]string
}

// Apply creates what a stack has, or changes it to match. Messages stay where
// they are, and running invocations finish on their old settings.
//
// What only the last stack of the same name had is removed, except for a queue
// that holds messages.
func (s *Server) Apply(stack Stack) error {
	s.applying.Lock()
	defer s.applying.Unlock()
	if err := s.applyQueues(stack.Queues); err != nil {
		return err
	}
	for _, t := range stack.Topics {
		if _, err := s.topics.Put(t); err != nil {
			return fmt.Errorf("topic %s: %w", t.Name, err)
		}
	}
	for _, f := range stack.Functions {
		if err := s.functions.Put(f); err != nil {
			return fmt.Errorf("function %s: %w", f.Name, err)
		}
	}
	now := applied{Stack: stack}
	for _, config := range stack.Mappings {
		m, err := s.mappings.Put(config)
		if err != nil {
			return fmt.Errorf("mapping of %s to %s: %w", config.Queue, config.Function, err)
		}
		now.mappings = append(now.mappings, m.UUID)
	}
	maps.Copy(s.logicalIDs, stack.LogicalIDs)
	for _, f := range stack.Functions {
		s.policies[f.Name] = stack.Policies[f.Name]
	}
	if stack.Name != "" {
		s.retire(s.stacks[stack.Name], now)
		s.stacks[stack.Name] = now
	}
	return nil
}

// Resolve returns the name that a logical id stands for, or else name itself.
func (s *Server) Resolve(name string) string {
	s.applying.Lock()
	defer s.applying.Unlock()
	return cmp.Or(s.logicalIDs[name], name)
}

// applyQueues first creates the queues that are missing, so that any queue can
// then name any other as its dead-letter queue.
func (s *Server) applyQueues(queues []Queue) error {
	for _, redrive := range []bool{false, true} {
		for _, q := range queues {
			if _, err := s.queues.Find(q.Name); err == nil && !redrive {
				continue
			}
			attributes := s.attributes(q)
			if !redrive {
				delete(attributes, "RedrivePolicy")
			}
			if _, err := s.queues.Put(queue.ID{Name: q.Name}, attributes, q.Tags); err != nil {
				return fmt.Errorf("queue %s: %w", q.Name, err)
			}
		}
	}
	return nil
}

func (s *Server) attributes(q Queue) map[string]string {
	attributes := map[string]string{}
	if strings.HasSuffix(q.Name, ".fifo") {
		attributes["FifoQueue"] = "true"
	}
	if q.VisibilityTimeout != 0 { // SQS refuses a fraction
		attributes["VisibilityTimeout"] = strconv.FormatFloat(q.VisibilityTimeout.Seconds(), 'f', -1, 64)
	}
	if q.DeadLetterQueue != "" || q.MaxReceiveCount != 0 {
		redrive := queue.RedrivePolicy{DeadLetterTargetARN: q.DeadLetterQueue, MaxReceiveCount: q.MaxReceiveCount}
		if target, err := s.queues.Find(q.DeadLetterQueue); err == nil {
			redrive.DeadLetterTargetARN = target.ARN()
		}
		attributes["RedrivePolicy"] = redrive.String()
	}
	maps.Copy(attributes, q.Attributes)
	return attributes
}

// applied is a stack with the UUIDs of its mappings.
type applied struct {
	Stack
	mappings []string
}

// retire removes what old has and current does not. It ignores errors, since
// the APIs may have removed the same things already.
func (s *Server) retire(old, current applied) {
	for _, id := range dropped(old.mappings, current.mappings, func(id string) string { return id }) {
		_, _ = s.mappings.Delete(id)
	}
	for _, name := range dropped(old.Functions, current.Functions, func(f Function) string { return f.Name }) {
		_ = s.functions.Delete(name)
	}
	for _, name := range dropped(old.Topics, current.Topics, func(t Topic) string { return t.Name }) {
		if t, err := s.topics.Find(name); err == nil {
			_ = t.Destroy()
		}
	}
	for _, name := range dropped(old.Queues, current.Queues, func(q Queue) string { return q.Name }) {
		if q, err := s.queues.Find(name); err == nil && q.Stats().Total() == 0 {
			_ = q.Destroy(context.Background())
		}
	}
}

// dropped returns the names that are in old and not in current.
func dropped[T any](old, current []T, name func(T) string) []string {
	names := map[string]bool{}
	for _, part := range old {
		names[name(part)] = true
	}
	for _, part := range current {
		delete(names, name(part))
	}
	return slices.Sorted(maps.Keys(names))
}
