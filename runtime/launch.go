package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/sandbox"
	"github.com/sluice/sluice/journal"
)

// initLimit is the time that a runtime has to start in, apart from the timeout.
const initLimit = 10 * time.Second

// initialize sees to it that the call's environment has a live sandbox, or
// returns why it has not.
func (c *Call) initialize(run *journal.Invocation) (failure *sandbox.Result) {
	s, e := c.service, c.env
	if run.InitDuration, e.warmUp = e.warmUp, 0; e.isLive() {
		return nil
	}
	if c.version.Code.Func != nil {
		e.sandbox = s.newFunc(e)
		return nil
	}
	r := c.launch(s.running, "init", initLimit)
	run.InitDuration = r.Duration
	if r.Outcome != "" && failureOf(r.Payload).Type == sandbox.TimedOut {
		// AWS starts a slow runtime once more, on the function's own time.
		r = c.launch(s.running, "invoke", c.in.Timeout)
		c.in.Spent = r.Duration
	}
	if r.Outcome == "" {
		return nil
	}
	r.Duration = 0
	return &r
}

func (s *Service) newFunc(e *environment) *sandbox.Func {
	return &sandbox.Func{
		Clock:   s.opts.Clock,
		Handler: e.version.Code.Func,
		Print:   e.log.print,
		Abandoned: func() func(time.Duration) {
			s.mu.Lock()
			defer s.mu.Unlock()
			e.call.abandoned = true
			s.abandoned.Add(1)
			event := e.call.event(journal.InvocationOverran)
			event.Messages = slices.Clone(event.Messages)
			return func(overrun time.Duration) {
				defer s.abandoned.Done()
				if event.Duration = overrun; s.running.Err() == nil {
					s.record(event)
				}
			}
		},
	}
}

// launch starts a process in the call's environment, and waits so long for it
// to ask for an event. The result has an Outcome only if that fails.
func (c *Call) launch(ctx context.Context, phase string, limit time.Duration) (r sandbox.Result) {
	e := c.env
	e.stop()
	if p, err := c.service.startProcess(e); err != nil {
		r = sandbox.Fail(journal.InitFailed, sandbox.InvalidEntrypoint, c.in.RequestID, err.Error())
	} else {
		e.sandbox = p
		r = p.Init(ctx, &sandbox.Invocation{RequestID: c.in.RequestID, Timeout: limit})
	}
	if r.Outcome == journal.InitFailed {
		e.log.initReport(phase, r)
	}
	return r
}

func (s *Service) startProcess(e *environment) (*sandbox.Process, error) {
	v := e.version
	root := s.taskRoot(v)
	args, err := command(&v.Config, root)
	if err != nil {
		return nil, err
	}
	return sandbox.Start(sandbox.Command{
		Args: args, Dir: root, Env: s.processEnvironment(v, e),
		Clock: s.opts.Clock, Reaper: &s.reaper, Print: e.log.print,
	})
}

// taskRoot returns the directory that stands for /var/task.
func (s *Service) taskRoot(v *version) string {
	switch code := v.Code; {
	case code.Dir != "":
		return code.Dir
	case code.Executable != "":
		return filepath.Dir(code.Executable)
	case code.SHA256 != "":
		return s.code.path(code.SHA256)
	}
	return ""
}

// command returns the program and arguments that are a function's runtime.
func command(c *Config, root string) ([]string, error) {
	if c.Code.Executable != "" {
		return []string{c.Code.Executable}, nil
	}
	if err := checkRuntime(c); err != nil {
		return nil, err
	}
	if language := languageOf(c.Runtime); language != nil {
		interpreter, err := exec.LookPath(language.interpreter)
		if err != nil {
			return nil, fmt.Errorf("the runtime %s needs %s, which is not on sluice's PATH; install it", c.Runtime, language.interpreter)
		}
		return append([]string{interpreter}, language.args...), nil
	}
	program := filepath.Join(root, "bootstrap")
	if c.Runtime == "go1.x" {
		program = filepath.Join(root, c.Handler)
	}
	if _, err := os.Stat(program); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("Couldn't find valid bootstrap(s): [%s]", program) //nolint:staticcheck // AWS's words
	}
	return []string{program}, nil
}

