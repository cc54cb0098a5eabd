package intake

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/services/eventbridge"
)

// event is an event as a target gets it, or an entry of PutEvents. Their names differ
// only in case, but for the detail type.
type event struct {
	Source     string
	DetailType string
	DashedType string `json:"detail-type"`
	Detail     json.RawMessage
	Resources  []string
	Time       time.Time
}

func parseEvent(m Message) (eventbridge.Event, error) {
	var e event
	if err := json.Unmarshal([]byte(m.Body), &e); err != nil || e.Source == "" || e.DetailType+e.DashedType == "" {
		return eventbridge.Event{}, awserr.Invalid(`a bus takes events such as {"source": "shop", "detail-type": "OrderPlaced", "detail": {"id": 1}}`)
	}
	detail := string(e.Detail)
	_ = json.Unmarshal(e.Detail, &detail) // PutEvents has the detail's JSON in a string
	return eventbridge.Event{
		Source: e.Source, DetailType: cmp.Or(e.DashedType, e.DetailType), Detail: cmp.Or(detail, "{}"),
		Resources: e.Resources, Time: e.Time, TraceHeader: m.TraceHeader,
	}, nil
}

func isEvent(m Message) bool {
	if !strings.Contains(m.Body, "etail") { // which spares parsing every other message
		return false
	}
	_, err := parseEvent(m)
	return err == nil
}

// emit checks all of a request's events, and then puts them on a bus.
func (s Sender) emit(ctx context.Context, bus Destination, r Request) (Sent, error) {
	events := make([]eventbridge.Event, len(r.Messages))
	for i, m := range r.Messages {
		e, err := parseEvent(m)
		if m.DelaySeconds != nil && *m.DelaySeconds != 0 || len(m.Attributes) > 0 || m.Group+r.Group+r.GroupBy != "" {
			err = awserr.Invalid("%s is a bus, which takes no delay, attribute or group", bus.Name)
		}
		if err := cmp.Or(err, e.Check()); err != nil {
			return Sent{}, r.errorAt(i, err)
		}
		e.Bus = bus.Name
		events[i] = e
	}
	sent := Sent{To: bus.ARN, IDs: make([]string, 0, len(events))}
	if r.Check {
		return sent, nil
	}
	for _, e := range events {
		receipt, err := s.Services.Buses.Emit(ctx, e)
		if err != nil {
			return sent, err
		}
		sent.add(r, receipt.ID, false)
		if receipt.Rules == 0 {
			sent.Unmatched++
		}
	}
	return sent, nil
}
