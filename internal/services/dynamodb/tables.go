package dynamodb

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/awserr"
)

// Description is a table's settings and its exact size. What it shares with the
// table, such as the slices of its Definition, must not be changed.
type Description struct {
	Definition
	ID      ID
	UUID    string
	Created time.Time
	Size
	IndexSizes map[string]Size
}

// Size is how much a table or an index holds.
type Size struct{ Items, Bytes int }

func (x *index) size() Size { return Size{x.entries.Len(), x.bytes} }

func (t *table) describe() Description {
	id := t.id()
	d := Description{
		Definition: t.Definition, ID: id, Created: t.Created, Size: t.primary.size(), IndexSizes: map[string]Size{},
		UUID: uuid.NewSHA1(uuid.NameSpaceURL, fmt.Append(nil, id.ARN(), t.Created.UnixNano(), t.Serial)).String(),
	}
	for _, x := range t.secondary {
		d.IndexSizes[x.name] = x.size()
	}
	return d
}

func (s *Service) create(id ID, d Definition) *table {
	t := newTable(&settings{Definition: d, Region: id.Region, Account: id.Account, Serial: s.nextSerial(), Created: s.now})
	s.setTable(t)
	s.sorted = nil
	return t
}

// Put creates a table in a region and account, which may be empty, or gives an
// existing one the definition and keeps its items. It keeps d, which must not be
// changed afterwards.
func (s *Service) Put(region, account string, d Definition) (Description, error) {
	if err := d.Check(); err != nil {
		return Description{}, fmt.Errorf("table %s: %w", d.TableName, err)
	}
	return answer(s, func() (Description, error) {
		id := s.resolve(ID{region, account, d.TableName})
		t := s.tables[id]
		if t == nil {
			return s.create(id, d).describe(), nil
		}
		if t.primary.entries.Len() > 0 && d.describeKey() != t.Definition.describeKey() {
			return Description{}, fmt.Errorf("table %s holds items with the key %s, so its key cannot become %s; "+
				"rename the table, delete it with DeleteTable, or use another data directory",
				d.TableName, t.Definition.describeKey(), d.describeKey())
		}
		if !reflect.DeepEqual(d, t.Definition) {
			t = t.redefined(d)
			s.setTable(t)
		}
		return t.describe(), nil
	})
}

// describeKey returns the primary key's names and types: "id" (S) and "at" (N).
func (d *Definition) describeKey() string {
	parts := namesOf(d.KeySchema)
	for i, name := range parts {
		parts[i] = fmt.Sprintf("%q (%v)", name, d.typeOf(name))
	}
	return strings.Join(parts, " and ")
}

// Tables describes the tables of every region and account, by name.
func (s *Service) Tables() ([]Description, error) {
	return answer(s, func() (descriptions []Description, _ error) {
		for _, id := range s.sortedIDs() {
			descriptions = append(descriptions, s.tables[id].describe())
		}
		return descriptions, nil
	})
}

// sortedIDs returns the ids of the tables in order. It sorts them only after a table
// has been created or deleted, and not for each page of a list.
func (s *Service) sortedIDs() []ID {
	if s.sorted == nil {
		s.sorted = slices.SortedFunc(maps.Keys(s.tables), compareIDs)
	}
	return s.sorted
}

func compareIDs(a, b ID) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Region, b.Region), cmp.Compare(a.Account, b.Account))
}

// CreateTable creates a table, which is active at once. It keeps d.
func (s *Service) CreateTable(call *Call, d Definition) (Description, error) {
	d.TimeToLiveAttribute = ""
	if err := d.Check(); err != nil {
		return Description{}, err
	}
	return answer(s, func() (Description, error) {
		if t, _ := s.open(call, d.TableName, Access{Write: true}); t != nil {
			return Description{}, awserr.New(awserr.ResourceInUse, "Table already exists: %s", d.TableName)
		}
		return s.create(s.resolve(ID{call.Region, call.Account, d.TableName}), d).describe(), nil
	})
}

// onTable runs a call that is about a table itself, and describes the table that it returns.
func (s *Service) onTable(call *Call, name *string, access Access, run func(*table) (*table, error)) (Description, error) {
	if err := checkTableName(name); err != nil {
		return Description{}, err
	}
	return answer(s, func() (Description, error) {
		t, err := s.open(call, *name, access)
		if err != nil {
			return Description{}, notFound(*name)
		}
		if t, err = run(t); err != nil {
			return Description{}, err
		}
		return t.describe(), nil
	})
}

func notFound(table string) error {
	return awserr.New(awserr.ResourceNotFound, "Requested resource not found: Table: %s not found", table)
}

// DescribeTable describes a table.
func (s *Service) DescribeTable(call *Call, name *string) (Description, error) {
	return s.onTable(call, name, Access{}, func(t *table) (*table, error) { return t, nil })
}

// DeleteTable deletes a table and its items, and describes it as it was.
func (s *Service) DeleteTable(call *Call, name *string) (Description, error) {
	return s.onTable(call, name, Access{Write: true}, func(t *table) (*table, error) {
		if t.Definition.DeletionProtectionEnabled {
			return nil, refusal("Resource cannot be deleted as it is currently protected against deletion. Disable deletion protection first.")
		}
		delete(s.tables, t.id())
		s.sorted = nil
		s.removeStoredTable(t)
		return t, nil
	})
}

// redefine changes a table's definition. change gets a shallow copy, so it must
// replace a slice and not write to it.
func (s *Service) redefine(call *Call, name string, change func(*Definition) error) (Description, error) {
	return s.onTable(call, &name, Access{Write: true}, func(t *table) (*table, error) {
		d := t.Definition
		if err := change(&d); err != nil {
			return nil, err
		}
		if err := d.Check(); err != nil {
			return nil, err
		}
		t = t.redefined(d)
		s.setTable(t)
		return t, nil
	})
}

// ListTablesInput is the request of ListTables.
type ListTablesInput struct {
	ExclusiveStartTableName string
	Limit                   *int
}

// ListTablesOutput is the answer of ListTables.
type ListTablesOutput struct {
	TableNames             []string
	LastEvaluatedTableName string `json:",omitzero"`
}

// ListTables returns a page of the names of the caller's tables.
func (s *Service) ListTables(call *Call, in *ListTablesInput) (*ListTablesOutput, error) {
	limit := 100
	var v violations
	v.between("limit", in.Limit, 1, limit)
	if in.Limit != nil {
		limit = *in.Limit
	}
	if in.ExclusiveStartTableName != "" {
		v.name("exclusiveStartTableName", in.ExclusiveStartTableName)
	}
	if err := v.err(); err != nil {
		return nil, err
	}
	return answer(s, func() (*ListTablesOutput, error) {
		var names []string
		caller := s.resolve(ID{Region: call.Region, Account: call.Account})
		ids := s.sortedIDs()
		first := sort.Search(len(ids), func(i int) bool { return ids[i].Name > in.ExclusiveStartTableName })
		for _, id := range ids[first:] {
			if id.Region != caller.Region || id.Account != caller.Account {
				continue
			}
			if len(names) == limit {
				return &ListTablesOutput{names, names[limit-1]}, nil
			}
			names = append(names, id.Name)
		}
		return &ListTablesOutput{TableNames: names}, nil
	})
}
