package dynamodb_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/services/dynamodb"
	"github.com/sluice/sluice/internal/services/dynamodb/attr"
	"github.com/sluice/sluice/store"
	"github.com/sluice/sluice/store/storage"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// request reads a request or a definition from formatted JSON.
func request[T any](format string, args ...any) *T {
	in := new(T)
	return must(in, json.Unmarshal(fmt.Appendf(nil, format, args...), in))
}

func item(format string, args ...any) attr.Item {
	return must(attr.ParsePlainJSON(fmt.Appendf(nil, format, args...)))
}

// things has the key p and s, the local index byV on v, and the global index byG on g and v.
func things() dynamodb.Definition {
	return *request[dynamodb.Definition](`{"TableName": "things", "BillingMode": "PAY_PER_REQUEST",
		"AttributeDefinitions": [{"AttributeName": "p", "AttributeType": "S"}, {"AttributeName": "s", "AttributeType": "N"},
			{"AttributeName": "g", "AttributeType": "S"}, {"AttributeName": "v", "AttributeType": "N"}],
		"KeySchema": %s,
		"LocalSecondaryIndexes": [{"IndexName": "byV", "KeySchema": %s, "Projection": {"ProjectionType": "ALL"}}],
		"GlobalSecondaryIndexes": [{"IndexName": "byG", "KeySchema": %s, "Projection": {"ProjectionType": "KEYS_ONLY"}}]}`,
		keySchema("p", "s"), keySchema("p", "v"), keySchema("g", "v"))
}

func keySchema(partition, sort string) string {
	return fmt.Sprintf(`[{"AttributeName": %q, "KeyType": "HASH"}, {"AttributeName": %q, "KeyType": "RANGE"}]`, partition, sort)
}

var thingsID = dynamodb.ID{Name: "things"}

// fixture is a service that has the table things.
type fixture struct {
	testing.TB
	*dynamodb.Service
	clock *clock.Clock
	dir   string // "" if it has no store
	db    *store.DB
}

func newFixture(t testing.TB, dir string) *fixture {
	f := &fixture{TB: t, clock: clock.NewManual(time.Unix(1_800_000_000, 0)), dir: dir}
	f.restart()
	must(f.Put("", "", things()))
	return f
}

func (f *fixture) restart() {
	options := dynamodb.Options{Clock: f.clock, Region: "us-east-1", Account: "123456789012"}
	if f.db != nil {
		must(0, f.db.Close())
	}
	if f.dir != "" {
		db := must(store.Open(f.dir, store.Options{}))
		f.Cleanup(func() { must(0, db.Close()) })
		f.db, options.Store = db, db
	}
	f.Service = must(dynamodb.New(options))
}

func (f *fixture) seed(items ...attr.Item) error {
	seeds := make([]dynamodb.SeedItem, len(items))
	for i, item := range items {
		seeds[i] = dynamodb.SeedItem{Table: thingsID, Item: item}
	}
	return f.Seed(seeds)
}

func (f *fixture) wantItems(want string) {
	f.Helper()
	if got := fmt.Sprint(must(f.Browse(thingsID, dynamodb.BrowseOptions{})).Items); got != want {
		f.Errorf("the table has %s, want %s", got, want)
	}
}

// count adds one to v in two items, in a transaction with a client token.
func (f *fixture) count(token string) error {
	const update = `{"Update": {"TableName": "things", "Key": {"p": {"S": "a"}, "s": {"N": "%d"}},
		"UpdateExpression": "ADD v :1", "ExpressionAttributeValues": {":1": {"N": "1"}}}}`
	_, err := f.TransactWriteItems(new(dynamodb.Call), request[dynamodb.TransactWriteItemsInput](
		`{"TransactItems": [`+update+`,`+update+`], "ClientRequestToken": %q}`, 1, 2, token))
	return err
}

func counted(n int) string {
	return fmt.Sprintf(`[{"p":"a","s":1,"v":%d} {"p":"a","s":2,"v":%[1]d}]`, n)
}

func TestPutKeepsItemsAndRebuildsIndexes(t *testing.T) {
	f := newFixture(t, t.TempDir())
	must(0, f.seed(item(`{"p":"a","s":1,"g":"x","v":1,"h":"y"}`), item(`{"p":"a","s":2,"v":1,"h":"y"}`), item(`{"p":"a","s":3,"v":1,"h":3}`)))
	f.restart()
	if d := must(f.Put("", "", things())); d.Items != 3 || d.IndexSizes["byG"].Items != 1 {
		t.Errorf("the same definition gave %+v", d)
	}
	changed := things()
	changed.AttributeDefinitions[2].AttributeName, changed.GlobalSecondaryIndexes[0].KeySchema[0].AttributeName = "h", "h"
	if d := must(f.Put("", "", changed)); d.Items != 3 || d.IndexSizes["byG"].Items != 2 {
		t.Errorf("an index on h, which is a string in two items, gave %+v", d)
	}
}

