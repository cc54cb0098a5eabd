package sluicetest

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/source"
	"github.com/sluice/sluice/internal/project/target"
)

// Load creates the queues, functions, tables, buckets and other resources of a SAM or
// CloudFormation template, a cdk.out folder or a Terraform root module. Each parameter
// is KEY=VALUE.
//
// It builds no code. A function's mappings stay disabled until [Server.Handle]
// gives it a handler.
func (s *Server) Load(path string, parameters ...string) {
	s.t.Helper()
	options := project.Options{
		Region: s.options.Region, Account: sluice.DefaultAccount, Endpoint: s.URL(), Parameters: map[string]string{}, InTest: true,
	}
	for _, parameter := range parameters {
		key, value, ok := strings.Cut(parameter, "=")
		if !ok {
			s.t.Fatalf("sluicetest: the parameter %q has no value; write KEY=VALUE", parameter)
		}
		options.Parameters[key] = value
	}
	loaded, err := target.ReadTemplates(options, path)
	s.check(err)
	dependOn(loaded.Files...)
	for _, pattern := range loaded.Patterns {
		dependOn(filepath.Dir(pattern)) // a folder changes when it gains a file
	}
	s.check(project.Check(options.Region, options.Account, loaded))
	for _, note := range loaded.SettingNotes() {
		s.t.Logf("sluicetest: %v", note)
	}

	stack := loaded.Stack()
	for i := range stack.Mappings {
		stack.Mappings[i].Disabled = true
	}
	s.check(s.Sluice.Apply(stack))
	s.declare(loaded)
}

// declaration is a function of a loaded project.
type declaration struct {
	*project.Function
	mappings []sluice.Mapping
	// findSources gives the project's functions their sources. It may search the
	// repository, so it is called only for a [Process].
	findSources func() error
}

// declare notes a project's functions. Each replaces an earlier one of its name.
func (s *Server) declare(p *project.Project) {
	mappings := map[string][]sluice.Mapping{}
	for _, m := range p.Mappings {
		mappings[m.FunctionName()] = append(mappings[m.FunctionName()], m.Mapping)
	}
	findSources := sync.OnceValue(func() error { return source.Find(p, nil) })
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range p.Functions {
		s.declarations[f.Name] = &declaration{f, mappings[f.Name], findSources}
	}
}

// Handle gives a handler to the function of a loaded template that has a logical
// id or a name. A handler is anything that lambda.Start takes, or a [Process].
func (s *Server) Handle(function string, handler any) {
	s.t.Helper()
	d := s.declared(function)
	f := d.Function.Function
	s.setHandler(&f, handler, d)
	s.check(s.Sluice.Apply(sluice.Stack{Functions: []sluice.Function{f}, Mappings: d.mappings, Policies: map[string]string{f.Name: d.Policy}}))
}

// Env returns the environment variables that a loaded template gives a function.
// They are set only for a [Process], since any other handler shares its process with other tests.
func (s *Server) Env(function string) map[string]string {
	s.t.Helper()
	return maps.Clone(s.declared(function).Environment)
}

func (s *Server) declared(function string) *declaration {
	s.t.Helper()
	name := s.Sluice.Resolve(function)
	s.mu.Lock()
	d := s.declarations[name]
	s.mu.Unlock()
	if d == nil {
		var known []string
		for _, other := range s.allDeclared() {
			known = append(known, other.LogicalID)
		}
		s.t.Fatalf("sluicetest: no loaded template has the function %s; the functions are %v", function, known)
	}
	return d
}

// allDeclared returns the functions of every loaded project, in the order of their logical ids.
func (s *Server) allDeclared() []*declaration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.declarations), func(a, b *declaration) int { return strings.Compare(a.LogicalID, b.LogicalID) })
}
