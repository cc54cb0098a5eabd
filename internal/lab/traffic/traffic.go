// Package traffic is what CloudWatch has recorded of a queue and its function.
// Package remote reads it, and the lab makes a workload of it.
package traffic

import (
	"errors"
	"time"
)

// Window is how far back the metrics are read.
const Window = 7 * 24 * time.Hour

// ErrNoData says that CloudWatch answered, and had no data point in the window.
var ErrNoData = errors.New("it has no data in the last 7 days")

// Metric is a value, or the reason why it is not known.
type Metric[T any] struct {
	Value T
	Err   error
}

// Traffic is the metrics of one mapping, over the window.
type Traffic struct {
	// These are the queue's.
	Sent              Metric[Arrivals]
	Received, Deleted Metric[float64]
	// DeadLetters is the most messages that were visible in the dead-letter queue at once.
	DeadLetters Metric[float64]

	// These are the function's, whatever invoked it.
	Durations         Metric[Durations]
	Errors, Throttles Metric[float64]
}

// Arrivals count the messages that were sent to a queue.
type Arrivals struct {
	Total, BusiestMinute float64
	BusiestAt            time.Time
}

// Durations sum up how long invocations took. Each is of a whole batch.
type Durations struct {
	Invocations float64
	Max         time.Duration
	Percentiles []Percentile // in rising order
}

// Percentile says that Percent of the invocations took at most Duration.
type Percentile struct {
	Percent  float64
	Duration time.Duration
}
