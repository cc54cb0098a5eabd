package cfn

import (
	"cmp"
	"strings"
)

// This table covers the actions that sluice can see a handler use: those of SQS, SNS,
// Lambda, DynamoDB, S3, SSM, Secrets Manager and EventBridge, and PutMetricData.

const streamActions = "dynamodb:DescribeStream dynamodb:GetRecords dynamodb:GetShardIterator dynamodb:ListStreams"

// policyTemplate is one of SAM's policy templates. It allows some actions of one service.
// Its resources are the last parts of ARNs, in which % stands for the parameter's value.
type policyTemplate struct {
	parameter, service, resources, actions string
	// onEverything are actions that it allows on every resource.
	onEverything string
}

const (
	tableAndIndexes  = "table/% table/%/index/*"
	bucketAndObjects = "% %/*"
	parameterReads   = "GetParameter GetParameters GetParametersByPath"
)

// policyTemplates are those that allow any action that sluice can see. The rest allow none.
var policyTemplates = map[string]policyTemplate{
	"SQSPollerPolicy":         {"QueueName", "sqs", "%", "ChangeMessageVisibility DeleteMessage GetQueueAttributes ReceiveMessage", ""},
	"SQSSendMessagePolicy":    {"QueueName", "sqs", "%", "SendMessage", ""},
	"SNSPublishMessagePolicy": {"TopicName", "sns", "%", "Publish", ""},
	"SNSCrudPolicy":           {"TopicName", "sns", "%*", "ListSubscriptionsByTopic CreateTopic SetTopicAttributes Subscribe Publish", ""},
	"LambdaInvokePolicy":      {"FunctionName", "lambda", "function:%*", "InvokeFunction", ""},

	"DynamoDBCrudPolicy": {"TableName", "dynamodb", tableAndIndexes,
		"GetItem DeleteItem PutItem Scan Query UpdateItem BatchWriteItem BatchGetItem DescribeTable ConditionCheckItem", ""},
	"DynamoDBReadPolicy":              {"TableName", "dynamodb", tableAndIndexes, "GetItem Scan Query BatchGetItem DescribeTable", ""},
	"DynamoDBWritePolicy":             {"TableName", "dynamodb", tableAndIndexes, "PutItem UpdateItem BatchWriteItem", ""},
	"DynamoDBReconfigurePolicy":       {"TableName", "dynamodb", "table/%", "UpdateTable", ""},
	"DynamoDBBackupFullAccessPolicy":  {"TableName", "dynamodb", "table/% table/%/backup/*", "*Backup DescribeContinuousBackups ListBackups", ""},
	"DynamoDBRestoreFromBackupPolicy": {"TableName", "dynamodb", "table/%", "PutItem UpdateItem DeleteItem GetItem Query Scan BatchWriteItem", ""},
	"DynamoDBStreamReadPolicy":        {onEverything: streamActions},

	"S3ReadPolicy":  {"BucketName", "s3", bucketAndObjects, "GetObject ListBucket GetBucketLocation GetObjectVersion GetLifecycleConfiguration", ""},
	"S3WritePolicy": {"BucketName", "s3", bucketAndObjects, "PutObject PutObjectAcl PutLifecycleConfiguration", ""},
	"S3CrudPolicy": {"BucketName", "s3", bucketAndObjects,
		"GetObject ListBucket GetBucketLocation GetObjectVersion PutObject PutObjectAcl *LifecycleConfiguration DeleteObject", ""},
	"S3FullAccessPolicy": {"BucketName", "s3", bucketAndObjects,
		"GetObject GetObjectAcl GetObjectVersion PutObject PutObjectAcl DeleteObject *Object*Tagging ListBucket GetBucketLocation *LifecycleConfiguration", ""},

	"SSMParameterReadPolicy":                {"ParameterName", "ssm", "parameter/%", parameterReads, "ssm:DescribeParameters"},
	"SSMParameterWithSlashPrefixReadPolicy": {"ParameterName", "ssm", "parameter%", parameterReads, "ssm:DescribeParameters"},
	"AWSSecretsManagerGetSecretValuePolicy": {"SecretArn", "secretsmanager", "%", "GetSecretValue", ""},
	"AWSSecretsManagerRotationPolicy": {onEverything: "secretsmanager:DescribeSecret secretsmanager:GetSecretValue " +
		"secretsmanager:PutSecretValue secretsmanager:UpdateSecretVersionStage secretsmanager:GetRandomPassword"},
	"EventBridgePutEventsPolicy": {"EventBusName", "events", "event-bus/%", "PutEvents", ""},
	"CloudWatchPutMetricPolicy":  {onEverything: "cloudwatch:PutMetricData"},
}

// statements returns what a template allows. A parameter that is not resolved might name anything.
func (t policyTemplate) statements(parameters value) (statements []*node) {
	at := parameters.Position
	if t.onEverything != "" {
		statements = append(statements, at.allow(at.text("*"), t.onEverything))
	}
	if t.parameter == "" {
		return statements
	}
	name := cmp.Or(parameters.ignoringUnresolved().only(t.parameter).need(t.parameter).text(), "*")
	resources := at.list()
	for pattern := range strings.FieldsSeq(t.resources) {
		resource := strings.ReplaceAll(pattern, "%", name)
		switch t.service {
		case "s3":
			resource = "arn:*:s3:::" + resource
		case "secretsmanager": // the parameter is a whole ARN
		default:
			resource = parameters.owner.stack.arn(t.service, resource)
		}
		resources.items = append(resources.items, at.text(resource))
	}
	return append(statements, at.allow(resources, t.service+":"+strings.ReplaceAll(t.actions, " ", " "+t.service+":")))
}
