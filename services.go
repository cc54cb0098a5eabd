package sluice

import (
	"path/filepath"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/httpapi/awsapi/forward"
	"github.com/sluice/sluice/internal/services"
	"github.com/sluice/sluice/internal/services/dynamodb"
	"github.com/sluice/sluice/internal/services/eventbridge"
	"github.com/sluice/sluice/internal/services/logs"
	"github.com/sluice/sluice/internal/services/metrics"
	"github.com/sluice/sluice/internal/services/notify"
	"github.com/sluice/sluice/internal/services/parameters"
	"github.com/sluice/sluice/internal/services/s3"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/topic"
)

// buildServices builds the services, each on those before it.
func (s *Server) buildServices() (err error) {
	o := s.options
	if s.emulators, err = newEmulators(o); err != nil {
		return err
	}
	if s.gateway, err = s.newGateway(); err != nil {
		return err
	}
	if s.clock, err = s.restoreClock(); err != nil {
		return err
	}
	if s.journal, err = journal.New(o.Store, journal.DefaultLimit); err != nil {
		return err
	}
	s.doctor = diagnose.Follow(s.journal)
	if s.queues, err = queue.New(queue.Options{
		Clock: s.clock, Journal: s.journal, Store: o.Store,
		Region: o.Region, Account: o.Account, Strict: o.Strict, Faults: o.Faults, Logger: o.Logger,
	}); err != nil {
		return err
	}
	if s.topics, err = topic.New(topic.Options{
		Clock: s.clock, Journal: s.journal, Queues: s.queues, Store: o.Store, Logger: o.Logger,
		Region: o.Region, Account: o.Account, Endpoint: s.URL(),
	}); err != nil {
		return err
	}
	s.logs = logs.New(s.clock, logs.DefaultLimit)
	if s.functions, err = runtime.New(runtime.Options{
		Clock: s.clock, Journal: s.journal, Store: o.Store, Region: o.Region, Account: o.Account,
		Endpoint: s.URL(), Dir: o.CodeDir, MaxProcesses: o.MaxProcesses, Faults: o.Faults,
		Proxy: s.gateway.Configure, Log: s.log, Deliver: s.deliver,
	}); err != nil {
		return err
	}
	if s.mappings, err = eventsource.New(eventsource.Options{
		Clock: s.clock, Journal: s.journal, Store: o.Store, Queues: s.queues, Invoker: invoker{s.functions},
	}); err != nil {
		return err
	}
	if err := s.buildDataServices(); err != nil {
		return err
	}
	s.metrics = metrics.New(metrics.Options{Clock: s.clock, Journal: s.journal, Queues: s.queues, Mappings: s.mappings})
	return nil
}

// buildDataServices builds the services that hold a handler's data. Buckets and rules
// send to queues, topics and functions, so those are built first.
func (s *Server) buildDataServices() (err error) {
	o := s.options
	notifier := &notify.Notifier{
		Sender: delivery.Sender{Clock: s.clock, Queues: s.queues, Journal: s.journal, Logger: o.Logger},
		Topics: s.topics, Functions: s.functions,
	}
	if s.tables, err = dynamodb.New(dynamodb.Options{Clock: s.clock, Store: o.Store, Region: o.Region, Account: o.Account}); err != nil {
		return err
	}
	if s.parameters, err = parameters.New(parameters.Options{Clock: s.clock, Store: o.Store, Region: o.Region, Account: o.Account}); err != nil {
		return err
	}
	if s.buses, err = eventbridge.New(eventbridge.Options{
		Clock: s.clock, Store: o.Store, Notifier: notifier, Region: o.Region, Account: o.Account,
	}); err != nil {
		return err
	}
	buckets := s3.Options{Clock: s.clock, Notifier: notifier, Events: s.buses, Region: o.Region, Account: o.Account}
	if onDisk, ok := o.Store.(interface{ Dir() string }); ok {
		buckets.Store, buckets.Dir = o.Store, filepath.Join(onDisk.Dir(), "objects")
	}
	if s.buckets, err = s3.New(buckets); err != nil {
		return err
	}
	s.serviceHolder = services.Hold(services.Set{
		Tables: s.tables, Buckets: s.buckets, Parameters: s.parameters, Buses: s.buses,
		Forwarded: func(service string) bool { return forward.Routes(o.Forward).Target(service) != "" },
		Declared:  s.declares, SetOrigin: s.setOrigin,
	})
	return nil
}
