package catalog

import "iter"

// RowKind names a set of rows. Its values are stored.
type RowKind uint8

// A message is two rows, so that its body is written once and read only when needed.
const (
	Messages RowKind = iota
	Contents
	Deduplications
	Counters
	RowKinds // how many there are
)

// Row is a change to one of the many small records that queues are made of.
type Row struct {
	Kind  RowKind
	Key   uint64
	Value any  // plain data for package codec, or nil to remove the row
	New   bool // the key has never been written, so a removal may cancel this write
}

// RowStore is a Store that also holds rows.
type RowStore interface {
	Store
	// Rows yields the encoded rows of one kind in key order. Each is valid only
	// until the next.
	Rows(kind RowKind) iter.Seq2[[]byte, error]
	// Values returns the encoded values of a few rows that are written only once,
	// committed or not.
	Values(kind RowKind, keys []uint64) ([][]byte, error)
	// Write queues rows, to be committed together and after all earlier writes.
	// It encodes them before it returns, and does not block.
	Write(rows []Row)
}
