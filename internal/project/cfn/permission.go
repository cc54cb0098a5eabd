package cfn

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/policy"
)

// grants gathers a role's statements. Whatever is uncertain counts as allowed,
// so a call that they do not allow would certainly be refused on AWS.
type grants struct {
	statements []*node
	unknown    bool // it has a policy that is not in the template
}

// readPermissions gives each function the policy of its role, unless the role
// or one of its policies is not in the template.
func (l *loader) readPermissions() {
	roles := map[string]*grants{}
	managed := map[string]value{} // documents, by policy name
	for r := range l.each(managedPolicyType) {
		name, _ := r.physicalName()
		managed[name] = r.properties().get("PolicyDocument")
	}
	for r := range l.each(roleType) {
		name, _ := r.physicalName()
		g, v := &grants{}, r.properties()
		v = v.or(func(*Error) { g.unknown = true })
		for _, key := range []string{"ManagedPolicyArns", "Policies"} {
			g.add(v.get(key), managed)
		}
		roles[name] = g
	}
	for r := range l.each(policyType, rolePolicyType, managedPolicyType) {
		v := r.properties().ignoringUnresolved()
		for _, name := range append(v.get("Roles").texts(), v.get("RoleName").text()) {
			if g := roles[iamName(name)]; g != nil {
				g.addDocument(v.get("PolicyDocument"))
			}
		}
	}
	// Within one account, a resource's own policy may do the granting.
	var everyone grants
	for _, statement := range l.resourcePolicyStatements() {
		principal := statement.get("Principal")
		if principal.eval().is(objectKind) {
			principal = principal.get("AWS")
		}
		for _, p := range principal.oneOrMany() {
			if g := roles[iamName(p.text())]; g != nil {
				g.addStatement(statement)
			} else if p.text() == "*" && !strings.Contains(strings.ToLower(statement.get("Condition").node.json()), "aws:sourcearn") {
				everyone.addStatement(statement)
			}
		}
	}

	l.givePolicies(roles, everyone)
}

// resourcePolicies has the path to the statements of each type that holds a resource's policy.
var resourcePolicies = map[string]string{
	queuePolicyType:                       "PolicyDocument Statement",
	queueInlinePolicyType:                 "PolicyDocument Statement",
	"AWS::S3::BucketPolicy":               "PolicyDocument Statement",
	"AWS::DynamoDB::Table":                "ResourcePolicy PolicyDocument Statement",
	"AWS::SecretsManager::ResourcePolicy": "ResourcePolicy Statement",
	"AWS::Events::EventBusPolicy":         "Statement",
}

// resourcePolicyStatements returns the statements of every resource policy, even that of a
// resource which sluice does not create.
func (l *loader) resourcePolicyStatements() (statements []value) {
	for _, s := range l.stacks {
		for _, r := range s.ordered {
			path, hasPolicy := resourcePolicies[r.typ]
			if !hasPolicy {
				continue
			}
			if created, err := r.created(); !created && err == nil {
				continue
			}
			v := r.properties().ignoringUnresolved()
			for key := range strings.FieldsSeq(path) {
				if v.eval().isScalar() { // JSON in a string
					v = v.document()
				}
				v = v.get(key)
			}
			statements = append(statements, v.oneOrMany()...)
		}
	}
	return statements
}

// givePolicies makes one document for each role, however many functions have it.
func (l *loader) givePolicies(roles map[string]*grants, everyone grants) {
	documents := map[*grants]string{}
	for _, declared := range l.Functions {
		f := l.functions[declared.Name]
		g := roles[iamName(f.config.Role)]
		if f.config.Role == "" || g == nil || g.unknown {
			continue
		}
		if _, made := documents[g]; !made {
			statements := slices.Concat(g.statements, everyone.statements)
			for i, statement := range statements {
				statements[i] = l.polled.localize(statement)
			}
			text := f.object().with("Statement", f.list(statements...)).json()
			l.fail(l.spend(f.Position, len(text)))
			if l.err != nil {
				return
			}
			if _, err := policy.Parse(text); err != nil {
				text = "" // sluice cannot evaluate it, so it judges no calls
			}
			documents[g] = text
		}
		f.config.Policy = documents[g]
	}
}

// polledARNs are the ARNs that mappings read, as the template has them, by queue name.
type polledARNs map[string][]string

// localize returns a statement in which an ARN of another region or account also
// covers the local resource that stands in for it.
func (polled polledARNs) localize(statement *node) *node {
	key := "Resource"
	if statement.get(key) == nil {
		key = "NotResource"
	}
	written := statement.get(key)
	resources := []*node{written}
	if written.is(listKind) {
		resources = slices.Clone(written.items)
	}
	helpsRole := (statement.get("Effect").plain() == "Deny") == (key == "NotResource")
	for i, resource := range resources {
		text := resource.plain()
		sources := polled[queueName(text)]
		// An ARN that no mapping contradicts may be right where the template is deployed.
		mayApply := len(sources) == 0 || strings.ContainsAny(text, "*?") || !strings.Contains(text, ":sqs:")
		if strings.HasPrefix(text, "arn:") && (slices.Contains(sources, text) || helpsRole && mayApply) {
			resources[i] = resource.Position.text(arn.Anywhere(text))
		}
	}
	localized := statement.object()
	for m := range statement.all() {
		localized.set(m)
	}
	return localized.with(key, statement.list(resources...))
}

// iamName returns the name in the ARN of a role or a policy.
func iamName(s string) string { return s[strings.LastIndexByte(s, '/')+1:] }

// add reads any of the forms that SAM's Policies, and so a role's, may take.
func (g *grants) add(v value, managed map[string]value) {
	switch n := v.eval(); {
	case n == nil:
	case n.kind == listKind:
		for _, item := range v.items() {
			g.add(item, managed)
		}
	case n.isScalar():
		actions, known := policy.ManagedActions(iamName(n.text))
		if document, ok := managed[iamName(n.text)]; ok {
			g.addDocument(document)
		} else if actions != "" {
			g.statements = append(g.statements, n.allow(n.Position.text("*"), actions))
		} else if !known {
			g.unknown = true
		}
	case n.find("PolicyDocument") != nil:
		g.addDocument(v.get("PolicyDocument"))
	case n.find("Statement") != nil:
		g.addDocument(v)
	default:
		for name, parameters := range v.members() {
			if t, ok := policyTemplates[name]; ok {
				g.statements = append(g.statements, t.statements(parameters)...)
			}
		}
	}
}

func (g *grants) addDocument(document value) {
	missed := document.try(func(document value) {
		if document.eval().isScalar() { // JSON in a string
			g.unknown = true
			return
		}
		for _, statement := range document.get("Statement").oneOrMany() {
			g.addStatement(statement)
		}
	})
	g.unknown = g.unknown || missed != nil
}

// addStatement widens an Allow to whatever it might cover, and leaves out a
// Deny that might not apply.
func (g *grants) addStatement(v value) {
	effect := v.get("Effect").text()
	statement, certain := v.object().with("Effect", v.Position.text(effect)), !v.get("Condition").present()
	for _, key := range []string{"Action", "Resource"} {
		written := key
		if v.get("Not" + key).present() {
			written = "Not" + key
		}
		if n := v.ignoringUnresolved().get(written).deep(); n != nil && !strings.Contains(n.json(), "${") {
			statement.with(written, n)
		} else {
			statement.with(key, v.Position.text("*"))
			certain = false
		}
	}
	if certain || effect != "Deny" {
		g.statements = append(g.statements, statement)
	}
}
