package cfn

import (
	"fmt"
	"strings"
)

// connectorActions are what a connector grants a function, by the source's
// kind, the destination's kind and the permission.
var connectorActions = map[[3]string]string{
	{"Function", "Queue", "Read"}:     "sqs:ReceiveMessage sqs:GetQueueAttributes",
	{"Function", "Queue", "Write"}:    "sqs:DeleteMessage sqs:SendMessage sqs:ChangeMessageVisibility sqs:PurgeQueue",
	{"Function", "Topic", "Write"}:    "sns:Publish",
	{"Function", "Function", "Write"}: "lambda:InvokeFunction",
	{"Queue", "Function", "Read"}:     "sqs:ReceiveMessage sqs:GetQueueAttributes",
	{"Queue", "Function", "Write"}:    "sqs:DeleteMessage",

	{"Function", "EventBus", "Write"}: "events:PutEvents",
	{"Function", "Table", "Read"}:     "dynamodb:GetItem dynamodb:Query dynamodb:Scan dynamodb:BatchGetItem dynamodb:ConditionCheckItem dynamodb:PartiQLSelect",
	{"Function", "Table", "Write"}: "dynamodb:PutItem dynamodb:UpdateItem dynamodb:DeleteItem dynamodb:BatchWriteItem " +
		"dynamodb:PartiQLDelete dynamodb:PartiQLInsert dynamodb:PartiQLUpdate",
	{"Function", "Bucket", "Read"}: "s3:GetObject s3:GetObjectAcl s3:GetObjectLegalHold s3:GetObjectRetention s3:GetObjectVersion s3:GetObjectVersionAcl " +
		"s3:ListBucket s3:ListBucketMultipartUploads s3:ListBucketVersions s3:ListMultipartUploadParts",
	{"Function", "Bucket", "Write"}: "s3:AbortMultipartUpload s3:DeleteObject s3:DeleteObjectVersion s3:PutObject s3:PutObjectLegalHold " +
		"s3:PutObjectRetention s3:RestoreObject",
}

// resources returns what a connector grants access to: a table comes with its indexes,
// and a bucket with its objects.
func (e connectorEnd) resources() *node {
	suffix, hasParts := map[string]string{"Table": "/index/*", "Bucket": "/*"}[e.kind]
	if !hasParts || e.arn == nil {
		return e.arn
	}
	at := e.arn.Position
	return at.list(e.arn, at.object().with("Fn::Join", at.list(at.text(""), at.list(e.arn, at.text(suffix)))))
}

// connectorEnd is the source or destination of a connector.
type connectorEnd struct {
	kind      string // the last part of its type
	arn, role *node
}

func (s *stack) connectorEnd(n *node) connectorEnd {
	typ, e := n.get("Type").plain(), connectorEnd{arn: n.get("Arn"), role: n.get("RoleName")}
	if r := s.resources[n.get("Id").plain()]; r != nil {
		typ, e = r.typ, connectorEnd{arn: n.arnOf(r.id), role: r.props.get("Role")}
		if typ == topicType {
			e.arn = n.ref(r.id)
		}
	}
	e.kind = strings.TrimPrefix(typ[strings.LastIndexByte(typ, ':')+1:], "Simple") // SAM's SimpleTable is a Table
	return e
}

func (r *resource) expandConnector(id string, source, properties *node) {
	v := r.properties().child(r.Position, "", properties).named(id).ignoringUnresolved()
	from := r.stack.connectorEnd(source)
	for i, destination := range v.get("Destination").oneOrMany() {
		to, id := r.stack.connectorEnd(destination.eval()), fmt.Sprint(id, "Policy", i)
		if (from.kind == "Topic" || from.kind == "Rule") && to.kind == "Queue" {
			r.allowSend(id, from.arn, to.arn, to.arn)
			continue
		}
		function, target, actions := from, to, ""
		if from.kind == "Queue" {
			function, target = to, from
		}
		for _, permission := range v.get("Permissions").texts() {
			actions += " " + connectorActions[[3]string{from.kind, to.kind, permission}]
		}
		if strings.TrimSpace(actions) != "" && function.role != nil {
			r.generate(id, policyType, r.object().with("Roles", r.list(function.role)).
				with("PolicyDocument", r.object().with("Statement", r.allow(target.resources(), actions))))
		}
	}
}
