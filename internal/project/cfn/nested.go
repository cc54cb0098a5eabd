package cfn

import (
	"cmp"
	"os"
	"path"
	"regexp"
	"strings"
)

const (
	nestedStackType = "AWS::CloudFormation::Stack"
	applicationType = "AWS::Serverless::Application"

	maxNesting = 20   // levels of stacks, or of includes
	maxStacks  = 2500 // AWS lets one deployment create this many resources
)

func (r *resource) isNestedStack() bool { return r.typ == nestedStackType || r.typ == applicationType }

// openNestedStacks adds the nested stacks at every level.
func (l *loader) openNestedStacks() {
	for _, s := range l.stacks { // the stacks that this loop adds are opened by openNested
		s.openNested()
	}
}

func (s *stack) openNested() {
	for _, r := range s.ordered {
		if !r.isNestedStack() {
			continue
		}
		if child := r.nestedStack(); child != nil {
			child.openNested()
		}
	}
}

// nestedStack returns the stack that r declares, or nil if that is skipped.
func (r *resource) nestedStack() *stack {
	s := r.stack
	if child, opened := s.nested[r.id]; opened || s.err != nil {
		return child
	}
	s.nested[r.id] = nil
	file, reason := r.nestedTemplate()
	if file == "" {
		s.skip(r, reason)
		return nil
	}
	if strings.Count(s.path(), "/") >= maxNesting || len(s.stacks) >= maxStacks {
		s.fail(r.errorf("%s nests more than %d deep, or more than %d stacks; check that %s does not contain itself", r.id, maxNesting, maxStacks, file))
		return nil
	}
	root, err := s.parseNamed(r.Position, file)
	if err == nil && !hasResources(root) && !s.outermost().synthesized { // the CDK's may be empty
		err = r.errorf("%s has no Resources section, so it is not a template", file)
	}
	s.fail(err)
	if s.err != nil {
		return nil
	}
	child := s.addStack(file, s.name+"-"+r.shortID()+"-"+strings.ToUpper(s.stableID(r.id)[:6]), root)
	child.parent, s.nested[r.id] = r, child
	child.readResources()
	declared := child.root.get("Parameters")
	for name, v := range r.properties().ignoringUnresolved().get("Parameters").members() {
		if declared.find(name) == nil && declared.find(transformKey) == nil {
			v.refuse("is not a parameter of %s%s", file, suggest(name, declared.keys()))
		}
	}
	return child
}

// nestedTemplate returns the file of a nested stack, or the reason that there is none.
func (r *resource) nestedTemplate() (file, reason string) {
	v := r.properties()
	var location string
	missed := v.try(func(v value) {
		if created, err := r.created(); !v.ok(err) || !created {
			reason = r.condition.text + " is false"
			return
		}
		if asset := r.node.get("Metadata", "aws:asset:path"); asset != nil {
			location = asset.text
		} else if r.typ == nestedStackType {
			location = v.need("TemplateURL").text()
		} else if v := v.need("Location"); !v.eval().is(objectKind) {
			location = v.text()
		}
	})
	if isRemote(location) {
		location = r.stack.asset(path.Base(location))
	}
	switch {
	case missed != nil:
		return "", missed.Message
	case location == "":
		return "", cmp.Or(reason, "its template is not a local file")
	}
	file = beside(r.stack.file, location)
	// As in the SAM CLI, the paths in a template that is a link start from its target.
	if target, err := os.Readlink(file); err == nil {
		file = beside(file, target)
	}
	return file, ""
}

// nestedAttribute is [resource.attribute] for a nested stack.
func (r *resource) nestedAttribute(at Position, name string) (*node, error) {
	given, missing := r.attribute(at, name)
	child := r.nestedStack()
	output, isOutput := strings.CutPrefix(name, "Outputs.")
	switch {
	case child == nil || missing == nil:
		return given, cmp.Or(r.stack.err, missing)
	case isOutput:
		return child.output(at, output, missing)
	case name == "":
		return child.ref(at, "AWS::StackId", "")
	}
	return nil, missing
}

// cdkSuffix is what the CDK adds to a nested stack's own id.
var cdkSuffix = regexp.MustCompile(`\BNestedStack\w+NestedStackResource[0-9A-F]{8}$`)

func (r *resource) shortID() string { return cdkSuffix.ReplaceAllString(r.id, "") }

// path returns the logical ids that lead to a nested stack, each followed by a slash.
func (s *stack) path() string {
	if s.parent == nil {
		return ""
	}
	return s.parent.stack.path() + s.parent.shortID() + "/"
}

// outermost returns the top-level stack that contains s, or s itself if it is not nested.
func (s *stack) outermost() *stack {
	if s.parent == nil {
		return s
	}
	return s.parent.stack.outermost()
}

// uniqueID returns r's logical id. If another stack has that id too, a nested
// resource gets its path as well, as in the SAM CLI's Workers/Queue.
func (r *resource) uniqueID() string {
	if r.stack != nil && r.stack.parent != nil && r.stack.idUses[r.id] > 1 {
		return r.stack.path() + r.id
	}
	return r.id
}

func (l *loader) countIDs() {
	l.idUses = map[string]int{}
	for _, s := range l.stacks {
		for id := range s.resources {
			l.idUses[id]++
		}
	}
}

// parameterValue evaluates a parameter. What the parent stack or samconfig gives takes the
// place of its default. In --parameter, a nested stack's parameter is named by its path.
func (s *stack) parameterValue(at Position, declaration member) (*node, error) {
	passed := s.overrides.get(declaration.key)
	if _, given := s.Parameters[s.path()+declaration.key]; s.parent != nil && !given {
		var err error
		if passed, err = s.parent.argument(declaration.key); err != nil {
			return nil, err
		}
	}
	if passed != nil {
		declaration.Position = passed.Position // where to fix a value that breaks a constraint
		declaration.value = merge(declaration.value, passed.object().with("Default", passed))
	}
	declaration.key = s.path() + declaration.key
	return s.parameter(at, &declaration)
}

// argument returns what r passes to a parameter of its nested stack, or nil.
func (r *resource) argument(name string) (*node, error) {
	arguments, err := r.stack.eval(r.props.get("Parameters"))
	written := arguments.get(name)
	if written == nil {
		return nil, err
	}
	value, err := r.stack.eval(written)
	if value.is(listKind) {
		value, err = r.stack.join(written.Position, ",", written)
	}
	if err != nil || !value.isScalar() {
		return value, err
	}
	return written.Position.text(value.text), nil
}
