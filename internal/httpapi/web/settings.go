package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/runtime"
)

// A change leaves alone what it does not give. Its times are whole seconds, as AWS's are.
type (
	// QueueChange asks for a queue's settings to be changed.
	QueueChange struct {
		Visibility *int `json:"visibility,omitempty"`
	}
	// FunctionChange asks for a function's settings to be changed.
	FunctionChange struct {
		Timeout *int `json:"timeout,omitempty"`
	}
	// MappingChange asks for a mapping's settings to be changed.
	MappingChange struct {
		Enabled     *bool `json:"enabled,omitempty"`
		BatchSize   *int  `json:"batch_size,omitempty"`
		BatchWindow *int  `json:"batch_window,omitempty"`
	}
	// SettingsChange asks for a queue, a function and a mapping to be changed: all of them, or none.
	SettingsChange struct {
		Queue    string `json:"queue,omitempty"`
		Function string `json:"function,omitempty"`
		Mapping  string `json:"mapping,omitempty"`
		QueueChange
		FunctionChange
		MappingChange
	}
)

func (s Server) changeQueue(r *http.Request, q *queue.Queue, change QueueChange) (Queue, error) {
	err := s.change(r.Context(), SettingsChange{Queue: q.ARN(), QueueChange: change})
	return queueOf(q), err
}

func (s Server) changeFunction(r *http.Request, change FunctionChange) (Function, error) {
	name := s.name(r, "function")
	refused := s.change(r.Context(), SettingsChange{Function: name, FunctionChange: change})
	f, err := s.Functions.Get(name)
	return functionOf(f), cmp.Or(refused, err)
}

func (s Server) changeMapping(r *http.Request, change MappingChange) (Mapping, error) {
	id := s.name(r, "mapping")
	refused := s.change(r.Context(), SettingsChange{Mapping: id, MappingChange: change})
	m, err := s.Mappings.Get(id)
	return mappingOf(m), cmp.Or(refused, err)
}

func (s Server) changeSettings(r *http.Request, change SettingsChange) (Status, error) {
	err := s.change(r.Context(), change)
	return s.snapshot(), err
}

// An edit is a change of one resource that has passed its checks. The zero edit changes nothing.
type edit struct{ apply, undo func() error }

// change checks every part before it applies any. A part can still fail, as when its
// resource has just been deleted, and then those before it are undone.
func (s Server) change(ctx context.Context, c SettingsChange) error {
	ctx = context.WithoutCancel(ctx)
	ofQueue, badQueue := s.queueEdit(ctx, c)
	ofFunction, badFunction := s.functionEdit(c)
	ofMapping, badMapping := s.mappingEdit(c)
	if err := cmp.Or(badQueue, badFunction, badMapping); err != nil {
		return err
	}
	edits := slices.DeleteFunc([]edit{ofFunction, ofMapping, ofQueue}, func(e edit) bool { return e.apply == nil })
	for i, e := range edits {
		if err := e.apply(); err != nil {
			for _, done := range edits[:i] {
				err = errors.Join(err, done.undo())
			}
			return err
		}
	}
	return nil
}

// editOf returns the edit that takes a setting from one value to another.
func editOf[T comparable](from, to T, set func(T) error) edit {
	if from == to {
		return edit{}
	}
	return edit{func() error { return set(to) }, func() error { return set(from) }}
}

func (s Server) queueEdit(ctx context.Context, c SettingsChange) (edit, error) {
	if c.Visibility == nil {
		return edit{}, nil
	}
	q, noQueue := intake.FindQueue(s.Queues, s.Resolve(c.Queue))
	visibility, outOfRange := secondsIn(limits.VisibilityTimeout, "the visibility timeout", *c.Visibility)
	if err := cmp.Or(noQueue, outOfRange); err != nil {
		return edit{}, err
	}
	return editOf(q.Settings().VisibilityTimeout, visibility, func(d time.Duration) error {
		return q.SetAttributes(ctx, map[string]string{"VisibilityTimeout": strconv.Itoa(int(d.Seconds()))})
	}), nil
}

func (s Server) functionEdit(c SettingsChange) (edit, error) {
	if c.Timeout == nil {
		return edit{}, nil
	}
	name := s.Resolve(c.Function)
	f, noFunction := s.Functions.Get(name)
	timeout, outOfRange := secondsIn(limits.FunctionTimeout, "the function timeout", *c.Timeout)
	return editOf(f.Timeout, timeout, func(d time.Duration) error {
		return s.Functions.Update(name, func(config *runtime.Config) { config.Timeout = d })
	}), cmp.Or(noFunction, outOfRange)
}

// batching is the settings of a mapping that a MappingChange can give.
type batching struct {
	disabled bool
	size     int
	window   time.Duration
}

func (b batching) setIn(c *eventsource.Config) {
	c.Disabled, c.BatchSize, c.BatchWindow = b.disabled, b.size, b.window
	c.Misaligned = true // people use the dashboard to try a visibility timeout that is too short
}

func (s Server) mappingEdit(c SettingsChange) (edit, error) {
	if c.MappingChange == (MappingChange{}) {
		return edit{}, nil
	}
	m, err := s.Mappings.Get(s.Resolve(c.Mapping))
	if err != nil {
		return edit{}, err
	}
	from := batching{m.Disabled, m.BatchSize, m.BatchWindow}
	to := from
	if c.Enabled != nil {
		to.disabled = !*c.Enabled
	}
	if c.BatchSize != nil {
		to.size = *c.BatchSize
	}
	if c.BatchWindow != nil {
		to.window, err = secondsIn(limits.BatchWindow, "the batch window", *c.BatchWindow)
	}
	to.setIn(&m.Config)
	source, sizes := eventsource.Queue{FIFO: strings.HasSuffix(m.Queue, ".fifo")}, limits.BatchSize
	if source.FIFO && m.Pollers == nil {
		sizes.Max = sizes.Default // a larger batch needs a window, which FIFO does not allow
	}
	if !sizes.Has(to.size) {
		err = awserr.Invalid("the batch size is %d; give from %d to %d", to.size, sizes.Min, sizes.Max)
	}
	return editOf(from, to, func(b batching) error {
		_, err := s.Mappings.Update(m.UUID, b.setIn)
		return err
	}), cmp.Or(err, m.Validate(), m.CheckAgainst(source, 0))
}

// secondsIn returns n seconds, or an error that names the range that they are outside.
func secondsIn(allowed limits.Range[time.Duration], setting string, n int) (time.Duration, error) {
	least, most := int(allowed.Min.Seconds()), int(allowed.Max.Seconds())
	if n < least || n > most {
		return 0, awserr.Invalid("%s is %d seconds; give from %d to %d", setting, n, least, most)
	}
	return time.Duration(n) * time.Second, nil
}
