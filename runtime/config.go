package runtime

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/runtime/internal/sandbox"
)

// AWS's limits for a function.
const (
	MaxTimeout = limits.MaxFunctionTimeout // 30 minutes

	maxEnvironment = 4096 // bytes, as JSON
	maxTags        = 50
)

// Config is a function's settings. Zero values take AWS's defaults. Its JSON is
// a stored format.
type Config struct {
	Name        string
	Description string
	Code        Code
	// Runtime is provided.*, go1.x, python3.* or nodejs*. The default is provided.al2023.
	Runtime string
	// Handler is module.function for Python and Node.js, and the executable for go1.x.
	Handler    string
	Timeout    time.Duration // whole seconds
	MemorySize int           // in MB; told to the handler, not enforced
	// Environment is given to a handler's process. An in-process handler has
	// the environment of the program that it is part of.
	Environment map[string]string
	// PassEnv names variables to pass on from sluice's own environment. They may
	// be AWS credentials: their values are never stored or shown.
	PassEnv []string
	// HiddenEnv names the variables of Environment whose values Lambda's API does not show.
	HiddenEnv []string `json:",omitempty"`
	// DeadLetterTarget is the ARN of the queue or topic that gets asynchronous
	// events which fail for good. It plays no part for a mapping.
	DeadLetterTarget string
	Role             string // stored only
	Hosting          Hosting

	// The rest belong to the function as a whole, not to one version: see
	// [Service.UpdateShared].

	ReservedConcurrency *int
	Tags                map[string]string
	// AllowRecursion lets the function run on in a loop that AWS would stop.
	AllowRecursion bool
	// Async governs asynchronous invocations of $LATEST and of Aliases.
	Async *AsyncConfig
	// Aliases are names for $LATEST, so that they follow a reload.
	Aliases []string
}

// Code says where a function's handler is. At most one of Func, Executable, Dir,
// Zip and Inline is needed. With none, and no Debug, the function cannot run.
type Code struct {
	// Func is a handler to run in this process: anything that lambda.Start takes.
	Func any `json:"-"`
	// Executable is a program that speaks the Lambda Runtime API.
	Executable string
	// Dir is the task root, which holds bootstrap or the source for Runtime.
	// Beside Executable it is only the working directory.
	Dir string
	// Zip is a deployment package. It is unpacked, and read back as SHA256 and Size.
	Zip []byte `json:"-"`
	// Inline is the source of index.py or index.js, and is treated as a Zip of it.
	Inline string `json:"-"`
	// Opt is a folder with the content of the function's layers. It stands for /opt
	// on the handler's search paths and in its variables.
	Opt string `json:",omitempty"`
	// Debug is an address at which to serve the Runtime API to a process that
	// the user starts. It overrides the others.
	Debug string
	// FollowsClock says that Executable, or the program in Dir, was built to add
	// the offset in the file that SLUICE_CLOCK_FILE names to its time.
	FollowsClock bool `json:",omitzero"`
	// Environment holds variables that this build of the code needs, such as GORACE. They
	// override the function's own, and Lambda's API does not show them.
	Environment map[string]string `json:"-"`

	SHA256 string // of Zip, in hex
	Size   int
}

// IsZero reports whether there is nothing to run.
func (c Code) IsZero() bool {
	return c.Func == nil && c.Zip == nil && c.Executable+c.Dir+c.Inline+c.Debug+c.SHA256 == ""
}

// FollowsClock reports whether the handler sees the time that sluice skips.
// Python and Node.js do through their bootstraps. A handler that runs in this
// process or under a debugger has the time package's own time.
func (c Config) FollowsClock() bool {
	if c.Code.Func != nil || c.Code.Debug != "" {
		return false
	}
	return c.Code.FollowsClock || c.Code.Executable == "" && languageOf(c.Runtime) != nil
}

// Hosting holds settings that have no meaning on one machine. They are kept so
// that what deploys them reads back what it wrote.
type Hosting struct {
	Architectures        []string
	EphemeralStorage     int // in MB
	TracingMode          string
	KMSKeyARN            string
	CodeSigningConfigARN string
	SnapStart            string
	VPC                  VPC
	Logging              Logging
}

// VPC is a function's VpcConfig.
type VPC struct {
	SubnetIDs        []string `json:"SubnetIds"`
	SecurityGroupIDs []string `json:"SecurityGroupIds"`
	IPv6             bool     `json:"Ipv6AllowedForDualStack"`
}

