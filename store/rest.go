package store

import (
	"context"
	"time"
)

// A store rests when nothing has been written for this long.
const restDelay = 10 * time.Second

// rest gives back what a busy spell took: the buffers, and the disk space of a
// backlog that has drained.
func (db *DB) rest() {
	db.turn.Lock()
	defer db.turn.Unlock()
	db.spare = newTail()
	if db.commit(true) == nil { // a failure is reported by Failed
		db.spare, db.compressed, db.sealed = newTail(), nil, nil
		db.shrink()
	}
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
