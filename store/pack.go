package store

import (
	"iter"

	"github.com/klauspost/compress/s2"
)

// pack returns the stored form of a log row or a run of events, which is valid
// until the next call. Both repeat themselves, and a byte costs SQLite several
// times what it costs to compress. The caller holds db.turn.
func (db *DB) pack(value []byte) []byte {
	db.compressed = s2.Encode(db.compressed[:cap(db.compressed)], value)
	db.sealed = db.sealer.seal(db.sealed[:0], db.compressed)
	return db.sealed
}

// unpacked is values for what pack has stored. Each is the caller's to keep.
func (db *DB) unpacked(query string, args ...any) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for value, err := range db.values(query, args...) {
			if err == nil {
				if value, err = s2.Decode(nil, value); err != nil {
					err = errDamaged
				}
			}
			if !yield(value, err) || err != nil {
				return
			}
		}
	}
}
