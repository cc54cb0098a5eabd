package dynamodb

import (
	"iter"
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/services/dynamodb/attr"
)

// Snapshot is a service's tables and items at one instant. It never
// changes, and is safe for concurrent use. The zero Snapshot has no tables.
type Snapshot struct{ tables map[ID]*table }

// Snapshot copies the service's state. Its cost does not depend on the number of items.
func (s *Service) Snapshot() (*Snapshot, error) {
	return answer(s, func() (*Snapshot, error) {
		clones := make(map[ID]*table, len(s.tables))
		for id, t := range s.tables {
			clones[id] = t.clone()
		}
		return &Snapshot{clones}, nil
	})
}

// same reports whether two tables, which may be nil, are copies with no change since.
func (t *table) same(other *table) bool {
	return t != nil && other != nil && t.revision == other.revision
}

// Change is an item that differs between two snapshots.
type Change struct {
	Table         ID
	Key           attr.Item
	Before, After attr.Item // nil where the item is absent
}

// Changes yields the items that differ from before to after, table by table and
// always in the same order. It reads only the tables that were written to. From
// the zero Snapshot, it yields every item.
func Changes(before, after *Snapshot) iter.Seq[Change] {
	return func(yield func(Change) bool) {
		ids := slices.AppendSeq(slices.Collect(maps.Keys(before.tables)), maps.Keys(after.tables))
		slices.SortFunc(ids, compareIDs)
		for _, id := range slices.Compact(ids) {
			if a, b := before.tables[id], after.tables[id]; !a.same(b) && !tableChanges(id, a, b, yield) {
				return
			}
		}
	}
}

func tableChanges(id ID, before, after *table, yield func(Change) bool) (more bool) {
	for a := range before.records() {
		if b := after.get(a.key); a != b && !a.item.Equal(b.attributes()) &&
			!yield(Change{id, before.keyOf(a.item), a.item, b.attributes()}) {
			return false
		}
	}
	for b := range after.records() {
		if before.get(b.key) == nil && !yield(Change{Table: id, Key: after.keyOf(b.item), After: b.item}) {
			return false
		}
	}
	return true
}
