package cfn

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/pattern"
	"github.com/sluice/sluice/internal/project"
)

// feedsFromQueue reports whether r is a mapping whose source may be SQS.
func (r *resource) feedsFromQueue() bool {
	v := r.properties().ignoringUnresolved()
	if r.typ != mappingType || slices.ContainsFunc(strings.Fields(otherSourceProperties), func(key string) bool { return v.get(key).present() }) {
		return false
	}
	source, isARN := arn.Parse(v.get("EventSourceArn").text())
	return !isARN || source.Service == "sqs"
}

func (l *loader) readMappings() {
	pairs := map[[2]string]*resource{}
	for r := range l.each(mappingType) {
		if !r.feedsFromQueue() {
			l.skip(r, "its source is not a queue")
			continue
		}
		v := r.properties()
		f, qualifier := l.functionAt(v.need("FunctionName"))
		if f == nil {
			l.skip(r, "its function is not in the template")
			continue
		}
		q := l.queueAt(v.need("EventSourceArn"))
		if f.unresolvedSetting != nil {
			l.fail(f.unresolvedSetting)
		}
		if l.err != nil {
			return
		}

		c := readMapping(v)
		project.Connect(&c, q.Queue, f.config, qualifier)
		if earlier := pairs[[2]string{c.Queue, c.Function}]; earlier != nil {
			l.fail(r.errorf("%s and %s both map %s to %s, which AWS refuses; remove one", earlier.id, r.id, c.Queue, c.Function))
		}
		pairs[[2]string{c.Queue, c.Function}] = r
		l.polled[c.Queue] = append(l.polled[c.Queue], v.ignoringUnresolved().get("EventSourceArn").text())
		l.Mappings = append(l.Mappings, &project.Mapping{Origin: r.origin(), Mapping: c})
	}
}

func readMapping(v value) eventsource.Config {
	c := eventsource.Config{
		Disabled:           !v.get("Enabled").boolean(true),
		BatchSize:          v.get("BatchSize").positive(),
		MaximumConcurrency: v.get("ScalingConfig").only("MaximumConcurrency").get("MaximumConcurrency").positive(),
		EventCount:         v.get("MetricsConfig").only("Metrics").get("Metrics").has("EventCount"),
		KMSKeyARN:          v.get("KmsKeyArn").ignoringUnresolved().text(),
		Tags:               v.get("Tags").tags(),
	}
	if window := v.get("MaximumBatchingWindowInSeconds").optionalInt(); window != nil {
		c.BatchWindow = seconds(*window)
	}
	if v.get("FunctionResponseTypes").has("ReportBatchItemFailures") {
		c.ReportFailures = eventsource.ReportOn
	}
	if pollers := v.get("ProvisionedPollerConfig").only("MaximumPollers MinimumPollers PollerGroupName"); pollers.present() {
		c.Pollers = &eventsource.Pollers{Minimum: pollers.get("MinimumPollers").positive(), Maximum: pollers.get("MaximumPollers").positive()}
	}
	for _, filter := range v.get("FilterCriteria").only("Filters").get("Filters").items() {
		text := filter.only("Pattern").need("Pattern")
		if n := text.eval(); n.is(objectKind) {
			text.refuse("must be JSON in a string; put it in single quotes")
		} else if _, err := pattern.Compile(text.text()); err != nil {
			text.refuse("is not valid: %v", err)
		}
		c.Filters = append(c.Filters, text.text())
	}
	for key := range strings.FieldsSeq(streamProperties) {
		if setting := v.get(key); setting.present() {
			setting.refuse("is for streams, and AWS refuses it for SQS; a queue's retries are set by its RedrivePolicy")
		}
	}
	return c
}

// has reads a list whose only possible item is word.
func (v value) has(word string) bool {
	words := v.texts()
	for _, other := range words {
		if other != word {
			v.refuse("may only hold %s, not %.80q", word, other)
		}
	}
	return len(words) > 0
}
