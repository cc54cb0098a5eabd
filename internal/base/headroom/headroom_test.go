package headroom_test

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/base/headroom"
)

func TestTheLimitFollowsTheLiveHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	awaitLimit := func(least, most int64) {
		t.Helper()
		for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); runtime.GC() {
			if limit := debug.SetMemoryLimit(-1) >> 20; limit >= least && limit <= most {
				return
			}
		}
		t.Fatalf("the limit is %d MiB, want from %d to %d", debug.SetMemoryLimit(-1)>>20, least, most)
	}
	headroom.Limit()
	live := make([]byte, 300<<20) // never touched, so it takes no real memory
	awaitLimit(380, 440)
	runtime.KeepAlive(live)
	awaitLimit(208, 208)
}
