package eval

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/services/parameters"
)

// attribute computes an attribute that a resource's block does not set.
type attribute func(r *Resource, name string) *Value

type schema map[string]attribute

// identities has the attributes that follow from a resource's name.
var identities = map[string]schema{
	"aws_sqs_queue": {
		"name": generatedName("name_prefix", "fifo_queue"),
		"arn":  regionalARN("sqs", "{name}"),
		"url":  pattern("{ENDPOINT}/{ACCOUNT}/{name}"),
		"id":   pattern("{url}"),
	},
	"aws_sns_topic": {
		"name":  generatedName("name_prefix", "fifo_topic"),
		"arn":   regionalARN("sns", "{name}"),
		"id":    pattern("{arn}"),
		"owner": pattern("{ACCOUNT}"),
	},
	"aws_lambda_function": {
		"arn":                  regionalARN("lambda", "function:{function_name}"),
		"id":                   pattern("{function_name}"),
		"version":              functionVersion,
		"qualified_arn":        pattern("{arn}:{version}"),
		"invoke_arn":           pattern(invokePrefix + "{arn}/invocations"),
		"qualified_invoke_arn": pattern(invokePrefix + "{qualified_arn}/invocations"),
	},
	"aws_lambda_alias": {
		"arn":        aliasARN,
		"id":         pattern("{arn}"),
		"invoke_arn": pattern(invokePrefix + "{arn}/invocations"),
	},
	"aws_lambda_layer_version": {
		"layer_arn": regionalARN("lambda", "layer:{layer_name}"),
		"version":   pattern("1"),
		"arn":       pattern("{layer_arn}:{version}"),
		"id":        pattern("{arn}"),
	},
	"aws_lambda_event_source_mapping": {
		"uuid": pattern("{UUID}"),
		"id":   pattern("{uuid}"),
		"arn":  regionalARN("lambda", "event-source-mapping:{uuid}"),
	},
	"aws_iam_role": {
		"name": generatedName("name_prefix", ""),
		"path": pattern("/"),
		"arn":  pattern("arn:{PARTITION}:iam::{ACCOUNT}:role{path}{name}"),
		"id":   pattern("{name}"),
	},
	"aws_iam_policy": {
		"name": generatedName("name_prefix", ""),
		"path": pattern("/"),
		"arn":  pattern("arn:{PARTITION}:iam::{ACCOUNT}:policy{path}{name}"),
		"id":   pattern("{arn}"),
	},
	"aws_iam_role_policy": {
		"name": generatedName("name_prefix", ""),
		"id":   pattern("{role}:{name}"),
	},
	"aws_dynamodb_table": {
		"arn":          regionalARN("dynamodb", "table/{name}"),
		"id":           pattern("{name}"),
		"stream_label": pattern("2000-01-01T00:00:00.000"),
		"stream_arn":   pattern("{arn}/stream/{stream_label}"),
	},
	"aws_s3_bucket": {
		"bucket":                      generatedName("bucket_prefix", ""),
		"arn":                         pattern("arn:{PARTITION}:s3:::{bucket}"),
		"id":                          pattern("{bucket}"),
		"region":                      pattern("{REGION}"),
		"bucket_domain_name":          pattern("{bucket}.s3.{DOMAIN}"),
		"bucket_regional_domain_name": pattern("{bucket}.s3.{REGION}.{DOMAIN}"),
	},
	"aws_s3_object":        {"id": pattern("{key}"), "arn": pattern("arn:{PARTITION}:s3:::{bucket}/{key}")},
	"aws_s3_bucket_object": {"id": pattern("{key}"), "arn": pattern("arn:{PARTITION}:s3:::{bucket}/{key}")},
	"aws_ssm_parameter":    {"arn": parameterARN, "id": pattern("{name}")},
	"aws_secretsmanager_secret": {
		"name": generatedName("name_prefix", ""),
		"arn":  secretARN,
		"id":   pattern("{arn}"),
	},
	"aws_secretsmanager_secret_version": {
		"arn":        pattern("{secret_id}"),
		"secret_arn": pattern("{secret_id}"),
		"version_id": pattern("{UUID}"),
		"id":         pattern("{secret_id}|{version_id}"),
	},
	"aws_cloudwatch_event_bus": {"arn": regionalARN("events", "event-bus/{name}"), "id": pattern("{name}")},
	"aws_cloudwatch_event_rule": {
		"name":           generatedName("name_prefix", ""),
		"event_bus_name": pattern("default"),
		"id":             ruleID,
		"arn":            regionalARN("events", "rule/{id}"),
	},
	"aws_cloudwatch_log_group": {
		"name": generatedName("name_prefix", ""),
		"arn":  regionalARN("logs", "log-group:{name}"),
		"id":   pattern("{name}"),
	},
	"aws_kms_key": {"key_id": pattern("{UUID}"), "id": pattern("{key_id}"), "arn": regionalARN("kms", "key/{key_id}")},
	"aws_kms_alias": {
		"name":           generatedName("name_prefix", ""),
		"arn":            regionalARN("kms", "{name}"),
		"id":             pattern("{name}"),
		"target_key_arn": targetKeyARN,
	},
	"aws_ecr_repository": {
		"arn":            regionalARN("ecr", "repository/{name}"),
		"id":             pattern("{name}"),
		"registry_id":    pattern("{ACCOUNT}"),
		"repository_url": pattern("{registry_id}.dkr.ecr.{REGION}.{DOMAIN}/{name}"),
	},
	"aws_kinesis_stream": {"arn": regionalARN("kinesis", "stream/{name}"), "id": pattern("{arn}")},
	"random_pet":         {"id": randomPet, "length": number(2), "separator": pattern("-")},
	"random_string":      {"result": randomString, "id": pattern("{result}")},
	"random_password":    {"result": randomString},
	"random_uuid":        {"result": pattern("{UUID}"), "id": pattern("{result}")},
	"random_id":          {"id": randomID, "hex": randomID, "dec": randomID, "b64_url": randomID, "b64_std": randomID},
	"terraform_data":     {"id": pattern("{UUID}"), "output": func(r *Resource, _ string) *Value { return r.Get("input") }},
}

