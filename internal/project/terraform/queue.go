package terraform

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/terraform/eval"
)

const queueArguments = `name name_prefix fifo_queue content_based_deduplication deduplication_scope fifo_throughput_limit
	visibility_timeout_seconds message_retention_seconds delay_seconds receive_wait_time_seconds max_message_size
	redrive_policy redrive_allow_policy policy kms_master_key_id kms_data_key_reuse_period_seconds sqs_managed_sse_enabled`

func (l *loader) readQueues() {
	var declared []*reader
	for _, r := range l.required("aws_sqs_queue") {
		r.checkArguments(queueArguments)
		if name, ok := r.claimName("QueueName", "name"); ok {
			l.addQueue(&project.Queue{Origin: r.origin, Queue: sluice.Queue{Name: name, Attributes: map[string]string{}, Tags: r.tags()}})
			declared = append(declared, r)
		}
		r.failOnFault()
	}
	// Every queue has its name by now, so a dead-letter queue may be declared later.
	for i, r := range declared {
		q := l.Queues[i]
		r.readQueueAttributes(q)
		r.readRedrive(q)
		r.failOnFault()
		r.readRedriveAllow(q)
		r.readQueuePolicy(q)
	}
	for _, r := range l.required("aws_sqs_queue_redrive_policy") {
		if q := r.queueAtURL(); q != nil {
			r.readRedrive(q)
		}
		r.failOnFault()
	}
	for _, r := range l.optional("aws_sqs_queue_redrive_allow_policy") {
		if q := r.queueAtURL(); !r.skipOnFault() {
			r.readRedriveAllow(q)
		}
	}
}

func (l *loader) addQueue(q *project.Queue) { l.queues[q.Name], l.Queues = q, append(l.Queues, q) }

func (r *reader) readQueueAttributes(q *project.Queue) {
	for _, names := range [][2]string{
		{"VisibilityTimeout", "visibility_timeout_seconds"}, {"MessageRetentionPeriod", "message_retention_seconds"},
		{"DelaySeconds", "delay_seconds"}, {"ReceiveMessageWaitTimeSeconds", "receive_wait_time_seconds"}, {"MaximumMessageSize", "max_message_size"},
	} {
		r.setting(names[0], r.Get(names[1]))
		q.Attributes[names[0]] = strconv.Itoa(r.integer(r.Attribute(names[1])))
	}
	// The provider sends none of the others if it is false or empty.
	if r.boolean(r.setting("FifoQueue", r.Get("fifo_queue"))) || r.l.options.FIFO {
		q.Attributes["FifoQueue"] = "true"
	} else if strings.HasSuffix(q.Name, ".fifo") { // without this, Apply would infer true from the name, and AWS does not
		q.Attributes["FifoQueue"] = "false"
	}
	if r.boolean(r.setting("ContentBasedDeduplication", r.Get("content_based_deduplication"))) {
		q.Attributes["ContentBasedDeduplication"] = "true"
	}
	for _, names := range [][2]string{{"DeduplicationScope", "deduplication_scope"}, {"FifoThroughputLimit", "fifo_throughput_limit"}} {
		if text := r.exact(r.setting(names[0], r.Get(names[1]))); text != "" {
			q.Attributes[names[0]] = text
		}
	}
	key := r.setting("KmsMasterKeyId", r.Get("kms_master_key_id"))
	if text, err := key.Text(); text != "" || err != nil { // all that matters here is whether it is AWS's own key
		q.Attributes["KmsMasterKeyId"] = cmp.Or(textIfShowable(key), "alias/unknown")
		v := r.setting("KmsDataKeyReusePeriodSeconds", r.Get("kms_data_key_reuse_period_seconds"))
		if period, _ := v.Int(); period != 0 && !v.Sensitive() {
			q.Attributes["KmsDataKeyReusePeriodSeconds"] = strconv.Itoa(period)
		}
	} else if managed := r.Get("sqs_managed_sse_enabled"); !managed.IsNull() {
		if enabled, err := managed.Bool(); err == nil && !managed.Sensitive() {
			q.Attributes["SqsManagedSseEnabled"] = strconv.FormatBool(enabled)
		}
	}
}

// readRedrive reads the argument redrive_policy, of a queue or of a resource of its own.
func (r *reader) readRedrive(q *project.Queue) {
	policy := r.Get("redrive_policy")
	document := policy.Document()
	if fields, err := document.Map(); err == nil && len(fields) == 0 {
		return
	}
	count := document.Get("maxReceiveCount")
	q.Settings["RedrivePolicy"] = project.Position(count.Position())
	// A sensitive ARN makes the whole policy sensitive. The count may still be shown, unless it is sensitive itself.
	if n, err := count.Int(); err != nil || policy.EncodesSecret("maxReceiveCount") {
		q.MaxReceiveCount = r.integer(count)
	} else {
		q.MaxReceiveCount = n
	}
	if dlq := r.queueAt(document.Get("deadLetterTargetArn")); dlq != nil {
		q.DeadLetterQueue = dlq.Name
	}
}

func (r *reader) readRedriveAllow(q *project.Queue) {
	v := r.Get("redrive_allow_policy")
	if text := r.text(v); !r.noteFault("redrive_allow_policy") && text != "" {
		q.Attributes["RedriveAllowPolicy"], q.Settings["RedriveAllowPolicy"] = r.l.localize(text), project.Position(v.Position())
	}
}

// queueAt returns the queue whose ARN is v, or nil after a fault.
func (r *reader) queueAt(v *eval.Value) *project.Queue {
	// The stand-in for an unknown ARN may be a bare word.
	if a, isARN := arn.Parse(r.sensitiveText(v)); a.Service != "sqs" && (isARN || v.Unknown() == nil) {
		r.refuse(v.Position(), "a queue's ARN is required, but this is %.200q; use the queue's arn, since its id is a URL", r.text(v))
	}
	return r.queueNamedBy(v)
}

func (r *reader) queueAtURL() *project.Queue {
	v := r.Get("queue_url")
	if r.sensitiveText(v) == "" {
		r.refuse(v.Position(), "queue_url is required")
	}
	return r.queueNamedBy(v)
}

// queueNamedBy returns the queue whose ARN or URL is v, or nil after a fault. For one
// outside the configuration, it makes a stand-in.
func (r *reader) queueNamedBy(v *eval.Value) *project.Queue {
	l, name := r.l, r.localName("aws_sqs_queue", v)
	if r.fault != nil {
		return nil
	}
	if q := l.queues[name]; q != nil {
		return q
	}
	q := project.QueueStandIn(project.Position(v.Position()), name)
	q.Language, q.Settings = project.Terraform, map[string]project.Position{}
	q.Attributes["Policy"] = project.OpenPolicy("sqs:SendMessage")
	l.addQueue(q)
	l.note(v.Position(), "the queue %s is not in the configuration, so a local one stands in for it", name)
	return q
}
