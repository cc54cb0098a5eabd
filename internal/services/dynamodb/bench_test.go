package dynamodb_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/sluice/sluice/internal/services/dynamodb"
	"github.com/sluice/sluice/internal/services/dynamodb/attr"
)

// BenchmarkSnapshot copies a table and changes one item.
func BenchmarkSnapshot(b *testing.B) {
	for _, size := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			f, items := newFixture(b, ""), make([]attr.Item, size)
			for i := range items {
				items[i] = thing{thingKey{fmt.Sprint(i), 1}, "g", 1}.item()
			}
			must(0, f.seed(items...))
			for b.Loop() {
				must(f.Snapshot())
				must(0, f.Seed([]dynamodb.SeedItem{{Table: thingsID, Item: items[rand.N(size)]}}))
			}
		})
	}
}
