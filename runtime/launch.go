package runtime

import (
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

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/runtime/internal/sandbox"
)

// initLimit is the time that a runtime has to start in, apart from the timeout.
const initLimit = 10 * time.Second

// launcher starts handler processes, and says why one did not start.
type launcher struct {
	opts   *Options
	code   *codeStore // only for its paths
	clocks sandbox.ClockFolder
}

// initialize gives the call's environment a live sandbox, or returns the failure.
func (c *Call) initialize(run *journal.Invocation) (failure *sandbox.Result) {
	s, e := c.service, c.env
	run.InitDuration, e.warmUp = e.warmUp, 0
	if e.isLive() {
		return nil
	}
	if c.version.Code.Func != nil {
		e.sandbox = s.newFunc(e)
		return nil
	}
	r := c.launch(s.running, "init", initLimit)
	run.InitDuration = r.Duration
	if errors.Is(r.Cause, sandbox.ErrTimeout) {
		// AWS starts a slow runtime once more, and counts that against the function's timeout.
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
			set(&s.overrunning, e.accessKey, journal.Actor{Function: e.call.name, Ended: e.call.in.RequestID})
			event := e.call.event(journal.InvocationOverran)
			event.Messages = slices.Clone(event.Messages)
			return func(overrun time.Duration) {
				defer s.abandoned.Done()
				s.mu.Lock()
				delete(s.overrunning, e.accessKey)
				s.mu.Unlock()
				event.Duration = overrun
				if s.running.Err() == nil {
					s.record(event)
				}
			}
		},
	}
}

// launch starts a process in the call's environment, and waits up to limit for it
// to ask for an event. The result has an Outcome only if that fails.
func (c *Call) launch(ctx context.Context, phase string, limit time.Duration) (r sandbox.Result) {
	e := c.env
	e.stop()
	if p, err := c.service.launcher.startProcess(e); err != nil {
		r = sandbox.Fail(journal.InitFailed, sandbox.InvalidEntrypoint, c.in.RequestID, err)
	} else {
		e.sandbox = p
		r = p.Init(ctx, &sandbox.Invocation{RequestID: c.in.RequestID, Timeout: limit, Delayed: c.in.Delayed})
	}
	if r.Outcome == journal.InitFailed {
		e.log.initReport(phase, r)
	}
	return r
}

func (l *launcher) startProcess(e *environment) (*sandbox.Process, error) {
	v := e.version
	root := l.taskRoot(v)
	args, err := command(&v.Config, root)
	if err != nil {
		return nil, err
	}
	env, err := l.processEnvironment(v, e)
	if err != nil {
		return nil, err
	}
	e.starting.Lock()
	defer e.starting.Unlock()
	e.process, err = sandbox.Start(sandbox.Command{
		Args: args, Dir: root, Env: env,
		Clock: l.opts.Clock, ClockFolder: &l.clocks, Cores: &v.warm.cores, FollowsClock: v.FollowsClock(), Print: e.log.print,
	})
	return e.process, err
}

// taskRoot returns the directory that stands for /var/task.
func (l *launcher) taskRoot(v *version) string {
	switch code := v.Code; {
	case code.Dir != "":
		return code.Dir
	case code.Executable != "":
		return filepath.Dir(code.Executable)
	case code.SHA256 != "":
		return l.code.path(code.SHA256)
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
	} else if shared := filepath.Join(c.Code.Opt, "bootstrap"); c.Code.Opt != "" && !exists(program) && exists(shared) {
		program = shared
	}
	if _, err := os.Stat(program); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("Couldn't find valid bootstrap(s): [%s]", program) //nolint:staticcheck // AWS's words
	}
	return []string{program}, nil
}

// checkRuntime says whether sluice can run a task root for a function's runtime.
func checkRuntime(c *Config) error {
	if languageOf(c.Runtime) == nil && c.Runtime != "go1.x" && !strings.HasPrefix(c.Runtime, "provided") {
		return awserr.Invalid("function %s has the runtime %s; sluice runs provided.*, go1.x, python3.* and nodejs*", c.Name, c.Runtime)
	}
	return nil
}

// processEnvironment returns the whole environment of a handler's process.
func (l *launcher) processEnvironment(v *version, e *environment) ([]string, error) {
	inherited := []string{"PATH", "TMPDIR"}
	if language := languageOf(v.Runtime); language != nil {
		inherited = append(inherited, language.inherits...)
	}
	variables := map[string]string{"LAMBDA_TASK_ROOT": l.taskRoot(v)}
	inherit(variables, inherited)
	err := l.addHandlerVariables(variables, v, e)
	return assignments(variables), err
}

// addHandlerVariables adds what a handler needs, whoever starts its process.
func (l *launcher) addHandlerVariables(variables map[string]string, v *version, e *environment) error {
	maps.Copy(variables, l.lambdaVariables(v, e))
	useLayers(variables, &v.Config)
	ownCredentials := slices.Contains(v.PassEnv, "AWS_ACCESS_KEY_ID") || slices.Contains(v.PassEnv, "AWS_PROFILE")
	if ownCredentials { // ours would override or spoil them
		for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"} {
			delete(variables, name)
		}
		inherit(variables, []string{"HOME"})
	}
	inherit(variables, v.PassEnv)
	maps.Copy(variables, v.Code.Environment)
	if l.opts.Proxy == nil {
		return nil
	}
	// Credentials alone may be meant for a host of the user's own, so reaching AWS takes a second step.
	return l.opts.Proxy(variables, e.accessKey, ownCredentials && variables["AWS_ENDPOINT_URL"] == "")
}

// lambdaVariables returns what Lambda and the function's settings put in a
// handler's environment. It holds nothing from sluice's own.
func (l *launcher) lambdaVariables(v *version, e *environment) map[string]string {
	variables := map[string]string{
		"AWS_LAMBDA_FUNCTION_NAME":        v.Name,
		"AWS_LAMBDA_FUNCTION_VERSION":     v.Version,
		"AWS_LAMBDA_FUNCTION_MEMORY_SIZE": strconv.Itoa(v.MemorySize),
		"AWS_LAMBDA_LOG_GROUP_NAME":       v.Hosting.Logging.LogGroup,
		"AWS_LAMBDA_LOG_STREAM_NAME":      e.log.name,
		"AWS_LAMBDA_INITIALIZATION_TYPE":  "on-demand",
		"AWS_REGION":                      l.opts.Region,
		"AWS_DEFAULT_REGION":              l.opts.Region,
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
	if l.opts.Endpoint != "" {
		variables["AWS_ENDPOINT_URL"] = l.opts.Endpoint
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

func inherit(variables map[string]string, names []string) {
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
