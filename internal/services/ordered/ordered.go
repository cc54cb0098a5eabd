// Package ordered is a map that is sorted by key, kept in the store, and copied
// in constant time. The services that handlers call keep their state in it.
package ordered

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"github.com/google/btree"

	"github.com/sluice/sluice/internal/base/catalog"
)

// Keys returns the key by which a value is sorted and found, and the key of its
// document. A document's key is not encrypted, so the two may differ. A value
// that replaces another must have the same document key.
type Keys[T any] func(*T) (key, document string)

type entry[T any] struct {
	key   string
	value *T
}

// View is a set of values, which must not be changed. The zero View is empty. It
// is safe for concurrent use, unless it is part of a [Map].
type View[T any] struct{ tree *btree.BTreeG[entry[T]] }

// Get returns the value of a key, or nil.
func (v View[T]) Get(key string) *T {
	if v.tree == nil {
		return nil
	}
	e, _ := v.tree.Get(entry[T]{key: key})
	return e.value
}

// from yields the entries whose keys are not less than first, in order.
func (v View[T]) from(first string) iter.Seq[entry[T]] {
	return func(yield func(entry[T]) bool) {
		if v.tree != nil {
			v.tree.AscendGreaterOrEqual(entry[T]{key: first}, yield)
		}
	}
}

// Scan yields, in order, the values whose keys start with prefix and are greater than after.
func (v View[T]) Scan(prefix, after string) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for e := range v.from(max(prefix, after)) {
			if e.key != after && (!strings.HasPrefix(e.key, prefix) || !yield(e.value)) {
				return
			}
		}
	}
}

// All yields every value in order.
func (v View[T]) All() iter.Seq[*T] { return v.Scan("", "") }

// Change is a value that was written between two views. Before or After is nil
// where the key is absent.
type Change[T any] struct{ Before, After *T }

// Changes yields what was written from before to after, always in the same order.
func Changes[T any](before, after View[T]) iter.Seq[Change[T]] {
	return func(yield func(Change[T]) bool) {
		for e := range before.from("") {
			if value := after.Get(e.key); value != e.value && !yield(Change[T]{e.value, value}) {
				return
			}
		}
		for e := range after.from("") {
			if before.Get(e.key) == nil && !yield(Change[T]{nil, e.value}) {
				return
			}
		}
	}
}

// Map is a View that can change. Its owner guards it with a lock, and calls Sync
// once that is released. T's JSON is a stored format.
type Map[T any] struct {
	View[T]
	table catalog.Table[*T]
	keys  Keys[T]
}

// Load returns the map of the documents of one kind. A nil store keeps nothing.
func Load[T any](store catalog.Store, kind string, keys Keys[T]) (*Map[T], error) {
	const degree = 16
	m := &Map[T]{table: catalog.Table[*T]{Store: store, Kind: kind}, keys: keys}
	m.tree = btree.NewG(degree, func(a, b entry[T]) bool { return a.key < b.key })
	values, err := m.table.Load()
	for _, value := range values {
		key, _ := keys(value)
		m.tree.ReplaceOrInsert(entry[T]{key, value})
	}
	return m, err
}

// Put adds or replaces a value, which must not be changed afterwards.
func (m *Map[T]) Put(value *T) {
	key, document := m.keys(value)
	m.tree.ReplaceOrInsert(entry[T]{key, value})
	m.table.Put(document, value)
}

// Delete removes a value.
func (m *Map[T]) Delete(value *T) {
	key, document := m.keys(value)
	m.tree.Delete(entry[T]{key: key})
	m.table.Delete(document)
}

// Sync returns once every write to the store so far is committed, by any map.
func (m *Map[T]) Sync() error { return m.table.Sync() }

// Snapshot returns a view that later changes do not reach.
func (m *Map[T]) Snapshot() View[T] { return View[T]{m.tree.Clone()} }

// Page returns the first limit values that keep accepts, and whether there are
// more. A nil keep accepts all, and a limit of 0 is no limit.
func Page[T any](values iter.Seq[*T], limit int, keep func(*T) bool) (page []*T, more bool) {
	for value := range values {
		if keep != nil && !keep(value) {
			continue
		}
		if limit > 0 && len(page) == limit {
			return page, true
		}
		page = append(page, value)
	}
	return page, false
}

// Search is [Page] for a scan that may be long. It ends early if stop, which may be nil,
// says so. If there is more to scan, the next search starts after last.
func Search[T any](values iter.Seq[T], limit int, keep func(T) bool, stop func() bool) (page []T, last T, more bool) {
	const stopInterval = 16 // values, since stop reads a clock
	scanned := 0
	for value := range values {
		scanned++
		if scanned%stopInterval == 0 && stop != nil && stop() {
			return page, last, true
		}
		if keep(value) {
			if len(page) == limit {
				return page, last, true
			}
			page = append(page, value)
		}
		last = value
	}
	return page, last, false
}

// Digest identifies a definition, which is plain data. A service stores it to
// tell a stack that has changed from one that is only being applied again.
func Digest(definition any) string {
	text, err := json.Marshal(definition)
	if err != nil {
		panic(fmt.Sprintf("ordered: %T is not plain data: %v", definition, err))
	}
	return fmt.Sprintf("%x", sha256.Sum256(text))
}
