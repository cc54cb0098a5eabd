package diagnose

import (
	"fmt"
	"time"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/queue"
)

// MappingSettings is a mapping, with the settings of its queue and its function.
type MappingSettings struct {
	eventsource.Mapping
	QueueSettings       queue.Settings
	Timeout             time.Duration
	ReservedConcurrency *int
}

// Name names the mapping by its queue and its function.
func (m MappingSettings) Name() string { return arn.Name(m.Queue) + " → " + m.FunctionName }

// MappingSettings returns each mapping whose queue and function both exist.
func (s Settings) MappingSettings() (all []MappingSettings) {
	c := catalogOf(s)
	for _, m := range s.Mappings {
		if q, f := c.queues[m.Queue], c.functions[m.FunctionName]; q != nil && f != nil {
			all = append(all, MappingSettings{m, q.Settings, f.Timeout, f.ReservedConcurrency})
		}
	}
	return all
}

// InspectedMappings is MappingSettings for what was read from a remote queue, which is
// the first of Queues. It returns an error if the queue has no usable mapping.
func (s Settings) InspectedMappings() ([]MappingSettings, error) {
	all := s.MappingSettings()
	switch {
	case len(all) > 0:
		return all, nil
	case len(s.Mappings) > 0:
		return nil, fmt.Errorf("%s is mapped to the function %s, which does not exist; give its settings as flags", s.Queues[0].URL, s.Mappings[0].FunctionName)
	}
	return nil, fmt.Errorf("no mapping of %s can be seen, so it has no function's settings; if it is a dead-letter queue, "+
		"give the URL of its source, and if the function is in another account, use that account's credentials", s.Queues[0].URL)
}
