package queue

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/fault"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/journal"
)

// receipt is what a receipt handle says. The queue keeps no table of handles,
// so they cost no memory and survive a restart.
type receipt struct {
	messageID    string
	sequence     uint64
	receiveCount int
}

// A handle is base64 of the sequence, the count, the id, and a checksum that
// ties them to one queue.
const (
	receiptOverhead  = 8 + 4 + 4
	maxReceiptLength = receiptOverhead + maxIDLength
)

var (
	castagnoli     = crc32.MakeTable(crc32.Castagnoli)
	handleEncoding = base64.StdEncoding.Strict()
)

func (q *Queue) checksum(data []byte) uint32 { return crc32.Update(uint32(q.key), castagnoli, data) }

func (q *Queue) encodeReceipt(r receipt) string {
	b := binary.BigEndian.AppendUint64(q.service.scratch[:0], r.sequence)
	b = append(binary.BigEndian.AppendUint32(b, uint32(r.receiveCount)), r.messageID...)
	b = binary.BigEndian.AppendUint32(b, q.checksum(b))
	return string(handleEncoding.AppendEncode(b[len(b):], b))
}

func (q *Queue) decodeReceipt(handle string) (receipt, error) {
	if handle == "" {
		return receipt{}, awserr.Missing("ReceiptHandle")
	}
	b, err := handleEncoding.AppendDecode(q.service.scratch[:0], []byte(handle))
	end := len(b) - 4
	if err != nil || len(b) <= receiptOverhead || len(handle) != handleEncoding.EncodedLen(len(b)) ||
		binary.BigEndian.Uint32(b[end:]) != q.checksum(b[:end]) {
		return receipt{}, awserr.New(ReceiptHandleIsInvalid, `The input receipt handle "%s" is not a valid receipt handle.`, handle)
	}
	return receipt{string(b[12:end]), binary.BigEndian.Uint64(b), int(binary.BigEndian.Uint32(b[8:]))}, nil
}

// lookUp returns a receipt's message, and what is wrong with the receipt, if anything.
func (q *Queue) lookUp(r receipt) (*message, journal.Reason) {
	switch m := q.message(r.sequence); {
	case m == nil || m.ID != r.messageID:
		return nil, journal.MessageGone
	case m.ReceiveCount != r.receiveCount:
		return m, journal.HandleSuperseded
	case m.Phase != inFlight:
		return m, journal.HandleExpired
	default:
		return m, ""
	}
}

// AWS's reasons for refusing a well-formed handle.
const (
	handleExpired = "The receipt handle has expired" // a FIFO queue takes only the current one
	messageGone   = "Message does not exist or is not available for visibility timeout change"
)

// handleError returns AWS's error for a refused handle, which differs for an entry of a batch.
func handleError(handle, reason string, inBatch bool) error {
	if inBatch {
		return awserr.New(ReceiptHandleIsInvalid, "%s", reason)
	}
	return awserr.InvalidValue("ReceiptHandle", handle, reason+".")
}

// Delete is DeleteMessage. A standard queue accepts any handle of the message,
// however old. A FIFO queue accepts only the current one.
func (q *Queue) Delete(ctx context.Context, handle string) error {
	return q.do(ctx, func() error { return q.delete(handle, false) })
}

// DeleteBatch is DeleteMessageBatch. Entry i succeeded if failed[i] is nil.
func (q *Queue) DeleteBatch(ctx context.Context, handles []Entry[string]) (failed []error, err error) {
	return doBatch(ctx, q, "DeleteMessageBatch", handles, q.delete)
}

// DeleteAll deletes any number of messages in one transaction. A handle that
// fails leaves its message, and only the journal says so.
func (q *Queue) DeleteAll(ctx context.Context, handles []string) error {
	return q.do(ctx, func() error {
		for _, handle := range handles {
			_ = q.delete(handle, true)
		}
		return nil
	})
}

func doBatch[T any](ctx context.Context, q *Queue, action string, entries []Entry[T], each func(T, bool) error) ([]error, error) {
	if err := checkBatch(action, entries); err != nil {
		return nil, err
	}
	failed := make([]error, len(entries))
	err := q.do(ctx, func() error {
		for i, entry := range entries {
			failed[i] = each(entry.Input, true)
		}
		return nil
	})
	return failed, err
}

