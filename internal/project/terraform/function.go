package terraform

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/terraform/eval"
	"github.com/sluice/sluice/runtime"
)

const functionArguments = `function_name role handler runtime timeout memory_size architectures layers description publish
	reserved_concurrent_executions package_type filename image_uri s3_bucket s3_key s3_object_version source_code_hash code_sha256
	environment image_config dead_letter_config ephemeral_storage file_system_config logging_config snap_start tracing_config
	vpc_config kms_key_arn source_kms_key_arn code_signing_config_arn skip_destroy replace_security_groups_on_destroy
	replacement_security_group_ids publish_to capacity_provider_config durable_config tenancy_config`

type function struct {
	*reader
	config *project.Function
	// settingFault is set if a setting that a mapping depends on, such as the timeout, cannot be read.
	settingFault *eval.Error
}

func (l *loader) readFunctions() {
	for _, r := range l.optional("aws_lambda_function") {
		r.checkArguments(functionArguments)
		name, ok := r.claimName("FunctionName", "function_name")
		if r.skipOnFault() || !ok {
			continue
		}
		f := &function{reader: r, config: &project.Function{Origin: r.origin, Function: runtime.Config{Name: name}}}
		l.functions[name], l.Functions = f, append(l.Functions, f.config)
		if written := r.Get("function_name"); written.HoldsSecret() { // a mapping may repeat it
			l.functions[r.sensitiveText(written)] = f
		}
		f.read()
	}
	for _, f := range l.declaredFunctions() { // a target may be a function that is declared later
		f.config.DeadLetterTarget = f.destination(f.setting("DeadLetterConfig", f.Block("dead_letter_config").Get("target_arn")))
		f.noteFault("dead_letter_config")
	}
	l.configureFunctions("aws_lambda_alias", func(r *reader, f *function) { f.config.AddAlias(r.text(r.Get("name"))) })
	l.configureFunctions("aws_lambda_function_event_invoke_config", (*reader).readAsync)
	l.configureFunctions("aws_lambda_function_recursion_config", func(r *reader, f *function) {
		f.config.AllowRecursion = r.exact(r.Get("recursive_loop")) == "Allow"
	})
}

func (l *loader) declaredFunctions() []*function {
	functions := make([]*function, len(l.Functions))
	for i, f := range l.Functions {
		functions[i] = l.functions[f.Name]
	}
	return functions
}

// configureFunctions reads the resources of a type that adds to the function that it names.
func (l *loader) configureFunctions(typ string, read func(*reader, *function)) {
	for _, r := range l.optional(typ) {
		if f, _ := r.functionAt(r.Get("function_name")); f != nil {
			read(r, f)
		}
		r.skipOnFault()
	}
}

// functionAt returns the function that v names, or nil if it is not in the configuration.
func (r *reader) functionAt(v *eval.Value) (f *function, qualifier string) {
	name, qualifier := arn.SplitFunction(r.sensitiveText(v))
	return r.l.functions[name], qualifier
}

func (f *function) read() {
	c := f.config
	c.Timeout = f.seconds(f.setting("Timeout", f.Get("timeout")))
	f.setting("ReservedConcurrentExecutions", f.Get("reserved_concurrent_executions"))
	if reserved := f.integer(f.Attribute("reserved_concurrent_executions")); f.fault == nil && reserved != -1 {
		c.ReservedConcurrency = &reserved
	}
	f.settingFault = f.fault
	f.noteFault("a setting")

	c.MemorySize = f.integer(f.setting("MemorySize", f.Get("memory_size")))
	f.noteFault("memory_size")
	c.Runtime, c.Handler = f.exact(f.setting("Runtime", f.Get("runtime"))), f.exact(f.setting("Handler", f.Get("handler")))
	if command, _ := f.Block("image_config").Get("command").List(); len(command) > 0 { // the command shows an image's language
		c.Handler = textIfShowable(command[0])
	}
	f.noteFault("the runtime or handler")
	c.Description, c.Tags = textIfShowable(f.Get("description")), f.tags()
	if role := textIfShowable(f.Get("role")); strings.HasPrefix(role, "arn:") {
		c.Role = role
	}
	c.Hosting.Architectures = f.texts(f.setting("Architectures", f.Get("architectures")))
	logging := f.setting("LoggingConfig", f.Block("logging_config"))
	c.Hosting.Logging = runtime.Logging{
		LogFormat: f.exact(logging.Get("log_format")), LogGroup: textIfShowable(logging.Get("log_group")),
		ApplicationLogLevel: f.exact(logging.Get("application_log_level")), SystemLogLevel: f.exact(logging.Get("system_log_level")),
	}
	f.noteFault("a setting")
	for _, name := range []string{"file_system_config", "durable_config", "tenancy_config", "capacity_provider_config"} {
		if items, _ := f.Blocks(name); len(items) > 0 {
			f.l.note(f.Get(name).Position(), "%s is not emulated", name)
		}
	}
}

