package template

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/arn"
)

// The types of resource that sluice reads.
const (
	queueType             = "AWS::SQS::Queue"
	queuePolicyType       = "AWS::SQS::QueuePolicy"
	queueInlinePolicyType = "AWS::SQS::QueueInlinePolicy"
	topicType             = "AWS::SNS::Topic"
	subscriptionType      = "AWS::SNS::Subscription"
	functionType          = "AWS::Lambda::Function"
	samFunctionType       = "AWS::Serverless::Function"
	connectorType         = "AWS::Serverless::Connector"
	mappingType           = "AWS::Lambda::EventSourceMapping"
	aliasType             = "AWS::Lambda::Alias"
	versionType           = "AWS::Lambda::Version"
	invokeConfigType      = "AWS::Lambda::EventInvokeConfig"
	roleType              = "AWS::IAM::Role"
	policyType            = "AWS::IAM::Policy"
	rolePolicyType        = "AWS::IAM::RolePolicy"
	managedPolicyType     = "AWS::IAM::ManagedPolicy"
)

const (
	sharedFunctionProperties = "Architectures CapacityProviderConfig CodeSigningConfigArn Description DurableConfig Environment " +
		"EphemeralStorage FileSystemConfigs FunctionName FunctionScalingConfig Handler ImageConfig KmsKeyArn Layers LoggingConfig " +
		"MemorySize PackageType PublishToLatestPublished RecursiveLoop ReservedConcurrentExecutions Role Runtime " +
		"RuntimeManagementConfig SnapStart Tags TenancyConfig Timeout VpcConfig"
	sqsMappingProperties = "BatchSize Enabled FilterCriteria FunctionResponseTypes KmsKeyArn MaximumBatchingWindowInSeconds " +
		"MetricsConfig ProvisionedPollerConfig ScalingConfig"
	// A mapping with one of these does not read from SQS.
	otherSourceProperties = "AmazonManagedKafkaEventSourceConfig DocumentDBEventSourceConfig Queues SelfManagedEventSource " +
		"SelfManagedKafkaEventSourceConfig SourceAccessConfigurations StartingPosition StartingPositionTimestamp Topics"
	// AWS refuses these for SQS.
	streamProperties = "BisectBatchOnFunctionError DestinationConfig LoggingConfig MaximumRecordAgeInSeconds MaximumRetryAttempts " +
		"ParallelizationFactor TumblingWindowInSeconds"
)

// propertiesOf lists every property of each type that sluice reads.
var propertiesOf = map[string]string{
	queueType: "ContentBasedDeduplication DeduplicationScope DelaySeconds FifoQueue FifoThroughputLimit KmsDataKeyReusePeriodSeconds " +
		"KmsMasterKeyId MaximumMessageSize MessageRetentionPeriod QueueName ReceiveMessageWaitTimeSeconds RedriveAllowPolicy " +
		"RedrivePolicy SqsManagedSseEnabled Tags VisibilityTimeout",
	queuePolicyType:       "PolicyDocument Queues",
	queueInlinePolicyType: "PolicyDocument Queue",
	topicType: "ArchivePolicy ContentBasedDeduplication DataProtectionPolicy DeliveryStatusLogging DisplayName FifoThroughputScope " +
		"FifoTopic KmsMasterKeyId SignatureVersion Subscription Tags TopicName TracingConfig",
	subscriptionType: "DeliveryPolicy Endpoint FilterPolicy FilterPolicyScope Protocol RawMessageDelivery RedrivePolicy Region " +
		"ReplayPolicy SubscriptionRoleArn TopicArn",
	functionType: sharedFunctionProperties + " Code DeadLetterConfig TracingConfig",
	samFunctionType: sharedFunctionProperties + " AssumeRolePolicyDocument AutoPublishAlias AutoPublishAliasAllProperties " +
		"AutoPublishCodeSha256 CodeUri DeadLetterQueue DeploymentPreference EventInvokeConfig Events FunctionUrlConfig ImageUri " +
		"InlineCode PermissionsBoundary Policies PropagateTags ProvisionedConcurrencyConfig RolePath SourceKMSKeyArn Tracing " +
		"VersionDeletionPolicy VersionDescription",
	connectorType:     "Destination Permissions Source",
	mappingType:       sqsMappingProperties + " EventSourceArn FunctionName Tags " + otherSourceProperties + " " + streamProperties,
	aliasType:         "Description FunctionName FunctionVersion Name ProvisionedConcurrencyConfig RoutingConfig",
	versionType:       "CodeSha256 Description FunctionName FunctionScalingConfig ProvisionedConcurrencyConfig RuntimePolicy",
	invokeConfigType:  "DestinationConfig FunctionName MaximumEventAgeInSeconds MaximumRetryAttempts Qualifier",
	roleType:          "AssumeRolePolicyDocument Description ManagedPolicyArns MaxSessionDuration Path PermissionsBoundary Policies RoleName Tags",
	policyType:        "Groups PolicyDocument PolicyName Roles Users",
	rolePolicyType:    "PolicyDocument PolicyName RoleName",
	managedPolicyType: "Description Groups ManagedPolicyName Path PolicyDocument Roles Users",
}

