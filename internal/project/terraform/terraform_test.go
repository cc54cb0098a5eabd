package terraform_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/base/policy"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/terraform"
	"github.com/sluice/sluice/queue"
)

const account = "000000000000"

// write puts files in a new working directory. Text before the first "-- name --" line is main.tf.
func write(t testing.TB, files string) {
	t.Helper()
	t.Chdir(t.TempDir())
	name, contents := "main.tf", map[string]string{}
	for line := range strings.Lines(files) {
		if header, ok := strings.CutPrefix(line, "-- "); ok {
			name = strings.TrimSuffix(header, " --\n")
		} else {
			contents[name] += line
		}
	}
	for name, content := range contents {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func try(t *testing.T, files string, options project.Options) (*project.Project, error) {
	t.Helper()
	write(t, files)
	options.Region, options.Account, options.Endpoint = "us-east-1", account, "http://local"
	p, err := terraform.Load(options, ".")
	if err != nil {
		return nil, err
	}
	return p, project.Check(options.Region, account, p)
}

func load(t *testing.T, files string, options project.Options) *project.Project {
	t.Helper()
	p, err := try(t, files, options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantNotes(t *testing.T, p *project.Project, parts ...string) {
	t.Helper()
	notes := p.AllNotes()
	for _, part := range parts {
		if !slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, part) }) {
			t.Errorf("no note has %q", part)
		}
	}
	if t.Failed() || len(notes) != len(parts) {
		t.Errorf("the notes are:\n%s", strings.Join(notes, "\n"))
	}
}

// worker is a queue that feeds a function, with more arguments for each of the three resources.
func worker(queue, function, mapping string) string {
	return `resource "aws_sqs_queue" "jobs" {
  name = "jobs"
  ` + queue + `
}
resource "aws_lambda_function" "work" {
  function_name = "work"
  ` + function + `
}
resource "aws_lambda_event_source_mapping" "jobs" {
  event_source_arn = aws_sqs_queue.jobs.arn
  function_name    = aws_lambda_function.work.arn
  ` + mapping + `
}
`
}

func TestSettingsHaveTheirValuesAndPositions(t *testing.T) {
	p := load(t, worker("visibility_timeout_seconds = var.visibility", "timeout = 60\nreserved_concurrent_executions = 0", `batch_size = 20
maximum_batching_window_in_seconds = 2
function_response_types = ["ReportBatchItemFailures"]
scaling_config { maximum_concurrency = 3 }
filter_criteria {
  filter { pattern = jsonencode({ body = { kind = ["paid"] } }) }
}`)+`variable "visibility" {}
-- redrive.tf --
resource "aws_sqs_queue" "dead" { name = "dead" }
resource "aws_sqs_queue_redrive_policy" "jobs" {
  queue_url = aws_sqs_queue.jobs.id
  redrive_policy = jsonencode({ deadLetterTargetArn = aws_sqs_queue.dead.arn, maxReceiveCount = "4" })
}
-- dev.tfvars --
visibility = 45
`, project.Options{VarFiles: []string{"dev.tfvars"}})

	q, f, m := p.Queues[0], p.Functions[0], p.Mappings[0]
	equal(t, q.Queue, sluice.Queue{Name: "jobs", DeadLetterQueue: "dead", MaxReceiveCount: 4, Tags: map[string]string{}, Attributes: map[string]string{
		"VisibilityTimeout": "45", "MessageRetentionPeriod": "345600", "MaximumMessageSize": "262144", "DelaySeconds": "0", "ReceiveMessageWaitTimeSeconds": "0",
	}})
	equal(t, m.Mapping, sluice.Mapping{
		Queue: "jobs", Function: "work", BatchSize: 20, BatchWindow: 2 * time.Second, ReportFailures: eventsource.ReportOn,
		MaximumConcurrency: 3, Filters: []string{`{"body":{"kind":["paid"]}}`}, Tags: map[string]string{}, Misaligned: true,
	})
	equal(t, f.ReservedConcurrency, new(0))
	equal(t, []string{q.LogicalID, q.PositionOf("VisibilityTimeout").String(), q.PositionOf("RedrivePolicy").String(), f.PositionOf("Timeout").String()},
		[]string{"aws_sqs_queue.jobs", "dev.tfvars:1", "redrive.tf:4", "main.tf:7"})
	equal(t, p.Files, []string{"main.tf", "redrive.tf", "dev.tfvars"})

	plan, err := project.NewPlan("us-east-1", account, p)
	if err != nil || !slices.ContainsFunc(plan.Findings, func(f sluice.Finding) bool { return f.Code == "visibility-below-timeout" }) {
		t.Errorf("got %+v, %v; want the finding visibility-below-timeout", plan, err)
	}
}

func TestMistakesAndNeededValuesStopTheLoad(t *testing.T) {
	const variable = "variable \"n\" {}\n"
	for _, c := range []struct{ files, parameter, want string }{
		{worker("delay_seconds = sensitive(9999)", "", ""), "", "main.tf:3: aws_sqs_queue.jobs: the value is sensitive"},
		{worker("redrive_policy = jsonencode({ maxReceiveCount = sensitive(3) })", "", ""), "", "the value is sensitive"},
		{worker("", "timeout = sensitive(5) * 2", ""), "", "the value is sensitive"},
		{worker("", "", "enabled = sensitive(false)"), "", "the value is sensitive"},
		{worker("delay_seconds = var.n", "", "") + variable, "", "main.tf:3: aws_sqs_queue.jobs: var.n has no value; give it with --parameter n=VALUE"},
		{worker("", "timeout = var.n", "") + variable, "", "main.tf:7: aws_lambda_function.work: var.n has no value"},
		{worker("", "", "count = var.n") + variable, "", "--parameter n=VALUE"},
		{worker("visibility_timeout = 60", "", ""), "", "main.tf:3: aws_sqs_queue.jobs: there is no argument visibility_timeout; did you mean visibility_timeout_seconds?"},
		{worker("delay_seconds = 901", "", ""), "", "main.tf:3: aws_sqs_queue.jobs: "},
		{worker("fifo_queue = true", "", ""), "", "ends in .fifo"},
		{worker("", "", "maximum_retry_attempts = 2"), "", "main.tf:12: aws_lambda_event_source_mapping.jobs: maximum_retry_attempts is for streams"},
		{strings.Replace(worker("", "", ""), "jobs.arn", "jobs.id", 1), "", "its id is a URL"},
		{worker("", "", "") + `resource "aws_sqs_queue" "again" { name = "jobs" }`, "", "which aws_sqs_queue.jobs has too"},
		{worker("", "", "") + `module "more" { source = "terraform-aws-modules/sqs/aws" }`, "", "run `terraform get`"},
		{"resource \"aws_sqs_queue\" \"off\" { count = 0 }", "", "creates no queue"},
		{`module "all" { source = "acme/platform/aws" }`, "", "run `terraform get`"},
		{worker("", "", "") + `variable "stage" {}`, "stag", "--parameter stag: the configuration has no use for it; did you mean stage?"},
	} {
		options := project.Options{}
		if c.parameter != "" {
			options.Parameters = map[string]string{c.parameter: "x"}
		}
		if _, err := try(t, c.files, options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q, for:\n%s", err, c.want, c.files)
		}
	}
}

func TestWhatIsNotNeededIsLeftOutWithANote(t *testing.T) {
	p := load(t, worker("", `environment {
  variables = { KEY = var.key, TABLE = aws_dynamodb_table.t.name }
}`, "")+`variable "key" {}
variable "stage" {}
module "network" { source = "terraform-aws-modules/vpc/aws" }
module "alarms" { source = "acme/alarms/aws" }
resource "aws_instance" "web" { count = var.key }
resource "aws_dynamodb_table" "t" {
  name     = "orders-${var.stage}"
  hash_key = "id"
}
resource "aws_lambda_event_source_mapping" "stream" {
  event_source_arn = aws_dynamodb_table.t.stream_arn
  batch_size       = var.key
}
`, project.Options{})
	equal(t, p.Functions[0].Environment, map[string]string{"TABLE": "orders-stage"})
	wantNotes(t, p, "its source is not a queue", "KEY is not set for aws_lambda_function.work", "module.alarms is not installed", "skipped aws_instance")
}

func TestOutsideResourcesGetStandInsThatDeliver(t *testing.T) {
	p := load(t, `data "terraform_remote_state" "core" {}
resource "aws_lambda_function" "work" {
  function_name = "work"
  timeout       = 60
}
resource "aws_lambda_alias" "live" {
  name          = "live"
  function_name = aws_lambda_function.work.arn
}
resource "aws_lambda_event_source_mapping" "theirs" {
  event_source_arn = "arn:aws:sqs:eu-west-1:123456789012:theirs"
  function_name    = aws_lambda_alias.live.arn
}
locals { topics = [data.terraform_remote_state.core.outputs.topic, "arn:aws:sns:eu-west-1:123456789012:news"] }
resource "aws_sqs_queue" "ours" {
  count = 2
  policy = jsonencode({ Statement = {
    Effect = "Allow", Principal = { Service = "sns.amazonaws.com" }, Action = "sqs:SendMessage", Resource = "*"
    Condition = { ArnEquals = { "aws:SourceArn" = local.topics[count.index] } }
  } })
}
resource "aws_sns_topic_subscription" "ours" {
  count     = 2
  protocol  = "sqs"
  topic_arn = local.topics[count.index]
  endpoint  = aws_sqs_queue.ours[count.index].arn
}
`, project.Options{})
	equal(t, []string{p.Queues[2].Attributes["VisibilityTimeout"], p.Mappings[0].Function}, []string{"360", "work:live"})
	equal(t, len(p.Subscriptions), 2)
	wantNotes(t, p, "the queue theirs is not", "the topic news is not", "the topic topic")
}

func TestATopicPolicyDecidesWhetherABucketMayPublish(t *testing.T) {
	p := load(t, `locals {
  policy = jsonencode({ Statement = { Effect = "Allow", Principal = { Service = "s3.amazonaws.com" }, Action = "SNS:Publish", Resource = "*" } })
}
resource "aws_sns_topic" "closed" { name = "closed" }
resource "aws_sns_topic" "inline" {
  name   = "inline"
  policy = local.policy
}
resource "aws_sns_topic" "attached" { name = "attached" }
resource "aws_sns_topic_policy" "attached" {
  arn    = aws_sns_topic.attached.arn
  policy = local.policy
}
resource "aws_s3_bucket" "uploads" { bucket = "uploads" }
resource "aws_s3_bucket_notification" "uploads" {
  bucket = aws_s3_bucket.uploads.id
  topic {
    topic_arn = "arn:aws:sns:us-east-1:123456789012:theirs"
    events    = ["s3:ObjectCreated:*"]
  }
}`, project.Options{})
	server, err := project.DryRun("us-east-1", account, p)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()

	admitted := map[string]bool{}
	for _, topic := range server.Topics().All() {
		admitted[topic.ID().Name] = topic.Admit(queue.Caller{Service: "s3.amazonaws.com"}, "Publish") == nil
	}
	equal(t, admitted, map[string]bool{"closed": false, "inline": true, "attached": true, "theirs": true})
}

func TestATopicNeedsAQueuePolicy(t *testing.T) {
	p := load(t, worker("", "", "")+`resource "aws_sns_topic" "news" { name = "news" }
resource "aws_sns_topic_subscription" "jobs" {
  protocol  = "sqs"
  topic_arn = aws_sns_topic.news.arn
  endpoint  = aws_sqs_queue.jobs.arn
}`, project.Options{})
	wantNotes(t, p, "jobs will get nothing from news, here or on AWS, until an aws_sqs_queue_policy")
}

func TestSensitiveValuesReachOnlyTheHandler(t *testing.T) {
	p := load(t, strings.Replace(worker(`tags = { key = var.secret }
policy = jsonencode({ Statement = [{ Effect = "Allow", Principal = "*", Action = "sqs:*", Resource = "*", Condition = { StringEquals = { "aws:userid" = var.secret } } }] })`,
		`description = var.secret
environment {
  variables = { KEY = "key-${var.secret}", URL = aws_sqs_queue.jobs.url }
}`, ""), `name = "jobs"`, `name = "q-${var.secret}"`, 1)+`variable "secret" {
  default   = "hunter2"
  sensitive = true
}`, project.Options{})
	f := p.Functions[0]
	equal(t, f.Environment, map[string]string{"KEY": "key-hunter2", "URL": "http://local/" + account + "/" + p.Queues[0].Name})
	equal(t, f.HiddenEnv, []string{"KEY"})
	q := p.Queues[0]
	if shown := strings.Join(append(p.AllNotes(), q.Name, q.Attributes["Policy"], q.Tags["key"], f.Description), "\n"); strings.Contains(shown, "hunter2") {
		t.Errorf("the secret is in:\n%s", shown)
	}
}

func TestANumberGivenForAnSSMParameterIsASetting(t *testing.T) {
	p := load(t, worker("", "", "batch_size = data.aws_ssm_parameter.batch.value")+`data "aws_ssm_parameter" "batch" { name = "batch" }`,
		project.Options{Parameters: map[string]string{"data.aws_ssm_parameter.batch.value": "5"}})
	equal(t, p.Mappings[0].BatchSize, 5)
}

func TestASensitiveNameHasOneReplacement(t *testing.T) {
	p := load(t, `locals {
  name = sensitive("hunter2")
  arn  = "arn:aws:sqs:us-east-1:111111111111:${local.name}"
}
resource "aws_sqs_queue" "jobs" {
  count          = 2
  name           = "${local.name}-${count.index}"
  redrive_policy = jsonencode({ deadLetterTargetArn = local.arn, maxReceiveCount = 3 })
}
resource "aws_lambda_function" "work" { function_name = "work" }
resource "aws_lambda_event_source_mapping" "jobs" {
  event_source_arn = "${local.arn}-1"
  function_name    = "work:${local.name}"
}
resource "aws_s3_bucket" "uploads" { bucket = local.name }
resource "aws_s3_bucket_notification" "events" {
  bucket      = local.name
  eventbridge = true
}`, project.Options{})
	if len(p.Queues) != 3 || len(p.Buckets) != 1 {
		t.Fatalf("got %d queues and %d buckets, want 3 and 1", len(p.Queues), len(p.Buckets))
	}
	dead, m := p.Queues[2].Name, p.Mappings[0]
	equal(t, []string{p.Queues[0].DeadLetterQueue, p.Queues[1].DeadLetterQueue, m.Queue}, []string{dead, dead, p.Queues[1].Name})
	equal(t, p.Queues[0].MaxReceiveCount, 3)
	if shown := strings.Join(append(p.AllNotes(), dead, m.Queue, m.Function, p.Buckets[0].Name), "\n"); strings.Contains(shown, "hunter2") {
		t.Errorf("the secret is in:\n%s", shown)
	}
}

func TestAMappingThatIsTurnedOffIsNotBlamedOnAModule(t *testing.T) {
	p := load(t, worker("", "", "count = 0")+`module "alarms" { source = "acme/alarms/aws" }`, project.Options{})
	wantNotes(t, p, "main.tf:9: no mapping is created", "module.alarms is not installed")
}

func TestAQueueWhoseOnlyProducerIsSkippedGetsANote(t *testing.T) {
	files := worker("", "environment {\nvariables = { URL = aws_sqs_queue.jobs.url }\n}", "") + `resource "aws_api_gateway_integration" "post" {
  uri = "arn:aws:apigateway:us-east-1:sqs:path/${aws_sqs_queue.jobs.name}"
}
`
	wantNotes(t, load(t, files, project.Options{}), "jobs gets its messages from aws_api_gateway_integration.post", "skipped aws_api_gateway_integration")
	wantNotes(t, load(t, files+`resource "aws_lambda_function" "sender" {
  function_name = "sender"
  environment {
    variables = { URL = aws_sqs_queue.jobs.url }
  }
}`, project.Options{}), "skipped aws_api_gateway_integration")
}

func TestFIFORenamesQueuesWhereverTheyAreNamed(t *testing.T) {
	p := load(t, worker("", "environment {\n variables = { QUEUE = aws_sqs_queue.jobs.name }\n}", ""), project.Options{FIFO: true})
	equal(t, []string{p.Queues[0].Name, p.Mappings[0].Queue, p.Functions[0].Environment["QUEUE"]}, []string{"jobs.fifo", "jobs.fifo", "jobs.fifo"})
}

func TestARoleAllowsWhateverIsUncertain(t *testing.T) {
	inline := func(statement string) string {
		return "resource \"aws_iam_role_policy\" \"p\" {\n role = aws_iam_role.r.id\n policy = jsonencode({ Statement = [" + statement + "] })\n}"
	}
	attach := func(arn string) string {
		return "resource \"aws_iam_role_policy_attachment\" \"a\" {\n role = aws_iam_role.r.name\n policy_arn = " + arn + "\n}\n"
	}
	const all = `{ Effect = "Allow", Action = "*", Resource = "*" }, `
	for more, want := range map[string]string{
		"": "refused",
		inline(`{ Effect = "Allow", Action = "sqs:SendMessage", Resource = aws_sqs_queue.jobs.arn }`):                    "allowed",
		inline(`{ Effect = "Allow", Action = "sqs:SendMessage", Resource = "${aws_sqs_queue.jobs.arn}-other" }`):         "refused",
		inline(`{ Effect = "Allow", Action = "sqs:SendMessage", Resource = "arn:aws:sqs:eu-west-1:123456789012:jobs" }`): "allowed",
		inline(`{ Effect = "Allow", Action = "sqs:SendMessage", Resource = var.unknown }`):                               "allowed",
		inline(all + `{ Effect = "Deny", Action = "sqs:*", Resource = var.unknown }`):                                    "allowed",
		inline(all + `{ Effect = "Deny", Action = "sqs:*", Resource = "*" }`):                                            "refused",
		attach(`"arn:aws:iam::aws:policy/AmazonSQSFullAccess"`):                                                          "allowed",
		attach(`"arn:aws:iam::aws:policy/service-role/AWSLambdaSQSQueueExecutionRole"`):                                  "refused",
		attach("var.unknown"): "not judged",
		attach("aws_iam_policy.p.arn") + `resource "aws_iam_policy" "p" { policy = data.aws_iam_policy_document.d.json }
data "aws_iam_policy_document" "d" {
  statement {
    actions   = ["sqs:Send*"]
    resources = ["*"]
  }
}`: "allowed",
		`resource "aws_iam_role_policy" "p" { count = var.unknown }`: "not judged",
		`module "grants" { source = "acme/grants/aws" }`:             "not judged",
		`resource "aws_sqs_queue_policy" "p" {
  queue_url = aws_sqs_queue.jobs.url
  policy = jsonencode({ Statement = [{ Effect = "Allow", Principal = { AWS = aws_iam_role.r.arn }, Action = "sqs:*", Resource = "*" }] })
}`: "allowed",
	} {
		p := load(t, worker("", "role = aws_iam_role.r.arn", "")+"resource \"aws_iam_role\" \"r\" {}\nvariable \"unknown\" {}\n"+more, project.Options{})
		got := "not judged"
		if document, err := policy.Parse(p.Functions[0].Policy); err == nil {
			got = "refused"
			if document.Decide(policy.Request{Action: "sqs:SendMessage", Resource: "arn:aws:sqs:us-east-1:" + account + ":jobs"}) == policy.Allow {
				got = "allowed"
			}
		}
		if got != want {
			t.Errorf("sending is %s, want %s, with:\n%s", got, want, more)
		}
	}
}

func TestTablesBucketsSecretsAndRules(t *testing.T) {
	p := load(t, worker("", "", "")+`resource "aws_dynamodb_table" "t" {
  name     = "orders"
  hash_key = "id"
  dynamic "attribute" {
    for_each = { id = "S", total = "N" }
    content {
      name = attribute.key
      type = attribute.value
    }
  }
  global_secondary_index {
    name            = "by-total"
    hash_key        = "total"
    projection_type = "KEYS_ONLY"
  }
  ttl {
    attribute_name = "expires"
    enabled        = true
  }
}
resource "aws_s3_bucket" "b" { bucket = "uploads" }
resource "aws_s3_bucket_notification" "b" {
  bucket = aws_s3_bucket.b.id
  queue {
    queue_arn     = aws_sqs_queue.jobs.arn
    events        = ["s3:ObjectCreated:*"]
    filter_suffix = ".csv"
  }
}
resource "aws_ssm_parameter" "p" {
  name  = "/shop/key"
  type  = "SecureString"
  value = "k"
}
resource "aws_secretsmanager_secret" "s" { name = "token" }
resource "aws_secretsmanager_secret_version" "s" {
  secret_id     = aws_secretsmanager_secret.s.id
  secret_string = "t"
}
resource "aws_cloudwatch_event_bus" "b" { name = "shop" }
resource "aws_cloudwatch_event_rule" "paid" {
  name           = "paid"
  event_bus_name = aws_cloudwatch_event_bus.b.arn
  event_pattern  = jsonencode({ source = ["shop"] })
}
resource "aws_cloudwatch_event_target" "paid" {
  rule           = aws_cloudwatch_event_rule.paid.name
  event_bus_name = aws_cloudwatch_event_bus.b.name
  arn            = aws_sqs_queue.jobs.arn
  input_path     = "$.detail"
}
resource "aws_cloudwatch_event_rule" "nightly" { schedule_expression = "rate(1 day)" }
`, project.Options{})
	stack, jobs, none := p.Stack(), "arn:aws:sqs:us-east-1:"+account+":jobs", map[string]string{}
	equal(t, stack.Tables, []sluice.Table{{
		Name: "orders", PartitionKey: sluice.Key{Name: "id", Type: "S"}, TimeToLive: "expires", Tags: none,
		Indexes: []sluice.Index{{Name: "by-total", PartitionKey: []sluice.Key{{Name: "total", Type: "N"}}, Projection: "KEYS_ONLY"}},
	}})
	equal(t, stack.Buckets, []sluice.Bucket{{
		Name: "uploads", Tags: none, Notifications: []sluice.Notification{{To: jobs, Events: []string{"s3:ObjectCreated:*"}, Suffix: ".csv"}},
	}})
	equal(t, stack.Parameters, []sluice.Parameter{{Name: "/shop/key", Value: "k", Type: "SecureString", Tags: none}})
	equal(t, stack.Secrets, []sluice.Secret{{Name: "token", Value: "t", Tags: none}})
	equal(t, stack.Rules, []sluice.Rule{{Name: "paid", Bus: "shop", Pattern: `{"source":["shop"]}`, Targets: []sluice.Target{{To: jobs, InputPath: "$.detail"}}}})
	wantNotes(t, p, "sluice does not run schedules")
}

func TestCodeAndLayersComeFromTheirArchives(t *testing.T) {
	p := load(t, worker("", "filename = data.archive_file.zip[\"src\"].output_path\nlayers = [aws_lambda_layer_version.l.arn]", "")+`data "archive_file" "zip" {
  for_each    = toset(["src", "lib"])
  source_dir  = "${path.module}/${each.key}"
  output_path = "build/${each.key}.zip"
}
resource "aws_lambda_layer_version" "l" {
  layer_name = "lib"
  filename   = "build/lib.zip"
}
-- lib/python/lib.py --
pass
`, project.Options{})
	equal(t, p.Functions[0].Artifact, project.Artifact{Path: "src", Names: []string{"src.zip"}})
	equal(t, p.Functions[0].Source.Layers, project.Layers{{Kind: project.Folder, Path: "lib"}})
}

func TestRegionIsTheProvidersIfTheSourceGivesIt(t *testing.T) {
	write(t, "variable \"region\" {}\nprovider \"aws\" { region = var.region }")
	options := project.Options{Region: "us-west-2"}
	equal(t, terraform.Region(options, "main.tf"), "us-west-2")
	options.Parameters = map[string]string{"region": "eu-west-1"}
	equal(t, terraform.Region(options, "."), "eu-west-1")
}

func TestAFolderWithGoCodeNeedsAMapping(t *testing.T) {
	write(t, worker("", "", "")+"-- main.go --\npackage main\n-- tool/main.go --\npackage main\n-- tool/dns.tf --\nlocals {}\n-- dns/a.tofu --\nlocals {}\n")
	for path, want := range map[string]bool{".": true, "main.go": false, "tool": false, "tool/dns.tf": true, "dns": true} {
		if got := terraform.Is(path); got != want {
			t.Errorf("Is(%q) = %v", path, got)
		}
	}
}
