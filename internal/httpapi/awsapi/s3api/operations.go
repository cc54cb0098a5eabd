package s3api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/sluice/sluice/awserr"
)

// An operation is one of S3's actions. A request selects it by its method, by
// whether it names a key, and by a subresource in its query.
type operation struct {
	method, subresource string
	name                string // in S3's API
	permission          string // the IAM action on what the URL names, if there is just one
	serve               func(*call) error
}

// copySource stands for a subresource, though it is a header.
const copySource = "X-Amz-Copy-Source"

var listBuckets = operation{"GET", "", "ListBuckets", "ListAllMyBuckets", (*call).listBuckets}

var bucketOperations = append([]operation{
	{"PUT", "", "CreateBucket", "CreateBucket", (*call).createBucket},
	{"HEAD", "", "HeadBucket", "ListBucket", (*call).headBucket},
	{"DELETE", "", "DeleteBucket", "DeleteBucket", (*call).deleteBucket},
	{"GET", "", "ListObjects", "ListBucket", (*call).listObjects},
	{"GET", "list-type", "ListObjectsV2", "ListBucket", (*call).listObjectsV2},
	{"GET", "versions", "ListObjectVersions", "ListBucketVersions", (*call).listVersions},
	{"GET", "uploads", "ListMultipartUploads", "ListBucketMultipartUploads", (*call).listUploads},
	{"POST", "delete", "DeleteObjects", "", (*call).deleteObjects},
	{"GET", "location", "GetBucketLocation", "GetBucketLocation", (*call).getLocation},
	{"GET", "tagging", "GetBucketTagging", "GetBucketTagging", (*call).getBucketTags},
	{"PUT", "tagging", "PutBucketTagging", "PutBucketTagging", (*call).putBucketTags},
	{"DELETE", "tagging", "DeleteBucketTagging", "PutBucketTagging", (*call).deleteBucketTags},
	{"GET", "notification", "GetBucketNotificationConfiguration", "GetBucketNotification", (*call).getNotifications},
	{"PUT", "notification", "PutBucketNotificationConfiguration", "PutBucketNotification", (*call).putNotifications},
	{"GET", "acl", "GetBucketAcl", "GetBucketAcl", (*call).getACL},
	{"PUT", "acl", "PutBucketAcl", "PutBucketAcl", (*call).putACL},
}, configurationOperations()...)

var objectOperations = []operation{
	{"GET", "", "GetObject", "GetObject", (*call).getObject},
	{"HEAD", "", "HeadObject", "GetObject", (*call).getObject},
	{"PUT", "", "PutObject", "PutObject", (*call).putObject},
	{"PUT", copySource, "CopyObject", "PutObject", (*call).copyObject},
	{"DELETE", "", "DeleteObject", "DeleteObject", (*call).deleteObject},
	{"GET", "attributes", "GetObjectAttributes", "GetObject", (*call).getAttributes},
	{"GET", "tagging", "GetObjectTagging", "GetObjectTagging", (*call).getObjectTags},
	{"PUT", "tagging", "PutObjectTagging", "PutObjectTagging", (*call).putObjectTags},
	{"DELETE", "tagging", "DeleteObjectTagging", "DeleteObjectTagging", (*call).deleteObjectTags},
	{"GET", "acl", "GetObjectAcl", "GetObjectAcl", (*call).getACL},
	{"PUT", "acl", "PutObjectAcl", "PutObjectAcl", (*call).putACL},
	{"POST", "uploads", "CreateMultipartUpload", "PutObject", (*call).createUpload},
	{"PUT", "uploadId", "UploadPart", "PutObject", (*call).uploadPart},
	{"PUT", "uploadId " + copySource, "UploadPartCopy", "PutObject", (*call).copyPart},
	{"GET", "uploadId", "ListParts", "ListMultipartUploadParts", (*call).listParts},
	{"POST", "uploadId", "CompleteMultipartUpload", "PutObject", (*call).completeUpload},
	{"DELETE", "uploadId", "AbortMultipartUpload", "AbortMultipartUpload", (*call).abortUpload},
}

// unsupportedSubresources are the subresources that sluice does not have.
// They are refused, because a PUT that ignored one would replace the object.
var unsupportedSubresources = []string{
	"abac", "analytics", "annotation", "intelligent-tiering", "inventory", "legal-hold", "metadataAnnotationTable", "metadataConfiguration",
	"metadataInventoryTable", "metadataJournalTable", "metadataTable", "metrics", "policyStatus", "renameObject", "restore", "retention",
	"select", "session", "torrent",
}

// subresource returns the subresource that the query names, if any.
func (c *call) subresource() string {
	for _, operations := range [][]operation{objectOperations, bucketOperations} {
		for _, op := range operations {
			if op.subresource != "" && c.query.Has(op.subresource) {
				return op.subresource
			}
		}
	}
	if i := slices.IndexFunc(unsupportedSubresources, c.query.Has); i >= 0 {
		return unsupportedSubresources[i]
	}
	return ""
}

func (c *call) operation() (operation, error) {
	operations, level, subresource := objectOperations, "an object", c.subresource()
	switch {
	case c.bucket == "":
		operations = []operation{listBuckets}
	case c.key == "":
		operations, level = bucketOperations, "a bucket"
	case c.r.Method == http.MethodPut && c.r.Header.Get(copySource) != "":
		subresource = strings.TrimSpace(subresource + " " + copySource)
	}
	for _, op := range operations {
		if op.method == c.r.Method && op.subresource == subresource {
			return op, nil
		}
	}
	switch {
	case subresource != "":
		return operation{}, awserr.New(notImplemented, "sluice does not emulate %s ?%s on %s.", c.r.Method, subresource, level)
	case c.r.Method == http.MethodPost && c.key == "":
		return operation{}, awserr.New(notImplemented, "sluice does not emulate uploads from a form (PostObject); use a presigned PUT.")
	}
	return operation{}, awserr.New(methodNotAllowed, "The specified method is not allowed against this resource.")
}

// checkVersion accepts the one version that an object has here.
func checkVersion(id string) error {
	if id != "" && id != "null" {
		return awserr.New("NoSuchVersion", "The version %.100q does not exist: sluice keeps only the latest version of an object.", id)
	}
	return nil
}
