package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	lambdatypes "github.com/aws/aws-sdk-go-v2/service/lambda/types"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/explain/diagnose"
)

const inspectTimeout = time.Minute

// Inspect reads what [ReadSettings] does, the queue's dead-letter queue, and the
// functions' durations for the last week.
func Inspect(ctx context.Context, queueURL string, options Options) (s diagnose.Settings, err error) {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	q, err := Open(ctx, queueURL, options)
	if err != nil {
		return s, err
	}
	if s, err = q.ReadSettings(ctx); err != nil {
		return s, err
	}
	for i := range s.Functions {
		f := &s.Functions[i]
		if f.Durations, err = q.durationSummary(ctx, f.Name); err != nil {
			q.log.Warn("cannot read the Duration metric, so its checks are skipped", "function", f.Name, "error", err)
		}
	}
	s.Queues, err = q.withDeadLetterQueue(ctx, s.Queues)
	return s, err
}

// ReadSettings opens the queue at a URL, and calls [Queue.ReadSettings].
func ReadSettings(ctx context.Context, queueURL string, options Options) (diagnose.Settings, error) {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	q, err := Open(ctx, queueURL, options)
	if err != nil {
		return diagnose.Settings{}, err
	}
	return q.ReadSettings(ctx)
}

// ReadSettings reads the settings of the queue, its mappings and their functions.
// It makes only read-only calls, and receives no messages.
func (q *Queue) ReadSettings(ctx context.Context) (s diagnose.Settings, err error) {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	s.Region, s.Queues = q.config.Region, []diagnose.Queue{{Settings: q.settings, ARN: q.arn, URL: q.url, Inspected: true}}
	client := lambda.NewFromConfig(q.config)
	for pages := lambda.NewListEventSourceMappingsPaginator(client, &lambda.ListEventSourceMappingsInput{EventSourceArn: &q.arn}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return s, fmt.Errorf("list the mappings of %s: %w", q.arn, cause(err))
		}
		for _, m := range page.EventSourceMappings {
			s.Mappings = append(s.Mappings, mappingOf(m))
		}
	}
	for _, m := range s.Mappings {
		if slices.ContainsFunc(s.Functions, func(f diagnose.Function) bool { return f.Name == m.FunctionName }) {
			continue
		}
		f, err := readFunction(ctx, client, m)
		if _, gone := errors.AsType[*lambdatypes.ResourceNotFoundException](err); gone {
			continue // the doctor reports a mapping with no function
		}
		if err != nil {
			return s, fmt.Errorf("read the function %s: %w", m.Function, cause(err))
		}
		s.Functions = append(s.Functions, f)
	}
	return s, nil
}

func (q *Queue) withDeadLetterQueue(ctx context.Context, queues []diagnose.Queue) ([]diagnose.Queue, error) {
	target := q.settings.Redrive.DeadLetterTargetARN
	if target == "" {
		return queues, nil
	}
	// A dead-letter queue is in the account and the region of its source.
	targetURL := strings.TrimSuffix(q.url, q.name) + arn.Name(target)
	attributes, err := q.attributes(ctx, targetURL)
	if _, missing := errors.AsType[*sqstypes.QueueDoesNotExist](err); missing {
		queues[0].DeadLetterQueueMissing = true
		return queues, nil
	}
	return append(queues, diagnose.Queue{Settings: settingsOf(attributes), ARN: target, URL: targetURL}), err
}

func mappingOf(m lambdatypes.EventSourceMappingConfiguration) eventsource.Mapping {
	state := eventsource.State(aws.ToString(m.State))
	c := eventsource.Config{
		Queue: aws.ToString(m.EventSourceArn), Function: aws.ToString(m.FunctionArn),
		Disabled:    state == eventsource.Disabled || state == eventsource.Disabling,
		BatchSize:   int(aws.ToInt32(m.BatchSize)),
		BatchWindow: time.Duration(aws.ToInt32(m.MaximumBatchingWindowInSeconds)) * time.Second,
		KMSKeyARN:   aws.ToString(m.KMSKeyArn),
	}
	if slices.Contains(m.FunctionResponseTypes, lambdatypes.FunctionResponseTypeReportBatchItemFailures) {
		c.ReportFailures = eventsource.ReportOn
	}
	if m.FilterCriteria != nil {
		for _, filter := range m.FilterCriteria.Filters {
			c.Filters = append(c.Filters, aws.ToString(filter.Pattern))
		}
	}
	if m.ScalingConfig != nil {
		c.MaximumConcurrency = int(aws.ToInt32(m.ScalingConfig.MaximumConcurrency))
	}
	if p := m.ProvisionedPollerConfig; p != nil {
		c.Pollers = &eventsource.Pollers{Minimum: int(aws.ToInt32(p.MinimumPollers)), Maximum: int(aws.ToInt32(p.MaximumPollers))}
	}
	name, _ := arn.SplitFunction(c.Function)
	return eventsource.Mapping{Config: c, UUID: aws.ToString(m.UUID), ARN: aws.ToString(m.EventSourceMappingArn), FunctionName: name, State: state}
}

// readFunction reads the version that the mapping invokes, whose timeout may differ from that of $LATEST.
func readFunction(ctx context.Context, client *lambda.Client, m eventsource.Mapping) (f diagnose.Function, err error) {
	config, err := client.GetFunctionConfiguration(ctx, &lambda.GetFunctionConfigurationInput{FunctionName: &m.Function})
	if err != nil {
		return f, err
	}
	concurrency, err := client.GetFunctionConcurrency(ctx, &lambda.GetFunctionConcurrencyInput{FunctionName: &m.FunctionName})
	if err != nil {
		return f, err
	}
	f.Name, f.Timeout = m.FunctionName, time.Duration(aws.ToInt32(config.Timeout))*time.Second
	if reserved := concurrency.ReservedConcurrentExecutions; reserved != nil {
		f.ReservedConcurrency = new(int(*reserved))
	}
	if config.DeadLetterConfig != nil {
		f.FailureTarget = aws.ToString(config.DeadLetterConfig.TargetArn)
	}
	return f, nil
}
