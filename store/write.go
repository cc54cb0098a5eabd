package store

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/internal/codec"
)

const (
	// The log is folded when it reaches this size, which bounds both the pause
	// that folding makes and the work of opening after a crash.
	foldSize = 16 << 20
	// A statement binds about this much at most. SQLite copies it, and C's
	// allocator keeps the largest copy that each thread has made.
	statementSize = 256 << 10
	// A write that nobody waits for, such as the end of an invocation, is
	// committed within this time.
	flushDelay = 20 * time.Millisecond
)

// Write queues changes to rows, to be committed together.
func (db *DB) Write(rows []catalog.Row) {
	db.queue(func(t *tail) {
		for _, row := range rows {
			var flags byte
			if row.New {
				flags = flagNew
			}
			t.add(byte(row.Kind), flags, row.Key, func() {
				if row.Value != nil {
					codec.Encode(&t.records, row.Value)
				}
			})
		}
	})
}

// PutDocument queues a write of a document, or its removal if value is nil.
func (db *DB) PutDocument(kind, key string, value []byte) {
	db.queue(func(t *tail) {
		t.add(documentKind, 0, 0, func() { codec.Encode(&t.records, document{kind, key, value}) })
	})
}

// AppendJournal queues a copy of one encoded event.
func (db *DB) AppendJournal(event []byte) {
	db.queue(func(t *tail) {
		t.add(eventKind, 0, 0, func() { t.records.Write(event) })
	})
}

func (db *DB) queue(write func(*tail)) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.err != nil {
		return
	}
	write(db.tail)
	db.queued++
	if !db.flushing {
		db.flushing = true
		db.flusher.Reset(flushDelay)
		db.rester.Reset(restDelay)
	}
}

func (db *DB) flush() {
	db.mu.Lock()
	db.flushing = false
	db.mu.Unlock()
	_ = db.Sync() // a failure is reported by Failed, and by every later Sync
}

// Sync returns once every write queued so far is committed.
func (db *DB) Sync() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	for wanted := db.queued; db.synced < wanted && db.err == nil; {
		if db.committing {
			db.committed.Wait()
			continue
		}
		db.committing = true
		db.mu.Unlock()
		// Callers that are ready to run queue their writes first. Under load this
		// makes commits five times as large; with no load it costs nothing.
		runtime.Gosched()
		db.turn.Lock()
		_ = db.commit(false) // which sets db.err
		db.turn.Unlock()
		db.mu.Lock()
		db.committing = false
		db.committed.Broadcast()
	}
	return db.err
}

// commit writes all that is queued: to the log or, if that is full or fold is
// true, to the tables. The caller holds db.turn.
func (db *DB) commit(fold bool) error {
	db.mu.Lock()
	t, upTo, err := db.tail, db.queued, db.err
	if err != nil {
		db.mu.Unlock()
		return err
	}
	records := t.records.Bytes()[t.logged:]
	t.logged = t.records.Len()
	if fold = fold || t.logged >= foldSize; fold {
		db.tail = db.spare
	}
	db.mu.Unlock()

	switch {
	case fold:
		err = db.fold(t)
		db.spare = t.emptied()
	case len(records) > 0:
		err = db.log(records)
	}

	db.mu.Lock()
	defer db.mu.Unlock()
	if err != nil {
		return db.fail(fmt.Errorf("write to the data directory %s: %w", db.dir, explain(err)))
	}
	db.synced = upTo
	return nil
}

// log appends records to the log, in as many rows as they need.
func (db *DB) log(records []byte) error {
	insert := func() error {
		for part := range slices.Chunk(records, statementSize) {
			if _, err := db.appendLog.Exec(db.pack(part)); err != nil {
				return err
			}
		}
		return nil
	}
	if len(records) <= statementSize {
		return insert()
	}
	return db.transaction(insert)
}

// fail stops the store for good. The caller holds db.turn and db.mu, and has seen
// that it had not failed yet.
func (db *DB) fail(err error) error {
	db.err = err
	close(db.failed)
	return err
}
