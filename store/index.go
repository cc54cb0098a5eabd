package store

import (
	"github.com/sluice/sluice/internal/base/serial"
	"github.com/sluice/sluice/store/storage"
)

// index summarises the log: where the current value of each row in it
// is, and which rows the tables should no longer have.
type index struct {
	blocks       []block // one for each row of the log, oldest first
	first        int     // the number of blocks[0]
	size, events int     // the bytes of all blocks, and of their events
	places       [storage.RowKinds]serial.Map[place]
	removed      [storage.RowKinds][]uint64

	loaded     map[int][]byte // the records of blocks that were read lately, by number
	loadedSize int
}

// block is what memory keeps of one row of the log. Its records are read back when they are needed.
type block struct {
	size, events int
	current      int // how many of its records give a row its current value
}

type place struct {
	block  int
	offset uint32 // in its records
	isNew  bool   // the row's table does not have it
}

// add takes the records of the log's next row.
func (x *index) add(records []byte) {
	number := x.first + len(x.blocks)
	x.blocks = append(x.blocks, block{size: len(records)})
	b := &x.blocks[len(x.blocks)-1]
	for offset, r := range recordsIn(records) {
		if r.kind() == eventKind {
			b.events += len(r.value())
			continue
		}
		places, key := &x.places[r.kind()], r.key()
		var before place
		if !r.isNew() {
			before = x.supersede(places, key)
		}
		if len(r.value()) > 0 {
			places.Put(key, place{number, uint32(offset), r.isNew() || before.isNew})
			b.current++
			continue
		}
		places.Delete(key)
		if !before.isNew {
			x.removed[r.kind()] = append(x.removed[r.kind()], key)
		}
	}
	x.size, x.events = x.size+b.size, x.events+b.events
}

// supersede notes that a row's record, if the log has one, is no longer current.
func (x *index) supersede(places *serial.Map[place], key uint64) place {
	p, ok := places.Get(key)
	if ok {
		x.blocks[p.block-x.first].current--
	}
	return p
}

// removals returns how many rows are due to leave the tables.
func (x *index) removals() (n int) {
	for _, keys := range x.removed {
		n += len(keys)
	}
	return n
}

// oldest returns how many of the oldest blocks make size bytes or just over, and their sum.
func (x *index) oldest(size int) (n int, sum block) {
	for ; sum.size < size && n < len(x.blocks); n++ {
		b := x.blocks[n]
		sum = block{sum.size + b.size, sum.events + b.events, sum.current + b.current}
	}
	return n, sum
}

// take forgets where a record is, and reports whether it was current. Block counts from the oldest.
func (x *index) take(block, offset int, r record) (current bool) {
	places := &x.places[r.kind()]
	p, ok := places.Get(r.key())
	if current = ok && p.block == x.first+block && int(p.offset) == offset; current {
		places.Delete(r.key())
	}
	return current
}

// dropOldest forgets the blocks that oldest returned.
func (x *index) dropOldest(n int, sum block) {
	x.blocks, x.first = x.blocks[n:], x.first+n
	x.size, x.events = x.size-sum.size, x.events-sum.events
}
