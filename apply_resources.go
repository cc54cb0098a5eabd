package sluice

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/httpapi/awsapi/forward"
	"github.com/sluice/sluice/internal/services/dynamodb"
	"github.com/sluice/sluice/internal/services/eventbridge"
	"github.com/sluice/sluice/internal/services/ordered"
	"github.com/sluice/sluice/internal/services/parameters"
	"github.com/sluice/sluice/internal/services/s3"
)

// putResources applies what a stack has for handlers to call. It comes after the
// queues, topics and functions, which notifications and rules refer to.
func (s *Server) putResources(stack Stack, done parts) (err error) {
	put := func(resource any, noun string, p part, apply func() error) {
		if err != nil {
			return
		}
		if refused := apply(); refused != nil {
			err = applyError(resource, noun+" "+p.name, refused)
		} else {
			done[p] = true
		}
	}
	for _, t := range stack.Tables {
		put(t, "table", part{kind: tablePart, name: t.Name}, func() error { return s.putTable(t) })
	}
	for _, p := range stack.Parameters {
		put(p, "parameter", part{kind: parameterPart, name: p.Name}, func() error {
			settings := parameters.Settings{Type: cmp.Or(p.Type, parameters.String), Tier: "Intelligent-Tiering"}
			return s.parameters.Put(parameters.Definition{Name: p.Name, Value: p.Value, Settings: settings, Tags: p.Tags})
		})
	}
	for _, secret := range stack.Secrets {
		put(secret, "secret", part{kind: secretPart, name: secret.Name}, func() error {
			return s.parameters.PutSecret(parameters.SecretDefinition{
				Name: secret.Name, SecretValue: parameters.SecretValue{String: secret.Value}, Tags: secret.Tags,
			})
		})
	}
	for _, b := range stack.Buses {
		put(b, "bus", part{kind: busPart, name: b.Name}, func() error {
			return s.buses.PutBus(eventbridge.BusDefinition{Name: b.Name, Tags: b.Tags})
		})
	}
	for _, r := range stack.Rules {
		put(r, "rule", part{kind: rulePart, name: r.Name, bus: cmp.Or(r.Bus, eventbridge.DefaultBus)}, func() error { return s.putRule(r) })
	}
	for _, b := range stack.Buckets {
		put(b, "bucket", part{kind: bucketPart, name: b.Name}, func() error { return s.putBucket(b) })
	}
	return err
}

func (s *Server) putTable(t Table) error {
	d := t.definition()
	if err := d.Check(); err != nil {
		return err
	}
	if _, err := s.tables.Put("", "", d); err != nil {
		return err
	}
	return forward.Routes(s.options.Forward).Create(context.Background(), s.options.Region, []dynamodb.Definition{d}, nil)
}

func (t Table) definition() dynamodb.Definition {
	d := dynamodb.Definition{TableName: t.Name, TimeToLiveAttribute: t.TimeToLive, BillingMode: dynamodb.PayPerRequest}
	schema := func(partition, sort []Key) (elements []dynamodb.KeySchemaElement) {
		for i, key := range slices.Concat(partition, sort) {
			role := dynamodb.Hash
			if i >= len(partition) {
				role = dynamodb.Range
			}
			if key.Name == "" {
				continue
			}
			elements = append(elements, dynamodb.KeySchemaElement{AttributeName: key.Name, KeyType: role})
			defined := dynamodb.AttributeDefinition{AttributeName: key.Name, AttributeType: cmp.Or(key.Type, "S")}
			if !slices.Contains(d.AttributeDefinitions, defined) {
				d.AttributeDefinitions = append(d.AttributeDefinitions, defined)
			}
		}
		return elements
	}
	d.KeySchema = schema([]Key{t.PartitionKey}, []Key{t.SortKey})
	for _, x := range t.Indexes {
		list := &d.GlobalSecondaryIndexes
		if x.Local {
			list = &d.LocalSecondaryIndexes
			if len(x.PartitionKey) == 0 {
				x.PartitionKey = []Key{t.PartitionKey}
			}
		}
		*list = append(*list, dynamodb.Index{
			IndexName: x.Name, KeySchema: schema(x.PartitionKey, x.SortKey),
			Projection: dynamodb.Projection{ProjectionType: cmp.Or(x.Projection, dynamodb.ProjectAll), NonKeyAttributes: slices.Clone(x.NonKeyAttributes)},
		})
	}
	for _, key := range slices.Sorted(maps.Keys(t.Tags)) {
		d.Tags = append(d.Tags, dynamodb.Tag{Key: key, Value: t.Tags[key]})
	}
	return d
}

