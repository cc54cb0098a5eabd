package dynamodb

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/services/dynamodb/attr"
	"github.com/sluice/sluice/internal/services/dynamodb/expr"
)

const (
	maxBatchWrites   = 25
	maxBatchGets     = 100
	maxBatchGetBytes = 16 << 20
)

var errDuplicateKeys = refusal("Provided list of item keys contains duplicates")

// BatchWriteItemInput is the request of BatchWriteItem.
type BatchWriteItemInput struct {
	RequestItems map[string][]WriteRequest
	WriteReporting
}

// WriteRequest is one write in a batch. It has one of its two members.
type WriteRequest struct {
	PutRequest    *struct{ Item attr.Item }
	DeleteRequest *struct{ Key attr.Item }
}

// WritesOutput is the answer of TransactWriteItems, and most of BatchWriteItem's.
type WritesOutput struct {
	ConsumedCapacity      []*ConsumedCapacity                 `json:",omitzero"`
	ItemCollectionMetrics map[string][]*ItemCollectionMetrics `json:",omitzero"`
}

// BatchWriteItemOutput is the answer of BatchWriteItem.
type BatchWriteItemOutput struct {
	WritesOutput
	UnprocessedItems struct{} // nothing is throttled, so nothing is left over
}

// BatchWriteItem puts and deletes items. It makes every change or none.
func (s *Service) BatchWriteItem(call *Call, in *BatchWriteItemInput) (*BatchWriteItemOutput, error) {
	writes, err := in.parse()
	if err != nil {
		return nil, err
	}
	return answer(s, func() (*BatchWriteItemOutput, error) {
		named := places{}
		for _, w := range writes {
			switch err := s.locate(call, w, ""); {
			case w.table != nil && !w.table.primary.hasKey(w.key): // PutItem words this error differently
				return nil, errKeyMismatch
			case err != nil:
				return nil, err
			case !named.add(w.place):
				return nil, errDuplicateKeys
			}
			if err := w.plan(); err != nil {
				return nil, err
			}
		}
		return &BatchWriteItemOutput{WritesOutput: s.applyAll(writes, in.WriteReporting, false)}, nil
	})
}

func (s *Service) applyAll(writes []*write, reporting WriteReporting, transaction bool) (out WritesOutput) {
	m := meter{Reporting: reporting.Reporting, transaction: transaction}
	for _, w := range writes {
		s.apply(w, &m)
		if metrics := reporting.metrics(w); metrics != nil && w.kind != conditionCheck {
			if out.ItemCollectionMetrics == nil {
				out.ItemCollectionMetrics = map[string][]*ItemCollectionMetrics{}
			}
			out.ItemCollectionMetrics[w.tableName] = append(out.ItemCollectionMetrics[w.tableName], metrics)
		}
	}
	out.ConsumedCapacity = m.consumed
	return out
}

// batchTables checks the names of a batch's tables, and returns them in order.
func batchTables[T any](action string, requests map[string]T, v *violations) ([]string, error) {
	if len(requests) == 0 {
		return nil, refusal("The requestItems parameter is required for %s", action)
	}
	tables := slices.Sorted(maps.Keys(requests))
	for _, name := range tables {
		v.table("requestItems", &name)
	}
	return tables, v.err()
}

func (in *BatchWriteItemInput) parse() (writes []*write, err error) {
	var v violations
	in.check(&v)
	tables, err := batchTables("BatchWriteItem", in.RequestItems, &v)
	if err != nil {
		return nil, err
	}
	for _, table := range tables {
		requests := in.RequestItems[table]
		if len(requests) == 0 || len(requests) > maxBatchWrites {
			return nil, refusal("1 validation error detected: Value '{%s=%v}' at 'requestItems' failed to satisfy constraint: "+
				"Map value must satisfy constraint: [Member must have length less than or equal to %d, "+
				"Member must have length greater than or equal to 1]", table, elided(len(requests)), maxBatchWrites)
		}
		for _, request := range requests {
			w, err := request.parse(table)
			if err != nil {
				return nil, err
			}
			writes = append(writes, w)
		}
	}
	if len(writes) > maxBatchWrites {
		return nil, refusal("Too many items requested for the BatchWriteItem call")
	}
	return writes, nil
}

