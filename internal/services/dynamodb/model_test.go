package dynamodb_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/services/dynamodb"
	"github.com/sluice/sluice/internal/services/dynamodb/attr"
)

// thing is an item of the table things. An empty g or a zero v is absent.
type thing struct {
	thingKey
	g string
	v int
}

type thingKey struct {
	p string
	s int
}

func (th thing) item() attr.Item {
	fields := []attr.Field{{Name: "p", Value: attr.String(th.p)}, {Name: "s", Value: attr.Int(th.s)}}
	if th.g != "" {
		fields = append(fields, attr.Field{Name: "g", Value: attr.String(th.g)})
	}
	if th.v != 0 {
		fields = append(fields, attr.Field{Name: "v", Value: attr.Int(th.v)})
	}
	return attr.NewItem(fields...)
}

// model runs random calls against a service, and against a map with no indexes.
type model struct {
	*fixture
	*rand.Rand
	things map[thingKey]thing

	snapshot    *dynamodb.Snapshot
	snapshotted map[thingKey]thing
}

func TestServiceAgreesWithAMap(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := &model{fixture: newFixture(t, t.TempDir()), Rand: rand.New(rand.NewPCG(seed, 0)), things: map[thingKey]thing{}}
			m.takeSnapshot()
			for step := range 400 {
				switch m.transact(); {
				case step%100 == 99:
					m.restart()
					m.takeSnapshot()
				case step%30 == 29:
					m.takeSnapshot()
				case step%10 == 0:
					m.checkScan()
					m.checkChanges()
				}
				m.checkQuery()
			}
		})
	}
}

func (m *model) takeSnapshot() { m.snapshot, m.snapshotted = must(m.Snapshot()), maps.Clone(m.things) }

func (m *model) text() string { return []string{"a", "a\x00", "ab"}[m.IntN(3)] }
func (m *model) number() int  { return []int{-100, -9, -1, 1, 2, 10, 11, 100}[m.IntN(8)] }

// transact sends one to four writes, some with a condition.
func (m *model) transact() {
	in, next, used := new(dynamodb.TransactWriteItemsInput), maps.Clone(m.things), map[thingKey]bool{}
	var want []string
	for range 1 + m.IntN(4) {
		key := thingKey{m.text(), m.number()}
		if used[key] {
			continue
		}
		used[key] = true
		part, code := m.write(key, next)
		in.TransactItems, want = append(in.TransactItems, part), append(want, code)
	}
	_, err := m.TransactWriteItems(new(dynamodb.Call), in)
	got := slices.Repeat([]string{"None"}, len(want))
	if canceled, ok := errors.AsType[*dynamodb.CanceledError](err); ok {
		for i, reason := range canceled.Reasons {
			got[i] = reason.Code
		}
	} else {
		m.things = must(next, err)
	}
	if !slices.Equal(got, want) {
		m.Fatalf("a transaction gave %v, want %v", got, want)
	}
}

// write makes a change to next, and returns the same change as part of a
// transaction, with its cancellation code.
func (m *model) write(key thingKey, next map[thingKey]thing) (part dynamodb.TransactWriteItem, code string) {
	th, exists := next[key]
	th.thingKey, code = key, "None"
	w := &dynamodb.Write{TableName: new("things"), Key: thing{thingKey: key}.item()}
	switch m.IntN(12) {
	case 0, 1:
		part.Delete = w
		delete(next, key)
	case 2, 3, 4:
		th.g, th.v = m.text(), m.number()
		part.Update, w.UpdateExpression, next[key] = w, new("SET g = :g, v = :v"), th
		w.ExpressionAttributeValues = attr.Item{{Name: ":g", Value: attr.String(th.g)}, {Name: ":v", Value: attr.Int(th.v)}}
	case 5:
		th.v = 0
		if part.Update, w.UpdateExpression = w, new("REMOVE v"); exists {
			next[key] = th
		}
	case 6: // which fails, since s is a number and the index byG needs a string
		part.Update, w.UpdateExpression, code = w, new("SET g = s"), "ValidationError"
	case 7:
		part.ConditionCheck = w
	default:
		next[key] = thing{key, m.text(), m.number() * m.IntN(2)}
		part.Put, w.Item, w.Key = w, next[key].item(), nil
	}
	if part.ConditionCheck != nil || m.IntN(4) == 0 {
		if w.ConditionExpression = new("attribute_exists(p)"); !exists {
			code = "ConditionalCheckFailed"
		}
	}
	return part, code
}

// pages reads every page, a few items at a time.
func (m *model) pages(in *dynamodb.PageInput, read func() (*dynamodb.PageOutput, error)) (items []attr.Item) {
	for more := true; more; more = in.ExclusiveStartKey != nil {
		in.Limit = new(1 + m.IntN(4))
		out := must(read())
		items, in.ExclusiveStartKey = append(items, out.Items...), out.LastEvaluatedKey
	}
	return items
}