func TestPutChangesTheKeyOnlyOfAnEmptyTable(t *testing.T) {
	f := newFixture(t, "")
	changed := things()
	changed.AttributeDefinitions[1].AttributeType = "S"
	must(f.Put("", "", changed))
	must(0, f.seed(item(`{"p":"a","s":"1"}`)))

	_, err := f.Put("", "", things())
	if err == nil || !strings.Contains(err.Error(), `"p" (S) and "s" (S), so its key cannot become "p" (S) and "s" (N); rename`) {
		t.Errorf("got %v", err)
	}
	f.wantItems(`[{"p":"a","s":"1"}]`)
}

func TestSeedIsAllOrNothing(t *testing.T) {
	f := newFixture(t, "")
	for bad, want := range map[string]string{
		`{"p":"a"}`: "Missing the key s", `{"p":"a","s":2,"g":1}`: "Index Key g", `{"p":"a","s":1.0}`: `same key, {"p":"a","s":1}`,
	} {
		err := f.seed(item(`{"p":"a","s":1}`), item("%s", bad))
		if refused, ok := errors.AsType[*dynamodb.SeedError](err); !ok || refused.Index != 1 || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q of item 1", bad, err, want)
		}
		f.wantItems("[]")
	}
}

func TestASearchThatIsStoppedGoesOnWhereItLeftOff(t *testing.T) {
	f := newFixture(t, "")
	for i := range 100 {
		must(0, f.seed(item(`{"p":"a","s":%d,"tens":%d}`, i, i%10)))
	}
	found, pages := 0, 0
	for options := (dynamodb.BrowseOptions{Search: `"tens": 4`, Stop: func() bool { return true }}); pages == 0 || options.After != ""; pages++ {
		page := must(f.Browse(thingsID, options))
		found, options.After = found+len(page.Items), page.Next
	}
	if found != 10 || pages < 2 {
		t.Errorf("found %d items in %d pages, want 10 in several", found, pages)
	}
}

func TestBrowseSearchesPageByPage(t *testing.T) {
	f := newFixture(t, "")
	for i := range 8 {
		must(0, f.seed(item(`{"p":"a","s":%d,"note":%q}`, i, []string{"Paid", "open"}[i%2])))
	}
	var pages []string
	for options := (dynamodb.BrowseOptions{Search: "pAID", Limit: 2}); len(pages) == 0 || options.After != ""; {
		page := must(f.Browse(thingsID, options))
		pages, options.After = append(pages, fmt.Sprint(page.Items[0].Get("s"), page.Items[1].Get("s"))), page.Next
	}
	if !slices.Equal(pages, []string{"0 2", "4 6"}) {
		t.Errorf("got the pages %q", pages)
	}
	if _, err := f.Browse(thingsID, dynamodb.BrowseOptions{After: "?"}); awserr.CodeOf(err) != awserr.Validation {
		t.Errorf("a made-up page gave %v", err)
	}
}

func TestTokensAndExpiriesSurviveARestart(t *testing.T) {
	f := newFixture(t, t.TempDir())
	d := things()
	d.TimeToLiveAttribute = "ttl"
	must(f.Put("", "", d))
	must(0, f.seed(item(`{"p":"b","s":1,"ttl":1799000000}`)))
	must(0, f.count("once"))
	f.clock.Advance(time.Minute)
	f.restart()
	must(0, f.count("once"))

	f.clock.Advance(48*time.Hour - time.Minute)
	f.wantItems(counted(1))
	must(f.DeleteTable(new(dynamodb.Call), new("things")))
	for _, kind := range []string{"dynamodb-table", "dynamodb-item", "dynamodb-token"} {
		if left := must(f.db.Documents(kind)); len(left) > 0 {
			t.Errorf("the store still has %s", left)
		}
	}
}

func TestSnapshotsOfTwoServicesAreCompared(t *testing.T) {
	var ends [2]*dynamodb.Snapshot
	var services sync.WaitGroup
	for i := range ends {
		services.Go(func() {
			f := newFixture(t, "")
			must(0, f.seed(item(`{"p":"a","s":1}`), item(`{"p":"a","s":2,"v":%d}`, i)))
			ends[i] = must(f.Snapshot())
		})
	}
	services.Wait()
	const want = `[{{us-east-1 123456789012 things} {"p":"a","s":2} {"p":"a","s":2,"v":0} {"p":"a","s":2,"v":1}}]`
	if got := fmt.Sprint(slices.Collect(dynamodb.Changes(ends[0], ends[1]))); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCallNamesWhatItTouched(t *testing.T) {
	f, call := newFixture(t, ""), new(dynamodb.Call)
	_, err := f.TransactWriteItems(call, request[dynamodb.TransactWriteItemsInput](`{"TransactItems": [
		{"Put": {"TableName": "things", "Item": {"s": {"N": "1.0"}, "p": {"S": "a"}, "v": {"N": "1"}}}},
		{"ConditionCheck": {"TableName": "things", "Key": {"p": {"S": "b"}, "s": {"N": "2"}}, "ConditionExpression": "attribute_exists(p)"}}]}`))
	must(f.Query(call, request[dynamodb.QueryInput](`{"TableName": "things", "IndexName": "byG",
		"KeyConditionExpression": "g = :g", "ExpressionAttributeValues": {":g": {"S": "x"}}}`)))
	var got []string
	for _, a := range call.Accesses {
		got = append(got, fmt.Sprintf("%s %s %v %v", a.Action, strings.TrimPrefix(a.Resource(), "arn:aws:dynamodb:us-east-1:123456789012:"), a.Key, a.Write))
	}
	want := []string{
		`PutItem table/things {"p":"a","s":1} true`, `ConditionCheckItem table/things {"p":"b","s":2} false`, ` table/things/index/byG {"g":"x"} false`,
	}
	if awserr.CodeOf(err) != dynamodb.TransactionCanceled || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func TestConcurrentTransactionsLoseNothing(t *testing.T) {
	f := newFixture(t, t.TempDir())
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for i := range 25 {
				must(0, f.count(fmt.Sprint(i))) // every caller sends the same tokens
				if items := must(f.Browse(thingsID, dynamodb.BrowseOptions{})).Items; !attr.Equal(items[0].Get("v"), items[1].Get("v")) {
					t.Errorf("saw half a transaction: %v", items)
				}
			}
		})
	}
	callers.Wait()
	f.restart()
	f.wantItems(counted(25))
}

