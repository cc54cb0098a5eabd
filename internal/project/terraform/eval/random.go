package eval

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"math/big"
	"math/rand/v2"
	"strings"
)

const (
	lowercase = "abcdefghijklmnopqrstuvwxyz"
	digits    = "0123456789"

	maxRandomLength = 4096
)

// random returns a generator that gives a resource the same values on every load.
func (r *Resource) random() *rand.ChaCha8 { return rand.NewChaCha8(sha256.Sum256([]byte(r.Address))) }

func (r *Resource) randomText(alphabet string, length int) string {
	random := rand.New(r.random())
	drawn := make([]byte, length)
	for i := range drawn {
		drawn[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(drawn)
}

// randomLength returns an argument that gives a length, or else a failure.
func (r *Resource) randomLength(name string) (int, *Value) {
	length, failed := r.Attribute(name).wholeNumber()
	if failed != nil {
		return 0, failed.undecided()
	}
	if length < 1 || length > maxRandomLength {
		return 0, invalid(r.Get(name).Position(), "%s must be from 1 to %d", name, maxRandomLength)
	}
	return length, nil
}

// randomString draws from one class of characters that the resource allows.
func randomString(r *Resource, _ string) *Value {
	length, failed := r.randomLength("length")
	if failed != nil {
		return failed
	}
	allows := func(class string) bool {
		allowed, err := r.Get(class).Bool()
		return allowed || err != nil || r.Get(class).IsNull()
	}
	alphabet := digits
	if allows("lower") {
		alphabet = lowercase
	} else if allows("upper") {
		alphabet = strings.ToUpper(lowercase)
	}
	return text(r.Position(), r.randomText(alphabet, length))
}

func randomPet(r *Resource, _ string) *Value {
	const wordLength = 5
	words, failed := r.randomLength("length")
	if failed != nil {
		return failed
	}
	var parts []*Value
	if prefix := r.Get("prefix"); !prefix.IsNull() {
		parts = append(parts, prefix, r.Attribute("separator"))
	}
	letters := r.randomText(lowercase, words*wordLength)
	for i := range words {
		parts = append(parts, text(r.Position(), letters[i*wordLength:][:wordLength]), r.Attribute("separator"))
	}
	return r.join(parts[:len(parts)-1]...)
}

func randomID(r *Resource, name string) *Value {
	length, failed := r.randomLength("byte_length")
	if failed != nil {
		return failed
	}
	id := make([]byte, length)
	r.random().Read(id) //nolint:errcheck // It never fails.
	encoded := base64.RawURLEncoding.EncodeToString(id)
	switch name {
	case "hex":
		encoded = hex.EncodeToString(id)
	case "dec":
		encoded = new(big.Int).SetBytes(id).String()
	case "b64_std":
		encoded = base64.StdEncoding.EncodeToString(id)
	}
	if prefix := r.Get("prefix"); name != "id" && !prefix.IsNull() {
		return r.join(prefix, text(r.Position(), encoded))
	}
	return text(r.Position(), encoded)
}
