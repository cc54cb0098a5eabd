package runtime_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/runtime"
)

func TestFunctionIsFoundByEachFormOfItsName(t *testing.T) {
	h := start(t, runtime.Options{})
	h.put(runtime.Config{Name: "f", Aliases: []string{"live"}})
	for name, want := range map[string]string{
		"f": "f", "f:$LATEST": "f:$LATEST", "123456789012:function:f": "f", functionARN + "f:live": "f:live",
	} {
		f, err := h.Get(name)
		h.ok(err)
		equal(t, name, f.ARN, functionARN+want)
		equal(t, "defaults", fmt.Sprint(f.Timeout, f.MemorySize), "3s 128")
	}
	for _, name := range []string{"", "g", "f:1", "f:live:live", "999999999999:function:f", strings.Replace(functionARN, "east", "west", 1) + "f"} {
		_, err := h.Get(name)
		refused(t, err, awserr.ResourceNotFound, "Function not found: arn:")
	}
}

func TestBadSettingIsRefusedAndChangesNothing(t *testing.T) {
	h := start(t, runtime.Options{})
	h.put(runtime.Config{Name: "f", Timeout: runtime.MaxTimeout})
	for want, c := range map[string]runtime.Config{
		"at 'timeout'":                  {Timeout: runtime.MaxTimeout + time.Second},
		"Value '-1' at 'timeout'":       {Timeout: -time.Second},
		"whole number of seconds":       {Timeout: 1500 * time.Millisecond},
		"at 'memorySize'":               {MemorySize: 127},
		"in this request: AWS_REGION":   {Environment: map[string]string{"AWS_REGION": "x"}},
		"Value 'A=B'":                   {Environment: map[string]string{"A=B": "x"}},
		"NUL":                           {Environment: map[string]string{"AB": "\x00"}},
		"minimum value of [100]":        {ReservedConcurrency: new(901)},
		"FIFO":                          {DeadLetterTarget: queueARN + "dlq.fifo"},
		"an ARN of sqs or sns":          {Async: &runtime.AsyncConfig{OnFailure: "arn:aws:s3:::bucket"}},
		"at 'maximumRetryAttempts'":     {Async: &runtime.AsyncConfig{MaxRetries: new(3)}},
		"at 'maximumEventAgeInSeconds'": {Async: &runtime.AsyncConfig{MaxEventAge: 59 * time.Second}},
		"applicationLogLevel":           {Hosting: runtime.Hosting{Logging: runtime.Logging{ApplicationLogLevel: "info"}}},
		"Value '12' at 'name'":          {Aliases: []string{"12"}},
		"inline code is for":            {Code: runtime.Code{Inline: "main"}},
		"sluice runs provided":          {Runtime: "java21", Code: runtime.Code{Zip: []byte("PK")}},
	} {
		c.Name = "f"
		contains(t, fmt.Sprint(h.Put(c)), want)
	}
	refused(t, h.Put(runtime.Config{Name: "a b"}), awserr.Validation, "functionName")
	equal(t, "timeout", h.List()[0].Timeout, runtime.MaxTimeout)
}

func TestEnvironmentMayBe4096BytesOfJSON(t *testing.T) {
	size := func(n int) error {
		return runtime.Config{Name: "f", Environment: map[string]string{"AB": strings.Repeat("&", n-len(`{"AB":""}`))}}.Validate()
	}
	equal(t, "at the limit", size(4096), nil)
	refused(t, size(4097), awserr.InvalidParameterValue, "Measured size: 4097 bytes")
}

func TestSharedSettingIsNoNewRevisionEvenIfItIsSetAgain(t *testing.T) {
	h := start(t, runtime.Options{})
	h.register("f", func() {})
	before := h.List()[0].RevisionID
	for range 2 {
		h.ok(h.UpdateShared("f", func(c *runtime.Config) { c.ReservedConcurrency = new(7) }))
	}
	refused(t, h.UpdateShared("f", func(c *runtime.Config) { c.ReservedConcurrency = new(901) }), awserr.InvalidParameterValue)
	equal(t, "revision", h.List()[0].RevisionID, before)
	equal(t, "reserved and unreserved", fmt.Sprint(*h.List()[0].ReservedConcurrency, h.Unreserved()), "7 993")
}

func TestCallerCannotChangeAFunctionThroughItsOwnCopy(t *testing.T) {
	h := start(t, runtime.Options{})
	c := runtime.Config{Name: "f", Environment: map[string]string{"AB": "kept"}, ReservedConcurrency: new(1)}
	h.put(c)
	c.Environment["AB"], *h.List()[0].ReservedConcurrency = "changed", 2
	f := h.List()[0]
	equal(t, "settings", fmt.Sprint(f.Environment, *f.ReservedConcurrency), "map[AB:kept] 1")
}

func TestPublishedVersionKeepsItsCodeAndSharesConcurrency(t *testing.T) {
	h := start(t, runtime.Options{})
	says := func(text string) func() (string, error) { return func() (string, error) { return text, nil } }
	h.register("f", says("old"))
	for range 2 { // nothing has changed by the second time
		v, err := h.Publish("f", "", "")
		h.ok(err)
		equal(t, "published", v.ARN, functionARN+"f:1")
	}
	_, err := h.CreateAlias("f", runtime.Alias{Name: "live", Version: "1"})
	h.ok(err)
	h.register("f", says("new"))
	for name, want := range map[string]string{"f": `$LATEST"new"`, "f:1": `1"old"`, "f:live": `1"old"`} {
		r := h.invoke(name, "")
		equal(t, name, r.Version+string(r.Payload), want)
	}
	h.ok(h.UpdateShared("f", func(c *runtime.Config) { c.ReservedConcurrency = new(0) }))
	_, err = h.Start(runtime.Request{Function: "f:live"})
	refused(t, err, awserr.TooManyRequests)

	refused(t, h.Update("f:1", func(*runtime.Config) {}), awserr.InvalidParameterValue, "$LATEST")
	refused(t, h.Delete("f:1"), awserr.ResourceConflict, "[live]")
	h.ok(h.DeleteAlias("f", "live"))
	h.ok(h.Delete("f:1"))
	v, err := h.Publish("f", "", "")
	h.ok(err)
	equal(t, "the next number", v.Version, "2")
}
