// Package remote reaches a queue on AWS, or on any other SQS endpoint. Only the
// command imports it, so that the library needs no AWS SDK.
//
// The user's credentials go only to AWS's hosts, over HTTPS. Any other host gets
// dummy ones.
package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/sluice/sluice/queue"
)

// callTimeout is how long a call may take beyond its long poll. Without it, a
// connection that stops answering would block the mapping forever.
const callTimeout = 15 * time.Second

// Options say how to reach a queue.
type Options struct {
	// Region is that of a queue whose host is not AWS's. "" is us-east-1.
	Region string
	// Log, if not nil, gets the failures that do not stop the mapping.
	Log *slog.Logger

	httpClient aws.HTTPClient // nil for the SDK's
}

// Queue is a queue on AWS or on another SQS endpoint.
type Queue struct {
	address
	config   aws.Config
	client   *sqs.Client
	log      *slog.Logger
	arn      string
	settings queue.Settings
}

// Open finds the queue at a URL, and reads its settings.
func Open(ctx context.Context, queueURL string, options Options) (*Queue, error) {
	a, err := parseAddress(queueURL)
	if err != nil {
		return nil, err
	}
	cfg, err := a.loadConfig(ctx, options)
	if err != nil {
		return nil, err
	}
	q := &Queue{address: a, config: cfg, client: a.sqsClient(cfg), log: cmp.Or(options.Log, slog.New(slog.DiscardHandler))}
	attributes, err := q.attributes(ctx, a.url)
	if err != nil {
		return nil, err
	}
	q.arn, q.settings = attributes["QueueArn"], settingsOf(attributes)
	if q.arn == "" {
		return nil, fmt.Errorf("%s answers, but not as an SQS queue: it has no QueueArn", a.url)
	}
	return q, nil
}

// ARN returns the queue's ARN.
func (q *Queue) ARN() string { return q.arn }

// Settings returns the queue's settings as they were at Open. They must not be changed.
func (q *Queue) Settings() *queue.Settings { return &q.settings }

func (q *Queue) attributes(ctx context.Context, queueURL string) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	out, err := q.client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{
		QueueUrl: &queueURL, AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameAll},
	})
	if err != nil {
		return nil, fmt.Errorf("read the queue %s in %s: %w", queueURL, q.client.Options().Region, cause(err))
	}
	return out.Attributes, nil
}

// settingsOf reads the attributes that affect how messages are delivered.
func settingsOf(attributes map[string]string) queue.Settings {
	var redrive struct {
		DeadLetterTargetARN string
		MaxReceiveCount     json.Number // some endpoints quote it
	}
	_ = json.Unmarshal([]byte(attributes["RedrivePolicy"]), &redrive) // a queue may have no redrive policy
	return queue.Settings{
		FIFO:                      attributes["FifoQueue"] == "true",
		VisibilityTimeout:         seconds(attributes["VisibilityTimeout"]),
		Delay:                     seconds(attributes["DelaySeconds"]),
		Retention:                 seconds(attributes["MessageRetentionPeriod"]),
		ReceiveWait:               seconds(attributes["ReceiveMessageWaitTimeSeconds"]),
		MaximumMessageSize:        int(number(attributes["MaximumMessageSize"])),
		ContentBasedDeduplication: attributes["ContentBasedDeduplication"] == "true",
		DeduplicateByGroup:        attributes["DeduplicationScope"] == "messageGroup",
		HighThroughput:            attributes["FifoThroughputLimit"] == "perMessageGroupId",
		Redrive: queue.RedrivePolicy{
			DeadLetterTargetARN: redrive.DeadLetterTargetARN, MaxReceiveCount: int(number(redrive.MaxReceiveCount.String())),
		},
	}
}

// number reads an attribute, which counts as 0 if the endpoint leaves it out.
func number(attribute string) int64 {
	n, _ := strconv.ParseInt(attribute, 10, 64)
	return n
}

func seconds(attribute string) time.Duration { return time.Duration(number(attribute)) * time.Second }
