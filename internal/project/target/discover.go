package target

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/source"
)

// Discover returns the target for a command that was given none: the one project under
// the working directory, or else in its repository. If there is no project, that is the
// one Go package that starts a Lambda handler.
func Discover() (string, error) {
	working, err := filepath.Abs(".")
	if err != nil {
		return "", err
	}
	var handlers []string
	for _, dir := range slices.Compact([]string{working, source.Root(working)}) {
		tree := source.Walk(dir)
		if tree.Partial {
			return "", project.Usagef("%s is too large to search for a project; name a template, a Terraform root or a Go main package", dir)
		}
		if projects := projectsIn(tree); len(projects) > 0 {
			return only(projects, "projects")
		}
		if len(handlers) == 0 {
			handlers = tree.Handlers()
		}
	}
	if len(handlers) == 0 {
		return "", project.Usagef("there is no target, and no project here; name a template, a Terraform root, a Go main package or an executable")
	}
	return only(handlers, "Go handlers and no project")
}

func only(paths []string, what string) (string, error) {
	if len(paths) > 1 {
		return "", project.Usagef("there are %d %s here; name one as the target:\n  %s", len(paths), what, source.List(paths, "\n  "))
	}
	return source.Relative(paths[0]), nil
}

// candidate is a template, a Terraform module, or the folder of another tool's project.
type candidate struct {
	children []string // the nested stacks or local modules that it names
	// maps says that it may connect a queue to a function.
	maps bool
}

// These read a file only far enough to list it. Its loader has the last word.
var (
	commentLine  = regexp.MustCompile(`(?m)^\s*(#|//).*`)
	resourcesKey = regexp.MustCompile(`(?m)^Resources\s*:|"Resources"\s*:`)
	childStack   = regexp.MustCompile(`(?:Location|TemplateURL)"?\s*:\s*["']?([^\s"',}]+)`)
	childModule  = regexp.MustCompile(`\bsource"?\s*[=:]\s*"(\.\.?[/\\][^"]*|\.\.)"`)
	mappingText  = regexp.MustCompile(`event_source_mapping|EventSourceMapping|Type"?\s*:\s*["']?SQS\b`)
)

// projectsIn returns the paths of a tree's root modules and top-level templates. If some
// of them map a queue to a function, it leaves out the rest.
func projectsIn(tree source.Tree) []string {
	candidates := map[string]*candidate{}
	for _, folder := range tree.Folders {
		addCandidates(candidates, folder)
	}
	isChild := map[string]bool{}
	for path, c := range candidates {
		for _, child := range c.children {
			isChild[child] = isChild[child] || child != path
		}
	}
	var roots, mapping []string
	for path := range candidates {
		if isChild[path] {
			continue
		}
		roots = append(roots, path)
		if mapsAQueue(candidates, path, map[string]bool{}) {
			mapping = append(mapping, path)
		}
	}
	if len(mapping) > 0 {
		roots = mapping
	}
	slices.Sort(roots)
	return roots
}

func mapsAQueue(candidates map[string]*candidate, path string, seen map[string]bool) bool {
	c := candidates[path]
	if c == nil || seen[path] {
		return false
	}
	seen[path] = true
	return c.maps || slices.ContainsFunc(c.children, func(child string) bool { return mapsAQueue(candidates, child, seen) })
}

func addCandidates(candidates map[string]*candidate, folder source.Folder) {
	add := func(path, text string, children *regexp.Regexp) {
		text = commentLine.ReplaceAllString(text, "")
		c := cmp.Or(candidates[path], new(candidate))
		candidates[path], c.maps = c, c.maps || mappingText.MatchString(text)
		for _, match := range children.FindAllStringSubmatch(text, -1) {
			c.children = append(c.children, filepath.Join(folder.Path, match[1]))
		}
	}
	for _, name := range folder.Files {
		switch path, extension := filepath.Join(folder.Path, name), filepath.Ext(name); {
		case name == "cdk.json" || name == "serverless.yml" || name == "serverless.yaml":
			candidates[folder.Path] = &candidate{maps: true} // only their own tools can tell
		case extension == ".tf" || extension == ".tofu" || strings.HasSuffix(name, ".tf.json"):
			add(folder.Path, source.Read(path), childModule)
		case extension == ".yaml" || extension == ".yml" || extension == ".template" || extension == ".json" && mayBeTemplate.MatchString(path):
			if text := source.Read(path); strings.Contains(text, "AWS::") && resourcesKey.MatchString(text) {
				add(path, text, childStack)
			}
		}
	}
}

// mayBeTemplate spares reading the many JSON files that are data.
var mayBeTemplate = regexp.MustCompile(`(?i)(template|stack|cloudformation|cfn|infra|sam)[^/\\]*([/\\][^/\\]+)?$`)

// deployer returns a line that names the project which deploys a Go package, or "".
// It loads only the few projects that are nearest to the package.
func deployer(options project.Options, path string) string {
	const nearest = 4
	abs, _ := filepath.Abs(path) // it has just been found
	projects := projectsIn(source.Walk(source.Root(path)))
	steps := func(project string) int {
		relative, _ := filepath.Rel(abs, project)
		return strings.Count(relative, "..")
	}
	slices.SortStableFunc(projects, func(a, b string) int { return cmp.Compare(steps(a), steps(b)) })
	for _, candidate := range projects[:min(len(projects), nearest)] {
		candidate = source.Relative(candidate)
		if p, err := ReadTemplates(options, candidate); err == nil && source.Find(p, nil) == nil && source.Deploys(p, path) {
			return fmt.Sprintf("%s deploys %s; name it as the target to use its settings", candidate, path)
		}
	}
	return ""
}
