Transform: AWS::Serverless-2016-10-31

Parameters:
  Attempts: {Type: Number, Default: 5}

Resources:
  Orders:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt Failed.Arn, maxReceiveCount: !Ref Attempts}
  Failed:
    Type: AWS::SQS::Queue
  Receipts:
    Type: AWS::SQS::Queue
    Properties: {VisibilityTimeout: 600}

  Worker:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: provided.al2023
      Handler: bootstrap
      CodeUri: worker
      Timeout: 60
      AutoPublishAlias: live
      Environment:
        Variables: {RECEIPTS_URL: !Ref Receipts}
      Events:
        Orders:
          Type: SQS
          Properties:
            Queue: !GetAtt Orders.Arn
            BatchSize: 2
            FunctionResponseTypes: [ReportBatchItemFailures]
        Receipts:
          Type: SQS
          Properties: {Queue: !GetAtt Receipts.Arn, Enabled: false}
