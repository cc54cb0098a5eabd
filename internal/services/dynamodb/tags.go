package dynamodb

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluice/sluice/awserr"
)

// Tag is a label on a table.
type Tag struct{ Key, Value string }

const (
	maxTags           = 50
	maxTagKeyLength   = 128
	maxTagValueLength = 256
)

func notInTag(r rune) bool {
	return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Space) && !strings.ContainsRune("+-=._:/@", r)
}

func checkTags(tags []Tag) error {
	if len(tags) > maxTags {
		return invalid("Too many tags: a resource can have at most %d", maxTags)
	}
	keys := make([]string, len(tags))
	for i, tag := range tags {
		keys[i] = tag.Key
		switch {
		case tag.Key == "" || utf8.RuneCountInString(tag.Key) > maxTagKeyLength || strings.ContainsFunc(tag.Key, notInTag):
			return refusal("The Tag Key provided is invalid, Key: %s", tag.Key)
		case utf8.RuneCountInString(tag.Value) > maxTagValueLength || strings.ContainsFunc(tag.Value, notInTag):
			return refusal("The Tag Value provided is invalid, Value: %s", tag.Value)
		case strings.HasPrefix(tag.Key, "aws:"):
			return refusal("Tag Key cannot be prefixed with aws:, Key: %s", tag.Key)
		}
	}
	if key, found := duplicate(keys); found {
		return refusal("Duplicate Tag Keys provided as input: Duplicate Tag Key found %s", key)
	}
	return nil
}

// withTags returns tags with those of added, which replace any with the same key.
func withTags(tags, added []Tag) []Tag {
	return append(slices.DeleteFunc(slices.Clone(tags), func(old Tag) bool {
		return slices.ContainsFunc(added, func(tag Tag) bool { return tag.Key == old.Key })
	}), added...)
}

func checkResourceARN(resource string) error {
	if id, ok := parseARN(resource); !ok || strings.Contains(id.Name, "/") {
		return refusal("Invalid TableArn: Invalid ResourceArn provided as input %s", resource)
	}
	return nil
}

func (s *Service) retag(call *Call, resource string, change func([]Tag) []Tag) error {
	if err := checkResourceARN(resource); err != nil {
		return err
	}
	_, err := s.redefine(call, resource, func(d *Definition) error {
		d.Tags = change(d.Tags)
		return nil
	})
	return err
}

// TagResource adds tags to the table with an ARN.
func (s *Service) TagResource(call *Call, resource string, added []Tag) error {
	if len(added) == 0 {
		return refusal("Atleast one Tag needs to be provided as Input.")
	}
	if err := checkTags(added); err != nil {
		return err
	}
	return s.retag(call, resource, func(tags []Tag) []Tag { return withTags(tags, added) })
}

// UntagResource removes tags from the table with an ARN.
func (s *Service) UntagResource(call *Call, resource string, keys []string) error {
	return s.retag(call, resource, func(tags []Tag) []Tag {
		return slices.DeleteFunc(slices.Clone(tags), func(tag Tag) bool { return slices.Contains(keys, tag.Key) })
	})
}

// ListTagsOfResource returns the tags of the table with an ARN.
func (s *Service) ListTagsOfResource(call *Call, resource string) ([]Tag, error) {
	if err := checkResourceARN(resource); err != nil {
		return nil, err
	}
	description, err := s.DescribeTable(call, &resource)
	if id, _ := parseARN(resource); err != nil && id.Account != s.resolve(ID{Account: call.Account}).Account {
		// AWS does not tell whether another account has a table.
		return nil, awserr.New(awserr.AccessDenied, "Access is denied to the resource %s", resource)
	}
	return description.Tags, err
}