// view is the table or one of its indexes, with a thing's keys there.
type view struct {
	index           *string
	partition, sort string
	keys            func(thing) (partition string, sort int)
}

func (m *model) view() view {
	return []view{
		{nil, "p", "s", func(th thing) (string, int) { return th.p, th.s }},
		{new("byV"), "p", "v", func(th thing) (string, int) { return th.p, th.v }},
		{new("byG"), "g", "v", func(th thing) (string, int) { return th.g, th.v }},
	}[m.IntN(3)]
}

// wantThings checks that got is the things in a view that match, in any order.
func (m *model) wantThings(what string, got []attr.Item, v view, matches func(string, int) bool) {
	var gotTexts, want []string
	for _, item := range got {
		gotTexts = append(gotTexts, item.String())
	}
	for _, th := range m.things {
		if partition, sort := v.keys(th); partition != "" && sort != 0 && matches(partition, sort) {
			want = append(want, th.item().String())
		}
	}
	slices.Sort(gotTexts)
	if slices.Sort(want); !slices.Equal(gotTexts, want) {
		m.Fatalf("%s by %s and %s gave\n%v, want\n%v", what, v.partition, v.sort, gotTexts, want)
	}
}

func (m *model) checkScan() {
	v, segments := m.view(), 1+m.IntN(4)
	var got []attr.Item
	for segment := range segments {
		in := &dynamodb.ScanInput{PageInput: dynamodb.PageInput{TableName: new("things"), IndexName: v.index}, Segment: &segment, TotalSegments: &segments}
		got = append(got, m.pages(&in.PageInput, func() (*dynamodb.PageOutput, error) { return m.Scan(new(dynamodb.Call), in) })...)
	}
	m.wantThings("a scan", got, v, func(string, int) bool { return true })
}

func (m *model) checkQuery() {
	v, wanted, a, b, forward := m.view(), m.text(), m.number(), m.number(), m.IntN(2) == 0
	a, b = min(a, b), max(a, b)
	tests := map[string]func(int) bool{
		"= :a": func(n int) bool { return n == a }, "BETWEEN :a AND :b": func(n int) bool { return a <= n && n <= b },
		"< :a": func(n int) bool { return n < a }, "<= :a": func(n int) bool { return n <= a },
		"> :a": func(n int) bool { return n > a }, ">= :a": func(n int) bool { return n >= a },
	}
	test := slices.Sorted(maps.Keys(tests))[m.IntN(len(tests))]
	in := &dynamodb.QueryInput{KeyConditionExpression: new(v.partition + " = :p AND " + v.sort + " " + test), ScanIndexForward: &forward}
	in.TableName, in.IndexName = new("things"), v.index
	in.ExpressionAttributeValues = slices.DeleteFunc(
		attr.Item{{Name: ":a", Value: attr.Int(a)}, {Name: ":b", Value: attr.Int(b)}, {Name: ":p", Value: attr.String(wanted)}},
		func(f attr.Field) bool { return !strings.Contains(*in.KeyConditionExpression, f.Name) })

	got := m.pages(&in.PageInput, func() (*dynamodb.PageOutput, error) { return m.Query(new(dynamodb.Call), in) })
	m.wantThings(fmt.Sprint(test, in.ExpressionAttributeValues), got, v, func(partition string, sort int) bool {
		return partition == wanted && tests[test](sort)
	})
	if !forward {
		slices.Reverse(got)
	}
	if !slices.IsSortedFunc(got, func(x, y attr.Item) int { return attr.Compare(x.Get(v.sort), y.Get(v.sort)) }) {
		m.Fatalf("a query gave %v, out of the order of %s", got, v.sort)
	}
}

func (m *model) checkChanges() {
	got, want := map[string]string{}, map[string]string{}
	for c := range dynamodb.Changes(m.snapshot, must(m.Snapshot())) {
		got[c.Key.String()] += fmt.Sprint(c.Before, c.After)
	}
	itemOf := func(th thing) attr.Item {
		if th == (thing{}) {
			return nil
		}
		return th.item()
	}
	for _, th := range slices.AppendSeq(slices.Collect(maps.Values(m.things)), maps.Values(m.snapshotted)) {
		if before, after := m.snapshotted[th.thingKey], m.things[th.thingKey]; before != after {
			want[thing{thingKey: cmp.Or(before, after).thingKey}.item().String()] = fmt.Sprint(itemOf(before), itemOf(after))
		}
	}
	if !maps.Equal(got, want) {
		m.Fatalf("the changes are\n%v, want\n%v", got, want)
	}
}
