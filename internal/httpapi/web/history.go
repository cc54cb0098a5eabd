package web

import (
	"bytes"
	"slices"
	"time"

	"github.com/sluice/sluice/journal"
)

const (
	historyLength = 100      // invocations of one function
	historyBytes  = 32 << 20 // of all functions
	recordBytes   = 512      // what one takes beside its texts, roughly
)

// history keeps each function's last invocations, with their payloads. When it
// is full, it drops from the function that uses the most memory.
type history struct {
	functions map[string]*records
	size      int
}

type records struct {
	kept []record // oldest first
	size int
}

type record struct {
	journal.Invocation
	requestID, queue string
	end              time.Time
	batch            Batch
}

func (r *record) size() int {
	return recordBytes + cap(r.Payload) + cap(r.Response) + len(r.Log) + len(r.ErrorMessage)
}

func (h *history) add(e *journal.Event) {
	r := record{*e.Invocation, e.RequestID, e.Queue, e.Time, Batch{Messages: len(e.Messages)}}
	if e.Mapping == "" { // the caller may reuse its buffers, which a mapping never does
		r.Payload, r.Response = bytes.Clone(r.Payload), bytes.Clone(r.Response)
	}
	own := h.functions[e.Function]
	if own == nil {
		if h.functions == nil {
			h.functions = map[string]*records{}
		}
		own = new(records)
		h.functions[e.Function] = own
	}
	own.kept, own.size, h.size = append(own.kept, r), own.size+r.size(), h.size+r.size()
	if len(own.kept) > historyLength {
		h.dropOldest(e.Function)
	}
	for h.size > historyBytes {
		h.dropOldest(h.largest())
	}
}

// answer adds a mapping's verdict to the invocation that it is about, which has just ended.
func (h *history) answer(e *journal.Event) {
	own := h.functions[e.Function]
	if own == nil {
		return
	}
	for i := len(own.kept) - 1; i >= 0; i-- {
		if own.kept[i].requestID == e.RequestID {
			own.kept[i].batch = answeredBatch(e)
			return
		}
	}
}

func (h *history) dropOldest(function string) {
	own := h.functions[function]
	size := own.kept[0].size()
	own.kept[0] = record{}
	own.kept, own.size, h.size = own.kept[1:], own.size-size, h.size-size
	if len(own.kept) == 0 {
		delete(h.functions, function)
	}
}

func (h *history) largest() (function string) {
	most := 0
	for name, own := range h.functions {
		if own.size > most {
			function, most = name, own.size
		}
	}
	return function
}

// invocationsOf returns a function's last invocations, newest first.
func (r *recent) invocationsOf(function string) (kept []record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if own := r.history.functions[function]; own != nil {
		kept = slices.Clone(own.kept)
	}
	slices.Reverse(kept)
	return kept
}
