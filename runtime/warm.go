package runtime

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/sandbox"
	"github.com/sluice/sluice/journal"
)

// Warm starts a process for a function, unless it has one or needs none, and
// keeps it for the first invocation. If the process never asks for an event,
// the error says why in one sentence.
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
	r := c.launch(ctx, "init", initLimit)
	printed, _ := e.log.end()
	switch r.Outcome {
	case "":
		e.warmUp = r.Duration
		return nil
	case journal.Interrupted:
		return context.Cause(ctx)
	}
	return &InitError{Function: c.name, Reason: whyNoStart(failureOf(r.Payload)), Log: printed}
}

// InitError says that a function's process never asked for an event.
type InitError struct {
	Function string
	Reason   string
	Log      string // the end of what it printed
}

func (e *InitError) Error() string { return "function " + e.Function + " " + e.Reason }

func whyNoStart(f sandbox.Failure) string {
	const hint = "; a Go handler's main must call lambda.Start"
	_, message, ours := strings.Cut(f.Message, " Error: ")
	switch {
	case ours && f.Type == sandbox.TimedOut:
		return fmt.Sprintf("did not ask for an event within %v of starting%s", initLimit, hint)
	case ours && f.Type == sandbox.ExitError:
		_, status, _ := strings.Cut(message, "with error: ")
		return fmt.Sprintf("ended (%s) before it asked for an event%s", cmp.Or(status, "exit status 0"), hint)
	case ours && f.Type == sandbox.InvalidEntrypoint:
		return "cannot start: " + message
	}
	return "cannot start: " + f.Type + ": " + f.Message
}
