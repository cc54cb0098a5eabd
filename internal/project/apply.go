package project

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/topic"
)

// Apply puts projects on a server. What AWS would refuse is a [UsageError] that names
// the file and line of the setting.
func Apply(server *sluice.Server, projects ...*Project) error {
	for _, p := range projects {
		if err := server.Apply(p.Stack()); err != nil {
			return p.locate(server, err)
		}
		p.declare(server)
	}
	return nil
}

// DryRun applies projects to a new server that is in memory and runs nothing, so that
// a refusal comes before any real server or data directory has changed. It adds a note
// for each subscription that cannot deliver. The caller closes the server.
func DryRun(region, account string, projects ...*Project) (*sluice.Server, error) {
	server, err := sluice.New(sluice.Options{Region: region, Account: account, Offline: true, Paused: true})
	if err != nil {
		return nil, err
	}
	for _, p := range projects {
		// Subscriptions are made one by one, so that a refusal can name the right one.
		rest := *p
		rest.Subscriptions = nil
		if err := cmp.Or(Apply(server, &rest), p.subscribe(server)); err != nil {
			_ = server.Close() // nothing has run
			return nil, err
		}
	}
	return server, nil
}

// Check is [DryRun] for a caller that needs only the error.
func Check(region, account string, projects ...*Project) error {
	server, err := DryRun(region, account, projects...)
	if err != nil {
		return err
	}
	return server.Close()
}

func (p *Project) subscribe(server *sluice.Server) error {
	for _, sub := range p.Subscriptions {
		t, err := server.Topics().Find(sub.Topic)
		if err == nil {
			_, err = t.Subscribe(sub.Queue, sub.Attributes)
		}
		if err != nil {
			return sub.refusal(sub.Topic, awserr.FieldOf(err), err)
		}
		if denied, ok := errors.AsType[*topic.DeliveryError](t.CheckDelivery(sub.Queue)); ok {
			why := "until " + sub.words().queuePolicy + " lets the topic send to it"
			if denied.Reason == journal.ManagedKey {
				why = "because " + denied.Error()
			}
			note := Note{sub.At, fmt.Sprintf("%s will get nothing from %s, here or on AWS, %s", arn.Name(sub.Queue), sub.Topic, why)}
			if !slices.Contains(p.Notes, note) {
				p.Notes = append(p.Notes, note)
			}
		}
	}
	return nil
}

// RetentionNotes returns a note for each queue that kept its retention period when a
// project asked for a shorter one.
func RetentionNotes(server *sluice.Server) (notes []string) {
	for _, q := range server.Queues().All() {
		if declared, kept := q.KeptRetention(); kept {
			notes = append(notes, fmt.Sprintf("%s keeps its retention of %s, since %s could drop stored messages; to shorten it, set MessageRetentionPeriod through the API",
				q.Name(), prose.Duration(q.Settings().Retention), prose.Duration(declared)))
		}
	}
	return notes
}

// locate adds to one of AWS's refusals where the setting is written, and what to do.
func (p *Project) locate(server *sluice.Server, err error) error {
	refused, ok := errors.AsType[*sluice.ApplyError](err)
	if !ok || awserr.CodeOf(err) == "" {
		return err
	}
	var origin Origin
	var name string
	var hints []string
	switch r := refused.Resource.(type) {
	case sluice.Queue:
		origin, name = find(p.Queues, func(q *Queue) bool { return q.Name == r.Name }).Origin, r.Name
		hints = queueHints(r, refused.Field, origin.words())
	case sluice.Topic:
		origin, name = find(p.Topics, func(t *Topic) bool { return t.Name == r.Name }).Origin, r.Name
	case sluice.Function:
		origin = find(p.Functions, func(f *Function) bool { return f.Name == r.Name }).Origin
	case sluice.Mapping:
		origin = find(p.Mappings, func(m *Mapping) bool { return m.Queue == r.Queue && m.Function == r.Function }).Origin
		hints = mappingHints(server, r, origin.words())
	default:
		origin, name = p.originOf(r)
	}
	if origin.PositionOf(refused.Field) == (Position{}) {
		return UsageError{err}
	}
	return origin.refusal(name, refused.Field, refused.Err, hints...)
}

// refusal places err at a setting. Name is for a resource that has no logical id.
func (o Origin) refusal(name, setting string, err error, hints ...string) error {
	text := strings.Join(append([]string{strings.TrimSuffix(err.Error(), ".")}, hints...), "; ")
	return UsageError{&PositionError{o.PositionOf(setting), cmp.Or(o.LogicalID, name) + ": " + text}}
}

// queueHints give the value at fault, since SQS's own messages often leave it out.
func queueHints(q sluice.Queue, setting string, words vocabulary) (hints []string) {
	if setting == "QueueName" || setting == "FifoQueue" {
		hints = append(hints, fmt.Sprintf("its name is %q", q.Name))
	} else if value, ok := q.Attributes[setting]; ok {
		hints = append(hints, fmt.Sprintf("it is %.80s", value))
	}
	if strings.HasSuffix(q.Name, ".fifo") != (q.Attributes["FifoQueue"] == "true") {
		hints = append(hints, "a name that ends in .fifo goes with "+words.fifo+", and each needs the other")
	}
	return hints
}

func mappingHints(server *sluice.Server, m sluice.Mapping, words vocabulary) []string {
	q, errQueue := server.Queues().Find(m.Queue)
	f, errFunction := server.Functions().Get(m.Function)
	if errQueue != nil || errFunction != nil || m.Misaligned || q.Settings().VisibilityTimeout >= f.Timeout {
		return nil
	}
	return []string{fmt.Sprintf("AWS recommends a %s of at least %.0f for %s", words.visibility, limits.AdvisedVisibility(f.Timeout, m.BatchWindow).Seconds(), m.Queue)}
}

// find returns the first item that matches, or the zero value.
func find[T any](items []T, matches func(T) bool) (found T) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		found = items[i]
	}
	return found
}
