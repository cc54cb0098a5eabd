package s3

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
)

// The largest object, in bytes. On disk it is AWS's limit for a single PutObject.
const (
	MaxObjectSize         = 5 << 30
	MaxObjectSizeInMemory = 256 << 20
)

// A file is a sequence of blocks, each sealed with AES-GCM, so that a range can be
// read without the rest.
const (
	blockSize  = 64 << 10
	sealedSize = blockSize + 16
	blobSuffix = ".blob"
)

var blocks = sync.Pool{New: func() any { return new([sealedSize]byte) }}

// A blob is the content of an object or of one part. It is written once.
//
// Each file has a key of its own, which is stored with the object. So a store
// that is encrypted keeps the contents secret too, and any store notices damage.
type blob struct {
	Size int64  `json:"size"`
	File string `json:"file,omitempty"`
	Key  []byte `json:"key,omitempty"`

	data    []byte       // if there is no file
	readers atomic.Int32 // falls to -1 when the owner and the last reader have let go
}

func (b *blob) cipher() (cipher.AEAD, error) {
	block, err := aes.NewCipher(b.Key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCM(block)
}

// nonce is a block's number, which is unique under its file's key.
func nonce(block int64) []byte {
	return binary.BigEndian.AppendUint64(make([]byte, 4, 12), uint64(block))
}

// blobs is where contents are kept.
type blobs struct {
	dir string // empty for memory
	// keepFiles is set once a snapshot may refer to a file that no object does.
	keepFiles atomic.Bool
}

func (bs *blobs) maxSize() int64 {
	if bs.dir == "" {
		return MaxObjectSizeInMemory
	}
	return MaxObjectSize
}

// write stores all that r holds.
func (bs *blobs) write(r io.Reader) (*blob, error) {
	if bs.dir == "" {
		data, err := io.ReadAll(r)
		return &blob{Size: int64(len(data)), data: data}, err
	}
	b := &blob{File: rand.Text() + blobSuffix, Key: make([]byte, 32)}
	_, _ = rand.Read(b.Key) // it never fails
	if err := os.MkdirAll(bs.dir, 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(filepath.Join(bs.dir, b.File), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(b.fill(f, r), f.Close()); err != nil {
		_ = os.Remove(f.Name())
		return nil, err
	}
	return b, nil
}

// fill copies r to the blob's file. The file is synced before the store refers
// to it, so that a power cut cannot leave an object without its content.
func (b *blob) fill(f *os.File, r io.Reader) error {
	gcm, err := b.cipher()
	if err != nil {
		return err
	}
	buffer := blocks.Get().(*[sealedSize]byte)
	defer blocks.Put(buffer)
	for {
		n, err := io.ReadFull(r, buffer[:blockSize])
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		if n > 0 {
			if _, err := f.Write(gcm.Seal(buffer[:0], nonce(b.Size/blockSize), buffer[:n], nil)); err != nil {
				return err
			}
		}
		b.Size += int64(n)
		if n < blockSize {
			return f.Sync()
		}
	}
}

// copyTo writes length bytes of a blob to w, starting at offset.
func (bs *blobs) copyTo(w io.Writer, b *blob, offset, length int64) error {
	if b.File == "" {
		_, err := w.Write(b.data[offset : offset+length])
		return err
	}
	gcm, err := b.cipher()
	if err != nil {
		return err
	}
	f, err := os.Open(filepath.Join(bs.dir, b.File))
	if err != nil {
		return err
	}
	defer f.Close()
	buffer := blocks.Get().(*[sealedSize]byte)
	defer blocks.Put(buffer)
	for end := offset + length; offset < end; {
		block := offset / blockSize
		start := block * blockSize
		data := buffer[:min(blockSize, b.Size-start)+sealedSize-blockSize]
		if _, err = f.ReadAt(data, block*sealedSize); err == nil {
			data, err = gcm.Open(data[:0], nonce(block), data, nil)
		}
		if err != nil {
			return fmt.Errorf("the object's file %s is damaged (%s); write the object again", f.Name(), err.Error()) // an EOF must not pass for the end
		}
		n, err := w.Write(data[offset-start : min(int64(len(data)), end-start)])
		if err != nil {
			return err
		}
		offset += int64(n)
	}
	return nil
}

// retain keeps the files of blobs that are still in use until release is called.
func retain(list []*blob) {
	for _, b := range list {
		b.readers.Add(1)
	}
}

// release lets go of blobs, as their owner or as a reader.
func (bs *blobs) release(list ...*blob) {
	for _, b := range list {
		if b.readers.Add(-1) < 0 && b.File != "" && !bs.keepFiles.Load() {
			_ = os.Remove(filepath.Join(bs.dir, b.File)) // the next start tries again
		}
	}
}

// sweep removes the files that nothing refers to.
func (bs *blobs) sweep(inUse map[string]bool) error {
	files, err := os.ReadDir(bs.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, f := range files {
		if name := f.Name(); filepath.Ext(name) == blobSuffix && !inUse[name] {
			_ = os.Remove(filepath.Join(bs.dir, name)) // it only takes up space
		}
	}
	return err
}