func (r WriteRequest) parse(table string) (*write, error) {
	switch {
	case (r.PutRequest == nil) == (r.DeleteRequest == nil):
		return nil, invalid("A WriteRequest must have exactly one of PutRequest and DeleteRequest")
	case r.PutRequest != nil:
		return newWrite(putItem, table, r.PutRequest.Item, nil)
	}
	return newWrite(deleteItem, table, nil, r.DeleteRequest.Key)
}

// BatchGetItemInput is the request of BatchGetItem.
type BatchGetItemInput struct {
	RequestItems map[string]KeysAndAttributes
	Reporting
}

// KeysAndAttributes is what a batch reads from one table.
type KeysAndAttributes struct {
	Keys []attr.Item
	Projected
	ExpressionAttributeNames map[string]string `json:",omitzero"`
	ConsistentRead           bool              `json:",omitzero"`
}

// BatchGetItemOutput is the answer of BatchGetItem.
type BatchGetItemOutput struct {
	Responses        map[string][]attr.Item
	UnprocessedKeys  map[string]KeysAndAttributes
	ConsumedCapacity []*ConsumedCapacity `json:",omitzero"`
}

// BatchGetItem reads up to 16 MB of items, and returns the keys that are left.
func (s *Service) BatchGetItem(call *Call, in *BatchGetItemInput) (*BatchGetItemOutput, error) {
	tables, projections, err := in.parse()
	if err != nil {
		return nil, err
	}
	return answer(s, func() (*BatchGetItemOutput, error) {
		out := &BatchGetItemOutput{Responses: map[string][]attr.Item{}, UnprocessedKeys: map[string]KeysAndAttributes{}}
		m, named, bytes := meter{Reporting: in.Reporting}, places{}, 0
		for i, table := range tables {
			request := in.RequestItems[table]
			var items, left []attr.Item
			for _, key := range request.Keys {
				at, err := s.find(call, table, key, "")
				if err != nil {
					return nil, err
				}
				if !named.add(at) {
					return nil, errDuplicateKeys
				}
				bytes += at.table.get(at.position).bytes()
				if bytes > maxBatchGetBytes {
					left = append(left, key)
				} else if item := at.read(&m, request.ConsistentRead); item != nil {
					items = append(items, projections[i].Apply(item))
				}
			}
			// AWS returns the items in no particular order, so a handler must not count on that of its keys.
			slices.Reverse(items)
			out.Responses[table], request.Keys = items, left
			if left != nil {
				out.UnprocessedKeys[table] = request
			}
		}
		out.ConsumedCapacity = m.consumed
		return out, nil
	})
}

func (in *BatchGetItemInput) parse() (tables []string, projections []expr.Projection, err error) {
	var v violations
	in.check(&v)
	total := 0
	for table, request := range in.RequestItems {
		path := "RequestItems." + table + ".member.Keys"
		total += len(request.Keys)
		if len(request.Keys) == 0 {
			v.add("Value", path, "have length greater than or equal to 1")
		} else if len(request.Keys) > maxBatchGets {
			v.add("Value", path, fmt.Sprint("have length less than or equal to ", maxBatchGets))
		}
	}
	if tables, err = batchTables("BatchGetItem", in.RequestItems, &v); err != nil {
		return nil, nil, err
	}
	if total > maxBatchGets {
		return nil, nil, refusal("Too many items requested for the BatchGetItem call")
	}
	for _, table := range tables {
		request := in.RequestItems[table]
		projection, err := request.projection(request.ExpressionAttributeNames)
		for _, key := range request.Keys {
			err = cmp.Or(err, key.Check())
		}
		if err != nil {
			return nil, nil, err
		}
		projections = append(projections, projection)
	}
	return tables, projections, nil
}
