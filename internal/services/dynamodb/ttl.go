package dynamodb

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/sluice/sluice/internal/services/dynamodb/attr"
)

// Both are in seconds.
const (
	// AWS removes an expired item within a few days, and until then it can be read
	// and written like any other. A handler that relies on prompt removal fails
	// there, so it must fail here.
	removalDelay = 48 * 60 * 60
	// AWS ignores a time that is more than five years past.
	oldestExpiry = 5 * 365 * 24 * 60 * 60
)

// expiry returns the position in t.expiries of r, which may be nil: the time of its
// removal, then its primary position. It returns "" if TTL does not remove r.
func (t *table) expiry(r *record) string {
	if r == nil || t.Definition.TimeToLiveAttribute == "" {
		return ""
	}
	v := r.item.Get(t.Definition.TimeToLiveAttribute)
	seconds, _ := strconv.ParseFloat(v.Text(), 64)
	if v.Type() != attr.N || seconds < float64(r.written-oldestExpiry) || seconds > math.MaxInt64/2 {
		return ""
	}
	return string(binary.BigEndian.AppendUint64(nil, uint64(max(int64(seconds), r.written)+removalDelay))) + r.key
}

func (t *table) replaceExpiry(before, after *record) {
	if position := t.expiry(before); position != "" {
		t.expiries.Delete(newEntry(position, nil))
	}
	if position := t.expiry(after); position != "" {
		t.expiries.ReplaceOrInsert(newEntry(position, after))
	}
}

// nextExpiry returns when TTL next removes an item, in Unix seconds.
func (t *table) nextExpiry() int64 {
	if first, ok := t.expiries.Min(); ok {
		return int64(binary.BigEndian.Uint64([]byte(first.position[:8])))
	}
	return math.MaxInt64
}

func (s *Service) removeExpired() {
	now := s.now.Unix()
	if now < s.nextExpiry {
		return
	}
	next := int64(math.MaxInt64)
	for _, t := range s.tables {
		for t.nextExpiry() <= now {
			first, _ := t.expiries.Min()
			s.setItem(t, first.record, nil)
		}
		next = min(next, t.nextExpiry())
	}
	s.nextExpiry = next
}

// TimeToLiveSpecification turns TTL on or off.
type TimeToLiveSpecification struct {
	AttributeName string
	Enabled       *bool
}

// UpdateTimeToLive turns TTL on or off, at once.
func (s *Service) UpdateTimeToLive(call *Call, table *string, to *TimeToLiveSpecification) error {
	var v violations
	v.table("tableName", table)
	if v.required("timeToLiveSpecification", to != nil) {
		v.required("timeToLiveSpecification.enabled", to.Enabled != nil)
		v.length("timeToLiveSpecification.attributeName", to.AttributeName, len(to.AttributeName), 1, maxNameLength)
	}
	if err := v.err(); err != nil {
		return err
	}
	_, err := s.redefine(call, *table, func(d *Definition) error {
		switch current := d.TimeToLiveAttribute; {
		case current != "" && current != to.AttributeName:
			return refusal("TimeToLive is active on a different AttributeName: current AttributeName is %s", current)
		case current != "" && *to.Enabled:
			return refusal("TimeToLive is already enabled")
		case *to.Enabled:
			d.TimeToLiveAttribute = to.AttributeName
		case current == "":
			return refusal("TimeToLive is already disabled")
		default:
			d.TimeToLiveAttribute = ""
		}
		return nil
	})
	return err
}
