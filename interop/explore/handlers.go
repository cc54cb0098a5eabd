package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// handlers are judged in testdata/explore/verdicts.txt.
var handlers = map[string]func(clients, payment) error{
	"transaction": func(c clients, p payment) error {
		return c.transactOnce(item{"id": text(p.messageID), "at": now()}, types.TransactWriteItem{Update: &types.Update{
			TableName: table, Key: key("account"), UpdateExpression: new("ADD balance :n"), ExpressionAttributeValues: item{":n": number(p.Amount)},
		}})
	},

	"conditional-write": func(c clients, p payment) error {
		_, err := c.putNew(item{"id": text(p.ID), "amount": number(p.Amount), "at": now(), "receipt": text(rand.Text())})
		return err
	},

	"optimistic-lock": func(c clients, p payment) error {
		for {
			account, err := c.get("account")
			if err != nil || account[p.ID] != nil {
				return err
			}
			version := intOf(account["version"])
			next := credited(account, p)
			next["version"] = number(version + 1)
			if written, err := c.putIf(next, "attribute_not_exists(id) OR version = :v", item{":v": number(version)}); written || err != nil {
				return err
			}
		}
	},

	"lease": func(c clients, p payment) error {
		t := int(time.Now().Unix())
		claimed, err := c.putIf(item{"id": text(p.ID), "expires": number(t + 45)}, "attribute_not_exists(id) OR expires < :t", item{":t": number(t)})
		if err != nil {
			return err
		}
		if !claimed {
			return c.requireDone(p)
		}
		if err := c.charge(p, p.ID); err != nil {
			return err
		}
		return c.put(item{"id": text(p.ID), "done": now()})
	},

	// This is the handler of four calls that the benchmark times.
	"idempotency-key": func(c clients, p payment) error {
		if done, err := c.get(p.ID); done != nil || err != nil {
			return err
		}
		if err := c.charge(p, p.ID); err != nil {
			return err
		}
		if err := c.send(fmt.Sprintf(`{"paid": %q, "at": %q}`, p.ID, time.Now())); err != nil {
			return err
		}
		return c.put(item{"id": text(p.ID), "done": now()})
	},

	"outbox": func(c clients, p payment) error {
		pending := item{"id": text("outbox-" + p.ID)}
		if err := c.transactOnce(key(p.ID), types.TransactWriteItem{Put: &types.Put{TableName: table, Item: pending}}); err != nil {
			return err
		}
		if waiting, err := c.get("outbox-" + p.ID); waiting == nil || err != nil {
			return err
		}
		if err := c.send(p.ID); err != nil {
			return err
		}
		_, err := c.db.DeleteItem(c.ctx, &dynamodb.DeleteItemInput{TableName: table, Key: pending})
		return err
	},

	"parallel-puts": func(c clients, p payment) error {
		return inParallel(
			func() error { return c.put(item{"id": text(p.ID), "at": now()}) },
			func() error {
				return c.putObject(time.Now().Format("2006/01/")+p.ID, fmt.Sprintf(`{"amount": %d, "at": %q}`, p.Amount, time.Now()))
			},
			func() error { return c.call(http.MethodPut, "/payments/"+p.ID, "", fmt.Sprint(p.Amount)) },
		)
	},

	// Its result depends on the order of the messages.
	"history": func(c clients, p payment) error {
		_, err := c.db.UpdateItem(c.ctx, &dynamodb.UpdateItemInput{
			TableName: table, Key: key("account"), ConditionExpression: new("NOT contains(history, :id)"),
			UpdateExpression: new("SET history = list_append(if_not_exists(history, :none), :new)"),
			ExpressionAttributeValues: item{
				":id": text(p.ID), ":none": &types.AttributeValueMemberL{}, ":new": &types.AttributeValueMemberL{Value: []types.AttributeValue{text(p.ID)}},
			},
		})
		if _, failed := errors.AsType[*types.ConditionalCheckFailedException](err); failed {
			return nil
		}
		return err
	},

	"forward": func(c clients, p payment) error {
		return c.send(fmt.Sprintf(`{"id": %q, "amount": %d, "trace": %q}`, p.ID, p.Amount, rand.Text()))
	},

	"last-writer-wins": func(c clients, p payment) error { return c.put(item{"id": text("account"), "last": text(p.ID)}) },

	"upload": func(c clients, p payment) error {
		return c.putObject(p.ID+".json", fmt.Sprintf(`{"id": %q, "amount": %d}`, p.ID, p.Amount))
	},

	// Each payment gets the next number, so every item depends on the order of the messages.
	"numbered": func(c clients, p payment) error {
		for {
			counter, err := c.get("counter")
			if err != nil {
				return err
			}
			last := intOf(counter["last"])
			err = c.transactOnce(item{"id": text(p.ID), "number": number(last + 1)}, types.TransactWriteItem{Put: &types.Put{
				TableName: table, Item: item{"id": text("counter"), "last": number(last + 1)},
				ConditionExpression: new("attribute_not_exists(id) OR #last = :last"), ExpressionAttributeNames: map[string]string{"#last": "last"},
				ExpressionAttributeValues: item{":last": number(last)},
			}})
			if _, overtaken := errors.AsType[*types.TransactionCanceledException](err); !overtaken {
				return err
			}
		}
	},

	// Its result depends on the order of the messages too, and it can list one twice.
	"append": func(c clients, p payment) error {
		_, err := c.db.UpdateItem(c.ctx, &dynamodb.UpdateItemInput{
			TableName: table, Key: key("account"), UpdateExpression: new("SET history = list_append(if_not_exists(history, :none), :new)"),
			ExpressionAttributeValues: item{":none": &types.AttributeValueMemberL{}, ":new": &types.AttributeValueMemberL{Value: []types.AttributeValue{text(p.ID)}}},
		})
		return err
	},

	"add": func(c clients, p payment) error {
		_, err := c.db.UpdateItem(c.ctx, &dynamodb.UpdateItemInput{
			TableName: table, Key: key("account"), UpdateExpression: new("ADD balance :n"), ExpressionAttributeValues: item{":n": number(p.Amount)},
		})
		return err
	},

	"read-modify-write": func(c clients, p payment) error {
		account, err := c.get("account")
		if err != nil || account[p.ID] != nil {
			return err
		}
		return c.put(credited(account, p))
	},

	// Only the first payment gets the seat. In a clean run the second writes nothing.
	"double-booking": func(c clients, p payment) error {
		seat, err := c.get("seat")
		if err != nil || seat != nil && seat[p.ID] == nil {
			return err
		}
		if err := c.put(item{"id": text("seat"), p.ID: text("holder")}); err != nil {
			return err
		}
		return c.charge(p, p.ID)
	},

	"claim-for-ever": func(c clients, p payment) error {
		claimed, err := c.putNew(key(p.ID))
		if err != nil {
			return err
		}
		if !claimed {
			return c.requireDone(p)
		}
		return c.put(item{"id": text(p.ID), "done": now()})
	},

	"random-key": func(c clients, p payment) error { return c.charge(p, rand.Text()) },

	"key-with-new-body": func(c clients, p payment) error {
		return c.call(http.MethodPost, "/charges", p.ID, fmt.Sprintf(`{"amount": %d, "nonce": %q}`, p.Amount, rand.Text()))
	},

	"random-object": func(c clients, p payment) error { return c.putObject(rand.Text(), p.ID) },

	"swallowed-error": func(c clients, p payment) error {
		_ = c.put(key(p.ID)) // the fault
		return nil
	},

	"parallel-marker": func(c clients, p payment) error {
		if done, err := c.get(p.ID); done != nil || err != nil {
			return err
		}
		return inParallel(func() error { return c.put(key(p.ID)) }, func() error { return c.putObject(p.ID, "paid") })
	},

	// It takes two failures to show this one.
	"one-more-try": func(c clients, p payment) error {
		if c.put(key(p.ID)) != nil {
			_ = c.put(key(p.ID)) // the fault
		}
		return nil
	},
}

func now() types.AttributeValue { return text(time.Now().Format(time.RFC3339)) }

// credited returns an account with a payment added, and noted as applied.
func credited(account item, p payment) item {
	if account == nil {
		account = key("account")
	}
	account["balance"], account[p.ID] = number(intOf(account["balance"])+p.Amount), number(p.Amount)
	return account
}

func (c clients) requireDone(p payment) error {
	if claim, err := c.get(p.ID); claim["done"] != nil || err != nil {
		return err
	}
	return errors.New("it is in progress")
}

func inParallel(calls ...func() error) error {
	errs := make([]error, len(calls))
	var wg sync.WaitGroup
	for i, call := range calls {
		wg.Go(func() { errs[i] = call() })
	}
	wg.Wait()
	return errors.Join(errs...)
}
