package s3

import (
	"context"
	"slices"
	"strings"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/internal/services/ordered"
)

const maxDestinations = 100

// Notifications says where to send events about changes to a bucket's objects. Its JSON is a stored format.
type Notifications struct {
	Destinations []Destination `json:"destinations,omitempty"`
	// EventBridge puts every event on the default bus.
	EventBridge bool `json:"eventbridge,omitempty"`
}

// Destination is a queue, topic or function, and the events that it wants.
type Destination struct {
	ID     string   `json:"id"` // made up if it is empty
	ARN    string   `json:"arn"`
	Events []string `json:"events"` // such as s3:ObjectCreated:*
	// Prefix and Suffix are URL-encoded, like the key in an event.
	Prefix string `json:"prefix,omitempty"`
	Suffix string `json:"suffix,omitempty"`
}

// eventTypes are those that S3 lets a destination ask for, by family.
var eventTypes = map[string][]string{
	"ObjectCreated":               {"*", "Put", "Post", "Copy", "CompleteMultipartUpload"},
	"ObjectRemoved":               {"*", "Delete", "DeleteMarkerCreated"},
	"ObjectTagging":               {"*", "Put", "Delete"},
	"ObjectAcl":                   {"Put"},
	"ObjectRestore":               {"*", "Post", "Completed", "Delete"},
	"LifecycleExpiration":         {"*", "Delete", "DeleteMarkerCreated"},
	"LifecycleTransition":         {""},
	"IntelligentTiering":          {""},
	"ReducedRedundancyLostObject": {""},
	"Replication": {
		"*", "OperationFailedReplication", "OperationMissedThreshold", "OperationReplicatedAfterThreshold", "OperationNotTracked",
	},
}

// covers reports whether an event type, which may end with *, includes another.
func covers(general, specific string) bool {
	family, wild := strings.CutSuffix(general, "*")
	return general == specific || wild && strings.HasPrefix(specific, family)
}

func (d *Destination) listens(eventType string) bool {
	return slices.ContainsFunc(d.Events, func(wanted string) bool { return covers(wanted, eventType) })
}

func (d *Destination) filters() (prefix, suffix string) {
	return decodeKey(d.Prefix), decodeKey(d.Suffix)
}

func (d *Destination) wants(e event) bool {
	prefix, suffix := d.filters()
	return d.listens("s3:"+e.kind.name) && strings.HasPrefix(e.object.Key, prefix) && strings.HasSuffix(e.object.Key, suffix)
}

// overlaps reports whether one event could be for both destinations.
func (d *Destination) overlaps(other *Destination) bool {
	prefix, suffix := d.filters()
	otherPrefix, otherSuffix := other.filters()
	return (slices.ContainsFunc(d.Events, other.listens) || slices.ContainsFunc(other.Events, d.listens)) &&
		(strings.HasPrefix(prefix, otherPrefix) || strings.HasPrefix(otherPrefix, prefix)) &&
		(strings.HasSuffix(suffix, otherSuffix) || strings.HasSuffix(otherSuffix, suffix))
}

func (d *Destination) check() error {
	switch a, _ := arn.Parse(d.ARN); {
	case a.Service != "sqs" && a.Service != "sns" && a.Service != "lambda":
		return awserr.New(InvalidArgument, "The ARN could not be parsed: %q is not that of a queue, a topic or a function", d.ARN)
	case strings.HasSuffix(d.ARN, ".fifo"):
		return awserr.New(InvalidArgument, "S3 cannot notify %s, which is FIFO; send the bucket's events through EventBridge", a.Resource)
	case len(d.Events) == 0:
		return awserr.New(InvalidArgument, "The notification of %s has no event; give one, such as s3:ObjectCreated:*", a.Resource)
	}
	for _, eventType := range d.Events {
		name, ok := strings.CutPrefix(eventType, "s3:")
		if family, member, _ := strings.Cut(name, ":"); !ok || !slices.Contains(eventTypes[family], member) {
			return awserr.New(InvalidArgument, "The event is not supported for notifications: %q", eventType)
		}
	}
	return nil
}

func (n Notifications) check() error {
	if len(n.Destinations) > maxDestinations {
		return awserr.New(InvalidArgument, "A bucket can have %d notifications, and this one has %d", maxDestinations, len(n.Destinations))
	}
	for i, d := range n.Destinations {
		if err := d.check(); err != nil {
			return err
		}
		for _, earlier := range n.Destinations[:i] {
			if d.overlaps(&earlier) {
				return awserr.New(InvalidArgument, "Configuration is ambiguously defined. Cannot have overlapping suffixes in two rules "+
					"if the prefixes are overlapping for the same event type. The rules are those of %s and %s.",
					arn.Name(earlier.ARN), arn.Name(d.ARN))
			}
		}
	}
	return nil
}

// withIDs returns a copy in which every destination has an id.
func (n Notifications) withIDs() Notifications {
	n.Destinations = slices.Clone(n.Destinations)
	for i := range n.Destinations {
		d := &n.Destinations[i]
		d.Events = slices.Clone(d.Events)
		if d.ID == "" {
			d.ID = ordered.Digest(d)[:32]
		}
	}
	return n
}

// SetNotifications is PutBucketNotificationConfiguration. With validate, it
// refuses a destination that the bucket cannot reach, and sends s3:TestEvent to
// each queue and topic that is new to the bucket.
func (s *Service) SetNotifications(ctx context.Context, bucket string, n Notifications, validate bool) error {
	b, err := s.Bucket(bucket)
	if err != nil {
		return err
	}
	if err := n.check(); err != nil {
		return err
	}
	var tested []string
	for _, d := range n.Destinations {
		if !validate {
			break
		}
		if refusal := s.options.Notifier.Check(s.source(b), d.ARN); refusal != nil {
			return awserr.New(InvalidArgument, "Unable to validate the following destination configurations: %s: %v", d.ARN, refusal)
		}
		known := slices.ContainsFunc(b.Notifications.Destinations, func(old Destination) bool { return old.ARN == d.ARN })
		if a, _ := arn.Parse(d.ARN); a.Service != "lambda" && !known && !slices.Contains(tested, d.ARN) {
			tested = append(tested, d.ARN)
		}
	}
	if err := s.edit(ctx, bucket, func(b *Bucket) { b.Notifications = n.withIDs() }); err != nil {
		return err
	}
	for _, to := range tested {
		if err := s.send(ctx, b, to, s.testEvent(ctx, b)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) source(b *Bucket) delivery.Source {
	return delivery.Source{ARN: b.ARN(), Account: s.options.Account}
}
