package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// recover folds the log that a crash left.
func (db *DB) recover() error {
	t := newTail()
	for records, err := range db.values("SELECT value FROM log ORDER BY key") {
		if err == nil {
			records, err = unpack(records)
		}
		if err != nil {
			return err
		}
		t.records.Write(records)
	}
	return db.fold(t)
}

// fold applies a tail to the tables and empties the log, in one transaction.
func (db *DB) fold(t *tail) error {
	if err := t.index(); err != nil || t.records.Len() == 0 {
		return err
	}
	return db.transaction(func() error {
		// First, so that the tables can have its pages.
		if err := db.exec("DELETE FROM log"); err != nil {
			return err
		}
		for kind, rows := range t.rows {
			if err := db.foldRows(t, tables[kind], rows); err != nil {
				return err
			}
		}
		if err := db.foldDocuments(t.documents); err != nil {
			return err
		}
		return db.foldJournal(t)
	})
}

// A statement for each row would take twice as long.
const tuplesAtOnce = 32

func (db *DB) foldRows(t *tail, table string, rows map[uint64]change) error {
	var written, removed []uint64
	size := 1
	for key, c := range rows {
		if c.start < c.end {
			written, size = append(written, key), size+c.end-c.start
		} else {
			removed = append(removed, key)
		}
	}
	err := db.execEach("DELETE FROM "+table+" WHERE key IN (%s)", "?", tuplesAtOnce, removed, func(args []any, key uint64) []any {
		return append(args, int64(key))
	})
	if err != nil {
		return err
	}
	atOnce := min(tuplesAtOnce, 1+statementSize*len(written)/size)
	return db.execEach("REPLACE INTO "+table+" (key, value) VALUES %s", "(?,?)", atOnce, written, func(args []any, key uint64) []any {
		if len(args) == 0 {
			db.sealed = db.sealed[:0] // the last statement is done with it
		}
		start := len(db.sealed)
		db.sealed = db.sealer.seal(db.sealed, t.value(rows[key]))
		return append(args, int64(key), db.sealed[start:])
	})
}

// execEach runs a statement whose %s is a list of tuples, one for each key, in
// key order.
func (db *DB) execEach(statement, tuple string, atOnce int, keys []uint64, bind func(args []any, key uint64) []any) error {
	slices.Sort(keys)
	var args []any
	for len(keys) > 0 {
		n := min(atOnce, len(keys))
		prepared, err := db.conn.PrepareContext(context.Background(), fmt.Sprintf(statement, strings.Repeat(","+tuple, n)[1:]))
		if err != nil {
			return err
		}
		for ; len(keys) >= n && err == nil; keys = keys[n:] {
			args = args[:0]
			for _, key := range keys[:n] {
				args = bind(args, key)
			}
			_, err = prepared.Exec(args...)
		}
		if prepared.Close(); err != nil {
			return err
		}
	}
	return nil
}

func (db *DB) foldDocuments(documents []document) error {
	type name struct{ kind, key string }
	done := map[name]bool{}
	for _, d := range slices.Backward(documents) {
		var err error
		switch {
		case done[name{d.Kind, d.Key}]:
		case d.Value == nil:
			err = db.exec("DELETE FROM documents WHERE kind = ? AND key = ?", d.Kind, d.Key)
		default:
			err = db.exec("REPLACE INTO documents VALUES (?, ?, ?)", d.Kind, d.Key, db.sealer.seal(nil, d.Value))
		}
		if err != nil {
			return err
		}
		done[name{d.Kind, d.Key}] = true
	}
	return nil
}

// foldJournal stores events in runs.
func (db *DB) foldJournal(t *tail) error {
	var run []byte
	for i, event := range t.events {
		if run = append(run, t.value(event)...); len(run) < statementSize && i < len(t.events)-1 {
			continue
		}
		if err := db.exec("INSERT INTO journal (size, value) VALUES (?, ?)", len(run), db.pack(run)); err != nil {
			return err
		}
		run = run[:0]
	}
	// The newest run always stays, since it says where the numbering has got to.
	return db.exec(`
		DELETE FROM journal WHERE key IN (
			SELECT key FROM (SELECT key, sum(size) OVER (ORDER BY key DESC) AS kept FROM journal)
			WHERE kept > ? AND key < (SELECT max(key) FROM journal))`, db.journalLimit)
}
