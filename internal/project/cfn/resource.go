package cfn

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/internal/project"
)

// resource is an entry under Resources, or one that SAM would generate.
type resource struct {
	Position
	stack     *stack
	id        string
	typ       string
	node      *node // all of it, with its Metadata
	props     *node // with SAM's Globals
	condition *node
	generated bool
}

// created reports whether r's Condition, if it has one, holds.
func (r *resource) created() (bool, error) { return r.stack.holds(r.condition) }

func (l *loader) arn(service, resource string) string {
	return arn.ARN{Service: service, Region: l.Region, Account: l.Account, Resource: resource}.String()
}

func (l *loader) iamARN(account, resource string) string {
	return "arn:" + arn.Partition(l.Region) + ":iam::" + account + ":" + resource
}

// stableID returns a UUID that depends only on the stack's name and a logical id.
func (s *stack) stableID(logicalID string) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte(s.name+"/"+logicalID)).String()
}

// name returns the name that a property gives r. Without one it is, as on AWS,
// <stack>-<logical id>-<suffix>, but with a suffix that never changes.
func (r *resource) name(property string, limit int, fifoProperty string) (string, error) {
	if name, err := r.stack.evalText(r.props.get(property)); name != "" || err != nil {
		return name, err
	}
	suffix, fifo := "-"+strings.ToUpper(r.stack.stableID(r.id)[:6]), false
	if missed := r.properties().try(func(v value) { fifo = v.get(fifoProperty).boolean(false) }); missed != nil {
		return "", missed
	}
	if fifo {
		suffix += ".fifo"
	}
	room := limit - len(suffix) - 1
	id := r.id[:min(len(r.id), max(room/2, room-len(r.stack.name)))]
	return r.stack.name[:min(len(r.stack.name), room-len(id))] + "-" + id + suffix, nil
}

func (r *resource) physicalName() (string, error) {
	switch r.typ {
	case queueType:
		name, err := r.name("QueueName", limits.QueueName, "FifoQueue")
		if r.stack.FIFO && !isFIFO(name) {
			name = name[:min(len(name), limits.QueueName-len(".fifo"))] + ".fifo"
		}
		return name, err
	case topicType:
		return r.name("TopicName", 256, "FifoTopic")
	case roleType:
		return r.name("RoleName", 64, "")
	case managedPolicyType:
		return r.name("ManagedPolicyName", 128, "")
	case aliasType, versionType:
		function, err := r.stack.evalText(r.props.get("FunctionName"))
		name, _ := arn.SplitFunction(function)
		return name, err
	}
	return r.name("FunctionName", limits.FunctionName, "")
}

// attribute is Ref if name is empty, and otherwise Fn::GetAtt.
func (r *resource) attribute(at Position, name string) (*node, error) {
	s, key := r.stack, strings.TrimSuffix(r.id+"."+name, ".")
	switch created, err := r.created(); {
	case r.isService() && (created || err != nil):
		return r.serviceAttribute(at, name, key)
	case err != nil:
		return nil, err
	case !created:
		return s.supplied(at, key, r.id+" is not created, because "+r.condition.text+" is false")
	}
	var physical string
	var err error
	if propertiesOf[r.typ] != "" {
		physical, err = r.physicalName()
	}
	values, complete := r.attributes(physical)
	if value, ok := values[name]; ok {
		return at.text(value), err
	}
	if complete {
		return nil, at.errorf("%s has no attribute %q; it has %s", r.id, name, strings.Join(slices.Sorted(maps.Keys(values))[1:], ", "))
	}
	return s.supplied(at, key, fmt.Sprintf("sluice does not create %s (%s)", key, r.typ))
}

// attributes returns what Ref and Fn::GetAtt give for r, and whether that is
// every attribute that AWS gives. The value of Ref has the empty key.
func (r *resource) attributes(name string) (values map[string]string, complete bool) {
	s := r.stack
	function := s.arn("lambda", "function:"+name)
	switch r.typ {
	case queueType:
		url := s.Endpoint + "/" + s.Account + "/" + name
		return map[string]string{"": url, "QueueUrl": url, "QueueName": name, "Arn": s.arn("sqs", name)}, true
	case topicType:
		return map[string]string{"": s.arn("sns", name), "TopicArn": s.arn("sns", name), "TopicName": name}, true
	case functionType, samFunctionType:
		// There is one version here, $LATEST, and every alias follows it.
		alias, _ := s.evalText(r.props.get("AutoPublishAlias"))
		return map[string]string{"": name, "Arn": function, "Alias": strings.TrimSuffix(function+":"+alias, ":"), "Version": function}, false
	case aliasType:
		alias, _ := s.evalText(r.props.get("Name"))
		return map[string]string{"": function + ":" + alias, "AliasArn": function + ":" + alias}, false
	case versionType:
		return map[string]string{"": function, "FunctionArn": function, "Version": "$LATEST"}, false
	case roleType:
		return map[string]string{"": name, "Arn": s.iamARN(s.Account, "role/"+name)}, false
	case managedPolicyType:
		return map[string]string{"": s.iamARN(s.Account, "policy/"+name), "PolicyArn": s.iamARN(s.Account, "policy/"+name)}, false
	}
	return nil, false
}

// queueName returns the name in a queue's URL or ARN.
func queueName(s string) string { return s[strings.LastIndexAny(s, "/:")+1:] }

// claimName returns r's name, and refuses it if an earlier resource of that kind has it.
// If the name cannot be known locally, the resource is skipped and ok is false.
func (r *resource) claimName(kind string) (name string, ok bool) {
	name, err := r.physicalName()
	if e := unresolved(err); e != nil && kind != queueType { // a queue is essential
		r.stack.skip(r, e.Message)
		return "", false
	}
	r.properties().ok(err)
	if earlier := r.stack.names[[2]string{kind, name}]; earlier != nil {
		r.stack.fail(r.errorf("%s has the name %q, which %s has too (%v); rename one", r.id, name, earlier.id, earlier.Position))
	}
	r.stack.names[[2]string{kind, name}] = r
	return name, true
}

// origin returns where r and its settings are written. CloudFormation's properties
// have the names of AWS's API.
func (r *resource) origin() project.Origin {
	o := project.Origin{At: project.Position(r.Position), LogicalID: r.uniqueID(), Language: r.language(), Settings: map[string]project.Position{}}
	for m := range r.props.all() {
		o.Settings[m.key] = project.Position(m.Position)
	}
	return o
}
