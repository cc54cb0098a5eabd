// Package topic is Amazon SNS's fan-out to SQS queues: topics, subscriptions,
// filter policies, the envelope and raw delivery. It knows nothing of HTTP.
//
// A topic holds no messages. Publishing returns once every subscribed queue has
// committed its copy, so the package starts no goroutine.
package topic

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/arn"
	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/queue"
)

// The codes of SNS's errors.
const (
	AuthorizationError           awserr.Code = "AuthorizationError"
	BatchEntryIDsNotDistinct     awserr.Code = "BatchEntryIdsNotDistinct"
	BatchRequestTooLong          awserr.Code = "BatchRequestTooLong"
	EmptyBatchRequest            awserr.Code = "EmptyBatchRequest"
	InvalidBatchEntryID          awserr.Code = "InvalidBatchEntryId"
	InvalidParameter             awserr.Code = "InvalidParameter"
	NotFound                     awserr.Code = "NotFound"
	ParameterValueInvalid        awserr.Code = "ParameterValueInvalid"
	TagLimitExceeded             awserr.Code = "TagLimitExceeded"
	TooManyEntriesInBatchRequest awserr.Code = "TooManyEntriesInBatchRequest"
)

var errNoTopic = awserr.New(NotFound, "Topic does not exist")

func invalid(format string, args ...any) error {
	return awserr.New(InvalidParameter, "Invalid parameter: "+format, args...)
}

// inAttributes rewords a refusal as SNS does when a call takes several attributes.
func inAttributes(err error) error {
	return invalid("Attributes Reason: %s", strings.TrimPrefix(err.Error(), "Invalid parameter: "))
}

// Options configure a Service. Clock, Queues, Region and Account are required.
type Options struct {
	Clock  *clock.Clock
	Queues *queue.Service
	Store  catalog.Store // nil keeps everything in memory
	// Logger is warned of each message that a queue refuses, since SNS does not
	// tell the publisher.
	Logger *slog.Logger

	// Region and Account are those of a topic that is named without them.
	Region, Account string
}

// Service is a set of topics. It is safe for concurrent use.
type Service struct {
	options        Options
	stored         catalog.Table[settings]
	deduplications deduplications

	mu     sync.Mutex        // guards topics, and changes to a topic's settings
	topics map[string]*Topic // by ARN
}

// New returns a service with the topics that the store holds.
func New(options Options) (*Service, error) {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	s := &Service{
		options: options,
		stored:  catalog.Table[settings]{Store: options.Store, Kind: "topic"},
		topics:  map[string]*Topic{},
	}
	stored, err := s.stored.Load()
	if err != nil {
		return nil, err
	}
	for topicARN, saved := range stored {
		t := s.newTopic(topicARN)
		for i := range saved.Subscriptions {
			if err := saved.Subscriptions[i].prepare(t); err != nil {
				return nil, fmt.Errorf("read stored topic %s: %w", topicARN, err)
			}
		}
		t.settings.Store(&saved)
		s.topics[topicARN] = t
	}
	return s, s.deduplications.restore(options.Store)
}

// ID names a topic. An empty Region or Account stands for the service's own.
type ID struct{ Region, Account, Name string }

func (s *Service) arn(id ID) string {
	return arn.ARN{
		Service: "sns", Region: cmp.Or(id.Region, s.options.Region), Account: cmp.Or(id.Account, s.options.Account), Resource: id.Name,
	}.String()
}

// Find returns the topic with an ARN, or with a name in the service's own
// region and account.
func (s *Service) Find(nameOrARN string) (*Topic, error) {
	if !strings.HasPrefix(nameOrARN, "arn:") {
		nameOrARN = s.arn(ID{Name: nameOrARN})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.topics[nameOrARN]; t != nil {
		return t, nil
	}
	return nil, errNoTopic
}

// All returns the topics of every region and account, sorted by ARN.
func (s *Service) All() []*Topic {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.topics), func(a, b *Topic) int { return cmp.Compare(a.arn, b.arn) })
}

// Create is CreateTopic. If the name is taken, it returns that topic, provided
// that the attributes and tags given are the ones it has.
func (s *Service) Create(id ID, attributes, tags map[string]string) (*Topic, error) {
	return s.declare(id, attributes, func(t *Topic, next *settings, taken bool) error {
		if !taken {
			next.Attributes, next.Tags = maps.Clone(attributes), maps.Clone(tags)
			return nil
		}
		has := t.Attributes()
		for name, value := range attributes {
			if has[name] != value && (has[name] != "" || value != "false") {
				return invalid("Attributes Reason: Topic already exists with different attributes")
			}
		}
		if len(tags) > 0 && !maps.Equal(tags, next.Tags) {
			return invalid("Tags Reason: Topic already exists with different tags")
		}
		return nil
	})
}

// Definition is a topic as a stack declares it.
type Definition struct {
	Name string
	// Attributes have CreateTopic's names, such as FifoTopic.
	Attributes    map[string]string
	Tags          map[string]string
	Subscriptions []Subscription // their ARNs are ignored
}

// Put creates a topic, or makes it what d says. It removes the subscriptions
// that an earlier Put declared and d does not, and keeps those from Subscribe.
func (s *Service) Put(d Definition) (*Topic, error) {
	return s.declare(ID{Name: d.Name}, d.Attributes, func(t *Topic, next *settings, _ bool) error {
		next.Attributes, next.Tags = maps.Clone(d.Attributes), maps.Clone(d.Tags)
		next.Subscriptions = slices.DeleteFunc(next.Subscriptions, func(sub subscription) bool { return sub.Declared })
		for _, wanted := range d.Subscriptions {
			sub, err := t.newSubscription(wanted.Queue, wanted.Attributes)
			if err != nil {
				return fmt.Errorf("subscribe %s: %w", arn.Name(wanted.Queue), err)
			}
			sub.Declared = true
			if i := next.find(sub.ARN); i >= 0 && !next.Subscriptions[i].Declared {
				next.Subscriptions = slices.Delete(next.Subscriptions, i, i+1)
			}
			if err := next.add(sub); err != nil {
				return fmt.Errorf("subscribe %s: %w", arn.Name(wanted.Queue), err)
			}
		}
		return nil
	})
}

var validName = regexp.MustCompile(`^[\w-]+(\.fifo)?$`)

func (s *Service) declare(id ID, attributes map[string]string, edit func(t *Topic, next *settings, taken bool) error) (*Topic, error) {
	fifo := isTrue(attributes["FifoTopic"])
	switch valid := len(id.Name) <= 256 && validName.MatchString(id.Name) && fifo == isFIFO(id.Name); {
	case !valid && fifo:
		return nil, invalid("Fifo Topic names must end with .fifo and must be made up of only uppercase and lowercase " +
			"ASCII letters, numbers, underscores, and hyphens, and must be between 1 and 256 characters long.")
	case !valid:
		return nil, invalid("Topic Name")
	}
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		if err := checkAttribute(name, attributes[name], fifo); err != nil && name != "FifoTopic" {
			return nil, inAttributes(err)
		}
	}

	s.mu.Lock()
	t, taken := s.topics[s.arn(id)]
	if !taken {
		t = s.newTopic(s.arn(id))
	}
	err := t.commit(func(next *settings) error { return edit(t, next, taken) })
	if err == nil {
		s.topics[t.arn] = t
	}
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	return t, s.stored.Sync()
}

func isFIFO(name string) bool  { return strings.HasSuffix(name, ".fifo") }
func isTrue(value string) bool { return strings.EqualFold(value, "true") }
func isBool(value string) bool { return isTrue(value) || strings.EqualFold(value, "false") }