const resourceKeys = "Condition Connectors CreationPolicy DeletionPolicy DependsOn Description IgnoreGlobals Metadata Properties " +
	"Type UpdatePolicy UpdateReplacePolicy Version"

// stack is one template.
type stack struct {
	*loader
	file      string
	name      string
	root      *node
	assets    *node                // the CDK's list, once it is needed
	resources map[string]*resource // by logical id
	ordered   []*resource
	results   map[*node]result
}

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

func (s *stack) add(r *resource) *resource {
	if other := s.resources[r.id]; other != nil {
		s.fail(r.errorf("SAM needs the logical id %s here, which line %d has taken; rename one", r.id, other.Line))
	}
	r.stack, s.resources[r.id], s.ordered = s, r, append(s.ordered, r)
	return r
}

// created reports whether r's Condition, if it has one, holds.
func (r *resource) created() (bool, error) {
	if r.condition == nil {
		return true, nil
	}
	return r.stack.condition(r.condition.Position, r.condition.text)
}

func (l *loader) arn(service, resource string) string {
	return arn.ARN{Service: service, Region: l.Region, Account: l.Account, Resource: resource}.String()
}

func (l *loader) iamARN(account, resource string) string {
	return "arn:" + arn.Partition(l.Region) + ":iam::" + account + ":" + resource
}

func (l *loader) domain() string {
	if arn.Partition(l.Region) == "aws-cn" {
		return "amazonaws.com.cn"
	}
	return "amazonaws.com"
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
		name, err := r.name("QueueName", 80, "FifoQueue")
		if r.stack.FIFO && !isFIFO(name) {
			name = name[:min(len(name), 75)] + ".fifo"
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
		name, _ := splitFunction(function)
		return name, err
	}
	return r.name("FunctionName", 64, "")
}

// attribute is Ref if name is empty, and otherwise Fn::GetAtt.
func (r *resource) attribute(at Position, name string) (*node, error) {
	s, key := r.stack, strings.TrimSuffix(r.id+"."+name, ".")
	switch created, err := r.created(); {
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

// attributes returns what Ref and Fn::GetAtt give for r, and whether AWS has no more.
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

// splitFunction takes apart a function's name, ARN or partial ARN.
func splitFunction(s string) (name, qualifier string) {
	if _, rest, ok := strings.Cut(s, ":function:"); ok {
		s = rest
	}
	name, qualifier, _ = strings.Cut(s, ":")
	return name, qualifier
}

// queueName returns the name in a queue's URL or ARN.
func queueName(s string) string { return s[strings.LastIndexAny(s, "/:")+1:] }

var (
	validLogicalID = regexp.MustCompile(`^[A-Za-z0-9]{1,255}$`)
	validType      = regexp.MustCompile(`^\w+(::[\w@-]+)+$`)
)

// readResources lists what the template declares. It evaluates none of it.
func (s *stack) readResources(declared *node) {
	for m := range declared.all() {
		if strings.HasPrefix(m.key, "Fn::ForEach::") {
			s.forEach(m)
			continue
		}
		r := &resource{Position: m.Position, id: m.key, typ: m.value.get("Type").plain(), node: m.value,
			props: m.value.get("Properties"), condition: m.value.get("Condition")}
		switch {
		case m.key == "Fn::Transform":
			r.typ = "macro"
		case !validLogicalID.MatchString(m.key):
			s.fail(m.errorf("the logical id %q must be letters and digits only", m.key))
		case !validType.MatchString(r.typ):
			s.fail(m.errorf("%s needs a Type such as %s, and has %s", m.key, queueType, m.value.get("Type").describe()))
		}
		s.add(r)
		if _, read := propertiesOf[r.typ]; read {
			r.properties().child(m.Position, "", m.value).only(resourceKeys)
		}
	}
}

// forEach expands one of the loops of AWS::LanguageExtensions.
func (s *stack) forEach(loop member) {
	if !loop.value.is(listKind) || len(loop.value.items) != 3 {
		s.fail(loop.errorf("Fn::ForEach takes [identifier, list, resources]"))
		return
	}
	args := loop.value.items
	items, err := s.evalList(loop.Position, args[1])
	s.fail(err)
	for _, item := range items {
		text, err := s.evalText(item)
		if s.fail(err); s.err != nil {
			return
		}
		s.readResources(s.substitute(args[2], args[0].plain(), text))
	}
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
		if s.fail(s.spend(n.Position, nodeSize+len(in)+len(text)*strings.Count(in, "{"+identifier+"}"))); s.err != nil {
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
				// SAM makes resources of their own out of these.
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
			if variable = variable[2 : len(variable)-1]; len(argument.items) < 2 || argument.items[1].find(variable) == nil {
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
