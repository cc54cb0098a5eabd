package web

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/internal/services/s3"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/runtime"
)

// Error is the body of every answer but 200.
type Error struct {
	Message string `json:"error"`
	// Code lets a client say the way out in its own terms. It is AWS's code, or RetentionEnds.
	Code awserr.Code `json:"code,omitempty"`
	// ARN is the queue that a RetentionEnds is about.
	ARN    string `json:"arn,omitempty"`
	Status int    `json:"-"`
}

func (e *Error) Error() string { return e.Message }

// RetentionEnds is the code of a skip that stopped because a message would expire.
const RetentionEnds awserr.Code = "RetentionEnds"

func refusalOf(err error) *Error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	refusal := &Error{Message: err.Error(), Code: awserr.CodeOf(err), Status: http.StatusBadRequest}
	switch refusal.Code {
	case "":
		refusal.Status = http.StatusConflict // the server's present state does not allow it
	case awserr.ResourceNotFound, queue.QueueDoesNotExist, s3.NoSuchBucket, s3.NoSuchKey:
		refusal.Status = http.StatusNotFound
	case awserr.TooManyRequests:
		refusal.Status = http.StatusTooManyRequests
		refusal.Message += throttleAdvice(err)
	}
	return refusal
}

// throttleAdvice names the limit behind a throttle, since Lambda says only "Rate Exceeded."
func throttleAdvice(err error) string {
	throttle, _ := errors.AsType[*awserr.Error](err)
	switch throttle.Reason {
	case runtime.ReservedLimitExceeded:
		return " The function has no reserved concurrency left. Wait for an invocation to end, or reserve more."
	case runtime.AccountLimitExceeded:
		return fmt.Sprintf(" The account's concurrency of %d is in use. Wait for an invocation to end.", limits.AccountConcurrency)
	}
	return ""
}
