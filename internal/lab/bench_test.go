package lab_test

import (
	"testing"
	"time"

	"github.com/sluice/sluice/internal/lab"
)

// BenchmarkSweep runs 100 cells of 10,000 messages.
func BenchmarkSweep(b *testing.B) {
	for _, c := range []struct {
		name  string
		burst int
	}{
		{"steady", 1}, // most batches have one message, which costs the most
		{"backlog", 10_000},
	} {
		b.Run(c.name, func(b *testing.B) {
			e := lab.Experiment{
				Workload: lab.Workload{
					Messages: 10_000, Rate: 10, Burst: c.burst, FailureRate: 0.01, Seed: 1,
					Duration: must(lab.Percentiles([]lab.Percentile{{50, 2 * time.Second}, {99, 20 * time.Second}})),
					Latency:  20 * time.Millisecond, ColdStart: 300 * time.Millisecond,
				},
				Sweep: lab.Sweep{
					lab.Visibility: {10, 15, 20, 30, 45, 60, 90, 120, 180, 300},
					lab.Timeout:    {10, 15, 20, 30, 45, 60, 90, 120, 180, 300},
					lab.MaxReceive: {3},
				},
			}
			deliveries := 0
			for b.Loop() {
				for _, cell := range must(lab.Run(b.Context(), e)).Cells {
					deliveries += cell.Deliveries
				}
			}
			b.ReportMetric(float64(deliveries)/float64(b.N), "deliveries/op")
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
