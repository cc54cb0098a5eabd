package runtime_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/runtime"
)

const (
	queueARN = "arn:aws:sqs:us-east-1:123456789012:"
	failing  = `{"errorMessage":"no","errorType":"errorString"}`
)

func fail() error { return errors.New("no") }

func (h *harness) invokeAsync(function, payload string) (requestID string) {
	h.t.Helper()
	requestID, err := h.InvokeAsync(h.t.Context(), runtime.Request{Function: function, Payload: []byte(payload)})
	h.ok(err)
	return requestID
}

// drain skips every wait until nothing is left to happen.
func (h *harness) drain() {
	for {
		next, err := h.clock.Idle(h.t.Context())
		if h.ok(err); next.IsZero() {
			return
		}
		h.skip(next)
	}
}

func TestAsyncFailureIsRetriedAfterOneAndTwoMinutesAndThenDelivered(t *testing.T) {
	bubble(t, runtime.Options{}, func(t *testing.T, h *harness) {
		h.put(runtime.Config{
			Name: "f", Code: runtime.Code{Func: fail}, DeadLetterTarget: queueARN + "dlq",
			Async: &runtime.AsyncConfig{OnSuccess: queueARN + "good", OnFailure: queueARN + "bad"},
		})
		began, id := time.Now(), h.invokeAsync("f", `{"a":1}`)
		time.Sleep(time.Hour)

		var attempts []string
		for _, e := range h.events(journal.InvocationStarted) {
			attempts = append(attempts, fmt.Sprint(e.Time.Sub(began), e.RequestID == id))
		}
		equal(t, "attempts", fmt.Sprint(attempts), "[0s true 1m0s true 3m0s true]")
		equal(t, "deliveries", fmt.Sprint(h.deliveries()), fmt.Sprint([]delivery{
			{queueARN + "dlq", `{"a":1}`, []runtime.Attribute{{"RequestID", "String", id}, {"ErrorCode", "Number", "200"}, {"ErrorMessage", "String", "no"}}},
			{queueARN + "bad", `{"version":"1.0","timestamp":"2000-01-01T00:03:00.000Z","requestContext":{"requestId":"` + id +
				`","functionArn":"` + functionARN + `f:$LATEST","condition":"RetriesExhausted","approximateInvokeCount":3},"requestPayload":{"a":1},` +
				`"responseContext":{"statusCode":200,"executedVersion":"$LATEST","functionError":"Unhandled"},"responsePayload":` + failing + `}`, nil},
		}))
	})
}

func TestAnErrorReachesItsDestinationsInCharactersThatSQSTakes(t *testing.T) {
	bubble(t, runtime.Options{}, func(t *testing.T, h *harness) {
		h.put(runtime.Config{
			Name: "f", Code: runtime.Code{Func: func() error { return errors.New("\x1b[31mno\x00\n\uFFFF") }},
			DeadLetterTarget: queueARN + "dlq", Async: &runtime.AsyncConfig{OnFailure: queueARN + "bad"},
		})
		h.invokeAsync("f", "")
		time.Sleep(time.Hour)

		equal(t, "ErrorMessage", h.deliveries()[0].attributes[2].Value, "\uFFFD[31mno\uFFFD\n\uFFFD")
		contains(t, h.deliveries()[1].body, `\u001b[31mno\u0000\n`+"\uFFFD")
	})
}

func TestAsyncEventThatCannotRunSaysWhy(t *testing.T) {
	bubble(t, runtime.Options{}, func(t *testing.T, h *harness) {
		rules := &runtime.AsyncConfig{MaxRetries: new(0), MaxEventAge: time.Minute, OnFailure: queueARN + "bad"}
		h.put(runtime.Config{Name: "off", Code: runtime.Code{Func: fail}, ReservedConcurrency: new(0), Async: rules})
		h.put(runtime.Config{Name: "busy", Code: runtime.Code{Func: func() { time.Sleep(90 * time.Second) }},
			Timeout: time.Hour / 4, ReservedConcurrency: new(1), Async: rules})
		began := time.Now()
		h.invokeAsync("off", "")
		h.invokeAsync("busy", "")
		h.invokeAsync("busy", "")
		time.Sleep(time.Hour)

		contains(t, h.deliveries()[0].body, `"condition":"ZeroReservedConcurrency","approximateInvokeCount":0},"requestPayload":{}}`)
		contains(t, h.deliveries()[1].body, `"condition":"EventAgeExceeded","approximateInvokeCount":0}`)
		var throttles []time.Duration
		for _, e := range h.events(journal.Throttled) {
			throttles = append(throttles, e.Time.Sub(began))
		}
		equal(t, "throttles", fmt.Sprint(throttles), "[0s 1s 3s 7s 15s 31s]")
		equal(t, "dropped after", h.events(journal.AsyncDropped)[1].Time.Sub(began), time.Minute)
	})
}

