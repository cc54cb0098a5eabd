package store

import (
	"bytes"
	"encoding/binary"

	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/internal/codec"
)

// A log record is a header and a value. The header has a kind, flags, a key in
// eight bytes and the value's length in four. A row with no value is removed.
const (
	headerSize = 14
	flagNew    = 1

	// Kinds beside catalog's. Their keys are 0.
	documentKind = 254
	eventKind    = 255
)

// document is the value of a log record of documentKind.
type document struct {
	Kind  string `cbor:"1,keyasint"`
	Key   string `cbor:"2,keyasint"`
	Value []byte `cbor:"3,keyasint,omitempty"`
}

// tail is all that has been written since the last fold, as log records.
type tail struct {
	records bytes.Buffer // only appended to, so a commit reads it without the lock
	logged  int          // how much of it is in the log table

	// What the records add up to. This is worked out only when it is needed.
	indexed   int
	rows      [catalog.RowKinds]map[uint64]change
	documents []document
	events    []change
}

// change is where a record's value is, and so what has become of a row.
type change struct {
	start, end int  // of its value in records; equal if it is removed
	isNew      bool // the table does not have it
}

func newTail() *tail {
	t := new(tail)
	for kind := range t.rows {
		t.rows[kind] = map[uint64]change{}
	}
	return t
}

// emptied returns the tail for another use, so that a busy store does not
// allocate its buffers again at each fold.
func (t *tail) emptied() *tail {
	if t.records.Cap() > 3*foldSize { // one huge write has grown it
		return newTail()
	}
	t.records.Reset()
	for _, rows := range t.rows {
		clear(rows)
	}
	return &tail{records: t.records, rows: t.rows, events: t.events[:0]}
}

// add appends a record, whose value is what write appends to t.records.
func (t *tail) add(kind, flags byte, key uint64, write func()) {
	if n := t.records.Len(); n > foldSize/16 && t.records.Cap() < foldSize {
		t.records.Grow(foldSize + foldSize/8 - n) // in one step, and with room to overshoot
	}
	header := [headerSize]byte{kind, flags}
	binary.BigEndian.PutUint64(header[2:], key)
	t.records.Write(header[:])
	start := t.records.Len()
	write()
	binary.BigEndian.PutUint32(t.records.Bytes()[start-4:], uint32(t.records.Len()-start))
}

func (t *tail) value(c change) []byte { return t.records.Bytes()[c.start:c.end] }

// index catches up with the records.
func (t *tail) index() error {
	for records := t.records.Bytes(); t.indexed < len(records); {
		header := records[t.indexed:]
		if len(header) < headerSize {
			return errDamaged
		}
		c := change{start: t.indexed + headerSize, isNew: header[1]&flagNew != 0}
		if c.end = c.start + int(binary.BigEndian.Uint32(header[10:])); c.end > len(records) {
			return errDamaged
		}
		switch kind := header[0]; {
		case kind == eventKind:
			t.events = append(t.events, c)
		case kind == documentKind:
			var d document
			if codec.Decode(t.value(c), &d) != nil {
				return errDamaged
			}
			t.documents = append(t.documents, d)
		case kind < byte(catalog.RowKinds):
			rows, key := t.rows[kind], binary.BigEndian.Uint64(header[2:])
			if c.isNew = c.isNew || rows[key].isNew; c.isNew && c.start == c.end {
				delete(rows, key)
			} else {
				rows[key] = c
			}
		default:
			return errDamaged
		}
		t.indexed = c.end
	}
	return nil
}
