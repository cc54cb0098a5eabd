// Package cfn turns SAM and CloudFormation templates, and the output of cdk synth
// and serverless package, into a project. Loading builds and runs nothing.
//
// Evaluation is lazy. Only the resources that sluice runs are read, and a value
// that cannot be known locally stops the load only if a queue or a mapping
// needs it.
package cfn

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/project"
)

// loader gathers the stacks of one Load. The first error ends the load, but the code
// that reads properties need not check for one: after it, every value reads as absent.
type loader struct {
	project.Options
	*project.Project
	err     error
	stacks  []*stack
	active  []*resource     // those that are created, and of a type that sluice reads
	wanted  map[string]bool // keys that were looked for in Parameters
	spent   int             // bytes, against maxExpanded
	noted   map[project.Note]bool
	unset   map[*node]int       // indexes into Unresolved
	exports map[string][]export // by name, once one is needed

	queues    map[string]*declaredQueue // these three are by name
	topics    map[string]*declaredTopic
	functions map[string]*declaredFunction
	names     map[[2]string]*resource // by type and name
	stored    storedValues
	polled    polledARNs

	layers     map[string]*resource // by ARN, once they are referred to
	idUses     map[string]int       // how many stacks have each logical id
	configured bool                 // a samconfig file has been read
}

// Load reads the templates that paths stand for; see [Is]. They may import each
// other's exports. A mistake in one is an [*Error]. Load leaves it to [project.Check]
// to find the values that AWS would refuse.
func Load(options project.Options, paths ...string) (*project.Project, error) {
	l := &loader{
		Options: options, Project: &project.Project{}, wanted: map[string]bool{}, noted: map[project.Note]bool{}, unset: map[*node]int{},
		queues: map[string]*declaredQueue{}, topics: map[string]*declaredTopic{}, functions: map[string]*declaredFunction{},
		names: map[[2]string]*resource{}, polled: polledARNs{}, layers: map[string]*resource{},
	}
	l.Endpoint = cmp.Or(strings.TrimSuffix(l.Endpoint, "/"), "https://sqs."+l.Region+"."+arn.DNSSuffix(l.Region))
	for _, path := range paths {
		if err := l.open(path); err != nil {
			return nil, project.WithFiles(err, l.Files)
		}
	}
	for _, step := range []func(){
		l.readStacks, l.chooseResources,
		l.readQueues, l.readQueuePolicies, l.readTopics, l.readFunctions, l.readMappings, l.readServices, l.readPermissions,
		l.readEnvVars, l.noteSkippedProducers, l.checkOptions,
	} {
		step()
		if l.err != nil {
			return nil, project.WithFiles(l.err, l.Files)
		}
	}
	return l.Project, nil
}

func (l *loader) fail(err error) { l.err = cmp.Or(l.err, err) }

func (l *loader) note(at Position, format string, args ...any) {
	if n := (project.Note{At: project.Position(at), Text: fmt.Sprintf(format, args...)}); !l.noted[n] {
		l.noted[n], l.Notes = true, append(l.Notes, n)
	}
}

// noteLeftOut notes that an unresolved value is left out. It is for values that are not essential.
func (l *loader) noteLeftOut(e *Error) { l.note(e.Position, "left out %s", e.Message) }

func (l *loader) skip(r *resource, reason string) {
	if !r.generated || r.typ != roleType { // the note on its function covers a generated role
		l.Skipped = append(l.Skipped, project.Skipped{At: project.Position(r.Position), LogicalID: r.uniqueID(), Type: r.typ, Reason: reason})
	}
}

// each yields the active resources of some types, until the load fails.
func (l *loader) each(types ...string) iter.Seq[*resource] {
	return func(yield func(*resource) bool) {
		for _, r := range l.active {
			if slices.Contains(types, r.typ) && (l.err != nil || !yield(r)) {
				return
			}
		}
	}
}

const sections = "AWSTemplateFormatVersion Conditions Constants Description Globals Hooks Mappings Metadata Outputs Parameters Resources Rules Transform"

func (l *loader) readStacks() {
	for _, s := range l.stacks {
		s.readResources()
	}
	l.openNestedStacks()
	for _, s := range l.stacks {
		for m := range s.root.get("Parameters").all() {
			if _, given := l.Parameters[s.path()+m.key]; given {
				_, err := s.parameterValue(m.Position, m)
				l.fail(err)
			}
		}
		s.expandSAM()
		s.expandStateMachines()
	}
	for _, s := range l.stacks {
		s.forgetErrors()
	}
	for _, s := range l.stacks {
		s.checkCycles()
	}
	l.countIDs()
}

// refuseMisspeltSections refuses a section whose name is nearly one of known. Any other may
// be for something that sluice does not run, or only a place for YAML anchors.
func (l *loader) refuseMisspeltSections(name string, parent *node, known []string) {
	for m := range parent.all() {
		if hint := suggest(m.key, known); hint != "" && !slices.Contains(known, m.key) {
			l.fail(m.errorf("%s has no section %q%s", name, m.key, hint))
		}
	}
}

// chooseResources sorts resources into those that are read and those skipped.
func (l *loader) chooseResources() {
	known := slices.Sorted(maps.Keys(propertiesOf))
	for _, s := range l.stacks {
		for _, r := range s.ordered {
			if r.isNestedStack() || r.isLayer() { // these are reported when they are opened or used
				continue
			}
			properties, read := propertiesOf[r.typ]
			if !read && !r.isService() {
				if i := slices.IndexFunc(known, func(typ string) bool { return isMisspelling(r.typ, typ) }); i >= 0 {
					l.fail(r.node.find("Type").errorf("%s has the Type %q; did you mean %s?", r.id, r.typ, known[i]))
				}
				l.skip(r, "")
				continue
			}
			switch created, err := r.created(); {
			case unresolved(err) != nil && r.typ != queueType && !r.feedsFromQueue():
				l.skip(r, unresolved(err).Message)
			case err != nil && r.isService():
				l.skip(r, err.Error())
			case err != nil:
				r.properties().ok(err)
			case !created:
				l.skip(r, r.condition.text+" is false")
			case r.isService():
				l.active = append(l.active, r)
			default:
				r.keepOnly(properties)
				l.active = append(l.active, r)
			}
		}
	}
}

// checkOptions refuses a --parameter or a --config-env that would have no effect.
func (l *loader) checkOptions() {
	if l.ConfigEnv != "" && !l.configured {
		l.fail(fmt.Errorf("--config-env %s: there is no samconfig.toml or samconfig.yaml beside the template", l.ConfigEnv))
	}
	declared := slices.Collect(maps.Keys(l.wanted))
	for _, s := range l.stacks {
		for m := range s.root.get("Parameters").all() {
			declared = append(declared, s.path()+m.key)
		}
	}
	slices.Sort(declared)
	for _, key := range slices.Sorted(maps.Keys(l.Parameters)) {
		if !slices.Contains(declared, key) {
			l.fail(fmt.Errorf("%s: the template has no use for it%s", l.ParameterLabel(key), suggest(key, declared)))
		}
	}
}
