// Command explore is a set of small handlers, some right and some wrong, by which the verdicts
// of sluice explore are tested. The variable HANDLER chooses one.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

// payment is a message. They are all for one account.
type payment struct {
	ID     string
	Amount int
	// messageID is SQS's, and differs between runs.
	messageID string
}

// clients are what one invocation uses.
type clients struct {
	ctx    context.Context
	db     *dynamodb.Client
	s3     *s3.Client
	sqs    *sqs.Client
	outURL string
}

func newHandler(name string, cfg aws.Config, outURL string) func(context.Context, event) (events.SQSEventResponse, error) {
	db, queues := dynamodb.NewFromConfig(cfg), sqs.NewFromConfig(cfg)
	objects := s3.NewFromConfig(cfg, func(o *s3.Options) { o.UsePathStyle = true })
	return func(ctx context.Context, e event) (events.SQSEventResponse, error) {
		return clients{ctx, db, objects, queues, outURL}.handle(e, name)
	}
}

func main() {
	cfg, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	if os.Getenv("SDK_BACKOFF") == "" { // which sleeps for up to two seconds
		cfg.Retryer = func() aws.Retryer { return retry.AddWithMaxBackoffDelay(retry.NewStandard(), time.Millisecond) }
	}
	lambda.Start(newHandler(cmp.Or(os.Getenv("FIXED_HANDLER"), os.Getenv("HANDLER")), cfg, os.Getenv("OUT")))
}

type item = map[string]types.AttributeValue

var table = new("ledger")

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }
func number(n int) types.AttributeValue  { return &types.AttributeValueMemberN{Value: strconv.Itoa(n)} }
func key(id string) item                 { return item{"id": text(id)} }

func intOf(v types.AttributeValue) (n int) {
	if given, ok := v.(*types.AttributeValueMemberN); ok {
		n, _ = strconv.Atoi(given.Value) // the handlers write only whole numbers
	}
	return n
}

func (c clients) get(id string) (item, error) {
	out, err := c.db.GetItem(c.ctx, &dynamodb.GetItemInput{TableName: table, Key: key(id), ConsistentRead: new(true)})
	if err != nil {
		return nil, err
	}
	return out.Item, nil
}

func (c clients) put(i item) error {
	_, err := c.db.PutItem(c.ctx, &dynamodb.PutItemInput{TableName: table, Item: i})
	return err
}

// putIf reports whether the condition held.
func (c clients) putIf(i item, condition string, values item) (bool, error) {
	_, err := c.db.PutItem(c.ctx, &dynamodb.PutItemInput{TableName: table, Item: i, ConditionExpression: &condition, ExpressionAttributeValues: values})
	if _, failed := errors.AsType[*types.ConditionalCheckFailedException](err); failed {
		return false, nil
	}
	return err == nil, err
}

func (c clients) putNew(i item) (bool, error) { return c.putIf(i, "attribute_not_exists(id)", nil) }

// transactOnce makes some writes together with a new item, unless that item exists.
func (c clients) transactOnce(marker item, writes ...types.TransactWriteItem) error {
	_, err := c.db.TransactWriteItems(c.ctx, &dynamodb.TransactWriteItemsInput{TransactItems: append([]types.TransactWriteItem{
		{Put: &types.Put{TableName: table, Item: marker, ConditionExpression: new("attribute_not_exists(id)")}},
	}, writes...)})
	if canceled, ok := errors.AsType[*types.TransactionCanceledException](err); ok && *canceled.CancellationReasons[0].Code == "ConditionalCheckFailed" {
		return nil
	}
	return err
}

func (c clients) putObject(name, content string) error {
	_, err := c.s3.PutObject(c.ctx, &s3.PutObjectInput{Bucket: new("receipts"), Key: &name, Body: strings.NewReader(content)})
	return err
}

func (c clients) send(body string) error {
	_, err := c.sqs.SendMessage(c.ctx, &sqs.SendMessageInput{QueueUrl: &c.outURL, MessageBody: &body})
	return err
}

func (c clients) call(method, path, idempotencyKey, body string) error {
	request, err := http.NewRequestWithContext(c.ctx, method, "http://bank.example"+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	if idempotencyKey != "" {
		request.Header.Set("Idempotency-Key", idempotencyKey)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}

func (c clients) charge(p payment, idempotencyKey string) error {
	return c.call(http.MethodPost, "/charges", idempotencyKey, fmt.Sprintf(`{"payment": %q, "amount": %d}`, p.ID, p.Amount))
}