// checkRuntime says whether sluice can run a task root for a function's runtime.
func checkRuntime(c *Config) error {
	if languageOf(c.Runtime) == nil && c.Runtime != "go1.x" && !strings.HasPrefix(c.Runtime, "provided") {
		return invalid("function %s has the runtime %s; sluice runs provided.*, go1.x, python3.* and nodejs*", c.Name, c.Runtime)
	}
	return nil
}

// processEnvironment returns the whole environment of a handler's process.
func (s *Service) processEnvironment(v *version, e *environment) []string {
	inherited := []string{"PATH", "TMPDIR"}
	if language := languageOf(v.Runtime); language != nil {
		inherited = append(inherited, language.inherits...)
	}
	variables := map[string]string{"LAMBDA_TASK_ROOT": s.taskRoot(v)}
	passOn(variables, inherited)
	maps.Copy(variables, s.lambdaVariables(v, e))
	if slices.ContainsFunc(v.PassEnv, func(name string) bool { return name == "AWS_ACCESS_KEY_ID" || name == "AWS_PROFILE" }) {
		// The user's own credentials are wanted, and ours would override or spoil them.
		for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"} {
			delete(variables, name)
		}
		passOn(variables, []string{"HOME"})
	}
	passOn(variables, v.PassEnv)
	return assignments(variables)
}

// lambdaVariables returns what Lambda and the function's settings put in a
// handler's environment. It holds nothing from sluice's own.
func (s *Service) lambdaVariables(v *version, e *environment) map[string]string {
	variables := map[string]string{
		"AWS_LAMBDA_FUNCTION_NAME":        v.Name,
		"AWS_LAMBDA_FUNCTION_VERSION":     v.Version,
		"AWS_LAMBDA_FUNCTION_MEMORY_SIZE": strconv.Itoa(v.MemorySize),
		"AWS_LAMBDA_LOG_GROUP_NAME":       v.Hosting.Logging.LogGroup,
		"AWS_LAMBDA_LOG_STREAM_NAME":      e.log.name,
		"AWS_LAMBDA_INITIALIZATION_TYPE":  "on-demand",
		"AWS_REGION":                      s.opts.Region,
		"AWS_DEFAULT_REGION":              s.opts.Region,
		"AWS_ACCESS_KEY_ID":               e.accessKey,
		"AWS_SECRET_ACCESS_KEY":           "sluice",
		"AWS_SESSION_TOKEN":               "sluice",
		"_HANDLER":                        v.Handler,
		"LAMBDA_RUNTIME_DIR":              "/var/runtime",
		"TZ":                              ":UTC",
		"LANG":                            "en_US.UTF-8",
		// An SDK finds the user's home without being told, and the credentials in it.
		"AWS_CONFIG_FILE":             os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_EC2_METADATA_DISABLED":   "true",
	}
	if s.opts.Endpoint != "" {
		variables["AWS_ENDPOINT_URL"] = s.opts.Endpoint
	}
	if !strings.HasPrefix(v.Runtime, "provided") {
		variables["AWS_EXECUTION_ENV"] = "AWS_Lambda_" + v.Runtime
	}
	if logging := v.Hosting.Logging; logging.LogFormat == "JSON" {
		variables["AWS_LAMBDA_LOG_FORMAT"], variables["AWS_LAMBDA_LOG_LEVEL"] = logging.LogFormat, logging.ApplicationLogLevel
	}
	maps.Copy(variables, v.Environment)
	return variables
}

func passOn(variables map[string]string, names []string) {
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			variables[name] = value
		}
	}
}

func assignments(variables map[string]string) (list []string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		list = append(list, name+"="+variables[name])
	}
	return list
}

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
