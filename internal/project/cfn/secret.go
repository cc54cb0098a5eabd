package cfn

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/services/parameters"
)

// storedValues is what a load knows of the values in parameters and secrets.
type storedValues struct {
	used    []string           // those that the template has read
	reading map[*resource]bool // those being evaluated, which may not refer to themselves
	finding bool               // findStored is running, so evaluating a name must not call it again
}

func (r *resource) readParameter(name string, v value) (add func()) {
	p := &project.Parameter{Origin: r.origin(), Parameter: sluice.Parameter{
		Name: name, Type: v.get("Type").text(), Value: r.readValue(), Tags: v.optionalTags(),
	}}
	return func() { r.stack.SSMParameters = append(r.stack.SSMParameters, p) }
}

func (r *resource) readSecret(name string, v value) (add func()) {
	s := &project.Secret{Origin: r.origin(), Secret: sluice.Secret{Name: name, Tags: v.optionalTags()}}
	var text string
	if v.get("SecretString").optional(func() { text = r.readValue() }) { // a value can still be seeded
		s.Value = text
	}
	return func() { r.stack.Secrets = append(r.stack.Secrets, s) }
}

// readValue reads the value of a parameter or a secret.
func (r *resource) readValue() string {
	v := r.properties()
	if r.typ == ssmParameterType {
		return v.need("Value").text()
	}
	generate := v.get("GenerateSecretString")
	if !generate.present() {
		return v.get("SecretString").json()
	}
	const dummy, defaultLength, maxLength = "dummy", 32, 4096
	length := min(cmp.Or(generate.get("PasswordLength").positive(), defaultLength), maxLength)
	password := strings.Repeat(dummy, maxLength/len(dummy)+1)[:max(length, 0)]
	template := generate.get("SecretStringTemplate").document().as("a JSON object", objectKind)
	if template == nil {
		return password
	}
	return merge(template, v.object().with(generate.need("GenerateStringKey").text(), v.Position.text(password))).json()
}

// storedValue returns the value of a parameter or a secret, if it can be known.
func (r *resource) storedValue() (text string, ok bool) {
	stored := &r.stack.stored
	if stored.reading[r] {
		return "", false
	}
	if stored.reading == nil {
		stored.reading = map[*resource]bool{}
	}
	stored.reading[r] = true
	defer delete(stored.reading, r)
	problem := r.stack.attempt(func() {
		text = r.readValue()
		r.stack.fail(r.stack.spend(r.Position, nodeSize+len(text)))
	})
	return text, problem == "" && text != ""
}

// findStored returns the parameter or secret of a type that has a name or an ARN, or nil.
func (l *loader) findStored(typ, id string) *resource {
	if l.stored.finding {
		return nil
	}
	l.stored.finding = true
	defer func() { l.stored.finding = false }()
	for _, s := range l.stacks {
		for _, r := range s.ordered {
			if r.typ != typ {
				continue
			}
			name, err := r.serviceName()
			attributes := r.serviceAttributes(name)
			matches := id == name || id == attributes[""] || id == attributes["Arn"] || typ == ssmParameterType && parameters.Path(id) == parameters.Path(name)
			if created, _ := r.created(); err == nil && id != "" && matches && created {
				return r
			}
		}
	}
	return nil
}

// lookUp returns what a dynamic reference to a service, such as ssm, finds in the templates.
func (l *loader) lookUp(at Position, service, reference string) (found *node) {
	typ, id, jsonKey := ssmParameterType, reference, ""
	if service == "secretsmanager" {
		// The form is secret-id:SecretString:json-key:stage:version, and an ARN has seven parts.
		parts, length := strings.Split(reference, ":"), 1
		if parts[0] == "arn" {
			length = min(7, len(parts))
		}
		typ, id = secretType, strings.Join(parts[:length], ":")
		if len(parts) > length+1 {
			jsonKey = parts[length+1]
		}
	}
	r := l.findStored(typ, id)
	if r == nil {
		return nil
	}
	text, ok := r.storedValue()
	if ok && jsonKey != "" {
		document, err := l.parseJSON(at, []byte(text))
		text, ok = document.get(jsonKey).plain(), err == nil && document.get(jsonKey).isScalar()
	}
	if !ok {
		return nil
	}
	l.stored.used = append(l.stored.used, text)
	return at.text(text)
}

// hideStoredValues keeps Lambda's API from showing the variables that hold a value which lookUp found.
func (l *loader) hideStoredValues() {
	slices.Sort(l.stored.used)
	used := slices.Compact(l.stored.used)
	for _, f := range l.Functions {
		f.HideValues(used)
	}
}
