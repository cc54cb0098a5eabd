package s3

import (
	"github.com/sluice/sluice/internal/base/search"
	"github.com/sluice/sluice/internal/services/ordered"
)

// BrowseOptions choose a page of a bucket's objects.
type BrowseOptions struct {
	Prefix string
	// Search keeps the objects whose keys match it, by the rule of package search.
	Search string
	// After is the Next of the page before, or "" for the first page.
	After string
	Limit int // 1 or more
	// Stop, if not nil, can end a search early, with a short page that has a Next.
	Stop func() bool
}

// Browse lists a bucket's objects for a person. A long search holds up no other call.
func (s *Service) Browse(bucket string, options BrowseOptions) (Page, error) {
	var objects ordered.View[Object]
	err := s.view(bucket, func(*Bucket) error {
		objects = s.objects.Snapshot()
		return nil
	})
	query := search.New(options.Search)
	found, last, more := ordered.Search(objects.Scan(objectKey(bucket, options.Prefix), objectKey(bucket, options.After)),
		options.Limit, func(o *Object) bool { return query.In(o.Key) }, options.Stop)
	page := Page{Objects: found}
	if more {
		page.Next = last.Key
	}
	return page, err
}
