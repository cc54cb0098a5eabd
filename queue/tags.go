package queue

import (
	"context"
	"maps"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/awserr"
)

// Tags is ListQueueTags.
func (q *Queue) Tags() (tags map[string]string) {
	q.view(func() { tags = maps.Clone(q.tags) })
	return tags
}

// Tag is TagQueue. It adds to the queue's tags, and overwrites those with the same keys.
func (q *Queue) Tag(ctx context.Context, tags map[string]string) error {
	if err := checkTags(tags); err != nil {
		return err
	}
	return q.do(ctx, func() error {
		if q.tags == nil {
			q.tags = map[string]string{}
		}
		maps.Copy(q.tags, tags)
		q.save()
		return nil
	})
}

// Untag is UntagQueue. It ignores keys that the queue does not have.
func (q *Queue) Untag(ctx context.Context, keys []string) error {
	return q.do(ctx, func() error {
		for _, key := range keys {
			delete(q.tags, key)
		}
		q.save()
		return nil
	})
}

var tagText = regexp.MustCompile(`^[\pL\pN\pZ\s_.:/=+@-]*$`)

func checkTags(tags map[string]string) error {
	for key, value := range tags {
		switch {
		case key == "" || utf8.RuneCountInString(key) > 128 || !tagText.MatchString(key):
			return awserr.InvalidValue("Tags", key, "A tag key has 1 to 128 letters, digits, spaces and _.:/=+-@ characters.")
		case strings.HasPrefix(strings.ToLower(key), "aws:"):
			return awserr.InvalidValue("Tags", key, "The prefix aws: is reserved.")
		case utf8.RuneCountInString(value) > 256 || !tagText.MatchString(value):
			return awserr.InvalidValue("Tags", value, "A tag value has up to 256 letters, digits, spaces and _.:/=+-@ characters.")
		}
	}
	return nil
}
