package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"iter"
	"slices"

	"github.com/sluice/sluice/internal/catalog"
)

// Rows yields the rows of one kind in key order. Each is valid only until the
// next, and the DB must not be used meanwhile.
func (db *DB) Rows(kind catalog.RowKind) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		err := db.read(func() error {
			for value, err := range db.values("SELECT value FROM " + tables[kind] + " ORDER BY key") {
				if err != nil || !yield(value, nil) {
					return err
				}
			}
			return nil
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

// Values returns the values of rows that are written only once, committed or not.
func (db *DB) Values(kind catalog.RowKind, keys []uint64) ([][]byte, error) {
	db.turn.Lock()
	defer db.turn.Unlock()
	if err := db.failure(); err != nil {
		return nil, err
	}
	values := make([][]byte, len(keys))
	missing, err := db.lookUp(kind, keys, values)
	if missing { // so some are still queued
		if err := db.commit(); err != nil {
			return nil, err
		}
		if missing, err = db.lookUp(kind, keys, values); missing {
			return nil, db.readError(sql.ErrNoRows)
		}
	}
	if err != nil { // its queue could never get past it, and a mapping has nobody to tell
		return nil, db.fail(db.readError(err))
	}
	return values, nil
}

// lookUp sets the value of each key that the log or the table has.
func (db *DB) lookUp(kind catalog.RowKind, keys []uint64, values [][]byte) (missing bool, err error) {
	for i, key := range keys {
		values[i] = db.index.value(kind, key)
	}
	isMissing := func(value []byte) bool { return value == nil }
	if !slices.ContainsFunc(values, isMissing) {
		return false, nil
	}
	err = eachKeyed(db, "SELECT key, value FROM "+tables[kind]+" WHERE "+keyInList, list(keys), func(key uint64, value []byte) {
		values[slices.Index(keys, key)] = value
	})
	return err == nil && slices.ContainsFunc(values, isMissing), err
}

// Documents returns the documents of one kind, by key.
func (db *DB) Documents(kind string) (map[string][]byte, error) {
	documents := map[string][]byte{}
	return documents, db.read(func() error {
		return eachKeyed(db, "SELECT key, value FROM documents WHERE kind = ?", kind, func(key string, value []byte) {
			documents[key] = value
		})
	})
}

// Journal returns the stored events, oldest first, in runs of whole events.
func (db *DB) Journal() (runs [][]byte, err error) {
	err = db.read(func() error {
		for run, err := range db.unpacked("SELECT value FROM journal ORDER BY key") {
			if err != nil {
				return err
			}
			runs = append(runs, run)
		}
		return nil
	})
	return runs, err
}

// read runs query once the tables hold all that has been written.
func (db *DB) read(query func() error) error {
	db.turn.Lock()
	defer db.turn.Unlock()
	if err := cmp.Or(db.commit(), db.tidy(0)); err != nil {
		return err
	}
	if err := query(); err != nil {
		return db.readError(err)
	}
	return nil
}

func (db *DB) readError(err error) error {
	return fmt.Errorf("read the data directory %s: %w", db.dir, explain(err))
}

// eachKeyed gives use each key and opened value that a query selects.
func eachKeyed[K any](db *DB, query string, arg any, use func(key K, value []byte)) error {
	rows, err := db.conn.QueryContext(context.Background(), query, arg)
	if err != nil {
		return err
	}
	defer rows.Close()
	var key K
	var stored []byte
	for rows.Next() {
		if err := rows.Scan(&key, &stored); err != nil {
			return err
		}
		value, err := db.sealer.open(stored)
		if err != nil {
			return err
		}
		use(key, value)
	}
	return rows.Err()
}

// values yields the opened values that a query selects, each valid until the
// next. It ends with the first error.
func (db *DB) values(query string, args ...any) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		rows, err := db.conn.QueryContext(context.Background(), query, args...)
		if err != nil {
			yield(nil, err)
			return
		}
		defer rows.Close()
		var stored sql.RawBytes
		for rows.Next() {
			var value []byte
			if err = rows.Scan(&stored); err == nil {
				value, err = db.sealer.open(stored)
			}
			if !yield(value, err) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(nil, err)
		}
	}
}
