// Package heap is a priority queue whose entries can be moved or removed in
// O(log n). Keys sit inline, so sifting does not chase pointers.
package heap

import (
	"iter"
	"slices"
)

// Key orders entries by Major, then by Minor. The least comes first.
type Key struct {
	Major int64
	Minor uint64
}

func (k Key) less(o Key) bool {
	return k.Major < o.Major || k.Major == o.Major && k.Minor < o.Minor
}

// Slot is where a value keeps its place in one heap. The zero Slot is in none.
type Slot struct{ position int32 }

// Held reports whether the slot's value is in the heap.
func (s *Slot) Held() bool { return s.position > 0 }

type entry[T any] struct {
	key   Key
	value T
	slot  *Slot
}

// Heap is a min-heap of T. The zero Heap is empty.
type Heap[T any] struct{ entries []entry[T] }

// Four children halve the depth of a binary heap and share cache lines.
const arity = 4

// Len returns the number of entries.
func (h *Heap[T]) Len() int { return len(h.entries) }

// First returns the least entry, or ok == false if there is none.
func (h *Heap[T]) First() (value T, key Key, ok bool) {
	if len(h.entries) == 0 {
		return value, key, false
	}
	return h.entries[0].value, h.entries[0].key, true
}

// Set adds value under key, or moves it there if slot is already held.
func (h *Heap[T]) Set(slot *Slot, key Key, value T) {
	if !slot.Held() {
		// A small heap doubles, since append's smaller steps would copy it about five times.
		// A huge one takes those steps, to save memory.
		if n := len(h.entries); n == cap(h.entries) && n < 100_000 {
			h.entries = slices.Grow(h.entries, n)
		}
		h.entries = append(h.entries, entry[T]{})
		slot.position = int32(len(h.entries))
	}
	h.sift(int(slot.position)-1, entry[T]{key, value, slot})
}

// Remove takes slot's value out, if it is in.
func (h *Heap[T]) Remove(slot *Slot) {
	if !slot.Held() {
		return
	}
	i, end := int(slot.position)-1, len(h.entries)-1
	last := h.entries[end]
	slot.position, h.entries[end] = 0, entry[T]{}
	h.entries = h.entries[:end]
	if i < end {
		h.sift(i, last)
	}
}

// All yields the values in no particular order. The heap must not change meanwhile.
func (h *Heap[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, e := range h.entries {
			if !yield(e.value) {
				return
			}
		}
	}
}

// sift finds the place for e, starting from the hole at i.
func (h *Heap[T]) sift(i int, e entry[T]) {
	for i > 0 && e.key.less(h.entries[(i-1)/arity].key) {
		h.put(i, h.entries[(i-1)/arity])
		i = (i - 1) / arity
	}
	for first := i*arity + 1; first < len(h.entries); first = i*arity + 1 {
		least := first
		for c := first + 1; c < min(first+arity, len(h.entries)); c++ {
			if h.entries[c].key.less(h.entries[least].key) {
				least = c
			}
		}
		if !h.entries[least].key.less(e.key) {
			break
		}
		h.put(i, h.entries[least])
		i = least
	}
	h.put(i, e)
}

func (h *Heap[T]) put(i int, e entry[T]) {
	h.entries[i] = e
	e.slot.position = int32(i + 1)
}
