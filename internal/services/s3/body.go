package s3

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"hash/crc32"
	"hash/crc64"
	"io"
	"sync"

	"github.com/sluice/sluice/awserr"
)

// Checksum is one of S3's additional checksums.
type Checksum struct {
	Algorithm string `json:"algorithm"` // such as CRC32
	// Value is in base64. For a composite checksum it ends with -N, the number of parts.
	Value string `json:"value"`
}

var crc64NVME = sync.OnceValue(func() *crc64.Table { return crc64.MakeTable(0x9a6c9329ac4bc9b5) })

func newHash(algorithm string) (hash.Hash, error) {
	switch algorithm {
	case "CRC32":
		return crc32.NewIEEE(), nil
	case "CRC32C":
		return crc32.New(crc32.MakeTable(crc32.Castagnoli)), nil
	case "CRC64NVME":
		return crc64.New(crc64NVME()), nil
	case "MD5":
		return md5.New(), nil
	case "SHA1":
		return sha1.New(), nil
	case "SHA256":
		return sha256.New(), nil
	case "SHA512":
		return sha512.New(), nil
	}
	return nil, awserr.New(InvalidRequest,
		"sluice does not have the checksum algorithm %q; use CRC32, CRC32C, CRC64NVME, MD5, SHA1, SHA256 or SHA512", algorithm)
}

func encodeSum(h hash.Hash) string { return base64.StdEncoding.EncodeToString(h.Sum(nil)) }

func errChecksum(algorithm string) error {
	return awserr.New(BadDigest, "The %s you specified did not match the calculated checksum.", algorithm)
}

// Body is the content of a write, and what its sender says of it.
type Body struct {
	io.Reader
	// Size, if positive, is the length in bytes.
	Size int64
	// MD5, if not nil, is the digest.
	MD5 []byte
	// Checksum, if not nil, names a checksum to compute. Its Value, if any, is
	// compared once Reader has ended, so a trailer may fill it in.
	Checksum *Checksum
}

// received is a body that has been checked and stored.
type received struct {
	blob     *blob
	etag     string
	checksum Checksum
}

// receive stores a body. The caller owns the blob.
func (s *Service) receive(body Body) (r received, err error) {
	if err := s.checkSize(body.Size); err != nil {
		return r, err
	}
	digest := md5.New()
	var checksum hash.Hash
	var hashes io.Writer = digest
	if body.Checksum != nil {
		if checksum, err = newHash(body.Checksum.Algorithm); err != nil {
			return r, err
		}
		hashes = io.MultiWriter(digest, checksum)
	}
	if r.blob, err = s.blobs.write(io.TeeReader(io.LimitReader(wholeBody{body}, s.blobs.maxSize()+1), hashes)); err != nil {
		return r, err
	}
	r.etag = hex.EncodeToString(digest.Sum(nil))
	if checksum != nil {
		r.checksum = Checksum{body.Checksum.Algorithm, encodeSum(checksum)}
	}
	switch err = s.checkSize(r.blob.Size); {
	case err != nil:
	case body.Size > 0 && body.Size != r.blob.Size:
		err = errIncomplete
	case body.MD5 != nil && !bytes.Equal(body.MD5, digest.Sum(nil)):
		err = awserr.New(BadDigest, "The Content-MD5 you specified did not match what we received.")
	case checksum != nil && body.Checksum.Value != "" && body.Checksum.Value != r.checksum.Value:
		err = errChecksum(r.checksum.Algorithm)
	}
	if err != nil {
		s.blobs.release(r.blob)
	}
	return r, err
}

// discard lets go of a blob whose write was refused. After any other error the
// store may refer to it, so it is kept. The next start removes it if it is unused.
func (s *Service) discard(b *blob, err error) {
	if awserr.CodeOf(err) != "" {
		s.blobs.release(b)
	}
}

func (s *Service) checkSize(size int64) error {
	limit := s.blobs.maxSize()
	switch {
	case size <= limit:
		return nil
	case limit == MaxObjectSizeInMemory:
		return awserr.New(EntityTooLarge, "Your proposed upload exceeds the maximum allowed size: in memory sluice keeps "+
			"objects of up to %d MiB, and with a data directory up to %d GiB", MaxObjectSizeInMemory>>20, MaxObjectSize>>30)
	}
	return awserr.New(EntityTooLarge, "Your proposed upload exceeds the maximum allowed size: sluice keeps objects of up to %d GiB", limit>>30)
}

var errIncomplete = awserr.New(IncompleteBody, "You did not provide the number of bytes specified by the Content-Length HTTP header")

// wholeBody reports a truncated body as IncompleteBody, so that it is not taken for a short one.
type wholeBody struct{ io.Reader }

func (w wholeBody) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errIncomplete
	}
	return n, err
}
