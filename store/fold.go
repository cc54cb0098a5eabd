package store

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/sluice/sluice/store/storage"
)

// The log keeps this many bytes of records. That bounds the work of opening after
// a crash, and is long enough that most messages, and most events, are gone
// before their block is folded.
const defaultLogLimit = 96 << 20

// recover folds the log that a crash left.
func (db *DB) recover() error {
	if err := db.eachLogRow(0, -1, db.index.add); err != nil {
		return err
	}
	return db.foldDownTo(0)
}

// Rows are deleted from the tables this many at a time, so that they share page writes.
const removalsAtOnce = 256

// foldIfDue brings the tables up to date, if that is due, and leaves at most keep
// bytes in the log. It changes nothing that a reader would see. The caller holds db.connMu.
func (db *DB) foldIfDue(keep int) error {
	if err := db.failure(); err != nil || db.index.size <= keep && db.index.removals() < removalsAtOnce {
		return err
	}
	if err := db.foldDownTo(keep); err != nil {
		return db.fail(db.writeError(err))
	}
	return nil
}

func (db *DB) foldDownTo(keep int) error {
	return db.transaction(func() error {
		err := db.removeRows() // Removals come first, since a later record may bring a row back.
		for err == nil && db.index.size > keep {
			err = db.fold()
		}
		return err
	})
}

// fold takes a block's worth off the old end of the log, and moves what is still
// wanted of it to the tables.
func (db *DB) fold() error {
	x := db.index
	blocks, sum := x.oldest(blockSize)
	keepsEvents := x.events-sum.events < db.journalLimit // or the rest of the log has a whole journal
	var events []byte
	var current [storage.RowKinds][]record
	if keepsEvents || sum.current > 0 {
		block := 0
		err := db.eachLogRow(0, blocks, func(records []byte) {
			for offset, r := range recordsIn(records) {
				switch {
				case r.kind() == eventKind && keepsEvents:
					events = append(events, r.value()...)
				case r.kind() != eventKind && x.take(block, offset, r):
					current[r.kind()] = append(current[r.kind()], r)
				}
			}
			block++
		})
		if err != nil {
			return err
		}
	}
	x.dropOldest(blocks, sum)
	if err := db.foldEvents(events, keepsEvents); err != nil {
		return err
	}
	if err := db.exec("DELETE FROM log WHERE key < (SELECT min(key) FROM log) + ?", blocks); err != nil {
		return err
	}
	for kind, records := range current {
		if err := db.putRows(storage.RowKind(kind), records); err != nil {
			return err
		}
	}
	return nil
}

// foldEvents stores the events of the log's oldest rows as one run or, unless keep is set, drops
// all the stored runs. A run's key is where it ends, in bytes, if the journal were laid end to end.
func (db *DB) foldEvents(run []byte, keep bool) error {
	if !keep {
		return db.exec("DELETE FROM journal")
	}
	if len(run) == 0 {
		return nil
	}
	if err := db.exec("INSERT INTO journal SELECT coalesce(max(key), 0) + ?, ? FROM journal", len(run), db.pack(run)); err != nil {
		return err
	}
	return db.exec("DELETE FROM journal WHERE key <= (SELECT max(key) FROM journal) - ?", db.journalLimit)
}

// A statement for each row would take twice as long.
const rowsAtOnce = 32

func (db *DB) putRows(kind storage.RowKind, records []record) error {
	for chunk := range slices.Chunk(records, rowsAtOnce) {
		args := make([]any, 0, 2*len(chunk))
		db.sealed = db.sealed[:0]
		for _, r := range chunk {
			start := len(db.sealed)
			db.sealed = db.sealer.seal(db.sealed, r.value())
			args = append(args, int64(r.key()), db.sealed[start:])
		}
		if err := db.exec("REPLACE INTO "+tables[kind]+" VALUES "+strings.Repeat(",(?,?)", len(chunk))[1:], args...); err != nil {
			return err
		}
	}
	return nil
}

func (db *DB) removeRows() error {
	for kind, keys := range db.index.removed {
		db.index.removed[kind] = nil
		for chunk := range slices.Chunk(keys, 10_000) { // a purge may remove millions
			if err := db.exec("DELETE FROM "+tables[kind]+" WHERE "+keyInList, jsonList(chunk)); err != nil {
				return err
			}
		}
	}
	return nil
}

// keyInList takes any number of keys as one argument, which list makes.
const keyInList = "key IN (SELECT value FROM json_each(?))"

func jsonList(keys []uint64) string {
	array, _ := json.Marshal(keys) // numbers cannot fail
	return string(array)
}
