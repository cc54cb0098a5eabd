package web

import (
	"cmp"
	"encoding/json"
	"net/http"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/internal/services/dynamodb"
	"github.com/sluice/sluice/internal/services/dynamodb/attr"
	"github.com/sluice/sluice/internal/services/s3"
)

// Contents is a page of a table's items or of a bucket's objects.
type Contents struct {
	Items   []json.RawMessage `json:"items,omitzero"` // in plain JSON
	Objects []Object          `json:"objects,omitzero"`
	// Next is the after parameter for the next page, or empty if there is no more.
	Next string `json:"next,omitempty"`
}

// Object is an object that is in a bucket.
type Object struct {
	Key         string    `json:"key"`
	Size        int64     `json:"size"`
	ContentType string    `json:"content_type,omitempty"`
	Modified    time.Time `json:"modified"`
}

// Kinds says what has a name. Several things may.
type Kinds struct {
	Queue  bool `json:"queue"`
	Table  bool `json:"table"`
	Bucket bool `json:"bucket"`
}

func (s Server) kinds(r *http.Request, _ none) (Kinds, error) {
	name := s.name(r, "name")
	_, notQueue := intake.FindQueue(s.Queues, name)
	_, notTable := s.Services.Tables.DescribeTable(&dynamodb.Call{}, &name)
	_, notBucket := s.Services.Buckets.Bucket(name)
	return Kinds{notQueue == nil, notTable == nil, notBucket == nil}, nil
}

// checkBuiltIn refuses to show a service, given by its signing name, that handlers do not see.
func (s Server) checkBuiltIn(service string) error {
	if s.Services.Forwarded(service) {
		return awserr.Invalid("the calls of %s go to another emulator, so its data is there; list it with an AWS client", service)
	}
	return nil
}

// pageSize returns how many things a request asks for, if their service is here.
func (s Server) pageSize(r *http.Request, service string) (int, error) {
	wanted, err := limit(r, 100, maxPage)
	return wanted, cmp.Or(s.checkBuiltIn(service), err)
}

// searchDeadline returns a function that reports whether a search that starts now must pause.
func (s Server) searchDeadline() func() bool {
	deadline := s.Clock.Wall().Add(searchTime)
	return func() bool { return s.Clock.Wall().After(deadline) }
}

func (s Server) browseTable(r *http.Request) (dynamodb.Page, error) {
	wanted, err := s.pageSize(r, "dynamodb")
	if err != nil {
		return dynamodb.Page{}, err
	}
	query := r.URL.Query()
	return s.Services.Tables.Browse(dynamodb.ID{Name: s.name(r, "table")},
		dynamodb.BrowseOptions{Search: query.Get("contains"), After: query.Get("after"), Limit: wanted, Stop: s.searchDeadline()})
}

func (s Server) items(r *http.Request, _ none) (Contents, error) {
	page, err := s.browseTable(r)
	items := convertAll(page.Items, func(item attr.Item) json.RawMessage { return json.RawMessage(item.String()) })
	return Contents{Items: items, Next: page.Next}, err
}

// Rows is a page of a table's items for a browser, which would round their numbers if it parsed them.
type Rows struct {
	Rows []Row  `json:"rows"`
	Next string `json:"next,omitempty"`
}

// Row is an item and its primary key, each as the text of its plain JSON.
type Row struct {
	Key  string `json:"key"`
	Item string `json:"item,omitempty"` // empty if no item has the key
}

func (s Server) rows(r *http.Request, _ none) (Rows, error) {
	page, err := s.browseTable(r)
	rows := make([]Row, len(page.Items))
	for i, item := range page.Items {
		rows[i] = Row{page.Keys[i].String(), item.String()}
	}
	return Rows{rows, page.Next}, err
}

func (s Server) row(r *http.Request, _ none) (Row, error) {
	row := Row{Key: r.URL.Query().Get("key")}
	item, err := s.Services.Tables.Lookup(dynamodb.ID{Name: s.name(r, "table")}, row.Key)
	if item != nil {
		row.Item = item.String()
	}
	return row, cmp.Or(s.checkBuiltIn("dynamodb"), err)
}

func objectOf(o *s3.Object) Object {
	return Object{o.Key, o.Size, o.Headers["Content-Type"], o.Modified}
}

func (s Server) objects(r *http.Request, _ none) (Contents, error) {
	wanted, err := s.pageSize(r, "s3")
	if err != nil {
		return Contents{}, err
	}
	query := r.URL.Query()
	page, err := s.Services.Buckets.Browse(s.name(r, "bucket"), s3.BrowseOptions{
		Prefix: query.Get("prefix"), Search: query.Get("contains"), After: query.Get("after"), Limit: wanted, Stop: s.searchDeadline(),
	})
	return Contents{Objects: convertAll(page.Objects, objectOf), Next: page.Next}, err
}
