package dynamodb

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/internal/services/dynamodb/attr"
	"github.com/sluice/sluice/internal/services/dynamodb/expr"
)

// PageInput is what the requests of Query and Scan share.
type PageInput struct {
	TableName         *string
	IndexName         *string
	ExclusiveStartKey attr.Item
	Limit             *int
	Select            string
	ConsistentRead    bool
	FilterExpression  *string
	Projected
	Placeholders
	Reporting
	ConditionalOperator string // joins the conditions of a legacy filter
}

// PageOutput is the answer of Query and Scan.
type PageOutput struct {
	Items               []attr.Item `json:",omitzero"` // nil if only the count was asked for
	Count, ScannedCount int
	LastEvaluatedKey    attr.Item         `json:",omitzero"`
	ConsumedCapacity    *ConsumedCapacity `json:",omitzero"`
}

// The values of Select.
const (
	selectAll       = "ALL_ATTRIBUTES"
	selectProjected = "ALL_PROJECTED_ATTRIBUTES"
	selectSpecific  = "SPECIFIC_ATTRIBUTES"
	selectCount     = "COUNT"
)

const maxPageBytes = 1 << 20

// pageReader reads one page of a Query or a Scan.
type pageReader struct {
	*PageInput
	filter     *expr.Node
	projection expr.Projection

	table *table
	index *index
}

func (in *PageInput) check(v *violations) {
	in.Reporting.check(v)
	v.enum("select", in.Select, selectSpecific, selectCount, selectAll, selectProjected)
	if in.IndexName != nil {
		v.name("indexName", *in.IndexName)
	}
}

// parse reads the projection and the filter. The parser is for the caller to finish.
// legacy and expressions are the parameters that only the caller's request has.
func (in *PageInput) parse(legacyFilter map[string]Condition, legacy, expressions []parameter) (*pageReader, *expr.Parser, error) {
	oldProjection, newProjection := in.parameters()
	parser, err := in.parser(
		slices.Concat(oldProjection, legacy, []parameter{{"ConditionalOperator", in.ConditionalOperator != ""}}),
		slices.Concat(newProjection, []parameter{{"FilterExpression", in.FilterExpression != nil}}, expressions))
	if err != nil {
		return nil, nil, err
	}
	r := &pageReader{PageInput: in}
	var filterErr error
	if r.filter = parser.Condition("FilterExpression", in.FilterExpression); r.filter == nil {
		r.filter, filterErr = legacyCondition(legacyFilter, in.ConditionalOperator)
	}
	r.projection, err = in.parseWith(parser)
	return r, parser, cmp.Or(err, filterErr, in.ExclusiveStartKey.Check(), in.checkSelect())
}

func (in *PageInput) checkSelect() error {
	switch projects := in.ProjectionExpression != nil || in.AttributesToGet != nil; {
	case in.Select == selectSpecific && !projects:
		return refusal("Must specify the AttributesToGet or ProjectionExpression when choosing to get SPECIFIC_ATTRIBUTES")
	case in.Select == selectProjected && in.IndexName == nil:
		return refusal("ALL_PROJECTED_ATTRIBUTES can be used only when Querying using an IndexName")
	case in.Select == "" || in.Select == selectSpecific || !projects:
		return nil
	case in.AttributesToGet != nil:
		return refusal("Cannot specify the AttributesToGet when choosing to get %s", in.Select)
	}
	return refusal("Cannot specify the ProjectionExpression when choosing to get %s", in.Select)
}

// openIndex finds the table and the index that r reads.
func (s *Service) openIndex(call *Call, r *pageReader) (err error) {
	name := *cmp.Or(r.IndexName, new(string))
	if r.table, err = s.open(call, *r.TableName, Access{Index: name}); err != nil {
		return err
	}
	r.index = r.table.primary
	if name != "" {
		r.index = r.table.index(name)
	}
	switch {
	case r.index == nil:
		return refusal("The table does not have the specified index: %s", name)
	case r.index.global && r.ConsistentRead:
		return refusal("Consistent reads are not supported on global secondary indexes")
	case r.index.global && r.index.projected != nil && r.Select == selectAll:
		return invalid("Select type ALL_ATTRIBUTES is not supported for global secondary index %s because its projection type is not ALL", name)
	case r.index.global && r.unprojected() != nil:
		return invalid("Global secondary index %s does not project %s", name, bracketed(r.unprojected()))
	}
	return nil
}

// unprojected returns the attributes that r asks for and its index lacks.
func (r *pageReader) unprojected() (names []string) {
	for _, path := range r.projection {
		if r.index.projected != nil && !slices.Contains(r.index.projected, path[0].Name) {
			names = append(names, path[0].Name)
		}
	}
	return slices.Compact(names)
}

// start returns the position of ExclusiveStartKey, or "" if there is none.
func (r *pageReader) start() (string, error) {
	key := r.ExclusiveStartKey
	switch primary := r.table.primary; {
	case key == nil:
		return "", nil
	case len(key) != len(r.index.keyNames) || !r.index.hasKey(key) || !primary.hasKey(key):
		return "", refusal("The provided starting key is invalid: %v", errKeyMismatch)
	case r.index == primary:
		return primary.position(key, ""), nil
	default:
		return r.index.position(key, primary.position(key, "")), nil
	}
}

// read returns the first page of a span.
func (r *pageReader) read(s span, backward bool) *PageOutput {
	out := new(PageOutput)
	if r.Select != selectCount {
		out.Items = []attr.Item{}
	}
	m, bytes := meter{Reporting: r.Reporting}, 0
	// A local index fetches what it lacks from the table, at the cost of another read.
	fetches := r.index.projected != nil && (r.Select == selectAll || r.unprojected() != nil)
	for e := range within(r.index.entries, s, backward) {
		item := e.item
		if fetches {
			m.read(r.table, r.table.primary, e.size, r.ConsistentRead)
		} else {
			item = r.index.view(e.record)
		}
		if r.passes(item, e.record) {
			out.Count++
			if out.Items != nil {
				out.Items = append(out.Items, r.projection.Apply(item))
			}
		}
		out.ScannedCount++
		// Like AWS, it does not look ahead, so a full page is followed by another, which may be empty.
		bytes += r.index.sizeOf(e.record)
		if bytes >= maxPageBytes || r.Limit != nil && out.ScannedCount == *r.Limit {
			out.LastEvaluatedKey = e.item.Pick(r.index.keyNames)
			break
		}
	}
	m.read(r.table, r.index, bytes, r.ConsistentRead)
	out.ConsumedCapacity = m.only()
	return out
}

// passes applies the filter, which on a global index sees only what the index has.
func (r *pageReader) passes(view attr.Item, whole *record) bool {
	if r.index.global {
		return r.filter.Holds(view)
	}
	return r.filter.Holds(whole.item)
}
