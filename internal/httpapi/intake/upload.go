package intake

import (
	"bytes"
	"context"
	"mime"
	"path"
	"strings"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/services/s3"
)

// MaxUpload is the size of the largest file that a request can upload, in bytes.
const MaxUpload = 128 << 20

// Upload is a file for a bucket.
type Upload struct {
	// Name is the object's key, or the end of it, unless the request's To has the whole key.
	Name    string `json:"name,omitempty"`
	Content []byte `json:"content"`
}

// isNotification reports whether a message is S3's notification, even inside a topic's envelope.
func isNotification(m Message) bool {
	return strings.Contains(m.Body, "aws:s3") || strings.Contains(m.Body, "s3:TestEvent") ||
		strings.Contains(m.Body, "Records") && strings.Contains(m.Body, "bucket")
}

// upload writes an object as PutObject does, so the bucket notifies.
func (s Sender) upload(ctx context.Context, bucket Destination, r Request) (Sent, error) {
	if r.Upload == nil || r.Group+r.GroupBy != "" {
		return Sent{}, awserr.Invalid("%s is a bucket, which takes a file and no messages or groups; write --send %[1]s/KEY=FILE", bucket.Name)
	}
	w := s3.Write{Bucket: bucket.Name, Key: bucket.key}
	if w.Key == "" || strings.HasSuffix(w.Key, "/") {
		if r.Upload.Name == "" {
			return Sent{}, awserr.Invalid("the object needs a key; write %s/KEY", bucket.Name)
		}
		w.Key += r.Upload.Name
	}
	if r.Check {
		return Sent{To: bucket.ARN, IDs: []string{}}, nil
	}
	if contentType := mime.TypeByExtension(path.Ext(w.Key)); contentType != "" {
		w.Headers = map[string]string{"Content-Type": contentType}
	}
	_, err := s.Services.Buckets.PutObject(ctx, w, s3.Body{Reader: bytes.NewReader(r.Upload.Content), Size: int64(len(r.Upload.Content))})
	return Sent{To: bucket.ARN, IDs: []string{}, Key: w.Key}, err
}
