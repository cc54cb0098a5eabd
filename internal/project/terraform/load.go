// Package terraform turns a Terraform or OpenTofu root module into a project. It reads
// the source through package eval, so it executes nothing and needs no state.
//
// A value that cannot be evaluated stops the load only if a queue or a mapping needs
// it. Anything else is left out, with a note.
package terraform

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/build"
	"github.com/sluice/sluice/internal/project/terraform/eval"
)

// Is reports whether path is a folder of Terraform files, or one of those files, which
// stands for its folder. A folder that also has Go code must mention a mapping.
func Is(path string) bool {
	entries, err := os.ReadDir(path)
	if err != nil {
		return eval.IsConfigFile(path)
	}
	isGo := build.IsGo(path)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		if entry.IsDir() || !eval.IsConfigFile(entry.Name()) {
			return false
		} else if !isGo {
			return true
		}
		source, _ := os.ReadFile(filepath.Join(path, entry.Name())) // what cannot be read mentions nothing
		return bytes.Contains(source, []byte("event_source_mapping"))
	})
}

// Region returns the region of the root's default AWS provider, or options.Region if
// the source does not give one. It leaves any fault for [Load] to report.
func Region(options project.Options, path string) string {
	fallback := options.Region
	options.Region = ""
	if config, err := open(options, path); err == nil {
		return cmp.Or(config.ProviderRegion(), fallback)
	}
	return fallback
}

func open(options project.Options, path string) (*eval.Config, error) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		path = filepath.Dir(path)
	}
	return eval.Load(path, eval.Options{
		Parameters: options.Parameters, VarFiles: options.VarFiles, Workspace: options.Workspace, Environ: os.Environ(),
		Region: options.Region, Account: options.Account, Endpoint: options.Endpoint, FIFO: options.FIFO, InTest: options.InTest,
	})
}

// loader gathers the resources of one Load. Its first error ends the load.
type loader struct {
	*project.Project
	options project.Options
	config  *eval.Config
	err     error

	queues    map[string]*project.Queue // these three are by name
	topics    map[string]*project.Topic
	functions map[string]*function
	names     map[[2]string]*reader // by type and name
	replaced  map[[2]string]string  // the names that replace sensitive ones, by type and name
	read      map[string]bool       // the types of resource that have been asked for
	noted     map[project.Note]bool
	// mayGrantMore says that a module which is not installed may add to a role.
	mayGrantMore bool
}

// Load reads the root module that path stands for; see [Is]. Options.Region replaces the
// provider's. Load leaves it to [project.Check] to find the values that AWS would refuse.
func Load(options project.Options, path string) (*project.Project, error) {
	config, err := open(options, path)
	if err != nil {
		return nil, err
	}
	l := &loader{
		Project: &project.Project{}, options: options, config: config,
		queues: map[string]*project.Queue{}, topics: map[string]*project.Topic{}, functions: map[string]*function{},
		names: map[[2]string]*reader{}, replaced: map[[2]string]string{}, read: map[string]bool{}, noted: map[project.Note]bool{},
	}
	for _, step := range []func(){
		l.readQueues, l.readTopics, l.readFunctions, l.readMappings, l.checkModules, l.readSubscriptions,
		l.readQueuePolicies, l.readTopicPolicies,
		l.readTables, l.readBuckets, l.readParameters, l.readSecrets, l.readRules,
		l.readEnvironments, l.readArtifacts, l.readPermissions,
		l.noteSkippedProducers, l.noteOtherTypes, l.checkParameters, l.checkNotEmpty,
	} {
		step()
		if l.err != nil {
			return nil, project.WithFiles(l.err, config.Files())
		}
	}
	l.Files = config.Files()
	for _, dir := range config.Folders() {
		for _, files := range []string{"*.tf", "*.tofu", "*.tfvars"} {
			l.Patterns = append(l.Patterns, filepath.Join(dir, files), filepath.Join(dir, files+".json"))
		}
	}
	return l.Project, l.DropRefused(options.Region, options.Account)
}