const invokePrefix = "arn:{PARTITION}:apigateway:{REGION}:lambda:path/2015-03-31/functions/"

// lookupKeys has the data sources that find a resource by its name, and the
// argument that holds the name.
var lookupKeys = map[string]string{
	"aws_sqs_queue": "name", "aws_sns_topic": "name", "aws_lambda_function": "function_name",
	"aws_lambda_alias": "name", "aws_iam_role": "name", "aws_iam_policy": "name", "aws_dynamodb_table": "name",
	"aws_s3_bucket": "bucket", "aws_s3_object": "key", "aws_s3_bucket_object": "key", "aws_ssm_parameter": "name",
	"aws_secretsmanager_secret": "name", "aws_cloudwatch_event_bus": "name", "aws_cloudwatch_log_group": "name",
	"aws_ecr_repository": "name", "aws_kinesis_stream": "name",
}

// defaults has the provider's values for the arguments of managed resources.
var defaults = map[string]schema{
	"aws_sqs_queue": {
		"visibility_timeout_seconds": number(30), "message_retention_seconds": number(345600),
		"max_message_size": number(262144), "delay_seconds": number(0), "receive_wait_time_seconds": number(0),
		"fifo_queue": flag(false), "content_based_deduplication": flag(false),
		"kms_master_key_id": pattern(""), "tags": unset,
	},
	"aws_sns_topic": {
		"fifo_topic": flag(false), "content_based_deduplication": flag(false),
		"kms_master_key_id": pattern(""), "display_name": pattern(""), "tags": unset,
	},
	"aws_sns_topic_subscription": {"raw_message_delivery": flag(false)},
	"aws_lambda_function": {
		"timeout": number(3), "memory_size": number(128), "reserved_concurrent_executions": number(-1),
		"package_type": pattern("Zip"), "publish": flag(false), "description": pattern(""),
		"handler": pattern(""), "runtime": pattern(""), "filename": unset, "image_uri": pattern(""), "tags": unset,
		"architectures": func(r *Resource, _ string) *Value {
			return tuple(r.Position(), []*Value{text(r.Position(), "x86_64")})
		},
	},
	"aws_lambda_event_source_mapping": {"enabled": flag(true), "maximum_batching_window_in_seconds": number(0)},
	"aws_dynamodb_table": {
		"billing_mode": pattern("PROVISIONED"), "stream_enabled": flag(false), "range_key": unset, "tags": unset,
	},
	"aws_ssm_parameter":         {"tier": pattern("Standard"), "version": number(1)},
	"aws_cloudwatch_event_rule": {"state": pattern("ENABLED")},
}

