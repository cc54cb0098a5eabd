// Package sqsapi serves Amazon SQS's 23 actions over JSON and Query. It decodes,
// calls package queue, where the rules are, and encodes.
package sqsapi

import (
	"cmp"
	"log/slog"
	"net/http"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/httpapi/awsapi"
	"github.com/sluice/sluice/queue"
)

// Options configure a Handler. Queues is required.
type Options struct {
	Queues *queue.Service
	// Log gets the failures that are sluice's own, and a warning when a call misses a queue
	// that another region or account has.
	Log *slog.Logger
}

type server struct {
	queues *queue.Service
	log    *slog.Logger
	api    *awsapi.API
}

// Handler returns the service sqs of an [awsapi.Router].
func Handler(options Options) http.Handler {
	s := &server{queues: options.Queues, log: cmp.Or(options.Log, slog.New(slog.DiscardHandler))}
	s.api = &awsapi.API{
		Namespace:   "http://queue.amazonaws.com/doc/2012-11-05/",
		Flattened:   true,
		Complete:    true,
		ErrorDetail: true,
		ErrorPrefix: "com.amazonaws.sqs#",
		Errors:      errorShapes,
		Log:         s.log,
	}

	awsapi.Register(s.api, "CreateQueue", s.createQueue)
	onQueue(s, "GetQueueUrl", s.getQueueURL)
	awsapi.Register(s.api, "ListQueues", s.listQueues)
	onQueue(s, "DeleteQueue", deleteQueue)
	onQueue(s, "PurgeQueue", purgeQueue)
	onQueue(s, "GetQueueAttributes", getQueueAttributes)
	onQueue(s, "SetQueueAttributes", setQueueAttributes)
	onQueue(s, "TagQueue", tagQueue)
	onQueue(s, "UntagQueue", untagQueue)
	onQueue(s, "ListQueueTags", listQueueTags)
	onQueue(s, "AddPermission", addPermission)
	onQueue(s, "RemovePermission", removePermission)

	onQueue(s, "SendMessage", sendMessage)
	onQueue(s, "SendMessageBatch", s.sendMessageBatch)
	onQueue(s, "ReceiveMessage", receiveMessage)
	onQueue(s, "DeleteMessage", deleteMessage)
	onQueue(s, "DeleteMessageBatch", s.deleteMessageBatch)
	onQueue(s, "ChangeMessageVisibility", changeMessageVisibility)
	onQueue(s, "ChangeMessageVisibilityBatch", s.changeMessageVisibilityBatch)

	onQueue(s, "ListDeadLetterSourceQueues", s.listDeadLetterSourceQueues)
	onQueue(s, "StartMessageMoveTask", startMessageMoveTask)
	onQueue(s, "ListMessageMoveTasks", listMessageMoveTasks)
	onQueue(s, "CancelMessageMoveTask", cancelMessageMoveTask)
	return s.api
}

const (
	invalidAddress       awserr.Code = "InvalidAddress"
	unsupportedOperation awserr.Code = "UnsupportedOperation"
	legacy                           = "AWS.SimpleQueueService."
)

var errorShapes = map[awserr.Code]awsapi.ErrorShape{
	queue.QueueDoesNotExist: {
		QueryCode:    legacy + "NonExistentQueue",
		QueryMessage: "The specified queue does not exist for this wsdl version.",
	},
	queue.QueueNameExists:              {QueryCode: "QueueAlreadyExists"},
	queue.QueueDeletedRecently:         {QueryCode: legacy + "QueueDeletedRecently"},
	queue.PurgeQueueInProgress:         {QueryCode: legacy + "PurgeQueueInProgress", Status: http.StatusForbidden},
	queue.EmptyBatchRequest:            {QueryCode: legacy + "EmptyBatchRequest"},
	queue.TooManyEntriesInBatchRequest: {QueryCode: legacy + "TooManyEntriesInBatchRequest"},
	queue.InvalidBatchEntryID:          {QueryCode: legacy + "InvalidBatchEntryId"},
	queue.BatchEntryIDsNotDistinct:     {QueryCode: legacy + "BatchEntryIdsNotDistinct"},
	queue.BatchRequestTooLong:          {QueryCode: legacy + "BatchRequestTooLong"},
	queue.ReceiptHandleIsInvalid:       {Status: http.StatusNotFound},
	queue.OverLimit:                    {Status: http.StatusForbidden},
	queue.RequestThrottled:             {Status: http.StatusForbidden},
	awserr.ResourceNotFound:            {Status: http.StatusNotFound},
	unsupportedOperation:               {QueryCode: legacy + "UnsupportedOperation"},
	invalidAddress:                     {Status: http.StatusNotFound},
}
