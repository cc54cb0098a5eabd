package sluicetest

import (
	"context"
	"encoding/json"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/internal/project/seed"
	"github.com/sluice/sluice/internal/services"
	"github.com/sluice/sluice/internal/services/dynamodb"
)

// NewTable creates a DynamoDB table, for a test that loads no template.
//
//	s.NewTable(sluice.Table{Name: "orders", PartitionKey: sluice.Key{Name: "id"}})
func (s *Server) NewTable(table sluice.Table) {
	s.t.Helper()
	s.check(s.Sluice.Apply(sluice.Stack{Tables: []sluice.Table{table}}))
}

// NewBucket creates an S3 bucket, for a test that loads no template.
func (s *Server) NewBucket(bucket sluice.Bucket) {
	s.t.Helper()
	s.check(s.Sluice.Apply(sluice.Stack{Buckets: []sluice.Bucket{bucket}}))
}

// Seed writes the items, objects, parameters and secrets of a file, as --seed-data does.
// Call it after [Server.Load].
func (s *Server) Seed(path string) {
	s.t.Helper()
	dependOn(path)
	data, err := seed.Read(path)
	s.check(err)
	s.check(data.Apply(context.Background(), s.Sluice, nil))
}

// Upload writes an object to the bucket with a logical id or a name, which then notifies.
func (s *Server) Upload(bucket, key string, content []byte) {
	s.t.Helper()
	sender := intake.Sender{Services: services.Of(s.Sluice), Resolve: s.Sluice.Resolve}
	_, err := sender.Send(context.Background(), intake.Request{To: bucket + "/" + key, Upload: &intake.Upload{Content: content}})
	s.check(err)
}

// Items decodes the items of the table with a logical id or a name into a pointer to a
// slice, as encoding/json would.
func (s *Server) Items(table string, into any) {
	s.t.Helper()
	set := services.Of(s.Sluice)
	if set.Forwarded("dynamodb") {
		s.t.Fatalf("sluicetest: the items of %s are at another emulator; read them with a client from AWSConfig", table)
	}
	items := []json.RawMessage{}
	for after, more := "", true; more; more = after != "" {
		page, err := set.Tables.Browse(dynamodb.ID{Name: s.Sluice.Resolve(table)}, dynamodb.BrowseOptions{After: after})
		s.check(err)
		for _, item := range page.Items {
			items = append(items, json.RawMessage(item.String()))
		}
		after = page.Next
	}
	list, err := json.Marshal(items)
	s.check(err)
	s.check(json.Unmarshal(list, into))
}
