package forward

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Others is the key in [Routes] for the emulator that gets the [Replaceable]
// services, and every service that sluice does not have.
const Others = "*"

// Replaceable are the built-in services that hold a project's data. A user who runs
// another emulator keeps that data there, so they are forwarded together.
var Replaceable = []string{"dynamodb", "events", "s3", "secretsmanager", "ssm"}

// Routes has an emulator's URL for each service, by signing name.
type Routes map[string]string

// signingNames are those of the services that are better known by another name.
var signingNames = map[string]string{
	"cloudwatch": "monitoring", "ddb": "dynamodb", "dynamo": "dynamodb", "eventbridge": "events", "s3api": "s3",
	"secrets": "secretsmanager", "secrets-manager": "secretsmanager", "sesv2": "ses", "sfn": "states", "stepfunctions": "states",
}

var signingName = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)

// Parse reads values of the form URL or SERVICE=URL.
func Parse(values []string) (Routes, error) {
	routes := Routes{}
	for _, value := range values {
		service, target, named := strings.Cut(value, "=")
		if !named || strings.Contains(service, "://") {
			service, target = Others, value
		}
		if earlier, ok := routes[service]; ok && earlier != target {
			return nil, fmt.Errorf("cannot forward the same calls to both %q and %q; give each service one SERVICE=URL", earlier, target)
		}
		routes[service] = target
	}
	return routes, routes.Check()
}

// Check returns the first thing that is wrong with the routes.
func (r Routes) Check() error {
	for _, service := range slices.Sorted(maps.Keys(r)) {
		switch lower := strings.ToLower(service); {
		case lower == "sqs" || lower == "lambda":
			return fmt.Errorf("cannot forward %s: mappings need sluice's own queues and functions; to read a queue elsewhere, use --consume", service)
		case signingNames[lower] != "":
			return fmt.Errorf("cannot forward %q: write %s, which is the name that its calls are signed with", service, signingNames[lower])
		case service != Others && !signingName.MatchString(service):
			return fmt.Errorf("cannot forward %q: give a service's signing name in lower case, as in dynamodb=http://localhost:8000", service)
		}
		if _, err := parseTarget(r[service]); err != nil {
			return err
		}
	}
	return nil
}

// Target returns the URL to which the calls of a [Replaceable] service go, or "".
func (r Routes) Target(service string) string {
	if target, ok := r[service]; ok {
		return target
	}
	return r[Others]
}

func parseTarget(target string) (*url.URL, error) {
	u, err := url.Parse(target)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil {
		return nil, fmt.Errorf("cannot forward to %q: give another emulator's URL, such as http://localhost:5000", target)
	}
	return u, nil
}
