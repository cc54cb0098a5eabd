package store

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/klauspost/compress/s2"
)

// MinKeyLength is the length in bytes of the shortest secret that is accepted.
const MinKeyLength = 32

// Every stored value starts with one of these, so that those written before a
// key was first given still open.
const (
	unencrypted  = 0
	encryptedGCM = 1
)

// SQLite checks its own structure and not what it holds, so a value in the clear
// carries a checksum.
const checksumHeader = 1 + crc32.Size

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

var (
	errDecrypt  = fmt.Errorf("a value does not decrypt, so %w", errDamaged) // unless it is the key's proof
	errNoKey    = errors.New("it is encrypted; give its key with --key-file")
	errWrongKey = errors.New("it is encrypted under another key; give that one with --key-file")
)

// sealer encrypts values with AES-256-GCM, or not at all if it has no key.
type sealer struct{ gcm cipher.AEAD }

func newSealer(secret []byte) (sealer, error) {
	if secret == nil {
		return sealer{}, nil
	}
	if len(secret) < MinKeyLength {
		return sealer{}, fmt.Errorf("the key has %d bytes and needs %d; make one with: openssl rand -hex 32", len(secret), MinKeyLength)
	}
	key, err := hkdf.Key(sha256.New, secret, nil, "sluice store", 32)
	if err != nil {
		return sealer{}, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return sealer{}, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	return sealer{gcm}, err
}

// seal appends the stored form of value to buffer.
func (s sealer) seal(buffer, value []byte) []byte {
	if s.gcm == nil {
		buffer = binary.LittleEndian.AppendUint32(append(buffer, unencrypted), crc32.Checksum(value, castagnoli))
		return append(buffer, value...)
	}
	return s.gcm.Seal(append(buffer, encryptedGCM), nil, value, nil)
}

func (s sealer) open(stored []byte) ([]byte, error) {
	switch {
	case len(stored) == 0 || stored[0] > encryptedGCM:
		return nil, errDamaged
	case stored[0] == unencrypted:
		if len(stored) < checksumHeader || binary.LittleEndian.Uint32(stored[1:]) != crc32.Checksum(stored[checksumHeader:], castagnoli) {
			return nil, errDamaged
		}
		return stored[checksumHeader:], nil
	case s.gcm == nil:
		return nil, errNoKey
	}
	value, err := s.gcm.Open(nil, nil, stored[1:], nil)
	if err != nil {
		return nil, errDecrypt
	}
	return value, nil
}

// checkKey refuses a missing or wrong key before anything is read or written,
// by a value that was sealed when a key was first given.
func (db *DB) checkKey() error {
	proven := false
	err := db.eachValue("SELECT value FROM key_proof", func([]byte) error { proven = true; return nil })
	if errors.Is(err, errDecrypt) {
		return errWrongKey
	}
	if err != nil || proven || db.sealer.gcm == nil {
		return err
	}
	return db.exec("INSERT INTO key_proof (value) VALUES (?)", db.sealer.seal(nil, []byte("sluice")))
}

// pack returns the stored form of a log row or a run of events, which is valid
// until the next call. Both repeat themselves, and a byte costs SQLite several
// times what it costs to compress. The caller holds db.connMu.
func (db *DB) pack(value []byte) []byte {
	db.compressed = s2.Encode(db.compressed[:cap(db.compressed)], value)
	db.sealed = db.sealer.seal(db.sealed[:0], db.compressed)
	return db.sealed
}

// unpack undoes pack, into new memory.
func (db *DB) unpack(stored []byte) ([]byte, error) {
	compressed, err := db.sealer.open(stored)
	if err != nil {
		return nil, err
	}
	value, err := s2.Decode(nil, compressed)
	if err != nil {
		return nil, errDamaged
	}
	return value, nil
}

// eachLogRow gives use the records of n rows of the log, or of all if n is -1, after
// skipping the oldest ones. The records are use's to keep.
func (db *DB) eachLogRow(skip, n int, use func(records []byte)) error {
	const query = "SELECT key, value FROM log WHERE key >= (SELECT min(key) FROM log) + ? ORDER BY key LIMIT ?"
	return eachKeyed(db, query, func(_ int64, stored []byte) error {
		records, err := db.unpack(stored)
		if err != nil || !wellFormed(records) {
			return cmp.Or(err, errDamaged)
		}
		use(records)
		return nil
	}, skip, n)
}
