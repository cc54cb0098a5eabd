// Package eval evaluates a Terraform or OpenTofu configuration from its source.
// It executes and downloads nothing, and reads no state.
//
// [Load] parses a root module and the modules that it calls. [Config.Resources]
// lists the instances of some types of resource, and [Resource.Get] gives each
// argument as a [Value]. A value is computed when it is first read, and only as
// far as it is read, so a fault in one setting does not affect another.
//
// Some values cannot be known from the source: a required variable that was not
// given, or an attribute that only AWS would know. Read as text, such a value
// is a short stand-in that is the same on every load. Read as a number or a
// condition, it is an [Error] that names the parameter to give.
//
// A Config and its values are not safe for concurrent use.
package eval

import (
	"cmp"
	"errors"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty/function"
)

// Options are the inputs that a configuration does not hold itself.
type Options struct {
	// Parameters give variables by name, and values that only AWS would know by
	// address, such as data.aws_ssm_parameter.size.value. A list or an object is
	// written as JSON or HCL. They take precedence over every file.
	Parameters map[string]string
	// VarFiles are read in order, after terraform.tfvars and *.auto.tfvars.
	VarFiles []string
	// Environ is searched for TF_VAR_name=value, which has the lowest precedence.
	Environ []string
	// Workspace is terraform.workspace. If empty, it is TF_WORKSPACE in Environ,
	// the one that `terraform workspace select` chose, or "default".
	Workspace string
	// Region replaces the region of the root's default AWS provider. If neither
	// is known, the region is us-east-1.
	Region string
	// Account is the caller's account id, and twelve zeros if empty.
	Account string
	// Endpoint is the URL on which queues' URLs are built, and AWS's if empty.
	Endpoint string
	// FIFO ends the name of every queue in .fifo.
	FIFO bool
	// InTest makes an error say how a test gives a missing parameter, and not how the command does.
	InTest bool
}

// Config is a root module with the modules that it calls.
type Config struct {
	options   Options
	dir       string
	region    string
	root      *module
	folders   map[string]*folder // by path
	installed map[string]string  // the folders that `terraform get` filled, by module key
	inputs    map[string]*Value  // the values given for the root's variables
	used      map[string]bool    // the parameters that have been read
	read      map[string]bool    // the files that have been read
	functions map[string]function.Function
	// schema is [Resource.schema]. Calling that directly would make an initialization cycle,
	// because its tables evaluate expressions.
	schema func(*Resource) schema

	results     map[use]*Value
	conversions map[conversion]*Value
	roots       map[hclsyntax.Expression][]string // the names that an expression's references start with

	budget     budget
	depth      int      // of the expressions being evaluated
	evaluating []string // the named values being computed, outermost first
}

// Load reads the root module in dir. Positions name files by joining dir with
// their path from it.
func Load(dir string, options Options) (*Config, error) {
	options.Workspace = cmp.Or(options.Workspace, selectedWorkspace(dir, options.Environ), "default")
	options.Account = cmp.Or(options.Account, "000000000000")
	c := &Config{
		options: options,
		dir:     filepath.Clean(dir),
		region:  cmp.Or(options.Region, "us-east-1"),
		folders: map[string]*folder{},
		inputs:  map[string]*Value{},
		used:    map[string]bool{},
		read:    map[string]bool{},
		schema:  (*Resource).schema,

		results:     map[use]*Value{},
		conversions: map[conversion]*Value{},
		roots:       map[hclsyntax.Expression][]string{},
	}
	c.functions = c.library()
	if err := c.readManifest(); err != nil {
		return nil, err
	}
	root := &source{dir: c.dir}
	if err := c.loadSource(root); err != nil {
		return nil, err
	}
	c.root = &module{config: c, source: root, named: map[string]*Value{}}
	if err := c.readInputs(); err != nil {
		return nil, err
	}
	if options.Region == "" {
		c.region = c.root.provider("aws").region()
	}
	return c, nil
}

func selectedWorkspace(dir string, environ []string) string {
	for _, entry := range environ {
		if name, ok := strings.CutPrefix(entry, "TF_WORKSPACE="); ok && name != "" {
			return name
		}
	}
	selected, _ := readData(filepath.Join(dir, ".terraform", "environment")) // usually there is none
	return strings.TrimSpace(string(selected))
}

// Region returns the region of the root's default AWS provider.
func (c *Config) Region() string { return c.region }

// ProviderRegion returns the region that the source gives that provider, or "".
func (c *Config) ProviderRegion() string {
	if region, ok := knownRegion(c.root.provider("aws").block.Get("region")); ok {
		return region
	}
	return ""
}

// Variables returns the names of the root's variables.
func (c *Config) Variables() (names []string) {
	for _, d := range c.root.source.declarations {
		if d.kind == "variable" {
			names = append(names, d.labels[0])
		}
	}
	return names
}

