package s3

import (
	"context"
	"mime"
	"os"
	"path/filepath"

	"github.com/sluice/sluice/internal/services/ordered"
)

// Seed is an object that a stack starts with.
type Seed struct {
	Bucket, Key string
	File        string // the local file that has the content; its extension gives the content type
}

// Seed writes an object from a file, and notifies nobody. If the same content
// has seeded the object before, it is left as it is, with any later changes.
func (s *Service) Seed(ctx context.Context, seed Seed) error {
	f, err := os.Open(seed.File)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	w := Write{Bucket: seed.Bucket, Key: seed.Key}
	if contentType := mime.TypeByExtension(filepath.Ext(seed.File)); contentType != "" {
		w.Headers = map[string]string{"Content-Type": contentType}
	}
	o, err := s.draft(w, Body{Reader: f, Size: info.Size()})
	if err != nil {
		return err
	}
	o.Seeded = ordered.Digest([]any{o.ETag, o.Attributes})
	err = s.change(ctx, o.Bucket, func(c *change) error {
		if current, _ := s.find(o.Bucket, o.Key); current != nil && current.Seeded == o.Seeded {
			c.dropped = o.Blobs
			return nil
		}
		return s.install(c, o, Condition{}, nil)
	})
	s.discard(o.Blobs[0], err)
	return err
}
