package cfn

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/project/source"

	"github.com/sluice/sluice/internal/project"
)

var (
	extensions    = []string{".yaml", ".yml", ".json", ".template"}
	usualNames    = []string{"template.yaml", "template.yml", "template.json"}
	assemblyNames = []string{"manifest.json", filepath.Join("cdk.out", "manifest.json")}
)

// Is reports whether path is a template, a folder with one, the output of cdk synth,
// or a service of the Serverless Framework.
func Is(path string) bool {
	if isDir(path) {
		return firstFile(path, usualNames) != "" || assembly(path) != "" || serverlessPackage(path) != "" ||
			firstFile(path, slices.Concat(serverlessFiles, configNames)) != "" && !source.IsMainPackage(path)
	}
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) || slices.Contains(serverlessFiles, filepath.Base(path))
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// firstFile returns the path of the first of names that is a file in dir, or "".
func firstFile(dir string, names []string) string {
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// assembly returns the manifest of the cloud assembly at or under dir, or "".
func assembly(dir string) string {
	// The CDK marks its output with a file that is itself called cdk.out.
	if manifest := firstFile(dir, assemblyNames); manifest != "" && firstFile(filepath.Dir(manifest), []string{"cdk.out"}) != "" {
		return manifest
	}
	return ""
}

// open adds the stacks that path stands for.
func (l *loader) open(path string) error {
	if !isDir(path) {
		return l.openFile(path)
	}
	if file := firstFile(path, usualNames); file != "" {
		return l.openTemplate(file, filepath.Dir(file))
	}
	if manifest := assembly(path); manifest != "" {
		return l.openAssembly(manifest)
	}
	if file := firstFile(path, serverlessFiles); file != "" {
		return l.openFile(file)
	}
	if serverlessPackage(path) != "" {
		return l.openServerless(path)
	}
	config, err := l.readConfig(path)
	if template := cmp.Or(config.get("template_file"), config.get("template")); template != nil {
		file := beside(template.File, template.text)
		if firstFile("", []string{file}) == "" {
			return template.errorf("the template %s does not exist", file)
		}
		return l.openTemplate(file, path)
	}
	return cmp.Or(err, fmt.Errorf("%s holds no template.yaml, template.json or cdk.out; name the template's file", path))
}

func (l *loader) openFile(path string) error {
	dir, base := filepath.Dir(path), filepath.Base(path)
	if name, ok := strings.CutSuffix(base, ".template.json"); ok && assembly(dir) != "" {
		return l.openSynthesized(path, name)
	}
	if base == serverlessTemplate || slices.Contains(serverlessFiles, base) && !isTemplate(path) {
		return l.openServerless(dir)
	}
	return l.openTemplate(path, dir)
}

func (l *loader) openAssembly(manifest string) error {
	root, err := l.parseFile(manifest)
	for m := range root.get("artifacts").all() {
		dir, properties := filepath.Dir(manifest), m.value.get("properties")
		switch m.value.get("type").plain() {
		case "aws:cloudformation:stack":
			err = l.openSynthesized(filepath.Join(dir, properties.get("templateFile").plain()), cmp.Or(properties.get("stackName").plain(), m.key))
		case "cdk:cloud-assembly": // a stage
			if nested := filepath.Join(dir, properties.get("directoryName").plain(), "manifest.json"); len(nested) > len(manifest) {
				err = l.openAssembly(nested)
			}
		}
		if err != nil {
			return err
		}
	}
	return err
}

// openSynthesized adds a stack that the CDK wrote, which may have no resources.
func (l *loader) openSynthesized(file, name string) error {
	root, err := l.parseFile(file)
	l.addStack(file, cmp.Or(l.StackName, name), root).synthesized = true
	return err
}

func hasResources(root *node) bool {
	return root.get("Resources").is(objectKind) || root.find(transformKey) != nil
}

// isTemplate reports whether a file is a template, whatever it is called.
func isTemplate(file string) bool {
	root, _ := (&loader{Project: &project.Project{}, noted: map[project.Note]bool{}}).parseFile(file)
	return hasResources(root)
}

// openTemplate adds a template, with the settings of the samconfig file in dir, if there is one.
func (l *loader) openTemplate(file, dir string) error {
	root, err := l.parseFile(file)
	if err != nil {
		return err
	}
	if !hasResources(root) {
		return Position{file, 1}.errorf("no Resources section, so this is not a SAM or CloudFormation template")
	}
	folder, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	// What sam build writes belongs to the same stack as its source.
	if source, built := strings.CutSuffix(folder, filepath.Join(".aws-sam", "build")); built {
		folder, dir = source, filepath.Join(dir, "..", "..")
	}
	// Kept short, since templates build names of at most 64 characters on it.
	name := notAlphanumeric.ReplaceAllString(filepath.Base(folder), "-")
	name = cmp.Or(strings.Trim(name[:min(len(name), 32)], "-"), "stack")
	config, err := l.readConfig(dir)
	if err != nil {
		return err
	}
	return l.addStack(file, cmp.Or(l.StackName, config.get("stack_name").plain(), name), root).configure(config)
}
