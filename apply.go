package sluice

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/policy"
	"github.com/sluice/sluice/queue"
)

// ApplyError is the error of [Server.Apply]. It says which part of the stack was refused.
type ApplyError struct {
	// Resource is one of the stack's parts, such as a Queue or a Table.
	Resource any
	// Field is the setting at fault, by its top-level name in AWS's API, such as
	// RedrivePolicy. It is empty if the error is about no one setting.
	Field string
	Err   error

	description string // of Resource
}

func applyError(resource any, description string, err error) error {
	return &ApplyError{resource, awserr.FieldOf(err), err, description}
}

func (e *ApplyError) Error() string { return e.description + ": " + e.Err.Error() }
func (e *ApplyError) Unwrap() error { return e.Err }

// Apply creates what a stack has, or changes it to match. Messages, items and objects
// stay where they are, and running invocations finish on their old settings.
//
// What only earlier stacks of the same name had is removed, except for what
// holds data: a queue, table or bucket that is not empty, and a parameter or secret
// whose value has changed. After an error, nothing has been removed, and part of the
// stack may have been applied. The error is an [*ApplyError].
func (s *Server) Apply(stack Stack) error {
	s.applying.Lock()
	defer s.applying.Unlock()
	old, current := s.stacks[stack.Name], parts{}
	err := s.put(stack, current)
	switch {
	case old == nil:
		s.stacks[stack.Name] = current
	case err != nil || stack.Name == "":
		maps.Copy(old, current)
	default:
		s.stacks[stack.Name] = current
		s.removeUnused(old)
	}
	return err
}

// put applies a stack, and adds to done each part that it has applied.
func (s *Server) put(stack Stack, done parts) error {
	if err := s.putQueues(stack.Queues, done); err != nil {
		return err
	}
	for _, t := range stack.Topics {
		if _, err := s.topics.Put(t); err != nil {
			return applyError(t, "topic "+t.Name, err)
		}
		done[part{kind: topicPart, name: t.Name}] = true
	}
	policies := map[string]*policy.Document{"": nil} // by text, since many functions may share a large one
	for _, f := range stack.Functions {
		var err error
		text := stack.Policies[f.Name]
		if _, parsed := policies[text]; !parsed {
			policies[text], err = policy.Parse(text)
		}
		if err == nil {
			err = s.functions.Put(f)
		}
		if err != nil {
			return applyError(f, "function "+f.Name, err)
		}
		s.policies[f.Name] = policies[text]
		done[part{kind: functionPart, name: f.Name}] = true
	}
	if err := s.putResources(stack, done); err != nil {
		return err
	}
	for _, config := range stack.Mappings {
		m, err := s.mappings.Put(config)
		if err != nil {
			return applyError(config, "mapping of "+config.Queue+" to "+config.Function, err)
		}
		done[part{kind: mappingPart, name: m.UUID}] = true
	}
	for id, name := range stack.LogicalIDs {
		s.logicalIDs[id] = name
		done[part{kind: logicalIDPart, name: id}] = true
	}
	return nil
}

// Resolve returns the name that a logical id stands for, or else name itself.
func (s *Server) Resolve(name string) string {
	s.applying.Lock()
	defer s.applying.Unlock()
	return cmp.Or(s.logicalIDs[name], name)
}

// declares reports whether a stack has a queue.
func (s *Server) declares(queue string) bool {
	s.applying.Lock()
	defer s.applying.Unlock()
	for _, applied := range s.stacks {
		if applied[part{kind: queuePart, name: queue}] {
			return true
		}
	}
	return false
}

// putQueues creates the missing queues before it gives any its redrive policy, so
// that any queue can name any other as its dead-letter queue.
func (s *Server) putQueues(queues []Queue, done parts) error {
	put := func(q Queue, attributes map[string]string) error {
		if _, err := s.queues.Put(queue.ID{Name: q.Name}, attributes, q.Tags); err != nil {
			return applyError(q, "queue "+q.Name, err)
		}
		done[part{kind: queuePart, name: q.Name}] = true
		return nil
	}
	var remaining []Queue
	for _, q := range queues {
		if _, err := s.queues.Find(q.Name); err != nil {
			attributes := s.attributes(q)
			_, redrives := attributes["RedrivePolicy"]
			delete(attributes, "RedrivePolicy")
			if err := put(q, attributes); err != nil {
				return err
			}
			if !redrives {
				continue
			}
		}
		remaining = append(remaining, q)
	}
	for _, q := range remaining {
		if err := put(q, s.attributes(q)); err != nil {
			return err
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

// part is something that a stack has put on the server.
type part struct {
	kind partKind
	name string // for a mapping, its UUID
	bus  string // for a rule
}

type parts map[part]bool

type partKind int

// The kinds are in the order of removal: a part goes before those that it uses.
const (
	mappingPart partKind = iota
	bucketPart
	rulePart
	busPart
	tablePart
	parameterPart
	secretPart
	functionPart
	topicPart
	queuePart
	logicalIDPart
)

// removeUnused removes those of the old parts that no stack has now. It ignores errors,
// since the APIs may have removed the same things already.
func (s *Server) removeUnused(old parts) {
	for _, kept := range s.stacks {
		for p := range kept {
			delete(old, p)
		}
	}
	inOrder := func(a, b part) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name)) }
	for _, p := range slices.SortedFunc(maps.Keys(old), inOrder) {
		switch p.kind {
		case mappingPart:
			_, _ = s.mappings.Delete(p.name)
		case functionPart:
			_ = s.functions.Withdraw(p.name)
			delete(s.policies, p.name)
		case topicPart:
			if t, err := s.topics.Find(p.name); err == nil {
				_ = t.Destroy()
			}
		case queuePart:
			if q, err := s.queues.Find(p.name); err == nil && q.Stats().Total() == 0 {
				_ = q.Destroy(context.Background())
			}
		case logicalIDPart:
			delete(s.logicalIDs, p.name)
		default:
			s.removeResource(p)
		}
	}
}
