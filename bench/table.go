package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"time"
)

const dynamoDBHeaders = "Content-Type: application/x-amz-json-1.0\r\nX-Amz-Date: 20270101T000000Z\r\n" +
	"Authorization: AWS4-HMAC-SHA256 Credential=test/20270101/us-east-1/dynamodb/aws4_request, SignedHeaders=host, Signature=0\r\n" +
	"X-Amz-Target: DynamoDB_20120810."

// dynamoDB calls an action on a table. members are the request's others, in JSON.
func (c *client) dynamoDB(action, table, members string) ([]byte, error) {
	reply, err := c.post("/", dynamoDBHeaders+action+"\r\n", fmt.Appendf(nil, `{"TableName":%q%s}`, table, members))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", action, err)
	}
	return reply, nil
}

func newTableName() string { return fmt.Sprint("bench-", time.Now().UnixNano()) }

func (c *client) createTable(table string) (remove func(), _ error) {
	_, err := c.dynamoDB("CreateTable", table, `,"BillingMode":"PAY_PER_REQUEST",`+
		`"AttributeDefinitions":[{"AttributeName":"id","AttributeType":"S"}],"KeySchema":[{"AttributeName":"id","KeyType":"HASH"}]`)
	return func() { _, _ = c.dynamoDB("DeleteTable", table, "") }, err // a broken server fails the next benchmark
}

// throughWriter returns messages per second through a handler that makes a conditional
// write for each. The table is the new server's own, or that of a peer to which it forwards.
func throughWriter(binary, handler, peer string) (float64, error) {
	dir, err := os.MkdirTemp("", "sluice-bench-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	table := newTableName()
	args := []string{handler, "--data", dir, "--env", "TABLE=" + table, "--timeout", "10s", "--max-concurrency", strconv.Itoa(connections)}
	if peer != "" {
		args = append(args, "--forward", "dynamodb=http://"+peer)
	}
	s, err := serve(binary, args...)
	if err != nil {
		return 0, err
	}
	defer s.stop() //nolint:errcheck // it has been measured
	admin := client{addr: cmp.Or(peer, s.addr)}
	defer admin.close()
	remove, err := admin.createTable(table)
	if err != nil {
		return 0, err
	}
	defer remove()
	return load{messages: 5000, batch: 10}.throughHandler(s.addr)
}

// itemCalls puts, updates and gets new items for two seconds, and returns calls per
// second. It fails if an item does not come back as it was updated.
func itemCalls(addr string) (float64, error) {
	table, admin := newTableName(), client{addr: addr}
	defer admin.close()
	remove, err := admin.createTable(table)
	if err != nil {
		return 0, err
	}
	defer remove()

	var items atomic.Int64
	start := time.Now()
	err = onEachConnection(addr, func(c *client) (err error) {
		for err == nil && time.Since(start) < 2*time.Second {
			err = c.useItem(table, items.Add(1))
		}
		return err
	})
	return 3 * float64(items.Load()) / time.Since(start).Seconds(), err
}

// useItem makes the three calls of a handler that claims a message, completes it and looks it up.
func (c *client) useItem(table string, n int64) error {
	id := fmt.Sprintf(`"id":{"S":"%d"}`, n)
	if _, err := c.dynamoDB("PutItem", table,
		`,"Item":{`+id+`,"body":{"S":"`+noise[:256]+`"}},"ConditionExpression":"attribute_not_exists(id)"`); err != nil {
		return err
	}
	if _, err := c.dynamoDB("UpdateItem", table,
		`,"Key":{`+id+`},"UpdateExpression":"SET stage = :s","ExpressionAttributeValues":{":s":{"S":"completed"}}`); err != nil {
		return err
	}
	reply, err := c.dynamoDB("GetItem", table, `,"Key":{`+id+`},"ConsistentRead":true`)
	if err == nil && !bytes.Contains(reply, []byte(`"completed"`)) {
		return fmt.Errorf("item %d came back as %.200s", n, reply)
	}
	return err
}
