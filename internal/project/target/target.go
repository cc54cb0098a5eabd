// Package target turns the paths that a user names into projects. It chooses the
// loader for each path.
package target

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/internal/base/pattern"
	"github.com/sluice/sluice/internal/base/textfile"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/build"
	"github.com/sluice/sluice/internal/project/cfn"
	"github.com/sluice/sluice/internal/project/source"
	"github.com/sluice/sluice/internal/project/terraform"
)

// DefaultMaxReceiveCount is the receive count of the redrive policy that a bare piece
// of code gets.
const DefaultMaxReceiveCount = 3

// IsTemplate reports whether path declares resources, and is not a bare piece of code.
func IsTemplate(path string) bool { return cfn.Is(path) || terraform.Is(path) }

// Load returns a project for each piece of code, and then one for all the templates,
// since those may refer to each other. The projects have the overrides and have passed
// [project.Check], but are not built.
func Load(options project.Options, overrides project.Overrides, paths ...string) ([]*project.Project, error) {
	var projects []*project.Project
	var templates []string
	owners := owners{}
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			if slices.Contains([]string{"on", "off", "true", "false"}, path) {
				return nil, project.Usagef("there is no target %q; to set a switch, write it as in --report-failures=%[1]s", path)
			}
			return nil, project.Usagef("target %s: %w; give a Go main package, an executable or a template", path, textfile.WithoutPath(err))
		}
		if IsTemplate(path) {
			templates = append(templates, path)
			continue
		}
		p, err := loadCode(options, overrides, path)
		if err == nil {
			err = owners.claim(path, p)
		}
		if err != nil {
			return nil, err
		}
		projects = append(projects, p)
	}
	if len(templates) == 0 {
		return projects, nil
	}
	p, err := loadTemplates(options, overrides, templates)
	if err != nil {
		return nil, err
	}
	return append(projects, p), owners.claim(templates[0], p)
}

func loadCode(options project.Options, overrides project.Overrides, path string) (*project.Project, error) {
	if _, err := os.Stat(filepath.Join(path, "cdk.json")); err == nil && !source.IsHandler(path) {
		return nil, project.Usagef("%s is a CDK app with no cdk.out; run cdk synth there first, or name a handler's package", path)
	}
	if err := build.Check(path); err != nil {
		return nil, project.Usagef("%w", err)
	}
	name, code := functionName(path), project.Source{Kind: project.Executable, Path: path}
	if build.IsGo(path) {
		code.Kind = project.GoPackage
	}
	queue := name
	if options.FIFO || overrides.Deployed.IsFIFO() {
		queue += ".fifo"
	}
	p := project.ForFunction(queue, name, code)
	if code.Kind == project.GoPackage {
		p.Deployer = func() string { return deployer(options, path) }
		p.Functions[0].ListsFailures = source.FailureFinder(p.Functions[0])
	}
	p.Name, p.ReadAt = name, clock.New(0).Wall()
	if overrides.Deployed == nil {
		overrides.MaxReceiveCount = cmp.Or(overrides.MaxReceiveCount, new(DefaultMaxReceiveCount))
	}
	return p, overrideAndCheck(options, overrides, p)
}

func loadTemplates(options project.Options, overrides project.Overrides, paths []string) (*project.Project, error) {
	readAt := clock.New(0).Wall()
	p, err := ReadTemplates(options, paths...)
	if err == nil {
		err = source.Find(p, options.Code)
	}
	if err != nil {
		return nil, project.Usagef("%w", err)
	}
	p.Name, p.ReadAt = "template "+paths[0], readAt // the space keeps it apart from the name of any code
	p.Reread = func() (*project.Project, error) { return loadTemplates(options, overrides, paths) }
	for _, f := range p.Functions {
		f.HideValues(slices.Collect(maps.Values(options.Parameters))) // a parameter may be a secret from the shell
	}
	return p, project.WithFiles(overrideAndCheck(options, overrides, p), p.Files)
}

// overrideAndCheck first looks for the mistakes for which AWS's refusal would not name the flag.
func overrideAndCheck(options project.Options, overrides project.Overrides, p *project.Project) error {
	for _, filter := range overrides.Filters {
		if _, err := pattern.Compile(filter); err != nil {
			return project.Usagef("--filter %s: %w", filter, err)
		}
	}
	if err := overrides.Deployed.Apply(p); err != nil {
		return err
	}
	overrides.Apply(p)
	for _, m := range p.Mappings {
		if overrides.BatchSize != nil && m.BatchSize > limits.BatchSize.Default && m.BatchWindow == 0 {
			return project.Usagef("--batch-size %d needs a --batch-window of 1s or more", m.BatchSize)
		}
	}
	return project.Check(options.Region, options.Account, p)
}

// owners has the path of the target that each function and queue comes from.
type owners map[string]string

// claim refuses a target that would replace another's function or queue.
func (o owners) claim(path string, p *project.Project) error {
	var resources []string
	for _, f := range p.Functions {
		resources = append(resources, "function named "+f.Name)
	}
	for _, q := range p.Queues {
		resources = append(resources, "queue named "+q.Name)
	}
	for _, resource := range resources {
		if owner, taken := o[resource]; taken {
			return project.Usagef("the targets %s and %s both have a %s; rename one", owner, path, resource)
		}
		o[resource] = path
	}
	return nil
}

var notInNames = regexp.MustCompile(`[^\w-]+`)

// functionName names a function after its package or its executable.
func functionName(path string) string {
	path, _ = filepath.Abs(path) // it has just been found
	name := filepath.Base(path)
	if name == "main.go" {
		name = filepath.Base(filepath.Dir(path))
	}
	name = notInNames.ReplaceAllString(strings.TrimSuffix(strings.TrimSuffix(name, ".go"), ".exe"), "-")
	return name[:min(len(name), limits.FunctionName)]
}