// dataSources has the data sources that have a local answer. An archive_file needs
// none, since its output_path is an argument.
var dataSources = map[string]schema{
	"aws_caller_identity": {
		"account_id": pattern("{ACCOUNT}"), "id": pattern("{ACCOUNT}"), "user_id": pattern("{ACCOUNT}"),
		"arn": pattern("arn:{PARTITION}:iam::{ACCOUNT}:root"),
	},
	"aws_region": {
		"name": pattern("{REGION}"), "region": pattern("{name}"), "id": pattern("{name}"),
		"endpoint": pattern("ec2.{name}.{DOMAIN}"),
	},
	"aws_partition":           {"partition": pattern("{PARTITION}"), "id": pattern("{PARTITION}"), "dns_suffix": pattern("{DOMAIN}")},
	"aws_service_principal":   {"name": pattern("{service_name}.amazonaws.com")},
	"aws_default_tags":        {"tags": defaultTags},
	"aws_iam_policy_document": {"json": policyDocument, "minified_json": policyDocument},
	"template_file":           {"rendered": renderedTemplate},
	"aws_kms_alias":           {"arn": regionalARN("kms", "{name}")},
}

var sensitiveAttributes = map[string][]string{
	"aws_ssm_parameter":                 {"value", "value_wo"},
	"aws_secretsmanager_secret_version": {"secret_string", "secret_string_wo", "secret_binary"},
	"random_password":                   {"result"},
}

func unset(r *Resource, _ string) *Value { return null(r.Position()) }

func number(n int) attribute {
	return func(r *Resource, _ string) *Value { return integer(r.Position(), n) }
}

func flag(b bool) attribute {
	return func(r *Resource, _ string) *Value { return boolean(r.Position(), b) }
}

func regionalARN(service, resource string) attribute {
	return pattern("arn:{PARTITION}:" + service + ":{REGION}:{ACCOUNT}:" + resource)
}

// pattern is the attribute that is a text with other attributes in braces. Names
// in capitals stand for facts about the deployment.
func pattern(template string) attribute {
	return func(r *Resource, _ string) *Value { return r.fill(template) }
}

var placeholder = regexp.MustCompile(`\{\w+\}|[^{]+`)

func (r *Resource) fill(template string) *Value {
	var parts []*Value
	for _, part := range placeholder.FindAllString(template, -1) {
		if name, ok := strings.CutPrefix(part, "{"); ok {
			parts = append(parts, r.placeholder(strings.TrimSuffix(name, "}")))
		} else {
			parts = append(parts, text(r.Position(), part))
		}
	}
	return r.join(parts...)
}

func (r *Resource) join(parts ...*Value) *Value {
	return r.module.config.concat(r.Position(), parts...)
}

