package metrics

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/base/arn"
)

// Metric names a series, by all of its dimensions.
type Metric struct {
	Namespace  string
	MetricName string
	Dimensions []Dimension
}

// Dimension is one part of a metric's name.
type Dimension struct{ Name, Value string }

// Scope is the region and account that a caller sees queues in.
type Scope struct{ Region, Account string }

// Datapoint is one period of a metric.
type Datapoint struct {
	Time time.Time // when the period starts
	Unit string
	Summary
}

// Read returns a metric's periods that have data, oldest first. They are
// counted from the minute of start, and last a whole number of minutes.
func (s *Store) Read(scope Scope, metric Metric, start, end time.Time, period time.Duration) []Datapoint {
	k, knownKey := keyOf(scope, metric)
	what, knownName := measureNamed(metric.MetricName)
	if !knownKey || !knownName {
		return nil
	}
	sub, now := s.lockCurrent(k)
	defer s.mu.Unlock()
	var points []Datapoint
	first, last, width := minuteOf(start), min(now, minuteOf(end.Add(-1))), minute(period/time.Minute)
	for at, summary := range sub.minutes(what, first, last) {
		from := (at - (at-first)%width).start()
		if n := len(points); n == 0 || !points[n-1].Time.Equal(from) {
			points = append(points, Datapoint{Time: from, Unit: definitions[what].unit})
		}
		points[len(points)-1].merge(summary)
	}
	return points
}

// lockCurrent brings a subject's gauges up to date, and returns it with s.mu held.
// An unknown key gives an empty subject.
func (s *Store) lockCurrent(k key) (sub *subject, now minute) {
	now = minuteOf(s.options.Clock.Wall())
	s.takeReadings(now, k)
	s.mu.Lock()
	return cmp.Or(s.subjects[k], new(subject)), now
}

// minutes yields what is published of a measure, from first to last.
func (sub *subject) minutes(what measure, first, last minute) iter.Seq2[minute, *Summary] {
	if what >= firstGauge {
		return sub.gaugeMinutes(what, first, last)
	}
	return func(yield func(minute, *Summary) bool) {
		series := sub.series[what]
		for i := search(series, first); i < len(series) && series[i].minute <= last; i++ {
			p := &series[i]
			if (sub.kind != ofMapping || sub.readingAt(p.minute).publishes(what)) && !yield(p.minute, &p.Summary) {
				return
			}
		}
	}
}

func (sub *subject) gaugeMinutes(what measure, first, last minute) iter.Seq2[minute, *Summary] {
	return func(yield func(minute, *Summary) bool) {
		if len(sub.readings) == 0 {
			return
		}
		for at := max(first, sub.readings[0].minute); at <= last; at++ {
			if r := sub.readingAt(at); r.publishes(what) {
				var one Summary
				one.add(r.gauge(what, at))
				if !yield(at, &one) {
					return
				}
			}
		}
	}
}

// List yields the metrics that have data since a time, in a stable order. It
// starts at from, or at the first if that is the zero Metric.
func (s *Store) List(scope Scope, since time.Time, from Metric) iter.Seq[Metric] {
	return func(yield func(Metric) bool) {
		firstKey, _ := keyOf(scope, from)
		firstMeasure, _ := measureNamed(from.MetricName)
		for _, k := range s.keysFrom(firstKey, from.MetricName != "") {
			metric := k.metric()
			if seen, _ := keyOf(scope, metric); seen != k {
				continue // a queue of another region or account
			}
			for _, what := range s.measured(k, minuteOf(since)) {
				metric.MetricName = definitions[what].name
				if (k != firstKey || what >= firstMeasure) && !yield(metric) {
					return
				}
			}
		}
	}
}

// keysFrom returns the keys that may have data, in order. They are gathered for
// a listing's first page, and its later pages go on with them.
func (s *Store) keysFrom(first key, continued bool) []key {
	listed := s.listed.Load()
	if listed == nil || !continued {
		listed = new(s.keys())
		s.listed.Store(listed)
	}
	start, _ := slices.BinarySearchFunc(*listed, first, compareKeys)
	return (*listed)[start:]
}

func (s *Store) keys() []key {
	s.mu.Lock()
	keys := slices.Collect(maps.Keys(s.subjects))
	s.mu.Unlock()
	for _, q := range s.options.Queues.All() { // a queue has gauges even if nothing has happened to it
		keys = append(keys, key{kind: ofQueue, name: q.ARN()})
	}
	slices.SortFunc(keys, compareKeys)
	return slices.Compact(keys)
}

// measured returns the measures of a subject that have data since a minute.
func (s *Store) measured(k key, since minute) (found []measure) {
	sub, now := s.lockCurrent(k)
	defer s.mu.Unlock()
	for what := range measures {
		for range sub.minutes(what, since, now) {
			found = append(found, what)
			break
		}
	}
	return found
}

func compareKeys(a, b key) int {
	return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name), cmp.Compare(a.qualifier, b.qualifier))
}

// metric returns the namespace and dimensions that k stands for.
func (k key) metric() Metric {
	m := Metric{Namespace: Lambda}
	switch k.kind {
	case ofFunction:
		m.Dimensions = []Dimension{{"FunctionName", k.name}}
	case ofResource:
		m.Dimensions = []Dimension{{"FunctionName", k.name}, {"Resource", strings.TrimSuffix(k.name+":"+k.qualifier, ":")}}
	case ofMapping:
		m.Dimensions = []Dimension{{"EventSourceMappingUUID", k.name}}
	case ofQueue:
		m.Namespace, m.Dimensions = SQS, []Dimension{{"QueueName", arn.Name(k.name)}}
	}
	return m
}

// keyOf is the inverse of key.metric.
func keyOf(scope Scope, m Metric) (k key, ok bool) {
	dimensions := slices.SortedFunc(slices.Values(m.Dimensions), func(a, b Dimension) int { return cmp.Compare(a.Name, b.Name) })
	for _, d := range dimensions {
		switch d.Name {
		case "FunctionName":
			k = key{kind: ofFunction, name: d.Value}
		case "Resource":
			k.kind = ofResource
			_, k.qualifier, _ = strings.Cut(d.Value, ":")
		case "EventSourceMappingUUID":
			k = key{kind: ofMapping, name: d.Value}
		case "QueueName":
			k = key{kind: ofQueue, name: arn.ARN{Service: "sqs", Region: scope.Region, Account: scope.Account, Resource: d.Value}.String()}
		}
	}
	exact := k.metric()
	return k, exact.Namespace == m.Namespace && slices.Equal(exact.Dimensions, dimensions)
}
