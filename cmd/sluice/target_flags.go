package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sluice/sluice/internal/base/flagvalue"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/internal/explain/live"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/target"
	"github.com/sluice/sluice/queue"
)

// targetFlags say how to load the TARGET arguments.
type targetFlags struct {
	// A setting that is given overrides what a target says.
	settings                         *pflag.FlagSet
	visibility, timeout, batchWindow flagvalue.Seconds
	retention, delay                 flagvalue.Seconds
	maxMessageSize                   flagvalue.Count
	batchSize, maxReceive            flagvalue.Count
	maxConcurrency, reserved         flagvalue.Count
	reportFailures                   flagvalue.Switch
	fifo                             bool
	filters, env, envFiles           []string
	deployed                         *project.Deployed // from --settings-from

	// These supply what a deployment of a template would.
	deployment         *pflag.FlagSet
	parameters, code   []string
	stackName          string
	configEnv, envVars string
	varFiles           []string
	workspace          string
}

func (f *targetFlags) register(flags *pflag.FlagSet) {
	*f = targetFlags{
		visibility: secondsIn(limits.VisibilityTimeout), timeout: secondsIn(limits.FunctionTimeout), batchWindow: secondsIn(limits.BatchWindow),
		batchSize: countIn(limits.BatchSize), maxConcurrency: countIn(limits.MaximumConcurrency), reserved: countIn(limits.ReservedConcurrency),
		retention: secondsIn(limits.Retention), delay: secondsIn(limits.Delay), maxMessageSize: count(queue.MaxMessageSize, 1024, queue.MaxMessageSize),
		maxReceive: count(target.DefaultMaxReceiveCount, 0, limits.MaxReceiveCount.Max),
	}
	f.settings, f.deployment = subset(flags, f.registerSettings), subset(flags, f.registerDeployment)
}

func (f *targetFlags) registerSettings(flags *pflag.FlagSet) {
	flags.Var(&f.visibility, "visibility", "the queue's visibility timeout")
	flags.Var(&f.timeout, "timeout", "the function's timeout")
	flags.Var(&f.batchSize, "batch-size", "most messages in one invocation")
	flags.Var(&f.batchWindow, "batch-window", "how long a batch may wait to fill")
	flags.Var(&f.maxReceive, "max-receive", "receives before the dead-letter queue; 0 for no such queue")
	flags.Var(&f.retention, "retention", "how long the queue keeps a message")
	flags.Var(&f.delay, "delay", "how long the queue hides a new message")
	flags.Var(&f.maxMessageSize, "max-message-size", "the largest message that the queue takes, in `bytes`")
	flags.Var(&f.maxConcurrency, "max-concurrency", "most batches that the mapping runs at once")
	flags.Var(&f.reserved, "reserved-concurrency", "most invocations at once; more are throttled")
	flags.Var(&f.reportFailures, "report-failures", "ReportBatchItemFailures, =on or =off (default: on if the reply has the key)")
	flags.Lookup("report-failures").NoOptDefVal = "true"
	flags.BoolVar(&f.fifo, "fifo", false, "make the queues FIFO")
	flags.StringArrayVar(&f.filters, "filter", nil, "deliver only messages that match an event `pattern`; repeats")
	flags.StringArrayVar(&f.env, "env", nil, "give the function `NAME=VALUE`, or pass NAME on from here; repeats")
	flags.StringArrayVar(&f.envFiles, "env-file", nil, "give the function the variables in a `file`; repeats")
}

