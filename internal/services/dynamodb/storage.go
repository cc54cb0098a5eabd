package dynamodb

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice/sluice/internal/services/dynamodb/attr"
	"github.com/sluice/sluice/store/storage"
)

// The store has a document for each table, item and client token. It does not
// encrypt a document's key, so the key is only a serial number. Indexes are not
// stored, but built again on loading.
const (
	tableKind = "dynamodb-table"
	itemKind  = "dynamodb-item"
	tokenKind = "dynamodb-token"
)

// storedItem's JSON is a stored format.
type storedItem struct {
	Table   uint64    `json:"table"`
	Written int64     `json:"written"`
	Item    attr.Item `json:"item"`
}

// documentKey has a fixed width, so that new documents go at the end of the store's index.
func documentKey(serial uint64) string { return fmt.Sprintf("%012x", serial) }

// save adds a document to the current call's changes, or its removal if value is nil.
func (s *Service) save(kind string, serial uint64, value any) {
	if s.options.Store == nil {
		return
	}
	document := storage.Document{Kind: kind, Key: documentKey(serial)}
	if value != nil {
		var err error
		if document.Value, err = json.Marshal(value, jsontext.AllowInvalidUTF8(true)); err != nil {
			panic(fmt.Sprintf("dynamodb: %T is not plain data: %v", value, err))
		}
	}
	s.changes = append(s.changes, document)
}

// saveItem stores the change of an item from before to after. One of them may be nil.
func (s *Service) saveItem(t *table, before, after *record) {
	if s.options.Store == nil {
		return
	}
	if after == nil {
		s.save(itemKind, before.serial, nil)
	} else {
		s.save(itemKind, after.serial, &storedItem{t.Serial, after.written, after.item})
	}
}

// setItem replaces or removes an item. Either record may be nil.
func (s *Service) setItem(t *table, before, after *record) {
	if before == nil && after == nil {
		return
	}
	if after != nil {
		after.written = s.now.Unix()
		if before != nil {
			after.serial = before.serial
		} else {
			after.serial = s.nextSerial()
		}
	}
	t.replace(before, after)
	s.saveItem(t, before, after)
	s.nextExpiry = min(s.nextExpiry, t.nextExpiry())
}

// setTable adds a table, or replaces one that had the same items.
func (s *Service) setTable(t *table) {
	s.tables[t.id()] = t
	s.save(tableKind, t.Serial, t.settings)
	s.nextExpiry = min(s.nextExpiry, t.nextExpiry())
}

// removeStoredTable removes a table and its items from the store.
func (s *Service) removeStoredTable(t *table) {
	s.save(tableKind, t.Serial, nil)
	if s.options.Store != nil {
		for r := range t.records() {
			s.saveItem(t, r, nil)
		}
	}
}

func (s *Service) load() error {
	if s.options.Store == nil {
		return nil
	}
	tables := map[uint64]*table{}
	err := loadEach(s, tableKind, func(serial uint64, stored *settings) error {
		t := newTable(stored)
		tables[serial], s.tables[t.id()] = t, t
		return nil
	})
	return cmp.Or(err, s.loadTokens(), loadEach(s, itemKind, func(serial uint64, stored *storedItem) error {
		t := tables[stored.Table]
		if t == nil {
			return errNoTable
		}
		item := stored.Item
		t.replace(nil, &record{item: item, key: t.primary.position(item, ""), size: item.Size(), serial: serial, written: stored.Written})
		return nil
	}))
}

// loadEach gives use each stored document of a kind.
func loadEach[T any](s *Service, kind string, use func(serial uint64, stored *T) error) error {
	documents, err := s.options.Store.Documents(kind)
	if err != nil {
		return err
	}
	for key, document := range documents {
		stored := new(T)
		serial, err := strconv.ParseUint(key, 16, 64)
		if err = cmp.Or(err, json.Unmarshal(document, stored)); err == nil {
			err = use(serial, stored)
		}
		if err != nil {
			return fmt.Errorf("read stored %s %q: %w", kind, key, err)
		}
		s.serial = max(s.serial, serial)
	}
	return nil
}
