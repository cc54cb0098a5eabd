package terraform

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/policy"
	"github.com/sluice/sluice/internal/project/terraform/eval"
)

// role gathers the statements that apply to a role.
type role struct {
	statements []statement
	unknown    bool // it has a policy that cannot be read
	text       string
}

// permissions gathers the roles of a configuration.
type permissions struct {
	*loader
	roles    map[string]*role   // by name
	managed  map[string]*reader // policies, by name
	everyone role               // what applies to every role
}

// readPermissions gives each function the policy of its role, unless the role or one of
// its policies is not in the configuration.
func (l *loader) readPermissions() {
	p := &permissions{loader: l, roles: map[string]*role{}, managed: map[string]*reader{}, everyone: role{unknown: l.mayGrantMore}}
	for _, r := range p.all("aws_iam_policy") {
		p.managed[r.sensitiveText(r.Attribute("name"))] = r
	}
	for _, r := range p.all("aws_iam_role") {
		g := &role{}
		p.roles[r.sensitiveText(r.Attribute("name"))] = g
		for _, inline := range r.blocks("inline_policy") {
			g.add(r, inline.Get("policy"))
		}
		p.attach(g, r, r.list(r.Get("managed_policy_arns"))...)
	}
	p.readAttachments()
	p.readResourcePolicies()

	for _, f := range l.declaredFunctions() {
		text, _ := f.Get("role").Text() // if the role is not known, calls are not checked against a policy
		g := p.roles[lastPart(text)]
		if text == "" || g == nil || g.unknown || p.everyone.unknown {
			continue
		}
		if g.text == "" {
			g.text = policyText(slices.Concat(g.statements, p.everyone.statements))
			if _, err := policy.Parse(g.text); err != nil {
				g.unknown = true
				continue
			}
		}
		f.config.Policy = g.text
	}
}

// all returns the instances of some types. One that cannot be listed might allow anything.
func (p *permissions) all(types ...string) []*reader {
	readers, err := p.instances(types...)
	p.everyone.unknown = p.everyone.unknown || err != nil
	return readers
}

func (p *permissions) readAttachments() {
	for _, r := range p.all("aws_iam_role_policy", "aws_iam_role_policy_attachment", "aws_iam_policy_attachment", "aws_iam_role_policy_attachments_exclusive") {
		var roles []*role
		for _, name := range append(r.list(r.Get("roles")), r.Get("role"), r.Get("role_name")) {
			if g := p.roles[lastPart(r.sensitiveText(name))]; g != nil && !name.IsNull() {
				roles = append(roles, g)
			}
		}
		if r.takeFault() != nil { // it might be for any role
			roles = []*role{&p.everyone}
		}
		for _, g := range roles {
			g.add(r, r.Get("policy"))
			p.attach(g, r, append(r.list(r.Get("policy_arns")), r.Get("policy_arn"))...)
		}
	}
}

// attach adds managed policies, the configuration's or AWS's, by their ARNs.
func (p *permissions) attach(g *role, r *reader, arns ...*eval.Value) {
	for _, v := range arns {
		name := lastPart(r.sensitiveText(v))
		actions, known := policy.ManagedActions(name)
		switch declared := p.managed[name]; {
		case v.IsNull():
		case declared != nil:
			g.add(r, declared.Get("policy"))
		case !known:
			g.unknown = true
		case actions != "":
			g.statements = append(g.statements, statement{Effect: "Allow", Action: strings.Fields(actions), Resource: []string{"*"}})
		}
	}
	g.unknown = r.takeFault() != nil || g.unknown
}

// readResourcePolicies adds to each role what the resources' own policies allow it. Within
// one account, AWS needs no other grant.
func (p *permissions) readResourcePolicies() {
	for _, r := range p.all("aws_sqs_queue", "aws_sqs_queue_policy", "aws_sns_topic", "aws_sns_topic_policy", "aws_s3_bucket", "aws_s3_bucket_policy",
		"aws_dynamodb_resource_policy", "aws_secretsmanager_secret", "aws_secretsmanager_secret_policy", "aws_cloudwatch_event_bus_policy") {
		for _, s := range r.statements(r.Get("policy")) {
			for _, principal := range s.Principal["AWS"] {
				if g := p.roles[lastPart(principal)]; g != nil {
					g.addStatement(s)
				} else if principal == "*" && !s.needsSource() {
					p.everyone.addStatement(s)
				}
			}
		}
		if r.takeFault() != nil { // it might allow anything in its service
			service := strings.Replace(strings.Split(r.Type, "_")[1], "cloudwatch", "events", 1)
			p.everyone.addStatement(statement{Effect: "Allow", Action: []string{service + ":*"}, Resource: []string{"*"}})
		}
	}
	for _, r := range p.all("aws_lambda_permission") {
		if g := p.roles[lastPart(r.sensitiveText(r.Get("principal")))]; g != nil {
			g.addStatement(statement{Effect: "Allow", Action: []string{"lambda:InvokeFunction"}, Resource: []string{"*"}})
		}
	}
}

// needsSource reports whether a statement tests aws:SourceArn, and so admits only an AWS service.
func (s statement) needsSource() bool {
	for _, keys := range s.Condition {
		for key := range keys {
			if strings.EqualFold(key, "aws:SourceArn") {
				return true
			}
		}
	}
	return false
}

func (g *role) add(r *reader, document *eval.Value) {
	for _, s := range r.statements(document) {
		g.addStatement(s)
	}
	g.unknown = r.takeFault() != nil || g.unknown
}

// addStatement assumes that the condition of an Allow holds, and that of a Deny does not. An ARN of another
// region or account also covers the local resource of that name, where that helps the role.
func (g *role) addStatement(s statement) {
	helpful := &s.Resource
	if s.Effect == "Deny" {
		if len(s.Condition) > 0 {
			return
		}
		helpful = &s.NotResource
	}
	*helpful = slices.Clone(*helpful)
	for i, resource := range *helpful {
		(*helpful)[i] = arn.Anywhere(resource)
	}
	s.Principal, s.Condition = nil, nil
	g.statements = append(g.statements, s)
}
