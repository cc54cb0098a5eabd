package web

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/journal"
)

// Writes are the calls by which handlers changed something, or tried to, newest first.
type Writes struct {
	Writes []Write `json:"writes"`
	// Next is the after parameter for older writes, or 0 if all the journal has been searched.
	Next uint64 `json:"next,omitempty"`
	// Dropped says that the journal no longer starts at the beginning.
	Dropped bool `json:"dropped,omitempty"`
}

// Write is one call of a handler.
type Write struct {
	Time      time.Time `json:"time"`
	Function  string    `json:"function"`
	RequestID string    `json:"request_id,omitempty"` // empty for a call during init
	Action    string    `json:"action"`
	Done      bool      `json:"done"` // the service accepted it
	Error     string    `json:"error,omitempty"`
}

func (s Server) writes(r *http.Request, _ none) (Writes, error) {
	resource, key := r.URL.Query().Get("resource"), r.URL.Query().Get("key")
	from, badAfter := number(r, "after", math.MaxUint64)
	wanted, badLimit := limit(r, 100, maxPage)
	if err := cmp.Or(badAfter, badLimit); err != nil {
		return Writes{}, err
	}
	if resource == "" {
		return Writes{}, awserr.Invalid("give a resource, by its ARN")
	}
	first, _ := s.Journal.Span()
	page, isLate := Writes{Writes: []Write{}, Dropped: first > 1}, s.searchDeadline()
	hasResource, hasKey := journal.WithText(resource), journal.WithText(key)
	for start, events := range s.Journal.MatchingBackward(from, func(e []byte) bool { return hasKey(e) && hasResource(e) }) {
		for _, e := range events {
			if e.Call == nil || !asksToWrite(e.Call, resource, key) {
				continue
			}
			if len(page.Writes) == wanted {
				page.Next = e.Seq
				return page, nil
			}
			page.Writes = append(page.Writes, Write{e.Time, e.Function, e.RequestID, e.Call.Action, wasAccepted(e.Call), e.Call.Error})
		}
		if start > first && isLate() {
			page.Next = start - 1
			break
		}
	}
	return page, nil
}

// asksToWrite reports whether a call asks to change a resource, or one key of it if key is not empty.
func asksToWrite(call *journal.Call, resource, key string) bool {
	return slices.ContainsFunc(call.Accesses, func(a journal.Access) bool {
		return a.Write && a.Resource == resource && (key == "" || slices.Contains(a.Keys, key))
	})
}

// wasAccepted reports whether a call took effect, even if its reply was lost.
func wasAccepted(call *journal.Call) bool {
	return call.Status >= http.StatusOK && call.Status < http.StatusMultipleChoices
}
