package journal

// Kind says what happened. Its values are stored, so they never change.
type Kind string

// Events of a queue. Each has Queue, and the Actor whose call caused it.
const (
	// Sent has each message's Body, Size, Group and VisibleAt.
	Sent Kind = "sent"
	// Deduplicated names the earlier message that a FIFO send repeated.
	Deduplicated Kind = "deduplicated"
	// Received has each message's new ReceiveCount and VisibleAt.
	Received Kind = "received"
	// ReceivedNothing is an empty receive. Only subscribers see it.
	ReceivedNothing Kind = "received-nothing"
	// VisibilityChanged has the new VisibleAt, and the handle's ReceiveCount.
	VisibilityChanged Kind = "visibility-changed"
	// VisibilityExpired is stamped with the time it was due, which may be
	// earlier than events recorded before it.
	VisibilityExpired Kind = "visibility-expired"
	// Deleted has the ReceiveCount of the handle used, and perhaps the Reason
	// HandleExpired or HandleSuperseded.
	Deleted Kind = "deleted"
	// DeleteMissed is a delete that removed nothing, for the Reason MessageGone,
	// HandleExpired, HandleSuperseded or Fault.
	DeleteMissed Kind = "delete-missed"
	// DeadLettered moved messages to the queue Target.
	DeadLettered Kind = "dead-lettered"
	// Redriven moved messages out of a dead-letter queue to Target, where each
	// is Sent anew as its NewID.
	Redriven Kind = "redriven"
	// RetentionExpired dropped messages for their age. It too is stamped with
	// the time it was due.
	RetentionExpired Kind = "retention-expired"
	// Discarded removed a message at a user's request, with no receipt handle.
	Discarded Kind = "discarded"
	// Purged dropped every message of a queue, by a purge or for the Reason
	// QueueDeleted. It has their Count, and does not list them.
	Purged Kind = "purged"
	// GivenUp set a message aside for the rest of a drain.
	GivenUp Kind = "given-up"
	// Damaged took a message out of its queue because its stored body cannot be
	// read. Detail says why.
	Damaged Kind = "damaged"
	// DeliveryDenied is a message from the topic Target that Queue did not accept,
	// for the Reason NoPolicy or ManagedKey. The message has the topic's id for it.
	DeliveryDenied Kind = "delivery-denied"
)

// Unmatched is the event of a topic, Target, whose subscriptions all filtered out some
// messages. No queue got them. Each has the topic's id for it, its Body, Size and Group.
const Unmatched Kind = "unmatched"

// Events of a mapping. Each has Queue, Function and Mapping.
const (
	// Filtered messages matched no filter, and are about to be deleted.
	Filtered Kind = "filtered"
	// BatchAnswered follows the InvocationEnded of the same RequestID. It marks
	// the messages that Failed, and has the mapping's verdict as its Reason.
	BatchAnswered Kind = "batch-answered"
	// BatchAbandoned let go of a throttled batch when its visibility ran out.
	BatchAbandoned Kind = "batch-abandoned"
)

// Events of a function. Each has Function; if a mapping asked, also Mapping,
// Queue and Messages.
const (
	// InvocationStarted has RequestID, and Invocation with what was known then.
	InvocationStarted Kind = "invocation-started"
	// InvocationEnded has RequestID and the whole Invocation. Count is how many of
	// its calls the journal left out: see [MaxCalls].
	InvocationEnded Kind = "invocation-ended"
	// InvocationOverran says that an abandoned in-process handler returned,
	// Duration after its timeout.
	InvocationOverran Kind = "invocation-overran"
	// Throttled refused an invocation. Detail is AWS's reason.
	Throttled Kind = "throttled"
	// RecursionStopped refused an invocation Count rounds into a loop.
	RecursionStopped Kind = "recursion-stopped"
	// AsyncQueued accepted an asynchronous invocation.
	AsyncQueued Kind = "async-queued"
	// AsyncDropped gave one up. Detail is AWS's condition.
	AsyncDropped Kind = "async-dropped"
	// AsyncUndelivered could not reach Target, a destination or, if Detail says
	// DeadLetterConfig, the function's dead-letter queue.
	AsyncUndelivered Kind = "async-undelivered"
	// Called is the first time since start-up that a function or its mapping
	// used the IAM action Detail on the resource Target.
	Called Kind = "called"
	// CallMade has a handler's Call, and the Time at which that began. It has
	// RequestID, unless the process has had no invocation yet.
	CallMade Kind = "call-made"
	// CallRefused takes the place of CallMade for a call that sluice cannot serve.
	// Detail names what it lacks: a service, or an action as in sts:AssumeRole.
	// Events that older versions stored have no Call.
	CallRefused Kind = "call-refused"
)

// Events of the server.
const (
	// Skipped says that the clock jumped by Duration, to Time.
	Skipped Kind = "skipped"
	// Restarted follows the last event of a sluice that has stopped, and has that
	// event's Time. An invocation that had not ended by then was cut off.
	Restarted Kind = "restarted"
)

// Kinds lists every Kind.
var Kinds = []Kind{
	Sent, Deduplicated, Received, ReceivedNothing, VisibilityChanged, VisibilityExpired, Deleted, DeleteMissed,
	DeadLettered, Redriven, RetentionExpired, Discarded, Purged, GivenUp, Damaged, DeliveryDenied, Unmatched,
	Filtered, BatchAnswered, BatchAbandoned,
	InvocationStarted, InvocationEnded, InvocationOverran, Throttled, RecursionStopped, AsyncQueued, AsyncDropped,
	AsyncUndelivered, Called, CallMade, CallRefused, Skipped, Restarted,
}

// Reason qualifies an event. Its values are stored, so they never change.
type Reason string

// Reasons of a queue's events.
const (
	HandleExpired    Reason = "handle-expired"    // the visibility timeout had run out
	HandleSuperseded Reason = "handle-superseded" // the message had been received again
	MessageGone      Reason = "message-gone"      // it had been deleted, moved or dropped
	Replayed         Reason = "replayed"          // it was Sent with a saved id, which a message that has gone may have had
	QueueDeleted     Reason = "queue-deleted"
	Fault            Reason = "fault"       // an injected fault, named in Detail
	NoPolicy         Reason = "no-policy"   // the queue's policy does not let the sender in
	ManagedKey       Reason = "managed-key" // the sender cannot use the queue's key, alias/aws/sqs
)

// Verdicts of a mapping on a batch.
const (
	BatchSucceeded  Reason = "succeeded"        // all are deleted
	PartialFailure  Reason = "partial-failure"  // those listed are kept
	FunctionFailed  Reason = "function-failed"  // all are kept
	BadResponse     Reason = "bad-response"     // all are kept; Detail says what was wrong
	FailuresIgnored Reason = "failures-ignored" // all are deleted, even those listed; Cause and Detail say why
)

// Cause says why a mapping ignored the failures that a function listed. Its values
// are stored, so they never change. It is zero in events that older versions stored.
type Cause uint8

// The causes of FailuresIgnored.
const (
	ReportingOff Cause = 1 // the mapping does not have ReportBatchItemFailures
	KeyMisspelt  Cause = 2 // the reply has the key batchItemFailures in the wrong case
)
