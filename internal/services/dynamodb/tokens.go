package dynamodb

import (
	"crypto/sha256"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
)

const tokenLifetime = 10 * time.Minute

// token is the ClientRequestToken of a transaction that succeeded. It is
// immutable, and its JSON is a stored format.
type token struct {
	ID      ID     // whose Name is the token
	Digest  digest // of the request
	Expires time.Time

	serial uint64
}

type digest [sha256.Size]byte

func digestOf(request any) digest {
	text, _ := json.Marshal(request, json.Deterministic(true)) // a checked request is plain data
	return sha256.Sum256(text)
}

type tokens struct {
	byID  map[ID]*token
	byAge []*token // oldest first
}

func (ts *tokens) add(t *token) {
	if ts.byID == nil {
		ts.byID = map[ID]*token{}
	}
	ts.byID[t.ID], ts.byAge = t, append(ts.byAge, t)
}

func (s *Service) rememberToken(id ID, request digest) {
	t := &token{ID: id, Digest: request, Expires: s.now.Add(tokenLifetime), serial: s.nextSerial()}
	s.tokens.add(t)
	s.save(tokenKind, t.serial, t)
}

func (s *Service) forgetTokens() {
	for ts := &s.tokens; len(ts.byAge) > 0 && !s.now.Before(ts.byAge[0].Expires); ts.byAge = ts.byAge[1:] {
		delete(ts.byID, ts.byAge[0].ID)
		s.save(tokenKind, ts.byAge[0].serial, nil)
	}
}

func (s *Service) loadTokens() error {
	err := loadEach(s, tokenKind, func(serial uint64, t *token) error {
		t.serial = serial
		s.tokens.add(t)
		return nil
	})
	slices.SortFunc(s.tokens.byAge, func(a, b *token) int { return a.Expires.Compare(b.Expires) })
	return err
}
