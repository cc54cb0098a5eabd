package cfn_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/cfn"
)

// oneRole returns a template of workers that share a role, which has a statement for each of their queues.
func oneRole(functions int) string {
	var workers, statements strings.Builder
	for i := range functions {
		fmt.Fprintf(&workers, `
  Jobs%d: {Type: AWS::SQS::Queue}
  Worker%[1]d:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: python3.12
      Handler: index.handler
      InlineCode: "def handler(event, context): pass"
      Role: !GetAtt Shared.Arn
      Events:
        Jobs: {Type: SQS, Properties: {Queue: !GetAtt Jobs%[1]d.Arn}}`, i)
		fmt.Fprintf(&statements, `
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: !GetAtt Jobs%d.Arn`, i)
	}
	return `Transform: AWS::Serverless-2016-10-31
Resources:
  Shared:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: {}
      Policies:
        - PolicyName: consume
          PolicyDocument:
            Statement:` + statements.String() + workers.String()
}

// BenchmarkCheckFunctionsOfOneRole does the work of sluice check.
func BenchmarkCheckFunctionsOfOneRole(b *testing.B) {
	for _, functions := range []int{150, 1500} {
		b.Run(fmt.Sprint(functions), func(b *testing.B) {
			dir, o := write(b, files{"template.yaml": oneRole(functions)}), options()
			b.ReportAllocs()
			for b.Loop() {
				p, err := cfn.Load(o, dir)
				if err != nil {
					b.Fatal(err)
				}
				if len(p.Mappings) != functions || p.Functions[0].Policy == "" {
					b.Fatalf("%d mappings were loaded, or the role was not", len(p.Mappings))
				}
				if _, err := project.NewPlan(o.Region, o.Account, p); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
