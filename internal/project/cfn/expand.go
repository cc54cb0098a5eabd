package cfn

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/textfile"
)

const (
	transformKey  = "Fn::Transform"
	forEachPrefix = "Fn::ForEach::"
	// macroType is the type given to an Fn::Transform under Resources that could not be expanded.
	macroType = "macro"
	// valueDepth is the depth of a resource's Properties. The template is at depth 0.
	valueDepth = 3
)

// expandTemplate replaces each local AWS::Include and each Fn::ForEach with what it stands for.
func (s *stack) expandTemplate() {
	s.root = s.expand(s.root, 0, func(*node) {})
	// Loops and includes may use parameters and mappings, so those come first.
	for _, section := range []string{"Parameters", "Mappings", "Conditions", "Globals", "Resources", "Outputs"} {
		if m := s.root.find(section); m != nil {
			m.value = s.expandDeep(m.value, 1)
		}
	}
}

func (s *stack) expandDeep(n *node, depth int) *node {
	return s.expand(n, depth, func(n *node) {
		for i, item := range n.items {
			n.items[i] = s.expandDeep(item, depth+1)
		}
		for i, m := range n.members {
			n.members[i].value = s.expandDeep(m.value, depth+1)
		}
	})
}

// expand expands the members of n itself, and then calls next with the result. A mistake
// inside a resource's properties is reported only when that value is evaluated, since
// most includes are for things that sluice does not run, such as an API's definition.
func (s *stack) expand(n *node, depth int, next func(*node)) *node {
	if n == nil || s.err != nil {
		return n
	}
	expanded, err := s.expandMembers(n, depth, nil)
	if depth > maxDepth {
		err = n.tooDeep()
	}
	switch {
	case err == nil && expanded != nil:
		next(expanded)
	case err != nil && depth >= valueDepth && s.spent <= maxExpanded:
		expanded = n.object().with(transformKey, nil)
		s.results[expanded] = result{done: true, err: err}
	case err != nil:
		s.fail(err)
		return n
	}
	return expanded
}

func isMacro(m member) bool { return m.key == transformKey || strings.HasPrefix(m.key, forEachPrefix) }

// expandMembers puts what n's includes and loops give among its other members. An include
// that stands alone may give any value. Including lists the files that led to n.
func (s *stack) expandMembers(n *node, depth int, including []string) (*node, error) {
	if n == nil || !slices.ContainsFunc(n.members, isMacro) {
		return n, nil
	}
	expanded := n.object()
	for m := range n.all() {
		var parts []*node
		var err error
		switch {
		case m.key == transformKey:
			parts = make([]*node, 1)
			if parts[0], err = s.include(m, depth, including); err == nil && len(n.members) == 1 {
				return parts[0], nil
			}
		case isMacro(m):
			parts, err = s.forEach(m, depth, including)
		default:
			parts = []*node{m.object().set(m)}
		}
		switch e := unresolved(err); {
		case e != nil && depth < valueDepth && m.key == transformKey: // the rest of the section is still of use
			expanded.set(m)
			s.noteLeftOut(e)
		case e != nil && n == s.root.get("Outputs"):
			s.noteLeftOut(e)
		case err != nil:
			return nil, err
		}
		for _, part := range parts {
			if part != nil && part.kind != objectKind {
				return nil, m.errorf("%s must give an object here, not %s", m.key, part.describe())
			}
			for added := range part.all() {
				if old := expanded.find(added.key); old != nil && added.key != transformKey {
					return nil, added.errorf("%.80q is declared twice, here and at %v; rename one", added.key, old.Position)
				}
				expanded.set(added)
			}
		}
	}
	return expanded, nil
}

// include returns the content of the file that an Fn::Transform names.
func (s *stack) include(transform member, depth int, including []string) (*node, error) {
	if name := transform.value.get("Name").plain(); name != "AWS::Include" {
		return nil, &Error{transform.Position, "Fn::Transform, since sluice runs no macro but AWS::Include; write the value out", true}
	}
	location, err := s.evalText(transform.value.get("Parameters", "Location"))
	switch {
	case err != nil:
		return nil, err
	case location == "":
		return nil, transform.errorf("AWS::Include needs Parameters with a Location")
	case isRemote(location):
		return nil, &Error{transform.Position, "AWS::Include of " + location + ", which is not a local file; give its Location as a path", true}
	}
	file := beside(transform.File, location)
	including = append(slices.Clip(including), transform.File)
	if slices.Contains(including, file) || len(including) > maxNesting {
		return nil, transform.errorf("circular reference: %s includes itself", file)
	}
	content, err := s.parseNamed(transform.Position, file)
	if err != nil {
		return nil, err
	}
	return s.expandMembers(content, depth, including)
}

func isRemote(location string) bool { return strings.Contains(location, "://") }

// beside returns what path means when it is written in file.
func beside(file, path string) string {
	path = strings.ReplaceAll(path, `\`, "/")
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

// parseNamed parses a file that another one names at a position. Each use after
// the first counts as expansion, so that files cannot multiply each other without end.
func (l *loader) parseNamed(at Position, file string) (*node, error) {
	repeated := slices.Contains(l.Files, file)
	root, err := l.parseFile(file)
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, at.errorf("cannot read %s: %v", file, textfile.WithoutPath(err))
	}
	if err == nil && repeated {
		const readCost = 4 << 10 // so that small files cannot be read millions of times
		err = l.spend(at, readCost+root.size())
	}
	return root, err
}

// size returns what n counts for against maxExpanded.
func (n *node) size() int {
	if n == nil {
		return nodeSize
	}
	size := nodeSize + len(n.text)
	for _, item := range n.items {
		size += item.size()
	}
	for _, m := range n.members {
		size += len(m.key) + m.value.size()
	}
	return size
}

// forEach returns an object for each turn of one of the loops of AWS::LanguageExtensions.
func (s *stack) forEach(loop member, depth int, including []string) ([]*node, error) {
	if !loop.value.is(listKind) || len(loop.value.items) != 3 {
		return nil, loop.errorf("Fn::ForEach takes [identifier, list, object]")
	}
	args := loop.value.items
	items, err := s.evalList(loop.Position, args[1])
	var turns []*node
	for _, item := range items {
		text, err := s.evalText(item)
		if err != nil {
			return nil, err
		}
		turn, err := s.expandMembers(s.substitute(args[2], args[0].plain(), text), depth, including)
		if err = cmp.Or(s.err, err); err != nil {
			return nil, err
		}
		turns = append(turns, turn)
	}
	return turns, err
}

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]+`)

// substitute returns a copy of n with a loop's identifier replaced.
func (s *stack) substitute(n *node, identifier, text string) *node {
	if n == nil || s.err != nil {
		return nil
	}
	if name, argument := n.intrinsic(); name == "Ref" && argument.plain() == identifier {
		return n.Position.text(text)
	}
	replace := func(in string) string {
		s.fail(s.spend(n.Position, nodeSize+len(in)+len(text)*strings.Count(in, "{"+identifier+"}")))
		if s.err != nil {
			return in
		}
		if strings.Contains(in, "&{") {
			in = strings.ReplaceAll(in, "&{"+identifier+"}", notAlphanumeric.ReplaceAllString(text, ""))
		}
		return strings.ReplaceAll(in, "${"+identifier+"}", text)
	}
	replaced := &node{Position: n.Position, kind: n.kind, text: replace(n.text)}
	for _, item := range n.items {
		replaced.items = append(replaced.items, s.substitute(item, identifier, text))
	}
	for _, m := range n.members {
		replaced.set(member{m.Position, replace(m.key), s.substitute(m.value, identifier, text)})
	}
	return replaced
}
