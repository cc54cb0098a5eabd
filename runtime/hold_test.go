package runtime_test

import (
	"testing"
	"time"

	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/runtime"
)

func TestAHeldEventWaitsForItsHolderOnEachAttempt(t *testing.T) {
	bubble(t, runtime.Options{}, func(t *testing.T, h *harness) {
		h.put(runtime.Config{Name: "f", Code: runtime.Code{Func: func() {}}})
		held := make(chan runtime.HeldEvent, 1)
		h.HoldAsync(func(e runtime.HeldEvent) { held <- e })
		id := h.invokeAsync("f", `{}`)
		time.Sleep(time.Hour)
		equal(t, "invocations while it is held", len(h.events(journal.InvocationStarted)), 0)

		(<-held).Attempt(func(call *runtime.Call) runtime.Result {
			result := call.Wait()
			result.Failed = true
			return result
		})
		failed := time.Now()
		retry := <-held
		equal(t, "the wait for the retry", time.Since(failed), time.Minute)
		equal(t, "its request id", retry.RequestID, id)

		retry.Attempt((*runtime.Call).Wait)
		time.Sleep(time.Hour)
		equal(t, "invocations", len(h.events(journal.InvocationStarted)), 2)
		equal(t, "events held after a success", len(held), 0)
	})
}
