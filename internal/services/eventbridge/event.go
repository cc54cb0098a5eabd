package eventbridge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/awserr"
)

// MaxRequestSize bounds the events of one call, in bytes.
const MaxRequestSize = 1 << 20

const maxEntries = 10

// Event is what a sender gives to a bus.
type Event struct {
	Bus                string // a name or an ARN; empty for the default bus
	Source, DetailType string
	Detail             string // a JSON object
	Resources          []string
	Time               time.Time // now, if it is zero
	TraceHeader        string
}

// Receipt is a bus's answer to an event.
type Receipt struct {
	ID    string
	Rules int // how many matched
}

// size is as AWS counts it.
func (e *Event) size() int {
	size := len(e.Source) + len(e.DetailType) + len(e.Detail)
	if !e.Time.IsZero() {
		size += 14
	}
	for _, resource := range e.Resources {
		size += len(resource)
	}
	return size
}

// Check returns the error that Emit would refuse e with.
func (e *Event) Check() error {
	for _, field := range []struct {
		name, value string
		limit       int
	}{{"Source", e.Source, 256}, {"DetailType", e.DetailType, 128}, {"Detail", e.Detail, MaxRequestSize}} {
		if field.value == "" {
			return awserr.New(InvalidArgument, "Parameter %s is not valid. Reason: %[1]s is a required argument.", field.name)
		}
		if len(field.value) > field.limit {
			return awserr.New(InvalidArgument, "Parameter %s is not valid. Reason: it is longer than %d bytes.", field.name, field.limit)
		}
	}
	if !strings.HasPrefix(strings.TrimSpace(e.Detail), "{") || !json.Valid([]byte(e.Detail)) {
		return awserr.New(MalformedDetail, "Detail is malformed.")
	}
	return nil
}

// PutEvents is the call of that name. Event i was accepted if failed[i] is nil.
// As on AWS, it is accepted even if a target refuses it or its bus does not exist.
func (s *Service) PutEvents(ctx context.Context, events []Event) (receipts []Receipt, failed []error, err error) {
	if len(events) == 0 || len(events) > maxEntries {
		return nil, nil, awserr.Constraint("entries", len(events), "have length between 1 and 10")
	}
	size := 0
	for _, e := range events {
		size += e.size()
	}
	if size > MaxRequestSize {
		return nil, nil, invalid("Total size of the entries in the request is over the limit. They have %d bytes, and the limit is %d; "+
			"put them in several calls.", size, MaxRequestSize)
	}
	receipts, failed = make([]Receipt, len(events)), make([]error, len(events))
	for i, e := range events {
		failed[i] = e.Check()
		if strings.HasPrefix(e.Source, "aws.") {
			failed[i] = awserr.New(NotAuthorizedForSource, "Not authorized for the source.")
		}
		if failed[i] == nil {
			if receipts[i], err = s.accept(ctx, e); err != nil {
				return nil, nil, err
			}
		}
	}
	return receipts, failed, nil
}

// Emit puts an event of any source, even one of AWS's, on a bus that exists.
func (s *Service) Emit(ctx context.Context, e Event) (Receipt, error) {
	_, err := s.Bus(e.Bus)
	if err := cmp.Or(err, e.Check()); err != nil {
		return Receipt{}, err
	}
	return s.accept(ctx, e)
}

// envelope is an event as rules and targets see it.
type envelope struct {
	Version    string          `json:"version"`
	ID         string          `json:"id"`
	DetailType string          `json:"detail-type"`
	Source     string          `json:"source"`
	Account    string          `json:"account"`
	Time       string          `json:"time"`
	Region     string          `json:"region"`
	Resources  []string        `json:"resources"`
	Detail     json.RawMessage `json:"detail,omitempty"`

	text        []byte // the fields above, as JSON
	ingested    time.Time
	traceHeader string
	forwarded   bool // it has come from another bus
}

func (s *Service) accept(ctx context.Context, e Event) (Receipt, error) {
	now := s.options.Clock.Now()
	if e.Time.IsZero() {
		e.Time = now
	}
	wrapped := &envelope{
		Version: "0", ID: uuid.NewString(), DetailType: e.DetailType, Source: e.Source,
		Account: s.options.Account, Time: e.Time.UTC().Format(time.RFC3339), Region: s.options.Region,
		Resources: append([]string{}, e.Resources...), Detail: json.RawMessage(e.Detail),
		ingested: now.UTC(), traceHeader: e.TraceHeader,
	}
	wrapped.text = toJSON(wrapped)
	rules, err := s.Rules(e.Bus)
	if err != nil {
		s.options.Notifier.Logger.Warn("an event was dropped, as on AWS, because its bus does not exist", "bus", e.Bus, "source", e.Source)
	}
	// A caller that hangs up must not leave the event with only some of its targets.
	matched, err := s.route(context.WithoutCancel(ctx), rules, wrapped)
	return Receipt{wrapped.ID, matched}, err
}

// toJSON leaves <, > and & as they are, as AWS does.
func toJSON(plainData any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(plainData)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n"))
}
