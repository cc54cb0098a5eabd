package queue

import (
	"fmt"

	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/internal/codec"
)

// This file decides which content is in memory, and reads the rest from the
// store. Its callers hold Service.mu.

// content is a message as it was accepted, which never changes.
type content struct {
	Message
	Digest string `cbor:"6,keyasint"` // of the body
}

// caches reports whether a message that arrives now stays in memory. It leaves
// room for reading ahead and, behind one that is on disk, for those that will be
// received before it.
func (q *Queue) caches(size int) bool {
	s := q.service
	return s.options.Store == nil ||
		s.cached+size <= s.options.BodyCache/8*7 && (q.all.newest == nil || q.all.newest.content != nil)
}

func (s *Service) cache(m *message, c *content) { m.content, s.cached = c, s.cached+m.Size }

// Going to the store costs as much as reading many rows there, and every queue
// waits meanwhile. These bound one read ahead.
const (
	readAheadMessages = 200
	readAheadBytes    = 256 << 10
)

// readAhead brings a message's content into memory, with that of those behind
// it, as far as there is room.
func (s *Service) readAhead(m *message) error {
	var run []*message
	room := min(readAheadBytes, s.options.BodyCache-s.cached)
	for ; m != nil && m.content == nil && m.Size <= room && len(run) < readAheadMessages; m = m.links[inQueue].newer {
		run, room = append(run, m), room-m.Size
	}
	return s.contents(run, func(i int, c *content) { s.cache(run[i], c) })
}

// contents gives use the content of each message. What is not in memory is read
// from the store, all at once.
func (s *Service) contents(messages []*message, use func(i int, c *content)) (err error) {
	var keys []uint64
	for _, m := range messages {
		if m.content == nil {
			keys = append(keys, m.Key)
		}
	}
	var stored [][]byte
	if len(keys) > 0 {
		if stored, err = s.options.Store.Values(catalog.Contents, keys); err != nil {
			return err
		}
	}
	for i, m := range messages {
		c := m.content
		if c == nil {
			c = new(content)
			if err := codec.Decode(stored[0], c); err != nil {
				return fmt.Errorf("read stored message %s: %w", m.ID, err)
			}
			stored = stored[1:]
		}
		use(i, c)
	}
	return nil
}
