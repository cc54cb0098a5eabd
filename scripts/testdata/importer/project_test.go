package main

import (
	"testing"

	"github.com/sluice/sluice/sluicetest"
)

// These tests use a template and a function that are outside their module.

func TestTheTemplateAllowsFiveDeliveries(t *testing.T) {
	sluicetest.Run(t, func(_ *testing.T, s *sluicetest.Server) {
		s.Load("../template.yaml")
		s.Handle("Worker", func() { panic("out of stock") })
		id := s.Queue("Orders").Send("a kettle")
		s.Drain()
		s.WantDeliveries(id, 5)
	})
}

func TestTheWorkerTakesAKettle(t *testing.T) {
	sluicetest.Options{RealTime: true}.Run(t, func(_ *testing.T, s *sluicetest.Server) {
		s.Load("../template.yaml")
		s.Handle("Worker", sluicetest.Process{})
		id := s.Queue("Orders").Send("a kettle")
		s.Drain()
		s.WantFate(id, sluicetest.Succeeded)
	})
}
