package s3

import (
	"iter"

	"github.com/sluice/sluice/internal/services/ordered"
)

// Snapshot is a service's objects at one instant. It never changes. The zero
// Snapshot is that of a service with no buckets.
type Snapshot struct {
	blobs   *blobs
	objects ordered.View[Object]
}

// Snapshot copies the objects in constant time. With a directory, the files of
// objects that are removed from then on stay until the next start.
func (s *Service) Snapshot() Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.blobs.keepFiles.Store(true)
	return Snapshot{&s.blobs, s.objects.Snapshot()}
}

// Changes yields the objects that were written from before to after, even with
// the content that they had. From the zero Snapshot, it yields every object.
func Changes(before, after Snapshot) iter.Seq[ordered.Change[Object]] {
	return ordered.Changes(before.objects, after.objects)
}

// Open opens one of the snapshot's objects.
func (s Snapshot) Open(o *Object) *Content { return s.blobs.open(o) }