func (q *Queue) delete(handle string, inBatch bool) error {
	r, err := q.decodeReceipt(handle)
	if err != nil {
		return err
	}
	m, reason := q.lookUp(r)
	ref := journal.Message{ID: r.messageID, ReceiveCount: r.receiveCount}
	switch kind := q.deleteFault(r, reason); {
	case m == nil:
		q.record(journal.Event{Kind: journal.DeleteMissed, Reason: reason}, ref)
	case q.fifo && reason != "":
		q.record(journal.Event{Kind: journal.DeleteMissed, Reason: reason}, ref)
		return handleError(handle, handleExpired, inBatch)
	case kind != "":
		q.record(journal.Event{Kind: journal.DeleteMissed, Reason: journal.Fault, Detail: string(kind)}, ref)
	default:
		q.record(journal.Event{Kind: journal.Deleted, Reason: reason}, ref)
		q.drop(m)
		if op := &q.service.op; op.isOutside() {
			q.outside.deletedAt = op.now
		}
	}
	return nil
}

// deleteFault returns the fault, if any, by which a delete leaves its message.
func (q *Queue) deleteFault(r receipt, reason journal.Reason) fault.Kind {
	switch faults := q.service.options.Faults; {
	case q.fifo:
		return ""
	case q.duplicateStrikes(r.messageID, r.receiveCount):
		return fault.Duplicate
	case faults.Strikes(fault.LostDelete, r.messageID, r.receiveCount):
		return fault.LostDelete
	case reason == journal.HandleSuperseded && faults.Strikes(fault.StaleHandle, r.messageID, r.receiveCount):
		return fault.StaleHandle
	}
	return ""
}

// VisibilityChange asks that a message stay hidden for Timeout from now.
type VisibilityChange struct {
	ReceiptHandle string
	Timeout       time.Duration
}

// ChangeVisibility is ChangeMessageVisibility. It takes old handles as Delete does.
func (q *Queue) ChangeVisibility(ctx context.Context, change VisibilityChange) error {
	return q.do(ctx, func() error { return q.changeVisibility(change, false) })
}

// ChangeVisibilityBatch is ChangeMessageVisibilityBatch. Entry i succeeded if failed[i] is nil.
func (q *Queue) ChangeVisibilityBatch(ctx context.Context, changes []Entry[VisibilityChange]) (failed []error, err error) {
	return doBatch(ctx, q, "ChangeMessageVisibilityBatch", changes, q.changeVisibility)
}

func (q *Queue) changeVisibility(change VisibilityChange, inBatch bool) error {
	if !limits.VisibilityTimeout.Has(change.Timeout) {
		return awserr.InvalidValue("VisibilityTimeout", seconds(change.Timeout), "VisibilityTimeout must be an integer between 0 and 43200.")
	}
	r, err := q.decodeReceipt(change.ReceiptHandle)
	if err != nil {
		return err
	}
	m, reason := q.lookUp(r)
	until := q.service.op.now + int64(change.Timeout)
	switch {
	case m == nil:
		return handleError(change.ReceiptHandle, messageGone, inBatch)
	case q.fifo && reason != "":
		return handleError(change.ReceiptHandle, handleExpired, inBatch)
	case until > m.ReceivedAt+int64(limits.VisibilityTimeout.Max):
		return awserr.InvalidValue("VisibilityTimeout", seconds(change.Timeout),
			"Total VisibilityTimeout for the message is beyond the limit [43200 seconds].")
	}
	q.hide(m, until)
	ref := m.refWithDeadline()
	ref.ReceiveCount = r.receiveCount
	q.record(journal.Event{Kind: journal.VisibilityChanged, Reason: reason}, ref)
	return nil
}

// Extend keeps messages hidden for d longer, because this machine has held up their
// consumer by that much. It ignores a handle that is not current, and records no event.
func (q *Queue) Extend(handles []string, d time.Duration) {
	q.view(func() {
		for _, handle := range handles {
			r, _ := q.decodeReceipt(handle) // A malformed handle gives the zero receipt, which names no message.
			if m, reason := q.lookUp(r); reason == "" {
				q.hide(m, m.VisibleAt+int64(d))
			}
		}
	})
}
