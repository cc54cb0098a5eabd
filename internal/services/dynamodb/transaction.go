package dynamodb

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/services/dynamodb/attr"
	"github.com/sluice/sluice/internal/services/dynamodb/expr"
)

const (
	maxTransactionItems = 100
	maxTransactionBytes = 4 << 20
	maxTokenLength      = 36
)

var (
	errItemNamedTwice      = refusal("Transaction request cannot include multiple operations on one item")
	errTransactionTooLarge = refusal("Transaction payload size cannot exceed 4MB")
)

// TransactWriteItemsInput is the request of TransactWriteItems.
type TransactWriteItemsInput struct {
	TransactItems      []TransactWriteItem
	ClientRequestToken *string
	WriteReporting
}

// TransactWriteItem is one part of a transaction. It has one of its members.
type TransactWriteItem struct{ ConditionCheck, Put, Update, Delete *Write }

// TransactWriteItems makes every change or none. A request with the token of one
// that succeeded in the last ten minutes succeeds without changing anything.
func (s *Service) TransactWriteItems(call *Call, in *TransactWriteItemsInput) (*WritesOutput, error) {
	writes, err := in.parse()
	if err != nil {
		return nil, err
	}
	var tokenID ID
	var request digest
	if in.ClientRequestToken != nil {
		tokenID, request = s.resolve(ID{Region: call.Region, Account: call.Account}), digestOf(in)
		tokenID.Name = *in.ClientRequestToken
	}
	return answer(s, func() (*WritesOutput, error) {
		if err := s.locateAll(call, writes); err != nil {
			return nil, err
		}
		if earlier := s.tokens.byID[tokenID]; earlier != nil {
			return in.repeat(writes, earlier.Digest == request)
		}
		if err := planAll(writes); err != nil {
			return nil, err
		}
		if in.ClientRequestToken != nil {
			s.rememberToken(tokenID, request)
		}
		return new(s.applyAll(writes, in.WriteReporting, true)), nil
	})
}

// locateAll locates every write. The first whose key does not fit cancels the
// transaction before any condition is tested. An empty key, like a table that
// does not exist, refuses the whole request.
func (s *Service) locateAll(call *Call, writes []*write) error {
	named := places{}
	for i, w := range writes {
		err := s.locate(call, w, string(w.kind))
		switch _, isEmptyKey := errors.AsType[emptyKeyError](err); {
		case isEmptyKey || errors.Is(err, errNoTable):
			return err
		case err != nil:
			faults := make([]error, len(writes))
			faults[i] = err
			return canceled(faults)
		case !named.add(w.place):
			return errItemNamedTwice
		}
	}
	return nil
}

func planAll(writes []*write) error {
	faults, bytes := make([]error, len(writes)), 0
	for i, w := range writes {
		faults[i] = w.plan()
		bytes += w.after.bytes()
	}
	if bytes > maxTransactionBytes {
		return errTransactionTooLarge
	}
	return canceled(faults)
}

// canceled returns the error for a transaction whose parts had these faults, if any had one.
func canceled(faults []error) error {
	if !slices.ContainsFunc(faults, func(err error) bool { return err != nil }) {
		return nil
	}
	reasons := make([]CancellationReason, len(faults))
	for i, fault := range faults {
		switch failed, isCondition := errors.AsType[*ConditionError](fault); {
		case isCondition:
			reasons[i] = CancellationReason{"ConditionalCheckFailed", fault.Error(), failed.Item}
		case fault != nil:
			reasons[i] = CancellationReason{Code: "ValidationError", Message: fault.Error()}
		default:
			reasons[i].Code = "None"
		}
	}
	return &CanceledError{reasons}
}

// repeat answers a request whose token has been used. It costs a read of each item.
func (in *TransactWriteItemsInput) repeat(writes []*write, sameRequest bool) (*WritesOutput, error) {
	if !sameRequest {
		return nil, awserr.New(IdempotentParameterMismatch,
			"Specified idempotent token was used with different request parameters within the idempotency window")
	}
	m := meter{Reporting: in.Reporting, transaction: true}
	for _, w := range writes {
		w.read(&m, true)
	}
	return &WritesOutput{ConsumedCapacity: m.consumed}, nil
}