// Logging is a function's LoggingConfig. The handler is told of it through
// Lambda's environment variables.
type Logging struct {
	LogFormat           string
	LogGroup            string
	ApplicationLogLevel string `json:",omitempty"`
	SystemLogLevel      string `json:",omitempty"`
}

// clone returns a copy that shares nothing that a caller could change.
func (c Config) clone() Config {
	c.Environment, c.Tags = maps.Clone(c.Environment), maps.Clone(c.Tags)
	c.Code.Environment = maps.Clone(c.Code.Environment)
	c.PassEnv, c.HiddenEnv, c.Aliases = slices.Clone(c.PassEnv), slices.Clone(c.HiddenEnv), slices.Clone(c.Aliases)
	h := &c.Hosting
	h.Architectures = slices.Clone(h.Architectures)
	h.VPC.SubnetIDs, h.VPC.SecurityGroupIDs = slices.Clone(h.VPC.SubnetIDs), slices.Clone(h.VPC.SecurityGroupIDs)
	if c.ReservedConcurrency != nil {
		c.ReservedConcurrency = new(*c.ReservedConcurrency)
	}
	if c.Async != nil {
		c.Async = new(c.Async.clone())
	}
	return c
}

// withShared returns c with the settings that all of a function's versions share.
func (c Config) withShared(from Config) Config {
	c.ReservedConcurrency, c.Tags, c.AllowRecursion = from.ReservedConcurrency, from.Tags, from.AllowRecursion
	c.Async, c.Aliases = from.Async, from.Aliases
	return c
}

func (c Config) withDefaults() Config {
	c.Runtime = cmp.Or(c.Runtime, "provided.al2023")
	c.Timeout = cmp.Or(c.Timeout, limits.FunctionTimeout.Default)
	c.MemorySize = cmp.Or(c.MemorySize, limits.MemorySize.Default)
	if strings.HasPrefix(c.Runtime, "provided") {
		c.Handler = cmp.Or(c.Handler, "bootstrap")
	}
	h := &c.Hosting
	if len(h.Architectures) == 0 {
		h.Architectures = []string{"x86_64"}
	}
	h.EphemeralStorage = cmp.Or(h.EphemeralStorage, 512)
	h.TracingMode = cmp.Or(h.TracingMode, "PassThrough")
	h.SnapStart = cmp.Or(h.SnapStart, "None")
	h.Logging.LogFormat = cmp.Or(h.Logging.LogFormat, "Text")
	h.Logging.LogGroup = cmp.Or(h.Logging.LogGroup, "/aws/lambda/"+c.Name)
	if h.Logging.LogFormat == "JSON" {
		h.Logging.ApplicationLogLevel = cmp.Or(h.Logging.ApplicationLogLevel, "INFO")
		h.Logging.SystemLogLevel = cmp.Or(h.Logging.SystemLogLevel, "INFO")
	}
	return c
}

