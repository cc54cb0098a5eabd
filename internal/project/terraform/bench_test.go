package terraform_test

import (
	"fmt"
	"testing"

	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/terraform"
)

// oneRole has a number of workers that share a role, which has a policy for each of their queues.
const oneRole = `resource "aws_iam_role" "shared" { name = "shared" }
resource "aws_sqs_queue" "jobs" {
  count = %d
  name  = "jobs-${count.index}"
}
resource "aws_iam_role_policy" "consume" {
  count  = length(aws_sqs_queue.jobs)
  role   = aws_iam_role.shared.id
  policy = jsonencode({ Statement = [{
    Effect   = "Allow"
    Action   = ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
    Resource = aws_sqs_queue.jobs[count.index].arn
  }] })
}
resource "aws_lambda_function" "work" {
  count         = length(aws_sqs_queue.jobs)
  function_name = "work-${count.index}"
  runtime       = "python3.12"
  handler       = "app.handler"
  filename      = "app.zip"
  role          = aws_iam_role.shared.arn
}
resource "aws_lambda_event_source_mapping" "jobs" {
  count            = length(aws_sqs_queue.jobs)
  event_source_arn = aws_sqs_queue.jobs[count.index].arn
  function_name    = aws_lambda_function.work[count.index].arn
}
`

// BenchmarkCheckFunctionsOfOneRole does the work of sluice check.
func BenchmarkCheckFunctionsOfOneRole(b *testing.B) {
	for _, functions := range []int{150, 1500} {
		b.Run(fmt.Sprint(functions), func(b *testing.B) {
			write(b, fmt.Sprintf(oneRole, functions))
			options := project.Options{Region: "us-east-1", Account: account}
			b.ReportAllocs()
			for b.Loop() {
				p, err := terraform.Load(options, ".")
				if err != nil {
					b.Fatal(err)
				}
				if len(p.Mappings) != functions || p.Functions[0].Policy == "" {
					b.Fatalf("%d mappings were loaded, or the role was not", len(p.Mappings))
				}
				if _, err := project.NewPlan(options.Region, account, p); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