func (r *reader) readAsync(f *function) {
	destinations := r.Block("destination_config")
	async := &runtime.AsyncConfig{
		MaxEventAge: r.seconds(r.Get("maximum_event_age_in_seconds")),
		OnSuccess:   r.destination(destinations.Block("on_success").Get("destination")),
		OnFailure:   r.destination(destinations.Block("on_failure").Get("destination")),
	}
	if retries := r.Get("maximum_retry_attempts"); !retries.IsNull() {
		async.MaxRetries = new(r.integer(retries))
	}
	if r.fault == nil {
		f.config.Async = async
	}
}

// destination returns the local ARN of the queue, topic or function whose ARN is v, or
// "" if there is none.
func (r *reader) destination(v *eval.Value) string {
	text := r.sensitiveText(v)
	switch a, isARN := arn.Parse(text); {
	case text == "":
	case a.Service == "sns":
		if t := r.topicAt(v); t != nil {
			if t.LogicalID == "" { // the real policy of a stand-in is not in the configuration
				t.Attributes["Policy"] = project.OpenPolicy("sns:Publish")
			}
			return r.l.arn("sns", t.Name)
		}
	case a.Service == "lambda":
		if f, _ := r.functionAt(v); f != nil {
			return r.l.arn("lambda", "function:"+f.config.Name)
		}
		r.refuse(v.Position(), "the function is not in the configuration")
	case isARN && a.Service != "sqs":
		r.refuse(v.Position(), "sluice delivers to queues, topics and functions")
	case !isARN && v.Unknown() != nil && r.l.queues[text] == nil: // it might be of any service
		r.check(v.Unknown())
	default:
		if q := r.queueAt(v); q != nil {
			return r.l.arn("sqs", q.Name)
		}
	}
	return ""
}

// readEnvironments comes after the resources that variables may name.
func (l *loader) readEnvironments() {
	var names []string
	for key := range l.names {
		names = append(names, key[1])
	}
	names = slices.AppendSeq(slices.AppendSeq(names, maps.Keys(l.queues)), maps.Keys(l.topics))
	unset := map[[3]string]int{} // indexes into Unresolved, since functions often share a variable
	for _, f := range l.declaredFunctions() {
		variables, err := f.setting("Environment", f.Block("environment").Get("variables")).Map()
		f.check(err)
		f.noteFault("the environment")
		f.config.Environment = map[string]string{}
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			v := variables[name]
			text := f.sensitiveText(v)
			// A stand-in is of use to a handler only if a local resource has it in its name.
			named := func(resource string) bool {
				return strings.Contains(text, resource) || strings.Contains(resource, text)
			}
			if unknown := v.Unknown(); unknown != nil && !slices.ContainsFunc(names, named) {
				f.fault = cmp.Or(f.fault, unknown)
			}
			if fault := f.takeFault(); fault != nil {
				key := [3]string{fault.String(), name, fault.Message}
				if _, seen := unset[key]; !seen {
					unset[key] = len(l.Unresolved)
					l.Unresolved = append(l.Unresolved, project.Variable{At: project.Position(fault.Position), Name: name, Reason: fault.Message})
				}
				variable := &l.Unresolved[unset[key]]
				variable.Functions = append(variable.Functions, f.Address)
			} else if !v.IsNull() {
				f.config.Environment[name] = text
				if v.Sensitive() {
					f.config.HiddenEnv = append(f.config.HiddenEnv, name)
				}
			}
		}
	}
}
