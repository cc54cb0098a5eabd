package store

import "github.com/klauspost/compress/s2"

// pack returns the stored form of a log row or a run of events, which is valid
// until the next call. Both repeat themselves, and a byte costs SQLite several
// times what it costs to compress. The caller holds db.turn.
func (db *DB) pack(value []byte) []byte {
	db.compressed = s2.Encode(db.compressed[:cap(db.compressed)], value)
	db.sealed = db.sealer.seal(db.sealed[:0], db.compressed)
	return db.sealed
}

// unpack takes what the sealer has opened.
func unpack(compressed []byte) ([]byte, error) {
	value, err := s2.Decode(nil, compressed)
	if err != nil {
		return nil, errDamaged
	}
	return value, nil
}