var (
	namePattern     = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	aliasPattern    = regexp.MustCompile(`^[0-9]*[a-zA-Z_-][a-zA-Z0-9_-]*$`)
	variablePattern = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_]*$`)
)

// Validate returns the error that AWS would give for these settings.
func (c Config) Validate() error {
	c = c.withDefaults()
	if !namePattern.MatchString(c.Name) {
		return awserr.Constraint("functionName", c.Name, "satisfy regular expression pattern: [a-zA-Z0-9-_]{1,64}")
	}
	if c.Timeout%time.Second != 0 {
		return awserr.InvalidField("Timeout", "function %s has the timeout %v; give a whole number of seconds from 1 to %.0f", c.Name, c.Timeout, MaxTimeout.Seconds())
	}
	for _, alias := range c.Aliases {
		if err := checkAlias(alias); err != nil {
			return awserr.WithField("Aliases", err)
		}
	}
	return cmp.Or(
		awserr.CheckRange("timeout", int(c.Timeout/time.Second), 1, int(MaxTimeout/time.Second)),
		awserr.CheckRange("memorySize", c.MemorySize, limits.MemorySize.Min, limits.MemorySize.Max),
		awserr.CheckRange("ephemeralStorage.size", c.Hosting.EphemeralStorage, 512, 10240),
		awserr.CheckLength("description", c.Description, 256),
		awserr.CheckLength("handler", c.Handler, 128),
		checkEnum("tracingConfig.mode", c.Hosting.TracingMode, "Active", "PassThrough"),
		checkEnum("loggingConfig.logFormat", c.Hosting.Logging.LogFormat, "JSON", "Text"),
		checkEnum("loggingConfig.applicationLogLevel", cmp.Or(c.Hosting.Logging.ApplicationLogLevel, "INFO"),
			"TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"),
		checkEnum("architectures", strings.Join(c.Hosting.Architectures, ","), "x86_64", "arm64"),
		awserr.WithField("ReservedConcurrentExecutions", new(Admission).Reserve(c.Name, c.ReservedConcurrency)),
		awserr.WithField("Environment", checkEnvironment(c.Environment)),
		checkTags(c.Tags),
		checkDestination("DeadLetterConfig", c.DeadLetterTarget, "sqs", "sns"),
		c.Async.validate(),
		c.checkCode(),
	)
}

func (c Config) checkCode() error {
	if err := sandbox.CheckHandler(c.Code.Func); err != nil {
		return awserr.InvalidField("Code", "function %s: %v", c.Name, err)
	}
	return nil
}

func checkAlias(name string) error {
	if !aliasPattern.MatchString(name) {
		return awserr.Constraint("name", name, "satisfy regular expression pattern: (?!^[0-9]+$)([a-zA-Z0-9-_]+)")
	}
	return awserr.CheckLength("name", name, 128)
}

// reservedVariables are those that Lambda sets and a function may not.
var reservedVariables = []string{
	"AWS_ACCESS_KEY", "AWS_ACCESS_KEY_ID", "AWS_DEFAULT_REGION", "AWS_EXECUTION_ENV",
	"AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "AWS_LAMBDA_FUNCTION_NAME", "AWS_LAMBDA_FUNCTION_VERSION",
	"AWS_LAMBDA_INITIALIZATION_TYPE", "AWS_LAMBDA_LOG_GROUP_NAME", "AWS_LAMBDA_LOG_STREAM_NAME",
	"AWS_LAMBDA_MAX_CONCURRENCY", "AWS_LAMBDA_RUNTIME_API", "AWS_REGION", "AWS_SECRET_ACCESS_KEY",
	"AWS_SESSION_TOKEN", "LAMBDA_RUNTIME_DIR", "LAMBDA_TASK_ROOT", "_HANDLER", "_X_AMZN_TRACE_ID",
}

// IsReservedVariable reports whether Lambda sets the variable itself, so that a function may not.
func IsReservedVariable(name string) bool { return slices.Contains(reservedVariables, name) }

// checkEnvironment names no value in its errors, since values may be secrets.
func checkEnvironment(variables map[string]string) error {
	const unable = "Lambda was unable to configure your environment variables because the environment variables you have provided "
	var reserved []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		switch {
		case IsReservedVariable(name):
			reserved = append(reserved, name)
		case !variablePattern.MatchString(name):
			return awserr.Constraint("environment.variables", name, "satisfy regular expression pattern: [a-zA-Z]([a-zA-Z0-9_])+")
		case strings.ContainsRune(variables[name], 0):
			return awserr.Invalid("the value of the environment variable %s holds a NUL character, which no process can be given", name)
		}
	}
	if reserved != nil {
		return awserr.Invalid(unable+"contains reserved keys that are currently not supported for modification. "+
			"Reserved keys used in this request: %s", strings.Join(reserved, ", "))
	}
	if encoded, _ := json.Marshal(variables, jsontext.AllowInvalidUTF8(true)); len(encoded) > maxEnvironment {
		return awserr.Invalid(unable+"exceeded the 4KB limit. Measured size: %d bytes", len(encoded))
	}
	return nil
}

func checkTags(tags map[string]string) error {
	if len(tags) > maxTags {
		return awserr.InvalidField("Tags", "Number of tags exceeds resource tag limit.")
	}
	for key, value := range tags {
		if err := cmp.Or(awserr.CheckLength("tags", key, 128), awserr.CheckLength("tags", value, 256)); err != nil {
			return err
		}
	}
	return nil
}

// checkDestination checks the ARN, if any, to which a setting sends events.
func checkDestination(setting, target string, services ...string) error {
	switch a, _ := arn.Parse(target); {
	case target == "":
	case !slices.Contains(services, a.Service):
		return awserr.InvalidField(setting, "%s has the target %q; sluice delivers to an ARN of %s", setting, target, strings.Join(services, " or "))
	case strings.HasSuffix(target, ".fifo"):
		return awserr.InvalidField(setting, "%s has the target %s; Lambda does not deliver to a FIFO queue or topic", setting, target)
	}
	return nil
}

func checkEnum(path, value string, allowed ...string) error {
	if !slices.Contains(allowed, value) {
		return awserr.Constraint(path, value, "satisfy enum value set: ["+strings.Join(allowed, ", ")+"]")
	}
	return nil
}
