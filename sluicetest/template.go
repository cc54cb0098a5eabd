package sluicetest

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/project"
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
		Region: sluice.DefaultRegion, Account: sluice.DefaultAccount, Endpoint: s.URL(), Parameters: map[string]string{},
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
	s.mu.Lock()
	defer s.mu.Unlock()
	s.templates = append(s.templates, loaded)
}

// Handle gives a handler to the function of a loaded template that has a logical
// id or a name. A handler is anything that lambda.Start takes, or a [Process].
func (s *Server) Handle(function string, handler any) {
	s.t.Helper()
	p, f := s.declared(function)
	stack := sluice.Stack{Functions: []sluice.Function{f.Function}, Policies: map[string]string{f.Name: f.Policy}}
	s.setHandler(&stack.Functions[0], handler, p)
	for _, m := range p.Mappings {
		if m.FunctionName() == f.Name {
			stack.Mappings = append(stack.Mappings, m.Mapping)
		}
	}
	s.check(s.Sluice.Apply(stack))
}

// Env returns the environment variables that a loaded template gives a function.
// They are set only for a [Process], since any other handler shares its process with other tests.
func (s *Server) Env(function string) map[string]string {
	s.t.Helper()
	_, f := s.declared(function)
	return maps.Clone(f.Environment)
}

// declared returns a function, and the last project to be loaded that has it.
func (s *Server) declared(function string) (*project.Project, *project.Function) {
	s.t.Helper()
	name := s.Sluice.Resolve(function)
	var known []string
	for _, p := range slices.Backward(s.loaded()) {
		for _, f := range p.Functions {
			if f.Name == name {
				return p, f
			}
			known = append(known, f.LogicalID)
		}
	}
	s.t.Fatalf("sluicetest: no loaded template has the function %s; the functions are %v", function, known)
	return nil, nil
}

func (s *Server) loaded() []*project.Project {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.templates
}
