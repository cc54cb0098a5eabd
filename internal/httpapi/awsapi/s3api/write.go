package s3api

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/services/s3"
)

const metadataPrefix = "x-amz-meta-"

// storedHeaders are those that an object keeps, and that a reader gets back.
var storedHeaders = []string{
	"Cache-Control", "Content-Disposition", "Content-Encoding", "Content-Language", "Content-Type", "Expires",
	"X-Amz-Storage-Class", "X-Amz-Website-Redirect-Location",
	"X-Amz-Server-Side-Encryption", "X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id",
}

// attributes returns what the request says of the object that it writes.
func (c *call) attributes() (s3.Attributes, error) {
	a := s3.Attributes{Headers: map[string]string{}, Metadata: map[string]string{}, Tags: map[string]string{}}
	for _, name := range storedHeaders {
		value := strings.Join(c.r.Header.Values(name), ",")
		if name == "Content-Encoding" { // aws-chunked describes the request, and not the object
			isFraming := func(coding string) bool { return strings.TrimSpace(coding) == "aws-chunked" }
			value = strings.TrimSpace(strings.Join(slices.DeleteFunc(strings.Split(value, ","), isFraming), ","))
		} else if strings.HasPrefix(name, "X-Amz-") {
			value = c.header(name)
		}
		if value != "" {
			a.Headers[name] = value
		}
	}
	for _, fields := range []map[string][]string{c.query, c.r.Header} {
		for field, values := range fields {
			if name, ok := strings.CutPrefix(strings.ToLower(field), metadataPrefix); ok {
				a.Metadata[name] = strings.Join(values, ",")
			}
		}
	}
	tags, err := url.ParseQuery(c.header("X-Amz-Tagging"))
	if err != nil {
		return a, awserr.New(s3.InvalidArgument, "The header 'x-amz-tagging' shall be encoded as URL query parameters: %v", err)
	}
	for key, values := range tags {
		if len(values) > 1 {
			return a, errRepeatedTag
		}
		a.Tags[key] = values[0]
	}
	return a, nil
}

// errNoneMatch is a refusal that S3 itself gives. It has the code NotImplemented, but
// does not mean that sluice lacks a feature.
var errNoneMatch = awserr.New(notImplemented,
	"A header you provided implies functionality that is not implemented: on a write, If-None-Match must be *")

func (c *call) condition() (s3.Condition, error) {
	noneMatch := c.r.Header.Get("If-None-Match")
	if noneMatch != "" && noneMatch != "*" {
		return s3.Condition{}, errNoneMatch
	}
	return s3.Condition{Absent: noneMatch != "", ETag: c.r.Header.Get("If-Match")}, nil
}

func (c *call) target() (s3.Write, error) {
	if c.r.Header.Get("X-Amz-Write-Offset-Bytes") != "" {
		return s3.Write{}, awserr.New(notImplemented, "sluice does not emulate appending to an object, which only directory buckets have.")
	}
	attributes, err := c.attributes()
	condition, conditionErr := c.condition()
	return s3.Write{Bucket: c.bucket, Key: c.key, Attributes: attributes, If: condition}, cmp.Or(err, conditionErr)
}

func (c *call) putObject() error {
	w, err := c.target()
	body, bodyErr := c.body()
	if err := cmp.Or(err, bodyErr); err != nil {
		return err
	}
	o, err := c.Buckets.PutObject(c.ctx, w, body)
	if err != nil {
		return err
	}
	c.w.Header().Set("Etag", quoted(o.ETag))
	c.setChecksum(o.Checksum)
	return nil
}
