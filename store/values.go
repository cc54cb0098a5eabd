package store

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/store/storage"
)

// The kinds of damage to one row.
var (
	errMissing  = errors.New("is missing")
	errAltered  = errors.New("fails its checksum")
	errBadPages = errors.New("lies on a damaged page")
)

// Values reads rows that are written only once, committed or not. A row that is
// missing or damaged says so in its Value, and the store goes on.
func (db *DB) Values(kind storage.RowKind, keys []uint64) ([]storage.Value, error) {
	db.connMu.Lock()
	defer db.connMu.Unlock()
	if err := db.failure(); err != nil {
		return nil, err
	}
	values := make([]storage.Value, len(keys))
	err := db.lookUp(kind, keys, values)
	if err == nil && slices.ContainsFunc(values, isUnread) { // some may still be queued
		if err := db.commit(); err != nil {
			return nil, err
		}
		err = db.lookUp(kind, keys, values)
	}
	if err != nil { // The store stops, since the queue would be stuck and a mapping cannot report errors.
		return nil, db.fail(db.readError(err))
	}
	for i := range values {
		v := &values[i]
		if isUnread(*v) {
			v.Damage = errMissing
		}
		if v.Damage != nil {
			v.Damage = fmt.Errorf("row %d of the table %s %w", keys[i], tables[kind], v.Damage)
		}
	}
	return values, nil
}

func isUnread(v storage.Value) bool { return v.Encoded == nil && v.Damage == nil }

// lookUp sets the value of each key that the log or the table has.
func (db *DB) lookUp(kind storage.RowKind, keys []uint64, values []storage.Value) error {
	for i, key := range keys {
		encoded, err := db.loggedValue(kind, key)
		if err != nil {
			return err
		}
		values[i] = storage.Value{Encoded: encoded}
	}
	if !slices.ContainsFunc(values, isUnread) {
		return nil
	}
	err := eachKeyed(db, "SELECT key, value FROM "+tables[kind]+" WHERE "+keyInList, func(key uint64, stored []byte) error {
		v := &values[slices.Index(keys, key)]
		// Opening has checked the key, so a value that does not decrypt is damaged.
		if v.Encoded, v.Damage = db.sealer.open(stored); v.Damage != nil {
			v.Damage = errAltered
		}
		return nil
	}, jsonList(keys))
	if !isMalformed(err) {
		return err
	}
	if len(keys) == 1 {
		values[0] = storage.Value{Damage: errBadPages}
		return nil
	}
	// SQLite does not say which row it could not read, so each is tried alone.
	for i := range keys {
		if err := db.lookUp(kind, keys[i:i+1], values[i:i+1]); err != nil {
			return err
		}
	}
	return nil
}

// loadedLimit bounds the blocks of the log that stay in memory once they have been read.
const loadedLimit = 16 * blockSize

// loggedValue returns a row's value, or nil if the log has none.
func (db *DB) loggedValue(kind storage.RowKind, key uint64) ([]byte, error) {
	x := db.index
	p, ok := x.places[kind].Get(key)
	if !ok {
		return nil, nil
	}
	records := x.loaded[p.block]
	if records == nil {
		if err := db.eachLogRow(p.block-x.first, 1, func(read []byte) { records = read }); err != nil {
			return nil, err
		}
		if len(records) != x.blocks[p.block-x.first].size {
			return nil, errDamaged
		}
		if x.loaded == nil || x.loadedSize > loadedLimit {
			x.loaded, x.loadedSize = map[int][]byte{}, 0
		}
		x.loaded[p.block], x.loadedSize = records, x.loadedSize+len(records)
	}
	return firstRecord(records[p.offset:]).value(), nil
}
