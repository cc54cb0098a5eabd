package intake

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/services/eventbridge"
	"github.com/sluice/sluice/internal/services/s3"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/topic"
)

// Destination is a queue, a topic, a bus or a bucket.
type Destination struct {
	ARN, Name string

	queue  *queue.Queue
	topic  *topic.Topic
	bus    *eventbridge.Bus
	bucket *s3.Bucket
	key    string // in the bucket: a whole key, a prefix that ends in a slash, or nothing
}

// IsBucket reports whether the destination takes a file, and not messages.
func (d Destination) IsBucket() bool { return d.bucket != nil }

// Routes reports whether the destination passes on only what its rules or notifications match.
func (d Destination) Routes() bool { return d.bus != nil || d.bucket != nil }

func queueDestination(q *queue.Queue) Destination {
	return Destination{ARN: q.ARN(), Name: q.Name(), queue: q}
}

func topicDestination(t *topic.Topic) Destination {
	return Destination{ARN: t.ARN(), Name: t.ID().Name, topic: t}
}

// buses returns the buses that handlers see.
func (s Sender) buses() (buses []Destination) {
	if s.Services.Buses == nil || s.Services.Forwarded("events") {
		return nil
	}
	for _, b := range s.Services.Buses.Buses() {
		buses = append(buses, Destination{ARN: s.Services.Buses.BusARN(b.Name), Name: b.Name, bus: b})
	}
	return buses
}

// buckets returns the buckets that handlers see.
func (s Sender) buckets() (buckets []Destination) {
	if s.Services.Buckets == nil || s.Services.Forwarded("s3") {
		return nil
	}
	for _, b := range s.Services.Buckets.Buckets() {
		buckets = append(buckets, Destination{ARN: b.ARN(), Name: b.Name, bucket: b})
	}
	return buckets
}

// SplitObjectPath takes apart BUCKET/KEY or s3://BUCKET/KEY, and reports whether to has either form.
func SplitObjectPath(to string) (bucket, key string, ok bool) {
	path, isURL := strings.CutPrefix(to, "s3://")
	bucket, key, ok = strings.Cut(path, "/")
	return bucket, key, isURL || ok && !strings.Contains(bucket, ":")
}

func (s Sender) resolve(name string) string {
	if s.Resolve == nil {
		return name
	}
	return s.Resolve(name)
}

// Find returns the destination with a name, a logical id or an ARN. A bucket's name may be followed by /KEY.
func (s Sender) Find(name string) (Destination, error) {
	if bucket, key, ok := SplitObjectPath(name); ok {
		for _, d := range s.buckets() {
			if d.Name == s.resolve(bucket) {
				d.key = key
				return d, nil
			}
		}
		return Destination{}, awserr.New(awserr.ResourceNotFound, "there is no bucket %q%s", bucket, choices(s.buckets()))
	}
	// With --fifo, the queue orders is named orders.fifo. An earlier start without
	// that flag may have left a queue named orders, which nothing reads.
	name = s.resolve(name)
	names := []string{name, name + ".fifo"}
	if declared := s.Services.Declared; declared != nil && declared(names[1]) && !declared(names[0]) {
		slices.Reverse(names)
	}
	for _, name := range names {
		if q, err := s.Queues.Find(name); err == nil {
			return queueDestination(q), nil
		}
		if t, err := s.Topics.Find(name); err == nil {
			return topicDestination(t), nil
		}
	}
	for _, d := range slices.Concat(s.buses(), s.buckets()) {
		if d.Name == name || d.ARN == name {
			return d, nil
		}
	}
	switch q, err := FindQueue(s.Queues, name); {
	case err == nil:
		return queueDestination(q), nil
	case awserr.CodeOf(err) != queue.QueueDoesNotExist:
		return Destination{}, err
	}
	return Destination{}, awserr.New(awserr.ResourceNotFound, "there is no queue or topic %q%s", name, choices(s.all()))
}

// FindQueue takes an ARN or a name. A name means the queue in the server's own
// region and account or, if there is none, the only queue that has that name.
func FindQueue(queues *queue.Service, name string) (*queue.Queue, error) {
	if q, err := queues.Find(name); err == nil {
		return q, nil
	}
	switch found := slices.DeleteFunc(queues.All(), func(q *queue.Queue) bool { return q.Name() != name }); len(found) {
	case 0:
		return nil, awserr.New(queue.QueueDoesNotExist, "there is no queue %q; sluice status lists them", name)
	case 1:
		return found[0], nil
	default:
		return nil, awserr.Invalid("%d queues are named %q; give an ARN, such as %s or %s", len(found), name, found[0].ARN(), found[1].ARN())
	}
}

// Choose returns a request's destination: the one that it names, or else the only
// candidate. IsFile says that the request could be sent as an upload.
//
// It prefers what leads to a function, and then whatever comes first on a message's way.
// It never chooses a dead-letter queue.
func (s Sender) Choose(r Request, isFile bool) (Destination, error) {
	if r.To != "" {
		return s.Find(r.To)
	}
	var topics, queues []Destination
	for _, t := range s.Topics.All() {
		topics = append(topics, topicDestination(t))
	}
	all, deadLetter := s.Queues.All(), map[string]bool{}
	for _, q := range all {
		deadLetter[q.Settings().Redrive.DeadLetterTargetARN] = true
	}
	for _, q := range all {
		if !deadLetter[q.ARN()] {
			queues = append(queues, queueDestination(q))
		}
	}
	mapped := s.Mapped()
	read := func(destinations []Destination) []Destination {
		return slices.DeleteFunc(slices.Clone(destinations), func(d Destination) bool { return !s.Reach(d).HasHandler(mapped) })
	}
	// Events go to a bus, and a file that has none of AWS's own messages goes to a bucket.
	var sources []Destination
	switch {
	case slices.ContainsFunc(r.Messages, func(m Message) bool { return m.Copied }):
		topics = nil // A message from a queue has been through its topic or bus already.
	case slices.ContainsFunc(r.Messages, isEvent):
		sources = read(s.buses())
	case isFile && !slices.ContainsFunc(r.Messages, isNotification):
		sources = read(s.buckets())
	}
	if len(sources) == 1 {
		return sources[0], nil
	}
	for _, candidates := range [][]Destination{read(topics), read(queues), sources, topics, queues} {
		if len(candidates) == 1 {
			return candidates[0], nil
		} else if len(candidates) > 1 {
			break
		}
	}
	return Destination{}, awserr.New(awserr.MissingParameter, "say which queue to send to%s", choices(s.all()))
}

// all returns the destinations that are worth suggesting.
func (s Sender) all() (all []Destination) {
	for _, t := range s.Topics.All() {
		all = append(all, topicDestination(t))
	}
	for _, q := range s.Queues.All() {
		all = append(all, queueDestination(q))
	}
	return append(all, slices.DeleteFunc(slices.Concat(s.buses(), s.buckets()), func(d Destination) bool {
		reach := s.Reach(d)
		return len(reach.Queues) == 0 && !reach.Function
	})...)
}

func choices(destinations []Destination) string {
	var names []string
	for _, d := range destinations {
		names = append(names, d.Name)
	}
	const shown = 10
	switch {
	case len(names) == 0:
		return "; this server has none"
	case len(names) > shown:
		names = append(names[:shown], "…")
	}
	return "; choose from " + strings.Join(names, ", ")
}