func TestDestinationThatCannotBeReachedIsRecorded(t *testing.T) {
	o := stopped()
	o.Deliver = func(context.Context, string, string, []runtime.Attribute) error { return errors.New("no such queue") }
	h := start(t, o)
	h.put(runtime.Config{Name: "f", Code: runtime.Code{Func: fail}, DeadLetterTarget: queueARN + "dlq",
		Async: &runtime.AsyncConfig{OnFailure: functionARN + "missing"}})
	h.invokeAsync("f", "")
	h.drain()
	var got []string
	for _, e := range h.events(journal.AsyncUndelivered) {
		got = append(got, e.Detail, e.Target)
	}
	equal(t, "undelivered", fmt.Sprint(got), "[DeadLetterConfig "+queueARN+"dlq DestinationConfig "+functionARN+"missing]")
}

func TestFunctionThatIsItsOwnDestinationIsStopped(t *testing.T) {
	h := start(t, stopped())
	h.put(runtime.Config{Name: "f", Code: runtime.Code{Func: func() {}},
		Async: &runtime.AsyncConfig{OnSuccess: functionARN + "f", OnFailure: functionARN + "f"}})
	h.invokeAsync("f", "")
	h.drain()
	equal(t, "invocations", len(h.events(journal.InvocationEnded)), 16)
	equal(t, "dropped for", h.events(journal.AsyncDropped)[0].Detail, string(runtime.RecursiveInvocation))
}

func TestAsyncEventKeepsItsAttemptsAndItsTimeAcrossARestart(t *testing.T) {
	store := newDocuments()
	bubble(t, runtime.Options{Store: store}, func(t *testing.T, h *harness) {
		h.register("f", fail)
		began, id := time.Now(), h.invokeAsync("f", `"event"`)
		time.Sleep(90 * time.Second)
		h.ok(h.Shutdown(t.Context()))

		h = start(t, runtime.Options{Store: store})
		h.Resume()
		time.Sleep(time.Minute)
		h.put(runtime.Config{Name: "f", Code: runtime.Code{Func: rawHandler{}}, Async: &runtime.AsyncConfig{OnSuccess: queueARN + "good"}})
		h.Resume()
		time.Sleep(time.Hour)
		synctest.Wait()
		equal(t, "invocations", len(h.events(journal.InvocationStarted)), 1)
		equal(t, "tried at", h.events(journal.InvocationStarted)[0].Time.Sub(began), 3*time.Minute)
		contains(t, h.deliveries()[0].body, id, `"condition":"Success","approximateInvokeCount":3`, `"responsePayload":"event"`)
		equal(t, "left in the store", len(store.kinds["async-event"]), 0)
	})
}

func TestStoredAsyncEventWaitsForItsFunctionToBeDeclared(t *testing.T) {
	o := stopped()
	o.Store = newDocuments()
	for _, function := range []string{"f", "other", "f"} {
		h := start(t, o)
		h.register(function, fail)
		if stored, _ := o.Store.Documents("async-event"); len(stored) == 0 {
			h.invokeAsync("f", "")
			h.clock.Advance(0)
			_, _ = h.clock.Idle(t.Context())
		} else {
			h.Resume()
			h.drain()
			equal(t, "retries beside "+function, len(h.events(journal.InvocationEnded)), map[string]int{"f": 2}[function])
		}
		h.ok(h.Shutdown(t.Context()))
	}
	stored, _ := o.Store.Documents("async-event")
	equal(t, "left in the store", len(stored), 0)
}

func TestAsyncBacklogWaitsForProcessesAndIsNotThrottled(t *testing.T) {
	o := stopped()
	o.MaxProcesses = 1
	h := start(t, o)
	c := role("f", "no-op")
	c.ReservedConcurrency, c.Timeout, c.Async = new(1), time.Minute, &runtime.AsyncConfig{OnSuccess: queueARN + "good"}
	h.put(c)
	for i := range 50 {
		h.invokeAsync("f", fmt.Sprint(i))
	}
	h.drain()
	seen := map[int]bool{}
	for _, d := range h.deliveries() {
		var record struct{ ResponsePayload int }
		h.ok(json.Unmarshal([]byte(d.body), &record))
		seen[record.ResponsePayload] = true
	}
	equal(t, "events that ran", len(seen), 50)
	equal(t, "throttles", len(h.events(journal.Throttled)), 0)
}

func TestAsyncInvokeIsRefusedAtOnceIfItCanNeverRun(t *testing.T) {
	h := start(t, stopped())
	h.register("f", fail)
	_, err := h.InvokeAsync(t.Context(), runtime.Request{Function: "g"})
	refused(t, err, awserr.ResourceNotFound, "Function not found: "+functionARN+"g:$LATEST")
	h.invokeAsync("f", strings.Repeat("1", 1<<20))
	_, err = h.InvokeAsync(t.Context(), runtime.Request{Function: "f", Payload: make([]byte, 1<<20+1)})
	refused(t, err, runtime.RequestTooLarge, "1048577 byte payload is too large for the Event invocation type")
}