func (l *loader) fail(err error) { l.err = cmp.Or(l.err, err) }

func (l *loader) note(at eval.Position, format string, args ...any) {
	if n := (project.Note{At: project.Position(at), Text: fmt.Sprintf(format, args...)}); !l.noted[n] {
		l.noted[n], l.Notes = true, append(l.Notes, n)
	}
}

// instances returns a reader for each instance of some types, and the first reason why
// there may be more.
func (l *loader) instances(types ...string) ([]*reader, *eval.Error) {
	for _, typ := range types {
		l.read[typ] = true
	}
	resources, err := l.config.Resources(types...)
	readers := make([]*reader, len(resources))
	for i, resource := range resources {
		readers[i] = l.newReader(resource)
	}
	first, _ := errors.AsType[*eval.Error](err)
	return readers, first
}

// required returns the instances of a type without which the project would be wrong.
func (l *loader) required(typ string) []*reader {
	readers, err := l.instances(typ)
	if err != nil {
		l.fail(err)
	}
	return readers
}

// optional returns the instances of a type that the project can do without.
func (l *loader) optional(typ string) []*reader {
	readers, err := l.instances(typ)
	if err != nil {
		l.note(err.Position, "left out an %s: %s", typ, err.Message)
	}
	return readers
}

// declares returns the first block of a type of resource, whether or not it has instances.
func (l *loader) declares(wanted string) (eval.Position, bool) {
	for typ, at := range l.config.Types() {
		if typ == wanted {
			return at, true
		}
	}
	return eval.Position{}, false
}

// checkModules fails the load if a registry or git module that is not installed may declare
// a queue, a function or a mapping. The only hint of that is in the module's source address.
func (l *loader) checkModules() {
	_, declared := l.declares(mappingType)
	turnedOff := declared && len(l.required(mappingType)) == 0
	for _, missing := range l.config.MissingModules() {
		words := strings.FieldsFunc(strings.ToLower(missing.Module), func(r rune) bool { return r < 'a' || r > 'z' })
		mentions := func(list string) bool {
			return slices.ContainsFunc(strings.Fields(list), func(word string) bool { return slices.Contains(words, word) })
		}
		switch {
		case mentions("lambda sqs queue"):
			l.fail(missing)
		case mentions("vpc subnets acm route label"):
		case len(l.Mappings) == 0 && !turnedOff: // it may have the mapping
			l.fail(missing)
		default:
			l.mayGrantMore = true
			l.note(missing.Position, "%s to load what it declares", missing.Message)
		}
	}
}

// noteOtherTypes names the types of AWS resource that sluice has not read.
func (l *loader) noteOtherTypes() {
	const most = 6
	var types []string
	var first eval.Position
	for typ, at := range l.config.Types() {
		if !l.read[typ] && strings.HasPrefix(typ, "aws_") && !slices.Contains(types, typ) {
			types, first = append(types, typ), cmp.Or(first, at)
		}
	}
	if len(types) > most {
		l.note(first, "skipped %s and %s", strings.Join(types[:most], ", "), prose.Count(len(types)-most, "other type"))
	} else if len(types) > 0 {
		l.note(first, "skipped %s", strings.Join(types, ", "))
	}
}

// checkParameters refuses a parameter that would have no effect.
func (l *loader) checkParameters() {
	for _, name := range l.config.UnusedParameters() {
		l.fail(fmt.Errorf("%s: the configuration has no use for it%s", l.options.ParameterLabel(name), prose.Suggest(name, l.config.Variables())))
	}
}

// checkNotEmpty refuses a root in which nothing was found, since checking it would pass.
func (l *loader) checkNotEmpty() {
	if len(l.names)+len(l.Queues)+len(l.Rules)+len(l.Buckets) == 0 {
		l.fail(fmt.Errorf("%s creates no queue, function or other resource that sluice runs; name the root module that does, "+
			"or give the %s that turns them on", l.config.Folders()[0], l.options.Hint("--var-file or --workspace", "parameter")))
	}
}
