// Package headroom bounds the garbage that a process keeps beside a large heap.
//
// Go lets a heap double between collections. That costs little while it is small, but
// a backlog of 200 MB would take 400 MB. A fixed memory limit is no answer, since
// the collector never rests once the live heap is above it.
package headroom

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// floor is the memory below which Go's own rule holds.
const floor = 208 << 20

// Limit keeps the process's memory limit above its live heap, from now on. It
// does nothing if the user has set GOGC or GOMEMLIMIT. Only a main package should call it.
func Limit() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(floor)
		afterNextCollection()
	}
}

func afterNextCollection() {
	runtime.AddCleanup(new(*byte), func(struct{}) {
		debug.SetMemoryLimit(limitFor(inUse()))
		afterNextCollection()
	}, struct{}{})
}

// limitFor leaves at least a fifth as much again, so the time spent collecting stays in
// proportion to the work. Far above the floor, it comes close to Go's own rule again.
func limitFor(inUse int64) int64 { return max(floor, inUse+max(inUse/5, inUse-floor)) }

// inUse returns the memory that counts against the limit and that no collection would free.
func inUse() (bytes int64) {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/unused:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"},
		{Name: "/memory/classes/metadata/other:bytes"}, {Name: "/memory/classes/metadata/mspan/inuse:bytes"}, {Name: "/memory/classes/other:bytes"},
	}
	metrics.Read(samples)
	for _, s := range samples {
		bytes += int64(s.Value.Uint64())
	}
	return bytes
}
