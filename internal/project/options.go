package project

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
}
