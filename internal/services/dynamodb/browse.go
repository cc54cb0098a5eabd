package dynamodb

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/sluice/sluice/internal/base/search"
	"github.com/sluice/sluice/internal/services/dynamodb/attr"
	"github.com/sluice/sluice/internal/services/ordered"
)

// BrowseOptions choose a page of a table's items.
type BrowseOptions struct {
	// Search keeps the items whose plain JSON matches it, by the rule of package search.
	Search string
	// After is the Next of the page before, or "" for the first page.
	After string
	// Limit is the most items to return. 0 means 100.
	Limit int
	// Stop, if not nil, can end a search early, with a short page that has a Next.
	Stop func() bool
}

// Page is some of a table's items, in the order of a Scan.
type Page struct {
	Table Description
	Items []attr.Item
	Keys  []attr.Item // the primary key of each
	Next  string      // "" on the last page
}

// Browse lists a table's items for a person. A long search holds up no other call.
func (s *Service) Browse(id ID, options BrowseOptions) (Page, error) {
	after, err := base64.RawURLEncoding.DecodeString(options.After)
	if err != nil || options.Limit < 0 {
		return Page{}, refusal("there is no page of %d items after %q; start again from the first page", options.Limit, options.After)
	}
	t, err := answer(s, func() (*table, error) {
		if t := s.tables[s.resolve(id)]; t != nil {
			return t.clone(), nil
		}
		return nil, notFound(id.Name)
	})
	if err != nil {
		return Page{}, err
	}
	query := search.New(options.Search)
	found, last, more := ordered.Search(within(t.primary.entries, span{}.after(string(after), false), false), cmp.Or(options.Limit, 100),
		func(e entry) bool { return options.Search == "" || query.In(e.item.String()) }, options.Stop)
	page := Page{Table: t.describe()}
	for _, e := range found {
		page.Items, page.Keys = append(page.Items, e.item), append(page.Keys, t.keyOf(e.item))
	}
	if more {
		page.Next = base64.RawURLEncoding.EncodeToString([]byte(last.position))
	}
	return page, nil
}

// Lookup returns the item whose primary key has this plain JSON, or nil if there is none.
func (s *Service) Lookup(id ID, plainKey string) (attr.Item, error) {
	return answer(s, func() (attr.Item, error) {
		t := s.tables[s.resolve(id)]
		if t == nil {
			return nil, notFound(id.Name)
		}
		key, err := t.parseKey(plainKey)
		if err != nil {
			return nil, err
		}
		position, err := t.locate(key)
		return t.get(position).attributes(), err
	})
}

// parseKey reads a key's plain JSON, where only the table's schema tells a binary value from a string.
func (t *table) parseKey(plainKey string) (attr.Item, error) {
	plain, err := attr.ParsePlainJSON([]byte(plainKey))
	if err != nil || len(plain) != len(t.primary.key) {
		return nil, refusal("the key %.200s is not a JSON object with the attributes %s", plainKey, strings.Join(t.primary.keyNames, " and "))
	}
	typed := map[string]map[string]string{}
	for _, a := range t.primary.key {
		typed[a.name] = map[string]string{a.typ.String(): plain.Get(a.name).Text()}
	}
	text, _ := json.Marshal(typed) // strings always encode
	return attr.ParseJSON(text)
}
