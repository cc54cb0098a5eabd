package cfn

import (
	"regexp"
	"strings"
)

// stack is one template.
type stack struct {
	*loader
	file      string
	name      string
	root      *node
	assets    *node                // the CDK's list, once it is needed
	artifacts map[string]string    // the Serverless Framework's zips, by file name
	resources map[string]*resource // by logical id
	ordered   []*resource
	results   map[*node]result

	synthesized bool              // by the CDK
	overrides   *node             // of parameters, from samconfig
	parent      *resource         // what declares it, if it is nested
	nested      map[string]*stack // by logical id; nil for one that is not loaded
}

func (l *loader) addStack(file, name string, root *node) *stack {
	s := &stack{loader: l, file: file, name: name, root: root, resources: map[string]*resource{}, results: map[*node]result{}, nested: map[string]*stack{}}
	l.stacks, l.exports = append(l.stacks, s), nil
	return s
}

func (s *stack) add(r *resource) *resource {
	if other := s.resources[r.id]; other != nil {
		s.fail(r.errorf("SAM needs the logical id %s here, which line %d has taken; rename one", r.id, other.Line))
	}
	r.stack, s.resources[r.id], s.ordered = s, r, append(s.ordered, r)
	return r
}

var (
	validLogicalID = regexp.MustCompile(`^[A-Za-z0-9]+$`)
	validType      = regexp.MustCompile(`^\w+(::[\w@-]+)+$`)
)

// readResources lists what the template declares. It evaluates only what its includes and loops need.
func (s *stack) readResources() {
	s.expandTemplate()
	s.refuseMisspeltSections("a template", s.root, strings.Fields(sections))
	s.refuseMisspeltSections("Globals", s.root.get("Globals"), []string{"Function"})
	for m := range s.root.get("Resources").all() {
		r := &resource{Position: m.Position, id: m.key, typ: m.value.get("Type").plain(), node: m.value,
			props: m.value.get("Properties"), condition: m.value.get("Condition")}
		switch {
		case m.key == transformKey:
			r.typ = macroType
		case !validLogicalID.MatchString(m.key) || len(m.key) > 255:
			s.fail(m.errorf("the logical id %.80q must be up to 255 letters and digits", m.key))
		case !validType.MatchString(r.typ):
			s.fail(m.errorf("%s needs a Type such as %s, and has %s", m.key, queueType, m.value.get("Type").describe()))
		}
		s.add(r)
		if _, read := propertiesOf[r.typ]; read {
			r.properties().child(m.Position, "", m.value).exactly(resourceKeys)
		}
	}
}
