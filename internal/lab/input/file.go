package input

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/sluice/sluice/internal/base/textfile"
	"github.com/sluice/sluice/internal/project"
)

// File is an experiment file, whose keys are the names of flags.
type File struct {
	// Flags receive the file's values, except for those that Given says the user has set.
	Flags        []flag.Flag
	Given        func(name string) bool
	Title, About string

	dir  string
	keys map[string]bool
}

// has reports whether the user has set a flag, on the command line or in the file.
func (f *File) has(name string) bool { return f.Given(name) || f.keys[name] }

// LoadAmong loads the argument that is an experiment, if one is, and returns the others, which are targets.
func (f *File) LoadAmong(arguments []string) (targets []string, _ error) {
	loaded := ""
	for _, path := range arguments {
		if isTarget(path) {
			targets = append(targets, path)
			continue
		}
		if loaded != "" {
			return nil, project.Usagef("neither %s nor %s is a project; give one experiment at most", loaded, path)
		}
		if err := f.Load(path); err != nil {
			return nil, project.Usagef("%s: %w", path, err)
		}
		loaded = path
	}
	return targets, nil
}

// projectKeys are top-level keys that a template has, and an experiment cannot have.
var projectKeys = []string{"Resources", "AWSTemplateFormatVersion", "Transform", "service", "resource", "module", "artifacts"}

// isTarget tells a project from an experiment. Either may be a YAML or JSON file, so then the keys decide.
func isTarget(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return err == nil && info.IsDir()
	}
	if slices.Contains([]string{".tf", ".tofu", ".go", ".ts", ".js", ".exe"}, filepath.Ext(path)) {
		return true
	}
	var document map[string]yaml.Node
	text, err := textfile.ReadFile(path, textfile.MaxSettings)
	if err != nil || yaml.Load([]byte(text), &document) != nil {
		isExecutable := info.Mode()&0o111 != 0 && filepath.Ext(path) == ""
		return isExecutable
	}
	return slices.ContainsFunc(projectKeys, func(key string) bool { return document[key].Kind != 0 })
}

// Load reads the file at path. A file of durations that it names is looked for beside it.
func (f *File) Load(path string) error {
	text, err := textfile.ReadFile(path, textfile.MaxSettings)
	if errors.Is(err, textfile.ErrOverLimit) {
		return fmt.Errorf("%w for an experiment; for measured times, use --duration file:PATH", err)
	} else if err != nil {
		return textfile.WithoutPath(err)
	}
	f.dir = filepath.Dir(path)
	return f.Parse(text)
}

// Parse reads the file's text.
func (f *File) Parse(text string) error {
	var documents []yaml.Node
	err := yaml.Load([]byte(text), &documents, yaml.WithAllDocuments())
	if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
		return fmt.Errorf("line %d: it is not YAML: %s", syntax.Mark.Line, syntax.Message)
	} else if err != nil {
		return err
	}
	if len(documents) != 1 || len(documents[0].Content) != 1 || documents[0].Content[0].Kind != yaml.MappingNode {
		return errors.New(`it is not an experiment; give one YAML document of lines such as "visibility: 10..60"`)
	}
	f.keys = map[string]bool{}
	for pair := range slices.Chunk(documents[0].Content[0].Content, 2) {
		name := strings.ReplaceAll(pair[0].Value, "_", "-") // as the JSON output spells it
		if f.keys[name] {
			return fmt.Errorf("line %d: %s is there twice; give it once, with a list for several values", pair[0].Line, name)
		}
		f.keys[name] = true
		if err := f.set(name, flatten(pair[1])); err != nil {
			return fmt.Errorf("line %d: %w", pair[0].Line, err)
		}
	}
	return nil
}

func (f *File) set(name, value string) error {
	switch i := slices.IndexFunc(f.Flags, func(f flag.Flag) bool { return f.Name == name }); {
	case name == "title":
		f.Title = value
	case name == "about":
		f.About = value
	case i < 0:
		names := []string{"title", "about"}
		for _, known := range f.Flags {
			names = append(names, known.Name)
		}
		return fmt.Errorf("an experiment has no key %q; choose from %s", name, strings.Join(names, ", "))
	case !f.Given(name):
		if err := f.Flags[i].Value.Set(value); err != nil {
			return fmt.Errorf("%s is %q; %w", name, value, err)
		}
		if d, ok := f.Flags[i].Value.(*Durations); ok && d.Path != "" && !filepath.IsAbs(d.Path) {
			d.Path = filepath.Join(f.dir, d.Path)
		}
	}
	return nil
}

// flatten writes a value as a flag takes it: [1, 2] as 1,2 and {p50: 2s} as p50=2s.
func flatten(node *yaml.Node) string {
	if node.Kind == yaml.AliasNode {
		return "*" + node.Value // no flag accepts this, so aliases are refused
	}
	var text strings.Builder
	for i, part := range node.Content {
		switch {
		case node.Kind == yaml.MappingNode && i%2 == 1:
			text.WriteString("=")
		case i > 0:
			text.WriteString(",")
		}
		text.WriteString(flatten(part))
	}
	return node.Value + text.String()
}
