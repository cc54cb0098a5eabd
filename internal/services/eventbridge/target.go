package eventbridge

import (
	"encoding/json"
	"strings"

	"github.com/sluice/sluice/internal/base/arn"
)

const maxInputLength = 8192

// Target is where a rule sends its events, and in what form. Its JSON is AWS's,
// and is also a stored format.
type Target struct {
	ID  string `json:"Id"`
	ARN string `json:"Arn"`
	// At most one of these three replaces the event.
	Input            string           `json:",omitempty"`
	InputPath        string           `json:",omitempty"`
	InputTransformer InputTransformer `json:",omitzero"`

	SQSParameters    SQSParameters    `json:"SqsParameters,omitzero"`
	DeadLetterConfig DeadLetterConfig `json:",omitzero"`
	// RoleARN stands in for a policy on the destination.
	RoleARN string `json:"RoleArn,omitempty"`
	// RetryPolicy is stored, and has no effect.
	RetryPolicy RetryPolicy `json:",omitzero"`
}

// InputTransformer makes a target's input from parts of the event.
type InputTransformer struct {
	InputPathsMap map[string]string `json:",omitempty"`
	InputTemplate string
}

// SQSParameters are for a target that is a queue.
type SQSParameters struct {
	MessageGroupID string `json:"MessageGroupId"`
}

// DeadLetterConfig names the queue that gets what a target refuses.
type DeadLetterConfig struct {
	ARN string `json:"Arn"`
}

// RetryPolicy bounds AWS's retries of a target that is unavailable. A local target never is.
type RetryPolicy struct {
	MaximumEventAgeInSeconds *int `json:",omitempty"`
	MaximumRetryAttempts     *int `json:",omitempty"`
}

// Supported reports whether the target is a queue, a topic, a function or a
// bus. Any other is stored, and gets no events.
func (t *Target) Supported() bool {
	a, _ := arn.Parse(t.ARN)
	return a.Service == "sqs" || a.Service == "sns" || a.Service == "lambda" || t.isBus()
}

func (t *Target) isBus() bool {
	a, _ := arn.Parse(t.ARN)
	return a.Service == "events" && strings.HasPrefix(a.Resource, "event-bus/")
}

func (t *Target) transforms() bool {
	return t.InputTransformer.InputTemplate != "" || len(t.InputTransformer.InputPathsMap) > 0
}

func (t *Target) check() error {
	if err := checkName("targets.member.id", t.ID, 64); err != nil {
		return err
	}
	a, isARN := arn.Parse(t.ARN)
	deadLetter, _ := arn.Parse(t.DeadLetterConfig.ARN)
	switch {
	case !isARN:
		return invalid("Parameter %s is not valid. Reason: Provided Arn is not in correct format.", t.ARN)
	case a.Service == "sqs" && strings.HasSuffix(t.ARN, ".fifo") && t.SQSParameters.MessageGroupID == "":
		return invalid("Parameter(s) SqsParameters must be specified for target: %s.", t.ID)
	case t.DeadLetterConfig.ARN != "" && (deadLetter.Service != "sqs" || strings.HasSuffix(deadLetter.Resource, ".fifo")):
		return invalid("The dead-letter queue of target %s must be a standard SQS queue, and is %s.", t.ID, t.DeadLetterConfig.ARN)
	}
	return t.checkInput()
}

func (t *Target) checkInput() error {
	switch {
	case t.Input != "" && t.InputPath != "", t.transforms() && t.Input+t.InputPath != "":
		return invalid("Only one of Input, InputPath, or InputTransformer must be provided for target %s.", t.ID)
	case t.isBus() && (t.transforms() || t.Input+t.InputPath != ""):
		return invalid("Modifying the input for target %s is not supported.", t.ID)
	case max(len(t.Input), len(t.InputTransformer.InputTemplate)) > maxInputLength:
		return invalid("The input of target %s is longer than %d characters.", t.ID, maxInputLength)
	case t.Input != "" && !json.Valid([]byte(t.Input)):
		return invalid("JSON syntax error in input for target %s: the input must be JSON, so a text needs its quotes.", t.ID)
	case t.InputPath != "" && !validPath.MatchString(t.InputPath):
		return invalid("InputPath for target %s is invalid: %q is not a path such as $.detail.", t.ID, t.InputPath)
	case t.transforms():
		return t.InputTransformer.check(t.ID)
	}
	return nil
}
