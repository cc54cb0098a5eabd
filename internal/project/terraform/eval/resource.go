package eval

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/arn"
)

// Resource is one instance of a resource or a data source.
type Resource struct {
	// Address is Terraform's, such as module.app.aws_sqs_queue.jobs["eu"].
	Address string
	// Type and Name are the labels of its block.
	Type, Name string

	module      *module
	declaration *declaration
	arguments   *Value // as they are written
	attributes  *Value // as other expressions see them
}

// ModuleCall is one of the module blocks that lead to a resource.
type ModuleCall struct {
	Label    string
	Position Position
	// Inputs are the arguments of the block, without source, count and the like.
	Inputs map[string]*Value
}

// Position returns the resource's block, or the user's call of the installed
// module that declares it.
func (r *Resource) Position() Position { return r.arguments.at }

// Get returns an argument as it is written, and null if it is not set.
func (r *Resource) Get(name string) *Value { return r.arguments.Get(name) }

// Arguments returns the arguments and nested blocks that are written, by name.
func (r *Resource) Arguments() map[string]*Value { return maps.Clone(r.arguments.fields) }

// DefaultTags returns the tags that the resource's provider adds to its own.
func (r *Resource) DefaultTags() *Value { return defaultTags(r, "") }

// ShortName returns a short name that is made from the resource's address.
func (r *Resource) ShortName() string { return shortName(r.Name, r.Address) }

// Blocks returns the nested blocks of a type, with dynamic blocks expanded.
func (r *Resource) Blocks(name string) ([]*Value, error) { return r.arguments.Blocks(name) }

// Block returns the first nested block of a type, or null if there is none.
func (r *Resource) Block(name string) *Value { return r.arguments.Block(name) }

// Attribute returns what a reference to the resource would: the argument if it is
// set, or else the provider's default or computed value, such as a generated name
// or an ARN. Any other attribute is unknown.
func (r *Resource) Attribute(name string) *Value { return r.attributes.Get(name) }

// Region returns the resource's own region, or that of its provider.
func (r *Resource) Region() string {
	if region, ok := knownRegion(r.Get("region")); ok {
		return region
	}
	return r.provider().region()
}

// Calls returns the module blocks that lead to the resource, innermost first.
func (r *Resource) Calls() []ModuleCall {
	var calls []ModuleCall
	for m := r.module; m.parent != nil; m = m.parent {
		call := m.source.call
		calls = append(calls, ModuleCall{call.labels[0], m.parent.scope().at(call.at), maps.Clone(m.inputs)})
	}
	return calls
}

// Strings returns the inputs that are known strings and not sensitive, by name.
func (c ModuleCall) Strings() map[string]string {
	found := map[string]string{}
	for _, name := range sortedKeys(c.Inputs) {
		if v := c.Inputs[name].force(); v.kind == kindString && !v.sensitive {
			found[name] = v.primitive.AsString()
		}
	}
	return found
}

var resourceMetaArguments = []string{"count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"}

// resource returns an instance of a resource, as an object of its attributes.
func (m *module) resource(s *scope, d *declaration, address string) *Value {
	c := m.config
	r := &Resource{Address: address, Type: d.labels[0], Name: d.labels[1], module: m, declaration: d}
	r.arguments = s.body(address, d.at, d.body)
	maps.DeleteFunc(r.arguments.fields, func(name string, _ *Value) bool { return slices.Contains(resourceMetaArguments, name) })
	secrets := sensitiveAttributes[r.Type]
	for _, name := range secrets {
		if argument := r.arguments.fields[name]; argument != nil {
			r.arguments.fields[name] = argument.inherit(&Value{sensitive: true})
		}
	}

	at := r.Position()
	r.attributes = object(at, maps.Clone(r.arguments.fields))
	r.attributes.resource = r
	r.attributes.outside = &outside{config: c, address: address, secret: d.kind == "ephemeral"}
	for name, compute := range c.schema(r) {
		r.attributes.fields[name] = c.named(address+"."+name, position(d.at), func() *Value {
			if argument := r.Get(name); !argument.IsNull() {
				return argument
			}
			v := c.parameter(at, address+"."+name)
			if v == nil {
				v = compute(r, name)
			} else if isSetting(v) {
				return v
			}
			return v.inherit(&Value{sensitive: slices.Contains(secrets, name)})
		})
	}
	if name := nameArguments[r.Type]; d.kind == "resource" && r.attributes.fields[name] != nil {
		written := r.attributes.fields[name]
		r.attributes.fields[name] = c.lazy(at, func() *Value { return r.localName(written) })
	}
	return r.attributes
}

// isSetting reports whether a parameter is a number or a switch. The provider marks every
// value of an SSM parameter as sensitive, but a user who gives a number or a switch means it as a setting.
func isSetting(given *Value) bool {
	return given.as(kindNumber).kind == kindNumber || given.as(kindBool).kind == kindBool
}

// nameArguments has the argument that names each type of resource whose name is shown.
var nameArguments = map[string]string{
	"aws_sqs_queue": "name", "aws_sns_topic": "name", "aws_lambda_function": "function_name",
	"aws_dynamodb_table": "name", "aws_s3_bucket": "bucket", "aws_ssm_parameter": "name",
	"aws_secretsmanager_secret": "name", "aws_cloudwatch_event_bus": "name", "aws_cloudwatch_event_rule": "name",
}

// localName returns the name that a resource has here. A sensitive one is replaced, and
// one that is made up for a FIFO queue or topic ends in .fifo.
func (r *Resource) localName(written *Value) *Value {
	name := written.withStandIn().as(kindString)
	if name.kind != kindString {
		return written
	}
	madeUp := name.sensitive || len(name.assumed) > 0
	if name.sensitive {
		name = text(name.at, r.ShortName())
	}
	fifo := r.module.config.options.FIFO && r.Type == "aws_sqs_queue"
	for _, argument := range []string{"fifo_queue", "fifo_topic"} {
		if madeUp && !fifo {
			fifo, _ = r.Get(argument).Bool() // the caller reports a fault in it
		}
	}
	switch {
	case fifo && !strings.HasSuffix(name.primitive.AsString(), ".fifo"):
		return r.join(name, text(name.at, ".fifo"))
	case written.HoldsSecret():
		return name
	}
	return written
}

// schema returns the attributes that the provider gives the resource.
func (r *Resource) schema() schema {
	all := schema{}
	if service, ok := strings.CutPrefix(r.Type, "aws_"); ok {
		service, _, _ = strings.Cut(service, "_")
		all["arn"] = unknownARN(service)
	}
	for _, name := range sensitiveAttributes[r.Type] {
		all[name] = deployed
	}
	if r.declaration.kind == "resource" {
		maps.Copy(all, identities[r.Type])
		maps.Copy(all, defaults[r.Type])
		return all
	}
	if key, ok := lookupKeys[r.Type]; ok && r.arguments.fields[key] != nil {
		maps.Copy(all, identities[r.Type])
	}
	maps.Copy(all, dataSources[r.Type])
	return all
}

// deployed is the attribute that only AWS would know.
func deployed(r *Resource, name string) *Value {
	return r.attributes.outside.part(r.Position(), "."+name)
}

// unknownARN gives an unknown ARN a stand-in that shows which service it is of.
func unknownARN(service string) attribute {
	return func(r *Resource, name string) *Value {
		v := deployed(r, name)
		v.standIn = arn.ARN{Service: service, Region: r.Region(), Account: r.module.config.options.Account,
			Resource: r.ShortName()}.String()
		return v
	}
}