func (s *Server) putBucket(b Bucket) error {
	d := s3.Definition{Name: b.Name, Tags: b.Tags, Notifications: s3.Notifications{EventBridge: b.EventBridge}}
	for _, n := range b.Notifications {
		to, err := s.arnOf(n.To)
		if err != nil {
			return err
		}
		if len(n.Events) == 0 {
			n.Events = []string{"s3:ObjectCreated:*"}
		}
		d.Notifications.Destinations = append(d.Notifications.Destinations,
			s3.Destination{ID: n.ID, ARN: to, Events: n.Events, Prefix: n.Prefix, Suffix: n.Suffix})
	}
	if err := s.buckets.Put(d); err != nil {
		return err
	}
	return forward.Routes(s.options.Forward).Create(context.Background(), s.options.Region, nil, []s3.Definition{d})
}

func (s *Server) putRule(r Rule) error {
	d := eventbridge.RuleDefinition{Bus: r.Bus, Name: r.Name, Pattern: r.Pattern}
	if r.Disabled {
		d.State = eventbridge.Disabled
	}
	for i, t := range r.Targets {
		to, err := s.arnOf(t.To)
		if err == nil && t.DeadLetterQueue != "" {
			t.DeadLetterQueue, err = s.arnOf(t.DeadLetterQueue)
		}
		if err != nil {
			return err
		}
		d.Targets = append(d.Targets, eventbridge.Target{
			ID: cmp.Or(t.ID, "Target"+strconv.Itoa(i)), ARN: to, RoleARN: t.Role, Input: t.Input, InputPath: t.InputPath,
			InputTransformer: eventbridge.InputTransformer{InputPathsMap: t.InputPaths, InputTemplate: t.InputTemplate},
			SQSParameters:    eventbridge.SQSParameters{MessageGroupID: t.MessageGroupID},
			DeadLetterConfig: eventbridge.DeadLetterConfig{ARN: t.DeadLetterQueue},
		})
	}
	return s.buses.Put(d)
}

// arnOf returns the ARN of the first queue, topic, function or bus with a name. It leaves an ARN as it is.
func (s *Server) arnOf(name string) (string, error) {
	if _, isARN := arn.Parse(name); isARN {
		return name, nil
	}
	if q, err := s.queues.Find(name); err == nil {
		return q.ARN(), nil
	}
	if t, err := s.topics.Find(name); err == nil {
		return t.ARN(), nil
	}
	if f, err := s.functions.Get(name); err == nil {
		return f.ARN, nil
	}
	if _, err := s.buses.Bus(name); err == nil && name != "" {
		return s.buses.BusARN(name), nil
	}
	return "", awserr.New(awserr.ResourceNotFound, "there is no queue, topic, function or bus %q to send to", name)
}

// removeResource removes a part unless it holds data: items, objects, or a value
// besides the one that it was created with.
func (s *Server) removeResource(p part) {
	switch p.kind {
	case bucketPart:
		if s.buckets.DeleteBucket(context.Background(), p.name) != nil {
			_ = s.buckets.Put(s3.Definition{Name: p.name}) // it stays, and notifies nobody
		}
	case rulePart:
		_ = s.buses.DeleteRule(p.bus, p.name, true)
	case busPart:
		_ = s.buses.DeleteBus(p.name)
	case tablePart:
		if t, err := s.tables.DescribeTable(&dynamodb.Call{}, &p.name); err == nil && t.Items == 0 {
			_, _ = s.tables.DeleteTable(&dynamodb.Call{}, &p.name)
		}
	case parameterPart:
		if parameter, err := s.parameters.Parameter(p.name); err == nil && len(parameter.Versions) == 1 {
			_ = s.parameters.DeleteParameter(p.name)
		}
	case secretPart:
		if secret, err := s.parameters.Secret(p.name); err == nil && holdsOnlyItsFirstValue(secret) {
			_ = s.parameters.DeleteSecret(p.name)
		}
	}
}

func holdsOnlyItsFirstValue(secret *parameters.Secret) bool {
	return len(secret.Versions) == 0 || len(secret.Versions) == 1 && secret.DeclaredValue == ordered.Digest(secret.Versions[0].SecretValue)
}
