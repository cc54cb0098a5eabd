package web

import (
	"github.com/sluice/sluice/internal/services/dynamodb"
	"github.com/sluice/sluice/internal/services/eventbridge"
	"github.com/sluice/sluice/internal/services/parameters"
	"github.com/sluice/sluice/internal/services/s3"
)

// Resources are what handlers call beside queues and topics. A service whose calls
// go to another emulator has none here.
type Resources struct {
	Tables        []Table  `json:"tables,omitempty"`
	Buckets       []Bucket `json:"buckets,omitempty"`
	Buses         []Bus    `json:"buses,omitempty"`
	HasParameters bool     `json:"has_parameters,omitempty"`
	HasSecrets    bool     `json:"has_secrets,omitempty"`
}

// Table is a DynamoDB table.
type Table struct {
	Name  string   `json:"name"`
	ARN   string   `json:"arn"`
	Key   []string `json:"key"` // the names of the partition key and any sort key
	Items int      `json:"items"`
}

// Bucket is an S3 bucket.
type Bucket struct {
	Name string `json:"name"`
	ARN  string `json:"arn"`
}

// Bus is an EventBridge bus.
type Bus struct {
	Name  string `json:"name"`
	ARN   string `json:"arn"`
	Rules int    `json:"rules"`
}

// builtIn returns what list does, unless the service's calls go to another emulator.
func builtIn[T any](s Server, service string, list func() []T) []T {
	if s.Services.Forwarded(service) {
		return nil
	}
	return list()
}

func (s Server) resources() Resources {
	someParameters, _ := s.Services.Parameters.Parameters(parameters.Query[parameters.Parameter]{Limit: 1})
	someSecrets, _ := s.Services.Parameters.Secrets(parameters.Query[parameters.Secret]{Limit: 1})
	return Resources{
		Tables:        builtIn(s, "dynamodb", s.tables),
		Buckets:       convertAll(builtIn(s, "s3", s.Services.Buckets.Buckets), func(b *s3.Bucket) Bucket { return Bucket{b.Name, b.ARN()} }),
		Buses:         s.buses(),
		HasParameters: len(someParameters) > 0 && !s.Services.Forwarded("ssm"),
		HasSecrets:    len(someSecrets) > 0 && !s.Services.Forwarded("secretsmanager"),
	}
}

func (s Server) tables() []Table {
	all, _ := s.Services.Tables.Tables() // fails only if the store has, which /healthz reports
	return convertAll(all, func(d dynamodb.Description) Table {
		key := convertAll(d.KeySchema, func(e dynamodb.KeySchemaElement) string { return e.AttributeName })
		return Table{d.ID.Name, d.ID.ARN(), key, d.Items}
	})
}

func (s Server) buses() []Bus {
	return convertAll(builtIn(s, "events", s.Services.Buses.Buses), func(b *eventbridge.Bus) Bus {
		rules, _ := s.Services.Buses.Rules(b.Name) // a bus that has just been deleted has none
		return Bus{b.Name, s.Services.Buses.BusARN(b.Name), len(rules)}
	})
}