// slowStore commits when it is told to, and counts the documents in each unit that it is given.
type slowStore struct {
	storage.Store
	units   []int
	outcome chan error
}

func (*slowStore) Documents(string) (map[string][]byte, error) { return nil, nil }
func (s *slowStore) PutDocuments(unit []storage.Document)      { s.units = append(s.units, len(unit)) }
func (s *slowStore) Sync() error                               { return <-s.outcome }

func TestNoAnswerComesBeforeItsCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := &slowStore{outcome: make(chan error, 1)}
		f := &fixture{TB: t, Service: must(dynamodb.New(dynamodb.Options{Clock: clock.NewVirtual(), Store: db, Region: "r", Account: "a"}))}
		db.outcome <- nil
		must(f.Put("", "", things()))

		answers := make(chan error, 2)
		go func() { answers <- f.count("token") }()
		synctest.Wait()
		go func() {
			_, err := f.Browse(thingsID, dynamodb.BrowseOptions{})
			answers <- err
		}()
		if synctest.Wait(); len(answers) > 0 {
			t.Fatal("the write, or a read that saw it, was answered before the commit")
		}
		if !slices.Equal(db.units, []int{1, 3}) {
			t.Errorf("the store got units of %v, want the table, and then two items with their token", db.units)
		}
		for full := errors.New("the disk is full"); len(db.units) > 0; db.units = db.units[1:] {
			if db.outcome <- full; !errors.Is(<-answers, full) {
				t.Error("a call succeeded though its commit failed")
			}
		}
	})
}

func TestEncryptedStoreShowsNoKey(t *testing.T) {
	dir := t.TempDir()
	db := must(store.Open(dir, store.Options{Key: bytes.Repeat([]byte("k"), 32)}))
	f := &fixture{TB: t, Service: must(dynamodb.New(dynamodb.Options{Clock: clock.New(0), Store: db, Region: "r", Account: "a"}))}
	must(f.Put("", "", things()))
	must(0, f.seed(item(`{"p":"confidential","s":1}`)))
	must(0, f.count("confidential"))
	must(0, db.Close())
	if data := must(os.ReadFile(filepath.Join(dir, "sluice.db"))); !bytes.Contains(data, []byte("dynamodb-item")) || bytes.Contains(data, []byte("confidential")) {
		t.Error("the database lacks the items, or shows a key")
	}
}

func TestBatchesAndTransactionsAreLimitedInBytes(t *testing.T) {
	f := newFixture(t, "")
	padding := attr.Item{{Name: "x", Value: attr.String(strings.Repeat("x", 400_000))}}
	var keys []attr.Item
	var puts []dynamodb.TransactWriteItem
	for i := range 42 {
		keys = append(keys, item(`{"p":"a","s":%d}`, i))
		puts = append(puts, dynamodb.TransactWriteItem{Put: &dynamodb.Write{TableName: new("things"), Item: keys[i].With(padding)}})
	}
	if _, err := f.TransactWriteItems(new(dynamodb.Call), &dynamodb.TransactWriteItemsInput{TransactItems: puts[:11]}); awserr.CodeOf(err) != awserr.Validation {
		t.Errorf("a transaction of more than 4 MB gave %v", err)
	}
	for ten := range slices.Chunk(puts, 10) {
		must(f.TransactWriteItems(new(dynamodb.Call), &dynamodb.TransactWriteItemsInput{TransactItems: ten}))
	}
	out := must(f.BatchGetItem(new(dynamodb.Call), &dynamodb.BatchGetItemInput{RequestItems: map[string]dynamodb.KeysAndAttributes{"things": {Keys: keys}}}))
	if left := fmt.Sprint(out.UnprocessedKeys["things"].Keys); len(out.Responses["things"]) != 41 || left != `[{"p":"a","s":41}]` {
		t.Errorf("a batch read %d items and left %s, want the 41 that fit in 16 MB", len(out.Responses["things"]), left)
	}
}
