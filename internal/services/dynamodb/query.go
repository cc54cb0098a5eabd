package dynamodb

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/internal/services/dynamodb/attr"
	"github.com/sluice/sluice/internal/services/dynamodb/expr"
)

// QueryInput is the request of Query.
type QueryInput struct {
	PageInput
	KeyConditionExpression     *string
	ScanIndexForward           *bool
	KeyConditions, QueryFilter map[string]Condition // the legacy forms
}

// Query reads a page of the items with one partition key, in the order of their sort keys.
func (s *Service) Query(call *Call, in *QueryInput) (*PageOutput, error) {
	r, conditions, err := in.parse()
	if err != nil {
		return nil, err
	}
	backward := in.ScanIndexForward != nil && !*in.ScanIndexForward
	return answer(s, func() (*PageOutput, error) {
		if err := s.openIndex(call, r); err != nil {
			return nil, err
		}
		partitionKey, wanted, err := conditions.resolve(r.index)
		if err != nil {
			return nil, err
		}
		call.setKey(partitionKey)
		for _, a := range r.index.key {
			if r.filter.Reads(a.name) {
				return nil, refusal("Filter Expression can only contain non-primary key attributes: Primary key attribute: %s", a.name)
			}
		}
		switch start, err := r.start(); {
		case err != nil:
			return nil, err
		case start == "":
			return r.read(wanted, backward), nil
		case wanted.contains(start):
			return r.read(wanted.after(start, backward), backward), nil
		case startingWith(r.index.prefix(partitionKey, r.index.partition)).contains(start):
			return nil, refusal("The provided starting key does not match the range key predicate")
		}
		return nil, refusal("The provided starting key is outside query boundaries based on provided conditions")
	})
}

func (in *QueryInput) parse() (*pageReader, keyConditions, error) {
	var v violations
	in.check(&v)
	if in.Limit != nil && *in.Limit < 1 {
		v.add("Value", "Limit", "have value greater than or equal to 1")
	}
	if err := cmp.Or(checkTableName(in.TableName), v.err()); err != nil {
		return nil, nil, err
	}
	// Alone among the legacy parameters, KeyConditions may go with other expressions.
	twoKeyConditions := in.KeyConditions != nil && in.KeyConditionExpression != nil
	r, parser, err := in.PageInput.parse(in.QueryFilter,
		[]parameter{{"QueryFilter", in.QueryFilter != nil}, {"KeyConditions", twoKeyConditions}},
		[]parameter{{"KeyConditionExpression", in.KeyConditionExpression != nil}})
	if err != nil {
		return nil, nil, err
	}
	condition := parser.Condition("KeyConditionExpression", in.KeyConditionExpression)
	if in.KeyConditionExpression == nil {
		if condition, err = legacyCondition(in.KeyConditions, ""); condition == nil {
			return nil, nil, cmp.Or(err, refusal("Either the KeyConditions or KeyConditionExpression parameter must be specified in the request."))
		}
	}
	if err := parser.Finish(); err != nil {
		return nil, nil, err
	}
	conditions := keyConditions{}
	return r, conditions, conditions.add(condition)
}

// keyConditions has a Query's test of each key attribute, by the attribute's name.
type keyConditions map[string]keyCondition

type keyCondition struct {
	op       expr.Op
	operands []attr.Value
}

// mirrored gives the comparator that has the same meaning with its operands swapped.
var mirrored = map[expr.Op]expr.Op{
	expr.Equal: expr.Equal, expr.Less: expr.Greater, expr.Greater: expr.Less,
	expr.LessOrEqual: expr.GreaterOrEqual, expr.GreaterOrEqual: expr.LessOrEqual,
}

func (cs keyConditions) add(n *expr.Node) error {
	op, args := n.Op, n.Args
	switch mirror, isComparator := mirrored[op]; {
	case op == expr.And:
		for _, term := range args {
			if err := cs.add(term); err != nil {
				return err
			}
		}
		return nil
	case isComparator && args[0].Value.Exists():
		op, args = mirror, []*expr.Node{args[1], args[0]}
	case !isComparator && op != expr.Between && op != expr.BeginsWith:
		return refusal("Invalid operator used in KeyConditionExpression: %s", op)
	}
	const inExpression = "Invalid condition in KeyConditionExpression: "
	switch path := args[0].Path; {
	case slices.ContainsFunc(args, func(arg *expr.Node) bool { return arg.Op != "" }):
		return refusal("KeyConditionExpressions cannot contain nested operations")
	case path == nil:
		return refusal(inExpression + "No key attribute specified")
	case slices.ContainsFunc(args[1:], func(arg *expr.Node) bool { return arg.Path != nil }):
		return refusal(inExpression + "Multiple attribute names used in one condition")
	case len(path) > 1:
		return refusal("KeyConditionExpressions cannot have conditions on nested attributes")
	case cs[path[0].Name].op != "":
		return refusal("KeyConditionExpressions must only contain one condition per key")
	}
	c := keyCondition{op: op}
	for _, arg := range args[1:] {
		c.operands = append(c.operands, arg.Value)
	}
	cs[args[0].Path[0].Name] = c
	return nil
}

var errUnsupportedKeyCondition = refusal("Query key condition not supported")

// resolve returns the partition key that the conditions name in x, and the span
// that meets them. They must be on the first attributes of x's key, and each must
// be an equality unless it is the last and is on the sort key.
func (cs keyConditions) resolve(x *index) (partitionKey attr.Item, wanted span, err error) {
	tested := max(len(cs), x.partition)
	var fields []attr.Field
	for i, a := range x.key[:min(tested, len(x.key))] {
		c, ok := cs[a.name]
		switch {
		case !ok:
			return nil, span{}, refusal("Query condition missed key schema element: %s", a.name)
		case c.op != expr.Equal && (i < x.partition || i < tested-1):
			return nil, span{}, errUnsupportedKeyCondition
		case c.operands[0].Type() != a.typ:
			return nil, span{}, invalid("Condition parameter type does not match schema type")
		}
		if err := x.checkKeyValue(i, c.operands[0]); err != nil {
			return nil, span{}, err
		}
		fields = append(fields, attr.Field{Name: a.name, Value: c.operands[0]})
	}
	if tested > len(x.key) {
		return nil, span{}, errUnsupportedKeyCondition
	}
	partitionKey = attr.NewItem(slices.Clone(fields[:x.partition])...)
	if tested == x.partition {
		return partitionKey, startingWith(x.prefix(partitionKey, tested)), nil
	}
	return partitionKey, cs[x.key[tested-1].name].span(x.prefix(attr.NewItem(fields...), tested-1)), nil
}

// span returns the positions that start with prefix, and go on with a value that meets c.
func (c keyCondition) span(prefix []byte) span {
	prefix = slices.Clip(prefix) // so that each append copies it
	all, equal := startingWith(prefix), startingWith(c.operands[0].AppendKey(prefix))
	switch c.op {
	case expr.Less:
		return span{all.low, equal.low}
	case expr.LessOrEqual:
		return span{all.low, equal.high}
	case expr.Greater:
		return span{equal.high, all.high}
	case expr.GreaterOrEqual:
		return span{equal.low, all.high}
	case expr.Between:
		return span{equal.low, startingWith(c.operands[1].AppendKey(prefix)).high}
	case expr.BeginsWith:
		return startingWith(c.operands[0].AppendKeyPrefix(prefix))
	}
	return equal
}
