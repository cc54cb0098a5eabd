package queue

import (
	"github.com/sluice/sluice/internal/base/codec"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/store/storage"
)

// This file decides which content is in memory, and reads the rest from the
// store. Its callers hold Service.mu.

// content is a message as it was accepted, which never changes.
type content struct {
	Message
	Digest string `cbor:"6,keyasint"` // of the body
}

// shouldCache reports whether a message that arrives now stays in memory. An eighth
// of the cache is kept for reading ahead. A message behind one that is only on disk is
// not cached, since the earlier one needs the room first.
func (q *Queue) shouldCache(m *message) bool {
	s := q.service
	return s.options.Store == nil ||
		s.cached+m.cacheCost() <= s.options.BodyCache/8*7 && (q.all.newest == nil || q.all.newest.content != nil)
}

func (s *Service) cache(m *message, c *content) { m.content, s.cached = c, s.cached+m.cacheCost() }

// cacheCost is what a message's content takes of the cache. Even the shortest body
// comes with a struct and a digest, which the collector has to scan.
func (m *message) cacheCost() int { return max(int(m.Size), 400) }

// One query of the store costs as much as reading many rows, and every queue
// waits meanwhile. These bound one read ahead.
const (
	readAheadMessages = 200
	readAheadBytes    = 256 << 10
)

// readAhead brings a message's content into memory, with that of those behind
// it, as far as there is room. One that is damaged is left until it is needed.
func (s *Service) readAhead(m *message) error {
	var run []*message
	var keys []uint64
	room := min(readAheadBytes, s.options.BodyCache-s.cached)
	for ; m != nil && m.content == nil && m.cacheCost() <= room && len(run) < readAheadMessages; m = m.links[inQueue].newer {
		run, keys, room = append(run, m), append(keys, m.Key), room-m.cacheCost()
	}
	if len(run) == 0 {
		return nil
	}
	values, err := s.options.Store.Values(storage.Contents, keys)
	for i, value := range values {
		if c, damage := decodeContent(value); damage == nil {
			s.cache(run[i], c)
		}
	}
	return err
}

func decodeContent(value storage.Value) (*content, error) {
	if value.Damage != nil {
		return nil, value.Damage
	}
	c := new(content)
	return c, codec.Decode(value.Encoded, c)
}

// read returns a message's content, from memory or from the store. If that is
// damaged, it sets the message aside and returns nil.
func (q *Queue) read(m *message) (*content, error) {
	if m.content != nil {
		return m.content, nil
	}
	values, err := q.service.options.Store.Values(storage.Contents, []uint64{m.Key})
	if err != nil {
		return nil, err
	}
	c, damage := decodeContent(values[0])
	if damage != nil {
		q.setAside(m, damage)
		return nil, nil
	}
	return c, nil
}

// readInOrder is read for a caller that will want the next messages too.
func (q *Queue) readInOrder(m *message) (*content, error) {
	if err := q.service.readAhead(m); err != nil {
		return nil, err
	}
	return q.read(m)
}

// setAside takes a message whose content cannot be read out of its queue for good.
// Its rows stay in the store, for whoever wants to salvage the bytes.
func (q *Queue) setAside(m *message, damage error) {
	s := q.service
	q.unlink(m)
	s.releaseID(m.ID)
	m.Damaged = true
	s.write(storage.Row{Kind: storage.Messages, Key: m.Key, Value: &m.state})
	q.record(journal.Event{Kind: journal.Damaged, Detail: damage.Error()}, m.ref())
	s.op.damaged = append(s.op.damaged, damagedMessage{q.id.Name, m.ID, damage})
}

// damagedMessage is for the log, which is written once Service.mu is released.
type damagedMessage struct {
	queue, id string
	damage    error
}
