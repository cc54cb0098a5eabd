package store

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"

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

// Row returns the value last written for a key, committed or not.
func (db *DB) Row(kind catalog.RowKind, key uint64) ([]byte, error) {
	db.turn.Lock() // or a fold could be carrying the row from the tail to its table
	defer db.turn.Unlock()
	db.mu.Lock()
	err := cmp.Or(db.err, db.tail.index())
	value := db.tail.value(db.tail.rows[kind][key])
	db.mu.Unlock()
	if len(value) > 0 || err != nil {
		return bytes.Clone(value), err // the tail's buffer is used again
	}
	var stored []byte
	if err = db.selectRow[kind].QueryRow(int64(key)).Scan(&stored); errors.Is(err, sql.ErrNoRows) {
		return nil, db.readError(err)
	} else if err == nil {
		value, err = db.sealer.open(stored)
	}
	if err != nil { // its queue could never get past it, and a mapping has nobody to tell
		db.mu.Lock()
		defer db.mu.Unlock()
		return nil, db.fail(db.readError(err))
	}
	return value, nil
}

// Documents returns the documents of one kind, by key.
func (db *DB) Documents(kind string) (map[string][]byte, error) {
	documents := map[string][]byte{}
	return documents, db.read(func() error {
		rows, err := db.conn.QueryContext(context.Background(), "SELECT key, value FROM documents WHERE kind = ?", kind)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var key string
			var stored []byte
			if err := rows.Scan(&key, &stored); err != nil {
				return err
			}
			if documents[key], err = db.sealer.open(stored); err != nil {
				return err
			}
		}
		return rows.Err()
	})
}

// Journal returns the stored events, oldest first, in runs of whole events.
func (db *DB) Journal() (runs [][]byte, err error) {
	err = db.read(func() error {
		for run, err := range db.values("SELECT value FROM journal ORDER BY key") {
			if err == nil {
				run, err = unpack(run)
			}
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
	if err := db.commit(true); err != nil {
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

// values yields the opened values that a query selects, each valid until the
// next. It ends with the first error.
func (db *DB) values(query string) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		rows, err := db.conn.QueryContext(context.Background(), query)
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
