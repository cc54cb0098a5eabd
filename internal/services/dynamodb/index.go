package dynamodb

import (
	"encoding/binary"
	"hash/crc32"
	"iter"
	"slices"

	"github.com/google/btree"

	"github.com/sluice/sluice/internal/services/dynamodb/attr"
)

// record is one version of an item. It is immutable.
type record struct {
	item    attr.Item
	key     string // its position in the primary index
	size    int
	serial  uint64 // names the item in the store, and passes to its next version
	written int64  // in Unix seconds
}

// attributes returns r's item. A nil record stands for an absent item.
func (r *record) attributes() attr.Item {
	if r == nil {
		return nil
	}
	return r.item
}

func (r *record) bytes() int {
	if r == nil {
		return 0
	}
	return r.size
}

// entry is a record at a position in a tree.
type entry struct {
	// head is the start of position. It settles most comparisons without following a
	// pointer, which in a large table is a cache miss.
	head     uint64
	position string
	*record
}

func newEntry(position string, r *record) entry {
	var head [8]byte
	copy(head[:], position)
	return entry{binary.BigEndian.Uint64(head[:]), position, r}
}

type tree = btree.BTreeG[entry]

func newTree() *tree {
	const degree = 32
	return btree.NewG(degree, func(a, b entry) bool { return a.head < b.head || a.head == b.head && a.position < b.position })
}

type keyAttribute struct {
	name string
	typ  attr.Type
}

// index keeps a table's items in the order of one key: the primary key, or that
// of a secondary index.
//
// A position is a hash of the partition key, then the key's values, and in a
// secondary index then the primary position, which makes it unique. So a Query
// reads one span of positions, and so does a segment of a Scan. The hash also
// keeps a handler from relying on a Scan's order, which on AWS is arbitrary.
type index struct {
	name      string // "" for the primary index
	global    bool
	key       []keyAttribute // the partition key's attributes, then the sort key's
	partition int            // how many of them are the partition key's
	keyNames  []string       // of its own key and the primary key, sorted
	projected []string       // sorted; nil if it has every attribute

	entries *tree
	bytes   int
}

func newIndex(d *Definition, x Index, global bool) *index {
	names := slices.Concat(namesOf(d.KeySchema), namesOf(x.KeySchema))
	built := &index{name: x.IndexName, global: global, keyNames: sortedSet(names), entries: newTree()}
	for _, e := range x.KeySchema {
		built.key = append(built.key, keyAttribute{e.AttributeName, d.typeOf(e.AttributeName)})
		if e.KeyType == Hash {
			built.partition++
		}
	}
	if x.Projection.ProjectionType != ProjectAll {
		built.projected = sortedSet(append(names, x.Projection.NonKeyAttributes...))
	}
	return built
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func (x *index) clone() *index {
	clone := *x
	clone.entries = x.entries.Clone()
	return &clone
}

const hashSize = 4

// prefix returns the start of item's position, made from the first n key attributes.
// Those must include the whole partition key.
func (x *index) prefix(item attr.Item, n int) []byte {
	position := make([]byte, hashSize, 64)
	for i, a := range x.key[:n] {
		position = item.Get(a.name).AppendKey(position)
		if i == x.partition-1 {
			binary.BigEndian.PutUint32(position, crc32.ChecksumIEEE(position[hashSize:]))
		}
	}
	return position
}

// position returns where an item with a whole key belongs. primary is its position
// in the primary index, or "" if x is that index.
func (x *index) position(item attr.Item, primary string) string {
	return string(x.prefix(item, len(x.key))) + primary
}

// holds reports whether r, which may be nil, belongs in the secondary index x. An
// item that is older than the index may have a key that it does not take, and is left out.
func (x *index) holds(r *record) bool {
	return r != nil && x.hasKey(r.item) && x.checkKeyValues(r.item) == nil
}

// view returns the attributes of r that x has.
func (x *index) view(r *record) attr.Item {
	if x.projected == nil {
		return r.item
	}
	return r.item.Pick(x.projected)
}

func (x *index) sizeOf(r *record) int {
	if x.projected == nil {
		return r.size
	}
	return x.view(r).Size()
}

// replace brings a secondary index up to date with a change of one item.
func (x *index) replace(before, after *record) {
	if x.holds(before) {
		x.entries.Delete(newEntry(x.position(before.item, before.key), nil))
		x.bytes -= x.sizeOf(before)
	}
	if x.holds(after) {
		x.entries.ReplaceOrInsert(newEntry(x.position(after.item, after.key), after))
		x.bytes += x.sizeOf(after)
	}
}

// span is the positions from low up to, but not including, high. An empty high
// means that there is no end.
type span struct{ low, high string }

// startingWith returns the span of the positions that have a prefix.
func startingWith(prefix []byte) span {
	end := slices.Clone(prefix)
	for len(end) > 0 && end[len(end)-1] == 0xFF {
		end = end[:len(end)-1]
	}
	if len(end) > 0 {
		end[len(end)-1]++
	}
	return span{string(prefix), string(end)}
}

func (s span) contains(position string) bool {
	return s.low <= position && (s.high == "" || position < s.high)
}

// after returns the part of s that follows a position in it.
func (s span) after(position string, backward bool) span {
	if backward {
		return span{s.low, position}
	}
	return span{position + "\x00", s.high}
}

// within yields a tree's entries in a span. Going backward needs the span to have an end.
func within(t *tree, s span, backward bool) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		if backward {
			t.DescendLessOrEqual(newEntry(s.high, nil), func(e entry) bool {
				return e.position == s.high || s.contains(e.position) && yield(e)
			})
		} else {
			t.AscendGreaterOrEqual(newEntry(s.low, nil), func(e entry) bool { return s.contains(e.position) && yield(e) })
		}
	}
}