func (v *violations) transactItems(given bool, n int) {
	if v.required("transactItems", given) {
		v.length("transactItems", elided(n), n, 1, maxTransactionItems)
	}
}

func (in *TransactWriteItemsInput) parse() ([]*write, error) {
	var v violations
	in.check(&v)
	if token := in.ClientRequestToken; token != nil {
		v.length("clientRequestToken", *token, len(*token), 1, maxTokenLength)
	}
	v.transactItems(in.TransactItems != nil, len(in.TransactItems))
	if v != nil {
		return nil, v.err()
	}
	writes := make([]*write, len(in.TransactItems))
	for i, item := range in.TransactItems {
		var err error
		if writes[i], err = item.parse(fmt.Sprintf("transactItems.%d.member.", i+1)); err != nil {
			return nil, err
		}
	}
	return writes, nil
}

func (item TransactWriteItem) parse(path string) (*write, error) {
	type part struct {
		*Write
		kind   writeKind
		member string
	}
	parts := slices.DeleteFunc([]part{
		{item.ConditionCheck, conditionCheck, "conditionCheck."}, {item.Put, putItem, "put."},
		{item.Update, updateItem, "update."}, {item.Delete, deleteItem, "delete."},
	}, func(p part) bool { return p.Write == nil })
	if len(parts) != 1 {
		return nil, refusal("TransactItems can only contain one of Check, Put, Update or Delete")
	}
	var v violations
	p := parts[0]
	path += p.member
	v.table(path+"tableName", p.TableName)
	p.check(&v, path, p.kind)
	v.required(path+"updateExpression", p.kind != updateItem || p.UpdateExpression != nil)
	v.required(path+"conditionExpression", p.kind != conditionCheck || p.ConditionExpression != nil)
	if v != nil {
		return nil, v.err()
	}
	return (&WriteInput{Write: *p.Write}).parse(p.kind)
}

// TransactGetItemsInput is the request of TransactGetItems.
type TransactGetItemsInput struct {
	TransactItems []struct{ Get Get }
	Reporting
}

// TransactGetItemsOutput is the answer of TransactGetItems.
type TransactGetItemsOutput struct {
	Responses        []ItemResponse
	ConsumedCapacity []*ConsumedCapacity `json:",omitzero"`
}

// ItemResponse is one item that a transaction read.
type ItemResponse struct {
	Item attr.Item `json:",omitempty"` // left out too if the projection finds nothing
}

// TransactGetItems reads items as they are at one instant.
func (s *Service) TransactGetItems(call *Call, in *TransactGetItemsInput) (*TransactGetItemsOutput, error) {
	projections, err := in.parse()
	if err != nil {
		return nil, err
	}
	return answer(s, func() (*TransactGetItemsOutput, error) {
		responses, faults := make([]ItemResponse, len(projections)), make([]error, len(projections))
		m, named, bytes := meter{Reporting: in.Reporting, transaction: true}, places{}, 0
		for i, part := range in.TransactItems {
			switch at, err := s.find(call, *part.Get.TableName, part.Get.Key, "GetItem"); {
			case errors.Is(err, errNoTable):
				return nil, err
			case err != nil:
				faults[i] = err
			case !named.add(at):
				return nil, errItemNamedTwice
			default:
				item := at.read(&m, true)
				responses[i].Item, bytes = projections[i].Apply(item), bytes+item.Size()
			}
		}
		if bytes > maxTransactionBytes {
			return nil, errTransactionTooLarge
		}
		return &TransactGetItemsOutput{responses, m.consumed}, canceled(faults)
	})
}

func (in *TransactGetItemsInput) parse() ([]expr.Projection, error) {
	var v violations
	in.check(&v)
	v.transactItems(in.TransactItems != nil, len(in.TransactItems))
	for i, part := range in.TransactItems {
		path := fmt.Sprintf("transactItems.%d.member.get.", i+1)
		v.table(path+"tableName", part.Get.TableName)
		v.required(path+"key", part.Get.Key != nil)
	}
	if v != nil {
		return nil, v.err()
	}
	projections := make([]expr.Projection, len(in.TransactItems))
	for i, part := range in.TransactItems {
		var err error
		if projections[i], err = part.Get.parse(); err != nil {
			return nil, err
		}
	}
	return projections, nil
}