func (f *targetFlags) registerDeployment(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.parameters, "parameter", nil, "give a template `KEY=VALUE`, for a parameter, a variable or an import; repeats")
	flags.StringVar(&f.stackName, "stack-name", "", "the `name` of a template's stack (default: its folder's)")
	flags.StringVar(&f.configEnv, "config-env", "", "the environment of samconfig.toml to use, by `name` (default \"default\")")
	flags.StringVar(&f.envVars, "env-vars", "", "replace functions' variables from a JSON `file`, as sam local does")
	flags.StringArrayVar(&f.varFiles, "var-file", nil, "read Terraform's variables from a `file`; repeats")
	flags.StringVar(&f.workspace, "workspace", "", "the `name` of Terraform's workspace (default: the selected one)")
	flags.StringArrayVar(&f.code, "code", nil, "run a template's `FUNCTION=PATH` in place of its own code; repeats")
}

// orDiscovered returns paths or, if there are none, the repository's one project, which it names on w.
func orDiscovered(paths []string, w io.Writer) ([]string, error) {
	if len(paths) > 0 {
		return paths, nil
	}
	path, err := target.Discover()
	if err == nil {
		fmt.Fprintln(w, live.AsNote(painterFor(w), "the target is "+path))
	}
	return []string{path}, err
}

// load returns the targets' projects, not yet built, and notes on the env files. Unless
// --region is given, it sets the region to the one that the targets deploy to.
func (f *targetFlags) load(paths []string, account *accountFlags, endpoint string) (_ []*project.Project, notes []string, _ error) {
	if err := refuseGiven(f.settings, "is for a target's queues and functions, and there is no target"); err != nil && len(paths) == 0 {
		return nil, nil, err
	}
	environment, errEnvironment := project.ReadEnvironment(f.envFiles, f.env)
	parameters, errParameters := assignments("--parameter", "KEY=VALUE", f.parameters)
	code, errCode := assignments("--code", "FUNCTION=PATH", f.code)
	if err := cmp.Or(errEnvironment, errParameters, errCode); err != nil {
		return nil, nil, err
	}
	options := project.Options{
		Region: account.region, Account: account.account, Endpoint: endpoint,
		StackName: f.stackName, Parameters: parameters, Code: code, FIFO: f.fifo, ConfigEnv: f.configEnv, EnvVars: f.envVars,
		VarFiles: f.varFiles, Workspace: f.workspace,
	}
	if !account.given("region") {
		account.region = target.Region(options, paths...)
		options.Region = account.region
	}
	projects, err := target.Load(options, project.Overrides{
		VisibilityTimeout:   ifGiven(f.settings, "visibility", f.visibility.Value),
		MaxReceiveCount:     ifGiven(f.settings, "max-receive", f.maxReceive.Value),
		Retention:           ifGiven(f.settings, "retention", f.retention.Value),
		Delay:               ifGiven(f.settings, "delay", f.delay.Value),
		MaxMessageSize:      ifGiven(f.settings, "max-message-size", f.maxMessageSize.Value),
		Timeout:             ifGiven(f.settings, "timeout", f.timeout.Value),
		ReservedConcurrency: ifGiven(f.settings, "reserved-concurrency", f.reserved.Value),
		BatchSize:           ifGiven(f.settings, "batch-size", f.batchSize.Value),
		BatchWindow:         ifGiven(f.settings, "batch-window", f.batchWindow.Value),
		MaximumConcurrency:  ifGiven(f.settings, "max-concurrency", f.maxConcurrency.Value),
		ReportFailures:      ifGiven(f.settings, "report-failures", bool(f.reportFailures)),
		Filters:             f.filters,
		Environment:         environment,
		Deployed:            f.deployed,
	}, paths...)
	if err == nil && !slices.ContainsFunc(paths, target.IsTemplate) {
		err = refuseGiven(f.deployment, "is for a template, and no target is one")
	}
	return projects, append(environment.Notes, f.deployed.Notes()...), err
}

func assignments(flag, form string, given []string) (map[string]string, error) {
	values := map[string]string{}
	for _, assignment := range given {
		key, value, ok := strings.Cut(assignment, "=")
		if !ok || key == "" {
			return nil, usagef("%s is %q; give %s", flag, assignment, form)
		}
		values[key] = value
	}
	return values, nil
}
