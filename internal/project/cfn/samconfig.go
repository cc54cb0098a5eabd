package cfn

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// configNames are in the order in which the SAM CLI looks for them.
var configNames = []string{"samconfig.toml", "samconfig.yaml", "samconfig.yml"}

// readConfig returns the options that sam deploy would take from the samconfig file in dir, or nil.
func (l *loader) readConfig(dir string) (*node, error) {
	file := firstFile(dir, configNames)
	if file == "" {
		return nil, nil
	}
	l.configured = true
	root, err := l.parseFile(file)
	if err != nil {
		return nil, err
	}
	environment := root.find(cmp.Or(l.ConfigEnv, "default"))
	if environment == nil {
		at := Position{file, 1}
		names := cmp.Or(strings.Join(slices.DeleteFunc(root.keys(), func(key string) bool { return !root.get(key).is(objectKind) }), ", "), "none")
		if l.ConfigEnv != "" {
			return nil, at.errorf("there is no environment %q for --config-env; the file has %s", l.ConfigEnv, names)
		}
		l.note(at, "not used, since it has no default environment; %s (it has %s)",
			l.Hint("to choose one, give --config-env", "give Load the parameters of one"), names)
		return nil, nil
	}
	options := environment.object()
	for _, command := range []string{"global", "deploy"} {
		for m := range environment.value.get(command, "parameters").all() {
			options.set(m)
		}
	}
	if name := options.get("stack_name"); name != nil && !validStackName.MatchString(name.text) {
		l.note(name.Position, "ignored the stack_name %.80q: AWS takes a letter and then up to 127 letters, digits and hyphens", name.text)
		options.with("stack_name", nil)
	}
	return options, nil
}

var validStackName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]{0,127}$`)

// hideOverrides keeps Lambda's API from showing the variables that hold a parameter from
// samconfig. That file is often kept out of version control because it has secrets.
func (f *declaredFunction) hideOverrides() {
	overrides := f.stack.outermost().overrides
	for _, name := range slices.Sorted(maps.Keys(f.config.Environment)) {
		for m := range overrides.all() {
			if m.value.text != "" && strings.Contains(f.config.Environment[name], m.value.text) {
				f.config.HiddenEnv = append(f.config.HiddenEnv, name)
				break
			}
		}
	}
}

// configure gives a stack its parameters from samconfig, and says what was taken from there.
func (s *stack) configure(options *node) error {
	if options == nil {
		return nil
	}
	s.overrides = options.object()
	if err := s.readOverrides(options.get("parameter_overrides"), 0); err != nil {
		return err
	}
	var used []string
	if options.get("stack_name") != nil && s.StackName == "" {
		used = append(used, "the stack name "+s.name)
	}
	for _, name := range s.overrides.keys() {
		// The SAM CLI ignores a parameter that the template does not have.
		if _, given := s.Parameters[name]; !given && s.root.get("Parameters").find(name) != nil {
			used = append(used, "the parameter "+name)
		}
	}
	if used != nil {
		s.note(options.Position, "took %s from the environment %s", strings.Join(used, ", "), cmp.Or(s.ConfigEnv, "default"))
	}
	if region := options.get("region"); region.plain() != "" && region.text != s.Region {
		s.note(region.Position, "the stack is deployed to %s and runs in %s here; to match it, %s %[1]s", region.text, s.Region,
			s.Hint("give --region", "set Options.Region to"))
	}
	return nil
}

// override matches Key=Value or ParameterKey=Key,ParameterValue=Value. Either part may be in quotes.
var override = regexp.MustCompile(`(?:^|\s)(?:ParameterKey=["']?(\w+)["']?,ParameterValue|["']?(\w+)["']?)=` +
	`(?:"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|((?:\\.|[^\s"\\])+))`)

var unescapeOverride = strings.NewReplacer(`\ `, " ", `\"`, `"`, `\'`, "'").Replace

// readOverrides reads parameter_overrides, which may be text, an object, a file://
// reference or a list of these. A later value replaces an earlier one.
func (s *stack) readOverrides(n *node, depth int) error {
	if n == nil {
		return nil
	}
	for _, item := range n.items {
		if err := s.readOverrides(item, depth); err != nil {
			return err
		}
	}
	for m := range n.all() {
		if m.key != "$include" {
			s.overrides.with(m.key, m.text(commaSeparated(m.value)))
		} else if err := s.readOverrides(m.value, depth); err != nil {
			return err
		}
	}
	if path, ok := strings.CutPrefix(n.text, "file://"); ok {
		if depth >= maxNesting {
			return n.errorf("circular reference: %s includes itself", path)
		}
		content, err := s.parseNamed(n.Position, beside(n.File, path))
		return cmp.Or(err, s.readOverrides(content, depth+1))
	}
	matches := override.FindAllStringSubmatch(n.text, -1)
	for _, parts := range matches {
		s.overrides.with(parts[1]+parts[2], n.Position.text(unescapeOverride(parts[3]+parts[4]+parts[5])))
	}
	// The text is not shown, since it may hold a secret.
	switch rest := strings.Trim(override.ReplaceAllString(n.text, ""), " \t\r\n,"); {
	case rest != "" && matches == nil:
		return n.errorf(`parameter_overrides must be written as Key=Value or Key="a value", with no space around the =`)
	case rest != "":
		s.note(n.Position, "ignored a part of parameter_overrides that is not Key=Value, as SAM does; put a value with spaces in quotes")
	}
	return nil
}

func commaSeparated(n *node) string {
	if !n.is(listKind) {
		return n.plain()
	}
	var texts []string
	for _, item := range n.items {
		texts = append(texts, item.plain())
	}
	return strings.Join(texts, ",")
}
