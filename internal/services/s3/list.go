package s3

import "strings"

// MaxKeys is the most entries that a page has.
const MaxKeys = 1000

// Query asks for one page of a bucket's keys.
type Query struct {
	Prefix string
	// Delimiter folds the keys that have it after Prefix into common prefixes.
	Delimiter string
	// After is a key, or the Next of the page before.
	After string
	// Limit counts objects and common prefixes. 0 means MaxKeys.
	Limit int
}

// Page is part of a listing, in the order of the keys' bytes.
type Page struct {
	Objects  []*Object
	Prefixes []string
	Next     string // empty on the last page
}

// List returns a page. Its cost follows the size of the page
// and not that of the bucket.
func (s *Service) List(bucket string, q Query) (page Page, err error) {
	if q.Limit <= 0 || q.Limit > MaxKeys {
		q.Limit = MaxKeys
	}
	err = s.view(bucket, func(*Bucket) error {
		page = s.list(bucket, q)
		return nil
	})
	return page, err
}

func (s *Service) list(bucket string, q Query) (page Page) {
	var last string
	for after := q.After; ; {
		o := s.first(bucket, q, after)
		if o == nil {
			return page
		}
		name, folded := q.fold(o.Key)
		after = name
		if folded {
			after += "\xff" // no key has this byte, so this passes all under the prefix
		}
		switch {
		case name <= q.After: // a prefix that an earlier page had
			continue
		case len(page.Objects)+len(page.Prefixes) == q.Limit:
			page.Next = last
			return page
		case folded:
			page.Prefixes = append(page.Prefixes, name)
		default:
			page.Objects = append(page.Objects, o)
		}
		last = name
	}
}

// first returns the first object past a key that has q's prefix, or nil.
func (s *Service) first(bucket string, q Query, after string) *Object {
	for o := range s.objects.Scan(objectKey(bucket, q.Prefix), objectKey(bucket, after)) {
		return o
	}
	return nil
}

// fold returns the common prefix that stands for a key, or else the key.
func (q Query) fold(key string) (name string, folded bool) {
	if i := strings.Index(key[len(q.Prefix):], q.Delimiter); i >= 0 && q.Delimiter != "" {
		return key[:len(q.Prefix)+i+len(q.Delimiter)], true
	}
	return key, false
}
