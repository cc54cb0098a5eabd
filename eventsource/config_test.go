package eventsource_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/queue"
)

type config = eventsource.Config

func pollers(minimum, maximum int) *eventsource.Pollers {
	return &eventsource.Pollers{Minimum: minimum, Maximum: maximum}
}

func filterOfLength(n int) []string {
	return []string{`{"body":["` + strings.Repeat("é", n-13) + `"]}`}
}

func wantError(t *testing.T, err error, code awserr.Code, text string) {
	t.Helper()
	if awserr.CodeOf(err) != code || !strings.HasSuffix(err.Error(), text) {
		t.Errorf("got the error %s %.300v, want %s ending %q", awserr.CodeOf(err), err, code, text)
	}
}

func TestSettingsAreRefusedInAWSsWords(t *testing.T) {
	const invalid, ranged = awserr.InvalidParameterValue, awserr.Validation
	const atMost, atLeast = "' failed to satisfy constraint: Member must have value less than or equal to ",
		"' failed to satisfy constraint: Member must have value greater than or equal to "
	const needsWindow = "Maximum batch window in seconds must be greater than 0 if maximum batch size is greater than 10"
	inWorld(t, func(t *testing.T, w *world) {
		w.queue("q")
		w.queue("q.fifo")
		w.queue("brief", "VisibilityTimeout", "2")
		abroad := must(w.options.Queues.Create(queue.ID{Region: "eu-west-1", Name: "q"}, nil, nil))
		for _, c := range []struct {
			config config
			code   awserr.Code
			text   string
		}{
			{config{BatchSize: 11}, invalid, needsWindow},
			{config{Queue: "q.fifo", BatchSize: 11}, invalid, needsWindow},
			{config{Queue: "q.fifo", BatchWindow: time.Second}, invalid, "Batching window is not supported for FIFO queues"},
			{config{Queue: "missing"}, invalid, "Error occurred while ReceiveMessage. SQS Error Code: " +
				"AWS.SimpleQueueService.NonExistentQueue. SQS Error Message: The specified queue does not exist."},
			{config{Queue: "missing", Function: "missing"}, invalid, "Function does not exist"},
			{config{Queue: abroad.ARN()}, invalid, "Event source region must match Lambda region us-east-1"},
			{config{Queue: "brief"}, invalid, "Queue visibility timeout: 2 seconds is less than Function timeout: 3 seconds"},
			{config{Filters: []string{"text"}}, invalid, "Invalid filter pattern definition."},
			{config{Filters: []string{"null"}}, invalid, "Invalid filter pattern definition."},
			{config{Filters: []string{`{"eventSource":"aws:sqs"}`}}, invalid, "Invalid filter pattern definition."},
			{config{Filters: []string{`{"body":[]}`}}, invalid, "Invalid filter pattern definition."},
			{config{Filters: slices.Repeat(filterOfLength(20), 6)}, invalid, "Too many filter patterns, maximum allowed 5 patterns, provided 6 patterns."},
			{config{Filters: filterOfLength(4097)}, ranged, "Member must have length less than or equal to 4096"},
			{config{BatchSize: -1}, ranged, "'batchSize" + atLeast + "1"},
			{config{BatchSize: 10_001}, ranged, "'batchSize" + atMost + "10000"},
			{config{BatchWindow: 301 * time.Second}, ranged, "'maximumBatchingWindowInSeconds" + atMost + "300"},
			{config{BatchWindow: time.Second / 2}, invalid, "The batching window 500ms is not a whole number of seconds"},
			{config{MaximumConcurrency: 1}, ranged, "'scalingConfig.maximumConcurrency" + atLeast + "2"},
			{config{MaximumConcurrency: 1001}, ranged, "1 validation error detected: Value '1001' at 'scalingConfig.maximumConcurrency" + atMost + "1000"},
			{config{Pollers: pollers(1, 0)}, ranged, "minimumPollers" + atLeast + "2"},
			{config{Pollers: pollers(201, 300)}, ranged, "minimumPollers" + atMost + "200"},
			{config{Pollers: pollers(0, 10_001)}, ranged, "maximumPollers" + atMost + "10000"},
			{config{Pollers: pollers(5, 4)}, invalid, "MinimumPollers cannot be greater than MaximumPollers."},
			{config{Pollers: pollers(0, 0), MaximumConcurrency: 2}, invalid, "cannot be set together with ProvisionedPollerConfig."},
			{config{ReportFailures: "yes"}, invalid, "use ReportOff, ReportOn or ReportIfPresent"},
		} {
			c.config.Queue, c.config.Function = cmp.Or(c.config.Queue, "q"), cmp.Or(c.config.Function, "f")
			_, err := w.Create(c.config)
			wantError(t, err, c.code, c.text)
		}
		_, err := w.Create(config{Function: "f"})
		wantError(t, err, invalid, "Unrecognized event source.")
		equal(t, "mappings", len(w.List()), 0)
	})
}

func TestSettingsAtTheirLimitsAreAccepted(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.queue("q", "VisibilityTimeout", "3") // equal to the function's timeout
		w.queue("q.fifo")
		w.queue("brief", "VisibilityTimeout", "2")
		for _, c := range []config{
			{BatchSize: 1, MaximumConcurrency: 2},
			{BatchSize: 10_000, BatchWindow: 300 * time.Second, MaximumConcurrency: 1000},
			{Filters: slices.Repeat(filterOfLength(4096), 5)},
			{Pollers: pollers(200, 10_000)},
			{Queue: "q.fifo", BatchSize: 10_000, BatchWindow: time.Second, Pollers: pollers(2, 2)},
			{Queue: "brief", Misaligned: true},
		} {
			c.Queue, c.Function = cmp.Or(c.Queue, "q"), "f"
			_, err := w.Put(c)
			equal(t, "error", err, nil)
		}
	})
}
