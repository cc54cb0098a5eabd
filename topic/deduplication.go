package topic

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/catalog"
)

const deduplicationInterval = 5 * time.Minute

// deduplications is what FIFO topics remember of recent messages.
type deduplications struct {
	stored catalog.Table[deduplication]

	mu    sync.Mutex
	byKey map[string]deduplication
	order []string // keys, oldest first
}

type deduplication struct {
	Published
	Until time.Time `json:"until"`
}

// deduplicationKey joins its parts with spaces, which none of them may hold.
func (t *Topic) deduplicationKey(m *Message, settings *settings) string {
	if settings.Attributes["FifoThroughputScope"] == "MessageGroup" {
		return t.arn + " " + m.DeduplicationID + " " + m.GroupID
	}
	return t.arn + " " + m.DeduplicationID
}

func (d *deduplications) restore(store catalog.Store) error {
	d.stored = catalog.Table[deduplication]{Store: store, Kind: "topic-deduplication"}
	d.byKey = map[string]deduplication{}
	stored, err := d.stored.Load()
	maps.Copy(d.byKey, stored)
	d.order = slices.SortedFunc(maps.Keys(stored), func(a, b string) int { return stored[a].Until.Compare(stored[b].Until) })
	return err
}

func (d *deduplications) find(key string, now time.Time) (Published, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for len(d.order) > 0 && !now.Before(d.byKey[d.order[0]].Until) {
		d.remove(d.order[0])
		d.order = d.order[1:]
	}
	return d.byKey[key].Published, now.Before(d.byKey[key].Until)
}

func (d *deduplications) remember(fresh map[string]Published, now time.Time) error {
	if len(fresh) == 0 {
		return nil
	}
	d.mu.Lock()
	for key, published := range fresh {
		d.byKey[key] = deduplication{published, now.Add(deduplicationInterval)}
		d.order = append(d.order, key)
		d.stored.Put(key, d.byKey[key])
	}
	d.mu.Unlock()
	return d.stored.Sync()
}

// forget drops what is remembered for a topic.
func (d *deduplications) forget(topicARN string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.order = slices.DeleteFunc(d.order, func(key string) bool {
		ours := strings.HasPrefix(key, topicARN+" ")
		if ours {
			d.remove(key)
		}
		return ours
	})
}

func (d *deduplications) remove(key string) {
	delete(d.byKey, key)
	d.stored.Delete(key)
}
