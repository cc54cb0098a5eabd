"""Calls each of SQS's actions through boto3, and prints how many there were."""

import json
import time

import boto3

sqs = boto3.client("sqs")
called = set()
sqs.meta.events.register("after-call.sqs", lambda model, **_: called.add(model.name))


def attribute(url, name):
    return sqs.get_queue_attributes(QueueUrl=url, AttributeNames=[name]).get("Attributes", {}).get(name)


def receive(url):
    return sqs.receive_message(
        QueueUrl=url, MaxNumberOfMessages=10, MessageSystemAttributeNames=["All"], MessageAttributeNames=["All"]
    ).get("Messages", [])


# Queues, tags and permissions.
dlq = sqs.create_queue(QueueName="dlq")["QueueUrl"]
queue = sqs.create_queue(QueueName="orders", tags={"team": "a"})["QueueUrl"]
dlq_arn = attribute(dlq, "QueueArn")
redrive = json.dumps({"deadLetterTargetArn": dlq_arn, "maxReceiveCount": 1})
sqs.set_queue_attributes(QueueUrl=queue, Attributes={"RedrivePolicy": redrive})
assert sqs.get_queue_url(QueueName="orders")["QueueUrl"] == queue
pages = sqs.get_paginator("list_queues").paginate(PaginationConfig={"PageSize": 1})
assert [page["QueueUrls"] for page in pages] == [[dlq], [queue]]
assert sqs.list_dead_letter_source_queues(QueueUrl=dlq)["queueUrls"] == [queue]

sqs.tag_queue(QueueUrl=queue, Tags={"stage": "dev"})
sqs.untag_queue(QueueUrl=queue, TagKeys=["team"])
assert sqs.list_queue_tags(QueueUrl=queue)["Tags"] == {"stage": "dev"}

sqs.add_permission(QueueUrl=queue, Label="theirs", AWSAccountIds=["111111111111"], Actions=["SendMessage"])
stranger = boto3.client("sqs", aws_access_key_id="111111111111", aws_secret_access_key="test")
attributes = {"b": {"DataType": "Binary", "BinaryValue": b"\x00\xff"}}
stranger.send_message(QueueUrl=queue, MessageBody="a", MessageAttributes=attributes)
sqs.remove_permission(QueueUrl=queue, Label="theirs")
assert attribute(queue, "Policy") is None

# Messages.
sqs.send_message(QueueUrl=queue, MessageBody="b")
entries = [{"Id": body, "MessageBody": body} for body in "cdefg"] + [{"Id": "bad", "MessageBody": "\0"}]
[failed] = sqs.send_message_batch(QueueUrl=queue, Entries=entries)["Failed"]
assert (failed["Id"], failed["Code"], failed["SenderFault"]) == ("bad", "InvalidMessageContents", True)

a, b, c, *rest = receive(queue)
assert (a["MessageAttributes"], a["Attributes"]["SenderId"]) == (attributes, "111111111111")
sqs.delete_message(QueueUrl=queue, ReceiptHandle=a["ReceiptHandle"])
deleted = sqs.delete_message_batch(QueueUrl=queue, Entries=[{"Id": "b", "ReceiptHandle": b["ReceiptHandle"]}])
assert deleted["Successful"] == [{"Id": "b"}]
sqs.change_message_visibility(QueueUrl=queue, ReceiptHandle=c["ReceiptHandle"], VisibilityTimeout=0)
entries = [{"Id": m["Body"], "ReceiptHandle": m["ReceiptHandle"], "VisibilityTimeout": 0} for m in rest]
sqs.change_message_visibility_batch(QueueUrl=queue, Entries=entries)
assert receive(queue) == []
assert attribute(dlq, "ApproximateNumberOfMessages") == "5"

# Move tasks.
task = sqs.start_message_move_task(SourceArn=dlq_arn, MaxNumberOfMessagesPerSecond=1)["TaskHandle"]
moved = sqs.cancel_message_move_task(TaskHandle=task)["ApproximateNumberOfMessagesMoved"]
[listed] = sqs.list_message_move_tasks(SourceArn=dlq_arn)["Results"]
assert (listed["Status"], listed["ApproximateNumberOfMessagesToMove"]) == ("CANCELLED", 5)
assert abs(listed["StartedTimestamp"] / 1000 - time.time()) < 60
assert len(receive(queue)) == moved

sqs.purge_queue(QueueUrl=dlq)
assert receive(dlq) == []
sqs.delete_queue(QueueUrl=queue)
try:
    receive(queue)
    raise AssertionError("the queue is still there")
except sqs.exceptions.QueueDoesNotExist as error:
    assert error.response["Error"]["Code"] == "AWS.SimpleQueueService.NonExistentQueue"

assert called == set(sqs.meta.service_model.operation_names)
print(len(called), "actions")
