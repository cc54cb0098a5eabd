package terraform

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/policy"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/terraform/eval"
)

// statement is a policy's statement in which whatever is not known counts as allowed.
// So a call that such statements do not allow would certainly be refused on AWS.
type statement struct {
	Effect      string
	Principal   map[string][]string            `json:",omitempty"`
	Action      []string                       `json:",omitempty"`
	NotAction   []string                       `json:",omitempty"`
	Resource    []string                       `json:",omitempty"`
	NotResource []string                       `json:",omitempty"`
	Condition   map[string]map[string][]string `json:",omitempty"`
}

func policyText(statements []statement) string {
	text, _ := json.Marshal(struct{ Statement []statement }{append([]statement{}, statements...)}) // it holds only strings
	return string(text)
}

// statements reads a policy. It widens an Allow to whatever it might cover, and leaves
// out a Deny that is not wholly known.
func (r *reader) statements(text *eval.Value) (statements []statement) {
	written, err := text.Document().Blocks("Statement")
	r.check(err)
	for _, v := range written {
		s, certain := statement{Effect: r.exact(v.Get("Effect"))}, true
		known := func(v *eval.Value) []string {
			words, ok := knownWords(v)
			certain = certain && ok
			return words
		}
		s.Action, s.NotAction = known(v.Get("Action")), known(v.Get("NotAction"))
		s.Resource, s.NotResource = known(v.Get("Resource")), known(v.Get("NotResource"))
		if s.Action == nil && s.NotAction == nil {
			s.Action = []string{"*"}
		}
		if s.Resource == nil && s.NotResource == nil {
			s.Resource = []string{"*"}
		}
		s.Principal = principals(v.Get("Principal"))
		tests, err := v.Get("Condition").Map()
		certain = certain && err == nil && v.Get("NotPrincipal").IsNull()
		s.Condition = map[string]map[string][]string{}
		for test, keys := range tests {
			values, err := keys.Map()
			certain = certain && err == nil
			for key, value := range values {
				if words := known(value); words != nil {
					if s.Condition[test] == nil {
						s.Condition[test] = map[string][]string{}
					}
					s.Condition[test][key] = words
				}
			}
		}
		if certain || s.Effect != "Deny" {
			statements = append(statements, s)
		}
	}
	return statements
}

// oneOrMany returns the items of a list, or else v alone.
func oneOrMany(v *eval.Value) []*eval.Value {
	if items, err := v.List(); err == nil {
		return items
	}
	return []*eval.Value{v}
}

// knownWords reads a string or a list of them. It returns none and false if any is
// unknown or sensitive, or has one of IAM's variables.
func knownWords(v *eval.Value) (words []string, ok bool) {
	for _, item := range oneOrMany(v) {
		word := textIfShowable(item)
		if word == "" || item.Unknown() != nil || strings.Contains(word, "${") {
			return nil, false
		}
		words = append(words, word)
	}
	return words, true
}

// principals reads a Principal. Stand-ins are kept, since a role's name may have one.
func principals(v *eval.Value) map[string][]string {
	kinds, err := v.Map()
	if err != nil { // it is "*", or might be
		return map[string][]string{"AWS": {"*"}}
	}
	found := map[string][]string{}
	for kind, identifiers := range kinds {
		for _, identifier := range oneOrMany(identifiers) {
			if text := textIfShowable(identifier); text != "" {
				found[kind] = append(found[kind], text)
			}
		}
	}
	return found
}

func (l *loader) readQueuePolicies() {
	from := map[*project.Queue]*reader{}
	for _, r := range l.optional("aws_sqs_queue_policy") {
		q := r.queueAtURL()
		if r.skipOnFault() {
			continue
		}
		if earlier := from[q]; earlier != nil {
			l.note(r.Position(), "%s replaces %s as the policy of %s, as it may on AWS: a queue has only one, so merge their statements",
				r.Address, earlier.Address, q.Name)
		}
		from[q] = r
		r.readQueuePolicy(q)
	}
}

// readQueuePolicy reads the argument policy, of a queue or of a resource of its own.
func (r *reader) readQueuePolicy(q *project.Queue) {
	if text := r.resourcePolicy(q.Name, "sqs:SendMessage"); text != "" {
		q.Attributes["Policy"], q.Settings["Policy"] = text, project.Position(r.Get("policy").Position())
	}
}

// readTopicPolicies gives topics their policies, without which no bucket or rule can publish to them.
func (l *loader) readTopicPolicies() {
	read := func(r *reader, t *project.Topic) {
		if t == nil || t.LogicalID == "" { // the topic is not in the configuration
			return
		}
		if text := r.resourcePolicy(t.Name, "sns:Publish"); text != "" {
			t.Attributes["Policy"], t.Settings["Policy"] = text, project.Position(r.Get("policy").Position())
		}
	}
	for _, t := range l.Topics {
		read(l.names[[2]string{"aws_sns_topic", t.Name}], t)
	}
	for _, r := range l.optional("aws_sns_topic_policy") {
		if name := r.localName("aws_sns_topic", r.Get("arn")); !r.skipOnFault() {
			read(r, l.topics[name])
		}
	}
}

// resourcePolicy returns the argument policy of the queue or topic with a name, or "" if it is
// not set. A policy that cannot be read is replaced by one that allows the action.
func (r *reader) resourcePolicy(name, action string) string {
	v := r.Get("policy")
	if v.Document().IsNull() {
		return ""
	}
	text := textIfShowable(v)
	if text == "" || v.Unknown() != nil {
		text = policyText(r.statements(v))
		if _, err := policy.Parse(text); err != nil {
			r.refuse(v.Position(), "%v", err)
		}
	}
	if fault := r.takeFault(); fault != nil {
		r.l.note(fault.Position, "any topic, bucket or rule may send to %s here, because its policy cannot be read: %s", name, fault.Message)
		return project.OpenPolicy(action)
	}
	return r.l.localize(text)
}

var (
	regionalARN   = regexp.MustCompile(`arn:[\w-]+:(sqs|sns|events|lambda):[a-z0-9-]+:\d{12}:`)
	sourceAccount = regexp.MustCompile(`(?i)("aws:Source(?:Account|Owner)"\s*:[\s\[]*")\d{12}`)
)

// localize gives the ARNs in a document the server's region and account, since every
// resource has those here.
func (l *loader) localize(document string) string {
	region, account := l.options.Region, l.options.Account
	document = regionalARN.ReplaceAllString(document, "arn:"+arn.Partition(region)+":${1}:"+region+":"+account+":")
	return sourceAccount.ReplaceAllString(document, "${1}"+account)
}
