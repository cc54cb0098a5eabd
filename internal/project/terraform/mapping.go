package terraform

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/pattern"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/terraform/eval"
)

const (
	mappingType = "aws_lambda_event_source_mapping"
	// otherSourceArguments are each required by some source that is not a queue.
	otherSourceArguments = "starting_position queues topics self_managed_event_source document_db_event_source_config"
	streamArguments      = `bisect_batch_on_function_error destination_config maximum_record_age_in_seconds maximum_retry_attempts
		parallelization_factor tumbling_window_in_seconds starting_position`
	mappingArguments = otherSourceArguments + " " + streamArguments + ` event_source_arn function_name enabled batch_size
		maximum_batching_window_in_seconds function_response_types scaling_config filter_criteria metrics_config kms_key_arn
		provisioned_poller_config starting_position_timestamp source_access_configuration
		amazon_managed_kafka_event_source_config self_managed_kafka_event_source_config`
)

func (l *loader) readMappings() {
	pairs := map[[2]string]*reader{}
	readers := l.required(mappingType)
	if at, declared := l.declares(mappingType); declared && len(readers) == 0 {
		l.note(at, "no mapping is created, since a count or for_each turns each one off; a %s may turn one on",
			l.options.Hint("--workspace, --var-file or --parameter", "parameter of Load"))
	}
	for _, r := range readers {
		if !r.feedsFromQueue() {
			r.skip("its source is not a queue")
			continue
		}
		r.checkArguments(mappingArguments)
		f, qualifier := r.functionAt(r.setting("FunctionName", r.Get("function_name")))
		if f == nil && r.fault == nil {
			r.skip("its function is not in the configuration")
			continue
		}
		q, c := r.queueAt(r.setting("EventSourceArn", r.Get("event_source_arn"))), r.readMapping()
		r.failOnFault()
		if l.err != nil {
			return
		}
		f.fail(f.settingFault)

		if project.IsAlias(qualifier) && r.Get("function_name").HoldsSecret() {
			qualifier = r.ShortName()
		}
		project.Connect(&c, q, f.config, qualifier)
		if earlier := pairs[[2]string{c.Queue, c.Function}]; earlier != nil && earlier.Region() != r.Region() {
			r.skip(earlier.Address + " is the same mapping in another region")
			continue
		} else if earlier != nil {
			r.refuse(r.Position(), "%s maps %s to %s too, which AWS refuses; remove one", earlier.Address, c.Queue, c.Function)
			r.failOnFault()
		}
		pairs[[2]string{c.Queue, c.Function}] = r
		l.Mappings = append(l.Mappings, &project.Mapping{Origin: r.origin, Mapping: c})
	}
}

// feedsFromQueue reports whether the source of a mapping may be SQS.
func (r *reader) feedsFromQueue() bool {
	text, _ := r.Get("event_source_arn").Text() // readMappings reports a fault in it
	if source, isARN := arn.Parse(text); isARN {
		return source.Service == "sqs"
	}
	return !slices.ContainsFunc(strings.Fields(otherSourceArguments), func(name string) bool { return isSent(r.Get(name)) })
}

// isSent reports whether an argument is known to have a value that the provider sends to AWS.
func isSent(v *eval.Value) bool {
	if items, err := v.List(); err == nil {
		return len(items) > 0
	}
	text, _ := v.Text()
	return v.Unknown() == nil && !slices.Contains([]string{"", "0", "false"}, text)
}

func (r *reader) readMapping() eventsource.Config {
	c := eventsource.Config{
		Disabled:           !r.boolean(r.Attribute("enabled")),
		BatchSize:          r.integer(r.setting("BatchSize", r.Get("batch_size"))),
		BatchWindow:        r.seconds(r.setting("MaximumBatchingWindowInSeconds", r.Get("maximum_batching_window_in_seconds"))),
		MaximumConcurrency: r.integer(r.setting("ScalingConfig", r.Block("scaling_config").Get("maximum_concurrency"))),
		EventCount:         slices.Contains(r.texts(r.Block("metrics_config").Get("metrics")), "EventCount"),
		Tags:               r.tags(),
		// Terraform changes resources one by one, so it can lower a visibility timeout
		// or raise a function's timeout after AWS has checked the mapping.
		Misaligned: true,
	}
	for _, v := range r.list(r.setting("FunctionResponseTypes", r.Get("function_response_types"))) {
		if word := r.exact(v); word != "ReportBatchItemFailures" {
			r.refuse(v.Position(), "function_response_types may only hold ReportBatchItemFailures, not %.80q", word)
		}
		c.ReportFailures = eventsource.ReportOn
	}
	if pollers := r.setting("ProvisionedPollerConfig", r.Block("provisioned_poller_config")); !pollers.IsNull() {
		c.Pollers = &eventsource.Pollers{Minimum: r.integer(pollers.Get("minimum_pollers")), Maximum: r.integer(pollers.Get("maximum_pollers"))}
	}
	filters, err := r.setting("FilterCriteria", r.Block("filter_criteria")).Blocks("filter")
	r.check(err)
	for _, filter := range filters {
		v := filter.Get("pattern")
		if text := r.exact(v); text != "" {
			if _, err := pattern.Compile(text); err != nil {
				r.refuse(v.Position(), "the pattern is not valid: %v", err)
			}
			c.Filters = append(c.Filters, text)
		}
	}
	for name := range strings.FieldsSeq(streamArguments) {
		if v := r.Get(name); isSent(v) {
			r.refuse(v.Position(), "%s is for streams, and AWS refuses it for SQS; a queue's retries are set by its redrive_policy", name)
		}
	}
	return c
}
