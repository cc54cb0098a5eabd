package source

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/project"
)

// give sets the sources that --code names, and returns the functions that got one.
func give(p *project.Project, code map[string]string) (map[*project.Function]bool, error) {
	given := map[*project.Function]bool{}
	for _, name := range slices.Sorted(maps.Keys(code)) {
		functions, err := named(p, name)
		if err != nil {
			return nil, fmt.Errorf("--code %s: %w", name, err)
		}
		if code[name] == "" {
			return nil, fmt.Errorf("--code %s has no path; give FUNCTION=PATH", name)
		}
		for _, f := range functions {
			if given[f] && f.LogicalID != name { // a whole logical id overrides a shorter name
				continue
			}
			Replace(f, code[name])
			if f.Source.Kind == project.NoSource {
				return nil, fmt.Errorf("--code %s: %s", name, f.Source.Reason)
			}
			given[f] = true
		}
	}
	return given, nil
}

// Replace gives f the code at path. A Go package or an executable replaces the handler
// whatever its language, so the function then has the provided runtime.
func Replace(f *project.Function, path string) {
	if !IsNative(f.Runtime) && (IsMainPackage(path) || isFile(path) && !slices.Contains(scriptPackages, strings.ToLower(filepath.Ext(path)))) {
		f.Runtime, f.Handler = "", ""
	}
	f.Source = At(path, f.Runtime, f.Handler)
}

// scriptPackages are the endings of the files that a Python or Node.js function can be given.
var scriptPackages = []string{".zip", ".py", ".js", ".mjs", ".cjs"}

// instanceKey matches the key of a Terraform resource that has count or for_each.
var instanceKey = regexp.MustCompile(`\[("(\\.|[^"\\])*"|[^]]*)\]`)

// labels returns the parts of a logical id, without any instance keys.
func labels(logicalID string) []string {
	return strings.FieldsFunc(instanceKey.ReplaceAllString(logicalID, ""), func(r rune) bool { return r == '.' || r == '/' })
}

// named returns the functions that have a logical id or a name. Failing that, name may
// be the end of one resource's address or its module, and stands for all its instances.
func named(p *project.Project, name string) ([]*project.Function, error) {
	for _, matches := range []func(*project.Function) bool{
		func(f *project.Function) bool { return f.LogicalID == name || f.Name == name },
		func(f *project.Function) bool {
			return strings.HasSuffix(f.LogicalID, "."+name) || strings.HasSuffix("."+strings.Join(labels(f.LogicalID), "."), "."+name)
		},
		func(f *project.Function) bool {
			return strings.Contains("."+strings.Join(labels(f.LogicalID), "."), ".module."+strings.TrimPrefix(name, "module.")+".")
		},
	} {
		functions := slices.DeleteFunc(slices.Clone(p.Functions), func(f *project.Function) bool { return !matches(f) })
		if len(functions) == 0 {
			continue
		}
		if slices.ContainsFunc(functions, func(f *project.Function) bool {
			return !slices.Equal(labels(f.LogicalID), labels(functions[0].LogicalID))
		}) {
			return nil, fmt.Errorf("several functions have that name; give one of %s", logicalIDs(functions))
		}
		return functions, nil
	}
	if len(p.Functions) == 0 {
		return nil, fmt.Errorf("%s has no function", p.Files[0])
	}
	var known []string
	for _, f := range p.Functions {
		known = append(known, f.LogicalID, lastLabel(f.LogicalID), f.Name)
	}
	return nil, fmt.Errorf("there is no such function%s", cmp.Or(prose.Suggest(name, known), "; the functions are "+logicalIDs(p.Functions)))
}

func logicalIDs(functions []*project.Function) string {
	var ids []string
	for _, f := range functions {
		ids = append(ids, f.LogicalID)
	}
	return strings.Join(ids, ", ")
}
