package store

import (
	"cmp"
	"context"
	"time"
)

// A store rests when nothing has been written for this long.
const restDelay = 10 * time.Second

// rest gives back what a busy spell took: the log, the buffers, and the disk
// space of a backlog that has drained. A write cuts it short.
func (db *DB) rest() {
	for idleAt := db.writes(); db.writes() == idleAt && db.restOnce(); {
		db.checkpoint()
	}
}

// restOnce does a moment's work, and reports whether there is more.
func (db *DB) restOnce() bool {
	db.checkpointing.Lock()
	defer db.checkpointing.Unlock()
	db.turn.Lock()
	defer db.turn.Unlock()
	db.spare = new(batch)
	if cmp.Or(db.commit(), db.tidy(max(0, db.index.size-4*blockSize))) != nil { // a failure is reported by Failed
		return false
	}
	if db.index.size > 0 {
		return true
	}
	db.index, db.spare, db.compressed, db.sealed = new(index), new(batch), nil, nil
	db.shrink()
	return false
}

func (db *DB) writes() uint64 {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.queued
}

// shrink rewrites a file that is mostly free pages, if what is left is small
// enough to copy in a moment. If it fails, the file is as it was.
func (db *DB) shrink() {
	const little = 128 << 20
	var free, used int64
	err := db.conn.QueryRowContext(context.Background(), `
		SELECT freelist_count * page_size, (page_count - freelist_count) * page_size
		FROM pragma_freelist_count, pragma_page_count, pragma_page_size`).Scan(&free, &used)
	if err == nil && free > little && used < little {
		_ = db.exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
	}
}
