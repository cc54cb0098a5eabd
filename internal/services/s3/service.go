// Package s3 is Amazon S3 as handlers use it: buckets, objects, multipart
// uploads and notifications. It knows nothing of HTTP.
//
// What is known of each object is kept in memory and in the store. Its content
// is written first, to a file with a random name, so a crash can leave only a
// file that nothing refers to. The next start removes those.
//
// A write returns once it and its notifications are stored, so no goroutine
// outlives a call.
package s3

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/base/catalog"
	"github.com/sluice/sluice/internal/services/eventbridge"
	"github.com/sluice/sluice/internal/services/notify"
	"github.com/sluice/sluice/internal/services/ordered"
)

// The codes of S3's errors.
const (
	BadDigest               awserr.Code = "BadDigest"
	BucketAlreadyOwnedByYou awserr.Code = "BucketAlreadyOwnedByYou"
	BucketNotEmpty          awserr.Code = "BucketNotEmpty"
	EntityTooLarge          awserr.Code = "EntityTooLarge"
	EntityTooSmall          awserr.Code = "EntityTooSmall"
	IncompleteBody          awserr.Code = "IncompleteBody"
	InvalidArgument         awserr.Code = "InvalidArgument"
	InvalidBucketName       awserr.Code = "InvalidBucketName"
	InvalidPart             awserr.Code = "InvalidPart"
	InvalidPartOrder        awserr.Code = "InvalidPartOrder"
	InvalidRequest          awserr.Code = "InvalidRequest"
	InvalidTag              awserr.Code = "InvalidTag"
	KeyTooLong              awserr.Code = "KeyTooLongError"
	MetadataTooLarge        awserr.Code = "MetadataTooLarge"
	NoSuchBucket            awserr.Code = "NoSuchBucket"
	NoSuchKey               awserr.Code = "NoSuchKey"
	NoSuchUpload            awserr.Code = "NoSuchUpload"
	PreconditionFailed      awserr.Code = "PreconditionFailed"
)

var (
	errNoBucket = awserr.New(NoSuchBucket, "The specified bucket does not exist")
	errNoKey    = awserr.New(NoSuchKey, "The specified key does not exist.")

	// ErrPrecondition refuses a call whose condition the object does not meet.
	ErrPrecondition = awserr.New(PreconditionFailed, "At least one of the pre-conditions you specified did not hold")
)

// Options configure a Service. All but Store and Dir are required.
type Options struct {
	Clock *clock.Clock
	// Store and Dir are given together. Without them everything is in memory.
	Store catalog.Store
	// Dir holds the objects' contents and nothing else. It is made when first needed.
	Dir string

	Notifier *notify.Notifier
	Events   *eventbridge.Service

	// Region is that of a bucket that is created without one. Account owns every bucket.
	Region, Account string
}

// Service is a set of buckets. It is safe for concurrent use.
type Service struct {
	options Options
	blobs   blobs

	mu       sync.Mutex // guards the fields below; never held during I/O
	buckets  *ordered.Map[Bucket]
	objects  *ordered.Map[Object]
	uploads  *ordered.Map[Upload]
	parts    *ordered.Map[Part]
	sequence uint64
}

// New returns a service with what the store holds.
func New(options Options) (*Service, error) {
	if (options.Store == nil) != (options.Dir == "") {
		return nil, errors.New("S3 needs both a store and a directory for objects, or neither")
	}
	s := &Service{options: options, blobs: blobs{dir: options.Dir}}
	var errs [4]error
	s.buckets, errs[0] = ordered.Load(options.Store, "s3-bucket", (*Bucket).keys)
	s.objects, errs[1] = ordered.Load(options.Store, "s3-object", (*Object).keys)
	s.uploads, errs[2] = ordered.Load(options.Store, "s3-upload", (*Upload).keys)
	s.parts, errs[3] = ordered.Load(options.Store, "s3-part", (*Part).keys)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	if options.Store == nil {
		return s, nil
	}
	return s, s.recoverFromCrash()
}

// recoverFromCrash finishes what a crash cut short.
func (s *Service) recoverFromCrash() error {
	for u := range s.uploads.Snapshot().All() {
		if o := s.objects.Get(objectKey(u.Bucket, u.Key)); o != nil && o.UploadID == u.ID {
			s.uploads.Delete(u)
		}
	}
	inUse := map[string]bool{}
	for p := range s.parts.Snapshot().All() {
		if s.uploads.Get(objectKey(p.Bucket, p.UploadID)) == nil {
			s.parts.Delete(p)
		} else {
			inUse[p.Blob.File] = true
		}
	}
	for o := range s.objects.All() {
		s.sequence = max(s.sequence, o.Sequence)
		for _, b := range o.Blobs {
			inUse[b.File] = true
		}
	}
	if err := s.objects.Sync(); err != nil {
		return err
	}
	if err := s.blobs.sweep(inUse); err != nil {
		return fmt.Errorf("read the directory of objects: %w", err)
	}
	return nil
}

// A change collects what follows from a write, once the lock is released.
type change struct {
	bucket  *Bucket
	dropped []*blob
	events  []event
}

// change runs apply with s.mu held, if the bucket exists. Apply changes nothing
// if it fails. The call returns once the write and its notifications are stored.
func (s *Service) change(ctx context.Context, bucket string, apply func(*change) error) error {
	var c change
	err := s.view(bucket, func(b *Bucket) error {
		c.bucket = b
		return apply(&c)
	})
	if err != nil {
		return err
	}
	// The store commits in order, so no notification outlives its write. A caller
	// that hangs up must not cost the write its notification.
	ctx = context.WithoutCancel(ctx)
	for _, e := range c.events {
		if err := s.notify(ctx, c.bucket, e); err != nil {
			return err
		}
	}
	if err := s.objects.Sync(); err != nil {
		return err
	}
	s.blobs.release(c.dropped...)
	return nil
}

// view runs read with s.mu held, if the bucket exists.
func (s *Service) view(bucket string, read func(*Bucket) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.buckets.Get(bucket)
	if b == nil {
		return errNoBucket
	}
	return read(b)
}

// nextSequence returns a number that orders writes. It follows the clock, so it
// also rises across a restart. s.mu must be held.
func (s *Service) nextSequence() uint64 {
	s.sequence = max(s.sequence+1, uint64(s.options.Clock.Now().UnixNano()))
	return s.sequence
}
