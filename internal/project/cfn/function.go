package cfn

import (
	"cmp"
	"strings"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/runtime"
)

type declaredFunction struct {
	*resource
	config *project.Function
	// unresolvedSetting is set if a setting that a mapping depends on, such as Timeout, is unresolved.
	unresolvedSetting *Error
}

func (l *loader) readFunctions() {
	for r := range l.each(functionType, samFunctionType) {
		name, ok := r.claimName(functionType)
		if !ok {
			continue
		}
		f := &declaredFunction{resource: r, config: &project.Function{Origin: r.origin(), Function: runtime.Config{Name: name}}}
		l.functions[name], l.Functions = f, append(l.Functions, f.config)
		f.read(r.properties().or(l.noteLeftOut))
	}
	for r := range l.each(aliasType) {
		v := r.properties().ignoringUnresolved()
		if f, _ := l.functionAt(v.need("FunctionName")); f != nil {
			f.config.AddAlias(v.need("Name").or(l.noteLeftOut).text())
		}
		if routing := v.get("RoutingConfig"); routing.present() {
			l.note(routing.Position, "RoutingConfig has no effect: every alias runs the local code")
		}
	}
	for r := range l.each(invokeConfigType) {
		if f, _ := l.functionAt(r.properties().ignoringUnresolved().need("FunctionName")); f != nil {
			f.readAsync(r.properties().or(l.noteLeftOut))
		}
	}
}

// functionAt returns the function that v names, or nil if it is not in the template.
func (l *loader) functionAt(v value) (f *declaredFunction, qualifier string) {
	name, qualifier := arn.SplitFunction(v.text())
	return l.functions[name], qualifier
}

func (f *declaredFunction) read(v value) {
	c := f.config
	f.unresolvedSetting = v.try(func(v value) {
		c.Timeout = seconds(v.get("Timeout").positive())
		c.ReservedConcurrency = v.get("ReservedConcurrentExecutions").optionalInt()
	})
	if f.unresolvedSetting != nil {
		f.stack.noteLeftOut(f.unresolvedSetting)
	}
	c.Runtime, c.Handler = v.get("Runtime").text(), v.get("Handler").text()
	c.MemorySize = v.get("MemorySize").positive()
	f.config.AddAlias(v.get("AutoPublishAlias").text())
	switch loop := v.get("RecursiveLoop"); loop.text() {
	case "Allow":
		c.AllowRecursion = true
	case "", "Terminate":
	default:
		loop.refuse("must be Allow or Terminate, not %q", loop.text())
	}
	c.DeadLetterTarget = cmp.Or(
		f.target(v.get("DeadLetterQueue").get("TargetArn")),
		f.target(v.get("DeadLetterConfig").only("TargetArn").get("TargetArn")))
	f.readEnvironment(v.get("Environment").only("Variables").get("Variables"))
	f.hideOverrides()
	f.readHosting(v.ignoringUnresolved())
	c.Source = f.source(v)
	c.Source.Layers, c.Artifact = f.readLayers(v.get("Layers")), f.artifact(v.ignoringUnresolved())

	for _, key := range []string{"FileSystemConfigs", "DurableConfig", "TenancyConfig", "CapacityProviderConfig"} {
		if setting := v.get(key); setting.present() {
			f.stack.note(setting.Position, "%s is not emulated", key)
		}
	}
}

func (f *declaredFunction) readEnvironment(variables value) {
	l := f.stack
	f.config.Environment = map[string]string{}
	for name, v := range variables.members() {
		missed := v.named(name).try(func(v value) { f.config.Environment[name] = v.text() })
		if missed == nil {
			continue
		}
		delete(f.config.Environment, name)
		// One from Globals is reported once, for all the functions.
		i, seen := l.unset[v.node]
		if !seen {
			i, l.unset[v.node] = len(l.Unresolved), len(l.Unresolved)
			l.Unresolved = append(l.Unresolved, project.Variable{At: project.Position(v.Position), Name: name, Reason: strings.TrimPrefix(missed.Message, name+": ")})
		}
		l.Unresolved[i].Functions = append(l.Unresolved[i].Functions, f.id)
	}
}

// readHosting reads the settings that are only stored.
func (f *declaredFunction) readHosting(v value) {
	c := f.config
	c.Description, c.Role, c.Tags = v.get("Description").text(), v.get("Role").text(), v.get("Tags").tags()
	vpc := v.get("VpcConfig").only("Ipv6AllowedForDualStack SecurityGroupIds SubnetIds")
	logging := v.get("LoggingConfig").only("ApplicationLogLevel LogFormat LogGroup SystemLogLevel")
	c.Hosting = runtime.Hosting{
		Architectures:        v.get("Architectures").texts(),
		EphemeralStorage:     v.get("EphemeralStorage").only("Size").get("Size").positive(),
		TracingMode:          cmp.Or(v.get("Tracing").text(), v.get("TracingConfig").only("Mode").get("Mode").text()),
		KMSKeyARN:            v.get("KmsKeyArn").text(),
		CodeSigningConfigARN: v.get("CodeSigningConfigArn").text(),
		SnapStart:            v.get("SnapStart").only("ApplyOn").get("ApplyOn").text(),
		VPC: runtime.VPC{
			SubnetIDs:        vpc.get("SubnetIds").texts(),
			SecurityGroupIDs: vpc.get("SecurityGroupIds").texts(),
			IPv6:             vpc.get("Ipv6AllowedForDualStack").boolean(false),
		},
		Logging: runtime.Logging{
			LogFormat:           logging.get("LogFormat").text(),
			LogGroup:            logging.get("LogGroup").text(),
			ApplicationLogLevel: logging.get("ApplicationLogLevel").text(),
			SystemLogLevel:      logging.get("SystemLogLevel").text(),
		},
	}
	if c.Hosting.TracingMode == "Disabled" { // SAM's word for the default
		c.Hosting.TracingMode = ""
	}
}

func (f *declaredFunction) readAsync(v value) {
	destinations := v.get("DestinationConfig").only("OnSuccess OnFailure")
	destination := func(outcome string) string {
		return f.target(destinations.get(outcome).only("Destination").get("Destination"))
	}
	if f.config.Async != nil {
		f.stack.note(v.Position, "%s replaces an earlier EventInvokeConfig: one serves %s and all its aliases", v.name, f.id)
	}
	f.config.Async = &runtime.AsyncConfig{
		MaxRetries:  v.get("MaximumRetryAttempts").optionalInt(),
		MaxEventAge: seconds(v.get("MaximumEventAgeInSeconds").positive()),
		OnSuccess:   destination("OnSuccess"),
		OnFailure:   destination("OnFailure"),
	}
}

// target reads the ARN of a dead-letter target or a destination.
func (f *declaredFunction) target(v value) string {
	switch a, _ := arn.Parse(v.text()); a.Service {
	case "events", "s3":
		f.stack.note(v.Position, "left out %s: sluice delivers to queues, topics and functions", v.name)
	case "sns", "lambda":
		return f.stack.arn(a.Service, a.Resource)
	default:
		if q := f.stack.queueAt(v); q != nil {
			return q.arn()
		}
	}
	return ""
}
