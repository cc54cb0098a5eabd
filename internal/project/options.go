package project

import "fmt"

// Options are what a deployment would supply to a loader. Region and Account are required.
type Options struct {
	Region, Account string
	// Endpoint is the server's URL, on which the URLs of queues are built.
	Endpoint string
	// StackName defaults to the name of the template's folder, or the CDK's name.
	StackName string
	// Parameters also supply what is outside the template: an export, an SSM
	// parameter, or the Ref or attribute of a skipped resource.
	Parameters map[string]string
	// ConfigEnv is the environment to take from SAM's samconfig file, if not its default one.
	ConfigEnv string
	// EnvVars is the path of a file of variables in the form of the SAM CLI's --env-vars.
	EnvVars string
	// VarFiles and Workspace are Terraform's -var-file and its workspace.
	VarFiles  []string
	Workspace string
	// Code replaces a function's code, by its logical id, the end of that, or its name.
	// Package source applies it, so a loader ignores it.
	Code map[string]string
	// FIFO makes every queue a FIFO queue, and ends its name in .fifo.
	FIFO bool
	// InTest says that package sluicetest is loading, whose user has no flags to give.
	InTest bool
}

// Hint chooses between two ways to word a way out: for the command, and for a test.
func (o Options) Hint(withFlags, inTest string) string {
	if o.InTest {
		return inTest
	}
	return withFlags
}

// SendHint says how to send messages to a queue.
func (o Options) SendHint(queue string) string {
	return "send some with " + o.Hint("--send "+queue+"=FILE", fmt.Sprintf("Queue(%q).Send", queue))
}

// ParameterLabel names a parameter that the user gave.
func (o Options) ParameterLabel(key string) string {
	return o.Hint("--parameter ", "the parameter ") + key
}
