package cfn

import (
	"slices"
	"strings"
)

// checkCycles refuses resources that depend on each other, as CloudFormation does.
func (s *stack) checkCycles() {
	done := map[*resource]bool{} // false while a resource is on the path
	var path []string
	var visit func(at Position, id string)
	visit = func(at Position, id string) {
		id, _, _ = strings.Cut(id, ".")
		r := s.resources[id]
		finished, seen := done[r]
		if r == nil || finished || propertiesOf[r.typ] == "" || s.err != nil {
			return
		}
		if seen {
			s.fail(at.errorf("circular reference: %s; AWS cannot create these either, so build one of the ARNs from a fixed name with Fn::Sub",
				strings.Join(append(path[slices.Index(path, id):], id), " -> ")))
			return
		}
		done[r], path = false, append(path, id)
		if created, _ := r.created(); created {
			for m := range r.props.all() {
				// SAM turns these properties into separate resources, so they cannot form a cycle here.
				if m.key != "Events" && m.key != "EventInvokeConfig" && m.key != "DeploymentPreference" {
					s.references(m.value, visit)
				}
			}
			if after := r.node.get("DependsOn"); after != nil {
				for _, n := range append([]*node{after}, after.items...) {
					visit(after.Position, n.plain())
				}
			}
		}
		done[r], path = true, path[:len(path)-1]
	}
	for _, r := range s.ordered {
		visit(r.Position, r.id)
	}
}

// references calls visit with each name that n refers to.
func (s *stack) references(n *node, visit func(at Position, name string)) {
	if n == nil {
		return
	}
	name, argument := n.intrinsic()
	first := argument
	if argument.is(listKind) && len(argument.items) > 0 {
		first = argument.items[0]
	}
	switch name {
	case "Ref", "Fn::GetAtt":
		visit(n.Position, first.plain())
	case "Fn::Sub":
		for _, variable := range subVariable.FindAllString(first.plain(), -1) {
			variable = variable[2 : len(variable)-1]
			if len(argument.items) < 2 || argument.items[1].find(variable) == nil {
				visit(n.Position, variable)
			}
		}
	case "Fn::If": // only the branch that is taken
		branch, err := s.call(n.Position, name, argument)
		if err == nil {
			s.references(branch, visit)
		}
		return
	}
	for _, item := range n.items {
		s.references(item, visit)
	}
	for _, m := range n.members {
		s.references(m.value, visit)
	}
}
