package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/lab/traffic"
)

// Traffic reads the metrics of the queue, and of a function that it feeds. It makes
// only read-only calls. Each metric that cannot be read has its own error.
func (q *Queue) Traffic(ctx context.Context, function string) (t traffic.Traffic) {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	r, queue := q.metrics(), arn.Name(q.arn)
	t.Sent.Value, t.Sent.Err = r.arrivals(ctx, queue)
	t.Received.Value, t.Received.Err = r.sum(ctx, queueMetric(queue, "NumberOfMessagesReceived"))
	t.Deleted.Value, t.Deleted.Err = r.sum(ctx, queueMetric(queue, "NumberOfMessagesDeleted"))
	t.Durations.Value, t.Durations.Err = r.durations(ctx, function, 10, 50, 90, 99, 99.9)
	t.Errors.Value, t.Errors.Err = r.sum(ctx, functionMetric(function, "Errors"))
	t.Throttles.Value, t.Throttles.Err = r.sum(ctx, functionMetric(function, "Throttles"))
	if dlq := q.settings.Redrive.DeadLetterTargetARN; dlq != "" {
		// A message that SQS moves there does not count as sent, so only the queue's depth shows it.
		in := queueMetric(arn.Name(dlq), "ApproximateNumberOfMessagesVisible")
		in.Statistics = []types.Statistic{types.StatisticMaximum}
		point, err := r.whole(ctx, in)
		t.DeadLetters = traffic.Metric[float64]{Value: aws.ToFloat64(point.Maximum), Err: err}
	}
	return t
}

// metricReader reads the window that ends with the current minute.
type metricReader struct {
	client     *cloudwatch.Client
	start, end time.Time
}

func (q *Queue) metrics() metricReader {
	end := clock.New(0).Wall().Truncate(time.Minute).Add(time.Minute)
	return metricReader{cloudwatch.NewFromConfig(q.config), end.Add(-traffic.Window), end}
}

type query = cloudwatch.GetMetricStatisticsInput

func queueMetric(queue, name string) query {
	return query{Namespace: new("AWS/SQS"), MetricName: &name, Dimensions: []types.Dimension{{Name: new("QueueName"), Value: &queue}}}
}

func functionMetric(function, name string) query {
	return query{Namespace: new("AWS/Lambda"), MetricName: &name, Dimensions: []types.Dimension{{Name: new("FunctionName"), Value: &function}}}
}

func (r metricReader) read(ctx context.Context, in query, start, end time.Time, period time.Duration) ([]types.Datapoint, error) {
	in.StartTime, in.EndTime, in.Period = &start, &end, new(int32(period/time.Second))
	out, err := r.client.GetMetricStatistics(ctx, &in)
	if err != nil {
		return nil, fmt.Errorf("cloudwatch:GetMetricStatistics failed: %w", cause(err))
	}
	return out.Datapoints, nil
}

// whole reads the window as one period.
func (r metricReader) whole(ctx context.Context, in query) (types.Datapoint, error) {
	points, err := r.read(ctx, in, r.start, r.end, traffic.Window)
	switch {
	case err != nil:
		return types.Datapoint{}, err
	case len(points) == 0:
		return types.Datapoint{}, traffic.ErrNoData
	}
	return points[0], nil
}

func (r metricReader) sum(ctx context.Context, in query) (float64, error) {
	in.Statistics = []types.Statistic{types.StatisticSum}
	point, err := r.whole(ctx, in)
	return aws.ToFloat64(point.Sum), err
}

// arrivals reads every minute of the window. CloudWatch keeps minutes for 15 days,
// and gives at most a day of them in one call.
func (r metricReader) arrivals(ctx context.Context, queue string) (a traffic.Arrivals, _ error) {
	const day = 24 * time.Hour
	in := queueMetric(queue, "NumberOfMessagesSent")
	in.Statistics = []types.Statistic{types.StatisticSum}
	for start := r.start; start.Before(r.end); start = start.Add(day) {
		points, err := r.read(ctx, in, start, start.Add(day), time.Minute)
		if err != nil {
			return traffic.Arrivals{}, err
		}
		slices.SortFunc(points, func(a, b types.Datapoint) int { return aws.ToTime(a.Timestamp).Compare(aws.ToTime(b.Timestamp)) })
		for _, point := range points {
			sent := aws.ToFloat64(point.Sum)
			a.Total += sent
			if sent >= a.BusiestMinute {
				a.BusiestMinute, a.BusiestAt = sent, aws.ToTime(point.Timestamp)
			}
		}
	}
	if a.Total == 0 { // a queue that is only polled reports zeros
		return traffic.Arrivals{}, traffic.ErrNoData
	}
	return a, nil
}

func (r metricReader) durations(ctx context.Context, function string, percents ...float64) (d traffic.Durations, _ error) {
	basic := functionMetric(function, "Duration")
	extended := basic // CloudWatch documents that a call asks for one kind or the other
	basic.Statistics = []types.Statistic{types.StatisticSampleCount, types.StatisticMaximum}
	for _, percent := range percents {
		extended.ExtendedStatistics = append(extended.ExtendedStatistics, fmt.Sprint("p", percent))
	}
	point, err := r.whole(ctx, basic)
	if err != nil {
		return d, err
	}
	ms := func(n float64) time.Duration { return time.Duration(n * float64(time.Millisecond)) }
	d.Invocations, d.Max = aws.ToFloat64(point.SampleCount), ms(aws.ToFloat64(point.Maximum))
	if point, err = r.whole(ctx, extended); err != nil {
		return traffic.Durations{}, err
	}
	for i, name := range extended.ExtendedStatistics {
		value, ok := point.ExtendedStatistics[name]
		if !ok {
			return traffic.Durations{}, fmt.Errorf("CloudWatch did not give its %s", name)
		}
		d.Percentiles = append(d.Percentiles, traffic.Percentile{Percent: percents[i], Duration: ms(value)})
	}
	return d, nil
}

// durationSummary returns nil for a function that has not run.
func (q *Queue) durationSummary(ctx context.Context, function string) (*diagnose.Durations, error) {
	d, err := q.metrics().durations(ctx, function, 50, 99)
	if errors.Is(err, traffic.ErrNoData) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &diagnose.Durations{Count: int(d.Invocations), P50: d.Percentiles[0].Duration, P99: d.Percentiles[1].Duration, Max: d.Max}, nil
}
