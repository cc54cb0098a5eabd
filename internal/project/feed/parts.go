package feed

import (
	"bytes"
	"io"

	"github.com/sluice/sluice/internal/base/codec"
	"github.com/sluice/sluice/internal/httpapi/intake"
)

// A part ends once it has this many messages, or this many bytes of them.
const (
	partMessages = 1000
	partBytes    = 2 << 20
)

// parts are the messages of a file, in runs that are small enough to send at once. All
// but the last are in a spool, so memory does not grow with the file.
type parts struct {
	count      int  // of messages
	hasDedupID bool // some message has a deduplication id

	spooled   spool
	sizes     []int   // of each spooled part, encoded
	offsets   []int64 // where each starts
	last      []intake.Message
	lastBytes int
}

func (p *parts) add(m intake.Message) error {
	if len(p.last) == partMessages || p.lastBytes >= partBytes {
		var encoded bytes.Buffer
		codec.Encode(&encoded, p.last)
		p.sizes, p.offsets = append(p.sizes, encoded.Len()), append(p.offsets, p.spooled.size)
		if _, err := p.spooled.Write(encoded.Bytes()); err != nil {
			return err
		}
		clear(p.last)
		p.last, p.lastBytes = p.last[:0], 0
	}
	p.last, p.lastBytes = append(p.last, m), p.lastBytes+len(m.Body)+m.Attributes.Size()
	p.count, p.hasDedupID = p.count+1, p.hasDedupID || m.DeduplicationID != ""
	return nil
}

// len returns how many parts there are. With no messages there is one, which is empty.
func (p *parts) len() int { return len(p.sizes) + 1 }

// get returns a part. The caller may change its messages, but not their attributes.
func (p *parts) get(i int) (messages []intake.Message, err error) {
	if i == len(p.sizes) {
		return append(messages, p.last...), nil
	}
	encoded := make([]byte, p.sizes[i])
	if _, err := io.ReadFull(p.spooled.from(p.offsets[i]), encoded); err != nil {
		return nil, err
	}
	err = codec.Decode(encoded, &messages)
	return messages, err
}
