package dynamodb

import (
	"github.com/sluice/sluice/internal/services/dynamodb/attr"
)

// Reporting is a request's ReturnConsumedCapacity.
type Reporting struct{ ReturnConsumedCapacity string }

// WriteReporting is what a write may ask to be told besides its result.
type WriteReporting struct {
	Reporting
	ReturnItemCollectionMetrics string
}

func (r Reporting) check(v *violations) {
	v.enum("returnConsumedCapacity", r.ReturnConsumedCapacity, "INDEXES", "TOTAL", "NONE")
}

func (r WriteReporting) check(v *violations) {
	r.Reporting.check(v)
	v.enum("returnItemCollectionMetrics", r.ReturnItemCollectionMetrics, "SIZE", "NONE")
}

// Capacity is an amount of capacity units. Only a transaction says of which kind.
type Capacity struct {
	CapacityUnits      float64
	ReadCapacityUnits  float64 `json:",omitzero"`
	WriteCapacityUnits float64 `json:",omitzero"`
}

func (c Capacity) plus(d Capacity) Capacity {
	return Capacity{c.CapacityUnits + d.CapacityUnits, c.ReadCapacityUnits + d.ReadCapacityUnits, c.WriteCapacityUnits + d.WriteCapacityUnits}
}

// ConsumedCapacity is what a request would have cost on one table.
type ConsumedCapacity struct {
	TableName string
	Capacity
	Table                  *Capacity           `json:",omitzero"`
	GlobalSecondaryIndexes map[string]Capacity `json:",omitempty"`
	LocalSecondaryIndexes  map[string]Capacity `json:",omitempty"`
}

// meter adds up the capacity that a request consumes.
type meter struct {
	Reporting
	transaction bool // which costs double
	consumed    []*ConsumedCapacity
}

func (m *meter) off() bool {
	return m.ReturnConsumedCapacity == "" || m.ReturnConsumedCapacity == "NONE"
}

// only returns the capacity of a request that has one table.
func (m *meter) only() *ConsumedCapacity {
	if len(m.consumed) == 0 {
		return nil
	}
	return m.consumed[0]
}

const (
	readUnitSize  = 4096
	writeUnitSize = 1024
)

// units rounds up, and even an absent item costs one.
func units(bytes, unitSize int) float64 { return float64(max(1, (bytes+unitSize-1)/unitSize)) }

func (m *meter) read(t *table, x *index, bytes int, consistent bool) {
	switch n := units(bytes, readUnitSize); {
	case m.off():
	case m.transaction:
		m.add(t, x, Capacity{CapacityUnits: 2 * n, ReadCapacityUnits: 2 * n})
	case consistent:
		m.add(t, x, Capacity{CapacityUnits: n})
	default:
		m.add(t, x, Capacity{CapacityUnits: n / 2})
	}
}

func (m *meter) write(t *table, before, after *record) {
	if m.off() {
		return
	}
	if n := units(max(before.bytes(), after.bytes()), writeUnitSize); m.transaction {
		m.add(t, t.primary, Capacity{CapacityUnits: 2 * n, WriteCapacityUnits: 2 * n})
	} else {
		m.add(t, t.primary, Capacity{CapacityUnits: n})
	}
	for _, x := range t.secondary {
		if n := x.writeUnits(before, after); n > 0 {
			m.add(t, x, Capacity{CapacityUnits: n})
		}
	}
}

// writeUnits is the cost of a change to a secondary index. An entry that moves is
// deleted and put, and one that stays as it is costs nothing.
func (x *index) writeUnits(before, after *record) float64 {
	cost := func(r *record) float64 {
		if !x.holds(r) {
			return 0
		}
		return units(x.sizeOf(r), writeUnitSize)
	}
	switch {
	case !x.holds(before) || !x.holds(after) || x.position(before.item, "") != x.position(after.item, ""):
		return cost(before) + cost(after)
	case x.view(before).Equal(x.view(after)):
		return 0
	}
	return max(cost(before), cost(after))
}

func (m *meter) add(t *table, x *index, amount Capacity) {
	c := m.of(t)
	c.Capacity = c.plus(amount)
	switch {
	case c.Table == nil:
	case x == t.primary:
		*c.Table = c.Table.plus(amount)
	case x.global:
		c.GlobalSecondaryIndexes[x.name] = c.GlobalSecondaryIndexes[x.name].plus(amount)
	default:
		c.LocalSecondaryIndexes[x.name] = c.LocalSecondaryIndexes[x.name].plus(amount)
	}
}

func (m *meter) of(t *table) *ConsumedCapacity {
	for _, c := range m.consumed {
		if c.TableName == t.Definition.TableName {
			return c
		}
	}
	c := &ConsumedCapacity{TableName: t.Definition.TableName}
	if m.ReturnConsumedCapacity == "INDEXES" {
		c.Table, c.GlobalSecondaryIndexes, c.LocalSecondaryIndexes = new(Capacity), map[string]Capacity{}, map[string]Capacity{}
	}
	m.consumed = append(m.consumed, c)
	return c
}

// ItemCollectionMetrics is about the items that share a partition key, in a table
// with a local index.
type ItemCollectionMetrics struct {
	ItemCollectionKey   attr.Item
	SizeEstimateRangeGB [2]float64
}

// metrics returns those of the collection that w wrote to, if they are wanted.
func (r WriteReporting) metrics(w *write) *ItemCollectionMetrics {
	if r.ReturnItemCollectionMetrics != "SIZE" || w.table.Definition.LocalSecondaryIndexes == nil {
		return nil
	}
	// AWS estimates to the gigabyte. Measuring a collection would mean reading it all,
	// so the table's own size is the upper bound.
	return &ItemCollectionMetrics{w.key.Pick([]string{w.table.primary.key[0].name}), [2]float64{0, float64(w.table.primary.bytes>>30 + 1)}}
}
