# The ways in which a payment can reach a Go handler. A run sends to one of them.
Transform: AWS::Serverless-2016-10-31
Globals:
  Function: {Runtime: provided.al2023, Handler: bootstrap, CodeUri: ../../explore, Timeout: 30}
Resources:
  Ledger:
    Type: AWS::Serverless::SimpleTable
    Properties: {TableName: ledger}
  Receipts:
    Type: AWS::S3::Bucket
    Properties: {BucketName: receipts}
  Bus:
    Type: AWS::Events::EventBus
    Properties: {Name: bus}
  DeadLetters:
    Type: AWS::SQS::Queue
  Outcomes:
    Type: AWS::SQS::Queue
  Standard:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: standard
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn, maxReceiveCount: 5}
  Ordered:
    Type: AWS::SQS::Queue
    Properties: {QueueName: ordered.fifo, FifoQueue: true, ContentBasedDeduplication: true}
  Pay:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: pay
      EventInvokeConfig:
        DestinationConfig:
          OnSuccess: {Type: SQS, Destination: !GetAtt Outcomes.Arn}
      Events:
        Standard: {Type: SQS, Properties: {Queue: !GetAtt Standard.Arn, FunctionResponseTypes: [ReportBatchItemFailures]}}
        Ordered: {Type: SQS, Properties: {Queue: !GetAtt Ordered.Arn, FunctionResponseTypes: [ReportBatchItemFailures]}}
        Bus: {Type: EventBridgeRule, Properties: {EventBusName: !Ref Bus, Pattern: {source: [{prefix: ""}]}}}
        Object: {Type: S3, Properties: {Bucket: !Ref Receipts, Events: "s3:ObjectCreated:*", Filter: {S3Key: {Rules: [{Name: suffix, Value: .json}]}}}}

  # This one writes each payment to the bucket, which invokes the other.
  Uploads:
    Type: AWS::SQS::Queue
    Properties: {QueueName: uploads}
  Upload:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: upload
      Environment:
        Variables: {FIXED_HANDLER: upload}
      Events:
        Payment: {Type: SQS, Properties: {Queue: !GetAtt Uploads.Arn, FunctionResponseTypes: [ReportBatchItemFailures]}}