// Types yields the type and the position of each resource block in the user's own modules.
func (c *Config) Types() iter.Seq2[string, Position] {
	return func(yield func(string, Position) bool) {
		for _, dir := range c.Folders() {
			for _, d := range c.folders[dir].declarations {
				if d.kind == "resource" && !yield(d.labels[0], position(d.at)) {
					return
				}
			}
		}
	}
}

// Path resolves a path from the configuration, such as a function's filename.
// As in Terraform, it is relative to the root module wherever it is written.
func (c *Config) Path(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.dir, path)
}

// Folders returns the folders of the user's own modules, the root's first.
func (c *Config) Folders() []string {
	installed := c.Path(".terraform") + string(filepath.Separator)
	others := slices.DeleteFunc(sortedKeys(c.folders), func(dir string) bool { return dir == c.dir || strings.HasPrefix(dir, installed) })
	return append([]string{c.dir}, others...)
}

// Files returns the files of those modules, and then the variable files and whatever
// functions such as templatefile have read so far.
func (c *Config) Files() (files []string) {
	for _, dir := range c.Folders() {
		files = append(files, c.folders[dir].files...)
	}
	return append(files, sortedKeys(c.read)...)
}

// Resources returns the instances of the managed resources of the given types:
// a module's own in the order of their declarations, then those of the modules
// that it calls. Modules that declare none of the types are not expanded.
//
// If a count or for_each cannot be evaluated, Resources returns the other
// instances, and joins an [*Error] for each failure.
func (c *Config) Resources(types ...string) ([]*Resource, error) {
	return c.instances("resource", types)
}

// DataSources is like [Config.Resources], for data blocks.
func (c *Config) DataSources(types ...string) ([]*Resource, error) {
	return c.instances("data", types)
}

func (c *Config) instances(mode string, types []string) ([]*Resource, error) {
	wanted := func(d *declaration) bool { return d.kind == mode && slices.Contains(types, d.labels[0]) }
	var found []*Resource
	var failures []error
	reported := map[Error]bool{}
	fail := func(err *Error) {
		if !reported[*err] {
			reported[*err] = true
			failures = append(failures, err)
		}
	}
	c.root.walk(func(s *source) bool { return s.declares(wanted) }, fail, func(m *module) {
		for _, d := range m.source.declarations {
			if !wanted(d) {
				continue
			}
			instances, err := m.expanded(d)
			if err != nil {
				fail(err)
			}
			for _, v := range instances {
				found = append(found, v.resource)
			}
		}
	})
	return found, errors.Join(failures...)
}

// MissingModules returns an error for each call of a registry or git module that
// is not in .terraform/modules, unless it has no instances. What such a module
// declares is absent from [Config.Resources]. Its outputs are errors when read.
func (c *Config) MissingModules() []*Error {
	var missing []*Error
	var search func(s *source, instances []*module)
	search = func(s *source, instances []*module) {
		if s.missing != nil {
			missing = append(missing, s.missing)
		}
		for _, d := range s.declarations {
			child := s.calls[d]
			if child == nil || !child.incomplete() {
				continue
			}
			// A call whose instances cannot be counted may have some.
			uncounted := len(instances) == 0
			var called []*module
			for _, m := range instances {
				values, err := m.expanded(d)
				uncounted = uncounted || err != nil
				for _, v := range values {
					called = append(called, v.module)
				}
			}
			if uncounted || len(called) > 0 {
				search(child, called)
			}
		}
	}
	search(c.root.source, []*module{c.root})
	return missing
}

// UnusedParameters returns the parameters that name no variable and that nothing
// has read so far. Call it last, to report a misspelt name.
func (c *Config) UnusedParameters() []string {
	return slices.DeleteFunc(sortedKeys(c.options.Parameters), func(name string) bool { return c.used[name] })
}

// lazy returns a value that is computed once, when it is first read.
func (c *Config) lazy(at Position, compute func() *Value) *Value {
	var result *Value
	started := false
	return &Value{pending: func() *Value {
		switch {
		case result != nil:
		case started:
			return fatal(at, "the value depends on itself")
		default:
			started = true
			result = compute().force()
		}
		return result
	}}
}

// named is like lazy, for a value that expressions refer to, such as a local. A cycle
// is reported with these names. As in Terraform, try does not catch a fault in a
// value that its argument only refers to.
func (c *Config) named(name string, at Position, compute func() *Value) *Value {
	var result *Value
	start := -1
	return &Value{pending: func() *Value {
		switch {
		case result != nil:
		case start >= 0:
			return fatal(at, "cycle: %s refers to %s", strings.Join(c.evaluating[start:], " refers to "), name)
		default:
			start = len(c.evaluating)
			c.evaluating = append(c.evaluating, name)
			result = compute().force()
			c.evaluating = c.evaluating[:start]
			if result.kind == kindInvalid {
				result.err.fatal = true
			}
		}
		return result
	}}
}
