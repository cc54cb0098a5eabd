package sluice

import (
	"time"

	"github.com/sluice/sluice/eventsource"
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

	Tables     []Table
	Buckets    []Bucket
	Parameters []Parameter
	Secrets    []Secret
	Buses      []Bus
	Rules      []Rule

	// LogicalIDs are other names for the parts, by which commands may call them.
	LogicalIDs map[string]string
	// Policies are the IAM policy documents of the functions' roles, as JSON, by the
	// function's name. They are not enforced: a call that one does not allow is a finding.
	Policies map[string]string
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
	// MaxReceiveCount times. Give both or neither.
	DeadLetterQueue string
	MaxReceiveCount int
	// Attributes are any others, as CreateQueue takes them. They override the
	// fields above.
	Attributes map[string]string
	Tags       map[string]string
}
