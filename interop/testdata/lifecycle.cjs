// Takes FIFO messages through the JavaScript SDK v3, which checks each body's digest.

const assert = require("node:assert/strict");
const { SQS, QueueDoesNotExist, paginateListQueues } = require("@aws-sdk/client-sqs");

async function main() {
  const sqs = new SQS({});
  const { QueueUrl } = await sqs.createQueue({
    QueueName: "q.fifo",
    Attributes: { FifoQueue: "true", ContentBasedDeduplication: "true" },
  });
  for await (const page of paginateListQueues({ client: sqs }, {})) {
    assert.deepEqual(page.QueueUrls, [QueueUrl]);
  }

  const bodies = ["<é😀>\r\n", "second"];
  const MessageAttributes = { b: { DataType: "Binary", BinaryValue: Uint8Array.of(0, 255) } };
  const waiting = sqs.receiveMessage({ QueueUrl, WaitTimeSeconds: 20, MaxNumberOfMessages: 10, MessageAttributeNames: ["All"] });
  const { Successful } = await sqs.sendMessageBatch({
    QueueUrl,
    Entries: bodies.map((MessageBody, i) => ({ Id: `${i}`, MessageBody, MessageGroupId: "g", MessageAttributes })),
  });
  const duplicate = await sqs.sendMessage({ QueueUrl, MessageBody: bodies[0], MessageGroupId: "g" });
  assert.equal(duplicate.SequenceNumber, Successful[0].SequenceNumber);

  const { Messages } = await waiting;
  assert.deepEqual(Messages.map((m) => m.Body), bodies);
  assert.deepEqual([...Messages[0].MessageAttributes.b.BinaryValue], [0, 255]);
  const Entries = Messages.map(({ ReceiptHandle }, i) => ({ Id: `${i}`, ReceiptHandle }));
  assert.equal((await sqs.deleteMessageBatch({ QueueUrl, Entries })).Successful.length, 2);
  assert.equal((await sqs.receiveMessage({ QueueUrl })).Messages, undefined);

  await assert.rejects(sqs.getQueueUrl({ QueueName: "none" }), QueueDoesNotExist);
  console.log("ok");
}

main();
