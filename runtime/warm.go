package runtime

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/sandbox"
	"github.com/sluice/sluice/journal"
)

// Warm starts a process for a function, unless it has one or needs none, and
// keeps it for the first invocation. If the process does not ask for an event
// in the time that an invocation would allow it, the error is an [InitError].
func (s *Service) Warm(ctx context.Context, function string) error {
	c := &Call{service: s, reference: s.parse(function), in: sandbox.Invocation{RequestID: "warm-up"}}
	s.mu.Lock()
	t, err := s.runnable(c.reference)
	needed := err == nil && t.version.needsProcess()
	if needed {
		s.enter(c, t.version)
	}
	s.mu.Unlock()
	if !needed {
		return err
	}
	defer c.leave()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.running, cancel)()
	if !c.awaitTurn(ctx) {
		return context.Cause(ctx)
	}
	e := c.env
	if e.isLive() {
		return nil
	}
	e.log.begin("", false)
	limit := max(initLimit, c.in.Timeout) // the longer of an invocation's two attempts
	r := c.launch(ctx, "init", limit)
	printed, _ := e.log.end()
	switch r.Outcome {
	case "":
		e.warmUp = r.Duration
		return nil
	case journal.Interrupted:
		return context.Cause(ctx)
	}
	return &InitError{Function: c.name, Reason: whyNoStart(c.version, failureOf(r.Payload), limit), Log: printed}
}

// InitError says that a function's process never asked for an event.
type InitError struct {
	Function string
	Reason   string
	Log      string // the end of what it printed
}

func (e *InitError) Error() string { return "function " + e.Function + " " + e.Reason }

func whyNoStart(v *version, f sandbox.Failure, limit time.Duration) string {
	hint := "; a Go handler's main must call lambda.Start"
	if languageOf(v.Runtime) != nil {
		hint = ""
	}
	_, message, ours := strings.Cut(f.Message, " Error: ")
	_, status, failed := strings.Cut(message, "with error: ")
	switch {
	case ours && f.Type == sandbox.TimedOut:
		return fmt.Sprintf("did not ask for an event within %v of starting%s", limit, hint)
	case ours && f.Type == sandbox.ExitError && failed: // its log says why
		return fmt.Sprintf("ended (%s) before it asked for an event", status)
	case ours && f.Type == sandbox.ExitError:
		return "ended (exit status 0) before it asked for an event" + hint
	case ours && f.Type == sandbox.InvalidEntrypoint:
		return "cannot start: " + message
	}
	return "cannot start: " + f.Type + ": " + f.Message
}