func (r *Resource) placeholder(name string) *Value {
	at, options := r.Position(), r.module.config.options
	switch name {
	case "ACCOUNT":
		return text(at, options.Account)
	case "REGION":
		return text(at, r.Region())
	case "PARTITION":
		return text(at, arn.Partition(r.Region()))
	case "DOMAIN":
		return text(at, arn.DNSSuffix(r.Region()))
	case "ENDPOINT":
		return text(at, cmp.Or(strings.TrimSuffix(options.Endpoint, "/"), "https://sqs."+r.Region()+"."+arn.DNSSuffix(r.Region())))
	case "UUID":
		return text(at, stableUUID(r.Address))
	}
	return r.Attribute(name)
}

// rewrite returns a string attribute with a change to its text.
func (r *Resource) rewrite(name string, change func(string) string) *Value {
	v := r.Attribute(name).withStandIn().require(kindString)
	if v.kind.failed() {
		return v
	}
	changed := text(v.at, change(v.primitive.AsString()))
	changed.assume(v)
	return changed
}

// generatedName is the name that the provider makes up, from a prefix and 26
// digits. If the argument fifo is true, it ends in .fifo.
func generatedName(prefix, fifo string) attribute {
	return func(r *Resource, _ string) *Value {
		start, end := r.Get(prefix), r.randomText(digits, 26)
		if start.IsNull() {
			start = text(r.Position(), "terraform-")
		}
		isFIFO := r.Get(fifo).as(kindBool)
		if isFIFO.kind.failed() {
			return isFIFO.undecided()
		} else if isFIFO.kind == kindBool && isFIFO.primitive.True() {
			end += ".fifo"
		}
		return r.join(start, text(r.Position(), end))
	}
}

func functionVersion(r *Resource, _ string) *Value {
	publish := r.Get("publish").as(kindBool)
	switch {
	case publish.kind.failed():
		return publish.undecided()
	case publish.kind == kindBool && publish.primitive.True():
		return text(r.Position(), "1")
	}
	return text(r.Position(), "$LATEST")
}

// nameOrARN returns the last part of an argument that is a name or an ARN.
func (r *Resource) nameOrARN(argument string) *Value {
	return r.rewrite(argument, func(s string) string {
		if !strings.HasPrefix(s, "arn:") {
			return s
		}
		return s[strings.LastIndexAny(s, ":/")+1:]
	})
}

func aliasARN(r *Resource, _ string) *Value {
	return r.join(regionalARN("lambda", "function:")(r, ""), r.nameOrARN("function_name"), r.fill(":{name}"))
}

func targetKeyARN(r *Resource, _ string) *Value {
	return r.join(regionalARN("kms", "key/")(r, ""), r.nameOrARN("target_key_id"))
}

func parameterARN(r *Resource, _ string) *Value {
	name := r.rewrite("name", func(s string) string { return strings.TrimPrefix(s, "/") })
	return r.join(regionalARN("ssm", "parameter/")(r, ""), name)
}

// secretARN has the ending that the server gives a secret of that name.
func secretARN(r *Resource, _ string) *Value {
	return r.rewrite("name", func(name string) string {
		return parameters.SecretARN(r.Region(), r.module.config.options.Account, name)
	})
}

// ruleID is BUS/NAME, or only the name for a rule on the default bus.
func ruleID(r *Resource, _ string) *Value {
	bus := r.nameOrARN("event_bus_name")
	if bus.kind == kindString && bus.primitive.AsString() == "default" {
		return r.fill("{name}")
	}
	return r.join(bus, r.fill("/{name}"))
}

func defaultTags(r *Resource, _ string) *Value {
	if tags := r.provider().block.Block("default_tags").Get("tags"); !tags.IsNull() {
		return tags
	}
	return &Value{kind: kindMap, at: r.Position()}
}

// renderedTemplate answers template_file, which older configurations use in place
// of templatefile.
func renderedTemplate(r *Resource, _ string) *Value {
	variables := r.Get("vars")
	if variables.IsNull() {
		variables = object(r.Position(), nil)
	}
	c := call{config: r.module.config, name: "templatestring", at: r.Position(), where: r.Position()}
	c.args = []*Value{r.Get("template"), variables}
	return c.template()
}
